#include "plan/gray.h"

#include <stdlib.h>

#include "base/pool.h"
#include "plan/plan.h"

/* ---- Threads ---- */

enum { TASK_PIXELS = 1 << 16, TASKS_PER_THREAD = 16 };

typedef struct {
    GpuboxCrewFunc func;
    const void *data;
    int64_t first, grain, count;
    int64_t lanes, length; /* the batch is cut into so many runs of so many tasks */
} Batch;

/* Tasks that run at once lie far apart. Threads that first touch one large page together would each
 * clear a page for it. */
static gboolean run_task(void *data, int64_t task, int worker G_GNUC_UNUSED, void *scratch,
                         GError **error G_GNUC_UNUSED)
{
    const Batch *batch = data;
    const int64_t place = task % batch->lanes * batch->length + task / batch->lanes;
    const int64_t first = batch->first + place * batch->grain;
    if (first < batch->count)
        batch->func(batch->data, (int32_t)first, (int32_t)MIN(first + batch->grain, batch->count),
                    scratch);
    return TRUE;
}

gboolean gpubox_crew_run(const GpuboxCrew *crew, int32_t count, int64_t size, size_t scratch,
                         GpuboxCrewFunc func, const void *data)
{
    Batch batch = {func, data, .grain = gpubox_ceil_div(TASK_PIXELS, MAX(size, 1)), .count = count};
    while (batch.first < count) {
        const int64_t tasks = MIN(gpubox_ceil_div(count - batch.first, batch.grain),
                                  (int64_t)TASKS_PER_THREAD * crew->threads);
        batch.lanes = MIN(crew->threads, tasks);
        batch.length = gpubox_ceil_div(tasks, batch.lanes);
        if (!crew->go_on(crew->data, crew->error) ||
            !gpubox_pool_run((int)batch.lanes, batch.lanes * batch.length, scratch * sizeof(float),
                             run_task, &batch, crew->error))
            return FALSE;
        batch.first += tasks * batch.grain;
    }
    return TRUE;
}

/* ---- Making ---- */

GpuboxGray *gpubox_gray_new_unset(const GpuboxCrew *crew, int32_t width, int32_t height)
{
    GpuboxGray *gray = gpubox_allocate(sizeof *gray + sizeof(float) * width * height, crew->error);
    if (gray) {
        gray->width = width;
        gray->height = height;
    }
    return gray;
}

GpuboxGray *gpubox_gray_new(const GpuboxCrew *crew, int32_t width, int32_t height)
{
    GpuboxGray *gray = gpubox_gray_new_unset(crew, width, height);
    if (gray)
        memset(gray->at, 0, sizeof(float) * gpubox_gray_pixels(gray));
    return gray;
}

GPUBOX_INLINE void convert(GpuboxModel model, int colours, gboolean has_alpha, float unit,
                           const float *restrict pixels, int32_t count, float *restrict gray)
{
    /* Squares of larger values could overflow. */
    static const float MOST = 1e9f;
    static const float luma[] = {0.2126f, 0.7152f, 0.0722f}; /* Rec. 709 */
    for (int32_t x = 0; x < count; x++, pixels += colours + has_alpha) {
        float value = 0;
        if (model == GPUBOX_MODEL_RGB || model == GPUBOX_MODEL_CMYK) {
            for (int c = 0; c < 3; c++)
                value += luma[c] * pixels[c];
        } else {
            for (int c = 0; c < colours; c++)
                value += pixels[c] / (float)colours;
        }
        value *= unit;
        if (model == GPUBOX_MODEL_CMYK)
            value = (1 - value) * (1 - pixels[3] * unit);
        if (has_alpha) {
            const float alpha = pixels[colours] * unit, over = value * alpha + (1 - alpha);
            value = alpha > 0 ? over : 1;
        }
        gray[x] = fabsf(value) <= MOST ? value : 1;
    }
}

/* The usual layouts have loops of their own, which the compiler can turn into vectors. */
static void convert_floats(const GpuboxFormat *format, const float *pixels, int32_t count,
                           float *gray)
{
    const float unit = 1 / gpubox_format_range(format);
    const gboolean alpha = format->alpha != 0;
    if (format->model == GPUBOX_MODEL_RGB && alpha)
        convert(GPUBOX_MODEL_RGB, 3, TRUE, unit, pixels, count, gray);
    else if (format->model == GPUBOX_MODEL_RGB)
        convert(GPUBOX_MODEL_RGB, 3, FALSE, unit, pixels, count, gray);
    else if (format->channels == 1)
        convert(GPUBOX_MODEL_GRAY, 1, FALSE, unit, pixels, count, gray);
    else
        convert(format->model, format->channels - alpha, alpha, unit, pixels, count, gray);
}

void gpubox_gray_convert(const GpuboxFormat *format, const void *pixels, int32_t count, float *gray)
{
    float samples[1024] = {0};
    const int32_t most = G_N_ELEMENTS(samples) / format->channels;
    for (int32_t x = 0; x < count; x += most) {
        const int32_t length = MIN(most, count - x);
        const uint8_t *run = (const uint8_t *)pixels + x * gpubox_format_get_pixel_size(format);
        if (format->sample == GPUBOX_SAMPLE_F32) {
            convert_floats(format, (const float *)run, length, gray + x);
            continue;
        }
        for (int32_t i = 0; i < length * format->channels; i++)
            samples[i] = format->sample == GPUBOX_SAMPLE_U8
                             ? gpubox_sample_load(run, GPUBOX_U8, i)
                             : gpubox_sample_load(run, GPUBOX_U16, i);
        convert_floats(format, samples, length, gray + x);
    }
}

/* ---- Filtering ---- */

typedef struct {
    const GpuboxGray *from;
    GpuboxGray *to;
    int32_t radius; /* or the factor */
    const float *weights;
    float sign;
} Filter;

/* Frees the target if it fails. */
static GpuboxGray *run_filter(const GpuboxCrew *crew, Filter filter, int32_t count, int64_t size,
                              size_t scratch, GpuboxCrewFunc func)
{
    g_autofree GpuboxGray *to = filter.to;
    return to && gpubox_crew_run(crew, count, size, scratch, func, &filter) ? g_steal_pointer(&to)
                                                                            : NULL;
}

static void shrink_rows(const void *data, int32_t first, int32_t end, float *sums)
{
    const Filter *f = data;
    const int32_t width = f->from->width, factor = f->radius;
    for (int32_t y = first; y < end; y++) {
        const int32_t rows = MIN(factor, f->from->height - y * factor);
        memcpy(sums, gpubox_gray_row(f->from, y * factor), width * sizeof *sums);
        for (int32_t j = 1; j < rows; j++) {
            const float *row = gpubox_gray_row(f->from, y * factor + j);
            for (int32_t x = 0; x < width; x++)
                sums[x] += row[x];
        }
        /* Halving is the most work, and has a loop that can be made of vectors. */
        const int32_t pairs = factor == 2 && rows == 2 ? width / 2 : 0;
        float *to = gpubox_gray_row(f->to, y);
        for (int32_t x = 0; x < pairs; x++)
            to[x] = (0 + sums[2 * x] + sums[2 * x + 1]) / 4;
        for (int32_t x = pairs; x < f->to->width; x++) {
            const int32_t columns = MIN(factor, width - x * factor);
            float sum = 0;
            for (int32_t i = 0; i < columns; i++)
                sum += sums[x * factor + i];
            to[x] = sum / ((float)rows * (float)columns);
        }
    }
}

GpuboxGray *gpubox_gray_shrink(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t factor)
{
    if (!gray)
        return NULL;
    const int32_t width = (int32_t)gpubox_ceil_div(gray->width, factor),
                  height = (int32_t)gpubox_ceil_div(gray->height, factor);
    const Filter shrink = {gray, gpubox_gray_new_unset(crew, width, height), .radius = factor};
    return run_filter(crew, shrink, height, (int64_t)gray->width * factor, gray->width,
                      shrink_rows);
}

static void add_pair(float *restrict sums, const float *a, const float *b, float weight,
                     int32_t count)
{
    for (int32_t x = 0; x < count; x++)
        sums[x] += weight * (a[x] + b[x]);
}

static void blur_rows(const void *data, int32_t first, int32_t end, float *scratch)
{
    const Filter *f = data;
    const int32_t width = f->from->width, last = f->from->height - 1;
    float *tall = scratch + f->radius;
    for (int32_t y = first; y < end; y++) {
        memset(tall, 0, width * sizeof *tall);
        memset(gpubox_gray_row(f->to, y), 0, width * sizeof *tall);
        for (int32_t j = 0; j <= f->radius; j++)
            add_pair(tall, gpubox_gray_row(f->from, MAX(y - j, 0)),
                     gpubox_gray_row(f->from, MIN(y + j, last)), f->weights[j], width);
        for (int32_t j = 0; j <= f->radius; j++) {
            tall[-j] = tall[0];
            tall[width - 1 + j] = tall[width - 1];
            add_pair(gpubox_gray_row(f->to, y), tall - j, tall + j, f->weights[j], width);
        }
    }
}

GpuboxGray *gpubox_gray_blur(const GpuboxCrew *crew, const GpuboxGray *gray, double sigma)
{
    if (!gray)
        return NULL;
    const int32_t radius = (int32_t)(2.5 * sigma + 0.5);
    g_autofree float *weights = g_new(float, radius + 1);
    double total = 0;
    for (int32_t j = -radius; j <= radius; j++)
        total += exp(-0.5 * j * j / (sigma * sigma));
    /* The centre counts twice. */
    for (int32_t j = 0; j <= radius; j++)
        weights[j] = (float)(exp(-0.5 * j * j / (sigma * sigma)) / total / (j ? 1 : 2));
    const Filter blur = {gray, gpubox_gray_new_unset(crew, gray->width, gray->height), radius,
                         .weights = weights};
    return run_filter(crew, blur, gray->height, (int64_t)gray->width * (radius + 1),
                      gray->width + 2 * radius, blur_rows);
}

/* The rows of a task become neighbours in the transposed target. Windows double until they fit. */
enum { SPREAD_ROWS = 16 };

static void spread_rows(const void *data, int32_t first, int32_t end, float *scratch)
{
    const Filter *f = data;
    const int32_t width = f->from->width, side = 2 * f->radius + 1, padded = width + side - 1;
    for (int32_t top = first * SPREAD_ROWS; top < end * SPREAD_ROWS; top += SPREAD_ROWS) {
        const int32_t rows = MIN(SPREAD_ROWS, f->from->height - top);
        for (int32_t j = 0; j < SPREAD_ROWS; j++) {
            const float *row = gpubox_gray_row(f->from, top + MIN(j, rows - 1));
            for (int32_t x = 0; x < padded; x++)
                scratch[x * SPREAD_ROWS + j] = f->sign * row[CLAMP(x - f->radius, 0, width - 1)];
        }
        for (int32_t covered = 1, step; covered < side; covered += step) {
            step = MIN(covered, side - covered);
            for (int64_t i = 0; i < (int64_t)(padded - step) * SPREAD_ROWS; i++)
                scratch[i] = MAX(scratch[i], scratch[i + step * SPREAD_ROWS]);
        }
        for (int32_t x = 0; x < width; x++) {
            for (int32_t j = 0; j < rows; j++)
                gpubox_gray_row(f->to, x)[top + j] = f->sign * scratch[x * SPREAD_ROWS + j];
        }
    }
}

static GpuboxGray *spread_across(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t radius,
                                 gboolean greatest)
{
    if (!gray)
        return NULL;
    radius = MIN(radius, gray->width);
    const Filter filter = {gray, gpubox_gray_new_unset(crew, gray->height, gray->width), radius,
                           .sign = greatest ? 1 : -1};
    const size_t floats = (size_t)(gray->width + 2 * radius) * SPREAD_ROWS;
    return run_filter(crew, filter, (int32_t)gpubox_ceil_div(gray->height, SPREAD_ROWS),
                      (int64_t)floats, floats, spread_rows);
}

static GpuboxGray *spread(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t radius,
                          gboolean greatest)
{
    g_autofree GpuboxGray *half = spread_across(crew, gray, radius, greatest);
    return spread_across(crew, half, radius, greatest);
}

GpuboxGray *gpubox_gray_spread(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t radius)
{
    return spread(crew, gray, radius, TRUE);
}

GpuboxGray *gpubox_gray_close(const GpuboxCrew *crew, const GpuboxGray *gray, int32_t radius)
{
    g_autofree GpuboxGray *wide = spread(crew, gray, radius, TRUE);
    return spread(crew, wide, radius, FALSE);
}

/* ---- Measuring ---- */

static int compare_floats(const void *first, const void *second)
{
    const float a = *(const float *)first, b = *(const float *)second;
    return (a > b) - (a < b);
}

float gpubox_floats_quantile(float *values, size_t count, double share)
{
    if (count == 0)
        return NAN;
    qsort(values, count, sizeof *values, compare_floats);
    return values[MIN((size_t)(share * (double)count), count - 1)];
}

float gpubox_gray_quantile(const GpuboxGray *gray, double share)
{
    enum { SAMPLES = 4096 };
    /* Steps of the golden ratio meet no pattern in the picture. */
    static const double GOLDEN = 0.6180339887498949;
    float values[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        const float *row = gpubox_gray_row(gray, (int64_t)i * gray->height / SAMPLES);
        values[i] = row[(int32_t)(fmod(i * GOLDEN, 1) * gray->width)];
    }
    return gpubox_floats_quantile(values, SAMPLES, share);
}
