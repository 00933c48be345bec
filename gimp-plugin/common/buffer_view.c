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

static char *format_model_name(gboolean gray, Curve curve, gboolean alpha)
{
    static const char *const gray_models[] = {"Y", "Y'", "Y~"};
    static const char *const rgb_models[] = {"RGB", "R'G'B'", "R~G~B~"};

    return g_strconcat((gray ? gray_models : rgb_models)[curve], alpha ? "A" : "", NULL);
}

static gboolean is_gray(const Babl *format)
{
    return (babl_get_model_flags(format) & BABL_MODEL_FLAG_GRAY) != 0;
}

/* Integers serve only where they are the stored ones, since converting them would round. */
static GpuboxSample choose_sample(const Babl *stored, Curve curve)
{
    g_autofree char *model =
        format_model_name(is_gray(stored), curve, babl_format_has_alpha(stored));

    if (strcmp(babl_get_name(babl_format_get_model(stored)), model) == 0) {
        if (babl_format_get_type(stored, 0) == babl_type("u8"))
            return GPUBOX_SAMPLE_U8;
        if (babl_format_get_type(stored, 0) == babl_type("u16"))
            return GPUBOX_SAMPLE_U16;
    }
    return GPUBOX_SAMPLE_F32;
}

static const Babl *find_format(const char *model, GpuboxSample sample, const Babl *space)
{
    static const char *const types[] = {
        [GPUBOX_SAMPLE_U8] = "u8", [GPUBOX_SAMPLE_U16] = "u16", [GPUBOX_SAMPLE_F32] = "float"};
    g_autofree char *name = g_strconcat(model, " ", types[sample], NULL);

    return babl_format_with_space(name, babl_space_is_cmyk(space) ? NULL : space);
}

static const Babl *find_floats(const Babl *like, gboolean gray, gboolean alpha)
{
    g_autofree char *model = format_model_name(gray, get_curve(like), alpha);

    return find_format(model, GPUBOX_SAMPLE_F32, babl_format_get_space(like));
}

const Babl *gpubox_format_to_float(const Babl *stored)
{
    return find_floats(stored, is_gray(stored), babl_format_has_alpha(stored));
}

const Babl *gpubox_format_add_alpha(const Babl *stored)
{
    g_autofree char *model = format_model_name(is_gray(stored), get_curve(stored), TRUE);
    g_autofree char *name =
        g_strconcat(model, " ", babl_get_name(babl_format_get_type(stored, 0)), NULL);

    return babl_format_with_space(name, babl_format_get_space(stored));
}

gboolean gpubox_source_has_own_curve(const GpuboxSource *source)
{
    return source->coverage ||
           (get_curve(source->format) == CURVE_OF_SPACE && !is_srgb_encoded(source->format));
}

GpuboxSource gpubox_source_make_next(const GpuboxSource *source, const GpuboxFormat *format,
                                     gboolean gains_alpha)
{
    return (GpuboxSource){
        .format =
            find_floats(source->format, format->model == GPUBOX_MODEL_GRAY,
                        format->alpha && (gains_alpha || babl_format_has_alpha(source->format))),
        .extent = {0, 0, (int)format->width, (int)format->height},
        .coverage = source->coverage,
    };
}

GpuboxBufferView gpubox_buffer_view_make(const GpuboxSource *source, gboolean linear_light,
                                         gboolean alpha, gboolean floats)
{
    const Babl *stored = source->format;
    gboolean linear = linear_light && (source->coverage || !is_srgb_encoded(stored));
    gboolean gray = is_gray(stored);
    gboolean has_alpha = alpha || babl_format_has_alpha(stored);
    Curve curve = source->coverage ? get_curve(stored) : choose_curve(get_curve(stored), linear);
    g_autofree char *model = format_model_name(gray, curve, has_alpha);
    GpuboxSample sample = floats ? GPUBOX_SAMPLE_F32 : choose_sample(stored, curve);

    return (GpuboxBufferView){
        .buffer = source->buffer,
        .x = source->extent.x,
        .y = source->extent.y,
        .samples = find_format(model, sample, babl_format_get_space(stored)),
        .format = {.width = source->extent.width,
                   .height = source->extent.height,
                   .sample = sample,
                   .model = gray ? GPUBOX_MODEL_GRAY : GPUBOX_MODEL_RGB,
                   .channels = (gray ? 1 : 3) + has_alpha,
                   .alpha = has_alpha,
                   .linear = linear},
        .lock = source->lock,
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
