/* The draft has its final name, inside a temporary folder. A writer takes the format from the name,
 * may store the name, and may make several files of it, such as a-0.png and a-1.png. */
#include "overwrite.h"

#include "attributes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static gboolean fail(const char *path, const char *reason, GError **error)
{
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, _("cannot write '%s': %s"), path, reason);
    return FALSE;
}

static gboolean write_images(ImageInfo *info, Image *images, const char *format, const char *path,
                             ExceptionInfo *exception)
{
    g_autofree char *name = g_strconcat(format, *format ? ":" : "", path, NULL);
    return gpubox_host_write(info, images, name, exception);
}

/* Renaming would replace what writing could not. */
static gboolean check_path(const char *path, GError **error)
{
    if (!IsRightsAuthorized(PathPolicyDomain, WritePolicyRights, path))
        return fail(path, _("ImageMagick's security policy forbids that path"), error);
    return access(path, W_OK) == 0 || errno == ENOENT || fail(path, g_strerror(errno), error);
}

/* Version 7.1.1 loses the error if the last part of a file finds no room. A file that was cut short
 * for that reason cannot grow by a byte either. */
static gboolean had_room(int draft)
{
    off_t size = lseek(draft, 0, SEEK_END);
    return size >= 0 && write(draft, "", 1) == 1 && ftruncate(draft, size) == 0;
}

/* Returns FALSE with errno set. */
static gboolean finish_draft(const char *draft, const char *path)
{
    int descriptor = open(draft, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (descriptor < 0)
        return FALSE;
    gboolean whole = had_room(descriptor) && fsync(descriptor) == 0;
    int reason = errno;
    gpubox_attributes_inherit(descriptor, path);
    close(descriptor);
    errno = reason;
    return whole;
}

/* `times` may be NULL. Some file systems have no times, which is no reason to fail. */
static gboolean move_into_place(const char *draft, const char *path, const struct timespec *times,
                                GError **error)
{
    if (!check_path(path, error))
        return FALSE;
    if (!finish_draft(draft, path))
        return fail(path, g_strerror(errno), error);
    if (times)
        (void)utimensat(AT_FDCWD, draft, times, 0);
    return rename(draft, path) == 0 || fail(path, g_strerror(errno), error);
}

/* Moves the files from `drafts` to `folder`, or deletes them if that is NULL. */
static gboolean empty_folder(const char *drafts, const char *folder, const struct timespec *times,
                             GError **error)
{
    g_autoptr(GDir) listing = g_dir_open(drafts, 0, folder ? error : NULL);
    gboolean moved = folder && listing;
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *draft = g_build_filename(drafts, name, NULL);
        g_autofree char *path = moved ? g_build_filename(folder, name, NULL) : NULL;
        moved = moved && move_into_place(draft, path, times, error);
        if (!moved)
            unlink(draft);
    }
    rmdir(drafts);
    return moved;
}

gboolean gpubox_overwrite(ImageInfo *info, Image *images, const char *format, const char *path,
                          const char *source, ExceptionInfo *exception, GError **error)
{
    struct stat file;
    if (g_str_equal(path, "-") || (stat(path, &file) == 0 && !S_ISREG(file.st_mode)))
        return write_images(info, images, format, path, exception) ||
               fail(path, _("ImageMagick's writer failed"), error);

    const char *keeps = GetImageOption(info, "preserve-timestamp");
    gboolean keeps_times = keeps &&
                           ParseCommandOption(MagickBooleanOptions, MagickFalse, keeps) > 0 &&
                           gpubox_host_find_file(source, &file, NULL);
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *drafts = g_build_filename(folder, ".gpubox-XXXXXX", NULL);
    if (!check_path(path, error))
        return FALSE;
    if (!g_mkdtemp(drafts))
        return fail(path, g_strerror(errno), error);

    g_autofree char *draft = g_build_filename(drafts, name, NULL);
    if (write_images(info, images, format, draft, exception))
        return empty_folder(drafts, folder,
                            keeps_times ? (struct timespec[]){file.st_atim, file.st_mtim} : NULL,
                            error);
    empty_folder(drafts, NULL, NULL, NULL);
    return fail(path, _("ImageMagick's writer failed"), error);
}
