/* Block means. A block makes a strip of one output row: its threads sum a column each, and then an
 * output pixel each. A block of pixels that is wider than the threads takes several rounds. */
#include "floats.cuh"
#include "shrink.h"

namespace
{

constexpr int THREADS = GPUBOX_SHRINK_THREADS;

template <int CHANNELS>
GPUBOX_DEVICE void shrink(const GpuboxShrinkArgs &a)
{
    __shared__ double columns[CHANNELS + 1][THREADS];
    const GpuboxSource &source = a.source;
    const int thread = threadIdx.x, factor = a.factor;
    const int left = (int)(blockIdx.x % a.strips) * a.strip_width, y = (int)(blockIdx.x / a.strips);
    const int width = min(a.strip_width, a.target.width - left);
    const int top = (a.target.y + y) * factor, rows = min(factor, source.y.size - top);
    const int begin = (a.target.x + left) * factor,
              end = min(begin + width * factor, source.x.size);
    /* The columns of this thread's output pixel. */
    const int own = begin + thread * factor, own_end = min(own + factor, end);

    double totals[CHANNELS + 1] = {};
    for (int first = begin; first < end; first += THREADS) {
        double sums[CHANNELS + 1] = {};
        if (first + thread < end) {
            const uint8_t *row = row_at(source, gpubox_axis_index(&source.y, top));
            const int column = gpubox_axis_index(&source.x, first + thread);
#pragma unroll 4
            for (int i = 0; i < rows; i++, row += source.stride)
                gpubox_shrink_add(sums, row, column, source.type, CHANNELS, source.weighting);
        }
        __syncthreads();
#pragma unroll
        for (int c = 0; c <= CHANNELS; c++)
            columns[c][thread] = sums[c];
        __syncthreads();
        for (int x = max(own, first); x < min(own_end, first + THREADS); x++) {
#pragma unroll
            for (int c = 0; c <= CHANNELS; c++)
                totals[c] += columns[c][x - first];
        }
    }
#pragma unroll
    for (int c = 0; c < CHANNELS && thread < width; c++)
        gpubox_shrink_store(row_at(a.target, y), a.target.type, (left + thread) * CHANNELS + c,
                            source.type != GPUBOX_F32, totals[c],
                            c < CHANNELS - 1 ? totals[CHANNELS] : (double)(rows * (own_end - own)));
}

} // namespace

KERNELS_BY_CHANNELS(shrink, GpuboxShrinkArgs, GPUBOX_SHRINK_THREADS, 4)
