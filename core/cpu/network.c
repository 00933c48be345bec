/* The medians of 3x3 and 5x5, on whole vectors of samples in their own type. */
#include "cpu/rows.h"

typedef Words Lanes;
#define lanes_min keys_min
#define lanes_max keys_max
#define NETWORK_INLINE GPUBOX_INLINE
#include "network.h"

enum {
    BLOCK_BYTES = 4096,
    /* Rows that a column of windows runs for. Its state is rebuilt for each batch. */
    BATCH = 32,
    MAX_RADIUS = 2,
};

static size_t pitch_bytes(void)
{
    return row_pitch(BLOCK_BYTES / 4 + 2 * MAX_RADIUS * GPUBOX_PASS_CHANNELS) * 4;
}

static GpuboxBlockShape shape(const GpuboxWork *work)
{
    return (GpuboxBlockShape){BLOCK_BYTES / (work->target.channels << work->target.type), BATCH,
                              (BATCH + 2 * MAX_RADIUS) * pitch_bytes()};
}

static void stage_row(const GpuboxWork *work, int32_t y, uint8_t *to)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = work->pass->rank.radius_x, count = target->width + 2 * radius;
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

/* Each result replaces the top left of its window, which no later window needs. */
GPUBOX_INLINE void filter_batch(uint8_t *rows, int32_t height, size_t bytes, size_t pixel,
                                int radius, int type)
{
    const size_t pitch = pitch_bytes();
    for (uint8_t *column = rows; column < rows + bytes; column += VEC_BYTES) {
        Network state = {0};
        for (int32_t y = -2 * radius; y < height; y++) {
            Lanes row[2 * MAX_RADIUS + 1];
            for (int j = 0; j <= 2 * radius; j++)
                row[j] = words_load(column + (y + 2 * radius) * pitch + j * pixel);
            Lanes median = network_push(&state, radius, row, type);
            if (type == GPUBOX_F32)
                median ^= ~(Words)((Ints)median >> 31) | 0x80000000u;
            if (y >= 0)
                words_store(column + y * pitch, median);
        }
    }
}

GPUBOX_INLINE void filter_type(uint8_t *rows, int32_t height, size_t bytes, size_t pixel,
                               int radius, int type)
{
    if (type == GPUBOX_U8)
        filter_batch(rows, height, bytes, pixel, radius, GPUBOX_U8);
    else if (type == GPUBOX_U16)
        filter_batch(rows, height, bytes, pixel, radius, GPUBOX_U16);
    else
        filter_batch(rows, height, bytes, pixel, radius, GPUBOX_F32);
}

static void run(const GpuboxWork *work, void *scratch)
{
    const GpuboxTarget *target = &work->target;
    const int32_t radius = work->pass->rank.radius_x;
    const size_t pixel = (size_t)target->channels << target->type, bytes = target->width * pixel;
    uint8_t *rows = scratch;
    for (int32_t top = 0; top < target->height; top += BATCH) {
        const int32_t height = MIN(BATCH, target->height - top);
        for (int32_t y = 0; y < height + 2 * radius; y++)
            stage_row(work, target->y + top + y - radius, rows + y * pitch_bytes());
        if (radius == 1)
            filter_type(rows, height, bytes, pixel, 1, target->type);
        else
            filter_type(rows, height, bytes, pixel, 2, target->type);
        for (int32_t y = 0; y < height; y++)
            memcpy(target_row(target, top + y), rows + y * pitch_bytes(), bytes);
    }
}

const GpuboxCpuPass GPUBOX_PER_ISA(network) = {shape, run};
