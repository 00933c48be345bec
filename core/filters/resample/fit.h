/* The passes that report a fit, and warp by it. */
#pragma once

#include "filters/resample/matrix.h"

/* Reports the fit, which may be NULL, and returns a plane with its GpuboxMap for deskew. */
int gpubox_fit_report(GpuboxPlan *plan, const GpuboxFit *fit);

/* Reports the step's fit and warps by it, with this choice of `edge`. */
gboolean gpubox_fit_add(GpuboxPlan *plan, const GpuboxStep *step, const char *edge, GError **error);
