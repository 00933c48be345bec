/* `auto` on simulated machines. This program has its own copy of core/engine/choice.c, and plays
 * the GPU and the clock for it, so it shows that the policy is sound and not that the costs are
 * true. */
#include "engine/choice.c" /* NOLINT(bugprone-suspicious-include): for its memory of past jobs */

/* As measured on an H100; and ImageMagick's time for each byte that it reads or writes as PPM. */
static const double START = 0.21, EXIT = 0.135, HOST_PER_BYTE = 0.9e-9, HOST_START = 0.01;

typedef struct {
    int cores;
    double cpu_slowness; /* which the library is not told */
    double gpu_slowness, bus;
} Machine;

typedef struct {
    double pixels, cpu_cost, gpu_cost;
} File;

static Machine machine;
static double now, up_at = INFINITY;

const char *gpubox_translate(const char *text)
{
    return text;
}

int gpubox_pool_cores(void)
{
    return machine.cores;
}

double gpubox_isa_slowness(int isa G_GNUC_UNUSED)
{
    return 1;
}

const char *gpubox_driver_get_obstacle(void)
{
    return NULL;
}

GpuboxGpuState gpubox_roster_peek(int index G_GNUC_UNUSED, GpuboxDeviceFacts *facts)
{
    if (now < up_at)
        return isinf(up_at) ? GPUBOX_GPU_DOWN : GPUBOX_GPU_STARTING;
    facts->slowness = machine.gpu_slowness;
    return GPUBOX_GPU_UP;
}

void gpubox_roster_start(int index G_GNUC_UNUSED)
{
    up_at = MIN(up_at, now + START);
}

void gpubox_roster_settle(void)
{
    now = MAX(now, up_at - START / 2);
}

static GpuboxLoad load_of(const File *picture)
{
    const double samples = 3 * picture->pixels;
    return (GpuboxLoad){.cpu_seconds = samples * picture->cpu_cost * 1e-9,
                        .gpu_seconds = samples * picture->gpu_cost * 1e-9,
                        .bytes = 4 * samples,
                        .tiles = 1,
                        .passes = 1};
}

static void use_gpu(const GpuboxLoad *load, double share, GpuboxReport *report)
{
    gpubox_roster_start(0);
    now = MAX(now, up_at);
    *report = (GpuboxReport){
        .backend = "cuda",
        .compute_seconds = share * load->gpu_seconds * machine.gpu_slowness + 10e-6,
        .read_seconds = share * load->bytes / MIN(machine.bus, 6e9 * machine.cores) + 40e-6};
    now += report->compute_seconds + report->read_seconds;
}

/* As the executor does it. Tiles are halved until they are expected to be short enough. */
static void run_job(const GpuboxLoad *load, GpuboxBackendChoice backend)
{
    const GpuboxConfig config = {.backend = backend, .threads = machine.cores};
    GpuboxVerdict verdict;
    GpuboxReport report = {.backend = "cpu"};
    g_autofree char *reason = NULL;
    if (gpubox_verdict_make(&verdict, &config, load, &reason)) {
        use_gpu(load, 1, &report);
        gpubox_verdict_close(&verdict, &report);
        return;
    }
    const double seconds = load->cpu_seconds * machine.cpu_slowness / pow(machine.cores, 0.85);
    int tiles = 1;
    while (load->cpu_seconds / machine.cores / tiles > gpubox_verdict_get_tile_seconds(&verdict))
        tiles *= 2;
    for (int tile = 0; tile < tiles; tile++) {
        const double done = (double)tile / tiles;
        if (verdict.open && gpubox_verdict_review(&verdict, report.compute_seconds, done, done) ==
                                GPUBOX_ADVICE_GPU) {
            use_gpu(load, 1 - done, &report);
            gpubox_verdict_close(&verdict, NULL);
            return;
        }
        report.compute_seconds += seconds / tiles;
        now += seconds / tiles;
    }
    gpubox_verdict_close(&verdict, &report);
}

static void start_process(void)
{
    now = HOST_START;
    up_at = INFINITY;
    cpu_pace = kernel_pace = transfer_pace = 0;
    forgone = 0;
}

/* The seconds that a new process takes. */
static double time_command(const File *picture, int files, GpuboxBackendChoice backend)
{
    const GpuboxLoad load = load_of(picture);
    start_process();
    for (int i = 0; i < files; i++) {
        run_job(&load, backend);
        now += load.bytes * HOST_PER_BYTE;
    }
    return isinf(up_at) ? now : MAX(now, up_at) + EXIT;
}

static void check_command(const File *picture, int files, double allowance)
{
    const double best = MIN(time_command(picture, files, GPUBOX_BACKEND_CPU),
                            time_command(picture, files, GPUBOX_BACKEND_CUDA));
    const double taken = time_command(picture, files, GPUBOX_BACKEND_AUTO);
    if (taken > 1.15 * best + allowance) {
        g_test_fail();
        g_test_message("%d files of %g pixels at %g ns, on %d cores %g times as slow and a GPU "
                       "%g times: %.3f s for %.3f",
                       files, picture->pixels, picture->cpu_cost, machine.cores,
                       machine.cpu_slowness, machine.gpu_slowness, taken, best);
    }
}

static void check_machines(int files, double allowance)
{
    static const int cores[] = {1, 2, 4, 16, 64};
    static const double cpus[] = {0.5, 1, 2};
    static const struct {
        double slowness, bus;
    } gpus[] = {{1, 42e9}, {12, 11e9}};
    /* A blur, and two medians. */
    static const double costs[][2] = {{2, 0.004}, {12, 0.05}, {40, 0.15}};
    for (size_t i = 0; i < G_N_ELEMENTS(cores) * G_N_ELEMENTS(cpus) * G_N_ELEMENTS(gpus); i++) {
        const size_t gpu = i % G_N_ELEMENTS(gpus), rest = i / G_N_ELEMENTS(gpus);
        machine = (Machine){cores[rest / G_N_ELEMENTS(cpus)], cpus[rest % G_N_ELEMENTS(cpus)],
                            gpus[gpu].slowness, gpus[gpu].bus};
        for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++) {
            for (int64_t pixels = 70L * 46; pixels < 110e6; pixels += pixels / 4)
                check_command(&(File){(double)pixels, costs[cost][0], costs[cost][1]}, files,
                              allowance);
        }
    }
}

static void test_one_file(void)
{
    check_machines(1, 0);
}

/* Nothing tells a job how many will follow, which can cost one start. */
static void test_many_files(void)
{
    check_machines(10, START + EXIT);
    check_machines(200, START + EXIT);
}

/* A survey that is expected to take `expected`, and after `seconds` says that `done` is done. */
static GpuboxAdvice review_survey(double expected, double seconds, double done)
{
    machine = (Machine){.cores = 2};
    start_process();
    const GpuboxConfig config = {.threads = 1};
    const GpuboxLoad load = {.cpu_seconds = expected, .tiles = 1, .passes = 1, .surveys = 1};
    GpuboxVerdict verdict;
    g_autofree char *reason = NULL;
    g_assert_false(gpubox_verdict_make(&verdict, &config, &load, &reason));
    return gpubox_verdict_review(&verdict, seconds, done, 0);
}

static void test_surveys(void)
{
    g_assert_cmpint(review_survey(0.12, 0.06, 0.12), ==, GPUBOX_ADVICE_CPU);
    g_assert_cmpint(review_survey(0.12, 0.4, 0.12), ==, GPUBOX_ADVICE_GPU);
    g_assert_cmpint(review_survey(0.8, 0.05, 0.06), ==, GPUBOX_ADVICE_GPU);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/choice/one-file", test_one_file);
    g_test_add_func("/choice/many-files", test_many_files);
    g_test_add_func("/choice/surveys", test_surveys);
    return g_test_run();
}
