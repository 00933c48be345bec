/* What lies around a sheet, such as a table or a scanner's lid, is no writing however dark it is.
 */
#pragma once

#include "kernels/common/mask.h"
#include "plan/gray.h"

/* Takes a surround out of the mask of a page's ink, whose strokes are so many pixels wide. */
gboolean gpubox_surround_clear(const GpuboxCrew *crew, const GpuboxMask *ink, double stroke);
