/* Device memory, pinned host memory, and copies between them. */
#include "allocations.h"

#include "call.h"
#include "sanitizers.h"
#include "stream.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <vector>

using namespace standin;

namespace
{

constexpr size_t ALIGNMENT = 256;
/* ASan has its own margins, which catch reads too. */
constexpr size_t MARGIN = STANDIN_ASAN ? 0 : ALIGNMENT;
/* A NaN as a float, so that multiplying it by 0 does not hide it. */
constexpr unsigned char POISON[4] = {0xc3, 0xa5, 0xf5, 0x7f};

void poison(unsigned char *bytes, size_t size)
{
    size_t done = std::min(size, sizeof POISON);
    memcpy(bytes, POISON, done);
    for (; done < size; done *= 2)
        memcpy(bytes + done, bytes, std::min(done, size - done));
}

bool is_poison(const unsigned char *base, size_t begin, size_t end)
{
    for (size_t i = begin; i < end; i++)
        if (base[i] != POISON[i % sizeof POISON])
            return false;
    return true;
}

/* Each allocation is a block of its own on the C heap, where sanitizers know its bounds. */
class Heap
{
  public:
    explicit Heap(int64_t &counter) : counter_(counter)
    {
    }

    unsigned char *allocate(size_t size)
    {
        void *block = nullptr;
        if (posix_memalign(&block, ALIGNMENT, size + 2 * MARGIN) != 0)
            return nullptr;
        auto *base = static_cast<unsigned char *>(block);
        poison(base, size + 2 * MARGIN);
        sizes_[base + MARGIN] = size;
        counter_ += static_cast<int64_t>(size);
        return base + MARGIN;
    }

    CuResult release(void *pointer)
    {
        const auto found = sizes_.find(static_cast<unsigned char *>(pointer));
        if (found == sizes_.end())
            return misuse(INVALID_VALUE, "%p is freed, but is not an allocation", pointer);
        /* Freeing waits for the device, as it does with a real driver. */
        finish_all_streams();
        counter_ -= static_cast<int64_t>(found->second);
        free(found->first - MARGIN);
        sizes_.erase(found);
        return CU_SUCCESS;
    }

    /* Bytes from `pointer` to the end of its allocation; 0 if it is in none. */
    size_t room_at(const void *pointer) const
    {
        const auto *bytes = static_cast<const unsigned char *>(pointer);
        auto found = sizes_.upper_bound(bytes);
        if (found == sizes_.begin())
            return 0;
        --found;
        const size_t offset = bytes - found->first;
        return offset < found->second ? found->second - offset : 0;
    }

    bool is_overrun() const
    {
        return std::any_of(sizes_.begin(), sizes_.end(), [](const auto &allocation) {
            const unsigned char *base = allocation.first - MARGIN;
            const size_t end = MARGIN + allocation.second;
            return !is_poison(base, 0, MARGIN) || !is_poison(base, end, end + MARGIN);
        });
    }

  private:
    std::map<unsigned char *, size_t, std::less<>> sizes_;
    int64_t &counter_;
};

Heap &device_heap()
{
    static auto *const heap = new Heap(state().counters.device_bytes);
    return *heap;
}

Heap &pinned_heap()
{
    static auto *const heap = new Heap(state().counters.pinned_bytes);
    return *heap;
}

void *address_of(CuPointer pointer)
{
    return reinterpret_cast<void *>(pointer); /* NOLINT(performance-no-int-to-ptr) */
}

size_t left_of(int64_t limit)
{
    return std::max<int64_t>(limit - state().counters.device_bytes, 0);
}

CuResult check_copy(CuPointer device, const void *host, size_t bytes)
{
    const size_t pinned = pinned_heap().room_at(host);
    if (bytes > device_heap().room_at(address_of(device)))
        return misuse(INVALID_VALUE, "a copy of %zu bytes leaves its device allocation", bytes);
    if (pinned && bytes > pinned)
        return misuse(INVALID_VALUE, "a copy of %zu bytes leaves its pinned allocation", bytes);
    return CU_SUCCESS;
}

} // namespace

bool standin::device_memory_is_overrun()
{
    return device_heap().is_overrun();
}

CuResult cuMemGetInfo(size_t *available, size_t *total)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        *available = left_of(state().config.memory);
        *total = state().config.memory;
        return CU_SUCCESS;
    });
}

CuResult cuMemAlloc(CuPointer *pointer, size_t bytes)
{
    return Call(__func__, Needs::CONTEXT, CU_ERROR_OUT_OF_MEMORY).run([&]() -> CuResult {
        if (!bytes)
            return misuse(INVALID_VALUE, "cuMemAlloc of 0 bytes");
        const Config &config = state().config;
        StandinCounters &counters = state().counters;
        counters.largest_request = std::max(counters.largest_request, static_cast<int64_t>(bytes));
        const bool fits = bytes <= left_of(std::min(config.memory, config.available_memory));
        const unsigned char *block = fits ? device_heap().allocate(bytes) : nullptr;
        if (!block)
            return CU_ERROR_OUT_OF_MEMORY;
        counters.peak_device_bytes = std::max(counters.peak_device_bytes, counters.device_bytes);
        *pointer = reinterpret_cast<CuPointer>(block);
        return CU_SUCCESS;
    });
}

CuResult cuMemFree(CuPointer pointer)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&] {
        return pointer ? device_heap().release(address_of(pointer)) : CuResult{CU_SUCCESS};
    });
}

CuResult cuMemHostAlloc(void **pointer, size_t bytes, unsigned /*flags*/)
{
    return Call(__func__, Needs::CONTEXT, CU_ERROR_OUT_OF_MEMORY).run([&]() -> CuResult {
        if (!bytes)
            return misuse(INVALID_VALUE, "cuMemHostAlloc of 0 bytes");
        *pointer = pinned_heap().allocate(bytes);
        return *pointer ? CU_SUCCESS : CU_ERROR_OUT_OF_MEMORY;
    });
}

CuResult cuMemFreeHost(void *pointer)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&] {
        return pointer ? pinned_heap().release(pointer) : CuResult{CU_SUCCESS};
    });
}

CuResult cuMemcpyHtoDAsync(CuPointer to, const void *from, size_t bytes, CuStream *stream)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        if (const CuResult result = check_copy(to, from, bytes))
            return result;
        state().counters.bytes_to_device += static_cast<int64_t>(bytes);
        if (pinned_heap().room_at(from))
            return enqueue(stream, [=] { memcpy(address_of(to), from, bytes); });
        /* Memory that is not pinned has been read when the call returns. */
        const auto *begin = static_cast<const char *>(from);
        return enqueue(stream, [to, staged = std::vector<char>(begin, begin + bytes)] {
            std::copy(staged.begin(), staged.end(), static_cast<char *>(address_of(to)));
        });
    });
}

CuResult cuMemsetD32Async(CuPointer to, unsigned value, size_t count, CuStream *stream)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        if (to % sizeof value != 0 || device_heap().room_at(address_of(to)) < count * sizeof value)
            return misuse(INVALID_VALUE, "a fill is misaligned, or leaves its allocation");
        return enqueue(stream,
                       [=] { std::fill_n(static_cast<unsigned *>(address_of(to)), count, value); });
    });
}

CuResult cuMemcpyDtoHAsync(void *to, CuPointer from, size_t bytes, CuStream *stream)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        if (const CuResult result = check_copy(from, to, bytes))
            return result;
        state().counters.bytes_to_host += static_cast<int64_t>(bytes);
        if (const CuResult result = enqueue(stream, [=] { memcpy(to, address_of(from), bytes); }))
            return result;
        /* Memory that is not pinned has been written when the call returns. */
        return pinned_heap().room_at(to) ? CuResult{CU_SUCCESS} : finish_stream(stream);
    });
}
