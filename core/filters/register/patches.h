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

typedef struct {
    GpuboxMotion motion;
    double share; /* of the patches in both pictures, those that agree with it */
} GpuboxAgreement;

/* The guess in `fine` may be off by `doubt`, as a share of the reference's size. It receives the
 * outcome on the finest level. If that has less than `least_share`, `coarse` receives the outcome
 * on the finest level on which nearly all patches agree; it has no inliers otherwise. */
gboolean gpubox_patches_follow(const GpuboxCrew *crew, const GpuboxHalvings *reference,
                               const GpuboxHalvings *moving, double doubt, double least_share,
                               GpuboxAgreement *fine, GpuboxAgreement *coarse);
