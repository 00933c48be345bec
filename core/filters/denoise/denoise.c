#include "filters/denoise/bm3d.h"
#include "filters/denoise/pyramid.h"
#include "filters/denoise/survey.h"
#include "filters/point/recolour.h"

static const GpuboxParam level = {
    .name = "noise",
    .label = N_("Noise"),
    .help = N_("The standard deviation of the noise, which is then taken to be the same "
               "everywhere and unrelated between pixels. When left out, the noise is measured by "
               "brightness, colour and grain size, which suits cameras better."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_LEVELS,
    .max = 65535,
    .slider_max = 50,
    .initial = 10,
    .automatic = TRUE,
};

static const GpuboxParam strength = {
    .name = "strength",
    .label = N_("Strength"),
    .help = N_("Below 1, that share of the noise is removed, and the rest stays as grain. Above 1, "
               "the noise is taken to be that many times as strong."),
    .type = GPUBOX_PARAM_REAL,
    .max = 10,
    .slider_max = 3,
    .initial = 1,
};

enum { BEST, FAST };

static const GpuboxParam quality = {
    .name = "quality",
    .label = N_("Quality"),
    .help = N_("Whether to keep the most detail, or to compare fewer patches, in a fraction of the "
               "time."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices =
        (const GpuboxChoice[]){
            [BEST] = {"best", N_("Best")}, [FAST] = {"fast", N_("Fast")}, {NULL, NULL}},
};

/* The first and the second stage at each quality. Coarser scales are always fast. */
static const GpuboxBm3d stages[][2] = {
    [BEST] = {{.step = 5, .radius = 15, .group = 16},
              {.step = 5, .phase = 2, .radius = 15, .group = 32}},
    [FAST] = {{.step = 7, .radius = 5, .group = 8},
              {.step = 6, .phase = 2, .radius = 7, .group = 8}},
};

/* For each stage, luma and chroma. The first is nearly a threshold, and the second nearly Wiener's
 * filter. They were chosen on the same pictures as the constants of noise.c. */
static const GpuboxShrinkage shrinkages[2][2] = {
    {{.own = 0.125f, .group = 0.0325f, .first = 1, .linear = 0.08f, .square = 0.09f, .cube = 1},
     {.own = 0.048f,
      .group = 0.02f,
      .luma = 0.001f,
      .first = 1,
      .linear = 0.02f,
      .square = 0.4f,
      .cube = 1,
      .slope = 0.33f}},
    {{.own = 1, .group = 0.45f, .first = 0.5f, .linear = 1, .square = 0.05f},
     {.own = 1,
      .group = 0.4f,
      .luma = 0.0035f,
      .first = 0.25f,
      .linear = 0.83f,
      .square = 0.05f,
      .slope = 0.7f}},
};

static GpuboxOpponent opponent_space(const GpuboxPlan *plan)
{
    const int colours = gpubox_plan_colours(plan);
    const double per_unit = 255 / (double)gpubox_plan_range(plan);
    GpuboxOpponent space = {.colours = colours,
                            .opaque = plan->format.alpha ? gpubox_plan_range(plan) : 0,
                            .per_unit = (float)per_unit};
    for (int k = 0; k < colours; k++) {
        for (int c = 0; c < colours; c++) {
            double basis = k == 0 ? 1 : G_SQRT2 * cos(G_PI * k * (c + 0.5) / colours);
            /* An exact 0 leaves gray without chroma. */
            basis = fabs(basis) < 1e-9 ? 0 : basis;
            space.to_opponent[k][c] = (float)(basis * per_unit / colours);
            space.from_opponent[c][k] = (float)(basis / per_unit);
        }
    }
    return space;
}

/* Both stages at one scale. Returns their correction. */
static int add_stages(GpuboxPlan *plan, int choice, int scale, int noisy, int noise)
{
    int correction = 0;
    for (int piloted = 0; piloted < 2; piloted++) {
        GpuboxBm3d stage = stages[scale > 0 ? FAST : choice][piloted];
        stage.scale = scale;
        stage.piloted = piloted;
        memcpy(stage.shrinkage, shrinkages[piloted], sizeof stage.shrinkage);
        correction = gpubox_bm3d_add(plan, stage, noisy, noise, correction);
    }
    return correction;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    plan->joins_channels = step->filter->about.name;
    const double amount = gpubox_step_get(step, &strength);
    const GpuboxInk ink = gpubox_ink_begin(plan);
    const GpuboxOpponent space = opponent_space(plan);
    const int picture = plan->current;
    const int noise = gpubox_survey_add(plan, &space,
                                        (GpuboxNoiseRequest){
                                            .level = gpubox_step_get_or(step, &level, NAN),
                                            .factor = amount > 0 ? MAX(amount, 1) : 0,
                                            .linear = plan->format.linear,
                                        });

    const int32_t *size = gpubox_plan_plane(plan, picture)->size;
    const int32_t side = MIN(size[GPUBOX_X], size[GPUBOX_Y]);
    int corrections[GPUBOX_NOISE_SCALES], count = 0;
    int noisy = gpubox_pyramid_add_base(plan, &space, picture, noise);
    for (;; noisy = gpubox_pyramid_add_half(plan, noisy)) {
        corrections[count] =
            add_stages(plan, (int)gpubox_step_get(step, &quality), count, noisy, noise);
        if (++count == GPUBOX_NOISE_SCALES || side >> count < GPUBOX_BM3D_MIN_SIDE)
            break;
    }
    gpubox_pyramid_add_result(plan, &space, picture, corrections, count, MIN(amount, 1));
    gpubox_ink_end(plan, &ink, TRUE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_denoise = {
    .about = {.name = "denoise",
              .label = N_("Denoise"),
              .summary = N_("Remove noise, and keep detail"),
              .help = N_("Measures the picture's noise, and removes it by filtering groups of "
                         "similar patches together (BM3D), at three scales. It handles noise that "
                         "changes with brightness, coarse grain and colour blotches. A clean "
                         "picture stays nearly as it is, and alpha does not change."),
              .flags = GPUBOX_FILTER_REPORTS,
              .category = GPUBOX_CATEGORY_ENHANCE,
              .params = (const GpuboxParam *const[]){&level, &strength, &quality, NULL}},
    .emit = emit,
};
