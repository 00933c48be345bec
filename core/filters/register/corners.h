/* A first guess at the motion between two pictures, however they are turned and scaled. */
#pragma once

#include "filters/register/motion.h"
#include "plan/gray.h"

/* The guess has no inliers if there is none. */
gboolean gpubox_corners_guess(const GpuboxCrew *crew, const GpuboxGray *reference,
                              const GpuboxGray *moving, GpuboxMotion *guess);
