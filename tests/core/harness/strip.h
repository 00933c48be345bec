/* Volumes, held as one tall picture with the slices one below another. */
#pragma once

#include "run.h"

/* A view of slice z, which owns nothing. */
Picture strip_get_slice(const Picture *strip, int slices, int z);

/* Runs the chain on the slices, and returns its outputs as a strip; or NULL and an error. Of the
 * options, the region is each slice's, and `tiles` may be NULL. */
Picture *strip_try(const char *chain, const Picture *strip, int slices, RunOptions options,
                   int64_t *tiles, GError **error);
Picture *strip_run(const char *chain, const Picture *strip, int slices, RunOptions options);

/* As check_parity() does for one picture. Returns the strip that the others were compared with. */
Picture *strip_check_parity(const char *chain, const Picture *strip, int slices);
