/* A run of whole integer pixels, kept packed in registers as they lie in memory. */
#pragma once

#include "kernels/common/device.cuh"

template <class T, int CHANNELS, int PIXELS>
struct Pixels {
    static constexpr int SAMPLES = PIXELS * CHANNELS;
    static constexpr int PER_WORD = 4 / sizeof(T), BITS = 8 * sizeof(T);
    static constexpr int WORDS = SAMPLES / PER_WORD;
    /* The widest access that tiles the run. */
    static constexpr unsigned ALIGN = WORDS % 4 == 0 ? 16 : WORDS % 2 == 0 ? 8 : 4;

    uint32_t words[WORDS];

    __device__ __forceinline__ uint32_t get(int i) const
    {
        const unsigned first = i % PER_WORD * sizeof(T);
        return __byte_perm(words[i / PER_WORD], 0,
                           sizeof(T) == 1 ? 0x4440 + first : 0x4410 + first * 0x11);
    }

    /* Sample i if `wanted`, and otherwise 1, in the one instruction. */
    __device__ __forceinline__ uint32_t get_or_one(int i, bool wanted) const
    {
        const unsigned first = i % PER_WORD * sizeof(T);
        const unsigned own = sizeof(T) == 1 ? 0x5550 + first : 0x5510 + first * 0x11;
        return __byte_perm(words[i / PER_WORD], 1, wanted ? own : 0x5554);
    }

    /* Takes the value's low bits. Samples must be put in order. */
    __device__ __forceinline__ void put(int i, uint32_t value)
    {
        const unsigned at = i % PER_WORD * sizeof(T) * 4;
        const unsigned selector = sizeof(T) == 2 ? 0x5410 : (0x3210 & ~(0xf << at)) | 4 << at;
        words[i / PER_WORD] = at == 0 ? value : __byte_perm(words[i / PER_WORD], value, selector);
    }

    template <bool LAST>
    __device__ __forceinline__ void load(const void *from)
    {
#pragma unroll
        for (int i = 0; i < WORDS; i += ALIGN / 4) {
            const uint32_t *at = (const uint32_t *)from + i;
            if constexpr (ALIGN == 16) {
                const uint4 v = fetch<LAST>((const uint4 *)at);
                words[i] = v.x, words[i + 1] = v.y, words[i + 2] = v.z, words[i + 3] = v.w;
            } else if constexpr (ALIGN == 8) {
                const uint2 v = fetch<LAST>((const uint2 *)at);
                words[i] = v.x, words[i + 1] = v.y;
            } else {
                words[i] = fetch<LAST>(at);
            }
        }
    }

    __device__ __forceinline__ void store(void *to) const
    {
#pragma unroll
        for (int i = 0; i < WORDS; i += ALIGN / 4) {
            uint32_t *at = (uint32_t *)to + i;
            if constexpr (ALIGN == 16)
                *(uint4 *)at = make_uint4(words[i], words[i + 1], words[i + 2], words[i + 3]);
            else if constexpr (ALIGN == 8)
                *(uint2 *)at = make_uint2(words[i], words[i + 1]);
            else
                *at = words[i];
        }
    }
};

/* Stores samples as whole words if they make some. `to` must be aligned as in an array of such. */
template <class T, int CHANNELS>
GPUBOX_DEVICE void store_pixel(T *to, const uint32_t (&samples)[CHANNELS])
{
    if constexpr (CHANNELS * sizeof(T) % 4 == 0) {
        Pixels<T, CHANNELS, 1> pixel;
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.put(c, samples[c]);
        pixel.store(to);
    } else {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            to[c] = (T)samples[c];
    }
}

/* Reads the run of pixels from x on in any row, through the source's edges. */
template <class T, int CHANNELS, int PIXELS>
struct PixelReader {
    using Run = Pixels<T, CHANNELS, PIXELS>;
    static constexpr int PIXEL_BYTES = CHANNELS * sizeof(T);

    int columns[PIXELS];
    bool packed;
    bool beyond; /* a clamped edge, so that all are one pixel */

    __device__ __forceinline__ PixelReader(const GpuboxSource &source, int x)
    {
        packed = beyond = true;
#pragma unroll
        for (int i = 0; i < PIXELS; i++) {
            columns[i] = gpubox_axis_index(&source.x, x + i);
            packed &= columns[i] == columns[0] + i;
            beyond &= columns[i] == columns[0];
        }
        packed &= columns[0] >= 0 && columns[0] * PIXEL_BYTES % Run::ALIGN == 0;
    }

    __device__ __forceinline__ void expect(const GpuboxSource &source, int y) const
    {
        const uint32_t row = y - source.y.origin;
        if (packed && row < (uint32_t)source.y.extent)
            prefetch(row_at(source, (int)row) + (uint32_t)columns[0] * PIXEL_BYTES);
    }

    template <bool LAST = false>
    __device__ __forceinline__ Run read(const GpuboxSource &source, int y) const
    {
        Run run;
        const int index = gpubox_axis_index(&source.y, y);
        const uint8_t *row = row_at(source, max(index, 0));
        if (packed && index >= 0) {
            run.template load<LAST>(row + (uint32_t)columns[0] * PIXEL_BYTES);
        } else if (PIXEL_BYTES % 4 == 0 && !has_fill(source)) {
            constexpr int PIXEL_WORDS = (PIXEL_BYTES + 3) / 4;
#pragma unroll
            for (int i = 0; i < Run::WORDS; i++)
                run.words[i] = __ldg((const uint32_t *)row +
                                     (columns[i / PIXEL_WORDS] * PIXEL_WORDS + i % PIXEL_WORDS));
        } else if (CHANNELS == 1 && beyond && !has_fill(source)) {
            /* A volume's slices are so narrow that most warps have such a run. */
            const uint32_t sample = __ldg((const T *)row + (uint32_t)columns[0]);
#pragma unroll
            for (int i = 0; i < Run::WORDS; i++)
                run.words[i] = sample * (sizeof(T) == 1 ? 0x01010101u : 0x00010001u);
        } else {
#pragma unroll
            for (int i = 0; i < Run::SAMPLES; i++) {
                const int column = columns[i / CHANNELS], channel = i % CHANNELS;
                uint32_t value = (uint32_t)source.fill[channel];
                if ((column | index) >= 0)
                    value = __ldg((const T *)row + column * CHANNELS + channel);
                run.put(i, value);
            }
        }
        return run;
    }
};
