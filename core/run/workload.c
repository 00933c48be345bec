#include "run/workload.h"

#include "plan/span.h"
#include "run/groups.h"

/* Read and written by a copy, on the GPU that costs are measured on. */
static const double COPY_BYTES_PER_SECOND = 2.7e12;

/* Those of each plane that the region needs. The halos of tiles are left out. */
static double *count_samples(const GpuboxTask *task, const GpuboxPlan *plan)
{
    const int length = gpubox_plan_length(plan);
    const GpuboxRect *region = &task->region;
    g_autofree GpuboxSpan *xs = g_new(GpuboxSpan, length + 1), *ys = g_new(GpuboxSpan, length + 1);
    gpubox_span_trace_all(plan, GPUBOX_X, (GpuboxSpan){(int32_t)region->x, (int32_t)region->width},
                          xs);
    gpubox_span_trace_all(plan, GPUBOX_Y, (GpuboxSpan){(int32_t)region->y, (int32_t)region->height},
                          ys);
    double *samples = g_new(double, length + 1);
    for (int i = 0; i <= length; i++) {
        const GpuboxPlane *plane = gpubox_plan_plane(plan, i);
        samples[i] = (double)xs[i].length * ys[i].length * plane->size[GPUBOX_Z] * plane->channels *
                     gpubox_groups_count(&task->inputs->format);
    }
    return samples;
}

static double count_pass_seconds(const GpuboxPlan *plan, const double *samples, int index,
                                 gboolean on_cpu)
{
    const GpuboxPass *pass = gpubox_plan_pass(plan, index);
    return 1e-9 * (on_cpu ? pass->cpu_cost : pass->gpu_cost) *
           MAX(samples[pass->source.plane], samples[index + 1]);
}

static double count_bytes(const GpuboxTask *task, const double *samples, int index)
{
    return (1 << gpubox_plan_plane(task->plan, index)->type) * samples[index];
}

static void add_kernels(GpuboxWorkload *load, const GpuboxTask *task, const double *samples,
                        int index)
{
    const GpuboxPass *pass = gpubox_plan_pass(task->plan, index);
    const double seconds = count_pass_seconds(task->plan, samples, index, FALSE);
    double bytes = count_bytes(task, samples, index + 1);
    for (int i = 0; i <= pass->side_count; i++)
        bytes += count_bytes(task, samples, pass->inputs[i].plane);
    load->gpu_seconds += seconds;
    load->memory_seconds += MIN(bytes / COPY_BYTES_PER_SECOND, seconds);
}

void gpubox_workload_add(GpuboxWorkload *load, const GpuboxTask *task)
{
    const GpuboxPlan *plan = task->plan;
    const int length = gpubox_plan_length(plan),
              groups = gpubox_groups_count(&task->inputs->format);
    g_autofree double *samples = count_samples(task, plan),
                      *cpu_samples = count_samples(task, task->cpu_plan);
    const double bytes = (1 << plan->format.sample) * (samples[0] + samples[length]);
    for (int i = 0; i < gpubox_plan_length(task->cpu_plan); i++)
        load->cpu_seconds += count_pass_seconds(task->cpu_plan, cpu_samples, i, TRUE);
    for (int i = 0; i < length; i++)
        add_kernels(load, task, samples, i);
    load->bytes += bytes;
    load->staged +=
        task->inputs->pixels && groups == 1 && gpubox_plan_slices(plan, 0) == 1 ? 0 : bytes;
    load->transfers += groups;
    load->passes += groups * length;
    for (int i = 1; i <= length; i++)
        load->analyses += gpubox_plan_is_analysed(plan, i);
}
