/* Whole pixels for kernels that serve every format, and choose as they run. */
#pragma once

#include "kernels/common/floats.cuh"
#include "kernels/common/pixels.cuh"

template <int N>
struct Constant {
    static constexpr int value = N;
};

/* Calls `function` with the number of channels as a Constant. */
template <class Function>
GPUBOX_DEVICE void with_channels(int channels, Function function)
{
    if (channels == 4)
        function(Constant<4>());
    else if (channels == 3)
        function(Constant<3>());
    else if (channels == 1)
        function(Constant<1>());
    else if (channels == 2)
        function(Constant<2>());
    else
        function(Constant<5>());
}

/* Stores pixel `x` of a row in as few accesses as its size allows. */
template <int CHANNELS>
GPUBOX_DEVICE void store_floats(uint8_t *row, int type, int x, FloatPixel<CHANNELS> pixel)
{
    uint32_t samples[CHANNELS];
    if (type == GPUBOX_U8) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            samples[c] = gpubox_quantise(pixel.v[c], GPUBOX_U8);
        store_pixel(row + (uint32_t)x * CHANNELS, samples);
    } else if (type == GPUBOX_U16) {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            samples[c] = gpubox_quantise(pixel.v[c], GPUBOX_U16);
        store_pixel((uint16_t *)row + (uint32_t)x * CHANNELS, samples);
    } else {
#pragma unroll
        for (int c = 0; c < CHANNELS; c++)
            pixel.v[c] = gpubox_canonical(pixel.v[c]);
        ((FloatPixel<CHANNELS> *)row)[(uint32_t)x] = pixel;
    }
}
