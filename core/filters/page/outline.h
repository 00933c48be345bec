/* Whether an outline is that of a sheet. */
#pragma once

#include "plan/gray.h"

/* Both pictures hold logarithms, and `closed` is `logs` with its strokes closed over. The corners
 * run clockwise. */
gboolean gpubox_outline_is_sheet(const GpuboxGray *logs, const GpuboxGray *closed,
                                 const double (*corners)[2]);
