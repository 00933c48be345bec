/* Keeps the colour of wholly transparent pixels out of a filter that cannot weight it by alpha. */
#pragma once

#include "filters/common/window.h"

/* These bracket a pass that ranks each channel in a window of these radii, with the step's edge.
 * Before it, each wholly transparent pixel takes the colour of the nearest visible one, much as a
 * clamped edge continues the picture. So a cut-out is ranked among its own colours. For the
 * greatest value, 0 does that exactly: say so with `takes_greatest`.
 *
 * They add nothing for a picture without such pixels. Give the first call's result to the second.
 */
int32_t gpubox_bleed_begin(GpuboxPlan *plan, const GpuboxStep *step, int32_t radius_x,
                           int32_t radius_y, gboolean takes_greatest);
void gpubox_bleed_end(GpuboxPlan *plan, int32_t margin);
