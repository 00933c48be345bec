/* Declares the functions that the core loads, under the names that it loads them by. */
#pragma once

#include "counters.h"
#include "driver.h"

#define STANDIN_EXPORT extern "C" __attribute__((visibility("default")))

#define X(name, suffix, parameters) STANDIN_EXPORT CuResult name parameters __asm__(#name suffix);
GPUBOX_DRIVER_FUNCTIONS(X)
#undef X

STANDIN_EXPORT StandinGetCounters standin_get_counters;
STANDIN_EXPORT StandinOpenGate standin_open_gate;

namespace standin
{

/* The results that the core has no need to tell apart. */
enum {
    INVALID_VALUE = 1,
    NOT_INITIALIZED = 3,
    INVALID_DEVICE = 101,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_READY = 600,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_FAILED = 719,
    UNKNOWN = 999,
};

} // namespace standin
