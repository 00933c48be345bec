#include "run/auto.h"

#include <math.h>
#include <stdatomic.h>

#include "base/pool.h"
#include "cpu/isa.h"
#include "cuda/devices.h"

/* ---- What a workload takes ---- */

/* Threads share cores and memory, so n of them do about n^this times the work of one. */
static const double THREAD_SCALING = 0.85;
/* Waking the threads and waiting for the last, for each pass. */
static const double SHARING_SECONDS = 120e-6;
/* Waiting for the device: for each trip over the bus, pass and analysis. */
static const double TRIP_SECONDS = 35e-6, PASS_SECONDS = 10e-6, ANALYSIS_SECONDS = 100e-6;
/* Transfers go at the pace of the threads that copy, or of the bus. A trip's first bytes are
 * slower, until all the threads have something under way. */
static const double THREAD_BYTES_PER_SECOND = 6.7e9;
static const double FIRST_BYTES = 24e6, FIRST_BYTES_PER_SECOND = 10e9;
/* A GPU that is not running cannot be asked, so it is taken for a large desktop card on the best
 * bus. Expecting too much of it wastes one start, and then it is known. Expecting too little would
 * never be found out. */
static const GpuboxDeviceSpeed UNSEEN = {4, GPUBOX_REFERENCE_BANDWIDTH / 4, GPUBOX_REFERENCE_BUS};

/* This CPU's measured time over the expected one, as a logarithm; and how far one run moves it. An
 * update that a race loses is not missed. */
static _Atomic double cpu_pace;
static const double LEARNING = 0.4;
/* Shorter runs are mostly noise. */
static const double TELLING_SECONDS = 1e-3;

static double copying_pace(const GpuboxAuto *choice)
{
    return MIN(choice->threads * THREAD_BYTES_PER_SECOND, GPUBOX_REFERENCE_BUS);
}

static double expect_cpu(const GpuboxAuto *choice)
{
    const double alone =
        choice->load.cpu_seconds * gpubox_isa_slowness(choice->config->isa) * exp(cpu_pace);
    return MIN(alone, alone / pow(choice->threads, THREAD_SCALING) +
                          choice->load.passes * SHARING_SECONDS);
}

static double expect_staging(const GpuboxAuto *choice)
{
    return choice->load.staged / copying_pace(choice);
}

/* Kernels wait for arithmetic or for memory, whichever takes longer. */
static double expect_gpu(const GpuboxAuto *choice, const GpuboxDeviceSpeed *speed)
{
    const GpuboxWorkload *load = &choice->load;
    const double pace = MIN(copying_pace(choice), speed->bus),
                 first = MIN(load->bytes, load->transfers * FIRST_BYTES);
    const double kernels =
        MAX(load->gpu_seconds * speed->slowness,
            load->memory_seconds * GPUBOX_REFERENCE_BANDWIDTH / speed->bandwidth);
    return kernels + load->passes * PASS_SECONDS + load->analyses * ANALYSIS_SECONDS +
           load->transfers * TRIP_SECONDS + first / MIN(pace, FIRST_BYTES_PER_SECOND) +
           (load->bytes - first) / pace;
}

/* ---- Whether to start the GPU ---- */

/* Starting CUDA, and shutting it down when the process ends. */
static const double START_SECONDS = 0.35;
/* With this many starts' time to save, the CPU could add little meanwhile. */
static const double CLEAR_WIN = 4;
/* What a job loses because the GPU and the copying threads fell idle while the host did its part.
 */
static const double WAKING_SECONDS = 1.5e-3;
/* Smaller savings may be an accident of the first runs, and foretell nothing. */
static const double EVIDENCE_SECONDS = START_SECONDS / 8;
/* An estimate may be this many times too high. It weighs as much as this long a measurement. */
static const double DOUBT = 2, ESTIMATE_SECONDS = 0.002;
/* Handing over loses the tile in hand, and may have to pin memory. */
static const double HAND_OVER_SECONDS = 0.02;

/* Microseconds that a running GPU would have saved this process so far, and in how many runs. */
static atomic_int_fast64_t forgone, forgone_runs;

static void forget_forgone(void)
{
    forgone = 0;
    forgone_runs = 0;
}

/* What a running GPU would save on a run like this, among others, if that takes the CPU `cpu`. */
static double expect_saving(const GpuboxAuto *choice, double cpu)
{
    return MAX(cpu + expect_staging(choice) - expect_gpu(choice, &UNSEEN) - WAKING_SECONDS, 0);
}

/* What it would save on the runs that follow this one, on which it would save `whole`. */
static double expect_later_savings(const GpuboxConfig *config, double whole)
{
    const double before = (double)forgone * 1e-6, following = (double)config->following;
    /* If nobody knows, as much as it would have so far. Starting once that reaches a start's time
     * is never more than one start slower than the best choice in hindsight. */
    if (!config->foretold)
        return before;
    if (before + whole < EVIDENCE_SECONDS)
        return 0;
    /* The mean lags behind when the pictures grow. */
    const double mean = (before + whole) / (double)(forgone_runs + 1);
    return MAX(following * mean, MIN(following * whole, before));
}

/* `saving` is for the rest of this run. */
static gboolean is_worth_starting(const GpuboxAuto *choice, double saving, double measured_seconds)
{
    const double doubt =
        (double)forgone * 1e-6 + measured_seconds < 5 * ESTIMATE_SECONDS ? DOUBT : 1;
    const double whole = expect_saving(choice, choice->cpu) / doubt;
    return saving > 0 &&
           saving / doubt + expect_later_savings(choice->config, whole) > START_SECONDS;
}

static gboolean start(GpuboxAuto *choice)
{
    choice->started = gpubox_devices_start(choice->config->device);
    if (choice->started)
        forget_forgone();
    return choice->started;
}

static char *explain(const GpuboxAuto *choice, double cpu, double gpu)
{
    if (choice->warm)
        return g_strdup_printf(_("expected %.1f ms on the CPU and %.1f ms on the GPU"), cpu * 1e3,
                               gpu * 1e3);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    _("expected %.1f ms on the CPU and %.1f ms on the GPU, which "
                      "needs %.0f ms to start and would have saved %.0f ms so far"),
                    cpu * 1e3, gpu * 1e3, START_SECONDS * 1e3, (double)forgone * 1e-3);
    if (choice->config->foretold)
        g_string_append_printf(text, _("; runs to follow: %zu"), choice->config->following);
    return g_string_free(text, FALSE);
}

gboolean gpubox_auto_choose(GpuboxAuto *choice, const GpuboxConfig *config,
                            const GpuboxWorkload *load, gboolean may_start, char **reason)
{
    *choice = (GpuboxAuto){
        .config = config, .load = *load, .threads = MIN(config->threads, gpubox_pool_cores())};
    if (config->backend != GPUBOX_BACKEND_AUTO) {
        *reason = g_strdup(_("the backend setting asks for it"));
        return config->backend == GPUBOX_BACKEND_CUDA;
    }
    if ((*reason = g_strdup(gpubox_driver_get_obstacle())))
        return FALSE;

    GpuboxDeviceFacts facts = {.speed = UNSEEN};
    choice->warm = gpubox_devices_peek(config->device, &facts) == GPUBOX_GPU_UP;
    choice->cpu = choice->expected_cpu = expect_cpu(choice);
    const double cpu = choice->cpu + expect_staging(choice), gpu = expect_gpu(choice, &facts.speed);
    *reason = explain(choice, cpu, gpu);
    if (config->preference != GPUBOX_PREFER_NOTHING)
        choice->open = config->preference != GPUBOX_PREFER_CUDA;
    else if (choice->warm)
        choice->open = cpu <= gpu;
    else
        choice->open = cpu - gpu <= CLEAR_WIN * START_SECONDS || (may_start && !start(choice));
    return !choice->open;
}

/* Short enough for progress and cancelling to feel live. It is shorter still if the GPU may well
 * take over, or while the first of many runs are showing the CPU's pace. */
double gpubox_auto_get_tile_seconds(const GpuboxAuto *choice)
{
    const double runs = 1 + (forgone_runs < 3 ? (double)choice->config->following : 0);
    return choice->open && runs * choice->expected_cpu * DOUBT > START_SECONDS ? 0.015 : 0.05;
}

static gboolean should_hand_over(GpuboxAuto *choice, double seconds, double kept)
{
    const gboolean eager = choice->config->preference == GPUBOX_PREFER_HAND_OVER;
    GpuboxDeviceFacts facts = {.speed = UNSEEN};
    const GpuboxGpuState state = gpubox_devices_peek(choice->config->device, &facts);
    const double cpu = choice->cpu - seconds + expect_staging(choice) * (1 - choice->done);
    const double saving = cpu - expect_gpu(choice, &facts.speed) * (1 - kept);
    if (state != GPUBOX_GPU_DOWN)
        return state == GPUBOX_GPU_UP && (eager || saving > HAND_OVER_SECONDS);
    /* The start has failed, and opening the GPU will say why. */
    if (choice->started)
        return TRUE;
    if (!(eager || is_worth_starting(choice, saving, seconds)) || !start(choice))
        return FALSE;
    /* The CPU would only hold the GPU up if there is no core to spare for the start, or if it is in
     * an analysis, whose steps are long and would all be done again. */
    const double enough = (choice->load.analyses > 0 ? 1 : CLEAR_WIN) * START_SECONDS;
    return !eager && (saving > enough || gpubox_pool_cores() == 1);
}

gboolean gpubox_auto_review(GpuboxAuto *choice, double seconds, double done, double kept)
{
    /* An analysis may work for long without saying how far it is, which says nothing of its pace.
     */
    if (done > choice->done && choice->expected_cpu > 0) {
        choice->done = done;
        choice->cpu =
            (seconds + ESTIMATE_SECONDS) / (done + ESTIMATE_SECONDS / choice->expected_cpu);
        /* Nor does it know that well, so it is believed only so far until it has proved long. */
        if (choice->load.analyses > 0 && seconds < START_SECONDS)
            choice->cpu = MIN(choice->cpu, DOUBT * choice->expected_cpu);
    }
    choice->open = !should_hand_over(choice, seconds, kept);
    return !choice->open;
}

void gpubox_auto_close(GpuboxAuto *choice, double cpu_seconds)
{
    if (choice->started)
        gpubox_devices_settle();
    /* The time that an analysis takes tells more about the picture than about the machine. */
    if (choice->open && cpu_seconds >= TELLING_SECONDS && choice->load.analyses == 0)
        cpu_pace = cpu_pace + LEARNING * log(CLAMP(cpu_seconds / choice->expected_cpu, 0.25, 4));
    if (choice->open && cpu_seconds > 0 && !choice->warm && !choice->started) {
        forgone += (int64_t)(expect_saving(choice, cpu_seconds) * 1e6);
        forgone_runs++;
    }
    if (choice->config->foretold && choice->config->following == 0)
        forget_forgone();
}
