#include "run/choice.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

#include "base/pool.h"
#include "cpu/isa.h"
#include "cuda/rivals.h"
#include "cuda/roster.h"

/* ---- What a load takes on a usual machine ---- */

/* Threads share cores and memory, so n of them do about n^this times the work of one. */
static const double THREAD_SCALING = 0.85;
/* Waking the threads and waiting for the last, for each pass. */
static const double SHARING_SECONDS = 120e-6;
/* Waiting for the device: for each tile, pass and survey. */
static const double TILE_SECONDS = 35e-6, PASS_SECONDS = 10e-6, SURVEY_SECONDS = 100e-6;
/* Transfers go at the pace of the threads that copy, or of the bus. A tile's first bytes are
 * slower, until all the threads have something under way. */
static const double THREAD_BYTES_PER_SECOND = 6.7e9, BUS_BYTES_PER_SECOND = 42e9;
static const double FIRST_BYTES = 24e6, FIRST_BYTES_PER_SECOND = 10e9;
/* A GPU that is not running cannot be asked its size, so it is taken for a desktop's. */
static const double USUAL_SLOWNESS = 4;

/* ---- And on this one ---- */

/* Measured times over expected ones, as logarithms. An update that a race loses is not missed. */
typedef _Atomic double Pace;
static Pace cpu_pace, kernel_pace, transfer_pace;

/* Less than this is mostly noise. */
static const double TELLING_SECONDS = 1e-3;
/* How far one run moves a pace; and how much of an idle back end's is forgotten in each, so that
 * one bad run does not keep it idle for good. */
static const double LEARNING = 0.4, FORGETTING = 0.02;

static void learn(Pace *pace, double measured, double expected)
{
    if (MAX(measured, expected) >= TELLING_SECONDS && expected > 0)
        *pace = *pace + LEARNING * log(CLAMP(measured / expected, 0.25, 4));
}

static void forget(Pace *pace)
{
    *pace = *pace * (1 - FORGETTING);
}

static double copying_pace(const GpuboxVerdict *verdict)
{
    return MIN(verdict->threads * THREAD_BYTES_PER_SECOND, BUS_BYTES_PER_SECOND);
}

static double expect_cpu(const GpuboxVerdict *verdict)
{
    const GpuboxLoad *load = &verdict->load;
    const double alone =
        load->cpu_seconds * gpubox_isa_slowness(verdict->config->isa) * exp(cpu_pace);
    return MIN(alone, alone / pow(verdict->threads, THREAD_SCALING) +
                          load->passes / load->tiles * SHARING_SECONDS);
}

static double expect_kernels(const GpuboxLoad *load, double slowness)
{
    return (load->gpu_seconds * slowness + load->passes * PASS_SECONDS +
            load->surveys * SURVEY_SECONDS) *
           exp(kernel_pace);
}

static double expect_transfers(const GpuboxVerdict *verdict)
{
    const GpuboxLoad *load = &verdict->load;
    const double pace = copying_pace(verdict), first = MIN(load->bytes, load->tiles * FIRST_BYTES);
    return (load->tiles * TILE_SECONDS + first / MIN(pace, FIRST_BYTES_PER_SECOND) +
            (load->bytes - first) / pace) *
           exp(transfer_pace);
}

static double expect_gpu(const GpuboxVerdict *verdict, double slowness)
{
    return expect_kernels(&verdict->load, slowness) + expect_transfers(verdict);
}

static double expect_staging(const GpuboxVerdict *verdict)
{
    return verdict->load.staged / copying_pace(verdict);
}

/* ---- Whether to start the GPU ---- */

/* Starting CUDA, and shutting it down when the process ends. */
static const double PRICE_SECONDS = 0.35;
/* What each process that does so at the same time adds to that. */
static const double TURN_SECONDS = 0.21;
/* With this many times the price to save, the CPU could add little, and might be slow to reach a
 * tile's end. */
static const double HOPELESS = 4;
/* What a job loses because the GPU and the copying threads fell idle while the host did its part.
 */
static const double WAKING_SECONDS = 1.5e-3;
/* Smaller savings may be an accident of the first runs, and foretell nothing. */
static const double EVIDENCE_SECONDS = PRICE_SECONDS / 8;
/* An estimate may be this many times too high. It weighs as much as this long a measurement. */
static const double DOUBT = 2, ESTIMATE_SECONDS = 0.002;
/* Changing over loses the tile in hand, and may have to pin memory. */
static const double CHANGE_SECONDS = 0.02;

/* Microseconds that a running GPU would have saved this process so far, and in how many runs. */
static atomic_int_fast64_t forgone, forgone_runs;

static void forget_forgone(void)
{
    forgone = 0;
    forgone_runs = 0;
}

static double price_of(const GpuboxVerdict *verdict)
{
    return PRICE_SECONDS + verdict->rivals * TURN_SECONDS;
}

/* What a running GPU would save on a run like this, among others, if that takes the CPU `cpu`. */
static double expect_saving(const GpuboxVerdict *verdict, double cpu)
{
    const double gpu = expect_gpu(verdict, USUAL_SLOWNESS) + WAKING_SECONDS;
    return MAX(cpu + expect_staging(verdict) - gpu, 0);
}

/* Whether this run and those that are known to follow might repay a start. */
static gboolean may_start(const GpuboxVerdict *verdict)
{
    const double runs = 1 + (double)verdict->config->following;
    return runs * expect_saving(verdict, verdict->cpu) * DOUBT > PRICE_SECONDS;
}

/* What it would save on the runs that follow this one, on which it would save `whole`. */
static double expect_later_savings(const GpuboxConfig *config, double whole)
{
    const double before = (double)forgone * 1e-6, following = (double)config->following;
    /* If nobody knows, as much as it would have so far. Starting once that reaches the price is
     * never more than one start slower than the best choice in hindsight. */
    if (!config->foretold)
        return before;
    if (before + whole < EVIDENCE_SECONDS)
        return 0;
    /* The mean lags behind when the pictures grow. */
    const double mean = (before + whole) / (double)(forgone_runs + 1);
    return MAX(following * mean, MIN(following * whole, before));
}

/* `saving` is for the rest of this run. */
static gboolean is_worth_starting(GpuboxVerdict *verdict, double saving, double measured_seconds)
{
    const double doubt =
        (double)forgone * 1e-6 + measured_seconds < 5 * ESTIMATE_SECONDS ? DOUBT : 1;
    const double whole = expect_saving(verdict, verdict->cpu) / doubt;
    const double gain = saving / doubt + expect_later_savings(verdict->config, whole);
    /* Others must hear of it early, since they are making the same choice. */
    if (may_start(verdict) || gain * DOUBT > PRICE_SECONDS)
        gpubox_rivals_join();
    if (saving <= 0 || gain <= PRICE_SECONDS)
        return FALSE;
    verdict->rivals = gpubox_rivals_count();
    return gain > price_of(verdict);
}

static char *explain(const GpuboxVerdict *verdict, double cpu, double gpu)
{
    if (verdict->warm)
        return g_strdup_printf(_("expected %.1f ms on the CPU and %.1f ms on the GPU"), cpu * 1e3,
                               gpu * 1e3);
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    _("expected %.1f ms on the CPU and %.1f ms on the GPU, which "
                      "needs %.0f ms to start and would have saved %.0f ms so far"),
                    cpu * 1e3, gpu * 1e3, price_of(verdict) * 1e3, (double)forgone * 1e-3);
    if (verdict->config->foretold)
        g_string_append_printf(text, _("; runs to follow: %zu"), verdict->config->following);
    if (verdict->rivals > 0)
        g_string_append_printf(text, _("; other processes that may start it: %d"), verdict->rivals);
    return g_string_free(text, FALSE);
}

gboolean gpubox_verdict_make(GpuboxVerdict *verdict, const GpuboxConfig *config,
                             const GpuboxLoad *load, char **reason)
{
    *verdict = (GpuboxVerdict){
        .config = config, .load = *load, .threads = MIN(config->threads, gpubox_pool_cores())};
    if (config->backend != GPUBOX_BACKEND_AUTO) {
        *reason = g_strdup(_("the backend setting asks for it"));
        return config->backend == GPUBOX_BACKEND_CUDA;
    }
    if ((*reason = g_strdup(gpubox_driver_get_obstacle())))
        return FALSE;
    if (load->too_large) {
        *reason = g_strdup(_("the memory setting is too low for a GPU"));
        return FALSE;
    }

    GpuboxDeviceFacts facts = {.slowness = USUAL_SLOWNESS};
    verdict->warm = gpubox_roster_peek(config->device, &facts) == GPUBOX_GPU_UP;
    verdict->cpu = verdict->expected_cpu = expect_cpu(verdict);
    const double cpu = verdict->cpu + expect_staging(verdict);
    const double gpu = expect_gpu(verdict, facts.slowness);
    if (!verdict->warm && may_start(verdict))
        verdict->rivals = gpubox_rivals_count();
    *reason = explain(verdict, cpu, gpu);
    const gboolean use_gpu = config->preference == GPUBOX_PREFER_NOTHING
                                 ? cpu - gpu > (verdict->warm ? 0 : HOPELESS * price_of(verdict))
                                 : config->preference == GPUBOX_PREFER_CUDA;
    verdict->open = !use_gpu;
    return use_gpu;
}

/* Short enough for progress and cancelling to feel live. The GPU can take over only between tiles,
 * so they are shorter still if that may well happen, or while the first of many runs are showing
 * the CPU's pace. */
double gpubox_verdict_get_tile_seconds(const GpuboxVerdict *verdict)
{
    const double runs = 1 + (forgone_runs < 3 ? (double)verdict->config->following : 0);
    return verdict->open && runs * verdict->expected_cpu * DOUBT > PRICE_SECONDS ? 0.015 : 0.05;
}

static GpuboxAdvice advise(GpuboxVerdict *verdict, double seconds, double kept)
{
    const GpuboxConfig *config = verdict->config;
    const gboolean eager = config->preference == GPUBOX_PREFER_HAND_OVER;
    GpuboxDeviceFacts facts = {.slowness = USUAL_SLOWNESS};
    const GpuboxGpuState state = gpubox_roster_peek(config->device, &facts);
    const double cpu = verdict->cpu - seconds + expect_staging(verdict) * (1 - verdict->done);
    const double saving = cpu - expect_gpu(verdict, facts.slowness) * (1 - kept);

    if (state == GPUBOX_GPU_UP)
        return eager || saving > CHANGE_SECONDS ? GPUBOX_ADVICE_GPU : GPUBOX_ADVICE_CPU;
    if (state != GPUBOX_GPU_DOWN)
        return GPUBOX_ADVICE_CPU;
    /* The start has failed, and opening the GPU will say why. */
    if (verdict->started)
        return GPUBOX_ADVICE_GPU;
    if (!eager && !is_worth_starting(verdict, saving, seconds))
        return GPUBOX_ADVICE_CPU;

    forget_forgone();
    /* The CPU would only hold the GPU up if there is no core to spare for the start, or if it is in
     * a survey, whose steps are long and would all be done again. */
    const double enough = (verdict->load.surveys > 0 ? 1 : HOPELESS) * price_of(verdict);
    if (!eager && (saving > enough || gpubox_pool_cores() == 1))
        return GPUBOX_ADVICE_GPU;
    verdict->started = TRUE;
    gpubox_roster_start(config->device);
    return GPUBOX_ADVICE_CPU_MEANWHILE;
}

GpuboxAdvice gpubox_verdict_review(GpuboxVerdict *verdict, double seconds, double done, double kept)
{
    /* A survey may work for long without saying how far it is, which says nothing of its pace. */
    if (done > verdict->done && verdict->expected_cpu > 0) {
        verdict->done = done;
        verdict->cpu =
            (seconds + ESTIMATE_SECONDS) / (done + ESTIMATE_SECONDS / verdict->expected_cpu);
        /* Nor does it know that well, so it is believed only so far until it has proved long. */
        if (verdict->load.surveys > 0 && seconds < PRICE_SECONDS)
            verdict->cpu = MIN(verdict->cpu, DOUBT * verdict->expected_cpu);
    }
    const GpuboxAdvice advice = advise(verdict, seconds, kept);
    verdict->open = advice != GPUBOX_ADVICE_GPU;
    return advice;
}

/* The time that a survey takes tells more about the picture than about the machine. */
static void learn_from_cpu(const GpuboxVerdict *verdict, const GpuboxReport *report)
{
    if (!verdict->warm && !verdict->started) {
        forgone += (int64_t)(expect_saving(verdict, report->compute_seconds) * 1e6);
        forgone_runs++;
    }
    if (verdict->load.surveys == 0)
        learn(&cpu_pace, report->compute_seconds, verdict->expected_cpu);
    forget(&kernel_pace);
    forget(&transfer_pace);
}

static void learn_from_gpu(const GpuboxVerdict *verdict, const GpuboxReport *report)
{
    GpuboxDeviceFacts facts;
    /* A GPU's first run also loads kernels and pins memory. */
    if (!verdict->warm || gpubox_roster_peek(verdict->config->device, &facts) != GPUBOX_GPU_UP)
        return;
    if (verdict->load.surveys == 0)
        learn(&kernel_pace, report->compute_seconds,
              expect_kernels(&verdict->load, facts.slowness));
    if (!verdict->load.has_callbacks)
        learn(&transfer_pace, report->read_seconds + report->write_seconds,
              expect_transfers(verdict));
    forget(&cpu_pace);
}

void gpubox_verdict_close(GpuboxVerdict *verdict, const GpuboxReport *report)
{
    if (verdict->started)
        gpubox_roster_settle();
    if (report && verdict->expected_cpu > 0)
        (strcmp(report->backend, "cpu") == 0 ? learn_from_cpu : learn_from_gpu)(verdict, report);

    const GpuboxConfig *config = verdict->config;
    if (config->foretold && config->following == 0)
        forget_forgone();
    /* A process that may now be idle for hours is nobody's rival. */
    if (config->following == 0 || verdict->warm || !verdict->open)
        gpubox_rivals_leave();
}
