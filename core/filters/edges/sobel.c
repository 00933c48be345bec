#include "filters/common/classes.h"
#include "filters/common/window.h"
#include "filters/edges/paint.h"
#include "filters/point/recolour.h"
#include "kernels/edges/gradient.h"
#include "plan/content.h"

static const GpuboxParam output = {
    .name = "output",
    .label = N_("Output"),
    .help =
        N_("What to show of the gradient. A step from black to white has a magnitude of white. "
           "Its x and y parts are mid-gray when they are zero. Its direction goes from black to "
           "white as it turns clockwise from pointing right."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_SOBEL_MAGNITUDE] = {"magnitude", N_("Magnitude")},
                                      [GPUBOX_SOBEL_X] = {"x", N_("Horizontal")},
                                      [GPUBOX_SOBEL_Y] = {"y", N_("Vertical")},
                                      [GPUBOX_SOBEL_DIRECTION] = {"direction", N_("Direction")},
                                      {NULL, NULL}},
};

static const GpuboxParam gain = {
    .name = "gain",
    .label = N_("Gain"),
    .help = N_("Multiplies the gradient, to bring out faint edges."),
    .type = GPUBOX_PARAM_REAL,
    .max = 1000,
    .slider_max = 10,
    .initial = 1,
    .needs = "output!=direction",
};

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxSobelArgs args = {
        work->source, *target, *GPUBOX_SETTINGS(GpuboxSobel, work),
        (int32_t)gpubox_ceil_div((int64_t)target->width * target->channels, GPUBOX_SOBEL_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_SOBEL_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_SOBEL_ROWS), &args,
                         error, "edges/gradient", "sobel");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, sobel);
static const GpuboxPassClass sobel_pass = {.cpu = sobel_cpu, .launch = launch};

/* What the operator gives for a step of 1. */
static const double STEP_RESPONSE = 4;

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const float range = gpubox_plan_range(plan);
    const GpuboxInk ink = gpubox_ink_begin(plan);
    GpuboxPass pass = gpubox_window_pass(plan, step, &sobel_pass);
    GpuboxSobel sobel = {.colours = gpubox_plan_colours(plan),
                         .output = (int32_t)gpubox_step_get(step, &output),
                         .gain = (float)(gpubox_step_get(step, &gain) / STEP_RESPONSE),
                         .limit = gpubox_plan_limit(plan),
                         .on_paper = gpubox_step_get(step, &gpubox_param_paper) != 0,
                         .keeps_alpha = gpubox_paint_keeps_alpha(plan, step)};
    if (sobel.output == GPUBOX_SOBEL_DIRECTION) {
        sobel.gain = range;
        gpubox_plan_repaint(plan);
    } else if (sobel.output != GPUBOX_SOBEL_MAGNITUDE) {
        sobel.gain /= 2;
        sobel.offset = range / 2;
    }
    pass.source.reach[GPUBOX_X] = pass.source.reach[GPUBOX_Y] =
        gpubox_reach_window(1, gpubox_window_edge(step));
    pass.settings = GPUBOX_KEEP(plan, sobel);
    pass.weigh = gpubox_window_weighting(plan);
    pass.cpu_cost = 3;
    pass.gpu_cost = 0.005;
    gpubox_plan_add(plan, pass);
    gpubox_ink_end(plan, &ink, FALSE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_sobel = {
    .about = {.name = "sobel",
              .label = N_("Sobel Gradient"),
              .category = GPUBOX_CATEGORY_FIND,
              .summary = N_("Show how steeply each colour changes"),
              .help = N_("Applies the 3 by 3 Sobel operator to each colour channel of the picture, "
                         "as it looks over white paper."),
              .params = (const GpuboxParam *const[]){&output, &gain, &gpubox_param_edge,
                                                     &gpubox_param_edges_alpha, &gpubox_param_paper,
                                                     NULL}},
    .emit = emit,
};
