#include "formats.h"

#include "coder.h"
#include "files.h"

#include <stdio.h>
#include <string.h>

enum { LONGEST_NAME = 16, SIGNATURE_BYTES = 8192 };

/* Coders of things that are no raster pictures, or whose extension more often means another thing.
 */
static const char *const other_coders[] = {
    "CAPTION", "DOT", "DPS", "EMF",   "EPT",     "HTML", "JSON", "MAGICK", "MAT", "META", "MPC",
    "MPEG",    "MSL", "MVG", "PANGO", "PATTERN", "PCL",  "PDB",  "PDF",    "PES", "PS",   "SCR",
    "SVG",     "TTF", "TXT", "URL",   "VIDEO",   "WMF",  "XPS",  "YAML",   NULL};

const MagickInfo *gpubox_format_find(const char *name)
{
    /* ImageMagick makes a module's path from the name, and takes "*" for any format. */
    size_t length = 0;
    while (g_ascii_isalnum(name[length]))
        length++;
    if (length == 0 || length > LONGEST_NAME || name[length])
        return NULL;
    g_autoptr(ExceptionInfo) ignored = AcquireExceptionInfo();
    return GetMagickInfo(name, ignored);
}

const MagickInfo *gpubox_format_of_name(const char *path)
{
    const char *extension = gpubox_files_find_extension(path);
    return *extension ? gpubox_format_find(extension + 1) : NULL;
}

gboolean gpubox_format_is_writable(const MagickInfo *format)
{
    /* These two write several files for one picture. */
    static const char *const scattering[] = {"HTML", "MPC", NULL};
    return format && format->encoder && format->format_type != ImplicitFormatType &&
           !(format->magick_module && g_strv_contains(scattering, format->magick_module));
}

static gboolean holds_pictures(const MagickInfo *format)
{
    return format && format->decoder && format->format_type != ImplicitFormatType &&
           format->magick_module && !g_strv_contains(other_coders, format->magick_module);
}

static const MagickInfo *find_by_signature(const char *path)
{
    unsigned char start[SIGNATURE_BYTES] = {0};
    FILE *file = fopen(path, "rbe");
    if (!file)
        return NULL;
    size_t length = fread(start, 1, sizeof start, file);
    (void)fclose(file);
    g_autoptr(ExceptionInfo) ignored = AcquireExceptionInfo();
    const MagicInfo *signature = length ? GetMagicInfo(start, length, ignored) : NULL;
    return signature ? gpubox_format_find(GetMagicName(signature)) : NULL;
}

gboolean gpubox_format_is_picture(const char *path)
{
    /* Raw samples cannot be read without their size, and have extensions such as .c and .o. */
    const MagickInfo *named = gpubox_format_of_name(path);
    if (named && !GetMagickRawSupport(named))
        return holds_pictures(named);
    /* Some signatures are two letters, with which any text may start. */
    return holds_pictures(find_by_signature(path)) && gpubox_coder_measure(path) > 0;
}

gboolean gpubox_format_is_camera_raw(const char *path)
{
    const MagickInfo *format = gpubox_format_of_name(path);
    return format && g_strcmp0(format->magick_module, "DNG") == 0;
}
