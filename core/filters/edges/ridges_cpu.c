/* The ridge pass, down a block with its last three rows of samples and of gradients at hand. */
#include "cpu/rows.h"
#include "kernels/edges/gradient.h"

/* All of a block's rows stay in the L1 cache. */
enum { BLOCK_WIDTH = 512, MIN_ROWS = 64, PITCH = BLOCK_WIDTH + 2 * LANES };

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

static int count_colours(const GpuboxWork *work)
{
    return work->source.channels - (GPUBOX_SETTINGS(GpuboxRidge, work)->opaque != 0.0f);
}

GPUBOX_INLINE void separate(const float *from, int channels, int colours, GpuboxRidge ridge,
                            float (*restrict to)[PITCH], int count)
{
    for (int i = 0; i < count; i++, from += channels) {
        for (int c = 0; c < colours; c++) {
            const float seen = colours < channels
                                   ? gpubox_over_white(from[c], from[colours], ridge.opaque)
                                   : from[c];
            to[c][i] = seen * ridge.scale;
        }
    }
}

static void load_samples(const GpuboxWork *work, int32_t y, float *spare, float (*to)[PITCH])
{
    const int count = work->target.width + 4, channels = work->source.channels;
    const int colours = count_colours(work);
    const GpuboxRidge ridge = *GPUBOX_SETTINGS(GpuboxRidge, work);
    row_load(&work->source, work->target.x - 2, y, count, spare);
    if (channels == 1)
        separate(spare, 1, 1, ridge, to, count);
    else if (channels == 3 && colours == 3)
        separate(spare, 3, 3, ridge, to, count);
    else if (channels == 4 && colours == 3)
        separate(spare, 4, 3, ridge, to, count);
    else
        separate(spare, channels, colours, ridge, to, count);
}

/* gpubox_sobel_x() and gpubox_sobel_y() on vectors, of the channel where they are strongest. */
static void take_gradients(float (*above)[PITCH], float (*middle)[PITCH], float (*below)[PITCH],
                           int channels, Gradients *to, int count)
{
    for (int i = 0; i < count; i += LANES) {
        /* The direction of a pixel without a gradient is never used. */
        Floats best = {0}, best_dx = {0}, best_dy = {0};
        for (int c = 0; c < channels; c++) {
            const float *const rows[] = {above[c] + i, middle[c] + i, below[c] + i};
            Floats slopes[3], sums[3];
            for (int r = 0; r < 3; r++) {
                const Floats left = floats_load(rows[r]), centre = floats_load(rows[r] + 1),
                             right = floats_load(rows[r] + 2);
                slopes[r] = right - left;
                sums[r] = (left + right) + (centre + centre);
            }
            const Floats dx = (slopes[0] + slopes[2]) + (slopes[1] + slopes[1]);
            const Floats dy = sums[2] - sums[0], square = dx * dx + dy * dy;
            best_dx = floats_select(square > best, dx, best_dx);
            best_dy = floats_select(square > best, dy, best_dy);
            best = floats_select(square > best, square, best);
        }
        floats_store(to->square + i, best);
        floats_store(to->dx + i, best_dx);
        floats_store(to->dy + i, best_dy);
    }
}

GPUBOX_INLINE Floats pick(Ints row, Ints column, Ints rising, const float *in_row,
                          const float *in_column, const float *in_rising, const float *in_falling)
{
    const Floats diagonal = floats_select(rising, floats_load(in_rising), floats_load(in_falling));
    return floats_select(row, floats_load(in_row),
                         floats_select(column, floats_load(in_column), diagonal));
}

/* gpubox_ridge_sector() and gpubox_ridge_strength() on vectors. Compilers do not find this form. */
static void find_ridges(GpuboxRidge ridge, const float *above, const Gradients *row,
                        const float *below, uint8_t *to, int count)
{
    for (int i = 1; i <= count; i += LANES) {
        const Floats dx = floats_load(row->dx + i), dy = floats_load(row->dy + i);
        const Floats x = (Floats)((Words)dx & 0x7fffffffu), y = (Floats)((Words)dy & 0x7fffffffu);
        const Floats slope = x * GPUBOX_TAN_22_5, square = floats_load(row->square + i);
        const Ints level = y<slope, steep = y - (x + x)> slope, rising = (dx < 0.0f) ^ (dy < 0.0f);
        const Floats before = pick(level, steep, rising, row->square + i - 1, above + i,
                                   above + i + 1, above + i - 1);
        const Floats after = pick(level, steep, rising, row->square + i + 1, below + i,
                                  below + i - 1, below + i + 1);
        const Ints is_ridge =
            (square > before) & ((square > after) | ((square == after) & (level | steep)));

        Ints code = -((square > ridge.low) + (square > ridge.high));
        if (!ridge.has_thresholds) {
            code = (Ints)((Words)square >> 21) - GPUBOX_RIDGE_BIAS;
            code = ((code & (code > 0)) | (code > GPUBOX_RIDGE_MAX)) & GPUBOX_RIDGE_MAX;
        }
        words_narrow(to + i - 1, GPUBOX_U8, (Words)(code & is_ridge));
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
    /* Stale bytes past the end of a row could be denormals, which are slow. */
    memset(s->gradients, 0, sizeof s->gradients);
    for (int r = 0; r < 3; r++)
        memset(s->samples[r], 0, work->source.channels * sizeof s->samples[r][0]);
    /* Each turn loads row y + 2, takes the gradients of y + 1 and finds the ridges of y. */
    for (int32_t y = -4; y < target->height; y++) {
        const int oldest = (y + 6) % 3, middle = (y + 7) % 3, newest = (y + 8) % 3;
        load_samples(work, target->y + y + 2, s->interleaved, s->samples[newest]);
        if (y < -2)
            continue;

        Gradients *below = &s->gradients[newest];
        take_gradients(s->samples[oldest], s->samples[middle], s->samples[newest],
                       count_colours(work), below, width + 2);
        if ((uint32_t)(target->y + y + 1) >= (uint32_t)work->source.y.size)
            memset(below->square, 0, sizeof below->square);
        if (target->x == 0)
            below->square[0] = 0.0f;
        if (target->x + width == work->source.x.size)
            below->square[width + 1] = 0.0f;
        if (y < 0)
            continue;

        find_ridges(*GPUBOX_SETTINGS(GpuboxRidge, work), s->gradients[oldest].square,
                    &s->gradients[middle], below->square, s->strengths, width);
        if (target->channels == 2)
            add_directions(s->strengths, &s->gradients[middle], target_row(target, y), width);
        else
            memcpy(target_row(target, y), s->strengths, width);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(ridges) = {shape, run};
