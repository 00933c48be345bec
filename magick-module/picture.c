/* A result takes one of two ways.
 *
 * Usually it is written to a new image, which then replaces the old one. When a second image would
 * pass ImageMagick's memory limit, and so be sent to disk, it goes to a scratch buffer instead and
 * the commit copies it over the old pixels.
 *
 * The job reads and writes a cache directly when that holds nothing but samples. Otherwise it calls
 * load() and store(), from many threads if the caches are in memory. */
#include "picture.h"

#include "formats.h"
#include "levels.h"
#include "pixels.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* Pixels are merged in pieces of this many samples, which fit the stack and the L1 cache. */
    PIECE_SAMPLES = 2048,
    /* Smaller buffers gain nothing from huge pages or from more threads. */
    LARGE_BYTES = 4 << 20,
};

/* An image with, if it is in memory, the address of its pixels. */
typedef struct {
    Image *image;
    GpuboxRun all;
} Cache;

struct GpuboxPicture {
    GpuboxFormat own;    /* the source's */
    GpuboxFormat format; /* the job's input: the same, or widened */
    GpuboxFormat result; /* the job's output, and the target's */
    Cache source;
    Cache target; /* a new image that we own; or, if `in_place`, the source again */
    gboolean in_place, recoloured, borrows_alpha;
    gboolean reshaped; /* the target's pixels have no counterparts in the source */
    Quantum *scratch;
    const GpuboxScope *scope;
    ExceptionInfo *exception;

    /* What the user protects from the filter. */
    uint64_t kept;
    GpuboxMask mask;
    GpuboxRect region;
};

static gboolean protects_places(const GpuboxPicture *picture)
{
    return picture->mask != GPUBOX_MASK_NONE || picture->region.width != picture->format.width ||
           picture->region.height != picture->format.height;
}

static gboolean protects_pixels(const GpuboxPicture *picture)
{
    return picture->kept || protects_places(picture);
}

static size_t count_bytes(const GpuboxFormat *format)
{
    return (size_t)format->width * (size_t)format->height * gpubox_format_get_pixel_size(format);
}

/* ---- Moving pixels ---- */

static GpuboxRun seek(const Cache *cache, int64_t x, int64_t y)
{
    return gpubox_pixels_skip(cache->image, cache->all,
                              (size_t)y * cache->image->columns + (size_t)x);
}

static GpuboxRun read_source(const GpuboxPicture *picture, int64_t x, int64_t y, size_t count)
{
    if (picture->source.all.pixels)
        return seek(&picture->source, x, y);
    return gpubox_pixels_fetch(picture->source.image, x, y, count, picture->exception);
}

static void unpack_source(const GpuboxPicture *picture, GpuboxRun run, Quantum *samples,
                          size_t count)
{
    gpubox_pixels_unpack(picture->source.image, &picture->own, run, samples, count);
    gpubox_formats_widen(&picture->own, &picture->format, samples, count);
}

static gboolean load(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                     GError **error)
{
    const GpuboxPicture *picture = data;
    for (int64_t row = 0; row < rect->height; row++) {
        GpuboxRun run = read_source(picture, rect->x, rect->y + row, (size_t)rect->width);
        if (!run.pixels)
            return gpubox_host_fail(_("cannot read the image"), picture->exception, error);
        unpack_source(picture, run, (Quantum *)((char *)pixels + row * stride),
                      (size_t)rect->width);
    }
    return TRUE;
}

static Quantum mix(Quantum old, Quantum fresh, float weight)
{
    if (weight <= 0)
        return old;
    if (weight >= 1)
        return fresh;
    return ClampToQuantum((double)old + weight * ((double)fresh - old));
}

/* Moves the channels of `pixel` that are not kept towards `fresh`, by `weight`. */
static void merge_pixel(const GpuboxPicture *picture, Quantum *pixel, const Quantum *fresh,
                        float weight)
{
    int colours = picture->format.channels - picture->format.alpha;
    float colour_weight = weight;
    if (picture->format.alpha && !(picture->kept >> colours & 1)) {
        /* Colour counts by its alpha, so that none seeps out of a transparent pixel. */
        if (weight > 0 && weight < 1) {
            float share = weight * (float)fresh[colours];
            float total = share + (1 - weight) * (float)pixel[colours];
            colour_weight = total > 0 ? share / total : weight;
        }
        pixel[colours] = mix(pixel[colours], fresh[colours], weight);
    }
    for (int c = 0; c < colours; c++) {
        if (!(picture->kept >> c & 1))
            pixel[c] = mix(pixel[c], fresh[c], colour_weight);
    }
}

/* How freely each pixel of the source's `run`, which starts at (x, y), may change: from 0 to 1. */
static gboolean weigh_run(const GpuboxPicture *picture, int64_t x, int64_t y, GpuboxRun run,
                          float *weights, size_t count)
{
    const GpuboxRect *region = &picture->region;
    gboolean row_inside = y >= region->y && y < region->y + region->height;
    for (size_t i = 0; i < count; i++) {
        int64_t column = x + (int64_t)i - region->x;
        weights[i] = row_inside && column >= 0 && column < region->width ? 1 : 0;
    }
    return gpubox_pixels_weigh(picture->source.image, run, x, y, weights, count,
                               picture->exception);
}

static gboolean load_mask(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                          GError **error)
{
    const GpuboxPicture *picture = data;
    float weights[PIECE_SAMPLES];
    for (int64_t row = 0; row < rect->height; row++) {
        guint8 *levels = (guint8 *)pixels + row * stride;
        for (int64_t done = 0; done < rect->width; done += PIECE_SAMPLES) {
            int64_t x = rect->x + done, y = rect->y + row;
            size_t length = (size_t)MIN(rect->width - done, PIECE_SAMPLES);
            GpuboxRun run = read_source(picture, x, y, length);
            if (!run.pixels || !weigh_run(picture, x, y, run, weights, length))
                return gpubox_host_fail(_("cannot read the image"), picture->exception, error);
            for (size_t i = 0; i < length; i++)
                *levels++ = weights[i] >= 0.5f ? G_MAXUINT8 : 0;
        }
    }
    return TRUE;
}

/* Writes a run of `samples`, but for what is protected in `from`, which may be `to`. */
static gboolean merge_run(const GpuboxPicture *picture, int64_t x, int64_t y, GpuboxRun from,
                          const Quantum *samples, GpuboxRun to, size_t count)
{
    const Image *source = picture->source.image, *target = picture->target.image;
    size_t channels = (size_t)picture->format.channels;
    Quantum merged[PIECE_SAMPLES];
    float weights[PIECE_SAMPLES];

    for (size_t done = 0, length; done < count; done += length) {
        length = MIN(count - done, PIECE_SAMPLES / channels);
        GpuboxRun old = gpubox_pixels_skip(source, from, done);
        if (!weigh_run(picture, x + (int64_t)done, y, old, weights, length))
            return FALSE;
        unpack_source(picture, old, merged, length);
        for (size_t i = 0; i < length; i++)
            merge_pixel(picture, merged + i * channels, samples + (done + i) * channels,
                        weights[i]);
        gpubox_pixels_pack(target, &picture->format, merged, gpubox_pixels_skip(target, to, done),
                           length);
    }
    return TRUE;
}

static gboolean store_run(const GpuboxPicture *picture, int64_t x, int64_t y,
                          const Quantum *samples, size_t count)
{
    Image *target = picture->target.image;
    gboolean direct = picture->target.all.pixels != NULL;
    gboolean merges = protects_pixels(picture);
    gboolean carries = !picture->in_place && !gpubox_pixels_are_samples(target, &picture->result);

    GpuboxRun from = {0};
    if (!picture->reshaped && (merges || carries)) {
        from = read_source(picture, x, y, count);
        if (!from.pixels)
            return FALSE;
    }
    GpuboxRun to = direct ? seek(&picture->target, x, y)
                          : gpubox_pixels_queue(target, x, y, count, picture->exception);
    if (!to.pixels)
        return FALSE;

    if (carries)
        gpubox_pixels_carry(picture->source.image, from, target, to, count);
    if (!merges)
        gpubox_pixels_pack(target, &picture->result, samples, to, count);
    else if (!merge_run(picture, x, y, from, samples, to, count))
        return FALSE;
    return direct || SyncAuthenticPixels(target, picture->exception);
}

static gboolean store(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                      GError **error)
{
    const GpuboxPicture *picture = data;
    for (int64_t row = 0; row < rect->height; row++) {
        const Quantum *samples = (const Quantum *)((const char *)pixels + row * stride);
        if (!store_run(picture, rect->x, rect->y + row, samples, (size_t)rect->width))
            return gpubox_host_fail(_("cannot write the result"), picture->exception, error);
    }
    return TRUE;
}

/* ---- Opening ---- */

/* The part of the image that `geometry` covers: all of it if that is NULL. */
static GpuboxRect find_region(const Image *image, const char *geometry, ExceptionInfo *exception)
{
    int64_t width = (int64_t)image->columns, height = (int64_t)image->rows;
    if (!geometry)
        return (GpuboxRect){0, 0, width, height};
    RectangleInfo area = {0};
    ParseGravityGeometry(image, geometry, &area, exception);
    /* In double, since a geometry may hold any number. */
    int64_t left = CLAMP(area.x, 0, width), top = CLAMP(area.y, 0, height);
    int64_t right = (int64_t)fmin(fmax((double)area.x + (double)area.width, 0), (double)width);
    int64_t bottom = (int64_t)fmin(fmax((double)area.y + (double)area.height, 0), (double)height);
    return (GpuboxRect){left, top, right - left, bottom - top};
}

/* Decides the result's way, and charges a new image to `spare`. */
static gboolean should_work_in_place(const GpuboxPicture *picture, MagickSizeType *spare)
{
    Image *image = picture->source.image;
    MagickSizeType length = 0;
    gboolean in_memory = GetPixelCachePixels(image, &length, picture->exception) != NULL;
    if (length <= *spare) {
        *spare -= length;
        return FALSE;
    }
    /* A palette index inside the pixels changes their layout when it goes, and a mask in another
     * image may fail to be read. */
    return in_memory && !gpubox_pixels_hold_index(image) && picture->mask != GPUBOX_MASK_OUTSIDE &&
           count_bytes(&picture->format) <= GetMagickResourceLimit(MemoryResource);
}

GpuboxPicture *gpubox_picture_open(Image *image, gboolean may_overwrite, GpuboxOpening *opening,
                                   GpuboxImage *input, GError **error)
{
    ExceptionInfo *exception = opening->exception;
    GpuboxFormat own = gpubox_formats_describe(image);
    GpuboxFormat format = opening->common ? *opening->common : own;
    format.width = own.width;
    format.height = own.height;
    GpuboxPicture picture = {
        .own = own,
        .format = format,
        .source.image = image,
        .borrows_alpha = opening->lends_alpha && !own.alpha,
        .scope = opening->scope,
        .exception = exception,
        .mask = gpubox_pixels_get_mask(image),
        .region = find_region(image, GPUBOX_MAGICK == 6 ? opening->scope->region : NULL, exception),
    };
    gboolean widened = !gpubox_formats_match(&own, &format);
    gboolean in_place = may_overwrite && should_work_in_place(&picture, &opening->spare) &&
                        !opening->may_resize && !widened;

    /* Asking for a pixel to write parts the cache from its clones. Asking for one to read brings
     * it back from an OpenCL device. */
    if (in_place ? !GetAuthenticPixels(image, 0, 0, 1, 1, exception)
                 : !GetVirtualPixels(image, 0, 0, 1, 1, exception)) {
        gpubox_host_fail(_("cannot read the image"), exception, error);
        return NULL;
    }
    picture.source.all = gpubox_pixels_locate(image, exception);
    picture.in_place = in_place && picture.source.all.pixels;

    GpuboxPicture *opened = g_memdup2(&picture, sizeof picture);
    *input = (GpuboxImage){.format = format};
    if (picture.source.all.pixels && !widened && gpubox_pixels_are_samples(image, &format)) {
        input->pixels = picture.source.all.pixels;
    } else {
        input->transfer = load;
        input->data = opened;
        input->concurrent = picture.source.all.pixels != NULL;
    }
    return opened;
}

/* ---- Preparing ---- */

gboolean gpubox_picture_is_protected(const GpuboxPicture *picture)
{
    return protects_places(picture) ||
           gpubox_pixels_get_kept(picture->source.image, &picture->own, picture->scope->channels);
}

gboolean gpubox_picture_give_mask(GpuboxPicture *picture, GpuboxJob *job, size_t index,
                                  GError **error)
{
    GpuboxImage mask = {.format = {picture->format.width, picture->format.height, GPUBOX_SAMPLE_U8,
                                   GPUBOX_MODEL_GRAY, 1},
                        .transfer = load_mask,
                        .data = picture};
    return !protects_places(picture) || gpubox_job_set_mask(job, index, &mask, error);
}

/* Faulting in a fresh buffer by small pages takes longer than most filters do. */
static void ask_for_huge_pages(void *buffer, size_t size)
{
#ifdef MADV_HUGEPAGE
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t lead = (page - (uintptr_t)buffer % page) % page;
    if (size >= LARGE_BYTES)
        madvise((char *)buffer + lead, (size - lead) / page * page, MADV_HUGEPAGE);
#endif
}

/* Gives `image`, which has the source's colourspace or the target's, the channels of `format`. */
static void set_channels(const GpuboxPicture *picture, Image *image, const GpuboxFormat *format)
{
    const Image *source = picture->source.image;
    gpubox_pixels_set_extras(image, format);
    if (picture->recoloured) {
        image->colorspace = sRGBColorspace;
        image->gamma = 1 / 2.2;
    } else {
        image->colorspace = format->model == picture->own.model ? source->colorspace
                                                                : gpubox_formats_get_family(source);
    }
}

/* An image like the source, with a DirectClass cache that nothing has been written to. */
static Image *make_result(const GpuboxPicture *picture)
{
    /* Changing the layout of the result itself would allocate and copy its cache once more. */
    Image *model = CloneImage(picture->source.image, 0, 0, MagickTrue, picture->exception);
    if (!model)
        return NULL;
    model->storage_class = DirectClass;
    set_channels(picture, model, &picture->result);
    gpubox_pixels_lift_masks(model, picture->reshaped);
    Image *result = CloneImage(model, (size_t)picture->result.width, (size_t)picture->result.height,
                               MagickTrue, picture->exception);
    DestroyImage(model);
    return result;
}

/* Finds which channels of the target must keep their values, and refuses if it cannot have any. */
static gboolean find_kept_channels(GpuboxPicture *picture, GError **error)
{
    picture->kept =
        gpubox_pixels_get_kept(picture->target.image, &picture->result, picture->scope->channels);
    if (!picture->reshaped || !protects_pixels(picture))
        return TRUE;
    g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                        picture->recoloured
                            ? _("this chain replaces the image's channels, so it cannot keep to "
                                "-channel, -region or a mask")
                            : _("this chain changes the image's size, so it cannot keep to "
                                "-channel, -region or a mask"));
    return FALSE;
}

gboolean gpubox_picture_prepare(GpuboxPicture *picture, const GpuboxFormat *format,
                                gboolean recoloured, GpuboxImage *output, GError **error)
{
    *output = (GpuboxImage){.format = *format};
    picture->result = *format;
    picture->recoloured = recoloured;
    picture->reshaped = recoloured || format->width != picture->format.width ||
                        format->height != picture->format.height ||
                        format->channels != picture->format.channels;

    /* If there is no memory for scratch, ImageMagick may still find room on disk. */
    if (picture->in_place && !picture->reshaped)
        picture->scratch = g_try_malloc(count_bytes(format));
    picture->in_place = picture->scratch != NULL;
    if (picture->in_place) {
        ask_for_huge_pages(picture->scratch, count_bytes(format));
        picture->target = picture->source;
        output->pixels = picture->scratch;
        return find_kept_channels(picture, error);
    }

    Image *result = make_result(picture);
    if (!result)
        return gpubox_host_fail(_("cannot make room for the result"), picture->exception, error);
    picture->target = (Cache){result, gpubox_pixels_locate(result, picture->exception)};
    if (!find_kept_channels(picture, error))
        return FALSE;
    void *pixels = picture->target.all.pixels;
    if (GetImagePixelCacheType(result) == MemoryCache) {
        MagickSizeType length = 0;
        void *start = GetPixelCachePixels(result, &length, picture->exception);
        ask_for_huge_pages(start, (size_t)length);
    }

    if (pixels && gpubox_pixels_are_samples(result, format) && !protects_pixels(picture)) {
        output->pixels = pixels;
    } else {
        output->transfer = store;
        output->data = picture;
        output->concurrent =
            pixels && picture->source.all.pixels && picture->mask != GPUBOX_MASK_OUTSIDE;
    }
    return TRUE;
}

/* ---- Finishing ---- */

/* Widens `needed` until it holds the target's pixels. */
static gboolean fit_target(const GpuboxPicture *picture, GpuboxFormat *needed)
{
    const Image *target = picture->target.image;
    const GpuboxFormat *format = &picture->result;
    size_t width = (size_t)format->width;
    Quantum samples[PIECE_SAMPLES];
    for (int64_t y = 0; y < format->height && !gpubox_formats_match(needed, format); y++) {
        GpuboxRun row = gpubox_pixels_fetch(target, 0, y, width, picture->exception);
        if (!row.pixels)
            return FALSE;
        for (size_t done = 0, length; done < width; done += length) {
            length = MIN(width - done, PIECE_SAMPLES / (size_t)format->channels);
            gpubox_pixels_unpack(target, format, gpubox_pixels_skip(target, row, done), samples,
                                 length);
            gpubox_formats_fit(format, samples, length, needed);
        }
    }
    return TRUE;
}

gboolean gpubox_picture_finish(GpuboxPicture *picture, GError **error)
{
    Image *target = picture->target.image;
    if (!target || picture->recoloured)
        return TRUE;
    GpuboxFormat needed = picture->own;
    if (!fit_target(picture, &needed))
        return gpubox_host_fail(_("cannot read the image"), picture->exception, error);
    if (picture->borrows_alpha && needed.alpha) {
        needed.alpha = FALSE;
        needed.channels--;
    }
    if (gpubox_formats_match(&needed, &picture->result))
        return TRUE;

    /* Asking for a pixel to write has ImageMagick copy the cache to the new layout. */
    set_channels(picture, target, &needed);
    picture->result = needed;
    return GetAuthenticPixels(target, 0, 0, 1, 1, picture->exception) ||
           gpubox_host_fail(_("cannot make room for the result"), picture->exception, error);
}

/* ---- Committing ---- */

G_GNUC_UNUSED static int count_threads(const GpuboxFormat *format)
{
    MagickSizeType limit = MIN(GetMagickResourceLimit(ThreadResource), g_get_num_processors());
    return (int)MAX(MIN(limit, count_bytes(format) / LARGE_BYTES), 1);
}

/* Cannot fail, since all that it touches is in memory. */
static void copy_scratch_back(const GpuboxPicture *picture)
{
    const GpuboxFormat *format = &picture->format;
    size_t width = (size_t)format->width, step = width * (size_t)format->channels;
#ifdef _OPENMP
#pragma omp parallel for num_threads(count_threads(format))
#endif
    for (int64_t y = 0; y < format->height; y++)
        store_run(picture, 0, y, picture->scratch + (size_t)y * step, width);
}

Image *gpubox_picture_commit(GpuboxPicture *picture)
{
    Image *image = picture->source.image;
    if (picture->in_place) {
        copy_scratch_back(picture);
    } else {
        Image *result = g_steal_pointer(&picture->target.image);
        gpubox_pixels_pass_masks(image, result);
        ReplaceImageInList(&image, result);
    }
    gpubox_levels_update(image);
    /* A profile for other channels would make the file invalid. */
    if (picture->recoloured || picture->result.model != picture->own.model) {
        DeleteImageProfile(image, "icc");
        DeleteImageProfile(image, "icm");
    }
    image->taint = MagickTrue;
    return image;
}

void gpubox_picture_free(GpuboxPicture *picture)
{
    if (!picture->in_place && picture->target.image)
        DestroyImage(picture->target.image);
    g_free(picture->scratch);
    g_free(picture);
}
