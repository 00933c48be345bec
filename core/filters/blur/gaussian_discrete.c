/* The kernel ends abruptly, so unlike the sampled one it cannot be done on a coarser grid. Short
 * ones take the FIR pass, and long ones a table. */
#include "filters/blur/gaussian_discrete.h"

#include "filters/blur/bessel.h"
#include "filters/common/classes.h"
#include "kernels/blur/fir_long.h"

typedef struct {
    int32_t radius;
    double *half;
} Kernel;

/* Padding a column's window with zero weights would spread a NaN. */
static gboolean suits_fir(const Kernel *kernel, int axis)
{
    return kernel->radius <= GPUBOX_FIR_MAX_RADIUS &&
           (axis == GPUBOX_X || gpubox_fir_radius(kernel->radius) == kernel->radius);
}

static size_t table_bytes(const GpuboxWork *work)
{
    return (GPUBOX_SETTINGS(GpuboxFirLong, work)->radius + 1) * sizeof(float);
}

static gboolean launch_table(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxFirLong *fir = work->settings;
    GpuboxFirLongArgs args = {work->source, *target, *fir,
                              (int32_t)gpubox_ceil_div(target->width, GPUBOX_FIR_LONG_THREADS)};
    args.fir.weights = (const float *)work->scratch;
    return GPUBOX_CUDA(error, cuMemcpyHtoDAsync, (uintptr_t)work->scratch, fir->weights,
                       table_bytes(work), stream->handle) &&
           gpubox_launch(stream, work, GPUBOX_FIR_LONG_THREADS,
                         (int64_t)args.strips * target->height, &args, error, "blur/fir_long",
                         "fir_long_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, fir_long);
static const GpuboxPassClass fir_long_pass = {
    .cpu = fir_long_cpu, .launch = launch_table, .batches_slices = TRUE, .scratch = table_bytes};

static void add_table(GpuboxPlan *plan, const GpuboxStep *step, const Kernel *kernel, int axis)
{
    float *weights = gpubox_plan_keep(plan, g_new(float, kernel->radius + 1));
    for (int32_t j = 0; j <= kernel->radius; j++)
        weights[j] = (float)kernel->half[j];
    GpuboxPass pass = gpubox_window_pass(plan, step, &fir_long_pass);
    const GpuboxFirLong fir = {axis == GPUBOX_Y, kernel->radius, weights};
    pass.settings = GPUBOX_KEEP(plan, fir);
    pass.source.reach[axis] = gpubox_reach_window(kernel->radius, gpubox_window_edge(step));
    pass.cpu_cost = 0.6 + 0.15 * kernel->radius;
    pass.gpu_cost = 0.004 + 0.0006 * kernel->radius;
    gpubox_plan_add(plan, pass);
}

/* One FIR pass for the axes that suit it, and then a table for each other. */
static void add_axes(GpuboxPlan *plan, const GpuboxStep *step, const Kernel kernels[GPUBOX_AXES])
{
    GpuboxFir fir[GPUBOX_AXES] = {{.step = 1}, {.step = 1}};
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        if (kernels[axis].radius > 0 && suits_fir(&kernels[axis], axis))
            fir[axis] = gpubox_fir_symmetric(kernels[axis].half, kernels[axis].radius);
    }
    const int32_t edge = gpubox_window_edge(step);
    if (fir[GPUBOX_X].taps > 0 || fir[GPUBOX_Y].taps > 0)
        gpubox_fir_add(plan, step, fir, (int32_t[]){edge, edge});
    for (int axis = GPUBOX_Y; axis >= GPUBOX_X; axis--) {
        if (!suits_fir(&kernels[axis], axis))
            add_table(plan, step, &kernels[axis], axis);
    }
}

void gpubox_discrete_add(GpuboxPlan *plan, const GpuboxStep *step,
                         const double sigma[GPUBOX_STACK_AXES], GpuboxDiscrete discrete,
                         gboolean linear)
{
    const size_t length = discrete.max_radius + 1;
    g_autofree double *halves = g_new(double, GPUBOX_STACK_AXES *length);
    Kernel kernels[GPUBOX_STACK_AXES];
    gboolean has_table = FALSE;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++) {
        Kernel *kernel = &kernels[axis];
        kernel->half = halves + axis * length;
        kernel->radius = gpubox_bessel_weights(sigma[axis] * sigma[axis], discrete.max_error,
                                               discrete.max_radius, kernel->half);
        has_table |= !suits_fir(kernel, axis);
    }

    if (kernels[GPUBOX_X].radius + kernels[GPUBOX_Y].radius + kernels[GPUBOX_Z].radius == 0)
        return;

    const int first = gpubox_average_begin(plan, linear);
    /* A table reads plain floats, so an empty FIR pass converts and weighs them. */
    if (has_table &&
        (plan->format.alpha || gpubox_plan_plane(plan, plan->current)->type != GPUBOX_F32))
        gpubox_fir_add(plan, step, (GpuboxFir[]){{.step = 1}, {.step = 1}}, (int32_t[]){0, 0});
    const int along_z = gpubox_plan_begin_along_z(plan);
    add_axes(plan, step, (Kernel[]){{0}, kernels[GPUBOX_Z]});
    gpubox_plan_end_along_z(plan, along_z);
    add_axes(plan, step, kernels);
    gpubox_average_end(plan, linear, first);
}
