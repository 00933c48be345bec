/* CUDA's arithmetic intrinsics, with the device's rounding and saturation. */
#pragma once

#include <cstdint>
#include <cstring>
#include <limits>
#include <math.h>
#include <type_traits>

namespace standin
{

template <typename To, typename From>
To bit_cast(From from)
{
    static_assert(sizeof(To) == sizeof(From));
    To to;
    memcpy(&to, &from, sizeof to);
    return to;
}

/* A device's conversions saturate and take NaN to 0, where C++ leaves both undefined. */
template <typename T>
T saturate(float whole)
{
    using Limits = std::numeric_limits<T>;
    if (isnan(whole))
        return 0;
    if (whole >= static_cast<float>(Limits::max()))
        return Limits::max();
    return whole <= static_cast<float>(Limits::min()) ? Limits::min() : static_cast<T>(whole);
}

/* Applies `operation` to each field of BITS bits. */
template <unsigned BITS, typename Operation>
unsigned per_field(unsigned a, unsigned b, Operation operation)
{
    constexpr unsigned MASK = (1U << BITS) - 1;
    unsigned result = 0;
    for (unsigned shift = 0; shift < 32; shift += BITS)
        result |= operation(a >> shift & MASK, b >> shift & MASK) << shift;
    return result;
}

inline uint64_t join(unsigned low, unsigned high)
{
    return uint64_t{high} << 32 | low;
}

} // namespace standin

template <typename A, typename B, typename T = decltype(A() + B())>
T min(A a, B b)
{
    if constexpr (std::is_floating_point_v<T>)
        return fmin(static_cast<T>(a), static_cast<T>(b));
    else
        return static_cast<T>(a) < static_cast<T>(b) ? a : b;
}

template <typename A, typename B, typename T = decltype(A() + B())>
T max(A a, B b)
{
    if constexpr (std::is_floating_point_v<T>)
        return fmax(static_cast<T>(a), static_cast<T>(b));
    else
        return static_cast<T>(a) > static_cast<T>(b) ? a : b;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */

template <typename T>
T __ldg(const T *address)
{
    return *address;
}

template <typename T>
T __ldcs(const T *address)
{
    return *address;
}

/* ---- Integers ---- */

inline int __popc(unsigned x)
{
    return __builtin_popcount(x);
}

inline int __clz(unsigned x)
{
    return x ? __builtin_clz(x) : 32;
}

inline int __ffs(unsigned x)
{
    return x ? __builtin_ctz(x) + 1 : 0;
}

inline unsigned __brev(unsigned x)
{
    unsigned result = 0;
    for (unsigned bit = 0; bit < 32; bit++)
        result |= (x >> bit & 1) << (31 - bit);
    return result;
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= (standin::join(low, high) >> (selector >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift)
{
    return standin::join(low, high) << shift % 32 >> 32;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return standin::join(low, high) >> shift % 32;
}

inline unsigned __umulhi(unsigned a, unsigned b)
{
    return uint64_t{a} * b >> 32;
}

inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b)
{
    return static_cast<unsigned __int128>(a) * b >> 64;
}

inline unsigned __dp4a(unsigned a, unsigned b, unsigned sum)
{
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum += (a >> shift & 0xff) * (b >> shift & 0xff);
    return sum;
}

inline int __dp4a(int a, int b, int sum)
{
    int64_t wide = sum;
    for (unsigned shift = 0; shift < 32; shift += 8)
        wide += int64_t{static_cast<int8_t>(a >> shift)} * static_cast<int8_t>(b >> shift);
    return static_cast<int>(wide);
}

inline unsigned __vminu2(unsigned a, unsigned b)
{
    return standin::per_field<16>(a, b, min<unsigned, unsigned>);
}

inline unsigned __vmaxu2(unsigned a, unsigned b)
{
    return standin::per_field<16>(a, b, max<unsigned, unsigned>);
}

inline unsigned __vminu4(unsigned a, unsigned b)
{
    return standin::per_field<8>(a, b, min<unsigned, unsigned>);
}

inline unsigned __vmaxu4(unsigned a, unsigned b)
{
    return standin::per_field<8>(a, b, max<unsigned, unsigned>);
}

inline unsigned __vabsdiffu4(unsigned a, unsigned b)
{
    return __vmaxu4(a, b) - __vminu4(a, b);
}

/* ---- Floats ---- */

inline unsigned __float_as_uint(float x)
{
    return standin::bit_cast<unsigned>(x);
}

inline int __float_as_int(float x)
{
    return standin::bit_cast<int>(x);
}

inline float __uint_as_float(unsigned x)
{
    return standin::bit_cast<float>(x);
}

inline float __int_as_float(int x)
{
    return standin::bit_cast<float>(x);
}

inline unsigned __float2uint_rz(float x)
{
    return standin::saturate<unsigned>(truncf(x));
}

inline unsigned __float2uint_rn(float x)
{
    return standin::saturate<unsigned>(rintf(x));
}

inline int __float2int_rz(float x)
{
    return standin::saturate<int>(truncf(x));
}

inline int __float2int_rn(float x)
{
    return standin::saturate<int>(rintf(x));
}

inline int __float2int_rd(float x)
{
    return standin::saturate<int>(floorf(x));
}

inline float __saturatef(float x)
{
    return fminf(fmaxf(x, 0), 1);
}

inline float __fadd_rz(float a, float b)
{
    const float sum = a + b;
    if (!isfinite(sum))
        return isfinite(a) && isfinite(b) ? nextafterf(sum, 0) : sum;
    /* Dekker's sum gives the rounding error exactly. */
    const float error = fabsf(a) >= fabsf(b) ? b - (sum - a) : a - (sum - b);
    const bool rounded_away = error != 0 && (error < 0) != (sum < 0);
    return rounded_away ? __uint_as_float(__float_as_uint(sum) - 1) : sum;
}

/* For finite results. The product is exact in double, and Knuth's sum gives the rest. */
inline float __fmaf_rz(float a, float b, float c)
{
    const double product = double{a} * b, sum = product + c, part = sum - product;
    const float nearest = fmaf(a, b, c);
    const double error = (sum - nearest) + ((product - (sum - part)) + (c - part));
    return error != 0 && (error < 0) != (nearest < 0) ? nextafterf(nearest, 0) : nearest;
}

inline float __frcp_rn(float x)
{
    return 1 / x;
}

/* Not correctly rounded, and neither is the device's: no result may depend on its last bits. */
inline float __fdividef(float a, float b)
{
    return a * (1 / b);
}

/* NOLINTEND(bugprone-reserved-identifier) */
