/* zoom-blur and spin-blur, which differ only in the path that a pixel takes about the centre. */
#include "filters/blur/radial.h"

static const GpuboxParam amount = {
    .name = "amount",
    .label = N_("Amount"),
    .help = N_("How much the picture grows during the zoom."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PERCENT,
    .max = 400,
    .slider_max = 100,
    .initial = 10,
};

static const GpuboxParam angle = {
    .name = "angle",
    .label = N_("Angle"),
    .help = N_("How far the picture turns, half of it each way."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .max = 360,
    .slider_max = 90,
    .initial = 5,
};

#define CENTRE(name_, label_, help_)                                                               \
    {                                                                                              \
        .name = (name_), .label = (label_), .help = (help_), .type = GPUBOX_PARAM_REAL,            \
        .unit = GPUBOX_UNIT_PERCENT, .min = -100, .max = 200, .slider_max = 100, .initial = 50     \
    }

static const GpuboxParam centre[GPUBOX_AXES] = {
    CENTRE("x", N_("Centre X"), N_("The centre's place, as a share of the width from the left.")),
    CENTRE("y", N_("Centre Y"), N_("The centre's place, as a share of the height from the top.")),
};

static gboolean add_sweep(GpuboxPlan *plan, const GpuboxStep *step, GpuboxSweep sweep,
                          GError **error)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        sweep.centre[axis] = gpubox_step_get(step, &centre[axis]) * size[axis] / 100 - 0.5;
    return gpubox_radial_add(plan, step, sweep, error);
}

static gboolean emit_zoom(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const double growth = -log1p(gpubox_step_get(step, &amount) / 100);
    return add_sweep(plan, step, (GpuboxSweep){.growth = growth}, error);
}

static gboolean emit_spin(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const double turn = gpubox_step_get(step, &angle) * G_PI / 180;
    return add_sweep(plan, step, (GpuboxSweep){.turn = turn, .start = -0.5}, error);
}

const GpuboxFilterClass gpubox_filter_zoom_blur = {
    .about = {.name = "zoom-blur",
              .label = N_("Zoom Motion Blur"),
              .summary = N_("Blur outwards from a centre, as a zooming lens does"),
              .help = N_("Averages the picture while it grows steadily about a centre, with colour "
                         "weighted by alpha. The steps are at most half a pixel, so streaks show "
                         "no ghosts. No corner may move by more than 65536 pixels."),
              .category = GPUBOX_CATEGORY_BLUR,
              .params =
                  (const GpuboxParam *const[]){&amount, &centre[GPUBOX_X], &centre[GPUBOX_Y],
                                               &gpubox_param_edge, &gpubox_param_light, NULL}},
    .emit = emit_zoom,
};

const GpuboxFilterClass gpubox_filter_spin_blur = {
    .about = {.name = "spin-blur",
              .label = N_("Circular Motion Blur"),
              .summary = N_("Blur round a centre, as a turning camera does"),
              .help = N_("Averages the picture while it turns about a centre, with colour weighted "
                         "by alpha. The steps are at most half a pixel, so streaks show no ghosts. "
                         "No corner may move by more than 65536 pixels."),
              .category = GPUBOX_CATEGORY_BLUR,
              .params =
                  (const GpuboxParam *const[]){&angle, &centre[GPUBOX_X], &centre[GPUBOX_Y],
                                               &gpubox_param_edge, &gpubox_param_light, NULL}},
    .emit = emit_spin,
};
