#include "filters/blur/box.h"

#include "filters/point/compare.h"

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help = N_("How far the window reaches to each side: radius 2 is 5 by 5 pixels."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_BOX_RADIUS,
    .slider_max = 100,
    .initial = 2,
};

static const GpuboxParam radius_y = {
    .name = "radius-y",
    .label = N_("Vertical radius"),
    .help = N_("How far the window reaches up and down."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_BOX_RADIUS,
    .slider_max = 100,
    .initial = 2,
    .follows = "radius",
};

static const GpuboxParam radius_z = {
    .name = "radius-z",
    .label = N_("Radius across slices"),
    .help = N_("How far the window reaches through the list of pictures. Above 0, they are the "
               "slices of one volume."),
    .type = GPUBOX_PARAM_INT,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = GPUBOX_MAX_BOX_RADIUS,
    .slider_max = 20,
    .volumetric = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static GpuboxPass exact_pass(GpuboxPlan *plan, const GpuboxStep *step,
                             const int32_t radii[GPUBOX_STACK_AXES])
{
    GpuboxPass pass = gpubox_window_pass(plan, step, &gpubox_box_pass);
    const GpuboxBox box = {radii[GPUBOX_X], radii[GPUBOX_Y], .keeps_sums = radii[GPUBOX_Z] > 0};
    pass.settings = GPUBOX_KEEP(plan, box);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = gpubox_reach_window(radii[axis], gpubox_window_edge(step));
    pass.weigh = gpubox_window_weighting(plan);
    pass.cpu_cost = MAX(radii[GPUBOX_X], radii[GPUBOX_Y]) <= 4 ? 0.7 : 1.1;
    pass.gpu_cost = 0.003;
    return pass;
}

/* Adds nothing and returns FALSE if a window's sum could pass 63 bits, which takes 16-bit colour
 * times 16-bit alpha in 2^31 voxels. */
static gboolean add_exact_volume(GpuboxPlan *plan, const GpuboxStep *step,
                                 const int32_t radii[GPUBOX_STACK_AXES])
{
    const GpuboxPass box = exact_pass(plan, step, radii);
    const uint64_t area = gpubox_box_area(box.settings);
    GpuboxBoxZ total = {.radius = radii[GPUBOX_Z],
                        .weighted = gpubox_plan_has_alpha(plan),
                        .count = area * (2 * radii[GPUBOX_Z] + 1)};
    const GpuboxSource source = {.type = gpubox_plan_plane(plan, plan->current)->type,
                                 .weighting = box.weigh};
    if (total.count > G_MAXINT64 / gpubox_largest_term(&source))
        return FALSE;
    const int alpha = plan->format.channels - 1;
    for (int c = 0; c <= alpha; c++)
        total.fill[c] = area * (uint64_t)box.fill[c] *
                        (gpubox_plan_has_alpha(plan) && c < alpha ? (uint64_t)box.fill[alpha] : 1);

    gpubox_plan_add(plan, box)->type =
        gpubox_box_is_wide(box.settings, &source) ? GPUBOX_SUM64 : GPUBOX_SUM32;
    const int along_z = gpubox_plan_begin_along_z(plan);
    gpubox_plan_add(plan, (GpuboxPass){.type = &gpubox_box_z_pass,
                                       .settings = GPUBOX_KEEP(plan, total),
                                       .source.reach[GPUBOX_Y] = gpubox_reach_window(
                                           total.radius, gpubox_window_edge(step)),
                                       .cpu_cost = 1.5,
                                       .gpu_cost = 0.003});
    gpubox_plan_end_along_z(plan, along_z);
    return TRUE;
}

/* Padding a window with zero weights would spread a NaN, so the radii must be supported as they
 * are. Along rows, any up to the largest is. */
static gboolean suits_fir(const int32_t radii[GPUBOX_AXES])
{
    return MAX(radii[GPUBOX_X], radii[GPUBOX_Y]) <= GPUBOX_FIR_MAX_RADIUS &&
           gpubox_fir_radius(radii[GPUBOX_Y]) == radii[GPUBOX_Y];
}

static void add_fir(GpuboxPlan *plan, const GpuboxStep *step, const int32_t radii[GPUBOX_AXES])
{
    double ones[GPUBOX_FIR_MAX_RADIUS + 1];
    for (size_t i = 0; i < G_N_ELEMENTS(ones); i++)
        ones[i] = 1;
    const GpuboxFir fir[] = {gpubox_fir_symmetric(ones, radii[GPUBOX_X]),
                             gpubox_fir_symmetric(ones, radii[GPUBOX_Y])};
    const int32_t edge = gpubox_window_edge(step);
    gpubox_fir_add(plan, step, fir, (int32_t[]){edge, edge});
}

static void add_means(GpuboxPlan *plan, const GpuboxStep *step, const int32_t radii[GPUBOX_AXES])
{
    for (int axis = GPUBOX_Y; axis >= GPUBOX_X; axis--) {
        if (radii[axis] == 0)
            continue;
        GpuboxPass pass = gpubox_window_pass(plan, step, &gpubox_mean_pass);
        const GpuboxMean mean = {axis == GPUBOX_Y, radii[axis]};
        pass.settings = GPUBOX_KEEP(plan, mean);
        pass.cannot_unweigh = mean.vertical;
        pass.source.reach[axis] = gpubox_reach_window(radii[axis], gpubox_window_edge(step));
        pass.cannot_convert = TRUE;
        /* However short a line is, it sweeps a whole window. */
        const double sweeps =
            1 + (double)radii[axis] / gpubox_plan_plane(plan, plan->current)->size[axis];
        pass.cpu_cost = 2.5 * sweeps;
        pass.gpu_cost = 0.007 * sweeps;
        gpubox_plan_add(plan, pass);
    }
}

static void add_floats(GpuboxPlan *plan, const GpuboxStep *step, const int32_t radii[GPUBOX_AXES])
{
    if (radii[GPUBOX_X] > 0 || radii[GPUBOX_Y] > 0)
        (suits_fir(radii) ? add_fir : add_means)(plan, step, radii);
}

void gpubox_box_add(GpuboxPlan *plan, const GpuboxStep *step,
                    const int32_t radii[GPUBOX_STACK_AXES], gboolean linear)
{
    if (gpubox_plan_plane(plan, plan->current)->type != GPUBOX_F32 && !linear) {
        if (radii[GPUBOX_Z] == 0) {
            gpubox_plan_add(plan, exact_pass(plan, step, radii));
            return;
        }
        if (add_exact_volume(plan, step, radii))
            return;
    }
    const int first = gpubox_average_begin(plan, linear);
    const int along_z = gpubox_plan_begin_along_z(plan);
    add_floats(plan, step, (int32_t[]){0, radii[GPUBOX_Z]});
    gpubox_plan_end_along_z(plan, along_z);
    add_floats(plan, step, radii);
    gpubox_average_end(plan, linear, first);
}

void gpubox_judge_add(GpuboxPlan *plan, int original, GpuboxCompare compare)
{
    /* The kernel that judges holds a whole window in a strip, in 32 bits. */
    enum { MOST_RADIUS = 512 };
    GpuboxPass *pass = gpubox_compare_find_average(plan, original, &gpubox_box_pass);
    const GpuboxBox *box = pass ? pass->settings : NULL;
    const int32_t type = gpubox_plan_plane(plan, original)->type;
    const gboolean suits =
        box && type == (int32_t)plan->format.sample && box->radius_x <= MOST_RADIUS &&
        !gpubox_box_is_wide(box, &(GpuboxSource){.type = type, .weighting = pass->weigh});
    plan->differs_on_cpu |= suits;
    if (!suits || plan->is_for_cpu) {
        gpubox_compare_add(plan, original, compare);
        return;
    }
    GpuboxBox both = *box;
    both.judges = TRUE;
    both.compare = compare;
    pass->settings = GPUBOX_KEEP(plan, both);
    pass->cannot_convert = TRUE;
    gpubox_plan_plane(plan, plan->current)->type = type;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const int32_t radii[] = {(int32_t)gpubox_step_get(step, &radius),
                             (int32_t)gpubox_step_get(step, &radius_y),
                             (int32_t)gpubox_step_get(step, &radius_z)};
    if (radii[GPUBOX_X] > 0 || radii[GPUBOX_Y] > 0 || radii[GPUBOX_Z] > 0)
        gpubox_box_add(plan, step, radii, gpubox_light_decodes(plan, step));
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_box = {
    .about = {.name = "box",
              .label = N_("Box Blur"),
              .category = GPUBOX_CATEGORY_BLUR,
              .summary = N_("Blur with the plain mean of a rectangle"),
              .help =
                  N_("Replaces each pixel with the mean of the rectangle around it, with colour "
                     "weighted by alpha. On 8-bit and 16-bit pictures the mean is exact, and "
                     "rounds half up. The time grows more slowly than the radius."),
              .params =
                  (const GpuboxParam *const[]){&radius, &radius_y, &radius_z, &gpubox_param_edge,
                                               &gpubox_param_light, NULL}},
    .emit = emit,
};
