/* Resize. A block owns a strip of a band of 8 target rows. First each thread sums a quad of the
 * source's columns down into all 8, so a source row is loaded and converted once for the band.
 * Those rows sit in shared memory, and threads then sum along them, each for one column of two
 * rows. Where a strip's taps span more than a chunk, they go through shared memory a chunk at a
 * time. */
#include "kernels/common/quad.cuh"
#include "kernels/resample/resize.h"
#include "kernels/resample/store.cuh"

constexpr int THREADS = GPUBOX_RESIZE_THREADS, ROWS = GPUBOX_RESIZE_ROWS;
constexpr int OWN_ROWS = GPUBOX_RESIZE_ROWS_PER_THREAD, ROW_SETS = ROWS / OWN_ROWS;
static_assert(ROWS == 8, "sum_down() names them");
/* Threads that read one column of neighbouring rows meet different banks. */
constexpr int PITCH = GPUBOX_RESIZE_CHUNK + 8;

/* A thread makes the taps and weights of a column or of a row. */
GPUBOX_KERNEL(resize_tables, GpuboxResizeArgs, GPUBOX_RESIZE_TABLE_THREADS, 1)
{
    const int item = (int)(blockIdx.x * GPUBOX_RESIZE_TABLE_THREADS + threadIdx.x);
    const int row = item - a.target.width, top = row & -ROWS;
    const bool is_column = row < 0;
    if (top >= a.target.height)
        return;
    const GpuboxResizeAxis *axis = is_column ? &a.resize.x : &a.resize.y;
    const int at = is_column ? a.target.x + item : a.target.y + min(row, a.target.height - 1);
    const GpuboxTaps taps =
        gpubox_resize_taps(axis, is_column ? a.source.x.size : a.source.y.size, at);
    float *weights = a.column_weights + item;
    if (is_column) {
        a.column_taps[item] = taps;
    } else {
        a.row_taps[row] = taps;
        weights = a.row_weights + (int64_t)top * a.band_span + (row - top);
        for (int i = 0; i < a.band_span; i++)
            weights[i * ROWS] = 0.0f;
        const int first = gpubox_resize_taps(axis, a.source.y.size, a.target.y + top).first;
        weights += (taps.first - first) * ROWS;
    }
    /* They are read twice more, which is quicker from a thread's own memory. */
    constexpr int OWN = 64;
    float own[OWN];
    const int step = is_column ? a.target.width : ROWS;
    if (taps.count > OWN) {
        gpubox_resize_weights(axis, a.resize.carefully, at, taps, weights, step);
        return;
    }
    gpubox_resize_weights(axis, a.resize.carefully, at, taps, own, 1);
    for (int i = 0; i < taps.count; i++)
        weights[(int64_t)i * step] = own[i];
}

template <class T>
using PackedQuad = Pixels<T, 1, 4>;

template <class T>
GPUBOX_DEVICE Quad unpack_quad(const PackedQuad<T> &packed)
{
    Quad quad;
#pragma unroll
    for (int k = 0; k < 4; k++) {
        if constexpr (sizeof(T) == 4)
            quad.v[k] = __uint_as_float(packed.words[k]);
        else if constexpr (sizeof(T) == 2)
            quad.v[k] = unpack(packed.words[k / 2], k % 2 ? 0x7432 : 0x7410);
        else
            quad.v[k] = unpack(packed.words[0], 0x7440 + k);
    }
    return quad;
}

/* Sums the quads at `sample` of the buffer's rows into the rows of the band that starts at `top`.
 */
template <class T, bool CAREFULLY>
GPUBOX_DEVICE void sum_down(const GpuboxResizeArgs &a, int top, int sample, float *rows)
{
    constexpr int LOADS = 4; /* in flight */
    const GpuboxSource &source = a.source;
    const GpuboxTaps *taps = a.row_taps + top;
    const int first = taps[0].first, count = taps[ROWS - 1].first + taps[ROWS - 1].count - first;
    const uint8_t *from =
        row_at(source, gpubox_axis_index(&source.y, first)) + (uint32_t)sample * sizeof(T);
    const auto row_of = [&](int i) {
        return from + (uint64_t)(uint32_t)i * (uint32_t)source.stride;
    };

    Quad sums[ROWS] = {}, centres[ROWS];
    if constexpr (CAREFULLY) {
#pragma unroll
        for (int r = 0; r < ROWS; r++)
            centres[r] = *(const Quad *)row_of(taps[r].centre - first);
        weigh_quads<false>(centres, source.channels, source.weighting);
    }

    /* The table ends with zeros up to a whole number of loads, which repeat the last row. */
    const float4 *weights = (const float4 *)(a.row_weights + (int64_t)top * a.band_span);
    int done = 0;
    /* Goes on to source row `end`, for the band's rows from `upper` to `lower`. */
    const auto add_rows = [&](auto upper, auto lower, int end) {
        constexpr int UPPER = decltype(upper)::value, LOWER = decltype(lower)::value;
#pragma unroll 1
        for (; done < end; done += LOADS, weights += 2 * LOADS) {
            PackedQuad<T> packed[LOADS];
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                packed[i].template load<false>(row_of(min(done + i, count - 1)));
            Quad quads[LOADS];
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                quads[i] = unpack_quad(packed[i]);
            weigh_quads<false>(quads, source.channels, source.weighting);
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                const float4 low = __ldg(weights + 2 * i), high = __ldg(weights + 2 * i + 1);
                const float w[ROWS] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
                for (int r = UPPER; r < LOWER; r++) {
#pragma unroll
                    for (int k = 0; k < 4; k++) {
                        if constexpr (!CAREFULLY)
                            sums[r].v[k] = fmaf(w[r], quads[i].v[k], sums[r].v[k]);
                        else if (w[r] != 0.0f)
                            sums[r].v[k] =
                                fmaf(w[r], quads[i].v[k] - centres[r].v[k], sums[r].v[k]);
                    }
                }
            }
        }
    };
    /* When shrinking, about half the weights are zeros: those of rows that have not begun, or have
     * ended. */
    const auto before = [&](int r) { return taps[r].first - first - (LOADS - 1); };
    const auto after = [&](int r) { return taps[r].first + taps[r].count - first; };
    if constexpr (!CAREFULLY) {
        add_rows(Constant<0>(), Constant<2>(), before(2));
        add_rows(Constant<0>(), Constant<4>(), before(4));
        add_rows(Constant<0>(), Constant<6>(), before(6));
        add_rows(Constant<0>(), Constant<8>(), after(1));
        add_rows(Constant<2>(), Constant<8>(), after(3));
        add_rows(Constant<4>(), Constant<8>(), after(5));
    }
    add_rows(Constant < CAREFULLY ? 0 : 6 > (), Constant<8>(), count);

#pragma unroll
    for (int r = 0; r < ROWS; r++) {
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if constexpr (CAREFULLY)
                sums[r].v[k] += centres[r].v[k];
            else if (a.resize.weighting.opaque == 0.0f)
                sums[r].v[k] = fminf(fmaxf(sums[r].v[k], 0.0f), a.resize.limit);
        }
        *(Quad *)(rows + r * PITCH + 4 * threadIdx.x) = sums[r];
    }
}

template <int CHANNELS>
GPUBOX_DEVICE void unweigh_and_limit(FloatPixel<CHANNELS> &pixel, const GpuboxResize &resize)
{
    pixel.template weigh<true>(resize.weighting);
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        pixel.v[c] = fminf(fmaxf(pixel.v[c], 0.0f), resize.limit);
}

/* Limits pixels with alpha, which sum_down() cannot see whole. */
template <int CHANNELS>
GPUBOX_DEVICE void limit_rows(const GpuboxResize &resize, int count, float *rows)
{
    for (int x = (int)threadIdx.x; x < count; x += THREADS) {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            auto *at = (FloatPixel<CHANNELS> *)(rows + r * PITCH) + x;
            FloatPixel<CHANNELS> pixel = *at;
            unweigh_and_limit(pixel, resize);
            pixel.template weigh<false>(resize.weighting);
            *at = pixel;
        }
    }
}

template <int CHANNELS, bool CAREFULLY>
GPUBOX_DEVICE void store_sum(const GpuboxResizeArgs &a, FloatPixel<CHANNELS> pixel, int x, int y)
{
    if (y >= a.target.height)
        return;
    if constexpr (CAREFULLY) {
        pixel.template weigh<true>(a.resize.weighting);
        if (a.resize.weighting.opaque != 0.0f)
            pixel.v[CHANNELS - 1] =
                gpubox_saturate(pixel.v[CHANNELS - 1], a.resize.weighting.opaque);
    } else if (a.target.type == GPUBOX_F32) {
        unweigh_and_limit(pixel, a.resize);
    } else {
        pixel.template weigh<true>(a.resize.weighting);
    }
    store_floats(row_at(a.target, y), CAREFULLY ? GPUBOX_F32 : a.target.type, x, pixel);
}

/* What a block knows of its strip: its first column and row in the target, and in the source the
 * pixels that its chunk holds. */
struct Strip {
    int left, top, width;
    int begin, end;
    bool is_first, is_last; /* of the chunks */
};

using Sums = float[OWN_ROWS][GPUBOX_PASS_CHANNELS];

/* A strip of several chunks has no more columns than its threads take in one turn, so that `sums`
 * can carry over. A careful sum then finds its centre in `centres`, from an earlier round. */
template <int CHANNELS, bool CAREFULLY>
GPUBOX_DEVICE void sum_across(const GpuboxResizeArgs &a, const Strip &strip, bool finds_centres,
                              float *rows, Sums &sums, Sums &centres)
{
    using Pixel = FloatPixel<CHANNELS>;
    if (!CAREFULLY && CHANNELS > 1 && a.resize.weighting.opaque != 0.0f) {
        limit_rows<CHANNELS>(a.resize, strip.end - strip.begin, rows);
        __syncthreads();
    }

    constexpr int COLUMNS = THREADS / ROW_SETS;
    const int shift = a.stacked_shift;
    const int set = shift ? (int)threadIdx.x % ROW_SETS : (int)threadIdx.x / COLUMNS;
    for (int column = ((int)threadIdx.x >> shift) % COLUMNS; column < strip.width;
         column += COLUMNS) {
        const int x = strip.left + column;
        const uint4 loaded = __ldg((const uint4 *)a.column_taps + x);
        const int first = (int)loaded.x, centre = (int)loaded.z;
        const int begin = max(first, strip.begin), end = min(first + (int)loaded.y, strip.end);
        const float *line = rows + set * PITCH;
        const auto pixel_at = [&](int i, int r) {
            return ((const Pixel *)(line + r * ROW_SETS * PITCH))[i - strip.begin];
        };
#pragma unroll
        for (int r = 0; r < OWN_ROWS; r++) {
#pragma unroll
            for (int c = 0; c < CHANNELS; c++) {
                sums[r][c] = strip.is_first ? 0.0f : sums[r][c];
                if (CAREFULLY && centre >= strip.begin && centre < strip.end)
                    centres[r][c] = pixel_at(centre, r).v[c];
            }
        }
        if (finds_centres)
            continue;

        const float *weight = a.column_weights + ((int64_t)(begin - first) * a.target.width + x);
#pragma unroll 2
        for (int i = begin; i < end; i++, weight += a.target.width) {
            const float w = __ldg(weight);
#pragma unroll
            for (int r = 0; r < OWN_ROWS; r++) {
                const Pixel pixel = pixel_at(i, r);
#pragma unroll
                for (int c = 0; c < CHANNELS; c++) {
                    if constexpr (!CAREFULLY)
                        sums[r][c] = fmaf(w, pixel.v[c], sums[r][c]);
                    else if (w != 0.0f)
                        sums[r][c] = fmaf(w, pixel.v[c] - centres[r][c], sums[r][c]);
                }
            }
        }
        if (!strip.is_last)
            continue;
#pragma unroll
        for (int r = 0; r < OWN_ROWS; r++) {
            Pixel pixel;
#pragma unroll
            for (int c = 0; c < CHANNELS; c++)
                pixel.v[c] = CAREFULLY ? sums[r][c] + centres[r][c] : sums[r][c];
            store_sum<CHANNELS, CAREFULLY>(a, pixel, x, strip.top + set + r * ROW_SETS);
        }
    }
}

template <bool CAREFULLY, bool CHUNKED>
GPUBOX_DEVICE void resize_strip(const GpuboxResizeArgs &a)
{
    __shared__ __align__(16) float rows[ROWS * PITCH];
    const GpuboxSource &source = a.source;
    Strip strip;
    strip.left = (int)(blockIdx.x % a.strips) * a.strip_width;
    strip.top = (int)(blockIdx.x / a.strips) * ROWS;
    strip.width = min(a.strip_width, a.target.width - strip.left);
    const GpuboxTaps last = a.column_taps[strip.left + strip.width - 1];
    const int first = a.column_taps[strip.left].first, end = last.first + last.count;
    const int index = gpubox_axis_index(&source.x, first), begin = first - index % 4;
    const int chunk = gpubox_resize_chunk_pixels(source.channels);

    Sums sums = {}, centres = {};
    for (int round = CAREFULLY && end - begin > chunk ? 0 : 1; round < 2; round++) {
        strip.begin = begin;
        do {
            strip.end = CHUNKED ? min(strip.begin + chunk, end) : end;
            strip.is_first = !CHUNKED || strip.begin == begin;
            strip.is_last = strip.end == end;
            const int sample =
                (index + strip.begin - first) * source.channels + 4 * (int)threadIdx.x;
            if (4 * (int)threadIdx.x < (strip.end - strip.begin) * source.channels) {
                if (CAREFULLY || source.type == GPUBOX_F32)
                    sum_down<float, CAREFULLY>(a, strip.top, sample, rows);
                else if (source.type == GPUBOX_U16)
                    sum_down<uint16_t, false>(a, strip.top, sample, rows);
                else
                    sum_down<uint8_t, false>(a, strip.top, sample, rows);
            }
            __syncthreads();
            with_channels(source.channels, [&](auto channels) {
                sum_across<decltype(channels)::value, CAREFULLY>(a, strip, round == 0, rows, sums,
                                                                 centres);
            });
            if (CHUNKED)
                __syncthreads();
            strip.begin = strip.end;
        } while (!strip.is_last);
    }
}

GPUBOX_KERNEL(resize, GpuboxResizeArgs, THREADS, 4)
{
    resize_strip<false, false>(a);
}

GPUBOX_KERNEL(resize_chunked, GpuboxResizeArgs, THREADS, 2)
{
    resize_strip<false, true>(a);
}

GPUBOX_KERNEL(resize_carefully, GpuboxResizeArgs, THREADS, 2)
{
    resize_strip<true, true>(a);
}
