/* Quads: four neighbouring samples of a row, whatever pixels they belong to. One is a single
 * load or store at every depth, so kernels that work on quads need no variant for each format.
 * Weighting needs whole pixels in a quad, so the planner uses it here with 2 or 4 channels only. */
#pragma once

#include "kernels/common/device.cuh"

struct __align__(16) Quad
{
    float v[4];
};

GPUBOX_DEVICE float unpack(uint32_t word, unsigned selector)
{
    return __uint_as_float(__byte_perm(word, MAGIC_BITS, selector)) - MAGIC;
}

GPUBOX_DEVICE uint32_t pack(float low, float high, int type)
{
    return __byte_perm(gpubox_quantise(low, type), gpubox_quantise(high, type), 0x5410);
}

template <bool INVERSE>
GPUBOX_DEVICE float factor_of(float alpha, GpuboxWeighting weighting)
{
    return INVERSE ? gpubox_inverse_weight(alpha, weighting) : gpubox_weight(alpha, weighting);
}

template <bool INVERSE, int N>
GPUBOX_DEVICE void weigh_quads(Quad (&quads)[N], int channels, GpuboxWeighting weighting)
{
    if (weighting.opaque == 0.0f)
        return;
    if (channels == 4) {
#pragma unroll
        for (int i = 0; i < N; i++) {
            const float factor = factor_of<INVERSE>(quads[i].v[3], weighting);
            quads[i].v[0] *= factor;
            quads[i].v[1] *= factor;
            quads[i].v[2] *= factor;
        }
    } else {
#pragma unroll
        for (int i = 0; i < N; i++) {
            quads[i].v[0] *= factor_of<INVERSE>(quads[i].v[1], weighting);
            quads[i].v[2] *= factor_of<INVERSE>(quads[i].v[3], weighting);
        }
    }
}

/* Bytes from a source's `pixels` to a row of the block's slice, or FILL_ROW. */
using RowOffset = uint64_t;
constexpr RowOffset FILL_ROW = 1;

GPUBOX_DEVICE RowOffset row_offset(const GpuboxSource &source, int y)
{
    const int row = gpubox_axis_index(&source.y, y);
    return row < 0 ? FILL_ROW : row_at(source, row) - source.pixels;
}

/* Reads one column of quads, through the source's edges. */
struct QuadReader {
    int index[4]; /* of each sample in a row; for the fill, ~channel */
    bool packed;  /* the samples are adjacent and aligned */

    QuadReader() = default;

    /* The quad that starts `sample` samples after the start of pixel x. */
    __device__ __forceinline__ QuadReader(const GpuboxSource &source, int x, int sample)
    {
        x += sample / source.channels;
        int channel = sample % source.channels;
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int column = gpubox_axis_index(&source.x, x);
            index[i] = column < 0 ? ~channel : column * source.channels + channel;
            if (++channel == source.channels) {
                channel = 0;
                x++;
            }
        }
        packed = index[0] >= 0 && index[0] % 4 == 0 && index[1] == index[0] + 1 &&
                 index[2] == index[0] + 2 && index[3] == index[0] + 3;
    }

    __device__ __forceinline__ uint32_t offset(const GpuboxSource &source) const
    {
        return (uint32_t)max(index[0], 0) << source.type;
    }

    __device__ __forceinline__ float fill(const GpuboxSource &source, int k) const
    {
        return source.fill[index[k] < 0 ? ~index[k] : index[k] % source.channels];
    }

    /* As they are stored, for places that are not the fill's. All N loads are in flight together.
     */
    template <int N>
    __device__ __forceinline__ void fetch(const GpuboxSource &source, const RowOffset *rows,
                                          Quad (&quads)[N]) const
    {
        if (source.type == GPUBOX_U8)
            read_as<uint8_t>(source, rows, quads);
        else if (source.type == GPUBOX_U16)
            read_as<uint16_t>(source, rows, quads);
        else
            read_as<float>(source, rows, quads);
    }

    template <int N>
    __device__ __forceinline__ void read(const GpuboxSource &source, const RowOffset *rows,
                                         Quad (&quads)[N]) const
    {
        fetch(source, rows, quads);
        if (has_fill(source)) {
#pragma unroll
            for (int k = 0; k < 4; k++) {
                const float outside = fill(source, k);
#pragma unroll
                for (int i = 0; i < N; i++)
                    quads[i].v[k] = index[k] < 0 || rows[i] == FILL_ROW ? outside : quads[i].v[k];
            }
        }
        weigh_quads<false>(quads, source.channels, source.weighting);
    }

  private:
    template <class T, int N>
    __device__ __forceinline__ void read_as(const GpuboxSource &source, const RowOffset *rows,
                                            Quad (&quads)[N]) const
    {
        if (!packed) {
#pragma unroll
            for (int i = 0; i < N; i++) {
#pragma unroll
                for (int k = 0; k < 4; k++)
                    quads[i].v[k] = (float)__ldg(
                        (const T *)(source.pixels + (rows[i] & ~FILL_ROW)) + max(index[k], 0));
            }
            return;
        }
        const uint8_t *column = source.pixels + offset(source);
#pragma unroll
        for (int i = 0; i < N; i++) {
            const uint8_t *from = column + (rows[i] & ~FILL_ROW);
            if constexpr (sizeof(T) == 1) {
                const uint32_t word = __ldg((const uint32_t *)from);
                quads[i] = {{unpack(word, 0x7440), unpack(word, 0x7441), unpack(word, 0x7442),
                             unpack(word, 0x7443)}};
            } else if constexpr (sizeof(T) == 2) {
                const uint2 words = __ldg((const uint2 *)from);
                quads[i] = {{unpack(words.x, 0x7410), unpack(words.x, 0x7432),
                             unpack(words.y, 0x7410), unpack(words.y, 0x7432)}};
            } else {
                const float4 values = __ldg((const float4 *)from);
                quads[i] = {{values.x, values.y, values.z, values.w}};
            }
        }
    }
};

/* Writes one column of quads. */
struct QuadWriter {
    uint8_t *column; /* in the first row */
    int count;       /* of the quad's samples that lie inside; may be negative or above 4 */
    bool packed;

    /* The quad that starts at `sample` of a target's row, of which those before `end` count. */
    __device__ __forceinline__ QuadWriter(const GpuboxTarget &target, int sample, int end)
        : column(pixels_of(target) + ((uint32_t)sample << target.type)), count(end - sample),
          packed(count >= 4 && is_aligned(column, 4u << target.type))
    {
    }

    /* Writes quads[begin..end) to the rows from y + begin on. */
    template <int N>
    __device__ __forceinline__ void write(const GpuboxTarget &target, int y, Quad (&quads)[N],
                                          int begin, int end) const
    {
        weigh_quads<true>(quads, target.channels, target.weighting);
        uint8_t *to = column + (int64_t)y * target.stride;
        if (!packed || begin > 0 || end < N) {
#pragma unroll
            for (int i = 0; i < N; i++) {
                if (i >= begin && i < end)
                    write_loose(to + i * target.stride, target.type, count, quads[i].v[0],
                                quads[i].v[1], quads[i].v[2], quads[i].v[3]);
            }
        } else if (target.type == GPUBOX_U8) {
#pragma unroll
            for (int i = 0; i < N; i++, to += target.stride) {
                const float *v = quads[i].v;
                *(uint32_t *)to =
                    __byte_perm(pack(v[0], v[1], GPUBOX_U8), pack(v[2], v[3], GPUBOX_U8), 0x6420);
            }
        } else if (target.type == GPUBOX_U16) {
#pragma unroll
            for (int i = 0; i < N; i++, to += target.stride) {
                const float *v = quads[i].v;
                *(uint2 *)to =
                    make_uint2(pack(v[0], v[1], GPUBOX_U16), pack(v[2], v[3], GPUBOX_U16));
            }
        } else {
#pragma unroll
            for (int i = 0; i < N; i++, to += target.stride) {
                const float *v = quads[i].v;
                *(float4 *)to = make_float4(gpubox_canonical(v[0]), gpubox_canonical(v[1]),
                                            gpubox_canonical(v[2]), gpubox_canonical(v[3]));
            }
        }
    }

  private:
    /* Out of line, as it serves only the fringe of a tile. */
    static __device__ __noinline__ void write_loose(uint8_t *to, int type, int count, float v0,
                                                    float v1, float v2, float v3)
    {
        const float values[4] = {v0, v1, v2, v3};
#pragma unroll
        for (int k = 0; k < 4; k++) {
            if (k < count)
                gpubox_sample_store(to, type, k, values[k]);
        }
    }
};
