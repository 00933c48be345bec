#include "run/workload.h"

#include "run/groups.h"

/* Read and written by a copy, on the GPU that costs are measured on. */
static const double COPY_BYTES_PER_SECOND = 2.7e12;

/* What comes before a whole plane is made in full, whatever the region. Halos are left out. */
static double count_samples(const GpuboxTask *task, const GpuboxPlan *plan, int index)
{
    const GpuboxPlane *plane = gpubox_plan_plane(plan, index);
    const int32_t *output = gpubox_plan_plane(plan, gpubox_plan_length(plan))->size;
    const double share = (double)task->region.width / output[GPUBOX_X] *
                         (double)task->region.height / output[GPUBOX_Y];
    return (plan->has_whole_planes && index < gpubox_plan_length(plan) ? 1 : share) *
           plane->size[GPUBOX_X] * plane->size[GPUBOX_Y] * plane->size[GPUBOX_Z] * plane->channels *
           gpubox_groups_count(&task->inputs->format);
}

static double count_pass_seconds(const GpuboxTask *task, const GpuboxPlan *plan, int index,
                                 gboolean on_cpu)
{
    const GpuboxPass *pass = gpubox_plan_pass(plan, index);
    return 1e-9 * (on_cpu ? pass->cpu_cost : pass->gpu_cost) *
           MAX(count_samples(task, plan, pass->source.plane), count_samples(task, plan, index + 1));
}

static double count_bytes(const GpuboxTask *task, int index)
{
    return (1 << gpubox_plan_plane(task->plan, index)->type) *
           count_samples(task, task->plan, index);
}

static void add_kernels(GpuboxWorkload *load, const GpuboxTask *task, int index)
{
    const GpuboxPass *pass = gpubox_plan_pass(task->plan, index);
    const double seconds = count_pass_seconds(task, task->plan, index, FALSE);
    double bytes = count_bytes(task, index + 1);
    for (int i = 0; i <= pass->side_count; i++)
        bytes += count_bytes(task, pass->inputs[i].plane);
    load->gpu_seconds += seconds;
    load->memory_seconds += MIN(bytes / COPY_BYTES_PER_SECOND, seconds);
}

void gpubox_workload_add(GpuboxWorkload *load, const GpuboxTask *task)
{
    const GpuboxPlan *plan = task->plan;
    const int length = gpubox_plan_length(plan),
              groups = gpubox_groups_count(&task->inputs->format);
    const double bytes = (1 << plan->format.sample) *
                         (count_samples(task, plan, 0) + count_samples(task, plan, length));
    for (int i = 0; i < gpubox_plan_length(task->cpu_plan); i++)
        load->cpu_seconds += count_pass_seconds(task, task->cpu_plan, i, TRUE);
    for (int i = 0; i < length; i++)
        add_kernels(load, task, i);
    load->bytes += bytes;
    load->staged +=
        task->inputs->pixels && groups == 1 && gpubox_plan_slices(plan, 0) == 1 ? 0 : bytes;
    load->transfers += groups;
    load->passes += groups * length;
    for (int i = 1; i <= length; i++)
        load->analyses += gpubox_plan_is_analysed(plan, i);
}
