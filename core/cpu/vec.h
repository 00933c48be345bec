/* Vectors as wide as the instruction set that this file is compiled for. Arithmetic uses the
 * compiler's vector extensions; what they lack is here, and no other file has intrinsics. Loads
 * and stores need no alignment. */
#pragma once

#include "kernels/common/pixel.h"

#if defined(__AVX512F__)
#include <immintrin.h>
#define VEC_BYTES 64
#define X86(name) _mm512_##name
typedef __m512i X86Int;
#elif defined(__AVX2__)
#include <immintrin.h>
#define VEC_BYTES 32
#define X86(name) _mm256_##name
typedef __m256i X86Int;
#else
#define VEC_BYTES 16
#endif

enum { LANES = VEC_BYTES / 4 };

typedef float Floats __attribute__((vector_size(VEC_BYTES)));
typedef double Doubles __attribute__((vector_size(VEC_BYTES)));
typedef int32_t Ints __attribute__((vector_size(VEC_BYTES)));
typedef uint32_t Words __attribute__((vector_size(VEC_BYTES)));
typedef uint16_t Shorts __attribute__((vector_size(VEC_BYTES)));

GPUBOX_INLINE Floats floats_load(const void *from)
{
    Floats v;
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it imagines a ring with no rows */
    memcpy(&v, from, sizeof v);
    return v;
}

GPUBOX_INLINE void floats_store(void *to, Floats v)
{
    memcpy(to, &v, sizeof v);
}

GPUBOX_INLINE Words words_load(const void *from)
{
    return (Words)floats_load(from);
}

GPUBOX_INLINE void words_store(void *to, Words v)
{
    floats_store(to, (Floats)v);
}

GPUBOX_INLINE Words words_splat(uint32_t value)
{
    return (Words){0} + value;
}

GPUBOX_INLINE Floats floats_splat(float value)
{
    return (Floats)words_splat(gpubox_to_bits(value));
}

/* `mask` is the result of a comparison. */
GPUBOX_INLINE Words words_select(Ints mask, Words yes, Words no)
{
    return ((Words)mask & yes) | (~(Words)mask & no);
}

GPUBOX_INLINE Floats floats_select(Ints mask, Floats yes, Floats no)
{
    return (Floats)words_select(mask, (Words)yes, (Words)no);
}

/* a * b + c with one rounding, as on the GPU; slow on an x86 that lacks the instruction. */
GPUBOX_INLINE Floats floats_fma(Floats a, Floats b, Floats c)
{
#ifdef X86
    return X86(fmadd_ps)(a, b, c);
#else
    for (int i = 0; i < LANES; i++)
        c[i] = fmaf(a[i], b[i], c[i]);
    return c;
#endif
}

/* One pixel, or the first four of its channels. */
typedef float Tetrad __attribute__((vector_size(16)));

GPUBOX_INLINE Tetrad tetrad_load(const float *from)
{
    Tetrad v;
    memcpy(&v, from, sizeof v);
    return v;
}

GPUBOX_INLINE void tetrad_store(float *to, Tetrad v)
{
    memcpy(to, &v, sizeof v);
}

GPUBOX_INLINE Tetrad tetrad_fma(float a, Tetrad b, Tetrad c)
{
#ifdef X86
    return _mm_fmadd_ps(_mm_set1_ps(a), b, c);
#else
    for (int i = 0; i < 4; i++)
        c[i] = fmaf(a, b[i], c[i]);
    return c;
#endif
}

/* Into 0..max; NaN gives 0. */
GPUBOX_INLINE Floats floats_saturate(Floats v, float max)
{
#ifdef X86
    return X86(min_ps)(X86(max_ps)(v, floats_splat(0.0f)), floats_splat(max));
#else
    v = floats_select(v > 0.0f, v, floats_splat(0.0f));
    return floats_select(v < max, v, floats_splat(max));
#endif
}

/* Both ways, for values below 2^31. Truncates. */
GPUBOX_INLINE Floats floats_from_words(Words v)
{
    return __builtin_convertvector((Ints)v, Floats);
}

GPUBOX_INLINE Words words_from_floats(Floats v)
{
    return (Words) __builtin_convertvector(v, Ints);
}

/* The lower or the upper half of the lanes. */
GPUBOX_INLINE Doubles doubles_from_floats(Floats v, int upper)
{
#if VEC_BYTES == 64
    return _mm512_cvtps_pd(upper ? _mm512_extractf32x8_ps(v, 1) : _mm512_castps512_ps256(v));
#elif VEC_BYTES == 32
    return _mm256_cvtps_pd(upper ? _mm256_extractf128_ps(v, 1) : _mm256_castps256_ps128(v));
#else
    return (Doubles){v[2 * upper], v[2 * upper + 1]};
#endif
}

/* Loads LANES samples of GPUBOX_U8 or GPUBOX_U16. */
GPUBOX_INLINE Words words_widen(const uint8_t *from, int type)
{
#if VEC_BYTES == 64
    return (Words)(type == GPUBOX_U8
                       ? _mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)from))
                       : _mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from)));
#elif VEC_BYTES == 32
    return (Words)(type == GPUBOX_U8 ? _mm256_cvtepu8_epi32(_mm_loadu_si64(from))
                                     : _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from)));
#else
    Words v = {0};
    for (int i = 0; i < LANES; i++)
        v[i] = type == GPUBOX_U8 ? from[i] : ((const uint16_t *)from)[i];
    return v;
#endif
}

/* Stores LANES values that fit the type. */
GPUBOX_INLINE void words_narrow(uint8_t *to, int type, Words v)
{
#if VEC_BYTES == 64
    if (type == GPUBOX_U8)
        _mm_storeu_si128((void *)to, _mm512_cvtepi32_epi8((X86Int)v));
    else
        _mm256_storeu_si256((void *)to, _mm512_cvtepi32_epi16((X86Int)v));
#elif VEC_BYTES == 32
    const __m128i halves =
        _mm_packus_epi32(_mm256_castsi256_si128((X86Int)v), _mm256_extracti128_si256((X86Int)v, 1));
    if (type == GPUBOX_U8)
        _mm_storeu_si64(to, _mm_packus_epi16(halves, halves));
    else
        _mm_storeu_si128((void *)to, halves);
#else
    for (int i = 0; i < LANES; i++) {
        if (type == GPUBOX_U8)
            to[i] = (uint8_t)v[i];
        else
            ((uint16_t *)to)[i] = (uint16_t)v[i];
    }
#endif
}

/* The same for 2 * LANES bytes. */
GPUBOX_INLINE Shorts shorts_widen(const uint8_t *from)
{
#if VEC_BYTES == 64
    return (Shorts)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
#elif VEC_BYTES == 32
    return (Shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
#else
    Shorts v = {0};
    for (int i = 0; i < 2 * LANES; i++)
        v[i] = from[i];
    return v;
#endif
}

GPUBOX_INLINE void shorts_narrow(uint8_t *to, Shorts v)
{
#if VEC_BYTES == 64
    _mm256_storeu_si256((void *)to, _mm512_cvtepi16_epi8((X86Int)v));
#elif VEC_BYTES == 32
    _mm_storeu_si128((void *)to, _mm_packus_epi16(_mm256_castsi256_si128((X86Int)v),
                                                  _mm256_extracti128_si256((X86Int)v, 1)));
#else
    for (int i = 0; i < 2 * LANES; i++)
        to[i] = (uint8_t)v[i];
#endif
}

/* The upper halves of the products. */
GPUBOX_INLINE Shorts shorts_multiply_high(Shorts v, uint16_t factor)
{
#ifdef X86
    return (Shorts)X86(mulhi_epu16)((X86Int)v, (X86Int)((Shorts){0} + factor));
#else
    for (int i = 0; i < 2 * LANES; i++)
        v[i] = (uint16_t)((uint32_t)v[i] * factor >> 16);
    return v;
#endif
}

/* The sum of the squares of each word's halves, which lie between -255 and 255. */
GPUBOX_INLINE Words shorts_sum_squares(Shorts v)
{
#ifdef X86
    return (Words)X86(madd_epi16)((X86Int)v, (X86Int)v);
#else
    const Shorts squares = v * v;
    return ((Words)squares & 0xffff) + ((Words)squares >> 16);
#endif
}

/* For vectors of whole pixels of 2 or 4 channels: each lane gets its pixel's last sample. */
GPUBOX_INLINE Floats floats_alphas(Floats v, int channels)
{
#ifdef X86
    return channels == 4 ? X86(permute_ps)(v, 0xff) : X86(permute_ps)(v, 0xf5);
#else
    return channels == 4 ? (Floats){v[3], v[3], v[3], v[3]} : (Floats){v[1], v[1], v[3], v[3]};
#endif
}

/* For four vectors of whole pixels of 4 channels: lane i of each pixel gets its last sample in
 * vector i. */
GPUBOX_INLINE Floats floats_gather_alphas(const Floats v[4])
{
#ifdef X86
    return X86(shuffle_ps)(X86(unpackhi_ps)(v[0], v[1]), X86(unpackhi_ps)(v[2], v[3]), 0xee);
#else
    return (Floats){v[0][3], v[1][3], v[2][3], v[3][3]};
#endif
}

/* The way back: all lanes of each pixel in vector i get its lane i. */
GPUBOX_INLINE void floats_scatter(Floats gathered, Floats v[4])
{
#ifdef X86
    v[0] = X86(permute_ps)(gathered, 0x00);
    v[1] = X86(permute_ps)(gathered, 0x55);
    v[2] = X86(permute_ps)(gathered, 0xaa);
    v[3] = X86(permute_ps)(gathered, 0xff);
#else
    for (int i = 0; i < 4; i++)
        v[i] = floats_splat(gathered[i]);
#endif
}

GPUBOX_INLINE Words words_alphas(Words v, int channels)
{
    return (Words)floats_alphas((Floats)v, channels);
}

/* The mask of those last samples' lanes. */
GPUBOX_INLINE Ints alpha_lanes(int channels)
{
    Ints mask = {0};
    for (int i = 0; i < LANES; i++)
        mask[i] = i % channels == channels - 1 ? -1 : 0;
    return mask;
}

/* Of the lanes of two vectors, the even ones if `odd` is 0, and the odd ones if it is 1. */
GPUBOX_INLINE Words words_alternate(Words a, Words b, int odd)
{
#if VEC_BYTES == 64
    const Words evens = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    return (Words)_mm512_permutex2var_epi32((X86Int)a, (X86Int)(evens + (uint32_t)odd), (X86Int)b);
#elif VEC_BYTES == 32
    const __m256 halves = odd ? _mm256_shuffle_ps((__m256)a, (__m256)b, 0xdd)
                              : _mm256_shuffle_ps((__m256)a, (__m256)b, 0x88);
    return (Words)_mm256_permute4x64_epi64((X86Int)halves, 0xd8);
#else
    return (Words){a[odd], a[2 + odd], b[odd], b[2 + odd]};
#endif
}

/* NaN gives `floor`. */
GPUBOX_INLINE Floats floats_at_least(Floats v, float floor)
{
#ifdef X86
    return X86(max_ps)(v, floats_splat(floor));
#else
    return floats_select(v > floor, v, floats_splat(floor));
#endif
}

/* Bit i is lane i's top bit. */
GPUBOX_INLINE uint32_t sign_bits(Words v)
{
#if VEC_BYTES == 64
    return _mm512_movepi32_mask((X86Int)v);
#elif VEC_BYTES == 32
    return (uint32_t)_mm256_movemask_ps((__m256)v);
#else
    return v[0] >> 31 | v[1] >> 31 << 1 | v[2] >> 31 << 2 | v[3] >> 31 << 3;
#endif
}

/* How many of 16 shorts in memory, which rise, are at most `most`. All are below 32768. */
GPUBOX_INLINE int sixteen_count_up_to(const uint16_t *rising, int32_t most)
{
#ifdef X86
    const __m256i above = _mm256_cmpgt_epi16(_mm256_loadu_si256((const __m256i *)rising),
                                             _mm256_set1_epi16((short)most));
    return __builtin_popcount(~(uint32_t)_mm256_movemask_epi8(above)) / 2;
#else
    int count = 0;
    for (int half = 8; half > 0; half /= 2)
        count += half & -(rising[count + half - 1] <= most);
    return count + (rising[count] <= most);
#endif
}

GPUBOX_INLINE int words_any(Words v)
{
#if VEC_BYTES == 64
    return _mm512_test_epi32_mask((X86Int)v, (X86Int)v) != 0;
#elif VEC_BYTES == 32
    return !_mm256_testz_si256((X86Int)v, (X86Int)v);
#else
    return (v[0] | v[1] | v[2] | v[3]) != 0;
#endif
}

/* The index of set bit number n, from 0. */
GPUBOX_INLINE int nth_set_bit(uint64_t bits, int n)
{
#ifdef __BMI2__
    return __builtin_ctzll(_pdep_u64((uint64_t)1 << n, bits));
#else
    for (; n > 0; n--)
        bits &= bits - 1;
    return __builtin_ctzll(bits);
#endif
}

/* keys_min() and keys_max() treat a vector as unsigned integers of a sample type's size. */
#ifdef X86
#define DEFINE_KEYS_PICK(name, compare)                                                            \
    GPUBOX_INLINE Words keys_##name(Words a, Words b, int type)                                    \
    {                                                                                              \
        return (Words)(type == GPUBOX_U8    ? X86(name##_epu8)((X86Int)a, (X86Int)b)               \
                       : type == GPUBOX_U16 ? X86(name##_epu16)((X86Int)a, (X86Int)b)              \
                                            : X86(name##_epu32)((X86Int)a, (X86Int)b));            \
    }
#else
typedef uint8_t Bytes __attribute__((vector_size(VEC_BYTES)));
#define DEFINE_KEYS_PICK(name, compare)                                                            \
    GPUBOX_INLINE Words keys_##name(Words a, Words b, int type)                                    \
    {                                                                                              \
        return words_select(type == GPUBOX_U8    ? (Ints)((Bytes)a compare(Bytes) b)               \
                            : type == GPUBOX_U16 ? (Ints)((Shorts)a compare(Shorts) b)             \
                                                 : (a compare b),                                  \
                            a, b);                                                                 \
    }
#endif

DEFINE_KEYS_PICK(min, <)
DEFINE_KEYS_PICK(max, >)
