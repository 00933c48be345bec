/* Tells a tile of a floor, a wall or a table from a sheet. The pictures hold logarithms. */
#pragma once

#include "plan/gray.h"

/* Whether the outline's sides go on past its corners, as joints do. */
gboolean gpubox_tiling_holds(const GpuboxGray *logs, const double (*corners)[2]);

/* Whether there are marks inside it, other than joints. In `closed`, strokes are closed over. */
gboolean gpubox_tiling_is_written(const GpuboxGray *logs, const GpuboxGray *closed,
                                  const double (*corners)[2]);
