/* The warp pass: each target pixel is interpolated at a place in a whole plane. Interpolation does
 * not widen, so the matrix must not shrink. Places are fixed-point, so that an affine one is exact
 * in a plane of any size. With s[j][i] for the 4 by 4 weighted pixels round the place:
 *
 *   - the cubic is gpubox_warp_mix() down each column, and then along the results;
 *   - Robidoux's round curve adds, row by row from sum = 0 and total = 0, each
 *     sum = fmaf(weight, s[j][i] - s[1][1], sum) and total += weight, and gives
 *     fmaf(sum, 1 / total, s[1][1]).
 *
 * Both go through differences, so a flat picture stays flat, and end as finish.h says. */
#pragma once

#include "kernels/common/finish.h"
#include "kernels/resample/cubic.h"
#include "kernels/resample/weights.h"

enum { GPUBOX_PLACE_BITS = 32 };

enum {
    GPUBOX_MAP_WHOLE, /* whole pixels, which are copied without weighting */
    GPUBOX_MAP_AFFINE,
    GPUBOX_MAP_PROJECTIVE,
};

/* Target pixel (x, y) lies at (u . p, v . p) / (w . p) in the source, for p = (x, y, 1). */
typedef struct {
    int64_t u[3], v[3];
    float w[3];
    int32_t kind;
    uint32_t dropped; /* bits of an affine place's fraction */
} GpuboxMap;

/* deskew keeps 16 of them, as it did for the filters that people have stored. */
#define GPUBOX_SKEW_DROPPED 0xffffu

enum { GPUBOX_WARP_CUBIC, GPUBOX_WARP_ROBIDOUX, GPUBOX_WARP_NEAREST };

typedef struct {
    GpuboxMap map; /* unless the pass has a side plane, which then holds it */
    int32_t filter;
    GpuboxFinish finish;
} GpuboxWarp;

typedef struct {
    int32_t x, y;       /* the source pixel at or before it */
    float across, down; /* from there, below 1 or at it */
} GpuboxWarpPlace;

GPUBOX_INLINE GpuboxWarpPlace gpubox_warp_place(const GpuboxMap *map, int32_t kind, int32_t x,
                                                int32_t y)
{
    const int64_t u = map->u[0] * x + map->u[1] * y + map->u[2];
    const int64_t v = map->v[0] * x + map->v[1] * y + map->v[2];
    GpuboxWarpPlace place;
    if (kind == GPUBOX_MAP_PROJECTIVE) {
        const float scale =
            0x1p-32f / fmaf(map->w[0], (float)x, fmaf(map->w[1], (float)y, map->w[2]));
        const float across = (float)u * scale, down = (float)v * scale;
        place.x = (int32_t)floorf(across);
        place.y = (int32_t)floorf(down);
        place.across = across - floorf(across);
        place.down = down - floorf(down);
    } else {
        place.x = (int32_t)(u >> GPUBOX_PLACE_BITS);
        place.y = (int32_t)(v >> GPUBOX_PLACE_BITS);
        place.across = (float)(int32_t)(((uint32_t)u & ~map->dropped) >> 8) * 0x1p-24f;
        place.down = (float)(int32_t)(((uint32_t)v & ~map->dropped) >> 8) * 0x1p-24f;
    }
    return place;
}

GPUBOX_INLINE int gpubox_warp_copies(const GpuboxMap *map, int32_t filter)
{
    return map->kind == GPUBOX_MAP_WHOLE || filter == GPUBOX_WARP_NEAREST;
}

typedef struct {
    int32_t x, y, width, height;
} GpuboxWarpBox;

/* The source pixels that a rectangle of the target reads. A projective place is rounded, so it may
 * lie a little outside those of the corners. */
GPUBOX_INLINE GpuboxWarpBox gpubox_warp_box(const GpuboxMap *map, GpuboxWarpBox target)
{
    int32_t left = INT32_MAX, top = INT32_MAX, right = INT32_MIN, bottom = INT32_MIN;
    for (int corner = 0; corner < 4; corner++) {
        const GpuboxWarpPlace place =
            gpubox_warp_place(map, map->kind, target.x + (corner & 1) * (target.width - 1),
                              target.y + (corner >> 1) * (target.height - 1));
        left = place.x < left ? place.x : left;
        right = place.x > right ? place.x : right;
        top = place.y < top ? place.y : top;
        bottom = place.y > bottom ? place.y : bottom;
    }
    const GpuboxWarpBox box = {left - 1, top - 1, right - left + 4, bottom - top + 4};
    return box;
}

GPUBOX_INLINE int gpubox_warp_box_holds(GpuboxWarpBox box, GpuboxWarpPlace place)
{
    return place.x > box.x && place.x + 2 < box.x + box.width && place.y > box.y &&
           place.y + 2 < box.y + box.height;
}

GPUBOX_INLINE float gpubox_warp_mix(const float weights[4], float s0, float s1, float s2, float s3)
{
    return fmaf(weights[3], s3 - s1, fmaf(weights[2], s2 - s1, fmaf(weights[0], s0 - s1, s1)));
}

/* For the pixel at (dx, dy) from the place. ImageMagick rounds the squared distance in this way. */
GPUBOX_INLINE float gpubox_warp_round_weight(float dx, float dy)
{
    const GpuboxCubic cubic = gpubox_cubic_make(GPUBOX_ROBIDOUX_B, GPUBOX_ROBIDOUX_C);
    const float square = (float)(int32_t)(256.0f * fmaf(dx, dx, dy * dy)) * (1.0f / 256);
    return square < 4.0f ? gpubox_cubic_weight(&cubic, sqrtf(square)) : 0.0f;
}

enum { GPUBOX_WARP_THREADS = 128, GPUBOX_WARP_SIDE = 32 };

typedef struct {
    GpuboxSource source;
    GpuboxTarget target;
    GpuboxWarp warp;
    const GpuboxMap *found; /* or NULL */
    int32_t strips;
} GpuboxWarpArgs;
