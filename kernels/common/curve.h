/* The sRGB curve. No two maths libraries round powf() alike, so it is spelled out here in
 * operations that IEEE 754 defines exactly. Free of branches, so that compilers vectorise it. */
#pragma once

#include "kernels/common/pixel.h"

/* x^power for a normal x > 0 and 0 < power < 1, within 3e-7 of the true value up to x = 1. */
GPUBOX_INLINE float gpubox_root(float x, float power)
{
    /* x = m * 2^e with m in [sqrt(1/2), sqrt(2)); log(m) = 2 atanh((m - 1) / (m + 1)). */
    const uint32_t sqrt_half = 0x3f3504f3u;
    const uint32_t offset = gpubox_to_bits(x) - sqrt_half;
    const float e = (float)((int32_t)offset >> 23);
    const float m = gpubox_from_bits((offset & 0x7fffffu) + sqrt_half);
    const float s = (m - 1.0f) / (m + 1.0f), s2 = s * s;
    const float series = fmaf(fmaf(fmaf(1.0f / 7, s2, 1.0f / 5), s2, 1.0f / 3), s2, 1.0f);
    const float log2_m = s * series * 2.88539008f;

    /* Adding 1.5 * 2^23 rounds to the nearest integer, and leaves it in the low bits. */
    const float shifted = (e + log2_m) * power + 12582912.0f;
    const float t = fmaf(log2_m, power, fmaf(e, power, 12582912.0f - shifted)) * 0.693147181f;
    float sum = fmaf(1.0f / 5040, t, 1.0f / 720);
    sum = fmaf(fmaf(fmaf(sum, t, 1.0f / 120), t, 1.0f / 24), t, 1.0f / 6);
    sum = fmaf(fmaf(fmaf(sum, t, 0.5f), t, 1.0f), t, 1.0f);
    return gpubox_from_bits(gpubox_to_bits(sum) + (gpubox_to_bits(shifted) << 23));
}

/* Both directions keep 0 and 1 exactly, and extend the straight part below 0. */
GPUBOX_INLINE float gpubox_srgb_decode(float value)
{
    const float base = fmaf(value - 1.0f, 1.0f / 1.055f, 1.0f);
    const float curved = base * base * gpubox_root(base, 0.4f);
    return value > 0.04045f ? curved : value * (1.0f / 12.92f);
}

GPUBOX_INLINE float gpubox_srgb_encode(float light)
{
    const float curved = fmaf(gpubox_root(light, 1.0f / 2.4f) - 1.0f, 1.055f, 1.0f);
    return light > 0.0031308f ? curved : light * 12.92f;
}
