/* How much of their format's range some pictures' data fills. */
#pragma once

#include "plan/image.h"
#include "plan/plan.h"

/* Gives a power of two, which is 1 for an ordinary picture. It comes from a fixed sample of the
 * pixels, so it is the same for any tiles, region and back end. The pictures have one format. */
gboolean gpubox_data_range_measure(const GpuboxImage *images, size_t count, GpuboxContent *content,
                                   GError **error);
