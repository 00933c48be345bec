/* `auto` on simulated machines. This program has its own copy of core/run/auto.c, and plays
 * the GPU and the clock for it, so it shows that the policy is sound and not that the costs are
 * true. */
#include "run/auto.c" /* NOLINT(bugprone-suspicious-include): for its memory of past jobs */

/* As measured on an H100; and ImageMagick's time for each byte that it reads or writes as PPM. */
static const double START = 0.21, EXIT = 0.135, HOST_PER_BYTE = 0.9e-9, HOST_START = 0.01;
/* Likewise: what each process that starts the GPU at the same time adds, and a job's loss after a
 * pause. GNU parallel launches a process every LAUNCH. */
static const double TURN = 0.21, WAKING = 1.4e-3, LAUNCH = 0.01;

/* Times the better back end. */
static const double TARGET = 1.15;

typedef struct {
    int cores;
    double cpu_slowness; /* which the library is not told */
    double gpu_slowness, bus;
    int threads;  /* 0 for all cores */
    int siblings; /* other processes with as many files */
} Machine;

typedef struct {
    double pixels, cpu_cost, gpu_cost;
    double coding; /* the host's seconds for it; 0 for PPM */
} File;

static Machine machine;
/* How many processes force the GPU's start at once; and when the last start by `auto` ends, in
 * the processes that were launched before this one. */
static int starters = 1;
static double now, up_at = INFINITY, start_seconds, locked_until;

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

GpuboxGpuState gpubox_devices_peek(int index G_GNUC_UNUSED, GpuboxDeviceFacts *facts)
{
    if (now < up_at)
        return isinf(up_at) ? GPUBOX_GPU_DOWN : GPUBOX_GPU_STARTING;
    facts->slowness = machine.gpu_slowness;
    return GPUBOX_GPU_UP;
}

static void start_gpu(void)
{
    if (!isinf(up_at))
        return;
    start_seconds = START + TURN * (starters - 1);
    up_at = now + start_seconds;
}

gboolean gpubox_devices_start(int index G_GNUC_UNUSED)
{
    if (now >= locked_until)
        start_gpu();
    return now >= locked_until;
}

void gpubox_devices_settle(void)
{
    now = MAX(now, up_at - start_seconds / 2);
}

static int threads_of(void)
{
    return machine.threads ? machine.threads : machine.cores;
}

static GpuboxWorkload load_of(const File *picture)
{
    const double samples = 3 * picture->pixels;
    return (GpuboxWorkload){.cpu_seconds = samples * picture->cpu_cost * 1e-9,
                            .gpu_seconds = samples * picture->gpu_cost * 1e-9,
                            .bytes = 4 * samples,
                            .transfers = 1,
                            .passes = 1};
}

static void use_gpu(const GpuboxWorkload *load, double share, GpuboxReport *report)
{
    start_gpu();
    now = MAX(now, up_at);
    *report = (GpuboxReport){
        .backend = "cuda",
        .compute_seconds = share * load->gpu_seconds * machine.gpu_slowness + 10e-6,
        .read_seconds = share * load->bytes / MIN(machine.bus, 6e9 * threads_of()) + WAKING};
    now += report->compute_seconds + report->read_seconds;
}

/* As the executor does it. Tiles are halved until they are expected to be short enough.
 * `following` is negative if the host does not say. */
static void run_job(const GpuboxWorkload *load, GpuboxBackendChoice backend, int following)
{
    const GpuboxConfig config = {.backend = backend,
                                 .threads = threads_of(),
                                 .foretold = following >= 0,
                                 .following = (size_t)MAX(following, 0)};
    GpuboxAuto choice;
    GpuboxReport report = {.backend = "cpu"};
    g_autofree char *reason = NULL;
    if (gpubox_auto_choose(&choice, &config, load, TRUE, &reason)) {
        use_gpu(load, 1, &report);
        gpubox_auto_close(&choice, 0);
        return;
    }
    const double seconds = load->cpu_seconds * machine.cpu_slowness / pow(threads_of(), 0.85);
    int tiles = 1;
    while (load->cpu_seconds / threads_of() / tiles > gpubox_auto_get_tile_seconds(&choice))
        tiles *= 2;
    for (int tile = 0; tile < tiles; tile++) {
        const double done = (double)tile / tiles;
        if (choice.open && gpubox_auto_review(&choice, report.compute_seconds, done, done)) {
            use_gpu(load, 1 - done, &report);
            gpubox_auto_close(&choice, 0);
            return;
        }
        report.compute_seconds += seconds / tiles;
        now += seconds / tiles;
    }
    gpubox_auto_close(&choice, report.compute_seconds);
}

static void start_process(void)
{
    now = HOST_START;
    up_at = INFINITY;
    cpu_pace = 0;
    forget_forgone();
}

static void run_files(const File *picture, int files, GpuboxBackendChoice backend, int following)
{
    const GpuboxWorkload load = load_of(picture);
    for (int i = files - 1; i >= 0; i--) {
        run_job(&load, backend, following < 0 ? following : following + i);
        now += picture->coding > 0 ? picture->coding : load.bytes * HOST_PER_BYTE;
    }
}

/* The seconds that the slowest of the new processes takes, from its own launch. */
static double time_command(const File *picture, int files, GpuboxBackendChoice backend,
                           gboolean foretold)
{
    double slowest = 0;
    starters = backend == GPUBOX_BACKEND_CUDA ? 1 + machine.siblings : 1;
    for (int place = 0; place <= machine.siblings; place++) {
        start_process();
        run_files(picture, files, backend, foretold ? 0 : -1);
        slowest = MAX(slowest, isinf(up_at) ? now : MAX(now, up_at) + EXIT);
        locked_until = (isinf(up_at) ? locked_until : up_at) - LAUNCH;
    }
    locked_until = 0;
    starters = 1;
    return slowest;
}

/* Unless it is told how many files follow, `auto` may lose one start. */
static void check_command(const File *picture, int files, gboolean foretold, double limit)
{
    const double cpu = time_command(picture, files, GPUBOX_BACKEND_CPU, foretold);
    const double cuda = time_command(picture, files, GPUBOX_BACKEND_CUDA, foretold);
    const double taken = time_command(picture, files, GPUBOX_BACKEND_AUTO, foretold);
    const double allowance = foretold || files == 1 ? 0 : START + EXIT + TURN * machine.siblings;
    const gboolean missed = taken > limit * MIN(cpu, cuda) + allowance;
    if (missed)
        g_test_fail();
    if (missed || g_test_verbose())
        g_test_message("%d files of %g pixels at %g ns, on %d threads %g times as slow, with %d "
                       "siblings and a GPU %g times: auto %.3f s, cpu %.3f, cuda %.3f",
                       files, picture->pixels, picture->cpu_cost, threads_of(),
                       machine.cpu_slowness, machine.siblings, machine.gpu_slowness, taken, cpu,
                       cuda);
}

static void check_machines(int files, gboolean foretold, double limit)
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
        machine = (Machine){.cores = cores[rest / G_N_ELEMENTS(cpus)],
                            .cpu_slowness = cpus[rest % G_N_ELEMENTS(cpus)],
                            .gpu_slowness = gpus[gpu].slowness,
                            .bus = gpus[gpu].bus};
        for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++) {
            for (int64_t pixels = 70L * 46; pixels < 110e6; pixels += pixels / 4)
                check_command(&(File){(double)pixels, costs[cost][0], costs[cost][1], 0}, files,
                              foretold, limit);
        }
    }
}

static void test_one_file(void)
{
    check_machines(1, FALSE, TARGET);
}

static void test_untold_files(void)
{
    check_machines(10, FALSE, TARGET);
    check_machines(200, FALSE, TARGET);
}

/* An error in the estimates counts once for each file, and a GPU's size is unknown until it runs.
 */
static void test_foretold_files(void)
{
    check_machines(1, TRUE, TARGET);
    check_machines(3, TRUE, TARGET);
    check_machines(10, TRUE, 1.2);
    check_machines(200, TRUE, 1.2);
}

/* JPEG files of 800x600, as in the benchmark, through one mogrify or several. */
static void test_folders(void)
{
    static const struct {
        int cores, threads, processes;
    } ways[] = {{16, 16, 1}, {16, 2, 1}, {2, 2, 1}, {16, 1, 16}, {16, 4, 4}, {2, 1, 2}};
    static const int counts[] = {50, 100, 200, 500, 1000, 2000};
    /* From a blur to a wide bilateral. */
    static const double costs[][2] = {{2, 0.004}, {5, 0.08},  {10, 0.08}, {21, 0.08},
                                      {50, 0.08}, {200, 0.3}, {1000, 1.5}};
    static const double cpus[] = {0.7, 1, 1.5};
    for (size_t i = 0; i < G_N_ELEMENTS(ways) * G_N_ELEMENTS(cpus); i++) {
        const size_t way = i / G_N_ELEMENTS(cpus);
        machine = (Machine){.cores = ways[way].cores,
                            .cpu_slowness = cpus[i % G_N_ELEMENTS(cpus)],
                            .gpu_slowness = 1,
                            .bus = 42e9,
                            .threads = ways[way].threads,
                            .siblings = ways[way].processes - 1};
        for (size_t j = 0; j < G_N_ELEMENTS(costs) * G_N_ELEMENTS(counts); j++) {
            const double *cost = costs[j / G_N_ELEMENTS(counts)];
            const File file = {800 * 600, cost[0], cost[1], 0.0144};
            const int files =
                (int)gpubox_ceil_div(counts[j % G_N_ELEMENTS(counts)], ways[way].processes);
            check_command(&file, files, TRUE, TARGET);
            check_command(&file, files, FALSE, TARGET);
        }
    }
}

static const Machine DESKTOP = {.cores = 4, .cpu_slowness = 1, .gpu_slowness = 4, .bus = 11e9};
static const File THUMBNAIL = {160 * 120, 20, 0.1, 0}, PHOTOGRAPH = {2e6, 20, 0.1, 0};

/* The first run also makes threads and touches new memory. */
static void test_slow_first_run(void)
{
    machine = DESKTOP;
    start_process();
    machine.cpu_slowness = 50;
    run_files(&THUMBNAIL, 1, GPUBOX_BACKEND_AUTO, 500);
    machine = DESKTOP;
    run_files(&THUMBNAIL, 500, GPUBOX_BACKEND_AUTO, 0);
    g_assert_true(isinf(up_at));
}

static void test_growing_pictures(void)
{
    machine = DESKTOP;
    start_process();
    run_files(&THUMBNAIL, 5000, GPUBOX_BACKEND_AUTO, 50);
    run_files(&PHOTOGRAPH, 15, GPUBOX_BACKEND_AUTO, 35);
    g_assert_false(isinf(up_at));
}

/* An analysis that is expected to take `expected`, and after `seconds` says that `done` is done. */
static gboolean review_analysis(double expected, double seconds, double done)
{
    machine = (Machine){.cores = 2};
    start_process();
    const GpuboxConfig config = {.threads = 1};
    const GpuboxWorkload load = {
        .cpu_seconds = expected, .transfers = 1, .passes = 1, .analyses = 1};
    GpuboxAuto choice;
    g_autofree char *reason = NULL;
    g_assert_false(gpubox_auto_choose(&choice, &config, &load, TRUE, &reason));
    return gpubox_auto_review(&choice, seconds, done, 0);
}

static void test_analyses(void)
{
    g_assert_false(review_analysis(0.12, 0.06, 0.12));
    g_assert_true(review_analysis(0.12, 0.4, 0.12));
    g_assert_true(review_analysis(0.8, 0.05, 0.06));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/auto/one-file", test_one_file);
    g_test_add_func("/auto/untold-files", test_untold_files);
    g_test_add_func("/auto/foretold-files", test_foretold_files);
    g_test_add_func("/auto/folders", test_folders);
    g_test_add_func("/auto/slow-first-run", test_slow_first_run);
    g_test_add_func("/auto/growing-pictures", test_growing_pictures);
    g_test_add_func("/auto/analyses", test_analyses);
    return g_test_run();
}
