/* A chain, small pictures and settings, as a fuzzer's bytes choose them. */
#pragma once

#include "fuzzer.h"

enum { MAX_PICTURES = 6 };

typedef struct {
    char *text;
    GpuboxImage inputs[MAX_PICTURES]; /* packed */
    size_t count;
    const char *isa, *threads, *memory;
    uint8_t region[4]; /* x, y, width and height, to be wrapped into an output */
} Case;

Case *case_new(const uint8_t *data, size_t size);
void case_free(Case *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Case, case_free)

void case_print(const Case *self);

size_t count_bytes(const GpuboxFormat *format);
