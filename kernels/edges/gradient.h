/* The passes that take gradients. Both back ends are built from these functions. */
#pragma once

#include "kernels/common/pixel.h"

/* The unscaled 3 by 3 Sobel operator, from what it needs of each of its rows. */
typedef struct {
    float slope, sum;
} GpuboxSobelRow;

GPUBOX_INLINE GpuboxSobelRow gpubox_sobel_row(float left, float centre, float right)
{
    const GpuboxSobelRow row = {right - left, (left + right) + (centre + centre)};
    return row;
}

GPUBOX_INLINE float gpubox_sobel_x(GpuboxSobelRow above, GpuboxSobelRow row, GpuboxSobelRow below)
{
    return (above.slope + below.slope) + (row.slope + row.slope);
}

GPUBOX_INLINE float gpubox_sobel_y(GpuboxSobelRow above, GpuboxSobelRow below)
{
    return below.sum - above.sum;
}

/* The angle of (x, y) in turns, from 0 up to but not including 1, within 2e-6. Maths libraries
 * round atan2f() in their own ways. The zero vector gives 0. */
GPUBOX_INLINE float gpubox_turns(float x, float y)
{
    const float across = fabsf(x), down = fabsf(y);
    const float larger = across > down ? across : down, smaller = across > down ? down : across;
    const float t = larger == 0.0f ? 0.0f : smaller / larger, t2 = t * t;
    float turns = -0.01172120f * t2 + 0.05265332f;
    turns = (turns * t2 - 0.11643287f) * t2 + 0.19354346f;
    turns = ((turns * t2 - 0.33262347f) * t2 + 0.99997726f) * t * 0.159154943f;
    turns = down > across ? 0.25f - turns : turns;
    turns = x < 0.0f ? 0.5f - turns : turns;
    turns = y < 0.0f ? 1.0f - turns : turns;
    return turns == 1.0f ? 0.0f : turns;
}

/* Both passes see the picture over white paper. This takes a colour that is weighted by alpha, and
 * leaves that of an opaque pixel exactly as it is. */
GPUBOX_INLINE float gpubox_over_white(float weighted, float alpha, float opaque)
{
    return weighted + (opaque - alpha);
}

/* ---- Sobel: one measure of each colour's gradient ---- */

enum { GPUBOX_SOBEL_MAGNITUDE, GPUBOX_SOBEL_X, GPUBOX_SOBEL_Y, GPUBOX_SOBEL_DIRECTION };

typedef struct {
    int32_t colours, output;
    float gain, offset;
    float limit; /* saturate to 0..limit, unless 0 */
    int32_t on_paper;
    int32_t keeps_alpha; /* otherwise the target is opaque */
} GpuboxSobel;

GPUBOX_INLINE float gpubox_sobel_value(GpuboxSobel sobel, int32_t output, float dx, float dy)
{
    float value = output == GPUBOX_SOBEL_X ? dx : dy;
    if (output == GPUBOX_SOBEL_MAGNITUDE)
        value = sqrtf(dx * dx + dy * dy);
    else if (output == GPUBOX_SOBEL_DIRECTION)
        value = gpubox_turns(dx, dy);
    value = value * sobel.gain + sobel.offset;
    const float above_zero = value > 0.0f ? value : 0.0f;
    return sobel.limit == 0.0f ? value : above_zero < sobel.limit ? above_zero : sobel.limit;
}

enum { GPUBOX_SOBEL_THREADS = 256, GPUBOX_SOBEL_ROWS = 16 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxSobel sobel;
    int32_t strips;
} GpuboxSobelArgs;

/* ---- Ridge: the pixels whose gradient is stronger than their neighbours' across the edge ----
 *
 * Samples are multiplied by `scale`, into 8-bit levels. A pixel's gradient is that of its first
 * strongest colour, and outside the plane there is none. Sectors and ties are as in OpenCV, whose
 * integer arithmetic this equals for whole levels.
 *
 * The target is u8. Its first channel is the strength, which is 0 off the ridges. A second, if
 * there is one, is the gradient's direction in 256ths of a turn. */

enum {
    GPUBOX_RIDGE_WEAK = 1, /* the strengths when the thresholds are given */
    GPUBOX_RIDGE_STRONG,
    /* Otherwise the strength is this for a magnitude of 1, and 8 more for each doubling. */
    GPUBOX_RIDGE_UNIT = 24,
    GPUBOX_RIDGE_MAX = 127,
    GPUBOX_RIDGE_BIAS = 127 * 4 - GPUBOX_RIDGE_UNIT, /* from a float's top bits to a strength */
    GPUBOX_RIDGE_DIRECTIONS = 256,
};

typedef struct {
    float scale;
    float opaque; /* 0 without paper; any alpha then counts as a colour */
    int32_t has_thresholds;
    float low, high; /* squared */
} GpuboxRidge;

#define GPUBOX_TAN_22_5 (13573.0f / 32768)

/* Where the neighbours across the edge are. */
enum { GPUBOX_ACROSS_ROW, GPUBOX_ACROSS_COLUMN, GPUBOX_ACROSS_FALLING, GPUBOX_ACROSS_RISING };

GPUBOX_INLINE int32_t gpubox_ridge_sector(float dx, float dy)
{
    const float x = fabsf(dx), y = fabsf(dy), slope = x * GPUBOX_TAN_22_5;
    const int32_t diagonal =
        (dx < 0.0f) != (dy < 0.0f) ? GPUBOX_ACROSS_RISING : GPUBOX_ACROSS_FALLING;
    const int32_t steep = y - (x + x) > slope ? GPUBOX_ACROSS_COLUMN : diagonal;
    return y < slope ? GPUBOX_ACROSS_ROW : steep;
}

/* From squared magnitudes: the pixel's, and its neighbours' in the order of the plane. */
GPUBOX_INLINE int32_t gpubox_ridge_strength(GpuboxRidge ridge, int32_t sector, float square,
                                            float before, float after)
{
    const int32_t is_ridge =
        (square > before) &
        ((square > after) | ((square == after) & (sector < GPUBOX_ACROSS_FALLING)));
    /* The exponent and two bits of the mantissa. */
    int32_t code = (int32_t)(gpubox_to_bits(square) >> 21) - GPUBOX_RIDGE_BIAS;
    code = code < 0 ? 0 : code;
    code = code > GPUBOX_RIDGE_MAX ? GPUBOX_RIDGE_MAX : code;
    code = ridge.has_thresholds ? (square > ridge.low) + (square > ridge.high) : code;
    return is_ridge ? code : 0;
}

GPUBOX_INLINE uint8_t gpubox_ridge_direction(float dx, float dy)
{
    const float turns = gpubox_turns(dx, dy); /* NaN when both are infinite */
    return (uint8_t)(int32_t)((turns > 0.0f ? turns : 0.0f) * GPUBOX_RIDGE_DIRECTIONS + 0.5f);
}

enum {
    GPUBOX_RIDGE_THREADS = 256,
    GPUBOX_RIDGE_WIDTH = 60, /* of a block's target */
    GPUBOX_RIDGE_HEIGHT = 30,
};

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxRidge ridge;
    int32_t strips;
} GpuboxRidgeArgs;
