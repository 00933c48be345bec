/* CUDA's vector types, aligned as on the device so that UBSan sees the accesses a GPU refuses. */
#pragma once

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define STANDIN_VECTORS(name, T)                                                                   \
    struct alignas(2 * sizeof(T)) name##2                                                          \
    {                                                                                              \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3                                                                                 \
    {                                                                                              \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4                                     \
    {                                                                                              \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y)                                                        \
    {                                                                                              \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z)                                                   \
    {                                                                                              \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w)                                              \
    {                                                                                              \
        return {x, y, z, w};                                                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

STANDIN_VECTORS(char, signed char)
STANDIN_VECTORS(uchar, unsigned char)
STANDIN_VECTORS(short, short)
STANDIN_VECTORS(ushort, unsigned short)
STANDIN_VECTORS(int, int)
STANDIN_VECTORS(uint, unsigned)
STANDIN_VECTORS(longlong, long long)
STANDIN_VECTORS(ulonglong, unsigned long long)
STANDIN_VECTORS(float, float)
STANDIN_VECTORS(double, double)

#undef STANDIN_VECTORS
