#include "filters/common/classes.h"
#include "filters/lens/aperture.h"

enum {
    RUN = GPUBOX_APERTURE_RUN,
    WARP = GPUBOX_APERTURE_STRIP / RUN,
    COPY_THREADS = GPUBOX_APERTURE_COPY_THREADS,
    COPY_ROWS = GPUBOX_APERTURE_COPY_ROWS,
    /* Runs in a cache line of the scratch. */
    LINE_RUNS = 8,
    /* Rows that go through the scratch at a time. Fewer would spend too much on their halo. */
    BAND_ROWS = 512,
};

static size_t bytes_of(const GpuboxRuns *plane, int channels)
{
    return sizeof(float) * RUN * plane->runs * plane->rows * channels;
}

static size_t taps_bytes(const GpuboxAperture *aperture)
{
    return (aperture->ends[GPUBOX_APERTURE_SWEEPS - 1] + 1) * sizeof(GpuboxSweepTap);
}

static GpuboxApertureArgs lay_out(const GpuboxWork *work)
{
    GpuboxApertureArgs args = {.source = work->source,
                               .aperture = *GPUBOX_SETTINGS(GpuboxAperture, work)};
    const int32_t rows = MIN(work->target.height, BAND_ROWS);
    args.margin = (int32_t)gpubox_round_up(args.aperture.reach, RUN / 2);
    const int64_t runs = gpubox_ceil_div(work->target.width, RUN);
    args.means = (GpuboxRuns){NULL, (int32_t)gpubox_round_up(runs, LINE_RUNS), rows};
    args.inputs =
        (GpuboxRuns){NULL, (int32_t)gpubox_round_up(runs + 2 * args.margin / RUN, LINE_RUNS),
                     (int32_t)gpubox_round_up(rows + 2 * args.aperture.reach, COPY_ROWS)};
    return args;
}

static size_t scratch(const GpuboxWork *largest)
{
    const GpuboxApertureArgs args = lay_out(largest);
    return bytes_of(&args.inputs, largest->target.channels) +
           bytes_of(&args.means, largest->target.channels) + taps_bytes(&args.aperture);
}

static gboolean copy(GpuboxStream *stream, const GpuboxWork *band, GpuboxApertureArgs args,
                     const char *name, int32_t width, int32_t height, GError **error)
{
    args.strips = (int32_t)gpubox_ceil_div(width, COPY_THREADS);
    return gpubox_launch(stream, band, COPY_THREADS,
                         args.strips * gpubox_ceil_div(height, COPY_ROWS), &args, error,
                         "lens/aperture", "%s_%d", name, band->target.channels);
}

static gboolean launch_band(GpuboxStream *stream, const GpuboxWork *band, GpuboxApertureArgs args,
                            GError **error)
{
    const GpuboxTarget target = args.target = band->target;
    args.strips = (int32_t)gpubox_ceil_div(target.width, WARP * RUN - 2 * args.margin);
    return copy(stream, band, args, "split", args.inputs.runs * RUN,
                target.height + 2 * args.aperture.reach, error) &&
           gpubox_launch(stream, band, WARP * GPUBOX_APERTURE_ROWS,
                         gpubox_ceil_div(target.height, GPUBOX_APERTURE_ROWS) * args.strips *
                             target.channels,
                         &args, error, "lens/aperture", "sweeps") &&
           copy(stream, band, args, "join", target.width, target.height, error);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    GpuboxApertureArgs args = lay_out(work);
    uint8_t *means = work->scratch + bytes_of(&args.inputs, work->target.channels);
    uint8_t *taps = means + bytes_of(&args.means, work->target.channels);
    if (!GPUBOX_CUDA(error, cuMemcpyHtoDAsync, (uintptr_t)taps, args.aperture.taps,
                     taps_bytes(&args.aperture), stream->handle))
        return FALSE;
    args.inputs.samples = (float *)work->scratch;
    args.means.samples = (float *)means;
    args.aperture.taps = (const GpuboxSweepTap *)taps;
    for (int32_t top = 0; top < work->target.height; top += BAND_ROWS) {
        const GpuboxWork band = gpubox_work_rectangle(*work, 0, top, work->target.width, BAND_ROWS);
        if (!launch_band(stream, &band, args, error))
            return FALSE;
    }
    return TRUE;
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, aperture);
static const GpuboxPassClass aperture_pass = {
    .cpu = aperture_cpu, .launch = launch, .scratch = scratch};

void gpubox_aperture_add(GpuboxPlan *plan, GpuboxPass pass, const GpuboxAperture *aperture,
                         int32_t edge)
{
    pass.type = &aperture_pass;
    pass.settings = GPUBOX_KEEP(plan, *aperture);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = gpubox_reach_window(aperture->reach, edge);
    const int32_t taps = aperture->ends[GPUBOX_APERTURE_SWEEPS - 1];
    pass.cpu_cost = 4 + 0.1 * taps;
    pass.gpu_cost = 0.008 + 0.0003 * taps;
    gpubox_plan_add(plan, pass);
}
