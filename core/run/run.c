#include "run/run.h"

#include <stdatomic.h>
#include <string.h>

#include "base/pool.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "cuda/devices.h"
#include "cuda/driver.h"

/* The domain of the error that stops the CPU when the GPU takes over. No caller ever sees it. */
static GQuark hand_over_quark(void)
{
    return g_quark_from_static_string("gpubox-hand-over");
}

gboolean gpubox_run_advance(GpuboxRun *run, double fraction, GError **error)
{
    run->reported = CLAMP(fraction, run->reported, 1.0);
    return !run->progress || run->progress(run->progress_data, run->reported) ||
           gpubox_fail(error, GPUBOX_ERROR_CANCELLED, _("cancelled"));
}

void gpubox_run_warn(GpuboxRun *run, const char *text)
{
    const char *earlier = run->report.warning;
    if (earlier && strstr(earlier, text))
        return;
    g_autofree char *all = earlier ? g_strconcat(earlier, "\n", text, NULL) : g_strdup(text);
    run->report.warning = g_string_chunk_insert(run->texts, all);
}

/* Once in a process. Having no GPU at all is no failure. */
static void warn_of_failure(GpuboxRun *run, const char *cause)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;
    run->gpu_has_failed = TRUE;
    if (gpubox_driver_is_absent() || atomic_flag_test_and_set(&warned))
        return;
    g_autofree char *warning = g_strdup_printf(
        _("the GPU failed, so the CPU did the work, with the same result: %s"), cause);
    gpubox_run_warn(run, warning);
}

/* It may have failed when no job was there to tell: in the background, or while tidying up. */
static void warn_of_obstacle(GpuboxRun *run)
{
    const char *obstacle = gpubox_driver_get_obstacle();
    if (obstacle)
        warn_of_failure(run, obstacle);
}

static void set_reason(GpuboxRun *run, const char *reason)
{
    run->report.reason = g_string_chunk_insert(run->texts, reason);
}

static void use_backend(GpuboxRun *run, GpuboxBackend *backend)
{
    if (run->backend)
        run->backend->close(run->backend);
    run->backend = backend;
    backend->tile_seconds = gpubox_auto_get_tile_seconds(&run->choice);
    run->report.backend = backend->name;
    run->report.device = g_string_chunk_insert(run->texts, backend->device);
}

static GpuboxBackend *open_cpu(const GpuboxRun *run)
{
    return gpubox_cpu_open(run->config.isa, run->config.threads, run->config.memory);
}

static GpuboxBackend *open_gpu(GpuboxRun *run, GError **error)
{
    const double start = gpubox_now();
    GpuboxBackend *backend = gpubox_cuda_open(run->config.device, run->config.threads, error);
    run->report.startup_seconds += gpubox_now() - start;
    return backend;
}

void gpubox_prepare_gpu(const GpuboxSettings *settings)
{
    GpuboxConfig config;
    if (gpubox_settings_resolve(settings, &config, NULL) && config.backend != GPUBOX_BACKEND_CPU)
        gpubox_devices_start(config.device);
}

gboolean gpubox_run_open(GpuboxRun *run, const GpuboxWorkload *load, GError **error)
{
    g_autofree char *reason = NULL;
    if (run->gpu_has_failed) {
        run->choice = (GpuboxAuto){.config = &run->config};
        set_reason(run, _("the GPU failed at the first look"));
        use_backend(run, open_cpu(run));
        return TRUE;
    }
    const gboolean use_gpu = gpubox_auto_choose(&run->choice, &run->config, load, TRUE, &reason);
    set_reason(run, reason);

    GError *cause = NULL;
    GpuboxBackend *backend = use_gpu ? open_gpu(run, &cause) : open_cpu(run);
    if (!backend)
        return gpubox_run_change_over(run, cause, error);
    use_backend(run, backend);
    if (!use_gpu && run->config.backend == GPUBOX_BACKEND_AUTO)
        warn_of_obstacle(run);
    return TRUE;
}

gboolean gpubox_run_review(GpuboxRun *run, double done, double kept, GError **error)
{
    GpuboxBackend *cpu = run->backend;
    if (!run->choice.open)
        return TRUE;
    if (!cpu->finish(cpu, &run->report.compute_seconds, error))
        return FALSE;
    const gboolean hands_over =
        gpubox_auto_review(&run->choice, run->report.compute_seconds, done, kept);
    /* A start in the background needs a core. */
    if (run->choice.started)
        cpu->threads = MIN(cpu->threads, MAX(gpubox_pool_cores() - 1, 1));
    if (!hands_over)
        return TRUE;

    /* The CPU keeps its work in hand until the GPU is known to be there. */
    g_autoptr(GError) cause = NULL;
    if (!(run->successor = open_gpu(run, &cause))) {
        cpu->threads = run->config.threads;
        set_reason(run, cause->message);
        warn_of_failure(run, cause->message);
        return TRUE;
    }
    g_set_error(error, hand_over_quark(), 0, _("the CPU began, and the GPU took over at %.0f%%"),
                done * 100);
    return FALSE;
}

gboolean gpubox_run_change_over(GpuboxRun *run, GError *cause, GError **error)
{
    g_assert(cause);
    const gboolean fault = g_error_matches(cause, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
    const gboolean on_gpu = !run->backend || !run->backend->host_memory;
    if (cause->domain == hand_over_quark()) {
        use_backend(run, g_steal_pointer(&run->successor));
    } else if (run->config.backend == GPUBOX_BACKEND_AUTO && on_gpu &&
               (fault || g_error_matches(cause, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY))) {
        /* A GPU needs more memory than the CPU, so a budget that is too low for one may do for the
         * other. */
        use_backend(run, open_cpu(run));
        run->gpu_has_failed = TRUE;
        if (fault)
            warn_of_failure(run, cause->message);
    } else {
        g_propagate_error(error, cause);
        return FALSE;
    }
    set_reason(run, cause->message);
    g_error_free(cause);
    return TRUE;
}

void gpubox_run_close(GpuboxRun *run, gboolean succeeded)
{
    if (run->backend)
        run->backend->close(run->backend);
    run->backend = NULL;
    const double start = gpubox_now();
    gpubox_auto_close(&run->choice, succeeded ? run->report.compute_seconds : 0);
    if (!run->choice.started)
        return;
    run->report.startup_seconds += gpubox_now() - start;
    if (succeeded && strcmp(run->report.backend, "cpu") == 0)
        warn_of_obstacle(run);
}
