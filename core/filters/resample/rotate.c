#include "filters/resample/rotate.h"

#include "filters/common/classes.h"

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxRotateArgs args = {work->source, *target, (const GpuboxTurn *)work->sides[0].pixels,
                             GPUBOX_SETTINGS(GpuboxRotate, work)->limit,
                             (int32_t)gpubox_ceil_div(target->width, GPUBOX_ROTATE_WIDTH)};
    return gpubox_launch(stream, work, GPUBOX_ROTATE_WIDTH * GPUBOX_ROTATE_HEIGHT,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_ROTATE_HEIGHT), &args,
                         error, "resample/rotate", "rotate");
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, rotate);
static const GpuboxPassClass rotate_pass = {.cpu = rotate_cpu, .launch = launch};

void gpubox_rotate_add(GpuboxPlan *plan, int turn, const float *fill)
{
    const GpuboxRotate rotate = {gpubox_plan_limit(plan)};
    GpuboxPass pass = {
        .type = &rotate_pass,
        .settings = GPUBOX_KEEP(plan, rotate),
        .inputs = {gpubox_input_whole(plan->current, fill ? GPUBOX_EDGE_FILL : GPUBOX_EDGE_CLAMP),
                   gpubox_input_whole(turn, GPUBOX_EDGE_CLAMP)},
        .side_count = 1,
        .weigh = gpubox_window_weighting(plan),
        .cpu_cost = 20,
        .gpu_cost = 0.02};
    if (fill)
        memcpy(pass.fill, fill, sizeof pass.fill);
    gpubox_plan_add(plan, pass);
}
