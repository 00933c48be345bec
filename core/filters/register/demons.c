#include "filters/common/window.h"
#include "filters/register/demons_analysis.h"

static const GpuboxParam iterations = {
    .name = "iterations",
    .label = N_("Iterations"),
    .help = N_("Iterations on each level. When left out, a level ends once its field has settled."),
    .type = GPUBOX_PARAM_INT,
    .max = 10000,
    .slider_max = 200,
    .initial = 50,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam levels = {
    .name = "levels",
    .label = N_("Resolution levels"),
    .help = N_("How many sizes to work at, each half of the next. Every level doubles the shift "
               "that can be found."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = GPUBOX_MAX_LEVELS,
    .slider_min = 1,
    .slider_max = 10,
    .initial = 5,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

/* The widest kernel that GPUBOX_DEMONS_MAX_RADIUS does not cut short. */
enum { MAX_SIGMA = 16 };

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Stiffness"),
    .help = N_("The Gaussian that smooths the field in each iteration. More resists noise; less "
               "follows finer motion."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = MAX_SIGMA,
    .slider_max = 8,
    .initial = 2,
};

static const GpuboxParam update_sigma = {
    .name = "update-sigma",
    .label = N_("Viscosity"),
    .help = N_("The Gaussian that smooths each iteration's change to the field."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = MAX_SIGMA,
    .slider_max = 8,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam match = {
    .name = "match",
    .label = N_("Match brightness"),
    .help = N_("How a difference in exposure is made up for while comparing. Local contrast also "
               "copes with uneven light. The aligned picture keeps its own brightness."),
    .type = GPUBOX_PARAM_CHOICE,
    .initial = GPUBOX_MATCH_LOCAL,
    .choices = (const GpuboxChoice[]){[GPUBOX_MATCH_NONE] = {"none", N_("None")},
                                      [GPUBOX_MATCH_LINEAR] = {"linear", N_("Linear")},
                                      [GPUBOX_MATCH_HISTOGRAM] = {"histogram", N_("Histogram")},
                                      [GPUBOX_MATCH_LOCAL] = {"local", N_("Local contrast")},
                                      {NULL, NULL}},
};

static const GpuboxParam variant = {
    .name = "variant",
    .label = N_("Variant"),
    .help = N_("Classic follows the gradient of the reference, and symmetric that of both "
               "pictures. Diffeomorphic is symmetric, and never folds the picture."),
    .type = GPUBOX_PARAM_CHOICE,
    .initial = GPUBOX_VARIANT_SYMMETRIC,
    .choices = (const GpuboxChoice[]){[GPUBOX_VARIANT_CLASSIC] = {"classic", N_("Classic")},
                                      [GPUBOX_VARIANT_SYMMETRIC] = {"symmetric", N_("Symmetric")},
                                      [GPUBOX_VARIANT_DIFFEOMORPHIC] = {"diffeomorphic",
                                                                        N_("Diffeomorphic")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam volume = {
    .name = "volume",
    .label = N_("Volumes"),
    .help = N_("Takes the first half of the pictures as the slices of a reference volume, and "
               "aligns the second half to it in three dimensions."),
    .type = GPUBOX_PARAM_BOOL,
    .max = 1,
    .volumetric = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam output = {
    .name = "output",
    .label = N_("Output"),
    .help = N_("The aligned picture; the field, with hue for direction and saturation for length; "
               "the difference in brightness that is left; or a grid, warped like the picture."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices =
        (const GpuboxChoice[]){[GPUBOX_DEMONS_SHOW_WARPED] = {"warped", N_("Aligned picture")},
                               [GPUBOX_DEMONS_SHOW_FIELD] = {"field", N_("Field")},
                               [GPUBOX_DEMONS_SHOW_DIFFERENCE] = {"difference", N_("Difference")},
                               [GPUBOX_DEMONS_SHOW_GRID] = {"grid", N_("Grid")},
                               {NULL, NULL}},
};

static const GpuboxParam interpolation = {
    .name = "interpolation",
    .label = N_("Interpolation"),
    .help =
        N_("How the aligned picture is resampled. Cubic is sharper; nearest makes no new values."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_RESAMPLE_LINEAR] = {"linear", N_("Linear")},
                                      [GPUBOX_RESAMPLE_CUBIC] = {"cubic", N_("Cubic")},
                                      [GPUBOX_RESAMPLE_NEAREST] = {"nearest", N_("Nearest")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam noise = {
    .name = "noise",
    .label = N_("Noise"),
    .help = N_("Gradients weaker than this, in brightness per pixel, move the picture less. When "
               "left out, it is measured, or 0 for the classic variant."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 255,
    .slider_max = 20,
    .initial = 2,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam spacing_z = {
    .name = "spacing-z",
    .label = N_("Slice spacing"),
    .help = N_("For volumes: the distance from one slice to the next."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 0.01,
    .max = 100,
    .slider_min = 0.5,
    .slider_max = 10,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "volume=true",
};

static const GpuboxParam field_range = {
    .name = "field-range",
    .label = N_("Field range"),
    .help = N_("The shift that the field shows in full colour. When left out, it is about the "
               "longest one found."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 0.01,
    .max = 100000,
    .slider_min = 1,
    .slider_max = 50,
    .initial = 10,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "output=field",
};

static const GpuboxParam grid_spacing = {
    .name = "grid-spacing",
    .label = N_("Grid spacing"),
    .help = N_("The distance between the grid's lines."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 2,
    .max = 10000,
    .slider_min = 4,
    .slider_max = 100,
    .initial = 16,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "output=grid",
};

static const GpuboxParam robust = {
    .name = "robust",
    .label = N_("Try again if it fits badly"),
    .help =
        N_("Starts again from the turn, scale or shift of the whole picture, and leaves out what "
           "is in only one picture. When left out, it is on unless the levels are given."),
    .type = GPUBOX_PARAM_BOOL,
    .max = 1,
    .initial = TRUE,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "volume=false",
};

static const GpuboxParam keep_reference = {
    .name = "keep-reference",
    .label = N_("Keep the reference"),
    .help = N_("The reference stays in the list, as after align."),
    .type = GPUBOX_PARAM_BOOL,
    .max = 1,
    .tier = GPUBOX_TIER_SCRIPT,
    .needs = "volume=false",
};

static gboolean check_stack(const GpuboxPlane *stack, gboolean is_volume, GError **error)
{
    const int32_t *size = stack->size, count = size[GPUBOX_Z];
    if (count < 2)
        return gpubox_fail(
            error, GPUBOX_ERROR_IMAGE,
            _("demons needs two pictures or more: a reference, and then those to align to it"));
    if (is_volume && count % 2 != 0)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("demons: volume=true needs an even number of pictures, the "
                             "reference's slices and then as many to align, but there are %d"),
                           count);
    /* Only a volumetric filter in the chain makes a stack of more than a pair. */
    if (!is_volume && count > 2)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("demons: another filter takes all the pictures together; give demons "
                             "volume=true, or run the two in separate chains"));
    const int32_t depth = count / 2;
    if ((double)size[GPUBOX_X] * size[GPUBOX_Y] * depth > 1 << 30)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("demons: %dx%dx%d pixels are too many; up to 2^30 will do"),
                           size[GPUBOX_X], size[GPUBOX_Y], depth);
    return TRUE;
}

/* Rec. 709 luma. Each ink takes away its colour's share, and black takes all; bands count alike. */
static GpuboxDemonsGray describe_gray(const GpuboxPlan *plan)
{
    static const double luma[] = {0.2126, 0.7152, 0.0722, 1};
    const GpuboxModel model = plan->format.model;
    const double range = gpubox_plan_range(plan);
    GpuboxDemonsGray gray = {.colours = gpubox_plan_colours(plan),
                             .offset = model == GPUBOX_MODEL_CMYK ? 255 : 0,
                             .weighting = gpubox_window_weighting(plan)};
    for (int c = 0; c < gray.colours; c++) {
        const double share = model == GPUBOX_MODEL_RGB    ? luma[c]
                             : model == GPUBOX_MODEL_CMYK ? -luma[c]
                                                          : 1.0 / gray.colours;
        gray.weights[c] = (float)(share * 255 / range);
    }
    return gray;
}

static void describe_output(GpuboxPlan *plan, const GpuboxStep *step, GpuboxDemonsAnalysis *s)
{
    s->resample = (GpuboxDemonsResample){.method = (int32_t)gpubox_step_get(step, &interpolation),
                                         .weighting = gpubox_window_weighting(plan),
                                         .limit = gpubox_plan_limit(plan)};
    s->draw = (GpuboxDemonsDraw){.show = (GpuboxDemonsShow)gpubox_step_get(step, &output),
                                 .inverse_range =
                                     (float)(1 / gpubox_step_get_or(step, &field_range, INFINITY)),
                                 .spacing = (int32_t)gpubox_step_get(step, &grid_spacing)};
    if (s->draw.show == GPUBOX_DEMONS_SHOW_FIELD) {
        plan->format.model = GPUBOX_MODEL_RGB;
        plan->format.channels = 3;
        plan->format.alpha = FALSE;
    }
    gpubox_plan_colour(plan, FALSE, s->draw.black);
    gpubox_plan_colour(plan, TRUE, s->draw.white);
    s->output_type = plan->is_last ? (int32_t)plan->format.sample : GPUBOX_F32;
    s->output_channels = plan->format.channels;
    s->format = (GpuboxTextFormat)gpubox_step_get(step, &gpubox_param_result_format);
}

/* The time of an iteration, as a multiple of the plainest one's. */
static double iteration_cost(const GpuboxAlignPlan *align, gboolean is_volume)
{
    const double cost = 1 + align->sigma / 8 +
                        (align->update_sigma > 0 ? 1 + align->update_sigma / 8 : 0) +
                        (align->variant == GPUBOX_VARIANT_DIFFEOMORPHIC ? 1.5 : 0);
    return is_volume ? 3 * cost : cost;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const GpuboxPlane stack = *gpubox_plan_plane(plan, plan->current);
    const gboolean is_volume = gpubox_step_get(step, &volume) != 0;
    plan->joins_channels = step->filter->about.name;
    if (!check_stack(&stack, is_volume, error))
        return FALSE;

    const int32_t depth = stack.size[GPUBOX_Z] / 2;
    const GpuboxVariant kind = (GpuboxVariant)gpubox_step_get(step, &variant);
    GpuboxDemonsAnalysis s = {
        .align = {.variant = kind,
                  .match = (GpuboxMatch)gpubox_step_get(step, &match),
                  .iterations = (int)gpubox_step_get_or(step, &iterations, -1),
                  .sigma = gpubox_step_get(step, &sigma),
                  .update_sigma = gpubox_step_get(step, &update_sigma),
                  .noise =
                      gpubox_step_get_or(step, &noise, kind == GPUBOX_VARIANT_CLASSIC ? 0 : -1),
                  .robust = gpubox_step_get_or(step, &robust,
                                               gpubox_step_get_or(step, &levels, 0) == 0) != 0,
                  .keeps_reference = gpubox_step_get(step, &keep_reference) != 0},
        .gray = describe_gray(plan)};
    describe_output(plan, step, &s);

    GpuboxAnalysisPass pass = {
        .run = gpubox_demons_analysis, .inputs = {plan->current}, .input_count = 1, .joint = TRUE};
    const GpuboxLevel full = {
        .grid = {{stack.size[GPUBOX_X], stack.size[GPUBOX_Y], depth}, is_volume ? 3 : 2},
        .spacing_z = gpubox_step_get(step, &spacing_z)};
    s.align.pyramid = gpubox_pyramid_claim(&pass, full, (int)gpubox_step_get_or(step, &levels, 0));
    gpubox_align_claim(&s.align, &pass);
    /* For each sample of the whole stack. */
    const double steps =
        gpubox_align_estimate(&s.align) * iteration_cost(&s.align, is_volume) / 2 / stack.channels;
    pass.cpu_cost = 6 * steps;
    pass.gpu_cost = 0.015 * steps;
    pass.settings = GPUBOX_KEEP(plan, s);

    plan->current = gpubox_plan_add_analysis(plan, &pass, 0);
    *gpubox_plan_plane(plan, plan->current) =
        (GpuboxPlane){.size = {stack.size[GPUBOX_X], stack.size[GPUBOX_Y], depth},
                      .type = s.output_type,
                      .channels = s.output_channels,
                      .whole = TRUE};
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_demons = {
    .about =
        {.name = "demons",
         .label = N_("Warp to Match"),
         .category = GPUBOX_CATEGORY_ALIGN,
         .summary = N_("Align pictures to a reference, pixel by pixel"),
         .help =
             N_("Finds the smooth deformation that lays each further picture over the "
                "first, by the Demons method, and warps it so. The pictures must have one "
                "size. What is in only one of them, or is transparent, follows its surroundings."),
         .flags = GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS |
                  GPUBOX_FILTER_MOVES,
         .params =
             (const GpuboxParam *const[]){&iterations, &levels, &sigma, &update_sigma, &match,
                                          &variant, &volume, &output, &gpubox_param_result_format,
                                          &interpolation, &noise, &spacing_z, &field_range,
                                          &grid_spacing, &robust, &keep_reference, NULL}},
    .keeps_reference = &keep_reference,
    .emit = emit,
};
