/* The passes of Richardson and Lucy's deconvolution. With K for the blur, f for the picture and u
 * for the estimate, an iteration is
 *
 *     e = (f - K u) / K u,        u += u K e
 *
 * which is their u K(f / K u), written so that a flat picture stays exactly as it is. Every pass
 * works on samples, each on its own. Those that blur go down the columns and then along the rows;
 * with c for the centre, and from sum = 0, each j from the radius down to 1 does
 *
 *     sum = fmaf(weights[j], (s[j] + s[-j]) - (c + c), sum)
 *
 * and the result is c + sum. */
#pragma once

#include "kernels/common/pixel.h"

enum { GPUBOX_LUCY_MAX_RADIUS = 12, GPUBOX_LUCY_MAX_ITERATED = 8 };

/* What the analysis leaves for the passes. */
typedef struct {
    int32_t radius;
    float weights[GPUBOX_LUCY_MAX_RADIUS + 1]; /* 0 beyond the radius */
    float doubt; /* the square of a change that is as likely to be noise as not */
} GpuboxLucyTuning;

enum {
    /* These blur the source unless they are told not to, and their second side is the tuning. */
    GPUBOX_LUCY_ITERATE, /* on a GPU, both that follow, for a narrow blur within a slice */
    GPUBOX_LUCY_COMPARE, /* from u, and f, to e */
    GPUBOX_LUCY_UPDATE,  /* from e, and u, to the next u */

    GPUBOX_LUCY_START, /* from f to the first u */
    /* From f, its dilation and its opening to the most that the result may be; or, from its erosion
     * and its closing, to the least. An edge then gets no halo, but a thin line may regain its
     * peak. */
    GPUBOX_LUCY_BOUND,
    GPUBOX_LUCY_CLAMP, /* from u and those two */
    GPUBOX_LUCY_END,   /* from u, and f with its alpha, which stays, as does what is no light */
};

typedef struct {
    int32_t mode;
    int32_t reach; /* at least the tuning's radius, and a multiple of 4; or 0 not to blur */
    int32_t colours;
    float least; /* a blurred value that is still safe to divide by */
    float limit; /* saturate to 0..limit, unless 0 */
} GpuboxLucy;

/* No sum or square of such values overflows. */
#define GPUBOX_LUCY_MOST 1e15f
#define GPUBOX_LUCY_PEAK_GAIN 4.0f

GPUBOX_INLINE float gpubox_lucy_compare(float least, float blurred, float picture)
{
    const float seen = gpubox_saturate(picture, GPUBOX_LUCY_MOST);
    return (seen - blurred) * gpubox_inverse(blurred > least ? blurred : least);
}

GPUBOX_INLINE float gpubox_lucy_update(float doubt, float blurred, float estimate)
{
    const float change = estimate * blurred, square = gpubox_saturate(change * change, 1e30f);
    const float trust = doubt > 0.0f ? square * gpubox_inverse(square + doubt) : 1.0f;
    return gpubox_saturate(fmaf(change, trust, estimate), GPUBOX_LUCY_MOST);
}

/* The modes that do not blur. */
GPUBOX_INLINE float gpubox_lucy_other(const GpuboxLucy *lucy, int32_t mode, int32_t channel,
                                      float source, float first, float second)
{
    if (mode == GPUBOX_LUCY_START)
        return gpubox_saturate(source, GPUBOX_LUCY_MOST);
    if (mode == GPUBOX_LUCY_BOUND)
        return fmaf(GPUBOX_LUCY_PEAK_GAIN, source - second, first);
    if (mode == GPUBOX_LUCY_CLAMP)
        return source > first ? first : source < second ? second : source;
    if (channel >= lucy->colours || !(first >= 0.0f && first <= GPUBOX_LUCY_MOST))
        return first;
    return lucy->limit != 0.0f ? gpubox_saturate(source, lucy->limit) : source;
}

enum { GPUBOX_LUCY_THREADS = 256, GPUBOX_LUCY_ROWS = 16 };
/* For a whole iteration: its threads, the rows between two barriers, and the most for a block. */
enum { GPUBOX_LUCY_MARCH_THREADS = 512, GPUBOX_LUCY_BATCH = 8, GPUBOX_LUCY_MARCH_ROWS = 256 };

typedef struct {
    GpuboxSource source, sides[2];
    GpuboxTarget target;
    GpuboxLucy lucy;
    /* A block has a thread for each sample of its strip, and of the halo. */
    int32_t strips, strip_width, block_rows;
} GpuboxLucyArgs;
