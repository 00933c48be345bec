/* Tells which input an output came from. Outputs are passed on with their stamps, so this holds
 * only digests: no name, size or time can be read from it. */
#ifndef GPUBOX_RUN_ORIGIN_H
#define GPUBOX_RUN_ORIGIN_H

#include "files.h"

typedef struct {
    char *place;    /* of the absolute path */
    char *version;  /* of that, the inode, size and times, which spares reading an untouched file */
    char *contents; /* of the size and the bytes, by which a moved file is known */
} GpuboxOrigin;

/* Sets all but `contents`. */
gboolean gpubox_origin_locate(GpuboxOrigin *origin, const char *path, const struct stat *file,
                              GError **error);

/* Sets `contents`, unless it is set. */
gboolean gpubox_origin_read(GpuboxOrigin *origin, const char *path, const struct stat *file,
                            GError **error);

/* Whether they are two pictures, and not one that has been either edited or moved. */
gboolean gpubox_origins_differ(const GpuboxOrigin *a, const GpuboxOrigin *b);

void gpubox_origin_clear(GpuboxOrigin *origin);

#endif
