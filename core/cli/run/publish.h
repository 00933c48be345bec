/* Puts one input's results under their names, each whole or not at all. */
#ifndef GPUBOX_RUN_PUBLISH_H
#define GPUBOX_RUN_PUBLISH_H

#include "stamp.h"

typedef struct {
    char *path;
    GBytes *contents; /* NULL if an earlier run has written it */
    GStrv results;    /* as in its stamp */
} GpuboxOutput;

/* An empty array of GpuboxOutput, which frees their fields. */
GArray *gpubox_outputs_new(void);

/* `input` is how the input was before it was read. Each file gets `stamp`, with its own results. */
gboolean gpubox_outputs_publish(const GArray *outputs, const GpuboxStamp *stamp,
                                const struct stat *input, GError **error);

#endif
