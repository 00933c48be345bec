/* Vectors of eight floats on every instruction set, for work on blocks of 8x8. */
#pragma once

#include "cpu/vec.h"

/* Without AVX they are two registers. Only inlined functions pass them, so no ABI is concerned. */
#pragma GCC diagnostic ignored "-Wpsabi"

typedef float Eight __attribute__((vector_size(32)));
typedef uint32_t EightWords __attribute__((vector_size(32)));

GPUBOX_INLINE Eight eight_load(const float *from)
{
    Eight v;
    memcpy(&v, from, sizeof v);
    return v;
}

GPUBOX_INLINE void eight_words_add(uint32_t *sums, EightWords terms)
{
    EightWords v;
    memcpy(&v, sums, sizeof v);
    v += terms;
    memcpy(sums, &v, sizeof v);
}

/* NaN gives `most`. */
GPUBOX_INLINE Eight eight_at_most(Eight v, float most)
{
#ifdef X86
    return _mm256_min_ps(v, _mm256_set1_ps(most));
#else
    for (int i = 0; i < 8; i++)
        v[i] = v[i] < most ? v[i] : most;
    return v;
#endif
}

/* From the first lane to the last. */
GPUBOX_INLINE float eight_sum(Eight v)
{
    return v[0] + v[1] + v[2] + v[3] + v[4] + v[5] + v[6] + v[7];
}

GPUBOX_INLINE void eights_transpose(Eight v[8])
{
    Eight pairs[8], quads[8];
    for (int i = 0; i < 8; i += 2) {
        pairs[i] = __builtin_shufflevector(v[i], v[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
        pairs[i + 1] = __builtin_shufflevector(v[i], v[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
    }
    for (int i = 0; i < 8; i += 2) {
        const Eight a = pairs[i - i % 4 / 2], b = pairs[i - i % 4 / 2 + 2];
        quads[i] = __builtin_shufflevector(a, b, 0, 1, 8, 9, 4, 5, 12, 13);
        quads[i + 1] = __builtin_shufflevector(a, b, 2, 3, 10, 11, 6, 7, 14, 15);
    }
    for (int i = 0; i < 4; i++) {
        v[i] = __builtin_shufflevector(quads[i], quads[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
        v[i + 4] = __builtin_shufflevector(quads[i], quads[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
    }
}
