/* Sizes as ImageMagick writes them: 50%, 1600x1200>, x480, 3:2, 1000000@. */
#pragma once

#include "base/base.h"

typedef struct {
    double sides[2]; /* the numbers before and after the x or the colon */
    gboolean given[2];
    gboolean percent, ratio, area;                 /* % : @ */
    gboolean exact, cover, only_shrink, only_grow; /* ! ^ > < */
} GpuboxGeometry;

gboolean gpubox_geometry_parse(const char *text, GpuboxGeometry *geometry, GError **error);
/* A GpuboxCheckFunc. */
gboolean gpubox_geometry_check(const char *text, GError **error);

/* The width and height that a picture of size `from` gets, by ImageMagick 7's rules. They are whole
 * numbers, but may be 0 or too large for any integer. */
void gpubox_geometry_apply(const GpuboxGeometry *geometry, const int32_t from[2], double to[2]);
