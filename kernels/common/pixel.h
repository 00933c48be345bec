/* The arithmetic of one sample. This is the definition: the CPU's vector code and the kernels'
 * packed code must round exactly as these functions do. */
#pragma once

#include <math.h>
#include <string.h>

#include "kernels/common/plane.h"

/* Outside these weights a pixel counts as transparent, since the reciprocal would be no normal
 * number. */
#define GPUBOX_MIN_WEIGHT 1e-30f
#define GPUBOX_MAX_WEIGHT 1e30f
/* Processors disagree about a NaN's payload, so every stored NaN is this one. */
#define GPUBOX_NAN_BITS 0x7fc00000u

GPUBOX_INLINE float gpubox_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

GPUBOX_INLINE uint32_t gpubox_to_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Exactly 1 for an opaque pixel, so an opaque picture gives the colours of one without alpha. */
GPUBOX_INLINE float gpubox_weight(float alpha, GpuboxWeighting weighting)
{
    return alpha == weighting.opaque ? 1.0f : alpha * weighting.inverse;
}

/* Within an ulp of 1 / value, so not the same on every processor. */
GPUBOX_INLINE float gpubox_rough_inverse(float value)
{
#ifdef __CUDA_ARCH__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
#else
    return 1.0f / value;
#endif
}

/* 1 / value, correctly rounded, unless either is near the ends of the floats' range. */
GPUBOX_INLINE float gpubox_inverse(float value)
{
    float inverse = gpubox_rough_inverse(value);
#ifdef __CUDA_ARCH__
    /* This is how nvcc rounds a reciprocal correctly, less its branch for extreme exponents. */
    inverse = fmaf(inverse, -fmaf(value, inverse, -1.0f), inverse);
#endif
    return inverse;
}

/* dividend / divisor, with `inverse` from gpubox_inverse(), under the same condition. */
GPUBOX_INLINE float gpubox_divide(float dividend, float divisor, float inverse)
{
    const float quotient = dividend * inverse;
    return fmaf(fmaf(-divisor, quotient, dividend), inverse, quotient);
}

GPUBOX_INLINE float gpubox_inverse_weight(float alpha, GpuboxWeighting weighting)
{
    const float weight = gpubox_weight(alpha, weighting), inverse = gpubox_inverse(weight);
    return fabsf(weight) >= GPUBOX_MIN_WEIGHT && fabsf(weight) <= GPUBOX_MAX_WEIGHT ? inverse
                                                                                    : 0.0f;
}

GPUBOX_INLINE float gpubox_type_max(int32_t type)
{
    return type == GPUBOX_U8 ? 255.0f : 65535.0f;
}

/* Rounds half up and saturates. NaN gives 0. */
GPUBOX_INLINE uint32_t gpubox_quantise(float value, int32_t type)
{
#ifdef __CUDA_ARCH__
    uint32_t level;
    if (type == GPUBOX_U8)
        asm("cvt.rzi.u8.f32 %0, %1;" : "=r"(level) : "f"(value + 0.5f));
    else
        asm("cvt.rzi.u16.f32 %0, %1;" : "=r"(level) : "f"(value + 0.5f));
    return level;
#else
    return (uint32_t)fminf(fmaxf(value + 0.5f, 0.0f), gpubox_type_max(type));
#endif
}

GPUBOX_INLINE float gpubox_saturate(float value, float limit)
{
    value = value > 0.0f ? value : 0.0f;
    return value < limit ? value : limit;
}

GPUBOX_INLINE float gpubox_canonical(float value)
{
    return value == value ? value : gpubox_from_bits(GPUBOX_NAN_BITS);
}

GPUBOX_INLINE float gpubox_sample_load(const uint8_t *row, int32_t type, int64_t i)
{
    if (type == GPUBOX_U8)
        return (float)row[i];
    if (type == GPUBOX_U16)
        return (float)((const uint16_t *)row)[i];
    return ((const float *)row)[i];
}

GPUBOX_INLINE void gpubox_sample_store(uint8_t *row, int32_t type, int64_t i, float value)
{
    if (type == GPUBOX_U8)
        row[i] = (uint8_t)gpubox_quantise(value, GPUBOX_U8);
    else if (type == GPUBOX_U16)
        ((uint16_t *)row)[i] = (uint16_t)gpubox_quantise(value, GPUBOX_U16);
    else
        ((float *)row)[i] = gpubox_canonical(value);
}

/* sum / count, rounded half up, for a quotient below 2^16 and a count below 2^31. `inverse` need
 * only be near 1 / count: the sign of half the count less the remainder corrects the estimate. */
GPUBOX_INLINE uint32_t gpubox_mean32(uint32_t sum, uint32_t count, float inverse)
{
    const uint32_t estimate = (uint32_t)((float)sum * inverse);
    return estimate + ((estimate * count + (((count - 1) >> 1) - sum)) >> 31);
}

GPUBOX_INLINE uint32_t gpubox_mean64(uint64_t sum, uint64_t count, float inverse)
{
    const uint32_t estimate = (uint32_t)((float)(int64_t)sum * inverse);
    return estimate + (uint32_t)((estimate * count + (((count - 1) >> 1) - sum)) >> 63);
}
