/* The resize pass, a band of LANES target rows at a time. The sums down the columns have
 * neighbouring samples in a vector. They are then transposed, so that a vector holds one sample of
 * every row in the band, and the sums along the rows need no shuffles whatever the channels. */
#include "cpu/prefetch.h"
#include "kernels/resample/resize.h"

enum {
    /* The sums down the columns fill the registers with so many rows of so many vectors. */
    ROWS = 4,
    VECTORS = LANES == 16 ? 4 : 2,
    TILE_SAMPLES = VECTORS * LANES,
    /* Target pixels whose sums along the row run side by side, to hide each other's latency. */
    PIXELS = 4,
    /* A band walks down too many rows for the processor to see their next lines coming. */
    PREFETCH_BYTES = 3 * LINE_BYTES,
};

typedef struct {
    GpuboxTaps *column_taps;
    float *column_weights; /* `most_taps` for each column, ending with zeros */
    float *row_weights;    /* `set_span` for each row, from the first source row of its set */
    Floats *summed_down, *summed_across;
    float *rows;
    uint8_t *spare;
    int32_t set_span; /* the most source rows under a set of ROWS rows */
    size_t pitch;     /* of `rows` */
    size_t bytes;
} Scratch;

static void *take(uint8_t *memory, size_t *used, size_t bytes)
{
    void *taken = memory ? memory + *used : NULL;
    *used += gpubox_round_up((int64_t)bytes, LINE_BYTES);
    return taken;
}

static Scratch lay_out(const GpuboxResize *resize, int channels, int32_t width, uint8_t *memory)
{
    const size_t columns = gpubox_round_up(width, PIXELS);
    const size_t down = (size_t)(gpubox_resize_span(&resize->x, width) + 1) * channels;
    Scratch s = {.set_span = gpubox_resize_span(&resize->y, ROWS),
                 .pitch = row_pitch((int64_t)columns * channels)};
    s.column_taps = take(memory, &s.bytes, columns * sizeof(GpuboxTaps));
    s.column_weights = take(memory, &s.bytes, columns * resize->x.most_taps * sizeof(float));
    s.row_weights = take(memory, &s.bytes, (size_t)LANES * s.set_span * sizeof(float));
    s.summed_down =
        take(memory, &s.bytes,
             (down + (size_t)resize->x.most_taps * channels + TILE_SAMPLES) * VEC_BYTES);
    s.summed_across = take(memory, &s.bytes, (columns * channels + LANES) * VEC_BYTES);
    s.rows = take(memory, &s.bytes, LANES * s.pitch * sizeof(float));
    s.spare = take(memory, &s.bytes, (size_t)s.set_span * TILE_SAMPLES * sizeof(float));
    return s;
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    /* Narrower blocks would sum too many of their neighbours' columns again. */
    enum { LEAST_WIDTH = 16 };
    const GpuboxResize *resize = work->settings;
    const int channels = work->source.channels;
    const double reduction = gpubox_reach_reduction(&work->pass->source.reach[GPUBOX_X]);
    const int32_t width =
        MIN((int32_t)MAX(BLOCK_SAMPLES / (channels * reduction), LEAST_WIDTH), work->target.width);
    return (GpuboxBlockShape){width, 4 * LANES, lay_out(resize, channels, width, NULL).bytes};
}

GPUBOX_INLINE void transpose(Floats v[LANES])
{
#pragma GCC unroll 4
    for (int stage = 1; stage < LANES; stage *= 2) {
        Floats next[LANES];
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            next[i] = (Floats)words_alternate((Words)v[2 * i % LANES], (Words)v[2 * i % LANES + 1],
                                              i >= LANES / 2);
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            v[i] = next[i];
    }
}

/* Transposes LANES vectors that lie `from_step` floats apart. */
static void transpose_square(const float *from, size_t from_step, float *to, size_t to_step)
{
    Floats v[LANES];
    for (int i = 0; i < LANES; i++)
        v[i] = floats_load(from + i * from_step);
    transpose(v);
    for (int i = 0; i < LANES; i++)
        floats_store(to + i * to_step, v[i]);
}

/* ROWS target rows, and the source rows under them. */
typedef struct {
    const uint8_t *pixels;
    int64_t stride;
    int32_t count;
    int32_t centres[ROWS];
    const float *weights;
    int32_t weights_step;
} RowSet;

GPUBOX_INLINE Floats load_weighted(const GpuboxSource *source, int type, gboolean weighs,
                                   const uint8_t *row, int vector)
{
    const uint8_t *from = row + (vector * LANES << type);
    const Floats v =
        type == GPUBOX_F32 ? floats_load(from) : floats_from_words(words_widen(from, type));
    if (!weighs)
        return v;
    const gboolean four = source->channels == 4;
    const Floats alphas = four ? floats_alphas(v, 4) : floats_alphas(v, 2);
    return floats_select(four ? alpha_lanes(4) : alpha_lanes(2), v,
                         v * factors_of(alphas, source->weighting, FALSE));
}

GPUBOX_INLINE void sum_down_as(const GpuboxSource *source, int type, gboolean weighs,
                               const RowSet *set, Floats tile[ROWS][VECTORS])
{
    Floats sums[ROWS][VECTORS] = {0};
    const uint8_t *row = set->pixels;
    for (int32_t i = 0; i < set->count; i++, row += set->stride) {
        for (int at = 0; at < TILE_SAMPLES << type; at += LINE_BYTES)
            __builtin_prefetch(row + PREFETCH_BYTES + at, 0, 2);
#pragma GCC unroll 4
        for (int v = 0; v < VECTORS; v++) {
            const Floats samples = load_weighted(source, type, weighs, row, v);
#pragma GCC unroll 4
            for (int r = 0; r < ROWS; r++)
                sums[r][v] = floats_fma(floats_splat(set->weights[r * set->weights_step + i]),
                                        samples, sums[r][v]);
        }
    }
#pragma GCC unroll 16
    for (int i = 0; i < ROWS * VECTORS; i++)
        tile[i / VECTORS][i % VECTORS] = sums[i / VECTORS][i % VECTORS];
}

static void sum_down_carefully(const GpuboxSource *source, const RowSet *set,
                               Floats tile[ROWS][VECTORS])
{
    const gboolean weighs = source->weighting.opaque != 0.0f;
    for (int r = 0; r < ROWS; r++) {
        Floats centres[VECTORS], sums[VECTORS] = {0};
        for (int v = 0; v < VECTORS; v++)
            centres[v] = load_weighted(source, GPUBOX_F32, weighs,
                                       set->pixels + set->centres[r] * set->stride, v);
        for (int32_t i = 0; i < set->count; i++) {
            const float weight = set->weights[r * set->weights_step + i];
            if (weight == 0.0f)
                continue;
            const uint8_t *row = set->pixels + i * set->stride;
            for (int v = 0; v < VECTORS; v++) {
                __builtin_prefetch(row + (TILE_SAMPLES + v * LANES) * sizeof(float), 0, 2);
                sums[v] = floats_fma(floats_splat(weight),
                                     load_weighted(source, GPUBOX_F32, weighs, row, v) - centres[v],
                                     sums[v]);
            }
        }
        for (int v = 0; v < VECTORS; v++)
            tile[r][v] = sums[v] + centres[v];
    }
}

GPUBOX_INLINE void sum_down_weighing(const GpuboxSource *source, gboolean weighs, const RowSet *set,
                                     Floats tile[ROWS][VECTORS])
{
    if (source->type == GPUBOX_U8)
        sum_down_as(source, GPUBOX_U8, weighs, set, tile);
    else if (source->type == GPUBOX_U16)
        sum_down_as(source, GPUBOX_U16, weighs, set, tile);
    else
        sum_down_as(source, GPUBOX_F32, weighs, set, tile);
}

/* Sums `samples` samples, from `first` on, into `tile`. */
static void sum_down(const GpuboxWork *work, RowSet set, int64_t first, int64_t samples,
                     uint8_t *spare, Floats tile[ROWS][VECTORS])
{
    const GpuboxSource *source = &work->source;
    set.pixels += first << source->type;
    if (samples < TILE_SAMPLES) {
        const size_t bytes = (size_t)TILE_SAMPLES << source->type;
        memset(spare, 0, set.count * bytes);
        for (int32_t i = 0; i < set.count; i++)
            memcpy(spare + i * bytes, set.pixels + i * set.stride, samples << source->type);
        set.pixels = spare;
        set.stride = (int64_t)bytes;
    }
    if (GPUBOX_SETTINGS(GpuboxResize, work)->carefully)
        sum_down_carefully(source, &set, tile);
    else if (source->weighting.opaque != 0.0f)
        sum_down_weighing(source, TRUE, &set, tile);
    else
        sum_down_weighing(source, FALSE, &set, tile);
}

/* The rows from `top` on. Any past the target's end repeat its last. */
static RowSet prepare_rows(const GpuboxWork *work, int32_t top, int32_t left, int32_t span,
                           float *weights)
{
    const GpuboxSource *source = &work->source;
    const GpuboxResize *resize = work->settings;
    RowSet set = {.stride = source->stride, .weights = weights, .weights_step = span};
    memset(weights, 0, (size_t)ROWS * span * sizeof *weights);
    int32_t first = 0;
    for (int r = 0; r < ROWS; r++) {
        const int32_t y = work->target.y + MIN(top + r, work->target.height - 1);
        const GpuboxTaps taps = gpubox_resize_taps(&resize->y, source->y.size, y);
        first = r == 0 ? taps.first : first;
        gpubox_resize_weights(&resize->y, resize->carefully, y, taps,
                              weights + r * span + (taps.first - first), 1);
        set.centres[r] = taps.centre - first;
        set.count = taps.first + taps.count - first;
    }
    set.pixels = source->pixels + gpubox_axis_index(&source->y, first) * source->stride +
                 ((int64_t)gpubox_axis_index(&source->x, left) * source->channels << source->type);
    return set;
}

/* Divides transposed pixels by alpha and limits them, and with `again` weighs them once more. */
static void limit_pixels(const GpuboxResize *resize, int channels, Floats *pixels, int32_t count,
                         gboolean again)
{
    const GpuboxWeighting weighting = resize->weighting;
    const float limit = resize->limit;
    if (weighting.opaque == 0.0f) {
        for (int64_t i = 0; !resize->carefully && i < (int64_t)count * channels; i++)
            pixels[i] = floats_saturate(pixels[i], limit);
        return;
    }
    for (int32_t x = 0; x < count; x++, pixels += channels) {
        const Floats inverse = factors_of(pixels[channels - 1], weighting, TRUE);
        pixels[channels - 1] = floats_saturate(pixels[channels - 1], weighting.opaque);
        const Floats factor =
            again ? factors_of(pixels[channels - 1], weighting, FALSE) : floats_splat(1.0f);
        for (int c = 0; c < channels - 1; c++)
            pixels[c] = resize->carefully ? pixels[c] * inverse
                                          : floats_saturate(pixels[c] * inverse, limit) * factor;
    }
}

GPUBOX_INLINE void sum_across(const Scratch *s, int32_t taps, int channels, int32_t width,
                              gboolean carefully)
{
    const int32_t left = s->column_taps[0].first;
    for (int32_t x = 0; x < width; x += PIXELS) {
        const GpuboxTaps *column = s->column_taps + x;
        const float *weights = s->column_weights + (size_t)x * taps;
        for (int c = 0; c < channels; c++) {
            const Floats *from[PIXELS];
            Floats sums[PIXELS] = {0}, centres[PIXELS];
            for (int p = 0; p < PIXELS; p++) {
                from[p] = s->summed_down + (column[p].first - left) * channels + c;
                centres[p] = from[p][(column[p].centre - column[p].first) * channels];
            }
            for (int64_t i = 0, at = 0; i < taps; i++, at += channels) {
#pragma GCC unroll 4
                for (int p = 0; p < PIXELS; p++) {
                    const float weight = weights[p * taps + i];
                    if (!carefully)
                        sums[p] = floats_fma(floats_splat(weight), from[p][at], sums[p]);
                    else if (weight != 0.0f)
                        sums[p] =
                            floats_fma(floats_splat(weight), from[p][at] - centres[p], sums[p]);
                }
            }
            for (int p = 0; p < PIXELS; p++)
                s->summed_across[(x + p) * channels + c] =
                    carefully ? sums[p] + centres[p] : sums[p];
        }
    }
}

/* `span` pixels of the source lie under the block's columns. */
static void run_band(const GpuboxWork *work, const Scratch *s, int32_t top, int32_t span)
{
    const GpuboxResize *resize = work->settings;
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, rows = MIN(target->height - top, LANES);
    RowSet sets[LANES / ROWS];
    for (int r = 0; r < rows; r += ROWS)
        sets[r / ROWS] = prepare_rows(work, top + r, s->column_taps[0].first, s->set_span,
                                      s->row_weights + (size_t)r * s->set_span);

    Floats tile[LANES][VECTORS] = {0};
    const int64_t samples = (int64_t)span * channels;
    for (int64_t first = 0; first < samples; first += TILE_SAMPLES) {
        for (int r = 0; r < rows; r += ROWS)
            sum_down(work, sets[r / ROWS], first, samples - first, s->spare, tile + r);
        for (int v = 0; v < VECTORS; v++)
            transpose_square((const float *)&tile[0][v], TILE_SAMPLES,
                             (float *)(s->summed_down + first + v * LANES), LANES);
    }

    if (resize->carefully) {
        sum_across(s, resize->x.most_taps, channels, target->width, TRUE);
    } else {
        limit_pixels(resize, channels, s->summed_down, span, TRUE);
        sum_across(s, resize->x.most_taps, channels, target->width, FALSE);
    }
    if (resize->weighting.opaque != 0.0f || target->type == GPUBOX_F32)
        limit_pixels(resize, channels, s->summed_across, target->width, FALSE);

    for (int64_t i = 0; i < (int64_t)target->width * channels; i += LANES)
        transpose_square((const float *)(s->summed_across + i), LANES, s->rows + i, s->pitch);
    for (int r = 0; r < rows; r++)
        row_store(target, top + r, s->rows + r * s->pitch);
}

static void run(const GpuboxWork *work, void *memory)
{
    const GpuboxResize *resize = work->settings;
    const GpuboxTarget *target = &work->target;
    g_assert(memory);
    const Scratch s = lay_out(resize, target->channels, target->width, memory);
    const int32_t columns = (int32_t)gpubox_round_up(target->width, PIXELS);
    const size_t most_taps = resize->x.most_taps;
    memset(s.column_weights, 0, columns * most_taps * sizeof(float));
    for (int32_t i = 0; i < columns; i++) {
        const int32_t x = target->x + MIN(i, target->width - 1);
        s.column_taps[i] = gpubox_resize_taps(&resize->x, work->source.x.size, x);
        gpubox_resize_weights(&resize->x, resize->carefully, x, s.column_taps[i],
                              s.column_weights + i * most_taps, 1);
    }

    /* Taps of weight 0 reach past the last column, where they must find finite numbers. */
    const GpuboxTaps last = s.column_taps[columns - 1];
    const int32_t span = last.first + last.count - s.column_taps[0].first;
    memset(s.summed_down + (size_t)span * target->channels, 0,
           most_taps * target->channels * VEC_BYTES);
    for (int32_t top = 0; top < target->height; top += LANES)
        run_band(work, &s, top, span);
}

const GpuboxCpuPass GPUBOX_PER_ISA(resize) = {shape, run};
