/* Sharpens a guess at the motion between two pictures, by following patches from coarse to fine. */
#pragma once

#include "filters/register/motion.h"
#include "plan/gray.h"

enum { GPUBOX_PATCH_LEVELS = 24 };

/* Level i is halved i times. The first is borrowed. */
typedef struct {
    const GpuboxGray *levels[GPUBOX_PATCH_LEVELS];
    int count;
} GpuboxHalvings;

gboolean gpubox_halvings_init(GpuboxHalvings *halvings, const GpuboxCrew *crew,
                              const GpuboxGray *gray);
void gpubox_halvings_clear(GpuboxHalvings *halvings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuboxHalvings, gpubox_halvings_clear)

/* The guess in `motion` may be off by `doubt`, as a share of the reference's size. `share` receives
 * the share of the patches in both pictures that agree with the outcome. */
gboolean gpubox_patches_follow(const GpuboxCrew *crew, const GpuboxHalvings *reference,
                               const GpuboxHalvings *moving, double doubt, GpuboxMotion *motion,
                               double *share);
