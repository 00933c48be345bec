/* The point pass, one step at a time along a run of pixels that stays in the L1 cache. */
#include "filters/point/point_cpu.h"
#include "cpu/prefetch.h"

/* The pixels between two requests for the next row: whole vectors, and about 512 samples. */
static int32_t run_for(const GpuboxWork *work)
{
    return 128 * MAX(4 / work->target.channels, 1);
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_SAMPLES / work->target.channels, 1,
                              2 * row_pitch((int64_t)run_for(work) * work->target.channels) *
                                  sizeof(float)};
}

/* On a target of one run. */
static void convert(const GpuboxWork *work, void *scratch)
{
    const GpuboxPoint *point = work->settings;
    const GpuboxTarget *target = &work->target;
    const int channels = target->channels, samples = target->width * channels;
    float *row = scratch_take(&scratch, row_pitch(samples)), *before = scratch;
    const gboolean saves_alpha =
        point->colours < channels &&
        (point->curve != GPUBOX_CURVE_NONE || point->offset != 0.0f || point->limit != 0.0f);
    row_load(&work->source, target->x, target->y, target->width, row);
    row_unweigh(row, target->width, channels, point->unweigh);
    if (saves_alpha)
        memcpy(before, row, samples * sizeof *row);
    point_apply(point, row, samples);
    for (int i = point->colours; saves_alpha && i < samples; i += channels)
        row[i] = before[i];
    row_weigh(row, target->width, channels, point->weigh);
    row_store(target, 0, row);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    const int32_t length = run_for(work);
    for (int32_t y = 0; y < target->height; y++) {
        const PrefetchPair next = prefetch_pair(work, target->y + y + 1, y + 1);
        for (int32_t x = 0; x < target->width; x += length) {
            const GpuboxWork part = gpubox_work_rectangle(*work, x, y, length, 1);
            prefetch_issue_pair(&next, x * target->channels, part.target.width * target->channels);
            convert(&part, scratch);
        }
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(point) = {shape, run};
