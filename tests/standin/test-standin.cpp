/* Other tests rely on the stand-in to behave like a GPU and to notice mistakes. These check that
 * it does, with small kernels whose answers are known. */
#include "api.h"
#include "sanitizers.h"

#include <algorithm>
#include <cfloat>
#include <thread>
#include <vector>

#include "shim.h"

#define assert_ok(call) g_assert_cmpint(call, ==, CU_SUCCESS)

struct Args {
    unsigned *out;
};

/* The running sum of 1, 2, 3... within each block. */
GPUBOX_KERNEL(scan, Args, 256, 2)
{
    __shared__ unsigned totals[8];
    const unsigned thread = threadIdx.y * blockDim.x + threadIdx.x;
    unsigned long long sum = (thread + 1ULL) << 32;
    for (unsigned step = 1; step < 32; step *= 2) {
        const unsigned long long other = __shfl_up_sync(~0U, sum, step);
        sum += thread % 32 >= step ? other : 0;
    }
    if (thread % 32 == 31)
        totals[thread / 32] = sum >> 32;
    __syncthreads();
    unsigned result = sum >> 32;
    for (unsigned warp = 0; warp < thread / 32; warp++)
        result += totals[warp];
    a.out[blockIdx.x * 256 + thread] = result;
}

/* Threads from 40 on return early, which leaves the second warp with 8 lanes. */
GPUBOX_KERNEL(collectives, Args, 64, 1)
{
    const unsigned t = threadIdx.x;
    if (t >= 40)
        return;
    g_assert_cmpint(__syncthreads_count(t % 4 == 0), ==, 10);
    g_assert_true(__syncthreads_and(t < 40) && !__syncthreads_and(t != 7));
    g_assert_true(__syncthreads_or(t == 7) && !__syncthreads_or(t == 40));
    g_assert_cmphex(__ballot_sync(~0U, t % 2), ==, t < 32 ? 0xaaaaaaaa : 0xaa);
    g_assert_cmphex(__ballot_sync(t % 2 ? 0xaaaaaaaa : 0x55555555, t % 32 < 4), ==, 5U << t % 2);
    g_assert_cmpint(__any_sync(~0U, t == 33), ==, t >= 32);
    g_assert_cmpint(__all_sync(~0U, t != 33), ==, t < 32);
    g_assert_cmpuint(__shfl_sync(~0U, t, 11, 8), ==, t / 8 * 8 + 3);
    g_assert_cmpuint(__shfl_down_sync(~0U, t, 2, 8), ==, t % 8 < 6 ? t + 2 : t);
    g_assert_cmpuint(__shfl_xor_sync(~0U, t, 5), ==, t ^ 5);
    atomicAdd(&a.out[0], 1);
    atomicMax(&a.out[1], t);
}

GPUBOX_KERNEL(deadlock, Args, 32, 1)
{
    if (threadIdx.x % 2)
        __syncthreads();
    else
        __syncwarp();
}

GPUBOX_KERNEL(overrun, Args, 32, 1)
{
    a.out[threadIdx.x + 1] = 0;
}

/* A context, a stream, and a buffer on each side of the bus. */
class Rig
{
  public:
    explicit Rig(size_t words) : bytes(words * sizeof(unsigned))
    {
        CuContext *context = nullptr;
        assert_ok(cuInit(0));
        assert_ok(cuDevicePrimaryCtxRetain(&context, 0));
        assert_ok(cuCtxPushCurrent(context));
        assert_ok(cuModuleLoadData(&module, ""));
        assert_ok(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        assert_ok(cuMemAlloc(&device, bytes));
        assert_ok(cuMemHostAlloc(reinterpret_cast<void **>(&host), bytes, 0));
    }

    ~Rig()
    {
        cuMemFreeHost(host);
        cuMemFree(device);
        cuStreamDestroy(stream);
        cuModuleUnload(module);
        cuCtxPopCurrent(nullptr);
        cuDevicePrimaryCtxRelease(0);
    }

    CuResult launch(const char *name, uint2 grid, uint2 block)
    {
        CuFunction *function = nullptr;
        assert_ok(cuModuleGetFunction(&function, module, name));
        void *arguments[] = {&device};
        return cuLaunchKernel(function, grid.x, grid.y, 1, block.x, block.y, 1, 0, stream,
                              arguments, nullptr);
    }

    void download() const
    {
        assert_ok(cuMemcpyDtoHAsync(host, device, bytes, stream));
        assert_ok(cuStreamSynchronize(stream));
    }

    size_t bytes;
    CuModule *module = nullptr;
    CuStream *stream = nullptr;
    CuPointer device = 0;
    unsigned *host = nullptr;
};

static StandinCounters get_counters()
{
    StandinCounters counters;
    standin_get_counters(&counters);
    return counters;
}

/* True in a fresh process, which the caller goes on to spoil. */
static bool in_subprocess(const char *expected_stderr)
{
    if (g_test_subprocess())
        return true;
    g_test_trap_subprocess(nullptr, 0, GTestSubprocessFlags{});
    g_test_trap_assert_passed();
    g_test_trap_assert_stderr(expected_stderr);
    return false;
}

static void check_scan()
{
    Rig rig(768);
    assert_ok(rig.launch("scan", {3, 1}, {64, 4}));
    rig.download();
    for (unsigned i = 0; i < 768; i++)
        g_assert_cmpuint(rig.host[i], ==, (i % 256 + 1) * (i % 256 + 2) / 2);
}

static void test_threads()
{
    std::vector<std::thread> threads(4);
    for (std::thread &thread : threads)
        thread = std::thread(check_scan);
    for (std::thread &thread : threads)
        thread.join();
    const StandinCounters left = get_counters();
    g_assert_cmpint(left.device_bytes + left.pinned_bytes + left.streams + left.modules, ==, 0);
}

static void test_collectives()
{
    Rig rig(2);
    const unsigned zeros[2] = {};
    assert_ok(cuMemcpyHtoDAsync(rig.device, zeros, sizeof zeros, rig.stream));
    assert_ok(rig.launch("collectives", {2, 1}, {64, 1}));
    rig.download();
    g_assert_cmpuint(rig.host[0], ==, 80);
    g_assert_cmpuint(rig.host[1], ==, 39);
}

static void test_intrinsics()
{
    g_assert_cmphex(__byte_perm(0x33221100, 0x77665544, 0x0572), ==, 0x00557722);
    g_assert_cmphex(__funnelshift_l(0x89abcdef, 0x01234567, 40), ==, 0x23456789);
    g_assert_cmphex(__funnelshift_r(0x89abcdef, 0x01234567, 8), ==, 0x6789abcd);
    g_assert_cmphex(__brev(0x0000000d), ==, 0xb0000000);
    g_assert_cmphex(__vminu2(0x0001ffff, 0x80000002), ==, 0x00010002);
    g_assert_cmphex(__vabsdiffu4(0x00ff1020, 0xff002010), ==, 0xffff1010);
    g_assert_cmpuint(__dp4a(0xff010203U, 0x02020202U, 1U), ==, 523);
    g_assert_cmpint(__dp4a(-1, 0x02020202, 1), ==, -7);
    g_assert_cmpfloat(__fadd_rz(8388608, 0.75F), ==, 8388608);
    g_assert_cmpfloat(__fadd_rz(-8388610, 0.25F), ==, -8388609);
    g_assert_cmpfloat(__fadd_rz(FLT_MAX, FLT_MAX), ==, FLT_MAX);
    g_assert_cmpuint(__float2uint_rz(-3), ==, 0);
    g_assert_cmpuint(__float2uint_rz(1e20F), ==, UINT32_MAX);
    g_assert_cmpint(__float2int_rn(2.5F), ==, 2);
    g_assert_cmpint(__float2int_rn(NAN), ==, 0);
}

static void test_deferred_work()
{
    const Rig rig(1);
    CuEvent *event = nullptr;
    assert_ok(cuEventCreate(&event, 0));
    *rig.host = 0;
    assert_ok(cuMemcpyDtoHAsync(rig.host, rig.device, rig.bytes, rig.stream));
    assert_ok(cuEventRecord(event, rig.stream));
    assert_ok(cuMemcpyHtoDAsync(rig.device, rig.host, rig.bytes, rig.stream));
    g_assert_cmpuint(*rig.host, ==, 0);
    assert_ok(cuEventSynchronize(event));
    g_assert_true(isnan(__uint_as_float(*rig.host)));
    g_assert_cmpint(get_counters().queued, ==, 1);
    assert_ok(cuEventDestroy(event));
}

static void test_misuse()
{
    if (!in_subprocess("*grid of 1 x 65536*blocks of 257*leaves its device*no current context*"))
        return;
    Rig rig(4);
    g_assert_cmpint(rig.launch("scan", {1, 65536}, {256, 1}), ==, standin::INVALID_VALUE);
    g_assert_cmpint(rig.launch("scan", {1, 1}, {257, 1}), ==, standin::INVALID_VALUE);
    g_assert_cmpint(cuMemcpyHtoDAsync(rig.device + 1, rig.host, rig.bytes, rig.stream), ==,
                    standin::INVALID_VALUE);
    std::thread([&] {
        g_assert_cmpint(cuStreamSynchronize(rig.stream), ==, standin::INVALID_CONTEXT);
    }).join();
    g_assert_cmpint(get_counters().misuses, ==, 4);
}

static void test_deadlock()
{
    if (!in_subprocess("*deadlock, block (0, 0, 0): deadlock*"))
        return;
    Rig rig(1);
    assert_ok(rig.launch("deadlock", {1, 1}, {32, 1}));
    g_assert_cmpint(cuStreamSynchronize(rig.stream), ==, standin::LAUNCH_FAILED);
}

static void test_overrun()
{
    if (g_test_subprocess()) {
        Rig rig(32);
        assert_ok(rig.launch("overrun", {1, 1}, {32, 1}));
        rig.download();
        return;
    }
    g_test_trap_subprocess(nullptr, 0, GTestSubprocessFlags{});
    g_test_trap_assert_failed();
    g_test_trap_assert_stderr(STANDIN_ASAN ? "*heap-buffer-overflow*" : "*outside an allocation*");
}

static void test_injected_failure(const void *sticks)
{
    if (!in_subprocess(""))
        return;
    g_setenv("GPUBOX_STANDIN_FAIL_FUNCTION", "cuMemAlloc", TRUE);
    g_setenv("GPUBOX_STANDIN_FAIL_AT", "2", TRUE);
    g_setenv("GPUBOX_STANDIN_FAIL_STICKS", sticks ? "1" : "0", TRUE);
    g_setenv("GPUBOX_STANDIN_MEMORY", "100", TRUE);
    const Rig rig(1);
    CuPointer pointer = 0;
    const CuResult refusal = sticks ? CuResult{standin::ILLEGAL_ADDRESS} : CU_ERROR_OUT_OF_MEMORY;
    g_assert_cmpint(cuMemAlloc(&pointer, 1), ==, refusal);
    g_assert_cmpint(cuMemAlloc(&pointer, 97), ==, refusal);
    g_assert_cmpint(cuMemAlloc(&pointer, 96), ==, sticks ? refusal : CU_SUCCESS);
    g_assert_cmpint(get_counters().failures, ==, 1);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, nullptr);
    g_test_add_func("/standin/scan", check_scan);
    g_test_add_func("/standin/threads", test_threads);
    g_test_add_func("/standin/collectives", test_collectives);
    g_test_add_func("/standin/intrinsics", test_intrinsics);
    g_test_add_func("/standin/deferred-work", test_deferred_work);
    g_test_add_func("/standin/misuse", test_misuse);
    g_test_add_func("/standin/deadlock", test_deadlock);
    g_test_add_func("/standin/overrun", test_overrun);
    g_test_add_data_func("/standin/failure/once", nullptr, test_injected_failure);
    g_test_add_data_func("/standin/failure/sticking", "sticks", test_injected_failure);
    return g_test_run();
}
