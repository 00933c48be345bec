/* CUDA's barriers, votes, shuffles and atomics. */
#pragma once

#include "grid.h"

#include <cstring>
#include <type_traits>

namespace standin
{

template <typename T>
T shuffle(unsigned mask, T value, unsigned source)
{
    static_assert(std::is_arithmetic_v<T> && sizeof(T) <= 8, "a shuffle moves one number");
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof value);
    bits = meet_warp(mask, bits, source).value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Keeps a second argument out of type deduction, so that it converts as for CUDA's overloads. */
template <typename T>
using Operand = std::enable_if_t<std::is_integral_v<T> && sizeof(T) >= 4, T>;

/* Threads change only at a barrier or a shuffle, so plain accesses are atomic. Floats are left
 * out because their sum would depend on the order of threads. */
template <typename T>
T replace(T *address, Operand<T> value)
{
    const T old = *address;
    *address = value;
    return old;
}

} // namespace standin

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are CUDA's */

inline void __syncthreads()
{
    standin::meet_block(false);
}

inline int __syncthreads_count(int predicate)
{
    return static_cast<int>(standin::meet_block(predicate != 0).yes);
}

inline int __syncthreads_or(int predicate)
{
    return __syncthreads_count(predicate) != 0;
}

inline int __syncthreads_and(int predicate)
{
    const standin::BlockVote vote = standin::meet_block(predicate != 0);
    return vote.yes == vote.voters;
}

inline void __threadfence()
{
}

inline void __syncwarp(unsigned mask = ~0U)
{
    standin::meet_warp(mask, 0, 0);
}

inline unsigned __ballot_sync(unsigned mask, int predicate)
{
    return standin::meet_warp(mask, predicate != 0, 0).ballot;
}

inline int __any_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate)
{
    return __ballot_sync(mask, !predicate) == 0;
}

template <typename T>
T __shfl_sync(unsigned mask, T value, int source, unsigned width = standin::WARP_SIZE)
{
    const unsigned first = standin::current_lane() & ~(width - 1);
    return standin::shuffle(mask, value, first + (source & (width - 1)));
}

template <typename T>
T __shfl_up_sync(unsigned mask, T value, unsigned delta, unsigned width = standin::WARP_SIZE)
{
    const unsigned lane = standin::current_lane();
    return standin::shuffle(mask, value, lane % width >= delta ? lane - delta : lane);
}

template <typename T>
T __shfl_down_sync(unsigned mask, T value, unsigned delta, unsigned width = standin::WARP_SIZE)
{
    const unsigned lane = standin::current_lane();
    return standin::shuffle(mask, value, lane % width + delta < width ? lane + delta : lane);
}

template <typename T>
T __shfl_xor_sync(unsigned mask, T value, int flip, unsigned width = standin::WARP_SIZE)
{
    const unsigned lane = standin::current_lane();
    const unsigned source = (lane ^ flip) % standin::WARP_SIZE;
    return standin::shuffle(mask, value, source / width <= lane / width ? source : lane);
}

/* NOLINTEND(bugprone-reserved-identifier) */

template <typename T>
T atomicExch(T *address, standin::Operand<T> value)
{
    return standin::replace(address, value);
}

template <typename T>
T atomicCAS(T *address, standin::Operand<T> expected, standin::Operand<T> value)
{
    return standin::replace(address, *address == expected ? value : *address);
}

#define STANDIN_ATOMIC(name, result)                                                               \
    template <typename T>                                                                          \
    T name(T *address, standin::Operand<T> value)                                                  \
    {                                                                                              \
        const T old = *address;                                                                    \
        return standin::replace(address, static_cast<T>(result));                                  \
    }

STANDIN_ATOMIC(atomicAdd, static_cast<uint64_t>(old) + value)
STANDIN_ATOMIC(atomicSub, static_cast<uint64_t>(old) - value)
STANDIN_ATOMIC(atomicMin, value < old ? value : old)
STANDIN_ATOMIC(atomicMax, value > old ? value : old)
STANDIN_ATOMIC(atomicAnd, (old & value))
STANDIN_ATOMIC(atomicOr, (old | value))
STANDIN_ATOMIC(atomicXor, (old ^ value))

#undef STANDIN_ATOMIC
