/* The threads that all jobs share. */
#pragma once

#include "base/base.h"

enum { GPUBOX_MAX_THREADS = 1024 };

/* `worker` is below the call's thread count, and no two tasks have the same one at once. */
typedef gboolean (*GpuboxPoolFunc)(void *data, int64_t task, int worker, void *scratch,
                                   GError **error);

/* The processors that this process may run on. */
int gpubox_pool_cores(void);

/* Starts a detached thread that takes no signals: those stay with the host's threads. */
gboolean gpubox_thread_start(void *(*func)(void *), void *data);

/* Runs tasks 0..count-1 on up to `threads` threads, and stops at the first failure. The caller is
 * worker 0, so the call makes progress when the pool is busy, and tasks may nest. Each worker has
 * `scratch` bytes of its own, and the default floating-point modes whatever the host has set. */
gboolean gpubox_pool_run(int threads, int64_t count, size_t scratch, GpuboxPoolFunc func,
                         void *data, GError **error);

/* Runs `count` tasks on as many threads, which then spin for a moment before they sleep. That
 * slows a busy machine down if it is done often, so the CPU's passes go without. */
gboolean gpubox_pool_run_spinning(int count, GpuboxPoolFunc func, void *data, GError **error);
