/* Start-up, devices and contexts. All devices share one context and one memory. */
#include "call.h"

#include <cstdlib>
#include <unistd.h>

using namespace standin;

struct CuContext {
};

/* Makes the link fail when the core comes to need a function that is missing here. */
__attribute__((used)) static const GpuboxDriver every_function = {
#define X(name, suffix, parameters) name,
    GPUBOX_DRIVER_FUNCTIONS(X)
#undef X
};

static CuContext primary_context;

template <typename Body>
static CuResult on_device(const char *name, int device, Body body)
{
    return Call(name, Needs::INIT).run([&]() -> CuResult {
        if (device < 0 || device >= state().config.devices)
            return INVALID_DEVICE;
        body();
        return CU_SUCCESS;
    });
}

/* NVIDIA's driver takes itself down in such a handler. */
static void shut_down()
{
    if (state().initialised_by != getpid())
        return;
    const std::lock_guard<std::mutex> guard(state().lock);
    if (state().counters.at_gate) {
        misuse(UNKNOWN, "the process exits while a call is under way");
        abort();
    }
}

CuResult cuInit(unsigned flags)
{
    return Call(__func__, Needs::NOTHING).run([&]() -> CuResult {
        if (flags)
            return misuse(INVALID_VALUE, "cuInit takes no flags");
        if (!state().config.devices)
            return CU_ERROR_NO_DEVICE;
        if (!state().initialised_by && atexit(shut_down) != 0)
            return CU_ERROR_OUT_OF_MEMORY;
        state().initialised_by = getpid();
        return CU_SUCCESS;
    });
}

CuResult cuDriverGetVersion(int *version)
{
    return Call(__func__, Needs::NOTHING).run([&]() -> CuResult {
        *version = 13000;
        return CU_SUCCESS;
    });
}

CuResult cuGetErrorString(CuResult result, const char **text)
{
    static const struct {
        CuResult result;
        const char *text;
    } texts[] = {
        {CU_SUCCESS, "no error"},
        {INVALID_VALUE, "invalid argument"},
        {CU_ERROR_OUT_OF_MEMORY, "out of memory"},
        {NOT_INITIALIZED, "initialization error"},
        {CU_ERROR_NO_DEVICE, "no CUDA-capable device is detected"},
        {INVALID_DEVICE, "invalid device ordinal"},
        {INVALID_CONTEXT, "invalid device context"},
        {INVALID_HANDLE, "invalid resource handle"},
        {CU_ERROR_NOT_FOUND, "named symbol not found"},
        {NOT_READY, "device not ready"},
        {ILLEGAL_ADDRESS, "an illegal memory access was encountered"},
        {LAUNCH_FAILED, "unspecified launch failure"},
        {UNKNOWN, "unknown error"},
    };
    *text = nullptr;
    for (const auto &entry : texts)
        if (entry.result == result)
            *text = entry.text;
    return *text ? CuResult{CU_SUCCESS} : CuResult{INVALID_VALUE};
}

CuResult cuDeviceGetCount(int *count)
{
    return on_device(__func__, 0, [&] { *count = static_cast<int>(state().config.devices); });
}

CuResult cuDeviceGet(int *device, int index)
{
    return on_device(__func__, index, [&] { *device = index; });
}

CuResult cuDeviceGetName(char *name, int size, int device)
{
    return on_device(__func__, device, [&] { g_strlcpy(name, "Stand-in GPU", size); });
}

CuResult cuDeviceGetAttribute(int *value, int attribute, int device)
{
    return on_device(__func__, device, [&] {
        if (attribute == CU_DEVICE_MULTIPROCESSORS)
            *value = static_cast<int>(state().config.multiprocessors);
        else if (attribute == CU_DEVICE_KILOHERTZ)
            *value = static_cast<int>(state().config.kilohertz);
        else if (attribute == CU_DEVICE_MAJOR)
            *value = static_cast<int>(state().config.capability / 10);
        else if (attribute == CU_DEVICE_MINOR)
            *value = static_cast<int>(state().config.capability % 10);
        else if (attribute == CU_DEVICE_MEMORY_BITS)
            *value = 5120;
        else if (attribute == CU_DEVICE_MEMORY_KILOHERTZ)
            *value = 2619000;
        else
            g_error("stand-in driver: device attribute %d needs a value", attribute);
    });
}

/* No real device has this address, so the machine's own bus has no say. */
CuResult cuDeviceGetPCIBusId(char *address, int size, int device)
{
    return on_device(__func__, device, [&] { g_strlcpy(address, "FFFF:FF:FF.0", size); });
}

CuResult cuDeviceTotalMem(size_t *bytes, int device)
{
    return on_device(__func__, device, [&] { *bytes = state().config.memory; });
}

CuResult cuDevicePrimaryCtxRetain(CuContext **context, int device)
{
    return on_device(__func__, device, [&] {
        state().counters.contexts++;
        *context = &primary_context;
    });
}

CuResult cuDevicePrimaryCtxRelease(int /*device*/)
{
    return Call(__func__, Needs::INIT).run_regardless([&]() -> CuResult {
        if (!state().counters.contexts)
            return misuse(INVALID_CONTEXT, "a context is released more often than retained");
        state().counters.contexts--;
        return CU_SUCCESS;
    });
}

CuResult cuCtxPushCurrent(CuContext *context)
{
    return Call(__func__, Needs::INIT).run_on_host([&]() -> CuResult {
        if (context != &primary_context || !state().counters.contexts)
            return misuse(INVALID_CONTEXT, "cuCtxPushCurrent of a context that is not retained");
        context_depth()++;
        state().counters.pushed_contexts++;
        return CU_SUCCESS;
    });
}

CuResult cuCtxPopCurrent(CuContext **context)
{
    return Call(__func__, Needs::INIT).run_regardless([&]() -> CuResult {
        if (!context_depth())
            return misuse(INVALID_CONTEXT, "cuCtxPopCurrent on a thread with no current context");
        context_depth()--;
        state().counters.pushed_contexts--;
        if (context)
            *context = &primary_context;
        return CU_SUCCESS;
    });
}
