#include "run/workload.h"

#include "run/groups.h"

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

static double count_seconds(const GpuboxTask *task, gboolean on_cpu)
{
    const GpuboxPlan *plan = on_cpu ? task->cpu_plan : task->plan;
    double nanoseconds = 0;
    for (int i = 0; i < gpubox_plan_length(plan); i++) {
        const GpuboxPass *pass = gpubox_plan_pass(plan, i);
        nanoseconds +=
            (on_cpu ? pass->cpu_cost : pass->gpu_cost) *
            MAX(count_samples(task, plan, pass->source.plane), count_samples(task, plan, i + 1));
    }
    return 1e-9 * nanoseconds;
}

void gpubox_workload_add(GpuboxWorkload *load, const GpuboxTask *task)
{
    const GpuboxPlan *plan = task->plan;
    const int length = gpubox_plan_length(plan),
              groups = gpubox_groups_count(&task->inputs->format);
    const double bytes = (1 << plan->format.sample) *
                         (count_samples(task, plan, 0) + count_samples(task, plan, length));
    load->cpu_seconds += count_seconds(task, TRUE);
    load->gpu_seconds += count_seconds(task, FALSE);
    load->bytes += bytes;
    load->staged +=
        task->inputs->pixels && groups == 1 && gpubox_plan_slices(plan, 0) == 1 ? 0 : bytes;
    load->transfers += groups;
    load->passes += groups * length;
    for (int i = 1; i <= length; i++)
        load->analyses += gpubox_plan_is_analysed(plan, i);
}
