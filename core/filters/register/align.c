#include "filters/point/recolour.h"
#include "filters/register/search.h"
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

static gboolean refuse_mismatch(const GpuboxFitting *fitting)
{
    const size_t number = fitting->picture + 1;
    g_autofree char *picture = fitting->name ? g_strdup_printf("%zu (%s)", number, fitting->name)
                                             : g_strdup_printf("%zu", number);
    return gpubox_fail(
        fitting->crew.error, GPUBOX_ERROR_IMAGE,
        _("align: picture %s does not match the first; they must show some of the same detail"),
        picture);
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
        if (!gpubox_motion_search(&fitting->crew, fitting->reference->gray, fitting->sight->gray,
                                  &motion))
            return FALSE;
        if (motion.inliers == 0)
            return refuse_mismatch(fitting);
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
