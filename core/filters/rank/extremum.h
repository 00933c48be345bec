/* The greatest or the least sample under a shape of any size, in a time that grows with its outline
 * and not with its area. */
#pragma once

#include "filters/common/kernel.h"
#include "filters/common/window.h"

/* The shape is the grid's cells that are not 0, of which there is at least one. Channels are
 * independent, and the step gives the edge. */
void gpubox_extremum_add(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxKernelGrid *shape,
                         gboolean takes_least);
