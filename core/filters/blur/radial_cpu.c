/* The radial pass, in square tiles. For each copy, the patch that a tile comes from is loaded as
 * weighted floats, so the loop over pixels knows no types and no edges. Its vectors hold four
 * channels of one pixel. */
#include "cpu/rows.h"
#include "kernels/blur/radial.h"

enum {
    SIDE = 48,
    /* A turn widens a tile by at most 1.42, and no copy is read at a scale above 1.3. */
    PATCH_SIDE = 2 * SIDE,
    QUAD = 4,
};

typedef float Quad __attribute__((vector_size(QUAD * sizeof(float)), aligned(4), may_alias));

/* Where each pixel of a tile comes from. */
typedef struct {
    int32_t left[SIDE * SIDE], top[SIDE * SIDE];
    float across[SIDE * SIDE], down[SIDE * SIDE];
} Places;

typedef struct {
    int32_t left, top, right, bottom;
} Bounds;

typedef struct {
    Places places;
    Quad firsts[2][SIDE * SIDE], sums[2][SIDE * SIDE]; /* a fifth channel takes the second quad */
    float patch[];
} Scratch;

static size_t pitch_for(const GpuboxWork *work)
{
    return row_pitch((int64_t)PATCH_SIDE * work->target.channels);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){SIDE, SIDE,
                              sizeof(Scratch) + PATCH_SIDE * pitch_for(work) * sizeof(float)};
}

/* Returns the bounds of the places. */
static Bounds find_places(const GpuboxRadial *restrict radial, GpuboxRadialCopy copy,
                          GpuboxTarget target, Places *restrict places)
{
    Bounds bounds = {G_MAXINT32, G_MAXINT32, G_MININT32, G_MININT32};
    for (int32_t y = 0; y < target.height; y++) {
        for (int32_t x = 0, i = y * target.width; x < target.width; x++, i++) {
            const GpuboxRadialPlace place =
                gpubox_radial_move(radial, copy, target.x + x, target.y + y);
            places->left[i] = place.left;
            places->top[i] = place.top;
            places->across[i] = place.across;
            places->down[i] = place.down;
            bounds.left = MIN(bounds.left, place.left);
            bounds.top = MIN(bounds.top, place.top);
            bounds.right = MAX(bounds.right, place.left);
            bounds.bottom = MAX(bounds.bottom, place.top);
        }
    }
    return bounds;
}

GPUBOX_INLINE Quad mix(Quad a, Quad b, float t)
{
    return a + t * (b - a);
}

static void add_copy(const GpuboxWork *work, int32_t k, Scratch *scratch)
{
    const GpuboxRadial *radial = work->settings;
    Places *places = &scratch->places;
    const int32_t channels = work->target.channels, pitch = (int32_t)pitch_for(work);
    const int32_t count = work->target.width * work->target.height;
    const Bounds bounds = find_places(radial, radial->copies[k], work->target, places);
    const int32_t width = bounds.right + 2 - bounds.left, height = bounds.bottom + 2 - bounds.top;
    g_assert(width <= PATCH_SIDE && height <= PATCH_SIDE);
    for (int32_t y = 0; y < height; y++)
        row_load(&work->source, bounds.left, bounds.top + y, width, scratch->patch + y * pitch);
    int32_t *offsets = places->left;
    for (int32_t i = 0; i < count; i++)
        offsets[i] =
            (places->top[i] - bounds.top) * pitch + (places->left[i] - bounds.left) * channels;

    for (int32_t q = 0; q * QUAD < channels; q++) {
        Quad *firsts = scratch->firsts[q], *sums = scratch->sums[q];
        for (int32_t i = 0; i < count; i++) {
            const float *top = scratch->patch + q * QUAD + offsets[i], *bottom = top + pitch;
            const float across = places->across[i];
            const Quad value =
                mix(mix(*(const Quad *)top, *(const Quad *)(top + channels), across),
                    mix(*(const Quad *)bottom, *(const Quad *)(bottom + channels), across),
                    places->down[i]);
            if (k == 0)
                firsts[i] = value;
            else
                sums[i] += value - firsts[i];
        }
    }
}

static void filter_tile(const GpuboxWork *work, Scratch *scratch)
{
    const GpuboxTarget *target = &work->target;
    const int32_t copies = GPUBOX_SETTINGS(GpuboxRadial, work)->count, channels = target->channels;
    memset(scratch->sums, 0, gpubox_ceil_div(channels, QUAD) * sizeof scratch->sums[0]);
    for (int32_t k = 0; k < copies; k++)
        add_copy(work, k, scratch);

    const float share = 1.0f / (float)copies;
    float *row = scratch->patch;
    for (int32_t y = 0, i = 0; y < target->height; y++) {
        /* The lanes past a pixel's channels are overwritten by the next pixel. */
        for (int32_t x = 0; x < target->width; x++, i++) {
            for (int32_t q = 0; q * QUAD < channels; q++)
                *(Quad *)(row + x * channels + q * QUAD) =
                    scratch->firsts[q][i] + scratch->sums[q][i] * share;
        }
        row_store(target, y, row);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    for (int32_t top = 0; top < work->target.height; top += SIDE) {
        const GpuboxWork tile = gpubox_work_rectangle(*work, 0, top, SIDE, SIDE);
        filter_tile(&tile, scratch);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(radial) = {shape, run};
