/* MagickCore reads meaning into a name: a format before a colon, frames in brackets, a list after
 * an @, escapes after a %. It has no way to quote one, so it gets a link with a plain name instead.
 *
 * Its coders do not all notice a failed write. They therefore write to memory, and we to the disk.
 */
#include "coder.h"

#include "files.h"
#include "magick-module/damage.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* ---- Names ---- */

/* What ImageMagick is to call a file. */
typedef struct {
    char *path;
    char *folder; /* of the link; NULL if the file keeps its own name */
} Alias;

static void clear_alias(Alias *alias)
{
    if (alias->folder) {
        g_unlink(alias->path);
        g_rmdir(alias->folder);
    }
    g_free(alias->path);
    g_free(alias->folder);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Alias, clear_alias)

#define SPECIAL ":[]{}%@*?|\\\"'`$"

/* Finds a free name like that of `path`. */
static gboolean make_alias(Alias *alias, const char *path, GError **error)
{
    alias->folder = g_dir_make_tmp("gpubox-XXXXXX", error);
    if (!alias->folder)
        return FALSE;
    g_autofree char *name = g_strdelimit(g_path_get_basename(path), SPECIAL, '_');
    alias->path = g_build_filename(alias->folder, name, NULL);
    return TRUE;
}

/* Not g_canonicalize_filename(), for which "link/.." is the folder that holds the link. */
static char *make_absolute(const char *path)
{
    g_autofree char *here = g_get_current_dir();
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(here, path, NULL);
}

/* The administrator's rules on paths hold for a file under any name. */
static gboolean check_policy(const char *path, PolicyRights rights, GError **error)
{
    g_autofree char *absolute = make_absolute(path);
    return IsRightsAuthorized(PathPolicyDomain, rights, absolute) ||
           gpubox_files_refuse(error, _("ImageMagick's policy.xml forbids the path %s"), absolute);
}

/* A plain name stays, since a drawing finds its pictures from there. */
static gboolean name_input(Alias *alias, const char *path, ImageInfo *info, GError **error)
{
    g_autofree char *absolute = make_absolute(path);
    if (!check_policy(path, ReadPolicyRights, error))
        return FALSE;
    if (!strpbrk(absolute, SPECIAL) && strlen(absolute) < sizeof info->filename)
        alias->path = g_steal_pointer(&absolute);
    else if (!make_alias(alias, path, error))
        return FALSE;
    else if (symlink(absolute, alias->path) != 0)
        return gpubox_files_fail_to_write(error, alias->path);
    g_strlcpy(info->filename, alias->path, sizeof info->filename);
    return TRUE;
}

/* ---- Messages ---- */

/* ImageMagick's gravest message, without the file's name and its own place in the source. */
static char *describe(const ExceptionInfo *exception, const Alias *alias)
{
    GString *text = g_string_new(exception->reason);
    const char *place = g_strrstr(text->str, " @ ");
    if (place)
        g_string_truncate(text, (gsize)(place - text->str));
    static const char *const quotes[][2] = {{" `", "'"}, {" '", "'"}, {" (", ")"}, {"", ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(quotes); i++) {
        g_autofree char *name = g_strconcat(quotes[i][0], alias->path, quotes[i][1], NULL);
        g_string_replace(text, name, "", 0);
    }
    if (text->len == 0)
        g_string_assign(text, _("ImageMagick gives no reason"));
    return g_string_free(text, FALSE);
}

static void fail(const char *failure, const ExceptionInfo *exception, const Alias *alias,
                 GError **error)
{
    g_autofree char *reason = describe(exception, alias);
    gboolean lacks_room =
        exception->severity == CacheError || exception->severity == ResourceLimitError;
    g_set_error(error, GPUBOX_ERROR, lacks_room ? GPUBOX_ERROR_MEMORY : GPUBOX_ERROR_IMAGE,
                "%s: %s", failure, reason);
}

static void add_warning(const ExceptionInfo *exception, const Alias *alias, GString *warnings)
{
    if (exception->severity == UndefinedException)
        return;
    g_autofree char *reason = describe(exception, alias);
    g_string_append_printf(warnings, "%s\n", reason);
}

/* ---- Reading ---- */

static guint64 count_channels(const Image *image)
{
#if GPUBOX_MAGICK == 7
    return 3 + (image->alpha_trait != UndefinedPixelTrait) + (image->colorspace == CMYKColorspace) +
           image->number_meta_channels;
#else
    return 4 + (image->storage_class == PseudoClass || image->colorspace == CMYKColorspace);
#endif
}

guint64 gpubox_coder_measure(const char *path)
{
    g_autoptr(ImageInfo) info = AcquireImageInfo();
    g_auto(Alias) alias = {0};
    if (!name_input(&alias, path, info, NULL))
        return 0;
    g_autoptr(ExceptionInfo) ignored = AcquireExceptionInfo();
    g_autoptr(Image) images = PingImage(info, ignored);
    double samples = 0;
    /* An animation's frames grow to their canvas. */
    for (const Image *image = images; image; image = GetNextImageInList(image))
        samples += (double)MAX(image->columns, image->page.width) *
                   (double)MAX(image->rows, image->page.height) * (double)count_channels(image);
    return (guint64)MIN(samples * sizeof(Quantum), 0x1p60);
}

Image *gpubox_coder_read(ImageInfo *info, const char *path, GString *warnings, GError **error)
{
    g_auto(Alias) alias = {0};
    if (!name_input(&alias, path, info, error))
        return NULL;
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    g_autoptr(Image) images = ReadImage(info, exception);
    gpubox_host_gather_messages(images, exception);
    if (!images || gpubox_damage_is_reported(exception, images)) {
        fail(images ? _("is damaged") : _("cannot be read"), exception, &alias, error);
        return NULL;
    }
    add_warning(exception, &alias, warnings);
    return g_steal_pointer(&images);
}

/* ---- Writing ---- */

static GBytes *check_contents(GMappedFile *file, const char *path, GError **error)
{
    /* `ulimit -f` cuts files in memory too. */
    struct rlimit limit;
    size_t size = g_mapped_file_get_length(file);
    if (size == 0 || (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size >= limit.rlim_cur)) {
        errno = size ? EFBIG : ENODATA;
        gpubox_files_fail_to_write(error, path);
        return NULL;
    }
    return g_mapped_file_get_bytes(file);
}

static GBytes *encode_into(FILE *memory, const ImageInfo *info, Image *images,
                           const MagickInfo *format, const char *path, GString *warnings,
                           GError **error)
{
    g_auto(Alias) alias = {0};
    if (!make_alias(&alias, path, error))
        return NULL;
    g_autoptr(ImageInfo) to_memory = CloneImageInfo(info);
    SetImageInfoFile(to_memory, memory);

    g_autofree char *name = g_strconcat(format->name, ":", alias.path, NULL);
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    if (!gpubox_host_write(to_memory, images, name, exception)) {
        g_autofree char *failure = g_strdup_printf(_("cannot be written as %s"), format->name);
        fail(failure, exception, &alias, error);
        return NULL;
    }
    add_warning(exception, &alias, warnings);
    /* A program that ImageMagick calls knows only the name. */
    if (g_file_test(alias.path, G_FILE_TEST_EXISTS)) {
        g_autoptr(GMappedFile) file = g_mapped_file_new(alias.path, FALSE, error);
        return file ? check_contents(file, path, error) : NULL;
    }
    if (fflush(memory) != 0) {
        gpubox_files_fail_to_write(error, path);
        return NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fileno(memory), FALSE, error);
    return file ? check_contents(file, path, error) : NULL;
}

GBytes *gpubox_coder_encode(const ImageInfo *info, Image *images, const MagickInfo *format,
                            const char *path, GString *warnings, GError **error)
{
    if (!check_policy(path, WritePolicyRights, error))
        return NULL;
    int descriptor = memfd_create("gpubox", MFD_CLOEXEC);
    FILE *memory = descriptor < 0 ? NULL : fdopen(descriptor, "w+b");
    if (!memory) {
        gpubox_files_fail_to_write(error, path);
        if (descriptor >= 0)
            close(descriptor);
        return NULL;
    }
    GBytes *contents = encode_into(memory, info, images, format, path, warnings, error);
    (void)fclose(memory);
    return contents;
}
