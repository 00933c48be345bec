/* Tells ink from paper, with no parameter. */
#pragma once

#include "plan/plan.h"

/* Makes the current picture black and white, and leaves its alpha alone. */
void gpubox_binarize_add(GpuboxPlan *plan);
