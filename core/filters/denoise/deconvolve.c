#include "filters/blur/gaussian_sampled.h"
#include "filters/common/classes.h"
#include "filters/denoise/softness.h"
#include "filters/point/recolour.h"
#include "filters/rank/bleed.h"
#include "filters/rank/extremum.h"

static const GpuboxParam sigma = {
    .name = "sigma",
    .label = N_("Blur radius"),
    .help = N_("The standard deviation of the blur to undo. When it is left out, it is measured on "
               "the sharper edges, up to 2.4."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 10,
    .slider_max = 4,
    .initial = 1,
    .automatic = TRUE,
};

static const GpuboxParam iterations = {
    .name = "iterations",
    .label = N_("Iterations"),
    .help = N_("More bring back finer detail, and take longer."),
    .type = GPUBOX_PARAM_INT,
    .max = 200,
    .slider_max = 60,
    .initial = 20,
};

static const GpuboxParam sigma_z = {
    .name = "sigma-z",
    .label = N_("Size across slices"),
    .help = N_("The standard deviation through the list of pictures. Above 0, they are the slices "
               "of one volume."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 10,
    .slider_max = 4,
    .volumetric = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam damping = {
    .name = "damping",
    .label = N_("Damping"),
    .help = N_("Holds back changes below this many times what the picture's noise would make. 0 is "
               "the plain method, which also lets edges have halos."),
    .type = GPUBOX_PARAM_REAL,
    .max = 100,
    .slider_max = 10,
    .initial = 2,
};

static gboolean launch_iteration(GpuboxStream *stream, const GpuboxWork *work, GpuboxLucyArgs *args,
                                 GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(stream, &kernel, GPUBOX_LUCY_MARCH_THREADS, error, "denoise/lucy",
                           "iterate_%d", target->channels))
        return FALSE;
    kernel.slices = work->slices;
    args->strip_width = GPUBOX_LUCY_MARCH_THREADS / target->channels - 4 * args->lucy.reach;
    args->strips = (int32_t)gpubox_ceil_div(target->width, args->strip_width);
    args->block_rows = gpubox_kernel_block_rows(&kernel, args->strips, target->height,
                                                GPUBOX_LUCY_BATCH, GPUBOX_LUCY_MARCH_ROWS);
    return gpubox_kernel_launch(stream, &kernel,
                                args->strips * gpubox_ceil_div(target->height, args->block_rows),
                                args, error);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxLucy *lucy = work->settings;
    GpuboxLucyArgs args = {.source = work->source,
                           .sides = {work->sides[0], work->sides[1]},
                           .target = *target,
                           .lucy = *lucy};
    if (lucy->mode == GPUBOX_LUCY_ITERATE)
        return launch_iteration(stream, work, &args, error);
    args.strip_width = GPUBOX_LUCY_THREADS / target->channels - 2 * lucy->reach;
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.strip_width);
    const int64_t blocks = args.strips * gpubox_ceil_div(target->height, GPUBOX_LUCY_ROWS);
    if (lucy->mode > GPUBOX_LUCY_UPDATE)
        return gpubox_launch(stream, work, GPUBOX_LUCY_THREADS, blocks, &args, error,
                             "denoise/lucy", "other");
    return gpubox_launch(stream, work, GPUBOX_LUCY_THREADS, blocks, &args, error, "denoise/lucy",
                         "half_step_%d", lucy->reach);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, lucy);
static const GpuboxPassClass lucy_pass = {
    .cpu = lucy_cpu, .launch = launch, .batches_slices = TRUE};

/* Adds a pass of the current plane, and returns its target. A side may be -1. */
static int add_pass(GpuboxPlan *plan, int32_t mode, int32_t reach, int first, int second)
{
    const GpuboxLucy lucy = {mode, reach, gpubox_plan_colours(plan),
                             1e-9f * gpubox_plan_range(plan), gpubox_plan_limit(plan)};
    const GpuboxReach window = gpubox_reach_window(reach, GPUBOX_EDGE_MIRROR);
    GpuboxPass pass = {.type = &lucy_pass,
                       .settings = GPUBOX_KEEP(plan, lucy),
                       .source.reach = {window, window},
                       .sides = {{.plane = MAX(first, 0)}, {.plane = MAX(second, 0)}},
                       .side_count = (first >= 0) + (second >= 0),
                       .cpu_cost = 1.5 + 0.15 * reach,
                       .gpu_cost = 0.004 + 0.0002 * reach};
    if (mode == GPUBOX_LUCY_ITERATE) {
        for (int axis = 0; axis < GPUBOX_AXES; axis++) {
            pass.source.reach[axis] = gpubox_reach_window(2 * reach, GPUBOX_EDGE_MIRROR);
            pass.sides[0].reach[axis] = window;
        }
        pass.gpu_cost *= 1.5;
    }
    if (mode <= GPUBOX_LUCY_UPDATE)
        pass.sides[1] = gpubox_input_whole(second, GPUBOX_EDGE_CLAMP);
    gpubox_plan_add(plan, pass);
    return plan->current;
}

/* The pass itself blurs within a slice, as far as it reaches. */
static void add_half_step(GpuboxPlan *plan, int32_t mode, const double *sigmas, int other,
                          int tuning)
{
    const int32_t radius = gpubox_lucy_radius(sigmas[GPUBOX_X]);
    const double through[] = {0, sigmas[GPUBOX_Z]};
    if (gpubox_blur_has_effect(through, GPUBOX_BLUR_FULL)) {
        const int along_z = gpubox_plan_begin_along_z(plan);
        gpubox_blur_add(plan, NULL, through, GPUBOX_BLUR_FULL);
        gpubox_plan_end_along_z(plan, along_z);
    }
    if (radius > GPUBOX_LUCY_MAX_RADIUS)
        gpubox_blur_add(plan, NULL, sigmas, GPUBOX_BLUR_FULL);
    add_pass(plan, mode, radius > GPUBOX_LUCY_MAX_RADIUS ? 0 : (int32_t)gpubox_round_up(radius, 4),
             other, tuning);
}

/* A GPU waits for memory, and so makes an iteration one pass where it can. */
static void add_iteration(GpuboxPlan *plan, const double *sigmas, int picture, int tuning)
{
    const int32_t reach = (int32_t)gpubox_round_up(gpubox_lucy_radius(sigmas[GPUBOX_X]), 4);
    const gboolean suits = sigmas[GPUBOX_Z] == 0 && reach > 0 && reach <= GPUBOX_LUCY_MAX_ITERATED;
    const int estimate = plan->current;
    plan->differs_on_cpu |= suits;
    if (suits && !plan->is_for_cpu) {
        add_pass(plan, GPUBOX_LUCY_ITERATE, reach, picture, tuning);
        return;
    }
    add_half_step(plan, GPUBOX_LUCY_COMPARE, sigmas, picture, tuning);
    add_half_step(plan, GPUBOX_LUCY_UPDATE, sigmas, estimate, tuning);
}

static int add_extremum(GpuboxPlan *plan, int source, const GpuboxKernelGrid *square,
                        gboolean is_least)
{
    plan->current = source;
    gpubox_extremum_add(plan, NULL, square, is_least);
    return plan->current;
}

static gboolean add_halo_limit(GpuboxPlan *plan, int picture, double widest, GError **error)
{
    const double side = 2 * ceil(2 * widest) + 1;
    g_autofree GpuboxKernelGrid *square = gpubox_grid_new(side, side, error);
    if (!square)
        return FALSE;
    for (int32_t i = 0; i < gpubox_grid_count(square); i++)
        square->cells[i] = 1;
    const int estimate = plan->current;
    const int extremes[] = {add_extremum(plan, picture, square, FALSE),
                            add_extremum(plan, picture, square, TRUE)};
    int bounds[2];
    for (int is_least = 0; is_least < 2; is_least++) {
        const int smoothed = add_extremum(plan, extremes[!is_least], square, is_least);
        plan->current = picture;
        bounds[is_least] = add_pass(plan, GPUBOX_LUCY_BOUND, 0, extremes[is_least], smoothed);
    }
    plan->current = estimate;
    add_pass(plan, GPUBOX_LUCY_CLAMP, 0, bounds[FALSE], bounds[TRUE]);
    return TRUE;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const GpuboxLucyRequest request = {gpubox_step_get_or(step, &sigma, NAN),
                                       gpubox_step_get(step, &sigma_z),
                                       gpubox_step_get(step, &damping)};
    const double widest = isnan(request.sigma) ? GPUBOX_MOST_MEASURED_SIGMA : request.sigma;
    const double sigmas[] = {widest, widest, request.sigma_z};
    plan->joins_channels = "deconvolve";
    const GpuboxInk ink = gpubox_ink_begin(plan);
    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    const int tuning = gpubox_softness_add(plan, request);
    gpubox_bleed_begin(plan, NULL, gpubox_lucy_radius(widest), gpubox_lucy_radius(widest), FALSE);

    const GpuboxFormat format = plan->format;
    const int with_alpha = plan->current;
    gpubox_drop_alpha_add(plan);
    const int picture = plan->current;
    add_pass(plan, GPUBOX_LUCY_START, 0, -1, -1);
    for (int i = 0; i < (int)gpubox_step_get(step, &iterations); i++)
        add_iteration(plan, sigmas, picture, tuning);
    /* Light that returns from other slices rightly passes what a slice has. */
    if (request.damping > 0 && request.sigma_z == 0 &&
        !add_halo_limit(plan, picture, widest, error))
        return FALSE;
    gpubox_plan_plane(plan, add_pass(plan, GPUBOX_LUCY_END, 0, with_alpha, -1))->channels =
        format.channels;
    plan->format = format;
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    gpubox_ink_end(plan, &ink, TRUE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_deconvolve = {
    .about = {.name = "deconvolve",
              .label = N_("Restore Sharpness"),
              .summary = N_("Undo a slight blur"),
              .help =
                  N_("Undoes a Gaussian blur by Richardson and Lucy's iteration. It leaves noise "
                     "alone and gives edges no halos. The picture is mirrored at its frame, and "
                     "alpha does not change."),
              .flags = GPUBOX_FILTER_REPORTS,
              .category = GPUBOX_CATEGORY_ENHANCE,
              .params = (const GpuboxParam *const[]){&sigma, &iterations, &sigma_z, &damping,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
