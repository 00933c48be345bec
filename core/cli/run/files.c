#include "files.h"

#include "magick-module/host.h"

#include <errno.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <string.h>
#include <unistd.h>

gboolean gpubox_files_fail_to_write(GError **error, const char *path)
{
    int number = errno;
    GFileError code = number == EDQUOT ? G_FILE_ERROR_NOSPC : g_file_error_from_errno(number);
    g_set_error(error, G_FILE_ERROR, (int)code, _("cannot write %s: %s"), path, g_strerror(number));
    return FALSE;
}

gboolean gpubox_files_refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_FILE_ERROR, G_FILE_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return FALSE;
}

gboolean gpubox_files_write(int descriptor, const void *data, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, (const char *)data + done, size - done);
        if (written < 0)
            return FALSE;
        done += (size_t)written;
    }
    return TRUE;
}

gboolean gpubox_files_compute_crc(const char *path, guint32 *crc)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FALSE;
    char piece[1 << 16];
    ssize_t length = 0;
    for (*crc = 0; (length = read(file, piece, sizeof piece)) > 0;)
        *crc = libdeflate_crc32(*crc, piece, (size_t)length);
    close(file);
    return length == 0;
}

gboolean gpubox_files_are_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

gint64 gpubox_files_get_time(const struct stat *file)
{
    /* Unsigned, so that a date past 2262 wraps. Times are only compared for equality. */
    return (gint64)((guint64)file->st_mtim.tv_sec * 1000000000 + (guint64)file->st_mtim.tv_nsec);
}

const char *gpubox_files_find_extension(const char *path)
{
    const char *slash = strrchr(path, '/');
    const char *dot = strrchr(slash ? slash : path, '.');
    return dot ? dot : path + strlen(path);
}

char *gpubox_files_name_page(const char *path, size_t page)
{
    const char *extension = gpubox_files_find_extension(path);
    return g_strdup_printf("%.*s-%zu%s", (int)(extension - path), path, page, extension);
}
