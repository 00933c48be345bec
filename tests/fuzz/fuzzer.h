/* What libFuzzer calls, and what it offers. */
#pragma once

#include <gpubox/gpubox.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);

static inline size_t count_filters(void)
{
    size_t count = 0;
    while (gpubox_filter_get(count))
        count++;
    return count;
}
