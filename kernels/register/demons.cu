/* Demons. In a step, which is a whole iteration, a block owns a tile and a thread eight rows of one
 * column. The thread smooths its column of the field in registers, straight from global memory.
 * Shared memory holds the result, for smoothing along the rows, and then the warped picture, for
 * its gradient. The tile's margins only feed their neighbours. So the field is read and written
 * once an iteration, and each picture is read once.
 *
 * In all other ops a thread owns one point. */
#include "kernels/common/device.cuh"
#include "kernels/register/demons_output.h"

constexpr int COLUMNS = GPUBOX_STEP_COLUMNS, ROWS = GPUBOX_STEP_ROWS;
constexpr int BAND_ROWS = GPUBOX_STEP_BAND_ROWS;

template <int RADIUS>
GPUBOX_DEVICE float smooth(const GpuboxDemonsTaps &taps, const float *centre)
{
    float sum = taps.half[0] * centre[0];
#pragma unroll
    for (int k = 1; k <= RADIUS; k++)
        sum += taps.half[k] * (centre[-k] + centre[k]);
    return sum;
}

template <int RADIUS>
GPUBOX_DEVICE void step(const GpuboxDemonsStep &a)
{
    __shared__ float columns[2][ROWS][COLUMNS], warped[ROWS][COLUMNS];
    constexpr int MARGIN = RADIUS + 1, WIDTH = COLUMNS - 2 * MARGIN, HEIGHT = ROWS - 2;
    const GpuboxGrid &grid = a.head.grid;
    const int width = grid.size[0], height = grid.size[1];
    const uint32_t points = width * height, across = (width + WIDTH - 1) / WIDTH;
    const uint32_t block = a.head.op.first_block + blockIdx.x;
    const int column = threadIdx.x % COLUMNS, band = threadIdx.x / COLUMNS * BAND_ROWS;
    const int x = (int)(block % across) * WIDTH - MARGIN + column;
    const int top = (int)(block / across) * HEIGHT - 1 + band;
    const int held_x = gpubox_clamp_index(x, width);

    float lines[2][BAND_ROWS + 2 * RADIUS];
#pragma unroll
    for (int i = 0; i < BAND_ROWS + 2 * RADIUS; i++) {
        const uint32_t index = gpubox_clamp_index(top - RADIUS + i, height) * width + held_x;
        lines[0][i] = __ldg(a.from + index);
        lines[1][i] = __ldg(a.from + (points + index));
    }
#pragma unroll
    for (int i = 0; i < BAND_ROWS; i++) {
        columns[0][band + i][column] = smooth<RADIUS>(a.taps, lines[0] + RADIUS + i);
        columns[1][band + i][column] = smooth<RADIUS>(a.taps, lines[1] + RADIUS + i);
    }
    __syncthreads();

    /* Threads in the margins repeat a neighbour's work, which costs less than a branch. */
    const int held_column = min(max(column, RADIUS), COLUMNS - 1 - RADIUS);
    float shifts[BAND_ROWS][2], fixed[BAND_ROWS + 2];
#pragma unroll
    for (int i = 0; i < BAND_ROWS + 2; i++) {
        const int y = top - 1 + i;
        fixed[i] = (uint32_t)y < (uint32_t)height ? __ldg(a.fixed + (uint32_t)(y * width + held_x))
                                                  : gpubox_missing();
    }
    float values[BAND_ROWS];
#pragma unroll
    for (int i = 0; i < BAND_ROWS; i++) {
        const int32_t at[] = {x, top + i};
        shifts[i][0] = smooth<RADIUS>(a.taps, &columns[0][band + i][held_column]);
        shifts[i][1] = smooth<RADIUS>(a.taps, &columns[1][band + i][held_column]);
        const float value = gpubox_warped(a.moving, &grid, 2, at, shifts[i]);
        values[i] = x == held_x && (uint32_t)at[1] < (uint32_t)height ? value : gpubox_missing();
    }
#pragma unroll
    for (int i = 0; i < BAND_ROWS; i++)
        warped[band + i][column] = values[i];
    __syncthreads();

    if (column < MARGIN || column >= COLUMNS - MARGIN || x >= width)
        return;
#pragma unroll
    for (int i = 0; i < BAND_ROWS; i++) {
        const int row = band + i, y = top + i;
        if (row == 0 || row == ROWS - 1 || y >= height)
            continue;
        const uint32_t index = y * width + x;
        const float *centre = a.fixed + index;
        const GpuboxTriple fixed_x = {x > 0 ? __ldg(centre - 1) : gpubox_missing(), fixed[i + 1],
                                      x < width - 1 ? __ldg(centre + 1) : gpubox_missing()};
        float force[] = {
            gpubox_demons_slope(a.law.symmetric, fixed_x,
                                {warped[row][column - 1], values[i], warped[row][column + 1]}),
            gpubox_demons_slope(a.law.symmetric, {fixed[i], fixed[i + 1], fixed[i + 2]},
                                {warped[row - 1][column], values[i], warped[row + 1][column]})};
        gpubox_demons_push(a.law, 2, fixed[i + 1] - values[i], force);
#pragma unroll
        for (uint32_t c = 0; c < 2; c++) {
            a.field[c * points + index] =
                a.update ? shifts[i][c] : gpubox_demons_moved(shifts[i][c], force[c]);
            if (a.update)
                a.update[c * points + index] = force[c];
        }
    }
}

#define STEP_KERNEL(radius)                                                                        \
    GPUBOX_KERNEL(demons_step_##radius, GpuboxDemonsStep, GPUBOX_STEP_THREADS, 2)                  \
    {                                                                                              \
        step<radius>(a);                                                                           \
    }
STEP_KERNEL(0)
STEP_KERNEL(1)
STEP_KERNEL(2)
STEP_KERNEL(3)
STEP_KERNEL(4)
STEP_KERNEL(5)
STEP_KERNEL(6)
static_assert(GPUBOX_STEP_MAX_RADIUS == 6, "each radius has a kernel");

#define POINT_KERNEL(name, Args, axes)                                                             \
    GPUBOX_KERNEL(demons_##name##_##axes, Args, GPUBOX_OP_THREADS, 4)                              \
    {                                                                                              \
        const uint32_t index =                                                                     \
            (a.head.op.first_block + blockIdx.x) * GPUBOX_OP_THREADS + threadIdx.x;                \
        if (index < gpubox_grid_points(&a.head.grid))                                              \
            gpubox_demons_##name(&a, axes, gpubox_grid_point(&a.head.grid, axes, index));          \
    }
#define X(name, Args) POINT_KERNEL(name, Args, 2) POINT_KERNEL(name, Args, 3)
GPUBOX_DEMONS_OPS(X)
