/* A thread owns a sample, and nothing is in shared memory. It finds a rank by narrowing a range of
 * keys, and reads the pictures again, from the cache, for each step. */
#include "kernels/common/device.cuh"
#include "kernels/register/merge.h"

namespace
{

struct Column {
    const GpuboxSource &source;
    int sample, alpha; /* in a row; the second is -1 if every sample counts */

    __device__ __forceinline__ float load(int z, int index) const
    {
        return index < 0 ? 1.0f
                         : gpubox_sample_load(row_at(source, gpubox_axis_index(&source.y, z)),
                                              source.type, index);
    }

    __device__ __forceinline__ int key(int z) const
    {
        return gpubox_merge_key(load(z, sample), load(z, alpha));
    }

    /* Each step moves an end to a key that is there, so few pictures take few steps. */
    __device__ __forceinline__ int select(int rank, int low, int high) const
    {
        while (low < high) {
            const int middle = low + (int)(((unsigned)high - (unsigned)low) / 2);
            int count = 0, below = low, above = high;
            for (int z = 0; z < source.y.size; z++) {
                const int k = key(z);
                count += k <= middle;
                below = k <= middle ? max(below, k) : below;
                above = k <= middle ? above : min(above, k);
            }
            if (count > rank)
                high = below;
            else
                low = above;
        }
        return low;
    }
};

} // namespace

GPUBOX_KERNEL(merge, GpuboxMergeArgs, GPUBOX_MERGE_THREADS, 4)
{
    const int index = (int)(blockIdx.x * GPUBOX_MERGE_THREADS + threadIdx.x),
              channels = a.target.channels;
    if (index >= a.target.width * channels)
        return;
    const int c = index % channels, colours = a.merge.colours;
    const int first = gpubox_axis_index(&a.source.x, a.target.x + index / channels) * channels;
    const Column column = {a.source, first + c,
                           c < colours && colours < channels ? first + colours : -1};
    const int method = c < colours ? a.merge.method : GPUBOX_MERGE_MAX;
    float result;
    if (method == GPUBOX_MERGE_MEAN) {
        GpuboxMergeSum sum = {};
        for (int z = 0; z < a.source.y.size; z++)
            gpubox_merge_add(&sum, column.load(z, column.sample), column.load(z, column.alpha));
        result = gpubox_merge_mean(sum);
    } else {
        int count = 0, low = GPUBOX_MERGE_ABSENT, high = INT32_MIN;
        for (int z = 0; z < a.source.y.size; z++) {
            const int key = column.key(z);
            count += key != GPUBOX_MERGE_ABSENT;
            low = min(low, key);
            high = key != GPUBOX_MERGE_ABSENT ? max(high, key) : high;
        }
        const int lower = gpubox_merge_rank(method, count, 0),
                  upper = gpubox_merge_rank(method, count, 1);
        const int key = method == GPUBOX_MERGE_MAX && count > 0 ? high
                        : lower == 0                            ? low
                                                                : column.select(lower, low, high);
        result = gpubox_merge_middle(key, upper == lower ? key : column.select(upper, key, high));
    }
    gpubox_sample_store(row_at(a.target, 0), a.target.type, index, result);
}
