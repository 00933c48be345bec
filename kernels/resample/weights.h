/* The curves that weigh a source pixel by its distance. They use no library function whose last bit
 * could differ between processors, and no branch, so that loops over them vectorise. */
#pragma once

#include "kernels/common/pixel.h"

/* The Mitchell-Netravali cubic with parameters B and C: polynomials in the distance, lowest power
 * first, below 1 and from 1 to 2. */
typedef struct {
    float near[4], far[4];
} GpuboxCubic;

GPUBOX_INLINE GpuboxCubic gpubox_cubic_make(double b, double c)
{
    const GpuboxCubic cubic = {
        {(float)(1 - b / 3), 0, (float)(2 * b + c - 3), (float)(2 - 1.5 * b - c)},
        {(float)(4 * b / 3 + 4 * c), (float)(-2 * b - 8 * c), (float)(b + 5 * c),
         (float)(-b / 6 - c)}};
    return cubic;
}

#define GPUBOX_ROBIDOUX_B 0.37821575509399867
#define GPUBOX_ROBIDOUX_C 0.31089212245300067

GPUBOX_INLINE float gpubox_polynomial3(const float p[4], float t)
{
    return fmaf(fmaf(fmaf(p[3], t, p[2]), t, p[1]), t, p[0]);
}

/* For distances from 0 to 2. */
GPUBOX_INLINE float gpubox_cubic_weight(const GpuboxCubic *cubic, float distance)
{
    const float near = gpubox_polynomial3(cubic->near, distance);
    const float far = gpubox_polynomial3(cubic->far, distance);
    return distance < 1.0f ? near : far;
}

/* sin(pi t) / (pi t) for t from 0 on, by the Taylor series about the nearest whole number. */
GPUBOX_INLINE float gpubox_sinc(float t)
{
    const int32_t whole = (int32_t)(t + 0.5f);
    const float rest = t - (float)whole, square = rest * rest;
    float series = -0.0023460810f;
    series = fmaf(series + 0.0001484288f * square, square, 0.0261478478f);
    series = fmaf(series, square, -0.1907518241f);
    series = fmaf(series, square, 0.8117424253f);
    series = fmaf(series, square, -1.6449340668f);
    series = fmaf(series, square, 1.0f);
    const float share = (whole & 1 ? -rest : rest) / (t > 0.25f ? t : 0.25f);
    return whole == 0 ? series : series * share;
}

/* The bell curve of sigma 0.5, for distances up to 2: a short series, squared three times. */
GPUBOX_INLINE float gpubox_bell(float distance)
{
    const float x = -0.25f * distance * distance;
    float value = 1.0f;
    for (int term = 8; term >= 1; term--)
        value = fmaf(value, x * (1.0f / (float)term), 1.0f);
    value *= value;
    value *= value;
    return value * value;
}
