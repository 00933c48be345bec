/* The ridge pass, down a block with its last three rows of samples and of gradients at hand. The
 * loops are free of branches, so the compiler turns them into vectors. */
#include "cpu/rows.h"

/* All of a block's rows stay in the L1 cache. */
enum { BLOCK_WIDTH = 512, MIN_ROWS = 64, PITCH = BLOCK_WIDTH + 16 };

/* A row from one pixel before the block's to one after. */
typedef struct {
    float square[PITCH], dx[PITCH], dy[PITCH];
} Gradients;

typedef struct {
    Gradients gradients[3];
    float samples[3][GPUBOX_PASS_CHANNELS][PITCH];
    float interleaved[GPUBOX_PASS_CHANNELS * PITCH + GROUP_SAMPLES];
    uint8_t strengths[PITCH];
} Scratch;

static GpuboxBlockShape shape(const GpuboxWork *work G_GNUC_UNUSED)
{
    return (GpuboxBlockShape){BLOCK_WIDTH, MIN_ROWS, sizeof(Scratch)};
}

GPUBOX_INLINE void separate(const float *from, int channels, float scale,
                            float (*restrict to)[PITCH], int count)
{
    for (int i = 0; i < count; i++) {
        for (int c = 0; c < channels; c++)
            to[c][i] = from[i * channels + c] * scale;
    }
}

static void load_samples(const GpuboxWork *work, int32_t y, float *spare, float (*to)[PITCH])
{
    const int count = work->target.width + 4, channels = work->source.channels;
    const float scale = work->pass->ridge.scale;
    row_load(&work->source, work->target.x - 2, y, count, spare);
    if (channels == 1)
        separate(spare, 1, scale, to, count);
    else if (channels == 3)
        separate(spare, 3, scale, to, count);
    else if (channels == 4)
        separate(spare, 4, scale, to, count);
    else
        separate(spare, channels, scale, to, count);
}

GPUBOX_INLINE void take_channel(const float *a, const float *b, const float *c, gboolean is_first,
                                Gradients *restrict to, int count)
{
    for (int i = 0; i < count; i++) {
        const GpuboxSobelRow above = gpubox_sobel_row(a[i], a[i + 1], a[i + 2]);
        const GpuboxSobelRow middle = gpubox_sobel_row(b[i], b[i + 1], b[i + 2]);
        const GpuboxSobelRow below = gpubox_sobel_row(c[i], c[i + 1], c[i + 2]);
        const float dx = gpubox_sobel_x(above, middle, below), dy = gpubox_sobel_y(above, below);
        const float square = dx * dx + dy * dy, best = is_first ? 0.0f : to->square[i];
        /* The direction of a pixel without a gradient is never used. */
        const float best_dx = is_first ? dx : to->dx[i], best_dy = is_first ? dy : to->dy[i];
        to->dx[i] = square > best ? dx : best_dx;
        to->dy[i] = square > best ? dy : best_dy;
        to->square[i] = square > best ? square : best;
    }
}

static void find_ridges(GpuboxRidge ridge, const float *above, const Gradients *row,
                        const float *below, uint8_t *restrict to, int count)
{
    for (int i = 0; i < count; i++) {
        const int32_t sector = gpubox_ridge_sector(row->dx[i + 1], row->dy[i + 1]);
        const float befores[] = {row->square[i], above[i + 1], above[i], above[i + 2]};
        const float afters[] = {row->square[i + 2], below[i + 1], below[i + 2], below[i]};
        float before = befores[0], after = afters[0];
        for (int s = 1; s < 4; s++) {
            before = sector == s ? befores[s] : before;
            after = sector == s ? afters[s] : after;
        }
        to[i] = (uint8_t)gpubox_ridge_strength(ridge, sector, row->square[i + 1], before, after);
    }
}

static void add_directions(const uint8_t *strengths, const Gradients *row, uint8_t *restrict to,
                           int count)
{
    for (int i = 0; i < count; i++) {
        const uint8_t direction = gpubox_ridge_direction(row->dx[i + 1], row->dy[i + 1]);
        to[2 * i] = strengths[i];
        to[2 * i + 1] = strengths[i] ? direction : 0;
    }
}

static void run(const GpuboxWork *work, void *scratch)
{
    Scratch *s = scratch;
    const GpuboxTarget *target = &work->target;
    const int width = target->width;
    /* Each turn loads row y + 2, takes the gradients of y + 1 and finds the ridges of y. */
    for (int32_t y = -4; y < target->height; y++) {
        const int oldest = (y + 6) % 3, middle = (y + 7) % 3, newest = (y + 8) % 3;
        load_samples(work, target->y + y + 2, s->interleaved, s->samples[newest]);
        if (y < -2)
            continue;

        Gradients *below = &s->gradients[newest];
        take_channel(s->samples[oldest][0], s->samples[middle][0], s->samples[newest][0], TRUE,
                     below, width + 2);
        for (int c = 1; c < work->source.channels; c++)
            take_channel(s->samples[oldest][c], s->samples[middle][c], s->samples[newest][c], FALSE,
                         below, width + 2);
        if ((uint32_t)(target->y + y + 1) >= (uint32_t)work->source.y.size)
            memset(below->square, 0, sizeof below->square);
        if (target->x == 0)
            below->square[0] = 0.0f;
        if (target->x + width == work->source.x.size)
            below->square[width + 1] = 0.0f;
        if (y < 0)
            continue;

        uint8_t *row = target_row(target, y);
        find_ridges(work->pass->ridge, s->gradients[oldest].square, &s->gradients[middle],
                    below->square, target->channels == 1 ? row : s->strengths, width);
        if (target->channels == 2)
            add_directions(s->strengths, &s->gradients[middle], row, width);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(ridge) = {shape, run};
