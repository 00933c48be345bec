#include "filters/denoise/bm3d.h"

#include "filters/common/classes.h"

enum {
    /* A launch works on at most this square. Its scratch is then some tens of megabytes, and its
     * references still fill a large GPU. */
    MAX_SIDE = 1280,
    /* The guide is read in whole words, up to this far past its end. */
    GUIDE_SLACK = 16,
    ROW_SAMPLES = 8, /* a sector of the caches */
};

static void *take(uint8_t *scratch, size_t *used, size_t bytes)
{
    const size_t start = *used;
    *used += gpubox_round_up((int64_t)bytes, GPUBOX_BUFFER_ALIGN);
    return scratch ? scratch + start : NULL;
}

/* Places the arrays for the arguments' axes, and returns their bytes. */
static size_t lay_out(GpuboxBm3dArgs *args, uint8_t *scratch)
{
    args->pitch = (int32_t)gpubox_round_up(args->x.length, ROW_SAMPLES);
    args->area = args->pitch * args->y.length;
    const size_t bytes = sizeof(float) * args->area * args->target.channels;
    size_t used = 0;
    args->noisy = take(scratch, &used, bytes);
    args->pilot = take(scratch, &used, args->stage.piloted ? bytes : 0);
    args->removed = take(scratch, &used, bytes);
    args->weights = take(scratch, &used, bytes);
    args->guide = take(scratch, &used, (size_t)args->area + GUIDE_SLACK);
    args->matches = take(scratch, &used,
                         sizeof *args->matches * args->stage.group * args->x.count * args->y.count);
    return used;
}

static GpuboxBm3dAxis largest_axis(const GpuboxBm3d *stage, int32_t length)
{
    const int32_t read = MIN(length, MAX_SIDE) + 2 * gpubox_bm3d_reach(stage);
    return (GpuboxBm3dAxis){.length = read, .count = read / stage->step + 1};
}

static size_t scratch(const GpuboxWork *largest)
{
    const GpuboxBm3d *stage = largest->settings;
    GpuboxBm3dArgs args = {.target = largest->target,
                           .stage = *stage,
                           .x = largest_axis(stage, largest->target.width),
                           .y = largest_axis(stage, largest->target.height)};
    return lay_out(&args, NULL);
}

static gboolean launch_part(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    enum { THREADS = GPUBOX_BM3D_THREADS };
    static const char module[] = "denoise/bm3d";
    const GpuboxBm3d *stage = work->settings;
    const GpuboxTarget *target = &work->target;
    GpuboxBm3dArgs args = {
        .source = work->source,
        .first_stage = work->sides[1],
        .target = *target,
        .stage = *stage,
        .x = gpubox_bm3d_axis(stage, work->source.x.size, target->x, target->width),
        .y = gpubox_bm3d_axis(stage, work->source.y.size, target->y, target->height),
        .noise = (const GpuboxNoise *)work->sides[0].pixels};
    lay_out(&args, work->scratch);
    const int64_t groups = (int64_t)args.x.count * args.y.count,
                  pixels = (int64_t)target->width * target->height;
    return gpubox_launch(stream, work, THREADS, gpubox_ceil_div(args.area, THREADS), &args, error,
                         module, "gather") &&
           gpubox_launch(stream, work, THREADS, gpubox_ceil_div(groups, THREADS), &args, error,
                         module, "match_%d", stage->group) &&
           gpubox_launch(stream, work, GPUBOX_BM3D_GROUP_THREADS, groups, &args, error, module,
                         "filter_%d_%d", stage->group, stage->piloted) &&
           gpubox_launch(stream, work, THREADS, gpubox_ceil_div(pixels, THREADS), &args, error,
                         module, "average");
}

static int32_t even_side(int32_t length)
{
    return (int32_t)gpubox_ceil_div(length, gpubox_ceil_div(length, MAX_SIDE));
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const int32_t width = even_side(work->target.width), height = even_side(work->target.height);
    for (int32_t top = 0; top < work->target.height; top += height) {
        for (int32_t left = 0; left < work->target.width; left += width) {
            const GpuboxWork part = gpubox_work_rectangle(*work, left, top, width, height);
            if (!launch_part(stream, &part, error))
                return FALSE;
        }
    }
    return TRUE;
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, bm3d);
static const GpuboxPassClass bm3d_pass = {.cpu = bm3d_cpu, .launch = launch, .scratch = scratch};

int gpubox_bm3d_add(GpuboxPlan *plan, GpuboxBm3d stage, int noisy, int noise, int first_stage)
{
    const GpuboxReach reach = gpubox_reach_window(gpubox_bm3d_reach(&stage), GPUBOX_EDGE_MIRROR);
    const double groups = 1.0 / (stage.step * stage.step), window = 2 * stage.radius + 1;
    const double candidates = groups * window * window / gpubox_plan_colours(plan);
    const double patches = groups * stage.group * (stage.piloted ? 3 : 2);
    plan->current = noisy;
    gpubox_plan_add(plan, (GpuboxPass){
                              .type = &bm3d_pass,
                              .settings = GPUBOX_KEEP(plan, stage),
                              .source = {.reach = {reach, reach}},
                              .sides = {gpubox_input_whole(noise, GPUBOX_EDGE_CLAMP),
                                        {first_stage, {reach, reach}}},
                              .side_count = 1 + stage.piloted,
                              .cannot_convert = TRUE,
                              .cannot_unweigh = TRUE,
                              .cpu_cost = 5 + 2 * candidates + 35 * patches,
                              .gpu_cost = 0.04 + 0.008 * candidates + 0.12 * patches,
                          });
    return plan->current;
}
