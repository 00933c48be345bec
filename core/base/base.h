/* What all of the library's sources need. */
#pragma once

#include <gpubox/gpubox.h>

#define _(text) gpubox_translate(text) /* NOLINT(bugprone-reserved-identifier) */
#define N_(text) text

/* Sets the error and returns FALSE. */
gboolean gpubox_fail(GError **error, GpuboxError code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Memory aligned for any vector, to be freed with free(); or NULL and an error. */
void *gpubox_allocate(size_t bytes, GError **error);
/* An array of zeros, to be freed with g_free(); or NULL and an error. */
void *gpubox_allocate_zeros(size_t count, size_t size, GError **error);

/* Seconds on a monotonic clock. */
double gpubox_now(void);

static inline int64_t gpubox_ceil_div(int64_t value, int64_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline int64_t gpubox_round_up(int64_t value, int64_t multiple)
{
    return gpubox_ceil_div(value, multiple) * multiple;
}
