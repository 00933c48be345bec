#include "filters/register/search.h"

#include "filters/register/corners.h"
#include "filters/register/patches.h"

/* Of the patches that lie in both pictures: the share that makes a match, and one that leaves no
 * need to search further. */
static const double LEAST_SHARE = 0.12, SURE_SHARE = 0.97;
/* Shares of the picture's size by which the two guesses may be off. */
static const double STILL_DOUBT = 0.04, CORNER_DOUBT = 0.01;
enum { LEAST_PATCHES = 5 };

/* Frames of a burst have hardly moved, which spares the search for corners. */
static gboolean find_motion(const GpuboxCrew *crew, const GpuboxGray *first,
                            const GpuboxGray *second, GpuboxMotion *motion, double *share)
{
    g_auto(GpuboxHalvings) reference = {0};
    g_auto(GpuboxHalvings) moving = {0};
    const GpuboxMotionModel wanted = motion->model;
    if (!gpubox_halvings_init(&reference, crew, first) ||
        !gpubox_halvings_init(&moving, crew, second) ||
        !gpubox_patches_follow(crew, &reference, &moving, STILL_DOUBT, motion, share))
        return FALSE;
    if (*share >= SURE_SHARE && motion->inliers >= 4 * LEAST_PATCHES)
        return TRUE;

    GpuboxMotion other;
    double other_share = 0;
    if (!gpubox_corners_guess(crew, first, second, &other))
        return FALSE;
    other.model = wanted;
    if (other.inliers > 0 &&
        !gpubox_patches_follow(crew, &reference, &moving, CORNER_DOUBT, &other, &other_share))
        return FALSE;
    if (other_share > *share && other.inliers >= LEAST_PATCHES)
        *motion = other, *share = other_share;
    return TRUE;
}

gboolean gpubox_motion_search(const GpuboxCrew *crew, const GpuboxGray *reference,
                              const GpuboxGray *moving, GpuboxMotion *motion)
{
    double share = 0;
    if (!find_motion(crew, reference, moving, motion, &share))
        return FALSE;
    if (share < LEAST_SHARE || motion->inliers < LEAST_PATCHES)
        motion->inliers = 0;
    return TRUE;
}
