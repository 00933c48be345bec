/* The paint pass, a band of cells at a time. */
#include "cpu/rows.h"
#include "kernels/edges/paint.h"

enum { BLOCK_WIDTH = 16 * GPUBOX_PAINT_WIDTH };

typedef struct {
    float pixels[GPUBOX_PASS_CHANNELS * BLOCK_WIDTH + GROUP_SAMPLES];
    float coverage[BLOCK_WIDTH + 64];
    float distances[GPUBOX_PAINT_HEIGHT][BLOCK_WIDTH];
} Scratch;

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, GPUBOX_PAINT_HEIGHT, sizeof(Scratch)};
}

/* The distances to the nearest stroke, for the band whose first row is the plane's `top`. */
static void measure_band(const GpuboxWork *work, int32_t top, float (*restrict to)[BLOCK_WIDTH])
{
    const GpuboxStrokes *header = (const GpuboxStrokes *)work->source.pixels;
    const GpuboxStroke *strokes = (const GpuboxStroke *)(header + 1);
    for (int32_t left = 0; left < work->target.width; left += GPUBOX_PAINT_WIDTH) {
        const int32_t x = work->target.x + left;
        for (int j = 0; j < GPUBOX_PAINT_HEIGHT; j++) {
            for (int i = 0; i < GPUBOX_PAINT_WIDTH; i++)
                to[j][left + i] = GPUBOX_PAINT_FAR;
        }
        for (uint32_t s = 0; s < header->count; s++) {
            const GpuboxStroke stroke = strokes[s];
            if (!gpubox_stroke_is_near(work->settings, stroke, x, top))
                continue;
            for (int j = 0; j < GPUBOX_PAINT_HEIGHT; j++) {
                for (int i = 0; i < GPUBOX_PAINT_WIDTH; i++) {
                    const float distance =
                        gpubox_stroke_distance(stroke, (float)(x + i), (float)(top + j));
                    to[j][left + i] = MIN(distance, to[j][left + i]);
                }
            }
        }
    }
}

/* Returns the coverage of the block's part of row y, which it puts somewhere in `to`. */
static const float *cover_row(const GpuboxWork *work, int32_t y, const float *distances,
                              float *restrict to)
{
    const GpuboxPaint paint = *GPUBOX_SETTINGS(GpuboxPaint, work);
    const uint32_t *words = (const uint32_t *)work->source.pixels;
    const int32_t x = work->target.x, width = work->target.width;
    if (paint.data == GPUBOX_PAINT_MASK) {
        words += y * paint.pitch + x / 32;
        for (int done = 0; done < x % 32 + width; done += 32, words++) {
            for (int i = 0; i < 32; i++)
                to[done + i] = (float)(int32_t)(*words >> i & 1);
        }
        return to + x % 32;
    }
    for (int i = 0; paint.data == GPUBOX_PAINT_COUNTS && i < width; i++)
        to[i] = gpubox_paint_count(&paint, words, x + i, y);
    for (int i = 0; paint.data == GPUBOX_PAINT_STROKES && i < width; i++)
        to[i] = gpubox_unit_clamp(paint.reach - distances[i]);
    return to;
}

GPUBOX_INLINE void mix_row(const GpuboxPaint paint, int channels, int painted,
                           const float *coverage, float *restrict to, int count)
{
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < painted; c++)
            to[i * channels + c] = gpubox_mix(paint.paper[c], paint.ink[c], coverage[i]);
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    Scratch *s = scratch;
    const GpuboxPaint *paint = work->settings;
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, width = target->width;
    const int painted = paint->base == GPUBOX_PAINT_ALONE ? channels : paint->colours;
    for (int32_t y = 0; y < target->height; y++) {
        const float *distances = s->distances[y % GPUBOX_PAINT_HEIGHT];
        if (paint->data == GPUBOX_PAINT_STROKES && y % GPUBOX_PAINT_HEIGHT == 0)
            measure_band(work, target->y + y, s->distances);
        if (paint->base != GPUBOX_PAINT_ALONE)
            row_load(&work->sides[0], target->x, target->y + y, width, s->pixels);

        if (paint->base == GPUBOX_PAINT_OVER) {
            for (int i = 0; i < width; i++) {
                if (distances[i] < paint->reach + 1.0f)
                    gpubox_paint_stroke(paint, channels, s->pixels + i * channels, distances[i]);
            }
        } else {
            const float *coverage = cover_row(work, target->y + y, distances, s->coverage);
            if (channels == 1)
                mix_row(*paint, 1, 1, coverage, s->pixels, width);
            else if (channels == 3 && painted == 3)
                mix_row(*paint, 3, 3, coverage, s->pixels, width);
            else
                mix_row(*paint, channels, painted, coverage, s->pixels, width);
        }
        row_store(target, y, s->pixels);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(paint) = {shape, run};
