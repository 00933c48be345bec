/* `auto` on simulated machines. This program has its own copy of core/run/auto.c, and plays
 * the GPU and the clock for it, so it shows that the policy is sound and not that the costs are
 * true. */
#include "run/auto.c" /* NOLINT(bugprone-suspicious-include): for its memory of past jobs */

#include <glib/gstdio.h>

/* As measured on an H100; and ImageMagick's time for each byte that it reads or writes as PPM. */
static const double START = 0.21, EXIT = 0.135, HOST_PER_BYTE = 0.9e-9, HOST_START = 0.01;
/* Likewise: what each process that starts the GPU at the same time adds, and a job's loss after a
 * pause. GNU parallel launches a process every LAUNCH. */
static const double TURN = 0.21, WAKING = 1.4e-3, LAUNCH = 0.01;

/* Times the better back end. */
static const double TARGET = 1.15;

/* A PCIe link, in the words of sysfs. */
typedef struct {
    const char *speed, *width;
} Link;

/* clang-format off */
#define PCIE_1(lanes) {"2.5 GT/s PCIe\n", #lanes "\n"}
#define PCIE_3(lanes) {"8.0 GT/s PCIe\n", #lanes "\n"}
#define PCIE_4(lanes) {"16.0 GT/s PCIe\n", #lanes "\n"}
#define PCIE_5(lanes) {"32.0 GT/s PCIe\n", #lanes "\n"}
/* clang-format on */

typedef struct {
    const char *name;
    /* What the driver and the system tell the library: */
    GpuboxDeviceSpecs specs;
    Link most, slot, now;
    /* What sets its pace: the published rates, and what is usual for transfers on such a link. */
    double teraflops, bandwidth, bus;
} Card;

/* clang-format off */
static const Card cards[] = {
    {"H100",     {9, 0, 132, 1980000, 5120, 2619000}, {0},        {0},        {0},        66.9, 3350e9, 42e9},
    {"GTX 1650", {7, 5,  14, 1665000,  128, 4001000}, PCIE_3(16), PCIE_4(16), PCIE_1(16), 2.98,  128e9, 12e9},
    {"RTX 3060", {8, 6,  28, 1777000,  192, 7501000}, PCIE_4(16), PCIE_4(16), PCIE_1(16), 12.7,  360e9, 24e9},
    {"RTX 4060", {8, 9,  24, 2460000,  128, 8501000}, PCIE_4(8),  PCIE_5(16), PCIE_1(8),  15.1,  272e9, 12e9},
};
/* clang-format on */
static const Card *const H100 = &cards[0], *const RTX_3060 = &cards[2];

typedef struct {
    int cores;
    double cpu_slowness; /* which the library is not told */
    const Card *card;
    int threads;  /* 0 for all cores */
    int siblings; /* other processes with as many files */
} Machine;

/* Nanoseconds for a sample: on one core, on an H100, and of that in its memory. */
typedef struct {
    double cpu, gpu, memory;
} Cost;

/* What the planner gives for `gaussian 10`, `median 7` and `denoise` on RGB at 16 bits. */
static const Cost BLUR = {1.57, 0.0053, 0.0019}, MEDIAN = {21.6, 0.137, 0.0015},
                  DENOISE = {388, 1.49, 0.022};

typedef struct {
    double pixels;
    Cost cost;
    double coding; /* the host's seconds for it; 0 for PPM */
} File;

static GpuboxDeviceSpeed speeds[G_N_ELEMENTS(cards)];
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
    facts->speed = speeds[machine.card - cards];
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
    return (GpuboxWorkload){.cpu_seconds = samples * picture->cost.cpu * 1e-9,
                            .gpu_seconds = samples * picture->cost.gpu * 1e-9,
                            .memory_seconds = samples * picture->cost.memory * 1e-9,
                            .bytes = 4 * samples,
                            .transfers = 1,
                            .passes = 1};
}

static void use_gpu(const GpuboxWorkload *load, double share, GpuboxReport *report)
{
    start_gpu();
    now = MAX(now, up_at);
    const Card *card = machine.card;
    const double kernels = MAX(load->gpu_seconds * H100->teraflops / card->teraflops,
                               load->memory_seconds * H100->bandwidth / card->bandwidth);
    *report = (GpuboxReport){.backend = "cuda",
                             .compute_seconds = share * kernels + 10e-6,
                             .read_seconds =
                                 share * load->bytes / MIN(card->bus, 6e9 * threads_of()) + WAKING};
    now += report->compute_seconds + report->read_seconds;
}

/* As the executor does it. Tiles are halved until they are expected to be short enough.
 * `following` is negative if the host does not say. Returns whether the GPU was used. */
static gboolean run_job(const GpuboxWorkload *load, GpuboxBackendChoice backend, int following)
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
        return TRUE;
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
            return TRUE;
        }
        report.compute_seconds += seconds / tiles;
        now += seconds / tiles;
    }
    gpubox_auto_close(&choice, report.compute_seconds);
    return FALSE;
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
                       "siblings and the %s: auto %.3f s, cpu %.3f, cuda %.3f",
                       files, picture->pixels, picture->cost.cpu, threads_of(),
                       machine.cpu_slowness, machine.siblings, machine.card->name, taken, cpu,
                       cuda);
}

static void check_machines(int files, gboolean foretold, double limit)
{
    static const int cores[] = {1, 2, 4, 16, 64};
    static const double cpus[] = {0.5, 1, 2};
    /* A blur, and two medians. */
    static const Cost costs[] = {{2, 0.004, 0.002}, {12, 0.05, 0.002}, {40, 0.15, 0.002}};
    /* Each CPU has the H100, and the other cards in turn. */
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(cores) * G_N_ELEMENTS(cpus); i++) {
        const size_t rest = i / 2, turn = rest + rest / G_N_ELEMENTS(cpus);
        const size_t gpu = i % 2 ? 1 + turn % (G_N_ELEMENTS(cards) - 1) : 0;
        machine = (Machine){.cores = cores[rest / G_N_ELEMENTS(cpus)],
                            .cpu_slowness = cpus[rest % G_N_ELEMENTS(cpus)],
                            .card = &cards[gpu]};
        for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++) {
            for (int64_t pixels = 70L * 46; pixels < 110e6; pixels += pixels / 4)
                check_command(&(File){(double)pixels, costs[cost], 0}, files, foretold, limit);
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
                            .card = H100,
                            .threads = ways[way].threads,
                            .siblings = ways[way].processes - 1};
        for (size_t j = 0; j < G_N_ELEMENTS(costs) * G_N_ELEMENTS(counts); j++) {
            const double *cost = costs[j / G_N_ELEMENTS(counts)];
            const File file = {800 * 600, {cost[0], cost[1], 0}, 0.0144};
            const int files =
                (int)gpubox_ceil_div(counts[j % G_N_ELEMENTS(counts)], ways[way].processes);
            check_command(&file, files, TRUE, TARGET);
            check_command(&file, files, FALSE, TARGET);
        }
    }
}

static const Machine DESKTOP = {.cores = 4, .cpu_slowness = 1, .card = &cards[3]};
static const File THUMBNAIL = {160 * 120, {20, 0.1, 0}, 0}, PHOTOGRAPH = {2e6, {20, 0.1, 0}, 0};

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

/* ---- Cards ---- */

static void write_link(const char *folder, const char *kind, Link link)
{
    g_autofree char *speed = g_strdup_printf("%s/%s_link_speed", folder, kind);
    g_autofree char *width = g_strdup_printf("%s/%s_link_width", folder, kind);
    if (link.speed)
        g_assert_true(g_file_set_contents(speed, link.speed, -1, NULL) &&
                      g_file_set_contents(width, link.width, -1, NULL));
    else
        g_unlink(speed), g_unlink(width);
}

/* As in sysfs, the card's folder lies in its slot's. */
static GpuboxDeviceSpeed estimate(const Card *card)
{
    g_autofree char *slot = g_dir_make_tmp("gpubox-slot-XXXXXX", NULL);
    g_autofree char *folder = g_build_filename(slot, "card", NULL);
    g_assert_cmpint(g_mkdir(folder, 0700), ==, 0);
    write_link(slot, "max", card->slot);
    write_link(folder, "max", card->most);
    write_link(folder, "current", card->now);
    const GpuboxDeviceSpeed speed = gpubox_speed_estimate(&card->specs, folder);
    write_link(slot, "max", (Link){0});
    write_link(folder, "max", (Link){0});
    write_link(folder, "current", (Link){0});
    g_assert_true(g_rmdir(folder) == 0 && g_rmdir(slot) == 0);
    return speed;
}

static void test_speeds(void)
{
    for (const Card *card = cards; card < cards + G_N_ELEMENTS(cards); card++) {
        const GpuboxDeviceSpeed *speed = &speeds[card - cards];
        g_assert_cmpfloat_with_epsilon(speed->slowness * card->teraflops / H100->teraflops, 1,
                                       0.01);
        g_assert_cmpfloat_with_epsilon(speed->bandwidth / card->bandwidth, 1, 0.01);
        g_assert_cmpfloat_with_epsilon(speed->bus / card->bus, 1, 0.01);
    }
    const Card silent = {.specs = {8, 6, 28}};
    const GpuboxDeviceSpeed speed = estimate(&silent);
    g_assert_true(isnormal(speed.slowness) && isnormal(speed.bandwidth) && isnormal(speed.bus));
}

static double estimate_bus(const Card *card, Link most, Link slot, Link present)
{
    return estimate(&(Card){card->name, card->specs, most, slot, present, 0, 0, 0}).bus;
}

static void test_links(void)
{
    const Link none = {0}, unknown = {"Unknown\n", "255\n"}, idle = PCIE_1(16), card = PCIE_4(16);
    g_assert_cmpfloat(estimate_bus(RTX_3060, card, (Link)PCIE_3(16), idle), ==, 12e9);
    g_assert_cmpfloat(estimate_bus(RTX_3060, card, (Link)PCIE_5(4), idle), ==, 6e9);
    g_assert_cmpfloat(estimate_bus(RTX_3060, none, none, none), ==, 12e9);

    /* What virtual machines make up must not slow the H100 down. */
    const Link made_up[] = {none, unknown, PCIE_1(1), PCIE_4(32)}, own = PCIE_5(16);
    for (const Link *link = made_up; link < made_up + G_N_ELEMENTS(made_up); link++) {
        g_assert_cmpfloat(estimate_bus(H100, *link, *link, *link), ==, 42e9);
        g_assert_cmpfloat(estimate_bus(H100, own, *link, *link), ==, 42e9);
    }
    g_assert_cmpfloat(estimate_bus(H100, own, (Link)PCIE_3(16), own), ==, 42e9);
}

/* The seconds of one job on a GPU that is running. */
static double time_warm(const File *picture, GpuboxBackendChoice backend)
{
    const GpuboxWorkload load = load_of(picture);
    start_process();
    up_at = 0;
    run_job(&load, backend, -1);
    return now - HOST_START;
}

static void test_running_cards(void)
{
    /* The last is a long chain of light passes, which waits for memory. */
    const Cost costs[] = {BLUR, MEDIAN, DENOISE, {4, 0.04, 0.04}};
    for (size_t i = 0; i < G_N_ELEMENTS(cards) * G_N_ELEMENTS(costs); i++) {
        const File file = {24e6, costs[i % G_N_ELEMENTS(costs)], 0};
        for (int cores = 1; cores <= 64; cores++) {
            machine = (Machine){cores, 1, &cards[i / G_N_ELEMENTS(costs)], 0, 0};
            const double best =
                MIN(time_warm(&file, GPUBOX_BACKEND_CPU), time_warm(&file, GPUBOX_BACKEND_CUDA));
            g_assert_cmpfloat(time_warm(&file, GPUBOX_BACKEND_AUTO), <=, 1.2 * best);
        }
    }
}

/* The table in docs/architecture.md. Each triple is for BLUR, MEDIAN and DENOISE: C is the CPU, and
 * G the GPU for all or the rest of the work. */
static void test_choices(void)
{
    static const char *const expected[] = {"CGG CCG GGG GGG", "CGG CCG GGG CCG", "CGG CCG GGG CGG",
                                           "CGG CCG GGG CGG"};
    const Cost costs[] = {BLUR, MEDIAN, DENOISE};
    for (size_t card = 0; card < G_N_ELEMENTS(cards); card++) {
        g_autoptr(GString) choices = g_string_new(NULL);
        for (int way = 0; way < 4; way++) {
            const gboolean is_running = way >= 2;
            machine = (Machine){way % 2 ? 16 : 4, 1, &cards[card], 0, 0};
            for (size_t i = 0; i < G_N_ELEMENTS(costs); i++) {
                const GpuboxWorkload load = load_of(&(File){24e6, costs[i], 0});
                start_process();
                up_at = is_running ? 0 : INFINITY;
                g_string_append_c(choices, run_job(&load, GPUBOX_BACKEND_AUTO, -1) ? 'G' : 'C');
            }
            g_string_append(choices, way < 3 ? " " : "");
        }
        g_assert_cmpstr(choices->str, ==, expected[card]);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(cards); i++)
        speeds[i] = estimate(&cards[i]);
    g_test_add_func("/auto/speeds", test_speeds);
    g_test_add_func("/auto/links", test_links);
    g_test_add_func("/auto/running-cards", test_running_cards);
    g_test_add_func("/auto/choices", test_choices);
    g_test_add_func("/auto/one-file", test_one_file);
    g_test_add_func("/auto/untold-files", test_untold_files);
    g_test_add_func("/auto/foretold-files", test_foretold_files);
    g_test_add_func("/auto/folders", test_folders);
    g_test_add_func("/auto/slow-first-run", test_slow_first_run);
    g_test_add_func("/auto/growing-pictures", test_growing_pictures);
    g_test_add_func("/auto/analyses", test_analyses);
    return g_test_run();
}
