#include "overwrite.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static gboolean fail(const char *path, const char *reason, GError **error)
{
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, _("cannot write '%s': %s"), path, reason);
    return FALSE;
}

/* Moves the file to a fresh name beside it, and returns that; or NULL with errno set. */
static char *move_aside(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    /* The name is cut so that a long one still has room for the rest. */
    g_autofree char *backup = g_strdup_printf("%s/%.200s~XXXXXX", folder, name);
    int descriptor = access(path, W_OK) == 0 ? g_mkstemp(backup) : -1;
    if (descriptor < 0)
        return NULL;
    close(descriptor);
    if (rename(path, backup) == 0)
        return g_steal_pointer(&backup);
    int reason = errno;
    unlink(backup);
    errno = reason;
    return NULL;
}

gboolean gpubox_overwrite(ImageInfo *info, Image *images, const char *format, const char *path,
                          const char *source, ExceptionInfo *exception, GError **error)
{
    struct stat input, old;
    const char *keeps = GetImageOption(info, "preserve-timestamp");
    gboolean keeps_times = keeps &&
                           ParseCommandOption(MagickBooleanOptions, MagickFalse, keeps) > 0 &&
                           gpubox_host_find_file(source, &input, NULL);
    gboolean is_stdout = g_str_equal(path, "-"), exists = !is_stdout && stat(path, &old) == 0;
    gboolean replaces = exists && S_ISREG(old.st_mode);
    g_autofree char *backup = replaces ? move_aside(path) : NULL;
    if (replaces && !backup)
        return fail(path, g_strerror(errno), error);

    g_autofree char *name = g_strconcat(format, *format ? ":" : "", path, NULL);
    info->synchronize = MagickTrue;
    gboolean written = WriteImages(info, images, name, exception) != MagickFalse;
    gpubox_host_gather_messages(images, exception);
    written = written && exception->severity < ErrorException;

    /* A list may have gone to numbered files, which leaves the name free. */
    gboolean stands = written && access(path, F_OK) == 0;
    if (backup && !stands && rename(backup, path) != 0)
        return fail(path, g_strerror(errno), error);
    if (!written && !exists && !is_stdout)
        unlink(path);
    if (backup && stands) {
        /* Some file systems have no modes, which is no reason to fail. */
        (void)chmod(path, old.st_mode & 0777);
        unlink(backup);
    }
    if (stands && keeps_times)
        (void)utimensat(AT_FDCWD, path, (struct timespec[]){input.st_atim, input.st_mtim}, 0);
    return written || fail(path, _("ImageMagick's writer failed"), error);
}
