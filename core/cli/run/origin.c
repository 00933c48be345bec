#include "origin.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

static char *make_digest(const struct stat *file, gint64 number, const char *text)
{
    g_autofree char *all = g_strdup_printf("%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s",
                                           (gint64)file->st_size, number, text);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, all, -1);
}

gboolean gpubox_origin_locate(GpuboxOrigin *origin, const char *path, const struct stat *file,
                              GError **error)
{
    g_autofree char *absolute = realpath(path, NULL);
    if (!absolute)
        return gpubox_files_refuse(error, "%s", g_strerror(errno));
    origin->place = g_compute_checksum_for_string(G_CHECKSUM_SHA256, absolute, -1);
    /* Files that are renumbered may all have one size and one time. */
    g_autofree char *identity =
        g_strdup_printf("%ju %jd.%09ld %s", (uintmax_t)file->st_ino, (intmax_t)file->st_ctim.tv_sec,
                        file->st_ctim.tv_nsec, absolute);
    origin->version = make_digest(file, gpubox_files_get_time(file), identity);
    return TRUE;
}

gboolean gpubox_origin_read(GpuboxOrigin *origin, const char *path, const struct stat *file,
                            GError **error)
{
    /* A CRC is enough against accidents, and takes no time beside decoding, as SHA-256 would. */
    guint32 crc = 0;
    if (origin->contents)
        return TRUE;
    if (!gpubox_files_compute_crc(path, &crc))
        return gpubox_files_refuse(error, "%s", g_strerror(errno));
    origin->contents = make_digest(file, crc, "");
    return TRUE;
}

gboolean gpubox_origins_differ(const GpuboxOrigin *a, const GpuboxOrigin *b)
{
    return !g_str_equal(a->place, b->place) && !g_str_equal(a->contents, b->contents);
}

void gpubox_origin_clear(GpuboxOrigin *origin)
{
    g_free(origin->place);
    g_free(origin->version);
    g_free(origin->contents);
}
