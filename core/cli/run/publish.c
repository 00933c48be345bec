/* Each file is written as a hidden draft beside its place, and renamed once it is on the disk.
 *
 * A draft's name follows from the output's. So the next run to write that output removes a draft
 * that a killed run has left, and a lock on it makes runs that want the same output take turns. */
#include "publish.h"

#include "magick-module/attributes.h"
#include "magick-module/host.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

enum { PRIVATE = S_IRUSR | S_IWUSR };

static void clear_output(void *data)
{
    GpuboxOutput *output = data;
    g_free(output->path);
    g_clear_pointer(&output->contents, g_bytes_unref);
    g_strfreev(output->results);
}

GArray *gpubox_outputs_new(void)
{
    GArray *outputs = g_array_new(FALSE, FALSE, sizeof(GpuboxOutput));
    g_array_set_clear_func(outputs, clear_output);
    return outputs;
}

static const GpuboxOutput *get_output(const GArray *outputs, guint index)
{
    return &g_array_index(outputs, GpuboxOutput, index);
}

/* ---- Drafts ---- */

/* A hash, since the name itself may be as long as a name can be. The first draft's lock covers all.
 */
static char *name_draft(const GArray *outputs, guint index)
{
    g_autofree char *folder = g_path_get_dirname(get_output(outputs, 0)->path);
    g_autofree char *name = g_path_get_basename(get_output(outputs, 0)->path);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_MD5, name, -1);
    return g_strdup_printf("%s/" GPUBOX_OWN_NAME "-%s-%u.part", folder, hash, index);
}

/* Opens an empty draft, and holds its lock. Sets errno on failure. */
static int open_draft(const char *path, mode_t mode)
{
    for (;;) {
        int draft = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode);
        if (draft < 0)
            return -1;
        /* A file system that has no locks still serves one run at a time. */
        (void)flock(draft, LOCK_EX);
        /* Whoever held the lock has renamed or removed the draft, unless it was killed. */
        struct stat held, named;
        gboolean current = fstat(draft, &held) == 0 && lstat(path, &named) == 0 &&
                           gpubox_files_are_same(&held, &named);
        if (current && held.st_size == 0)
            return draft;
        int failure = current && unlink(path) != 0 ? errno : 0;
        close(draft);
        if (failure) {
            errno = failure;
            return -1;
        }
    }
}

static gboolean fill_draft(int draft, const GpuboxOutput *output, GpuboxStamp stamp, GError **error)
{
    if (!gpubox_files_write(draft, g_bytes_get_data(output->contents, NULL),
                            g_bytes_get_size(output->contents)))
        return gpubox_files_fail_to_write(error, output->path);
    if (gpubox_stamp_is_in_place(&stamp))
        gpubox_attributes_inherit(draft, output->path);
    stamp.results = output->results;
    if (!gpubox_stamp_write(&stamp, draft, output->contents, output->path, error))
        return FALSE;
    /* Otherwise a power cut may keep the new name and lose the data. Network disks also report
     * their errors only now. */
    return fsync(draft) == 0 || gpubox_files_fail_to_write(error, output->path);
}

/* As with `cp`, the result of a private picture is private. */
static mode_t choose_mode(const GpuboxStamp *stamp, const struct stat *input)
{
    return gpubox_stamp_is_in_place(stamp) ? PRIVATE : PRIVATE | (input->st_mode & DEFFILEMODE);
}

static gboolean write_later_draft(const GArray *outputs, guint index, const GpuboxStamp *stamp,
                                  const struct stat *input, GError **error)
{
    g_autofree char *name = name_draft(outputs, index);
    int draft = open_draft(name, choose_mode(stamp, input));
    if (draft < 0)
        return gpubox_files_fail_to_write(error, get_output(outputs, index)->path);
    gboolean filled = fill_draft(draft, get_output(outputs, index), *stamp, error);
    close(draft);
    return filled;
}

/* ---- Their places ---- */

/* The worklist knows only this run's files, and others may be at work in the same folder. */
static gboolean check_place(const char *path, const GpuboxStamp *stamp, const struct stat *input,
                            GError **error)
{
    struct stat now;
    gboolean exists = lstat(path, &now) == 0;
    if (gpubox_stamp_is_in_place(stamp))
        return (exists && gpubox_files_are_same(&now, input) && now.st_size == input->st_size &&
                gpubox_files_get_time(&now) == gpubox_files_get_time(input)) ||
               gpubox_files_refuse(error, _("was changed by another program, and is left so"));
    if (exists && !S_ISREG(now.st_mode) && !S_ISLNK(now.st_mode))
        return gpubox_files_refuse(error, _("%s is in the way, and is no file"), path);

    g_autoptr(GpuboxStamp) earlier = gpubox_stamp_read(path);
    if (earlier && !gpubox_stamp_is_in_place(earlier) &&
        gpubox_origins_differ(&earlier->origin, &stamp->origin) &&
        gpubox_stamp_has_chain(earlier, stamp->chain))
        return gpubox_files_refuse(
            error,
            _("%s is already the result of another picture; remove it, or choose another --output"),
            path);
    return TRUE;
}

static gboolean write_all(int first, const GArray *outputs, const GpuboxStamp *stamp,
                          const struct stat *input, GError **error)
{
    for (guint i = 0; i < outputs->len; i++) {
        if (!check_place(get_output(outputs, i)->path, stamp, input, error))
            return FALSE;
    }
    if (!fill_draft(first, get_output(outputs, 0), *stamp, error))
        return FALSE;
    for (guint i = 1; i < outputs->len; i++) {
        if (!write_later_draft(outputs, i, stamp, input, error))
            return FALSE;
    }
    /* The first goes last, since its name is the lock. */
    for (guint i = outputs->len; i-- > 0;) {
        g_autofree char *name = name_draft(outputs, i);
        if (rename(name, get_output(outputs, i)->path) != 0)
            return gpubox_files_fail_to_write(error, get_output(outputs, i)->path);
    }
    return TRUE;
}

gboolean gpubox_outputs_publish(const GArray *outputs, const GpuboxStamp *stamp,
                                const struct stat *input, GError **error)
{
    g_autofree char *name = name_draft(outputs, 0);
    g_autofree char *folder = g_path_get_dirname(name);
    int first = g_mkdir_with_parents(folder, ACCESSPERMS) == 0
                    ? open_draft(name, choose_mode(stamp, input))
                    : -1;
    if (first < 0)
        return gpubox_files_fail_to_write(error, get_output(outputs, 0)->path);

    gboolean published = write_all(first, outputs, stamp, input, error);
    for (guint i = outputs->len; !published && i-- > 0;) {
        g_autofree char *draft = name_draft(outputs, i);
        (void)unlink(draft);
    }
    close(first);
    return published;
}
