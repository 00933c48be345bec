#include "engine/choice.h"

#include <stdatomic.h>

#include "cpu/isa.h"
#include "cuda/backend.h"
#include "engine/span.h"

/* Starting CUDA, and shutting it down when the process ends. */
static const double STARTUP_SECONDS = 0.35;
/* Waiting for the device, for each picture. */
static const double ROUND_TRIP_SECONDS = 60e-6;
/* Transfers go through pinned memory, at the pace of the threads that copy or of the bus. */
static const double THREAD_BYTES_PER_SECOND = 6e9, BUS_BYTES_PER_SECOND = 24e9;
/* Threads share cores and memory, so n of them do about n^this times the work of one. */
static const double THREAD_SCALING = 0.85;

/* Microseconds that a running GPU would have saved this process so far. No job knows how many
 * will follow it, as under mogrify; starting once the savings forgone reach the price is never
 * more than one start-up slower than the best choice in hindsight. */
static atomic_int_fast64_t forgone;

void gpubox_load_add(GpuboxLoad *load, const GpuboxPlan *plan, const GpuboxRect *region, int runs)
{
    const int length = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *xs = g_new(GpuboxSpan, length + 1);
    g_autofree GpuboxSpan *ys = g_new(GpuboxSpan, length + 1);
    gpubox_span_trace(plan, length, GPUBOX_X,
                      (GpuboxSpan){(int32_t)region->x, (int32_t)region->width}, xs);
    gpubox_span_trace(plan, length, GPUBOX_Y,
                      (GpuboxSpan){(int32_t)region->y, (int32_t)region->height}, ys);

    /* What comes before a survey is made in full, whatever the region. */
    for (int i = 0; i < length && plan->has_surveys; i++) {
        xs[i].length = gpubox_plan_plane(plan, i)->size[GPUBOX_X];
        ys[i].length = gpubox_plan_plane(plan, i)->size[GPUBOX_Y];
    }

    g_autofree double *samples = g_new(double, length + 1);
    for (int i = 0; i <= length; i++) {
        const GpuboxPlane *plane = gpubox_plan_plane(plan, i);
        samples[i] =
            (double)runs * xs[i].length * ys[i].length * plane->size[GPUBOX_Z] * plane->channels;
    }
    for (int i = 0; i < length; i++) {
        const GpuboxPass *pass = gpubox_plan_pass(plan, i);
        const double most = MAX(samples[pass->source], samples[i + 1]);
        load->cpu_seconds += 1e-9 * pass->cpu_cost * most;
        load->gpu_seconds += 1e-9 * pass->gpu_cost * most;
    }
    load->bytes += (samples[0] + samples[length]) * (1 << plan->format.sample);
    load->transfers += runs;
}

gboolean gpubox_choose_gpu(const GpuboxConfig *config, const GpuboxLoad *load, gboolean commit,
                           char **reason)
{
    if (config->backend != GPUBOX_BACKEND_AUTO) {
        *reason = g_strdup(_("the backend setting asks for it"));
        return config->backend == GPUBOX_BACKEND_CUDA;
    }
    if ((*reason = g_strdup(gpubox_cuda_get_obstacle())))
        return FALSE;

    const int threads = MIN(config->threads, (int)g_get_num_processors());
    const double cpu =
        load->cpu_seconds * gpubox_isa_slowness(config->isa) / pow(threads, THREAD_SCALING);
    const double gpu = load->gpu_seconds + load->transfers * ROUND_TRIP_SECONDS +
                       load->bytes / MIN(threads * THREAD_BYTES_PER_SECOND, BUS_BYTES_PER_SECOND);
    if (gpubox_cuda_get_name(config->device)) {
        *reason = g_strdup_printf(_("expected %.1f ms on the CPU and %.1f ms on the GPU"),
                                  cpu * 1e3, gpu * 1e3);
        return gpu < cpu || config->prefer_cuda;
    }

    const int64_t saving = (int64_t)(MAX(cpu - gpu, 0) * 1e6);
    const int64_t before = atomic_fetch_add(&forgone, commit ? saving : 0);
    *reason = g_strdup_printf(_("expected %.1f ms on the CPU and %.1f ms on the GPU, which needs "
                                "%.0f ms to start and would have saved %.0f ms so far"),
                              cpu * 1e3, gpu * 1e3, STARTUP_SECONDS * 1e3, (double)before * 1e-3);
    return (saving > 0 && (double)(before + saving) > STARTUP_SECONDS * 1e6) || config->prefer_cuda;
}
