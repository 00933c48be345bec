#include "filters/blur/fir.h"

#include "filters/common/classes.h"
#include "filters/point/compare.h"

static gboolean launch_fir(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels;
    const GpuboxFirPass *pass = work->settings;
    GpuboxFirArgs args = {.source = work->source,
                          .target = *target,
                          .pass = *pass,
                          .channel_inverse = (int32_t)gpubox_ceil_div(1 << 16, channels)};
    if (pass->x.step == 1) {
        const int radius = pass->x.taps / 2;
        args.lead = gpubox_modulo(-radius, 4);
        memcpy(args.outward, pass->x.weights + radius, radius * sizeof(float));
    }
    args.channel_pitch = (int32_t)gpubox_round_up(
        gpubox_ceil_div(4L * GPUBOX_FIR_THREADS, channels), GPUBOX_FIR_RUN);
    /* Every fourth pixel starts a quad, whatever the channels. */
    const int32_t loaded = 4 * GPUBOX_FIR_THREADS / channels - args.lead;
    args.strip_width = ((loaded - pass->x.taps - 1) / pass->x.step + 1) / 4 * 4;
    args.strips = (int32_t)gpubox_ceil_div(target->width, args.strip_width);
    /* A narrow picture leaves out the warps that would have no samples. */
    const int32_t needed =
        (MIN(target->width, args.strip_width) - 1) * pass->x.step + pass->x.taps + 1 + args.lead;
    const int threads = (int)gpubox_round_up(gpubox_ceil_div((int64_t)needed * channels, 4), 32);
    GpuboxKernel kernel;
    if (pass->y.step == 1 && pass->x.taps == 0
            ? !gpubox_kernel_get(stream, &kernel, threads, error, "blur/fir", "fir_down_%d",
                                 pass->y.taps)
            : !gpubox_kernel_get(stream, &kernel, threads, error, "blur/fir", "fir_%d_%d",
                                 pass->y.step, pass->y.taps))
        return FALSE;
    kernel.slices = work->slices;
    /* Without decimation a row is more work, and shorter blocks share it out more evenly. */
    args.block_rows =
        gpubox_kernel_block_rows(&kernel, args.strips, target->height, GPUBOX_FIR_BATCH,
                                 GPUBOX_FIR_MAX_ROWS / MAX(pass->y.step, 2));
    return gpubox_kernel_launch(stream, &kernel,
                                args.strips * gpubox_ceil_div(target->height, args.block_rows),
                                &args, error);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, fir);
static const GpuboxPassClass fir_pass = {
    .cpu = fir_cpu, .launch = launch_fir, .batches_slices = TRUE};

GpuboxPlane *gpubox_fir_add(GpuboxPlan *plan, const GpuboxStep *step,
                            const GpuboxFir fir[GPUBOX_AXES], const int32_t edge[GPUBOX_AXES])
{
    GpuboxPass pass = gpubox_window_pass(plan, step, &fir_pass);
    const GpuboxFirPass settings = {.x = fir[GPUBOX_X], .y = fir[GPUBOX_Y]};
    pass.settings = GPUBOX_KEEP(plan, settings);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){.numerator = fir[axis].step,
                                                .denominator = 1,
                                                .first = fir[axis].first,
                                                .count = fir[axis].taps + 1,
                                                .edge = edge[axis]};
    const GpuboxFir *x = &fir[GPUBOX_X], *y = &fir[GPUBOX_Y];
    const double taps = (y->taps + (double)x->taps / x->step) / y->step;
    pass.cpu_cost = 0.5 + 0.028 * taps;
    pass.gpu_cost = 0.002 + 0.0001 * taps;
    return gpubox_plan_add(plan, pass);
}

void gpubox_sharpen_add(GpuboxPlan *plan, int original, GpuboxCompare compare)
{
    GpuboxPass *pass = gpubox_compare_find_average(plan, original, &fir_pass);
    const GpuboxFirPass *blur = pass ? pass->settings : NULL;
    if (!blur || blur->x.taps == 0 || gpubox_plan_plane(plan, plan->current)->type != GPUBOX_F32) {
        gpubox_compare_add(plan, original, compare);
        return;
    }
    GpuboxFirPass both = *blur;
    both.sharpens = TRUE;
    both.unweigh = pass->unweigh;
    both.compare = compare;
    pass->settings = GPUBOX_KEEP(plan, both);
    pass->unweigh = (GpuboxWeighting){0};
    pass->cpu_cost += 0.3;
}

void gpubox_weights_by_parts(const double *weights, int count, int centre, float *by_parts)
{
    double total = 0;
    for (int i = 0; i < count; i++)
        total += weights[i];
    double tail = 0;
    for (int t = 0; t < centre; t++)
        by_parts[t] = (float)-((tail += weights[t]) / total);
    tail = 0;
    for (int t = count - 2; t >= centre; t--)
        by_parts[t] = (float)((tail += weights[t + 1]) / total);
}

GpuboxFir gpubox_fir_symmetric(const double *half, int32_t radius)
{
    double weights[2 * GPUBOX_FIR_MAX_RADIUS + 1] = {0};
    for (int i = -radius; i <= radius; i++)
        weights[i + radius] = half[ABS(i)];
    GpuboxFir fir = {.step = 1, .first = -radius, .taps = 2 * radius};
    gpubox_weights_by_parts(weights, 2 * radius + 1, radius, fir.weights);
    return fir;
}

/* Coarse pixel j is centred just before fine pixel (j - margin) * step. An even margin keeps the
 * kernels' loads aligned. */
void gpubox_level_design(int32_t step, const double *weights, double beyond, int32_t *size,
                         GpuboxFir *down, GpuboxUpsample *up)
{
    enum { LOBES = GPUBOX_FIR_LOBES };
    const int32_t margin = LOBES / 2 + 2 * (int32_t)ceil(beyond / 2);
    *size = (int32_t)gpubox_ceil_div(*size, step) + 1 + 2 * margin;

    *down =
        (GpuboxFir){.step = step, .first = -step * (margin + LOBES / 2), .taps = LOBES * step - 1};
    gpubox_weights_by_parts(weights, LOBES * step, down->taps / 2, down->weights);

    *up = (GpuboxUpsample){.step = step, .first = margin - (LOBES / 2 - 1)};
    for (int phase = 0; phase < step; phase++) {
        double lobes[LOBES];
        for (int t = 0; t < LOBES; t++)
            lobes[t] = weights[(LOBES - 1 - t) * step + phase];
        gpubox_weights_by_parts(lobes, LOBES, LOBES / 2 - 1, up->weights[phase]);
    }
}

static gboolean launch_upsample(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    enum { MIN_ROWS = 16, MAX_ROWS = 256 };
    const GpuboxTarget *target = &work->target;
    GpuboxUpsampleArgs args = {.source = work->source,
                               .target = *target,
                               .x = GPUBOX_SETTINGS(GpuboxUpsample, work)[GPUBOX_X],
                               .y = GPUBOX_SETTINGS(GpuboxUpsample, work)[GPUBOX_Y]};
    GpuboxKernel kernel;
    if (!gpubox_kernel_get(stream, &kernel, GPUBOX_UPSAMPLE_THREADS, error, "blur/upsample",
                           "upsample_%d", target->channels))
        return FALSE;
    kernel.slices = work->slices;
    args.strips = (int32_t)gpubox_ceil_div((int64_t)target->width * target->channels,
                                           4L * GPUBOX_UPSAMPLE_THREADS);
    args.block_rows =
        gpubox_kernel_block_rows(&kernel, args.strips, target->height, MIN_ROWS, MAX_ROWS);
    return gpubox_kernel_launch(stream, &kernel,
                                args.strips * gpubox_ceil_div(target->height, args.block_rows),
                                &args, error);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, upsample);
static const GpuboxPassClass upsample_pass = {
    .cpu = upsample_cpu, .launch = launch_upsample, .batches_slices = TRUE};

GpuboxPlane *gpubox_upsample_add(GpuboxPlan *plan, const GpuboxUpsample up[GPUBOX_AXES])
{
    GpuboxPass pass = {.type = &upsample_pass,
                       .settings = gpubox_plan_keep(plan, g_memdup2(up, GPUBOX_AXES * sizeof *up)),
                       .cpu_cost = 0.7,
                       .gpu_cost = 0.002};
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){.numerator = 1,
                                                .denominator = up[axis].step,
                                                .first = up[axis].first,
                                                .count = up[axis].step == 1 ? 1 : GPUBOX_FIR_LOBES};
    return gpubox_plan_add(plan, pass);
}
