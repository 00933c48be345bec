#include "filters/register/search.h"

#include "filters/register/corners.h"
#include "filters/register/patches.h"

/* Of the patches that lie in both pictures: the share that makes a match, and one that leaves no
 * need to search further. */
static const double LEAST_SHARE = 0.12, SURE_SHARE = 0.97;
/* Shares of the picture's size by which the two guesses may be off. */
static const double STILL_DOUBT = 0.04, CORNER_DOUBT = 0.01;
enum { LEAST_PATCHES = 5 };

static gboolean is_match(const GpuboxAgreement *agreement)
{
    return agreement->share >= LEAST_SHARE && agreement->motion.inliers >= LEAST_PATCHES;
}

static void keep_better(GpuboxAgreement *best, const GpuboxAgreement *other)
{
    if (other->share > best->share && other->motion.inliers >= LEAST_PATCHES)
        *best = *other;
}

/* Frames of a burst have hardly moved, which spares the search for corners. */
static gboolean find_motion(const GpuboxCrew *crew, const GpuboxGray *first,
                            const GpuboxGray *second, GpuboxAgreement *fine,
                            GpuboxAgreement *coarse)
{
    g_auto(GpuboxHalvings) reference = {0};
    g_auto(GpuboxHalvings) moving = {0};
    const GpuboxMotionModel wanted = fine->motion.model;
    if (!gpubox_halvings_init(&reference, crew, first) ||
        !gpubox_halvings_init(&moving, crew, second) ||
        !gpubox_patches_follow(crew, &reference, &moving, STILL_DOUBT, LEAST_SHARE, fine, coarse))
        return FALSE;
    if (fine->share >= SURE_SHARE && fine->motion.inliers >= 4 * LEAST_PATCHES)
        return TRUE;

    GpuboxAgreement other = {0}, other_coarse = {0};
    if (!gpubox_corners_guess(crew, first, second, &other.motion))
        return FALSE;
    other.motion.model = wanted;
    if (other.motion.inliers > 0 && !gpubox_patches_follow(crew, &reference, &moving, CORNER_DOUBT,
                                                           LEAST_SHARE, &other, &other_coarse))
        return FALSE;
    keep_better(fine, &other);
    keep_better(coarse, &other_coarse);
    return TRUE;
}

/* Pictures that differ in focus share no fine detail, so a coarse level has to do. */
gboolean gpubox_motion_search(const GpuboxCrew *crew, const GpuboxGray *reference,
                              const GpuboxGray *moving, GpuboxMotion *motion)
{
    GpuboxAgreement fine = {.motion = *motion}, coarse = {0};
    if (!find_motion(crew, reference, moving, &fine, &coarse))
        return FALSE;
    *motion = !is_match(&fine) && is_match(&coarse) ? coarse.motion : fine.motion;
    if (!is_match(&fine) && !is_match(&coarse))
        motion->inliers = 0;
    return TRUE;
}
