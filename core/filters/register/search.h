/* Finds the one motion that lays a gray picture over another. */
#pragma once

#include "filters/register/motion.h"

/* `motion` comes with the model that is wanted. It ends without inliers if nothing matches. */
gboolean gpubox_motion_search(const GpuboxCrew *crew, const GpuboxGray *reference,
                              const GpuboxGray *moving, GpuboxMotion *motion);
