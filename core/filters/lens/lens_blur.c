/* An aperture up to the pass's reach is applied as it is. A wider one is applied to a plane with
 * fewer pixels, on which it still has half that reach or more, so the time stops growing. */
#include "filters/blur/fir.h"
#include "filters/common/classes.h"
#include "filters/lens/aperture.h"
#include "kernels/lens/bloom.h"

static const GpuboxParam radius = {
    .name = "radius",
    .label = N_("Radius"),
    .help = N_("How far a point of light spreads: to the rim of a disc, or the corners of a "
               "polygon."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 2000,
    .slider_max = 100,
    .initial = 10,
};

static const GpuboxParam blades = {
    .name = "blades",
    .label = N_("Blades"),
    .help = N_("The number of the aperture's sides. Fewer than 3 make it round."),
    .type = GPUBOX_PARAM_INT,
    .max = 24,
    .slider_max = 12,
};

static const GpuboxParam rotation = {
    .name = "rotation",
    .label = N_("Rotation"),
    .help = N_("How far the blades are turned clockwise. At 0, a corner points up."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .min = -360,
    .max = 360,
    .slider_min = -60,
    .slider_max = 60,
    .needs = "blades!=0",
};

static const GpuboxParam highlights = {
    .name = "highlights",
    .label = N_("Highlights"),
    .help = N_("Makes burnt-out lights bloom, by adding this many times their brightness. 0 gives "
               "the plain mean."),
    .type = GPUBOX_PARAM_REAL,
    .max = 1000,
    .slider_max = 50,
};

static gboolean launch_bloom(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxBloomArgs args = {work->source, *target, *GPUBOX_SETTINGS(GpuboxBloom, work),
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_BLOOM_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_BLOOM_THREADS, (int64_t)args.strips * target->height,
                         &args, error, "lens/bloom", "bloom_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, bloom);
static const GpuboxPassClass bloom_pass = {
    .cpu = bloom_cpu, .launch = launch_bloom, .batches_slices = TRUE};

static GpuboxBloom add_bloom(GpuboxPlan *plan, double gain, gboolean undoes)
{
    const GpuboxPoint scale = gpubox_light_point(plan, TRUE, GPUBOX_CURVE_NONE, (GpuboxPoint){0});
    const GpuboxBloom bloom = {.colours = scale.colours,
                               .joint = plan->format.model == GPUBOX_MODEL_RGB,
                               .undoes = undoes,
                               .black = scale.black,
                               .inverse_span = 1.0f / scale.span,
                               .gain = (float)gain,
                               .slope =
                                   (float)((1 - GPUBOX_BLOOM_KNEE) / (gain - GPUBOX_BLOOM_KNEE))};
    gpubox_plan_add(plan, (GpuboxPass){.type = &bloom_pass,
                                       .settings = GPUBOX_KEEP(plan, bloom),
                                       .cpu_cost = 2,
                                       .gpu_cost = 0.004});
    return bloom;
}

/* A triangle two steps wide, which keeps the rim sharper than a bell would. */
static void triangle_weights(int32_t step, double *weights)
{
    const int count = GPUBOX_FIR_LOBES * step;
    for (int i = 0; i < count; i++)
        weights[i] = MAX(1 - fabs(i - (count - 1) / 2.0) / step, 0);
}

/* On weighted colours. Margins take up the edge, so the coarse planes are always clamped. */
/* NOLINTNEXTLINE(misc-no-recursion): three levels deep at the largest radius */
static void add_levels(GpuboxPlan *plan, const GpuboxStep *step, GpuboxApertureShape shape,
                       int32_t edge)
{
    if (shape.radius <= GPUBOX_APERTURE_MAX_REACH) {
        const GpuboxAperture aperture = gpubox_aperture_design(plan, &shape);
        gpubox_aperture_add(plan, (GpuboxPass){0}, &aperture, edge);
        return;
    }
    const int32_t factor = shape.radius > 2 * GPUBOX_APERTURE_MAX_REACH ? 4 : 2;
    shape.radius /= factor;
    const gboolean repeats = edge == GPUBOX_EDGE_MIRROR || edge == GPUBOX_EDGE_WRAP;
    double weights[GPUBOX_FIR_LOBES * GPUBOX_FIR_MAX_STEP];
    triangle_weights(factor, weights);

    const GpuboxPlane fine = *gpubox_plan_plane(plan, plan->current);
    GpuboxPlane coarse = fine;
    GpuboxFir down[GPUBOX_AXES];
    GpuboxUpsample up[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        gpubox_level_design(factor, weights, repeats ? 1.1 * shape.radius : 0, &coarse.size[axis],
                            &down[axis], &up[axis]);
    memcpy(gpubox_fir_add(plan, step, down, (int32_t[]){edge, edge})->size, coarse.size,
           sizeof coarse.size);
    add_levels(plan, step, shape, GPUBOX_EDGE_CLAMP);
    memcpy(gpubox_upsample_add(plan, up)->size, fine.size, sizeof fine.size);
}

/* Returns the pass that reads beyond the picture's edge. */
static int add_mean(GpuboxPlan *plan, const GpuboxStep *step, GpuboxApertureShape shape,
                    gboolean linear)
{
    if (shape.radius > GPUBOX_APERTURE_MAX_REACH) {
        const int first = gpubox_average_begin(plan, linear);
        add_levels(plan, step, shape, gpubox_window_edge(step));
        gpubox_average_end(plan, linear, first);
        return first;
    }
    const GpuboxWeighting weighting = gpubox_window_weighting(plan);
    GpuboxAperture aperture = gpubox_aperture_design(plan, &shape);
    aperture.before =
        gpubox_light_point(plan, linear, GPUBOX_CURVE_DECODE, (GpuboxPoint){.weigh = weighting});
    aperture.after =
        gpubox_light_point(plan, linear, GPUBOX_CURVE_ENCODE, (GpuboxPoint){.unweigh = weighting});
    gpubox_aperture_add(plan, gpubox_window_pass(plan, step, NULL), &aperture,
                        gpubox_window_edge(step));
    return gpubox_plan_length(plan) - 1;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const GpuboxApertureShape shape = {gpubox_step_get(step, &radius),
                                       (int32_t)gpubox_step_get(step, &blades),
                                       gpubox_step_get(step, &rotation) * (G_PI / 180)};
    const double gain = 1 + gpubox_step_get(step, &highlights);
    if (shape.radius <= 0.5) /* within its own pixel */
        return TRUE;
    if (gain == 1) {
        add_mean(plan, step, shape, gpubox_light_decodes(plan, step));
        return TRUE;
    }
    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    const GpuboxBloom bloom = add_bloom(plan, gain, FALSE);
    const int first = add_mean(plan, step, shape, FALSE);
    gpubox_bloom_pixel(&bloom, gpubox_plan_pass(plan, first)->fill, plan->format.channels);
    add_bloom(plan, gain, TRUE);
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_lens_blur = {
    .about = {.name = "lens-blur",
              .label = N_("Lens Blur"),
              .summary = N_("Blur as a lens does when it is out of focus"),
              .help = N_("Spreads each point of light evenly over a disc or a polygon, with colour "
                         "weighted by alpha. Pixels on the rim count by the share that it covers. "
                         "Above radius 64 the rim softens to about a thirtieth of the radius, and "
                         "the time stops growing."),
              .category = GPUBOX_CATEGORY_BLUR,
              .params = (const GpuboxParam *const[]){&radius, &blades, &rotation, &highlights,
                                                     &gpubox_param_edge, &gpubox_param_light_linear,
                                                     NULL}},
    .emit = emit,
};
