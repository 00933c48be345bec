#include "animation.h"

#include "pixels.h"
#include "rows.h"

/* ---- Finding animations ---- */

/* The number of images from `first` on that came from one reading of one file. */
static size_t count_siblings(const Image *first)
{
    size_t count = 1;
    for (const Image *image = first; image->next; image = image->next, count++) {
        if (image->next->scene < image->scene ||
            !g_str_equal(image->next->magick_filename, image->magick_filename))
            break;
    }
    return count;
}

static gboolean is_animation(const Image *first, size_t count)
{
    static const char *const formats[] = {"GIF", "GIF87", "MNG", "WEBP", NULL};
    gboolean moves = g_strv_contains(formats, first->magick);
    const Image *frame = first;
    for (size_t i = 0; i < count; i++, frame = frame->next) {
        gboolean timed = moves || frame->delay > 0 || frame->dispose != UndefinedDispose;
        gboolean on_canvas =
            frame->page.width == first->page.width && frame->page.height == first->page.height;
        /* Tiles that -crop has cut from one frame share its number. */
        if (!timed || !on_canvas || (i > 0 && frame->scene == frame->previous->scene))
            return FALSE;
    }
    return count > 1;
}

static gboolean share_place(const Image *first, size_t count)
{
    const Image *frame = first;
    for (size_t i = 0; i < count; i++, frame = frame->next) {
        if (frame->columns != first->columns || frame->rows != first->rows ||
            frame->page.x != first->page.x || frame->page.y != first->page.y)
            return FALSE;
    }
    return TRUE;
}

/* Whether an opaque pixel of `under` shows through `frame`. One that cannot be read may do so. */
static gboolean shows_through(Image *under, Image *frame, ExceptionInfo *exception)
{
    g_auto(GpuboxRows) below = gpubox_rows_open(under, exception);
    g_auto(GpuboxRows) above = gpubox_rows_open(frame, exception);
    for (int64_t y = 0; above.format.alpha && y < above.format.height; y++) {
        if (!gpubox_rows_read(&below, y) || !gpubox_rows_read(&above, y))
            return TRUE;
        for (int64_t x = 0; x < above.format.width; x++) {
            if (gpubox_rows_get_alpha(&above, x) == 0 &&
                gpubox_rows_get_alpha(&below, x) == QuantumRange)
                return TRUE;
        }
    }
    return FALSE;
}

static gboolean has_partial_frames(Image *first, size_t count, ExceptionInfo *exception)
{
    if (!is_animation(first, count))
        return FALSE;
    if (!share_place(first, count))
        return TRUE;
    Image *frame = first, *under = NULL;
    for (size_t i = 0; i < count; i++, frame = frame->next) {
        if (under && shows_through(under, frame, exception))
            return TRUE;
        if (frame->dispose != PreviousDispose)
            under = frame->dispose == BackgroundDispose ? NULL : frame;
    }
    return FALSE;
}

/* ---- Coalescing ---- */

static Image *skip(Image *image, size_t count)
{
    for (; count > 0; count--)
        image = image->next;
    return image;
}

static Image *copy_images(Image *first, size_t count, ExceptionInfo *exception)
{
    g_autoptr(Image) copies = NULL;
    Image *last = NULL;
    for (Image *image = first; count > 0; count--, image = image->next) {
        Image *copy = CloneImage(image, 0, 0, MagickTrue, exception);
        if (!copy)
            return NULL;
        AppendImageToList(last ? &last : &copies, copy);
        last = copy;
    }
    return g_steal_pointer(&copies);
}

static Image *coalesce(Image *first, size_t count, const char *region, ExceptionInfo *exception)
{
    /* Frames that were all cropped alike keep their size and their offset. */
    gboolean cropped = share_place(first, count);
    g_autoptr(Image) frames = copy_images(first, count, exception);
    for (Image *frame = frames; frame; frame = frame->next) {
        gpubox_pixels_release(frame);
        if (cropped)
            frame->page = (RectangleInfo){.width = frame->columns, .height = frame->rows};
    }
    g_autoptr(Image) whole = frames ? CoalesceImages(frames, exception) : NULL;
    if (exception->severity >= ErrorException)
        return NULL;
    Image *old = first;
    for (Image *frame = whole; frame; frame = frame->next, old = old->next) {
        if (cropped)
            frame->page = old->page;
        if (!gpubox_pixels_confine(old, frame, region, exception))
            return NULL;
    }
    return g_steal_pointer(&whole);
}

static gboolean check_protection(const Image *first, size_t count, const GpuboxScope *scope,
                                 GError **error)
{
    /* Version 7's region is a mask too, but one that we can make again. */
    gboolean masked =
        gpubox_pixels_get_mask(first) != GPUBOX_MASK_NONE && !(GPUBOX_MAGICK == 7 && scope->region);
    /* Version 6's convert has cut out its region by now, and pasted it back without the offset. */
    gboolean spoilt = GPUBOX_MAGICK == 6 && scope->region && !share_place(first, count) &&
                      gpubox_host_get_tool() == GPUBOX_TOOL_CONVERT;
    if (masked || spoilt)
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                            _("this region or mask does not fit an animation's partial frames; put "
                              "-coalesce before it"));
    return !masked && !spoilt;
}

gboolean gpubox_animation_coalesce(Image *first, const GpuboxScope *scope, Image **copy,
                                   GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    g_autoptr(Image) list = NULL;
    size_t passed = 0; /* images since the last animation, which start at `plain` */
    Image *plain = first;

    for (Image *image = first, *next; image; image = next) {
        size_t count = count_siblings(image);
        next = skip(image, count);
        if (!has_partial_frames(image, count, exception)) {
            passed += count;
            continue;
        }
        if (!check_protection(image, count, scope, error))
            return FALSE;
        AppendImageToList(&list, copy_images(plain, passed, exception));
        Image *whole = coalesce(image, count, scope->region, exception);
        if (!whole)
            return gpubox_host_fail(_("cannot coalesce the animation"), exception, error);
        AppendImageToList(&list, whole);
        plain = next;
        passed = 0;
    }
    if (list)
        AppendImageToList(&list, copy_images(plain, passed, exception));
    if (exception->severity >= ErrorException)
        return gpubox_host_fail(_("cannot coalesce the animation"), exception, error);
    *copy = g_steal_pointer(&list);
    return TRUE;
}
