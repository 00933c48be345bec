#include "run/load.h"

#include "cuda/backend.h"
#include "run/groups.h"
#include "run/layout.h"

/* The samples of each plane, if the task is one tile. */
static double *count_samples(const GpuboxTask *task)
{
    const GpuboxPlan *plan = task->plan;
    const GpuboxRect *region = &task->region;
    const int length = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *xs = g_new(GpuboxSpan, length + 1);
    g_autofree GpuboxSpan *ys = g_new(GpuboxSpan, length + 1);
    gpubox_span_trace(plan, length, GPUBOX_X,
                      (GpuboxSpan){(int32_t)region->x, (int32_t)region->width}, xs);
    gpubox_span_trace(plan, length, GPUBOX_Y,
                      (GpuboxSpan){(int32_t)region->y, (int32_t)region->height}, ys);

    double *samples = g_new0(double, length + 1);
    for (int i = 0; i <= length; i++) {
        const GpuboxPlane *plane = gpubox_plan_plane(plan, i);
        /* What comes before a survey is made in full, whatever the region. */
        const double area = plan->has_surveys && i < length
                                ? (double)plane->size[GPUBOX_X] * plane->size[GPUBOX_Y]
                                : (double)xs[i].length * ys[i].length;
        samples[i] = area * plane->size[GPUBOX_Z] * plane->channels;
    }
    return samples;
}

/* The time that those samples take on one core, or on a GPU. */
static double count_seconds(const GpuboxPlan *plan, const double *samples, gboolean on_cpu)
{
    double nanoseconds = 0;
    for (int i = 0; i < gpubox_plan_length(plan); i++) {
        const GpuboxPass *pass = gpubox_plan_pass(plan, i);
        nanoseconds +=
            (on_cpu ? pass->cpu_cost : pass->gpu_cost) * MAX(samples[pass->source], samples[i + 1]);
    }
    return 1e-9 * nanoseconds;
}

void gpubox_load_add(GpuboxLoad *load, const GpuboxTask *task)
{
    const GpuboxPlan *plan = task->plan;
    const int length = gpubox_plan_length(plan);
    const int runs = gpubox_groups_count(&task->inputs->format);
    const gboolean direct =
        task->inputs->pixels && runs == 1 && gpubox_plan_plane(plan, 0)->size[GPUBOX_Z] == 1;

    GpuboxTask on_cpu = *task;
    on_cpu.plan = gpubox_plan_for_cpu(plan);

    /* A budget makes for small tiles, whose halos are read and filtered again and again. */
    GpuboxRehearsal cpu = {.fits = TRUE, .tiles = 1, .repeats = 1}, gpu = cpu;
    if (task->budget) {
        cpu = gpubox_task_rehearse(
            &on_cpu,
            &(GpuboxBackend){.host_memory = TRUE, .threads = 1, .tile_seconds = G_MAXDOUBLE});
        gpu = gpubox_task_rehearse(task, &(GpuboxBackend){.scratch = gpubox_cuda_scratch});
    }

    g_autofree double *samples = count_samples(task);
    g_autofree double *cpu_samples = count_samples(&on_cpu);
    load->cpu_seconds += runs * count_seconds(on_cpu.plan, cpu_samples, TRUE) * cpu.repeats;
    load->gpu_seconds += runs * count_seconds(plan, samples, FALSE) * gpu.repeats;
    for (int i = 0; i < length; i++)
        load->surveys += gpubox_plan_pass(plan, i)->kind == GPUBOX_PASS_SURVEY;
    const double size = (double)(runs << plan->format.sample);
    load->bytes += size * (samples[0] * gpu.repeats + samples[length]);
    load->staged += direct ? 0 : size * (samples[0] * cpu.repeats + samples[length]);
    load->tiles += runs * gpu.tiles;
    load->passes += runs * length * gpu.tiles;
    load->has_callbacks |= !task->inputs->pixels;
    load->too_large |= !gpu.fits;
}
