#include "cpu/rows.h"

/* Pixels of a row that come from one place: buffer column `first`, and on by `step` (1, -1, or 0
 * for one pixel repeated). A `first` of -1 is the fill. */
typedef struct {
    int32_t first, step, count;
} Run;

static Run next_run(const GpuboxAxis *axis, int32_t x, int32_t wanted)
{
    const int32_t first = gpubox_axis_index(axis, x);
    const gboolean outside = x < 0 || x >= axis->size;
    if (outside && (axis->edge == GPUBOX_EDGE_CLAMP || axis->edge == GPUBOX_EDGE_FILL))
        return (Run){first, 0, x < 0 ? MIN(wanted, -x) : wanted};

    /* Up to the plane's next border, or the buffer's. */
    if (!outside)
        return (Run){first, 1, MIN(wanted, MIN(axis->size - x, axis->extent - first))};
    wanted = MIN(wanted, axis->size - gpubox_modulo(x, axis->size));
    if (axis->edge == GPUBOX_EDGE_MIRROR && gpubox_modulo(x, 2 * axis->size) >= axis->size)
        return (Run){first, -1, MIN(wanted, first + 1)};
    return (Run){first, 1, MIN(wanted, axis->extent - first)};
}

/* Repeats the pixel at `to` until there are `count`. */
static void repeat_pixel(uint8_t *to, size_t pixel, size_t count)
{
    for (size_t done = 1; done < count; done *= 2)
        memcpy(to + done * pixel, to, MIN(done, count - done) * pixel);
}

GPUBOX_INLINE void widen(float *to, const uint8_t *from, int type, int64_t samples)
{
    int64_t i = 0;
    for (; i + LANES <= samples; i += LANES)
        floats_store(to + i, floats_from_words(words_widen(from + (i << type), type)));
    for (; i < samples; i++)
        to[i] = gpubox_sample_load(from, type, i);
}

/* `type` is the source's own, or float. */
static void copy_samples(uint8_t *to, int type, const uint8_t *from, int from_type, int64_t samples)
{
    if (type == from_type)
        memcpy(to, from, samples << type);
    else if (from_type == GPUBOX_U8)
        widen((float *)to, from, GPUBOX_U8, samples);
    else
        widen((float *)to, from, GPUBOX_U16, samples);
}

GPUBOX_INLINE void reverse_sized(uint8_t *first, size_t sample, size_t pixel, size_t count)
{
    for (uint8_t *last = first + (count - 1) * pixel; first < last; first += pixel, last -= pixel) {
        for (size_t at = 0; at < pixel; at += sample) {
            uint32_t held;
            memcpy(&held, first + at, sample);
            memcpy(first + at, last + at, sample);
            memcpy(last + at, &held, sample);
        }
    }
}

static void reverse_pixels(uint8_t *first, int type, size_t pixel, size_t count)
{
    if (type == GPUBOX_U8)
        reverse_sized(first, 1, pixel, count);
    else if (type == GPUBOX_U16)
        reverse_sized(first, 2, pixel, count);
    else
        reverse_sized(first, 4, pixel, count);
}

static void gather(const GpuboxSource *source, int32_t x, int32_t y, int32_t count, uint8_t *to,
                   int type)
{
    const int channels = source->channels;
    const size_t pixel = (size_t)channels << type;
    const int64_t source_pixel = (int64_t)channels << source->type;
    const int32_t row = gpubox_axis_index(&source->y, y);
    while (count > 0) {
        const Run run = row < 0 ? (Run){-1, 0, count} : next_run(&source->x, x, count);
        if (run.first < 0) {
            for (int c = 0; c < channels; c++)
                gpubox_sample_store(to, type, c, source->fill[c]);
        } else {
            const int32_t first = run.step == -1 ? run.first - run.count + 1 : run.first;
            copy_samples(to, type, source->pixels + row * source->stride + first * source_pixel,
                         source->type, (int64_t)channels * (run.step == 0 ? 1 : run.count));
            if (run.step == -1)
                reverse_pixels(to, type, pixel, run.count);
        }
        if (run.step == 0)
            repeat_pixel(to, pixel, run.count);
        to += run.count * pixel;
        x += run.count;
        count -= run.count;
    }
}

const uint8_t *row_fetch(const GpuboxSource *source, int32_t x, int32_t y, int32_t count,
                         uint8_t *spare)
{
    const Run run = next_run(&source->x, x, count);
    const int32_t row = gpubox_axis_index(&source->y, y);
    if (row >= 0 && run.step == 1 && run.count == count)
        return source->pixels + row * source->stride +
               ((int64_t)run.first * source->channels << source->type);
    gather(source, x, y, count, spare, source->type);
    return spare;
}

gboolean row_is_opaque(const uint8_t *row, int32_t count, int channels, int type)
{
    const int pixel = channels << type, alpha = (channels - 1) << type;
    const int64_t bytes = (int64_t)count * pixel;
    int64_t i = 0;
    if (8 % pixel == 0) {
        Words common = words_splat(~0u);
        for (; i + VEC_BYTES <= bytes; i += VEC_BYTES)
            common &= words_load(row + i);
        uint64_t parts[VEC_BYTES / 8], folded = ~(uint64_t)0;
        words_store(parts, common);
        for (int part = 0; part < VEC_BYTES / 8; part++)
            folded &= parts[part];
        for (int at = alpha; at < 8; at += pixel) {
            if ((((const uint8_t *)&folded)[at] & ((const uint8_t *)&folded)[at + type]) != 0xff)
                return FALSE;
        }
    }
    uint8_t rest = 0xff;
    for (i += alpha; i < bytes; i += pixel)
        rest &= row[i] & row[i + type];
    return rest == 0xff;
}

void row_load(const GpuboxSource *source, int32_t x, int32_t y, int32_t count, float *row)
{
    gather(source, x, y, count, (uint8_t *)row, GPUBOX_F32);
    /* Stale bytes in the padding could be denormals, which are slow. */
    memset(row + (size_t)count * source->channels, 0, GROUP_SAMPLES * sizeof *row);
    row_weigh(row, count, source->channels, source->weighting);
}

/* How many of the row's first samples, in whole groups, are opaque and so need no weighting. */
GPUBOX_INLINE int64_t count_opaque(const float *row, int64_t samples, int channels, float opaque)
{
    int64_t i = 0;
    for (; i + GROUP_SAMPLES <= samples; i += GROUP_SAMPLES) {
        Words unlike = {0};
        for (int g = 0; g < GROUP; g++)
            unlike |= words_load(row + i + g * LANES) ^ gpubox_to_bits(opaque);
        if (words_any(unlike & (Words)alpha_lanes(channels)))
            break;
    }
    return i;
}

G_STATIC_ASSERT(GROUP == 4);

/* With 4 channels, a group's factors fit one vector, and so take one division. */
GPUBOX_INLINE void weigh_vectors(float *row, int64_t samples, int channels,
                                 GpuboxWeighting weighting, gboolean inverse)
{
    for (int64_t i = count_opaque(row, samples, channels, weighting.opaque); i < samples;
         i += GROUP_SAMPLES) {
        Floats v[GROUP], factors[GROUP];
        for (int g = 0; g < GROUP; g++)
            v[g] = floats_load(row + i + g * LANES);
        if (channels == 4)
            floats_scatter(factors_of(floats_gather_alphas(v), weighting, inverse), factors);
        for (int g = 0; g < GROUP; g++) {
            if (channels == 2)
                factors[g] = factors_of(floats_alphas(v[g], 2), weighting, inverse);
            floats_store(row + i + g * LANES,
                         floats_select(alpha_lanes(channels), v[g], v[g] * factors[g]));
        }
    }
}

GPUBOX_INLINE void weigh_pixels(float *row, int64_t samples, int channels,
                                GpuboxWeighting weighting, gboolean inverse)
{
    typedef float Four __attribute__((vector_size(16), aligned(4), may_alias));
    for (float *pixel = row; pixel < row + samples; pixel += channels) {
        const float alpha = pixel[channels - 1];
        if (alpha == weighting.opaque)
            continue;
        const float factor =
            inverse ? gpubox_inverse_weight(alpha, weighting) : gpubox_weight(alpha, weighting);
        if (channels == 5)
            *(Four *)pixel *= factor;
        for (int c = 0; channels != 5 && c < channels - 1; c++)
            pixel[c] *= factor;
    }
}

GPUBOX_INLINE void weigh(float *row, int32_t count, int channels, GpuboxWeighting weighting,
                         gboolean inverse)
{
    const int64_t samples = (int64_t)count * channels;
    if (weighting.opaque == 0.0f)
        return;
    if (channels == 4) {
        weigh_vectors(row, samples, 4, weighting, inverse);
    } else if (channels == 2) {
        weigh_vectors(row, samples, 2, weighting, inverse);
    } else if (channels == 5) {
        weigh_pixels(row, samples, 5, weighting, inverse);
    } else {
        weigh_pixels(row, samples, channels, weighting, inverse);
    }
}

void row_weigh(float *row, int32_t count, int channels, GpuboxWeighting weighting)
{
    weigh(row, count, channels, weighting, FALSE);
}

void row_unweigh(float *row, int32_t count, int channels, GpuboxWeighting weighting)
{
    weigh(row, count, channels, weighting, TRUE);
}

void row_finish(float *row, int32_t count, int channels, GpuboxFinish finish)
{
    const int64_t samples = (int64_t)count * channels;
    if (finish.weighting.opaque != 0.0f) {
        for (int64_t i = channels - 1; i < samples; i += channels)
            row[i] = gpubox_at_least_zero(row[i]);
        row_unweigh(row, count, channels, finish.weighting);
        /* A limit is the same as opaque. */
        for (int64_t i = channels - 1; i < samples && finish.limit == 0.0f; i += channels)
            row[i] = gpubox_at_most(row[i], finish.weighting.opaque);
    }
    for (int64_t i = 0; i < samples && finish.limit != 0.0f; i += LANES)
        floats_store(row + i, floats_saturate(floats_load(row + i), finish.limit));
}

GPUBOX_INLINE void regroup(float *restrict to, const float *restrict from, int32_t count,
                           int channels, size_t pitch, gboolean joins)
{
    for (size_t x = 0; x < (size_t)count; x++) {
        for (int c = 0; c < channels; c++)
            to[joins ? x * channels + c : c * pitch + x] =
                from[joins ? c * pitch + x : x * channels + c];
    }
}

/* Compilers use vectors where they know the channels. */
GPUBOX_INLINE void regroup_any(float *to, const float *from, int32_t count, int channels,
                               size_t pitch, gboolean joins)
{
    if (channels == 1)
        memcpy(to, from, count * sizeof *to);
    else if (channels == 3)
        regroup(to, from, count, 3, pitch, joins);
    else if (channels == 4)
        regroup(to, from, count, 4, pitch, joins);
    else
        regroup(to, from, count, channels, pitch, joins);
}

void row_split(const float *pixels, int32_t count, int channels, float *planes, size_t pitch)
{
    regroup_any(planes, pixels, count, channels, pitch, FALSE);
}

void row_join(const float *planes, size_t pitch, int32_t count, int channels, float *pixels)
{
    regroup_any(pixels, planes, count, channels, pitch, TRUE);
}

GPUBOX_INLINE void narrow(uint8_t *to, int type, const float *from, int64_t samples)
{
    int64_t i = 0;
    for (; i + LANES <= samples; i += LANES) {
        const Floats v = floats_load(from + i);
        if (type == GPUBOX_F32)
            words_store(to + (i << type),
                        /* NOLINTNEXTLINE(misc-redundant-expression): false for a NaN */
                        words_select(v == v, (Words)v, words_splat(GPUBOX_NAN_BITS)));
        else
            words_narrow(to + (i << type), type,
                         words_from_floats(floats_saturate(v + 0.5f, gpubox_type_max(type))));
    }
    for (; i < samples; i++)
        gpubox_sample_store(to, type, i, from[i]);
}

void row_store(const GpuboxTarget *target, int32_t y, float *row)
{
    row_unweigh(row, target->width, target->channels, target->weighting);
    const int64_t samples = (int64_t)target->width * target->channels;
    if (target->type == GPUBOX_U8)
        narrow(target_row(target, y), GPUBOX_U8, row, samples);
    else if (target->type == GPUBOX_U16)
        narrow(target_row(target, y), GPUBOX_U16, row, samples);
    else
        narrow(target_row(target, y), GPUBOX_F32, row, samples);
}
