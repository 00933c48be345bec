/* Small services for files and their names. */
#ifndef GPUBOX_RUN_FILES_H
#define GPUBOX_RUN_FILES_H

#include <glib.h>
#include <sys/stat.h>

/* Our own drafts and stamps have names that start with this, and are never inputs. */
#define GPUBOX_OWN_NAME ".gpubox"

/* Sets `error` to say that `path` cannot be written, for the reason in errno. Returns FALSE. */
gboolean gpubox_files_fail_to_write(GError **error, const char *path);

/* Sets an error that concerns one file. Returns FALSE. */
gboolean gpubox_files_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Sets errno on failure. */
gboolean gpubox_files_write(int descriptor, const void *data, size_t size);

/* The CRC-32 of a file's bytes. Sets errno on failure. */
gboolean gpubox_files_compute_crc(const char *path, guint32 *crc);

gboolean gpubox_files_are_same(const struct stat *a, const struct stat *b);

/* The time of the last change, in nanoseconds. */
gint64 gpubox_files_get_time(const struct stat *file);

/* The dot that starts the extension of `path`, or else its end. */
const char *gpubox_files_find_extension(const char *path);

/* The file for one page of a format that holds only one, such as scan-0.png for scan.png. */
char *gpubox_files_name_page(const char *path, size_t page);

#endif
