#include "buffer_view.h"

#include <string.h>

/* GEGL computes offsets into a caller's memory as `int`, so it is given this many rows at a time.
 * A multiple of every usual tile height. */
#define BAND_ROWS 256

typedef enum { CURVE_LINEAR, CURVE_OF_SPACE, CURVE_SRGB } Curve;

static Curve get_curve(const Babl *format)
{
    BablModelFlag flags = babl_get_model_flags(format);

    if (flags & BABL_MODEL_FLAG_NONLINEAR)
        return CURVE_OF_SPACE;
    return flags & BABL_MODEL_FLAG_PERCEPTUAL ? CURVE_SRGB : CURVE_LINEAR;
}

/* The core decodes sRGB itself. That moves a quarter of the bytes, and gives the same result for
 * any division into pieces, where babl's rounding varies with their shape and from run to run. */
static gboolean is_srgb_encoded(const Babl *format)
{
    const Babl *srgb = babl_trc("sRGB");
    const Babl *curves[3] = {NULL};

    if (get_curve(format) != CURVE_OF_SPACE)
        return get_curve(format) == CURVE_SRGB;
    babl_space_get(babl_format_get_space(format), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
                   &curves[0], &curves[1], &curves[2]);
    return curves[0] == srgb && curves[1] == srgb && curves[2] == srgb;
}

static Curve choose_curve(Curve stored, gboolean linear)
{
    if (linear)
        return CURVE_LINEAR;
    /* The space of a picture in linear precision has a straight curve, so it cannot encode. */
    return stored == CURVE_LINEAR ? CURVE_SRGB : stored;
}

/* Integers serve only where they are the stored ones, since converting them would round. */
static GpuboxSample choose_sample(const Babl *stored, const char *model)
{
    if (strcmp(babl_get_name(babl_format_get_model(stored)), model) == 0) {
        if (babl_format_get_type(stored, 0) == babl_type("u8"))
            return GPUBOX_SAMPLE_U8;
        if (babl_format_get_type(stored, 0) == babl_type("u16"))
            return GPUBOX_SAMPLE_U16;
    }
    return GPUBOX_SAMPLE_F32;
}

static char *format_model_name(gboolean gray, Curve curve, gboolean alpha)
{
    static const char *const gray_models[] = {"Y", "Y'", "Y~"};
    static const char *const rgb_models[] = {"RGB", "R'G'B'", "R~G~B~"};

    return g_strconcat((gray ? gray_models : rgb_models)[curve], alpha ? "A" : "", NULL);
}

static const Babl *find_format(const char *model, GpuboxSample sample, const Babl *space)
{
    static const char *const types[] = {
        [GPUBOX_SAMPLE_U8] = "u8", [GPUBOX_SAMPLE_U16] = "u16", [GPUBOX_SAMPLE_F32] = "float"};
    g_autofree char *name = g_strconcat(model, " ", types[sample], NULL);

    return babl_format_with_space(name, babl_space_is_cmyk(space) ? NULL : space);
}

GpuboxBufferView gpubox_buffer_view_make(const Babl *stored, const GeglRectangle *extent,
                                         const GpuboxChain *chain, gboolean coverage)
{
    gboolean linear = gpubox_chain_is_linear(chain) && (coverage || !is_srgb_encoded(stored));
    gboolean gray = (babl_get_model_flags(stored) & BABL_MODEL_FLAG_GRAY) != 0;
    gboolean alpha = babl_format_has_alpha(stored) != 0;
    Curve curve = coverage ? get_curve(stored) : choose_curve(get_curve(stored), linear);
    g_autofree char *model = format_model_name(gray, curve, alpha);
    GpuboxSample sample = choose_sample(stored, model);

    return (GpuboxBufferView){
        .x = extent->x,
        .y = extent->y,
        .samples = find_format(model, sample, babl_format_get_space(stored)),
        .format = {.width = extent->width,
                   .height = extent->height,
                   .sample = sample,
                   .model = gray ? GPUBOX_MODEL_GRAY : GPUBOX_MODEL_RGB,
                   .channels = (gray ? 1 : 3) + alpha,
                   .alpha = alpha,
                   .linear = linear},
    };
}

GpuboxBufferView gpubox_buffer_view_make_output(const GpuboxBufferView *input,
                                                const GpuboxFormat *format)
{
    g_autofree char *model = format_model_name(format->model == GPUBOX_MODEL_GRAY,
                                               get_curve(input->samples), format->alpha);

    return (GpuboxBufferView){
        .samples = find_format(model, format->sample, babl_format_get_space(input->samples)),
        .format = *format,
    };
}

GpuboxRect gpubox_buffer_view_from_buffer(const GpuboxBufferView *view, const GeglRectangle *rect)
{
    return (GpuboxRect){(int64_t)rect->x - view->x, (int64_t)rect->y - view->y, rect->width,
                        rect->height};
}

GeglRectangle gpubox_buffer_view_to_buffer(const GpuboxBufferView *view, const GpuboxRect *rect)
{
    return (GeglRectangle){(int)(rect->x + view->x), (int)(rect->y + view->y), (int)rect->width,
                           (int)rect->height};
}

static void transfer(const GpuboxBufferView *view, const GpuboxRect *rect, guchar *pixels,
                     ptrdiff_t stride, gboolean reading)
{
    GeglRectangle whole = gpubox_buffer_view_to_buffer(view, rect);
    GeglRectangle band = whole;
    int rows = stride > 0 && stride <= G_MAXINT / BAND_ROWS ? BAND_ROWS : 1;
    int band_stride = rows > 1 ? (int)stride : GEGL_AUTO_ROWSTRIDE;

    if (view->lock)
        g_rw_lock_reader_lock(view->lock);
    for (; band.y < whole.y + whole.height; band.y += band.height) {
        guchar *first = pixels + (band.y - whole.y) * stride;

        band.height = MIN(rows - (band.y & (rows - 1)), whole.y + whole.height - band.y);
        if (reading)
            gegl_buffer_get(view->buffer, &band, 1, view->samples, first, band_stride,
                            GEGL_ABYSS_NONE);
        else
            gegl_buffer_set(view->buffer, &band, 0, view->samples, first, band_stride);
    }
    if (view->lock)
        g_rw_lock_reader_unlock(view->lock);
}

static gboolean read_pixels(void *view, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                            G_GNUC_UNUSED GError **error)
{
    transfer(view, rect, pixels, stride, TRUE);
    return TRUE;
}

static gboolean write_pixels(void *view, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                             G_GNUC_UNUSED GError **error)
{
    transfer(view, rect, pixels, stride, FALSE);
    return TRUE;
}

GpuboxImage gpubox_buffer_view_as_input(GpuboxBufferView *view)
{
    return (GpuboxImage){
        .format = view->format, .transfer = read_pixels, .data = view, .concurrent = TRUE};
}

GpuboxImage gpubox_buffer_view_as_output(GpuboxBufferView *view)
{
    return (GpuboxImage){
        .format = view->format, .transfer = write_pixels, .data = view, .concurrent = TRUE};
}

static int64_t to_microseconds(double seconds)
{
    return (int64_t)(seconds * G_USEC_PER_SEC);
}

void gpubox_buffer_view_log_run(const GpuboxBufferView *view, const GpuboxJob *job,
                                const GeglRectangle *region)
{
    const GpuboxReport *report = gpubox_job_get_report(job);

    g_log("gpubox", G_LOG_LEVEL_DEBUG,
          "run backend=%s width=%d height=%d total_us=%" G_GINT64_FORMAT
          " startup_us=%" G_GINT64_FORMAT " read_us=%" G_GINT64_FORMAT
          " compute_us=%" G_GINT64_FORMAT " write_us=%" G_GINT64_FORMAT " (%s; %s; %s)",
          report->backend, region->width, region->height, to_microseconds(report->seconds),
          to_microseconds(report->startup_seconds), to_microseconds(report->read_seconds),
          to_microseconds(report->compute_seconds), to_microseconds(report->write_seconds),
          babl_format_get_encoding(view->samples), report->device, report->reason);
}
