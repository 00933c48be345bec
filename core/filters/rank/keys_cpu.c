#include "filters/rank/keys_cpu.h"

#include "cpu/prefetch.h"

static void stage_row(const GpuboxWork *work, int32_t y, uint8_t *to)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxRank, work)->radius_x,
                  count = target->width + 2 * radius;
    const int64_t samples = (int64_t)count * target->channels;
    const uint8_t *from = row_fetch(&work->source, target->x - radius, y, count, to);
    if (target->type == GPUBOX_F32) {
        for (int64_t i = 0; i < samples; i++) {
            const uint32_t key = gpubox_key_load(from, GPUBOX_F32, i);
            memcpy(to + 4 * i, &key, sizeof key);
        }
    } else if (from != to) {
        memcpy(to, from, samples << target->type);
    }
}

void keys_run(const GpuboxWork *work, void *scratch, KeysFilter filter, const void *data)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = GPUBOX_SETTINGS(GpuboxRank, work)->radius_y;
    const uint8_t *sources[KEYS_BATCH], *targets[KEYS_BATCH];
    KeysBatch batch = {.rows = scratch,
                       .sources = sources,
                       .targets = targets,
                       .pixel = (size_t)target->channels << target->type};
    batch.bytes = target->width * batch.pixel;
    for (int32_t top = 0; top < target->height; top += KEYS_BATCH) {
        batch.height = MIN(KEYS_BATCH, target->height - top);
        for (int32_t y = 0; y < batch.height + 2 * radius; y++)
            stage_row(work, target->y + top + y - radius, batch.rows + y * KEYS_PITCH);
        for (int32_t y = 0; y < KEYS_BATCH; y++) {
            sources[y] = prefetch_in_source(&work->source, target->x,
                                            target->y + top + KEYS_BATCH + radius + y, 1)
                             .rows[0];
            targets[y] = target_row(target, top + MIN(y, batch.height - 1));
        }
        filter(batch, data);
        for (int32_t y = 0; y < batch.height; y++)
            memcpy(target_row(target, top + y), batch.rows + y * KEYS_PITCH, batch.bytes);
    }
}
