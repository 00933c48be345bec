/* Pictures of what an analysis found. A block owns a cell of the target, and a thread a short
 * column of it. For strokes, shared memory holds those of a batch that come near the cell. */
#include "kernels/common/device.cuh"
#include "kernels/edges/paint.h"

constexpr int OWNED = GPUBOX_PAINT_WIDTH * GPUBOX_PAINT_HEIGHT / GPUBOX_PAINT_THREADS;

struct Place {
    int cell_x, cell_y, x, y; /* in the target's rectangle */
};

GPUBOX_DEVICE Place find_place(const GpuboxPaintArgs &a)
{
    const int x = (int)(blockIdx.x % a.strips) * GPUBOX_PAINT_WIDTH;
    const int y = (int)(blockIdx.x / a.strips) * GPUBOX_PAINT_HEIGHT;
    return {x, y, x + (int)threadIdx.x % GPUBOX_PAINT_WIDTH,
            y + (int)threadIdx.x / GPUBOX_PAINT_WIDTH * OWNED};
}

GPUBOX_DEVICE float load_side(const GpuboxPaintArgs &a, int x, int y, int channel)
{
    return gpubox_sample_load(
        row_at(a.side, gpubox_axis_index(&a.side.y, a.target.y + y)), a.side.type,
        gpubox_axis_index(&a.side.x, a.target.x + x) * a.side.channels + channel);
}

template <int TYPE>
GPUBOX_DEVICE void store_typed(const GpuboxPaintArgs &a, Place at, const float (&coverage)[OWNED])
{
    const int channels = a.target.channels;
    for (int c = 0; c < a.paint.colours; c++) {
        uint8_t *row = row_at(a.target, at.y);
#pragma unroll
        for (int i = 0; i < OWNED; i++, row += a.target.stride) {
            if (at.y + i < a.target.height)
                gpubox_sample_store(row, TYPE, at.x * channels + c,
                                    gpubox_mix(a.paint.paper[c], a.paint.ink[c], coverage[i]));
        }
    }
}

GPUBOX_DEVICE void store_on_paper(const GpuboxPaintArgs &a, Place at,
                                  const float (&coverage)[OWNED])
{
    if (a.target.type == GPUBOX_U8)
        store_typed<GPUBOX_U8>(a, at, coverage);
    else if (a.target.type == GPUBOX_U16)
        store_typed<GPUBOX_U16>(a, at, coverage);
    else
        store_typed<GPUBOX_F32>(a, at, coverage);

    const int last = a.paint.colours;
    for (int y = at.y; last < a.target.channels && y < min(at.y + OWNED, a.target.height); y++)
        gpubox_sample_store(row_at(a.target, y), a.target.type, at.x * a.target.channels + last,
                            a.paint.base == GPUBOX_PAINT_KEEPS_ALPHA ? load_side(a, at.x, y, last)
                                                                     : a.paint.paper[last]);
}

GPUBOX_KERNEL(paint_cells, GpuboxPaintArgs, GPUBOX_PAINT_THREADS, 4)
{
    const Place at = find_place(a);
    if (at.x >= a.target.width)
        return;
    const uint32_t *words = (const uint32_t *)a.data;
    const int x = a.target.x + at.x;
    float coverage[OWNED];
#pragma unroll
    for (int i = 0; i < OWNED; i++) {
        const int y = a.target.y + min(at.y + i, a.target.height - 1);
        if (a.paint.data == GPUBOX_PAINT_MASK)
            coverage[i] =
                __ldg(words + (y * a.paint.pitch + (x >> 5))) >> (x & 31) & 1 ? 1.0f : 0.0f;
        else
            coverage[i] = gpubox_paint_count(&a.paint, words, x, y);
    }
    store_on_paper(a, at, coverage);
}

GPUBOX_KERNEL(paint_strokes, GpuboxPaintArgs, GPUBOX_PAINT_THREADS, 4)
{
    __shared__ GpuboxStroke near[GPUBOX_PAINT_THREADS];
    __shared__ uint32_t near_count;
    const Place at = find_place(a);
    const GpuboxStrokes *header = (const GpuboxStrokes *)a.data;
    const GpuboxStroke *strokes = (const GpuboxStroke *)(header + 1);

    float distances[OWNED];
#pragma unroll
    for (int i = 0; i < OWNED; i++)
        distances[i] = GPUBOX_PAINT_FAR;
    for (uint32_t batch = 0; batch < header->count; batch += GPUBOX_PAINT_THREADS) {
        if (threadIdx.x == 0)
            near_count = 0;
        __syncthreads();
        if (batch + threadIdx.x < header->count) {
            const GpuboxStroke stroke = strokes[batch + threadIdx.x];
            if (gpubox_stroke_is_near(&a.paint, stroke, a.target.x + at.cell_x,
                                      a.target.y + at.cell_y))
                near[atomicAdd(&near_count, 1u)] = stroke;
        }
        __syncthreads();
        for (uint32_t s = 0; s < near_count; s++) {
#pragma unroll
            for (int i = 0; i < OWNED; i++)
                distances[i] =
                    fminf(distances[i], gpubox_stroke_distance(near[s], (float)(a.target.x + at.x),
                                                               (float)(a.target.y + at.y + i)));
        }
        __syncthreads();
    }
    if (at.x >= a.target.width)
        return;

    if (a.paint.base != GPUBOX_PAINT_OVER) {
#pragma unroll
        for (int i = 0; i < OWNED; i++)
            distances[i] = gpubox_unit_clamp(a.paint.reach - distances[i]);
        store_on_paper(a, at, distances);
        return;
    }
    const int channels = a.target.channels;
#pragma unroll 1
    for (int y = at.y; y < min(at.y + OWNED, a.target.height); y++) {
        float pixel[GPUBOX_PASS_CHANNELS];
#pragma unroll
        for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
            pixel[c] = c < channels ? load_side(a, at.x, y, c) : 0.0f;
        gpubox_paint_stroke(&a.paint, channels, pixel, distances[0]);
#pragma unroll
        for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++) {
            if (c < channels)
                gpubox_sample_store(row_at(a.target, y), a.target.type, at.x * channels + c,
                                    pixel[c]);
        }
        /* Moving them up keeps them in registers, which an index would not. */
#pragma unroll
        for (int i = 1; i < OWNED; i++)
            distances[i - 1] = distances[i];
    }
}
