/* Correlation with any grid of weights.
 *
 * A block owns 32 rows of 128 samples. Shared memory holds, as weighted floats, what one piece of
 * the grid reads for them. A thread owns 16 rows of one sample, so that a load from there serves a
 * whole column of weights, and the channels do not matter. */
#include "kernels/blur/dense.h"
#include "kernels/common/patch.cuh"

namespace
{

constexpr int THREADS = GPUBOX_DENSE_THREADS, SAMPLES = GPUBOX_DENSE_SAMPLES;
constexpr int ROWS = GPUBOX_DENSE_ROWS, OWN = ROWS * SAMPLES / THREADS;
constexpr int PITCH = (SAMPLES + (GPUBOX_DENSE_PIECE_WIDTH - 1) * GPUBOX_PASS_CHANNELS + 3) / 4 * 4;

template <int HEIGHT>
GPUBOX_DEVICE void add_columns(const float *column, int step, const float *weights, int width,
                               const float (&anchors)[OWN], float (&sums)[OWN])
{
#pragma unroll 1
    for (int u = 0; u < width; u++, column += step, weights += HEIGHT) {
        float s[OWN + HEIGHT - 1];
#pragma unroll
        for (int i = 0; i < OWN + HEIGHT - 1; i++)
            s[i] = column[i * PITCH];
#pragma unroll
        for (int t = 0; t < HEIGHT; t++) {
            const float weight = __ldg(weights + t);
#pragma unroll
            for (int i = 0; i < OWN; i++)
                sums[i] =
                    fmaf(weight, t ? s[i + t] - s[i + t - (t > 0)] : s[i + HEIGHT / 2] - anchors[i],
                         sums[i]);
        }
    }
}

template <int HEIGHT = 1, class... Rest>
GPUBOX_DEVICE void add_piece(int height, Rest &...rest)
{
    if (height == HEIGHT)
        add_columns<HEIGHT>(rest...);
    else if constexpr (HEIGHT < GPUBOX_DENSE_PIECE_HEIGHT)
        add_piece<HEIGHT + 1>(height, rest...);
}

template <int CHANNELS>
GPUBOX_DEVICE void dense(const GpuboxDenseArgs &a)
{
    using Pixel = FloatPixel<CHANNELS>;
    constexpr int WIDTH = SAMPLES / CHANNELS;
    __shared__ __align__(16) float tile[(ROWS + GPUBOX_DENSE_PIECE_HEIGHT - 1) * PITCH];
    const int left = (int)(blockIdx.x % a.strips) * WIDTH,
              top = (int)(blockIdx.x / a.strips) * ROWS;
    const int x = a.target.x + left, y = a.target.y + top;
    float *own = &tile[threadIdx.x / SAMPLES * OWN * PITCH + threadIdx.x % SAMPLES];
    const auto load = [&](GpuboxDensePiece piece) {
        __syncthreads();
        Patch{x + piece.left, y + piece.top, WIDTH + piece.width - 1, ROWS + piece.height - 1}
            .load<CHANNELS, THREADS, 3>(a.source, [&](int column, int row, Pixel pixel) {
                ((Pixel *)&tile[row * PITCH])[column] = pixel;
            });
        __syncthreads();
    };

    /* The anchor lies in the first piece. */
    float anchors[OWN], sums[OWN] = {};
    for (int p = 0; p < a.dense.piece_count; p++) {
        const GpuboxDensePiece piece = a.dense.pieces[p];
        load(piece);
#pragma unroll
        for (int i = 0; i < OWN && p == 0; i++)
            anchors[i] = own[(a.dense.anchor_y - piece.top + i) * PITCH +
                             (a.dense.anchor_x - piece.left) * CHANNELS];
        const float *weights = a.dense.weights + piece.first;
        const int step = CHANNELS;
        add_piece(piece.height, own, step, weights, piece.width, anchors, sums);
    }

    __syncthreads();
#pragma unroll
    for (int i = 0; i < OWN; i++)
        own[i * PITCH] = fmaf(a.dense.total, anchors[i], sums[i]);
    __syncthreads();
#pragma unroll 4
    for (unsigned first = 0; first < WIDTH * ROWS; first += THREADS) {
        const int column = (first + threadIdx.x) % WIDTH, row = (first + threadIdx.x) / WIDTH;
        if (row >= ROWS)
            break;
        Pixel pixel = ((const Pixel *)&tile[row * PITCH])[column], centre = {};
        if (a.dense.keeps.opaque != 0.0f)
            centre = Pixel::load(a.side, x + column, y + row);
        gpubox_dense_end(&a.dense, CHANNELS, pixel.v, centre.v);
        pixel.finish(a.dense.finish, a.target.type);
        pixel.store(a.target, left + column, top + row);
    }
}

} // namespace

KERNELS_BY_CHANNELS(dense, GpuboxDenseArgs, GPUBOX_DENSE_THREADS, 4)
