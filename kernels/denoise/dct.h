/* The orthonormal transforms of `denoise`. They are written once for a GpuboxLane, which is a float
 * on a GPU and a vector of floats on the CPU, so both round alike. None uses a fused multiply-add.
 *
 * A file that wants vectors defines GPUBOX_LANE as their type before it includes this one. */
#pragma once

#include "kernels/common/pixel.h"

#ifndef GPUBOX_LANE
#define GPUBOX_LANE float
#endif
typedef GPUBOX_LANE GpuboxLane;

/* For loops over arrays that must stay in registers. */
#ifdef __CUDACC__
#define GPUBOX_UNROLL _Pragma("unroll")
#else
#define GPUBOX_UNROLL _Pragma("GCC unroll 32")
#endif

enum { GPUBOX_PATCH = 8, GPUBOX_PATCH_AREA = GPUBOX_PATCH * GPUBOX_PATCH };

/* cos(n pi / 16) / 2 */
#define GPUBOX_COS1 0.490392640f
#define GPUBOX_COS2 0.461939766f
#define GPUBOX_COS3 0.415734806f
#define GPUBOX_COS4 0.353553391f
#define GPUBOX_COS5 0.277785117f
#define GPUBOX_COS6 0.191341716f
#define GPUBOX_COS7 0.0975451610f
#define GPUBOX_SQRT_HALF 0.707106781f

/* The DCT-II of 8 values, factored as by Loeffler, Ligtenberg and Moschytz (1989). */
GPUBOX_INLINE void gpubox_dct(GpuboxLane *v)
{
    const GpuboxLane s0 = v[0] + v[7], s1 = v[1] + v[6], s2 = v[2] + v[5], s3 = v[3] + v[4];
    const GpuboxLane d0 = v[0] - v[7], d1 = v[1] - v[6], d2 = v[2] - v[5], d3 = v[3] - v[4];
    const GpuboxLane e0 = s0 + s3, e1 = s1 + s2, e2 = s1 - s2, e3 = s0 - s3;
    v[0] = (e0 + e1) * GPUBOX_COS4;
    v[4] = (e0 - e1) * GPUBOX_COS4;
    v[2] = e3 * GPUBOX_COS2 + e2 * GPUBOX_COS6;
    v[6] = e3 * GPUBOX_COS6 - e2 * GPUBOX_COS2;
    const GpuboxLane r0 = d0 * GPUBOX_COS3 - d3 * GPUBOX_COS5;
    const GpuboxLane r3 = d0 * GPUBOX_COS5 + d3 * GPUBOX_COS3;
    const GpuboxLane r1 = d1 * GPUBOX_COS1 - d2 * GPUBOX_COS7;
    const GpuboxLane r2 = d1 * GPUBOX_COS7 + d2 * GPUBOX_COS1;
    const GpuboxLane a = r0 + r2, b = r3 + r1;
    v[3] = r0 - r2;
    v[5] = r3 - r1;
    v[1] = (a + b) * GPUBOX_SQRT_HALF;
    v[7] = (a - b) * GPUBOX_SQRT_HALF;
}

GPUBOX_INLINE void gpubox_inverse_dct(GpuboxLane *v)
{
    const GpuboxLane e0 = (v[0] + v[4]) * GPUBOX_COS4, e1 = (v[0] - v[4]) * GPUBOX_COS4;
    const GpuboxLane e3 = v[2] * GPUBOX_COS2 + v[6] * GPUBOX_COS6;
    const GpuboxLane e2 = v[2] * GPUBOX_COS6 - v[6] * GPUBOX_COS2;
    const GpuboxLane s0 = e0 + e3, s1 = e1 + e2, s2 = e1 - e2, s3 = e0 - e3;
    const GpuboxLane a = (v[1] + v[7]) * GPUBOX_SQRT_HALF, b = (v[1] - v[7]) * GPUBOX_SQRT_HALF;
    const GpuboxLane r0 = a + v[3], r2 = a - v[3], r3 = b + v[5], r1 = b - v[5];
    const GpuboxLane d0 = r0 * GPUBOX_COS3 + r3 * GPUBOX_COS5;
    const GpuboxLane d3 = r3 * GPUBOX_COS3 - r0 * GPUBOX_COS5;
    const GpuboxLane d1 = r1 * GPUBOX_COS1 + r2 * GPUBOX_COS7;
    const GpuboxLane d2 = r2 * GPUBOX_COS1 - r1 * GPUBOX_COS7;
    v[0] = s0 + d0;
    v[1] = s1 + d1;
    v[2] = s2 + d2;
    v[3] = s3 + d3;
    v[4] = s3 - d3;
    v[5] = s2 - d2;
    v[6] = s1 - d1;
    v[7] = s0 - d0;
}

/* Its own inverse. */
GPUBOX_INLINE void gpubox_haar_pair(GpuboxLane *a, GpuboxLane *b)
{
    const GpuboxLane sum = (*a + *b) * GPUBOX_SQRT_HALF;
    *b = (*a - *b) * GPUBOX_SQRT_HALF;
    *a = sum;
}

enum { GPUBOX_HAAR_LEVELS = 5 };

GPUBOX_INLINE void gpubox_haar_level(GpuboxLane *v, int count, int half)
{
    GPUBOX_UNROLL
    for (int i = 0; i + half < count; i += 2 * half)
        gpubox_haar_pair(&v[i], &v[i + half]);
}

/* Haar's transform of 8, 16 or 32 values, in place. Their scaled mean ends up first. */
GPUBOX_INLINE void gpubox_haar(GpuboxLane *v, int count)
{
    GPUBOX_UNROLL
    for (int level = 0; level < GPUBOX_HAAR_LEVELS; level++)
        gpubox_haar_level(v, count, 1 << level);
}

GPUBOX_INLINE void gpubox_inverse_haar(GpuboxLane *v, int count)
{
    GPUBOX_UNROLL
    for (int level = GPUBOX_HAAR_LEVELS - 1; level >= 0; level--)
        gpubox_haar_level(v, count, 1 << level);
}
