/* The arithmetic of one sample. This is the definition: the CPU's vector code and the kernels'
 * packed code must round exactly as these functions do. */
#pragma once

#include <math.h>
#include <string.h>

#include "plane.h"

/* Below this weight a pixel counts as transparent, since its reciprocal would overflow. */
#define GPUBOX_MIN_WEIGHT 1e-30f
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

GPUBOX_INLINE float gpubox_inverse_weight(float alpha, GpuboxWeighting weighting)
{
    const float weight = gpubox_weight(alpha, weighting);
    return fabsf(weight) >= GPUBOX_MIN_WEIGHT ? 1.0f / weight : 0.0f;
}

GPUBOX_INLINE float gpubox_type_max(int32_t type)
{
    return type == GPUBOX_U8 ? 255.0f : 65535.0f;
}

/* Truncating the result rounds `value` half up and saturates it. NaN gives 0. */
GPUBOX_INLINE float gpubox_bias(float value, float max)
{
    return fminf(fmaxf(value + 0.5f, 0.0f), max);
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
        row[i] = (uint8_t)gpubox_bias(value, 255.0f);
    else if (type == GPUBOX_U16)
        ((uint16_t *)row)[i] = (uint16_t)gpubox_bias(value, 65535.0f);
    else
        ((float *)row)[i] = gpubox_canonical(value);
}

/* sum / count, rounded half up, for a quotient below 2^16 and a count below 2^31. `inverse` need
 * only be near 1 / count: the remainder corrects the estimate. */
GPUBOX_INLINE uint32_t gpubox_mean32(uint32_t sum, uint32_t count, float inverse)
{
    const uint32_t estimate = (uint32_t)((float)sum * inverse);
    return estimate + ((int32_t)(sum - estimate * count) >= (int32_t)((count + 1) >> 1));
}

GPUBOX_INLINE uint32_t gpubox_mean64(uint64_t sum, uint64_t count, float inverse)
{
    const uint32_t estimate = (uint32_t)((float)(int64_t)sum * inverse);
    return estimate + ((int64_t)(sum - estimate * count) >= (int64_t)((count + 1) >> 1));
}
