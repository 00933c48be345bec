/* Modules and launches. The kernels are those compiled into this library; an image only says which
 * module they must come from. */
#include "allocations.h"
#include "call.h"
#include "grid.h"
#include "handles.h"
#include "stream.h"

extern "C" {
#include "fatbins.h"
}

#include <algorithm>
#include <cstring>
#include <vector>

using namespace standin;

struct CuFunction {
    const Kernel *kernel = nullptr;
};

struct CuModule {
    const char *name = "";
    std::map<const Kernel *, CuFunction *> functions;
};

using Functions = Handles<CuFunction>;
using Modules = Handles<CuModule>;

namespace
{

struct alignas(64) ArgumentChunk {
    char bytes[64];
};

bool is_within(uint3 size, uint3 limit)
{
    return size.x && size.y && size.z && size.x <= limit.x && size.y <= limit.y &&
           size.z <= limit.z;
}

void execute(const Kernel &kernel, uint3 grid, uint3 block, const void *argument)
{
    if (const char *fault = run_grid(kernel, grid, block, argument))
        state().sticky_error = misuse(LAUNCH_FAILED, "%s, block (%u, %u, %u): %s", kernel.name,
                                      blockIdx.x, blockIdx.y, blockIdx.z, fault);
    else if (device_memory_is_overrun())
        state().sticky_error =
            misuse(ILLEGAL_ADDRESS, "%s writes outside an allocation", kernel.name);
}

} // namespace

CuResult cuModuleLoadData(CuModule **module, const void *image)
{
    return Call(__func__, Needs::CONTEXT, CU_ERROR_OUT_OF_MEMORY).run([&]() -> CuResult {
        if (!image)
            return misuse(INVALID_VALUE, "cuModuleLoadData without an image");
        *module = Modules::create();
        for (const GpuboxFatbin *fatbin = gpubox_fatbins; fatbin->name; fatbin++) {
            if (std::mismatch(fatbin->image, fatbin->end, static_cast<const char *>(image)).first ==
                fatbin->end)
                (*module)->name = fatbin->name;
        }
        state().counters.modules++;
        return CU_SUCCESS;
    });
}

CuResult cuModuleUnload(CuModule *module)
{
    return Call(__func__, Needs::CONTEXT).run_regardless([&]() -> CuResult {
        if (!Modules::find(module))
            return misuse(INVALID_HANDLE, "cuModuleUnload of a module that is not loaded");
        for (const auto &[kernel, function] : module->functions)
            Functions::destroy(function);
        Modules::destroy(module);
        state().counters.modules--;
        return CU_SUCCESS;
    });
}

CuResult cuModuleGetFunction(CuFunction **function, CuModule *module, const char *name)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        if (!Modules::find(module))
            return misuse(INVALID_HANDLE, "cuModuleGetFunction in a module that is not loaded");
        const Kernel *kernel = find_kernel(module->name, name);
        if (!kernel)
            return CU_ERROR_NOT_FOUND;
        CuFunction *&known = module->functions[kernel];
        if (!known)
            known = Functions::create();
        known->kernel = kernel;
        *function = known;
        return CU_SUCCESS;
    });
}

/* Gives the least that the kernel's launch bounds promise. */
CuResult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CuFunction *function, int threads,
                                                     size_t /*shared*/)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        if (!Functions::find(function) || threads <= 0)
            return misuse(INVALID_VALUE, "occupancy needs a function and a block size");
        const Kernel &kernel = *function->kernel;
        const bool fits = static_cast<unsigned>(threads) <= kernel.max_threads;
        *blocks = fits ? std::max(static_cast<int>(kernel.min_blocks), 1) : 0;
        return CU_SUCCESS;
    });
}

CuResult cuLaunchKernel(CuFunction *function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared,
                        CuStream *stream, void **arguments, void **extra)
{
    return Call(__func__, Needs::CONTEXT).run([&]() -> CuResult {
        if (!Functions::find(function))
            return misuse(INVALID_HANDLE, "a launch of a function that is not loaded");
        const Kernel *kernel = function->kernel;
        const uint3 grid = {grid_x, grid_y, grid_z};
        const uint3 block = {block_x, block_y, block_z};
        if (!is_within(grid, {INT32_MAX, 65535, 65535}))
            return misuse(INVALID_VALUE, "%s cannot have a grid of %u x %u x %u", kernel->name,
                          grid_x, grid_y, grid_z);
        if (!is_within(block, {MAX_BLOCK_THREADS, MAX_BLOCK_THREADS, 64}) ||
            block_x * block_y * block_z > std::min(kernel->max_threads, MAX_BLOCK_THREADS))
            return misuse(INVALID_VALUE, "%s cannot have blocks of %u x %u x %u", kernel->name,
                          block_x, block_y, block_z);
        if (shared || extra || !arguments)
            return misuse(INVALID_VALUE, "%s takes one argument and no dynamic shared memory",
                          kernel->name);

        std::vector<ArgumentChunk> argument(kernel->argument_size / sizeof(ArgumentChunk) + 1);
        memcpy(argument.data(), arguments[0], kernel->argument_size);
        (g_str_equal(kernel->name, "wake") ? state().counters.wakes : state().counters.launches)++;
        return enqueue(stream, [=] { execute(*kernel, grid, block, argument.data()); });
    });
}
