/* What the stand-in driver counts, for tests in C. docs/testing.md describes each counter. */
#pragma once

#include <stdint.h>

#define STANDIN_COUNTERS(X)                                                                        \
    X(calls)                                                                                       \
    X(failures)                                                                                    \
    X(misuses)                                                                                     \
    X(launches)                                                                                    \
    X(wakes)                                                                                       \
    X(bytes_to_device)                                                                             \
    X(bytes_to_host)                                                                               \
    X(device_bytes)                                                                                \
    X(peak_device_bytes)                                                                           \
    X(largest_request)                                                                             \
    X(pinned_bytes)                                                                                \
    X(contexts)                                                                                    \
    X(pushed_contexts)                                                                             \
    X(modules)                                                                                     \
    X(streams)                                                                                     \
    X(events)                                                                                      \
    X(queued)                                                                                      \
    X(at_gate)

typedef struct {
#define X(name) int64_t name;
    STANDIN_COUNTERS(X)
#undef X
} StandinCounters;

/* The type of `standin_get_counters`, whose presence tells the stand-in from a real driver. */
typedef void StandinGetCounters(StandinCounters *counters);

/* The type of `standin_open_gate`, which lets the calls that GPUBOX_STANDIN_GATE names go on. */
typedef void StandinOpenGate(void);
