#include "filters/point/recolour.h"
#include "filters/register/corners.h"
#include "filters/register/patches.h"
#include "filters/resample/fit.h"

static const GpuboxParam model = {
    .name = "model",
    .label = N_("Motion"),
    .help =
        N_("What may differ: the position, also the angle, also the scale, also the slant, or the "
           "point of view. Automatically, it is the simplest that fits."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices =
        (const GpuboxChoice[]){[GPUBOX_MOTION_AUTO] = {"auto", N_("Automatic")},
                               [GPUBOX_MOTION_SHIFT] = {"shift", N_("Shift")},
                               [GPUBOX_MOTION_RIGID] = {"rigid", N_("Shift and turn")},
                               [GPUBOX_MOTION_SIMILAR] = {"similar", N_("Shift, turn and scale")},
                               [GPUBOX_MOTION_AFFINE] = {"affine", N_("Affine")},
                               [GPUBOX_MOTION_PERSPECTIVE] = {"perspective", N_("Perspective")},
                               {NULL, NULL}},
};

/* Of the patches that lie in both pictures: the share that makes a match, and one that leaves no
 * need to search further. */
static const double LEAST_SHARE = 0.12, SURE_SHARE = 0.97;
/* Shares of the picture's size by which the two guesses may be off. */
static const double STILL_DOUBT = 0.04, CORNER_DOUBT = 0.01;
enum { LEAST_PATCHES = 5 };

/* Frames of a burst have hardly moved, which spares the search for corners. */
static gboolean find_motion(const GpuboxFitting *fitting, GpuboxMotion *motion, double *share)
{
    const GpuboxCrew *crew = &fitting->crew;
    const GpuboxGray *first = fitting->reference->gray, *second = fitting->sight->gray;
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

/* Rounds the matrix to what the text holds, so that what is reported is what is applied. A shift
 * within the method's error of whole pixels is taken as that, and then copies them. */
static char *report(GpuboxMotion *motion)
{
    GString *text = g_string_new(NULL);
    const double unit = motion->matrix.m[2][2];
    g_string_printf(text, "{\"model\": \"%s\", \"matrix\": [[", model.choices[motion->model].name);
    for (int i = 0; i < 9; i++) {
        double *value = &motion->matrix.m[i / 3][i % 3];
        char number[G_ASCII_DTOSTR_BUF_SIZE];
        *value /= unit;
        if (motion->model == GPUBOX_MOTION_SHIFT && fabs(*value - round(*value)) < 0.01)
            *value = round(*value);
        const double steps = i >= 6 ? 1e12 : i % 3 == 2 ? 1e3 : 1e8;
        g_ascii_formatd(number, sizeof number, "%.12g", round(*value * steps) / steps + 0.0);
        *value = g_ascii_strtod(number, NULL);
        g_string_append_printf(text, "%s%s", i == 0 ? "" : i % 3 ? ", " : "], [", number);
    }
    return g_string_free(g_string_append(text, "]]}"), FALSE);
}

static gboolean are_equal(const GpuboxGray *a, const GpuboxGray *b)
{
    return a == b || (a->width == b->width && a->height == b->height &&
                      memcmp((const void *)a->at, (const void *)b->at,
                             sizeof(float) * a->width * a->height) == 0);
}

static gboolean fit(const GpuboxStep *step, const GpuboxFitting *fitting, GpuboxFit *fit)
{
    if (fitting->count < 2)
        return gpubox_fail(
            fitting->crew.error, GPUBOX_ERROR_IMAGE,
            _("align needs two pictures or more: a reference, and then those to align to it"));
    GpuboxMotion motion = {(GpuboxMotionModel)gpubox_step_get(step, &model), .matrix = fit->matrix};
    if (are_equal(fitting->reference->gray, fitting->sight->gray)) {
        motion.model = MAX(motion.model, GPUBOX_MOTION_SHIFT);
    } else {
        double share = 0;
        if (!find_motion(fitting, &motion, &share))
            return FALSE;
        if (share < LEAST_SHARE || motion.inliers < LEAST_PATCHES)
            return gpubox_fail(fitting->crew.error, GPUBOX_ERROR_IMAGE,
                               _("align: picture %zu does not match the first; they must show some "
                                 "of the same detail"),
                               fitting->picture + 1);
        fit->moves = TRUE;
    }
    fit->text = report(&motion);
    fit->matrix = motion.matrix;
    if (fitting->may_resize)
        memcpy(fit->size, fitting->reference->size, sizeof fit->size);
    return TRUE;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    gpubox_widen_add(plan, FALSE, TRUE);
    return gpubox_fit_add(plan, step, "transparent", error);
}

const GpuboxFilterClass gpubox_filter_align = {
    .about =
        {.name = "align",
         .label = N_("Align Layers"),
         .category = GPUBOX_CATEGORY_ALIGN,
         .summary = N_("Shift, turn and scale pictures to match a reference"),
         .help = N_(
             "Moves each picture as a whole until it lies on the first, which stays as it is. They "
             "may differ in size and exposure, and what is in only one is ignored. Uncovered "
             "borders are transparent. A picture that does not match is an error."),
         .flags = GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS |
                  GPUBOX_FILTER_MOVES | GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_FITS,
         .params = (const GpuboxParam *const[]){&model, NULL}},
    .emit = emit,
    .fit = fit,
};
