#include "numbers.h"

#include "pixels.h"
#include "rows.h"
#include "tifffile.h"

#include <math.h>

/* An image that an earlier chain has seen to. */
#define CHECKED "gpubox-source:checked"
/* The bits of an image whose samples are still in two's complement. */
#define UNSORTED "gpubox-source:unsorted"

static gboolean is_tiff(const Image *image)
{
    return g_strv_contains((const char *[]){"TIFF", "TIF", "TIFF64", "PTIF", NULL}, image->magick);
}

/* ---- Ranges ---- */

/* As fractions of white. */
typedef struct {
    double least, greatest;
} Range;

/* The colour samples of the images from `first` up to `end`. Empty if they cannot be read. */
static Range measure(Image *first, const Image *end, ExceptionInfo *exception)
{
    Range range = {INFINITY, -INFINITY};
    for (Image *image = first; image != end; image = image->next) {
        g_auto(GpuboxRows) rows = gpubox_rows_open(image, exception);
        for (int64_t y = 0; y < rows.format.height && gpubox_rows_read(&rows, y); y++) {
            for (int64_t x = 0; x < rows.format.width; x++) {
                for (int c = 0; c < rows.colours; c++) {
                    double sample = gpubox_rows_get_pixel(&rows, x)[c];
                    range = (Range){MIN(range.least, sample), MAX(range.greatest, sample)};
                }
            }
        }
    }
    return (Range){range.least / (double)QuantumRange, range.greatest / (double)QuantumRange};
}

/* The range of a float file when `minimum` is taken from each number as it is read. */
static Range measure_again(const char *name, const char *minimum, ExceptionInfo *exception)
{
    g_autofree char *scale = g_strdup_printf("%d", (int)QuantumRange);
    g_autoptr(ImageInfo) info = AcquireImageInfo();
    SetImageOption(info, "quantum:minimum", minimum);
    SetImageOption(info, "quantum:scale", scale);
    g_autoptr(Image) images = gpubox_host_read(info, name, exception);
    return measure(images, NULL, exception);
}

/* A number of exactly 0 or 1 looks like one that was clipped, until the file is read with a shift.
 * Where that cannot be done, white counts as clipped, and black does not. */
static gboolean is_clipped(const Image *image, gboolean is_file, Range range,
                           ExceptionInfo *exception)
{
    const double slack = 2.0 / (double)QuantumRange;
    if (!is_file || (range.least > 0 && range.greatest < 1))
        return range.greatest >= 1;
    Range lowered = measure_again(image->magick_filename, "0.5", exception);
    Range raised = measure_again(image->magick_filename, "-0.5", exception);
    /* Either the reader ignores the shift, or all numbers are too far out for it to matter. */
    if (lowered.least == raised.least && lowered.greatest == raised.greatest)
        return lowered.greatest >= 1 ||
               (image->depth > 16 && (is_tiff(image) || g_str_equal(image->magick, "PFM")));
    return lowered.greatest > 0.5 + slack || raised.least < 0.5 - slack;
}

/* ---- Signs ---- */

/* Some releases shift signed 16-bit gray by half the range as they read it. We ask this one. */
static gboolean host_shifts_gray(ExceptionInfo *exception)
{
    static const unsigned char zero[2];
    g_autoptr(ImageInfo) info = AcquireImageInfo();
    SetImageOption(info, "quantum:format", "signed");
    g_autoptr(Image) image = ConstituteImage(1, 1, "I", CharPixel, zero, exception);
    if (!image)
        return FALSE;
    image->depth = 16;
    QuantumInfo *quantum = AcquireQuantumInfo(info, image);
    if (!quantum)
        return FALSE;
    if (GetAuthenticPixels(image, 0, 0, 1, 1, exception)) {
        ImportQuantumPixels(image, NULL, quantum, GrayQuantum, zero, exception);
        SyncAuthenticPixels(image, exception);
    }
    DestroyQuantumInfo(quantum);
    return measure(image, NULL, exception).greatest > 0;
}

static void mark_signed(Image *image, GpuboxTiffPage page, ExceptionInfo *exception)
{
    /* The file's channels count, which an operator may have changed since. */
    gboolean shifted = page.bits == 16 && page.channels == 1 && host_shifts_gray(exception);
    if (shifted)
        gpubox_tiff_keep_format(image, page);
    else
        SetImageArtifact(image, UNSORTED, page.bits == 8 ? "8" : "16");
}

gboolean gpubox_numbers_need_sorting(const Image *first)
{
    for (const Image *image = first; image; image = image->next) {
        if (GetImageArtifact(image, UNSORTED))
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_numbers_sort(Image *first, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (Image *image = first; image; image = image->next) {
        const char *bits = GetImageArtifact(image, UNSORTED);
        if (!bits)
            continue;
        GpuboxTiffPage page = {SignedQuantumFormat, g_ascii_strtoull(bits, NULL, 10), 0};
        g_autoptr(Image) masked = CloneImage(image, 0, 0, MagickTrue, exception);
        gpubox_pixels_lift_masks(image, FALSE);
        if (!masked || !gpubox_tiff_flip_signs(image, page.bits, exception))
            return gpubox_host_fail(_("cannot read the image"), exception, error);
        gpubox_pixels_pass_masks(masked, image);
        DeleteImageArtifact(image, UNSORTED);
        gpubox_tiff_keep_format(image, page);
    }
    return TRUE;
}

/* ---- Files ---- */

static gboolean holds_floats(const Image *image, G_GNUC_UNUSED ExceptionInfo *exception)
{
    static const char *const always[] = {"EXR", "FL32", "HDR", "PFM", "PHM", NULL};
    if (!is_tiff(image) && !g_strv_contains((const char *[]){"JXL", "MIFF", NULL}, image->magick))
        return g_strv_contains(always, image->magick);
    const char *format = GetImageProperty(image, "quantum:format" GPUBOX_AND_IN_7(exception));
    return g_strcmp0(format, "floating-point") == 0;
}

/* With these defines, the user has said how the numbers are to fit. */
static gboolean is_scaled_by_user(const Image *image)
{
    return GetImageArtifact(image, "quantum:scale") || GetImageArtifact(image, "quantum:maximum");
}

static gboolean refuse(const Image *image, const char *reason, GError **error)
{
    g_autofree char *name = g_filename_display_name(image->magick_filename);
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, "'%s' %s", name, reason);
    return FALSE;
}

/* `bits` is the most that a page of a TIFF file has, or 0. */
static gboolean check_range(Image *first, const Image *end, gboolean is_file, size_t bits,
                            ExceptionInfo *exception, GError **error)
{
    gboolean floats = holds_floats(first, exception);
    if (MAGICKCORE_HDRI_ENABLE || is_scaled_by_user(first) || (!floats && bits < 32))
        return TRUE;
    /* An operator may have changed the samples since they were read. */
    Range range = first->taint && is_file ? measure_again(first->magick_filename, "0", exception)
                                          : measure(first, end, exception);
    if (floats && is_clipped(first, is_file, range, exception))
        return refuse(first,
                      _("holds floats outside 0 to 1, which this ImageMagick has clipped; use its "
                        "HDRI build, such as magick-im7.q16hdri"),
                      error);
    /* Such as counts in 32 bits, of which only the top ones are read. */
    if (isfinite(range.greatest) && range.greatest < 1.0 / 256 && (!floats || range.greatest > 0))
        return refuse(first,
                      _("holds numbers too small for this ImageMagick to tell apart; use its HDRI "
                        "build, such as magick-im7.q16hdri"),
                      error);
    return TRUE;
}

/* The images from `first` up to `end` come from one file. */
static gboolean check_file(Image *first, const Image *end, ExceptionInfo *exception, GError **error)
{
    if (!is_tiff(first) && !holds_floats(first, exception))
        return TRUE;
    struct stat file;
    g_autofree char *path = NULL;
    gboolean is_file =
        gpubox_host_find_file(first->magick_filename, &file, &path) && S_ISREG(file.st_mode);
    g_autoptr(GArray) pages = is_file && is_tiff(first) ? gpubox_tiff_list_pages(path) : NULL;

    size_t bits = 0;
    for (Image *image = first; pages && pages->len > 0 && image != end; image = image->next) {
        GpuboxTiffPage page =
            g_array_index(pages, GpuboxTiffPage, MIN(image->scene, pages->len - 1));
        bits = MAX(bits, page.bits);
        if (page.format == FloatingPointQuantumFormat)
            gpubox_tiff_keep_format(image, page);
        if (page.format != SignedQuantumFormat)
            continue;
        if ((page.bits != 8 && page.bits != 16) || page.bits > MAGICKCORE_QUANTUM_DEPTH)
            return refuse(image,
                          _("holds signed numbers with more bits than ImageMagick can read; save "
                            "them as floats, and use its HDRI build"),
                          error);
        mark_signed(image, page, exception);
    }
    return check_range(first, end, is_file, bits, exception, error);
}

gboolean gpubox_numbers_check(Image *first, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    for (Image *image = first, *end; image; image = end) {
        gboolean checked = GetImageArtifact(image, CHECKED) != NULL;
        end = image->next;
        while (end && g_str_equal(end->magick_filename, image->magick_filename) &&
               (GetImageArtifact(end, CHECKED) != NULL) == checked)
            end = end->next;
        if (!checked && !check_file(image, end, exception, error))
            return FALSE;
        for (; image != end; image = image->next)
            SetImageArtifact(image, CHECKED, "true");
    }
    return TRUE;
}
