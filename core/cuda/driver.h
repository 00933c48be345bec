/* The part of the CUDA driver API that we use, loaded at run time so that one binary works with
 * or without a driver. The declarations follow the driver's stable ABI and need no toolkit. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef int CuResult;
typedef uint64_t CuPointer;
typedef struct CuContext CuContext;
typedef struct CuModule CuModule;
typedef struct CuFunction CuFunction;
typedef struct CuStream CuStream;
typedef struct CuEvent CuEvent;

enum {
    CU_SUCCESS = 0,
    CU_ERROR_OUT_OF_MEMORY = 2,
    CU_ERROR_STUB_LIBRARY = 34,
    CU_ERROR_DEVICE_UNAVAILABLE = 46,
    CU_ERROR_NO_DEVICE = 100,
    CU_ERROR_INVALID_IMAGE = 200,
    CU_ERROR_NO_BINARY_FOR_GPU = 209,
    CU_ERROR_UNSUPPORTED_PTX_VERSION = 222,
    CU_ERROR_NOT_FOUND = 500,

    CU_DEVICE_KILOHERTZ = 13,
    CU_DEVICE_MULTIPROCESSORS = 16,
    CU_DEVICE_MEMORY_KILOHERTZ = 36,
    CU_DEVICE_MEMORY_BITS = 37,
    CU_DEVICE_MAJOR = 75,
    CU_DEVICE_MINOR = 76,

    CU_STREAM_NON_BLOCKING = 1,
    CU_EVENT_DISABLE_TIMING = 2,
};

/* X(name, suffix of the exported symbol, parameters) */
#define GPUBOX_DRIVER_FUNCTIONS(X)                                                                 \
    X(cuInit, "", (unsigned flags))                                                                \
    X(cuDriverGetVersion, "", (int *version))                                                      \
    X(cuGetErrorString, "", (CuResult result, const char **text))                                  \
    X(cuDeviceGetCount, "", (int *count))                                                          \
    X(cuDeviceGet, "", (int *device, int index))                                                   \
    X(cuDeviceGetName, "", (char *name, int size, int device))                                     \
    X(cuDeviceGetAttribute, "", (int *value, int attribute, int device))                           \
    X(cuDeviceGetPCIBusId, "", (char *address, int size, int device))                              \
    X(cuDeviceTotalMem, "_v2", (size_t * bytes, int device))                                       \
    X(cuDevicePrimaryCtxRetain, "", (CuContext * *context, int device))                            \
    X(cuDevicePrimaryCtxRelease, "_v2", (int device))                                              \
    X(cuCtxPushCurrent, "_v2", (CuContext * context))                                              \
    X(cuCtxPopCurrent, "_v2", (CuContext * *context))                                              \
    X(cuModuleLoadData, "", (CuModule * *module, const void *image))                               \
    X(cuModuleUnload, "", (CuModule * module))                                                     \
    X(cuModuleGetFunction, "", (CuFunction * *function, CuModule * module, const char *name))      \
    X(cuOccupancyMaxActiveBlocksPerMultiprocessor, "",                                             \
      (int *blocks, CuFunction *function, int threads, size_t shared))                             \
    X(cuMemGetInfo, "_v2", (size_t * available, size_t * total))                                   \
    X(cuMemAlloc, "_v2", (CuPointer * pointer, size_t bytes))                                      \
    X(cuMemFree, "_v2", (CuPointer pointer))                                                       \
    X(cuMemHostAlloc, "", (void **pointer, size_t bytes, unsigned flags))                          \
    X(cuMemFreeHost, "", (void *pointer))                                                          \
    X(cuMemcpyHtoDAsync, "_v2", (CuPointer to, const void *from, size_t bytes, CuStream *stream))  \
    X(cuMemcpyDtoHAsync, "_v2", (void *to, CuPointer from, size_t bytes, CuStream *stream))        \
    X(cuMemsetD32Async, "", (CuPointer to, unsigned value, size_t count, CuStream *stream))        \
    X(cuStreamCreate, "", (CuStream * *stream, unsigned flags))                                    \
    X(cuStreamDestroy, "_v2", (CuStream * stream))                                                 \
    X(cuStreamSynchronize, "", (CuStream * stream))                                                \
    X(cuEventCreate, "", (CuEvent * *event, unsigned flags))                                       \
    X(cuEventDestroy, "_v2", (CuEvent * event))                                                    \
    X(cuEventRecord, "", (CuEvent * event, CuStream * stream))                                     \
    X(cuEventSynchronize, "", (CuEvent * event))                                                   \
    X(cuEventElapsedTime, "", (float *milliseconds, CuEvent *start, CuEvent *end))                 \
    X(cuLaunchKernel, "",                                                                          \
      (CuFunction * function, unsigned grid_x, unsigned grid_y, unsigned grid_z, unsigned block_x, \
       unsigned block_y, unsigned block_z, unsigned shared, CuStream *stream, void **arguments,    \
       void **extra))

typedef struct {
#define X(name, suffix, parameters) CuResult(*name) parameters; /* NOLINT(bugprone-macro-*) */
    GPUBOX_DRIVER_FUNCTIONS(X)
#undef X
} GpuboxDriver;

/* Valid once gpubox_driver_start() has succeeded. */
extern GpuboxDriver gpubox_driver;

/* Marks this process as the one that starts the driver, unless there is an obstacle. */
gboolean gpubox_driver_claim(void);
/* Whether it has been claimed, and by this process and not its parent. */
gboolean gpubox_driver_is_ours(void);

/* Loads libcuda.so.1 and initialises it, once in a process. Fails in a child forked after that. */
gboolean gpubox_driver_start(GError **error);

/* Why the driver is known to be unusable, or NULL. Does not start it. */
const char *gpubox_driver_get_obstacle(void);

/* Whether the machine, the build or a forked child simply has no CUDA, as opposed to one that
 * fails. */
gboolean gpubox_driver_is_absent(void);

/* Turns a failed call into GPUBOX_ERROR_DEVICE, with the call's name and the driver's words. Any
 * error but a lack of memory may have poisoned the context, so it bars all later use. */
gboolean gpubox_driver_check(CuResult result, const char *call, GError **error);

#define GPUBOX_CUDA(error, call, ...)                                                              \
    gpubox_driver_check(gpubox_driver.call(__VA_ARGS__), #call, error)
