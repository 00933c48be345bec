/* Places in a picture as people type them: "10,20 50%,0". A picture's corner is (0, 0). */
#pragma once

#include "base/base.h"

/* Reads exactly `count` points. Percentages are of `size`. */
gboolean gpubox_points_parse(const char *text, int count, const int32_t size[2],
                             double (*points)[2], GError **error);

/* GpuboxCheckFunc for one point, and for four. */
gboolean gpubox_point_check(const char *text, GError **error);
gboolean gpubox_corners_check(const char *text, GError **error);
