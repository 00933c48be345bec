#include "stamp.h"

#include <errno.h>
#include <fcntl.h>
#include <gpubox/gpubox.h>
#include <libdeflate.h>
#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

/* A stamp is a GVariant in text form: the file's size, time and CRC-32, and then a GpuboxStamp's
 * fields in their order. Users keep stamped files, so later versions must go on reading this. */
#define ATTRIBUTE "user.gpubox"
#define TYPE "(xxusss(sss)uas)"
#define FIELDS "(xxusss(sss)u^as)"

static guint32 compute_crc(GBytes *contents)
{
    return libdeflate_crc32(0, g_bytes_get_data(contents, NULL), g_bytes_get_size(contents));
}

/* Copying or touching a file changes only its time. */
static gboolean is_unchanged(const char *path, const struct stat *file, gint64 size, gint64 time,
                             guint32 crc)
{
    if (file->st_size != size || gpubox_files_get_time(file) == time)
        return file->st_size == size;
    guint32 now = 0;
    return gpubox_files_compute_crc(path, &now) && now == crc;
}

static char *name_sidecar(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(path);
    return g_build_filename(folder, GPUBOX_OWN_NAME, name, NULL);
}

static char *read_text(const char *path)
{
    char *text = g_malloc(XATTR_SIZE_MAX + 1);
    ssize_t length = getxattr(path, ATTRIBUTE, text, XATTR_SIZE_MAX);
    if (length >= 0) {
        text[length] = '\0';
        return text;
    }
    g_free(text);
    g_autofree char *sidecar = name_sidecar(path);
    return g_file_get_contents(sidecar, &text, NULL, NULL) ? text : NULL;
}

GpuboxStamp *gpubox_stamp_read(const char *path)
{
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return NULL;
    g_autofree char *text = read_text(path);
    g_autoptr(GVariant) value =
        text ? g_variant_parse(G_VARIANT_TYPE(TYPE), text, NULL, NULL, NULL) : NULL;
    if (!value)
        return NULL;

    gint64 size = 0, time = 0;
    guint32 crc = 0;
    g_autoptr(GpuboxStamp) stamp = g_new0(GpuboxStamp, 1);
    g_variant_get(value, FIELDS, &size, &time, &crc, &stamp->chain, &stamp->quality,
                  &stamp->options, &stamp->origin.place, &stamp->origin.version,
                  &stamp->origin.contents, &stamp->files, &stamp->results);
    return is_unchanged(path, &file, size, time, crc) ? g_steal_pointer(&stamp) : NULL;
}

static gboolean write_stamp(const GpuboxStamp *stamp, int draft, guint32 crc, const char *path,
                            GError **error)
{
    struct stat file;
    if (fstat(draft, &file) != 0)
        return gpubox_files_fail_to_write(error, path);
    g_autoptr(GVariant) value = g_variant_ref_sink(
        g_variant_new(FIELDS, (gint64)file.st_size, gpubox_files_get_time(&file), crc, stamp->chain,
                      stamp->quality, stamp->options, stamp->origin.place, stamp->origin.version,
                      stamp->origin.contents, stamp->files, stamp->results));
    g_autofree char *text = g_variant_print(value, FALSE);
    if (fsetxattr(draft, ATTRIBUTE, text, strlen(text), 0) == 0)
        return TRUE;

    /* A stamp that the draft has inherited would hide the new one. */
    (void)fremovexattr(draft, ATTRIBUTE);
    /* This one comes before its file, and until then matches nothing. */
    g_autofree char *sidecar = name_sidecar(path);
    g_autofree char *folder = g_path_get_dirname(sidecar);
    if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST)
        return gpubox_files_fail_to_write(error, folder);
    return g_file_set_contents_full(sidecar, text, -1, G_FILE_SET_CONTENTS_DURABLE, DEFFILEMODE,
                                    error);
}

gboolean gpubox_stamp_write(const GpuboxStamp *stamp, int draft, GBytes *contents, const char *path,
                            GError **error)
{
    return write_stamp(stamp, draft, compute_crc(contents), path, error);
}

void gpubox_stamp_renew(const GpuboxStamp *stamp, const char *path)
{
    guint32 crc = 0;
    const int file = open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (file < 0)
        return;
    if (gpubox_files_compute_crc(path, &crc))
        (void)write_stamp(stamp, file, crc, path, NULL);
    close(file);
}

char *gpubox_stamp_spell_chain(const char *text)
{
    /* ImageMagick's default differs from the library's, which would be spelled out in its place. */
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, NULL);
    return chain && gpubox_chain_set_default(chain, "light", "encoded", NULL)
               ? gpubox_chain_to_string(chain)
               : g_strdup(text);
}

gboolean gpubox_stamp_has_chain(const GpuboxStamp *stamp, const char *chain)
{
    g_autofree char *spelled = gpubox_stamp_spell_chain(stamp->chain);
    return g_strcmp0(spelled, chain) == 0;
}

gboolean gpubox_stamp_is_in_place(const GpuboxStamp *stamp)
{
    return !*stamp->origin.place;
}

void gpubox_stamp_free(GpuboxStamp *stamp)
{
    g_free(stamp->chain);
    g_free(stamp->quality);
    g_free(stamp->options);
    gpubox_origin_clear(&stamp->origin);
    g_strfreev(stamp->results);
    g_free(stamp);
}
