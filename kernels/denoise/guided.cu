/* The guided filter's own passes. Kernels come in one variant for each number of colours, and find
 * out from the source whether there is alpha.
 *
 * `cells`: a block owns a few cells of one row. Each thread sums a column into shared memory, and
 * then a thread for each cell sums those.
 *
 * `windows`: a block reads 64 columns for 16 rows of windows. A thread sums four neighbouring
 * windows at once, so that it loads each value once for them: first down its column into shared
 * memory, and then along a row. The results pass through that memory again, to be stored in order.
 *
 * `apply`: a thread owns a pixel in each of a few rows. */
#include "kernels/common/floats.cuh"
#include "kernels/denoise/guided.h"

namespace
{

constexpr int THREADS = GPUBOX_GUIDED_THREADS, COLUMNS = GPUBOX_GUIDED_COLUMNS;
constexpr int ROWS = GPUBOX_GUIDED_ROWS, OWN = ROWS * COLUMNS / THREADS;

/* As it lies in a plane of cells. */
template <int COLOURS>
struct Cell {
    static constexpr int FLOATS = 2 * COLOURS + 1, WEIGHT = 2 * COLOURS;
    float v[FLOATS];

    GPUBOX_DEVICE Cell load(const float *from, int pitch)
    {
        Cell cell;
#pragma unroll
        for (int i = 0; i < FLOATS; i++)
            cell.v[i] = from[i * pitch];
        return cell;
    }

    __device__ __forceinline__ void store(float *to, int pitch) const
    {
#pragma unroll
        for (int i = 0; i < FLOATS; i++)
            to[i * pitch] = v[i];
    }

    /* A pixel has no variance. */
    GPUBOX_DEVICE Cell of_pixel(const GpuboxMomentsArgs &a, int column, int y)
    {
        const int row = gpubox_axis_index(&a.source.y, y);
        Cell cell = {};
        if (COLOURS < GPUBOX_PASS_CHANNELS && a.source.channels > COLOURS) {
            constexpr int ALPHA = COLOURS < GPUBOX_PASS_CHANNELS ? COLOURS : 0;
            const auto pixel = FloatPixel<ALPHA + 1>::load_at(a.source, column, row);
            cell.v[WEIGHT] = gpubox_moments_weight(pixel.v[ALPHA], a.moments.weighting);
#pragma unroll
            for (int c = 0; c < ALPHA; c++)
                cell.v[c] = cell.v[WEIGHT] > 0.0f ? pixel.v[c] : 0.0f;
        } else {
            const auto pixel = FloatPixel<COLOURS>::load_at(a.source, column, row);
            cell.v[WEIGHT] = 1.0f;
#pragma unroll
            for (int c = 0; c < COLOURS; c++)
                cell.v[c] = pixel.v[c];
        }
        return cell;
    }
};

template <int COLOURS>
struct Sums {
    GpuboxMomentSums colours[COLOURS];
    float total;

    template <bool VARIES>
    __device__ __forceinline__ void add(const Cell<COLOURS> &cell, float weight)
    {
#pragma unroll
        for (int c = 0; c < COLOURS; c++) {
            gpubox_moments_add(&colours[c], total, weight, cell.v[c]);
            if (VARIES)
                colours[c].second = fmaf(weight, cell.v[COLOURS + c], colours[c].second);
        }
        total += weight;
    }

    __device__ __forceinline__ Cell<COLOURS> finish() const
    {
        Cell<COLOURS> cell;
        const float inverse = gpubox_moments_inverse(total);
#pragma unroll
        for (int c = 0; c < COLOURS; c++)
            gpubox_moments_finish(colours[c], inverse, &cell.v[c], &cell.v[COLOURS + c]);
        cell.v[cell.WEIGHT] = total;
        return cell;
    }
};

template <int COLOURS>
GPUBOX_DEVICE void cells(const GpuboxMomentsArgs &a)
{
    using Cell = Cell<COLOURS>;
    __shared__ float columns[Cell::FLOATS * THREADS];
    const int step = a.moments.step, thread = threadIdx.x;
    const int left = (int)(blockIdx.x % a.strips) * a.strip_width, y = (int)(blockIdx.x / a.strips);
    const int top = (a.target.y + y) * step + a.moments.first;
    const int column =
        gpubox_axis_index(&a.source.x, (a.target.x + left) * step + a.moments.first + thread);
    Sums<COLOURS> sums = {};
#pragma unroll 2
    for (int i = 0; i < step; i++) {
        const Cell cell = Cell::of_pixel(a, column, top + i);
        sums.template add<false>(cell, cell.v[Cell::WEIGHT]);
    }
    sums.finish().store(columns + thread, THREADS);
    __syncthreads();

    if (thread >= min(a.strip_width, a.target.width - left))
        return;
    sums = {};
    for (int i = 0; i < step; i++) {
        const Cell cell = Cell::load(columns + thread * step + i, THREADS);
        sums.template add<true>(cell, cell.v[Cell::WEIGHT]);
    }
    sums.finish().store((float *)row_at(a.target, y) + (left + thread) * Cell::FLOATS, 1);
}

/* Window j sums read(j) to read(j + count - 1). */
template <bool VARIES, int COLOURS, class Read>
GPUBOX_DEVICE void sum_windows(const GpuboxMoments &moments, Sums<COLOURS> (&sums)[OWN], Read read)
{
    const int last = moments.count - 1;
    Cell<COLOURS> next = read(0);
#pragma unroll 1
    for (int i = 0; i < last + OWN; i++) {
        const Cell<COLOURS> cell = next;
        next = read(min(i + 1, last + OWN - 1));
        const float weight = cell.v[cell.WEIGHT];
        if (i >= OWN && i < last) {
#pragma unroll
            for (int j = 0; j < OWN; j++)
                sums[j].template add<VARIES>(cell, weight);
            continue;
        }
#pragma unroll
        for (int j = 0; j < OWN; j++) {
            if (i >= j && i - j <= last)
                sums[j].template add<VARIES>(cell, weight * gpubox_moments_tap(&moments, i - j));
        }
    }
}

template <int COLOURS>
GPUBOX_DEVICE void windows(const GpuboxMomentsArgs &a)
{
    using Cell = Cell<COLOURS>;
    /* A warp reads eight runs in each of four rows, which an odd pitch spreads over the banks. */
    constexpr int PITCH = COLUMNS + 1, PLANE = ROWS * PITCH, RESULTS = 2 * COLOURS;
    __shared__ float shared[Cell::FLOATS * PLANE];
    const int left = (int)(blockIdx.x % a.strips) * a.strip_width,
              top = (int)(blockIdx.x / a.strips) * ROWS;
    const int thread = threadIdx.x, width = min(a.strip_width, a.target.width - left);

    int x = thread % COLUMNS, y = thread / COLUMNS * OWN;
    const int column = gpubox_axis_index(&a.source.x, a.target.x + left + a.moments.first + x);
    const int first_row = a.target.y + top + y + a.moments.first;
    Sums<COLOURS> down[OWN] = {}, along[OWN] = {};
    if (a.moments.reads_cells)
        sum_windows<true>(a.moments, down, [&](int i) {
            const uint8_t *row = row_at(a.source, gpubox_axis_index(&a.source.y, first_row + i));
            return Cell::load((const float *)row + column * Cell::FLOATS, 1);
        });
    else
        sum_windows<false>(a.moments, down,
                           [&](int i) { return Cell::of_pixel(a, column, first_row + i); });
#pragma unroll
    for (int j = 0; j < OWN; j++)
        down[j].finish().store(shared + (y + j) * PITCH + x, PLANE);
    __syncthreads();

    x = (thread / (8 * ROWS) * 8 + thread % 8) * OWN, y = thread / 8 % ROWS;
    if (x < width)
        sum_windows<true>(a.moments, along, [&](int i) {
            return Cell::load(shared + y * PITCH + min(x + i, COLUMNS - 1), PLANE);
        });
    __syncthreads();

#pragma unroll
    for (int j = 0; j < OWN; j++) {
        const Cell cell = along[j].finish();
#pragma unroll
        for (int c = 0; c < COLOURS; c++) {
            const float pull =
                gpubox_guided_pull(along[j].total, cell.v[COLOURS + c], a.moments.epsilon);
            shared[2 * c * PLANE + y * PITCH + x + j] = pull;
            shared[(2 * c + 1) * PLANE + y * PITCH + x + j] = pull * cell.v[c];
        }
    }
    __syncthreads();

    constexpr int PAIRS = COLOURS == 5 ? 6 : COLOURS;
    for (y = thread / WARP; y < min(ROWS, a.target.height - top); y += THREADS / WARP) {
        float2 *to = (float2 *)row_at(a.target, top + y) + left * PAIRS;
        for (int i = thread % WARP; i < width * PAIRS; i += WARP) {
            const float *from =
                shared + min(i % PAIRS * 2, RESULTS - 2) * PLANE + y * PITCH + i / PAIRS;
            to[i] = make_float2(from[0], from[PLANE]);
        }
    }
}

GPUBOX_DEVICE float2 mix(float2 from, float2 to, float fraction)
{
    return make_float2(gpubox_guided_mix(from.x, to.x, fraction),
                       gpubox_guided_mix(from.y, to.y, fraction));
}

template <int CHANNELS>
GPUBOX_DEVICE void apply(const GpuboxGuidedArgs &a)
{
    constexpr int APPLY_ROWS = GPUBOX_GUIDED_APPLY_ROWS;
    const GpuboxGuided &guided = a.guided;
    const int x = (int)(blockIdx.x % a.strips * THREADS + threadIdx.x);
    const int top = (int)(blockIdx.x / a.strips) * APPLY_ROWS, pairs = a.means.channels / 2;
    if (x >= a.target.width)
        return;
    float across, down;
    const int cell_x = gpubox_guided_cell(&guided, a.target.x + x, &across);
    const int left = gpubox_axis_index(&a.means.x, cell_x) * pairs,
              right = gpubox_axis_index(&a.means.x, cell_x + 1) * pairs;
#pragma unroll
    for (int i = 0; i < APPLY_ROWS; i++) {
        const int y = a.target.y + top + i, cell_y = gpubox_guided_cell(&guided, y, &down);
        const auto *upper = (const float2 *)row_at(a.means, gpubox_axis_index(&a.means.y, cell_y));
        const auto *lower =
            (const float2 *)row_at(a.means, gpubox_axis_index(&a.means.y, cell_y + 1));
        auto pixel = FloatPixel<CHANNELS>::load(a.source, a.target.x + x, y);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            if (c == CHANNELS - 1 && guided.colours < CHANNELS)
                break;
            float2 mean = __ldg(upper + left + c);
            if (guided.step > 1)
                mean = mix(mix(mean, __ldg(upper + right + c), across),
                           mix(__ldg(lower + left + c), __ldg(lower + right + c), across), down);
            pixel.v[c] = gpubox_guided_sample(pixel.v[c], mean.x, mean.y);
        }
        pixel.store(a.target, x, top + i);
    }
}

} // namespace

KERNELS_BY_CHANNELS(cells, GpuboxMomentsArgs, GPUBOX_GUIDED_THREADS, 4)
KERNELS_BY_CHANNELS(windows, GpuboxMomentsArgs, GPUBOX_GUIDED_THREADS, 2)
KERNELS_BY_CHANNELS(apply, GpuboxGuidedArgs, GPUBOX_GUIDED_THREADS, 4)
