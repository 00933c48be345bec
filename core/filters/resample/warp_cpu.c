/* The warp pass. The source of a square of the target is loaded as weighted floats, where a row of
 * four taps is one short run of memory whatever the channels. */
#include "cpu/prefetch.h"
#include "kernels/resample/warp.h"

enum {
    SIDE = 64,
    BLOCK_WIDTH = 4 * SIDE,
    /* Floats for a square at 45 degrees. */
    CAPACITY = 100 * 100 * GPUBOX_PASS_CHANNELS,
    /* For a row of four taps, with room for vectors to run on. */
    TAPS_PITCH = 32,
    AHEAD = 6, /* rows between asking for one and using it */
};

typedef struct {
    int32_t x[SIDE], y[SIDE];
    float across[SIDE], down[SIDE];
    const float *patch;
    int32_t corners[SIDE]; /* of each pixel's taps there */
    int32_t pitch;         /* from one row of taps to the next */
} Places;

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, SIDE / 2,
                              (row_pitch(CAPACITY) + row_pitch(SIDE * GPUBOX_PASS_CHANNELS)) *
                                  sizeof(float)};
}

GPUBOX_INLINE void find_places(Places *restrict places, GpuboxMap map, int32_t kind, int32_t left,
                               int32_t y, int32_t count)
{
    for (int32_t i = 0; i < count; i++) {
        const GpuboxWarpPlace place = gpubox_warp_place(&map, kind, left + i, y);
        places->x[i] = place.x;
        places->y[i] = place.y;
        places->across[i] = place.across;
        places->down[i] = place.down;
    }
}

GPUBOX_INLINE void mix_cubic(const Places *places, int32_t count, int channels, float *row)
{
    float across[4][SIDE], down[4][SIDE], columns[SIDE][TAPS_PITCH];
    for (int k = 0; k < 4; k++) {
        for (int32_t i = 0; i < count; i++) {
            across[k][i] = gpubox_catrom_weight(k, places->across[i]);
            down[k][i] = gpubox_catrom_weight(k, places->down[i]);
        }
    }
    const ptrdiff_t pitch = places->pitch;
    const float *patch = places->patch;
    for (int32_t i = 0; i < count; i++) {
        for (int s = 0; s < 4 * channels; s += LANES) {
            const float *at = patch + places->corners[i] + s;
            const Floats own = floats_load(at + pitch);
            Floats sum = floats_fma(floats_splat(down[0][i]), floats_load(at) - own, own);
            for (int j = 2; j < 4; j++)
                sum = floats_fma(floats_splat(down[j][i]), floats_load(at + j * pitch) - own, sum);
            floats_store(columns[i] + s, sum);
        }
    }
    /* Each pixel overwrites what the last one stored beyond itself. */
    for (int32_t i = 0; i < count; i++) {
        for (int c = 0; c < channels; c += 4) {
            const float *at = columns[i] + c;
            const Tetrad own = tetrad_load(at + channels);
            Tetrad sum = tetrad_fma(across[0][i], tetrad_load(at) - own, own);
            for (int k = 2; k < 4; k++)
                sum = tetrad_fma(across[k][i], tetrad_load(at + k * channels) - own, sum);
            tetrad_store(row + i * channels + c, sum);
        }
    }
}

GPUBOX_INLINE void mix_round(const Places *places, int32_t count, int channels, float *row)
{
    float weights[16][SIDE], totals[SIDE] = {0};
    for (int t = 0; t < 16; t++) {
        const float dx = (float)((t & 3) - 1), dy = (float)((t >> 2) - 1);
        for (int32_t i = 0; i < count; i++) {
            weights[t][i] = gpubox_warp_round_weight(dx - places->across[i], dy - places->down[i]);
            totals[i] += weights[t][i];
        }
    }
    for (int32_t i = 0; i < count; i++) {
        for (int c = 0; c < channels; c += 4) {
            const float *at = places->patch + places->corners[i] + c;
            const Tetrad anchor = tetrad_load(at + places->pitch + channels);
            Tetrad sum = {0};
            for (int t = 0; t < 16; t++)
                sum = tetrad_fma(
                    weights[t][i],
                    tetrad_load(at + t / 4 * places->pitch + t % 4 * channels) - anchor, sum);
            tetrad_store(row + i * channels + c, tetrad_fma(1.0f / totals[i], sum, anchor));
        }
    }
}

GPUBOX_INLINE void mix(const Places *places, int32_t filter, int32_t count, int channels,
                       float *row)
{
    if (filter == GPUBOX_WARP_CUBIC)
        mix_cubic(places, count, channels, row);
    else
        mix_round(places, count, channels, row);
}

static void mix_row(const GpuboxWork *work, const Places *places, float *row)
{
    const GpuboxWarp *warp = work->settings;
    const int32_t count = work->target.width, channels = work->target.channels;
    if (gpubox_warp_copies(&warp->map, warp->filter)) {
        for (int32_t i = 0; i < count; i++) {
            const float *nearest = places->patch + places->corners[i] +
                                   (1 + (places->down[i] >= 0.5f)) * places->pitch +
                                   (1 + (places->across[i] >= 0.5f)) * channels;
            memcpy(row + i * channels, nearest, GPUBOX_PASS_CHANNELS * sizeof *row);
        }
        return;
    }
    if (channels == 3)
        mix(places, warp->filter, count, 3, row);
    else if (channels == 4)
        mix(places, warp->filter, count, 4, row);
    else
        mix(places, warp->filter, count, channels, row);
    GpuboxFinish finish = warp->finish;
    finish.limit = gpubox_limit_before_store(finish.limit, work->target.type);
    row_finish(row, count, channels, finish);
}

/* Fails if the source of the work's rectangle does not fit the patch. */
static gboolean try_rectangle(const GpuboxWork *work, const GpuboxMap *map, float *patch,
                              float *row)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxWarpBox box =
        gpubox_warp_box(map, (GpuboxWarpBox){target->x, target->y, target->width, target->height});
    if ((int64_t)box.width * box.height > CAPACITY / target->channels)
        return FALSE;
    Places places;
    places.patch = patch;
    places.pitch = box.width * target->channels;
    for (int32_t y = 0; y < box.height; y++) {
        const Prefetch next = prefetch_in_source(&work->source, box.x, box.y + y + AHEAD, 1);
        prefetch_issue(&next, 0, places.pitch);
        row_load(&work->source, box.x, box.y + y, box.width, patch + y * places.pitch);
    }

    for (int32_t y = 0; y < target->height; y++) {
        if (map->kind == GPUBOX_MAP_PROJECTIVE)
            find_places(&places, *map, GPUBOX_MAP_PROJECTIVE, target->x, target->y + y,
                        target->width);
        else
            find_places(&places, *map, GPUBOX_MAP_AFFINE, target->x, target->y + y, target->width);
        /* An affine place lies between those of the corners. */
        for (int32_t i = 0; i < target->width && map->kind == GPUBOX_MAP_PROJECTIVE; i++) {
            if (!gpubox_warp_box_holds(box, (GpuboxWarpPlace){.x = places.x[i], .y = places.y[i]}))
                return FALSE;
        }
        for (int32_t i = 0, count = target->width, channels = target->channels; i < count; i++)
            places.corners[i] =
                (places.y[i] - 1 - box.y) * places.pitch + (places.x[i] - 1 - box.x) * channels;
        const Prefetch stored = prefetch_in_target(target, y + 1, 1);
        prefetch_issue(&stored, 0, target->width * target->channels);
        mix_row(work, &places, row);
        row_store(target, y, row);
    }
    return TRUE;
}

/* NOLINTNEXTLINE(misc-no-recursion): one pixel always fits, six levels down */
static void fill_squares(const GpuboxWork *work, const GpuboxMap *map, int32_t side, float *patch,
                         float *row)
{
    for (int32_t top = 0; top < work->target.height; top += side) {
        for (int32_t left = 0; left < work->target.width; left += side) {
            const GpuboxWork square = gpubox_work_rectangle(*work, left, top, side, side);
            if (!try_rectangle(&square, map, patch, row))
                fill_squares(&square, map, side / 2, patch, row);
        }
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    GpuboxWarp warp = *GPUBOX_SETTINGS(GpuboxWarp, work);
    if (work->pass->side_count)
        warp.map = *(const GpuboxMap *)work->sides[0].pixels;
    GpuboxWork own = *work;
    own.settings = &warp;
    if (gpubox_warp_copies(&warp.map, warp.filter))
        own.source.weighting = (GpuboxWeighting){0};
    float *patch = scratch_take(&scratch, row_pitch(CAPACITY));
    fill_squares(&own, &warp.map, SIDE, patch, scratch);
}

const GpuboxCpuPass GPUBOX_PER_ISA(warp) = {shape, run};
