#include "plan/plan.h"

#include <math.h>

G_STATIC_ASSERT((int)GPUBOX_SAMPLE_U8 == GPUBOX_U8 && (int)GPUBOX_SAMPLE_U16 == GPUBOX_U16 &&
                (int)GPUBOX_SAMPLE_F32 == GPUBOX_F32);

GpuboxPlan *gpubox_plan_new(const GpuboxFormat *format, int32_t slices)
{
    GpuboxPlan *plan = g_new0(GpuboxPlan, 1);
    plan->format = *format;
    plan->planes = g_array_new(FALSE, FALSE, sizeof(GpuboxPlane));
    plan->passes = g_array_new(FALSE, FALSE, sizeof(GpuboxPass));
    plan->kept = g_ptr_array_new_with_free_func(g_free);
    const GpuboxPlane input = {.size = {(int32_t)format->width, (int32_t)format->height, slices},
                               .type = format->sample,
                               .channels = format->channels};
    g_array_append_val(plan->planes, input);
    return plan;
}

/* A plane that two segments read is kept whole, so that it is made, or crosses the bus, once. */
void gpubox_plan_finish(GpuboxPlan *plan)
{
    const int length = gpubox_plan_length(plan);
    g_autofree int *reader = g_new0(int, length + 1); /* the plane that ends its segment */
    for (int i = length; i > 0; i--) {
        const GpuboxPass *pass = gpubox_plan_pass(plan, i - 1);
        if (pass->rereads)
            continue;
        const int segment = i == length || gpubox_plan_plane(plan, i)->whole ? i : reader[i];
        for (int k = 0; pass->type && segment != 0 && k <= pass->side_count; k++) {
            const int read = pass->inputs[k].plane;
            gpubox_plan_plane(plan, read)->whole |= reader[read] != 0 && reader[read] != segment;
            reader[read] = segment;
        }
    }
    for (int i = 0; i < length; i++)
        plan->has_whole_planes |= gpubox_plan_plane(plan, i)->whole;
}

void gpubox_plan_free(GpuboxPlan *plan)
{
    if (plan) {
        g_array_unref(plan->planes);
        g_array_unref(plan->passes);
        g_ptr_array_unref(plan->kept);
    }
    g_free(plan);
}

GpuboxPlane *gpubox_plan_add(GpuboxPlan *plan, GpuboxPass pass)
{
    pass.source.plane = plan->current;
    for (GpuboxInput *input = pass.inputs; input <= pass.inputs + pass.side_count; input++) {
        for (GpuboxReach *reach = input->reach; reach < input->reach + GPUBOX_STACK_AXES; reach++) {
            gpubox_plan_plane(plan, input->plane)->whole |= reach->unbounded || reach->is_wide;
            if (reach->count == 0)
                reach->numerator = reach->denominator = reach->count = 1;
        }
    }
    GpuboxPlane target = *gpubox_plan_plane(plan, plan->current);
    target.type = GPUBOX_F32;
    target.whole = FALSE;
    g_array_append_val(plan->passes, pass);
    g_array_append_val(plan->planes, target);
    plan->current = gpubox_plan_length(plan);
    return gpubox_plan_plane(plan, plan->current);
}

void *gpubox_plan_keep(GpuboxPlan *plan, void *memory)
{
    g_ptr_array_add(plan->kept, memory);
    return memory;
}

static void turn_plane(GpuboxPlane *plane)
{
    const int32_t height = plane->size[GPUBOX_Y];
    plane->size[GPUBOX_Y] = plane->size[GPUBOX_Z];
    plane->size[GPUBOX_Z] = height;
}

int gpubox_plan_begin_along_z(GpuboxPlan *plan)
{
    turn_plane(gpubox_plan_plane(plan, plan->current));
    return gpubox_plan_length(plan);
}

void gpubox_plan_end_along_z(GpuboxPlan *plan, int first)
{
    const int length = gpubox_plan_length(plan);
    const int source = first < length ? gpubox_plan_pass(plan, first)->source.plane : plan->current;
    turn_plane(gpubox_plan_plane(plan, source));
    for (int i = first; i < length; i++) {
        GpuboxPass *pass = gpubox_plan_pass(plan, i);
        for (int k = 0; k <= pass->side_count; k++) {
            GpuboxReach *reach = pass->inputs[k].reach, down = reach[GPUBOX_Y];
            reach[GPUBOX_Y] = reach[GPUBOX_Z];
            reach[GPUBOX_Z] = down;
        }
        pass->along_z = TRUE;
        turn_plane(gpubox_plan_plane(plan, i + 1));
    }
}

float gpubox_plan_range(const GpuboxPlan *plan)
{
    return gpubox_format_range(&plan->format);
}

void gpubox_plan_colour(const GpuboxPlan *plan, gboolean white, float *pixel)
{
    const GpuboxFormat *format = &plan->format;
    for (int c = 0; c < format->channels; c++) {
        gboolean full = white;
        if (format->alpha && c == format->channels - 1)
            full = TRUE;
        else if (format->model == GPUBOX_MODEL_CMYK)
            full = !white && c == 3;
        pixel[c] = full ? gpubox_plan_range(plan) : 0.0f;
    }
}

float gpubox_plan_limit(const GpuboxPlan *plan)
{
    return plan->format.sample == GPUBOX_SAMPLE_F32 ? 0.0f : gpubox_plan_range(plan);
}

/* The place that has the name, or else the first free one; the last is reused when all are taken.
 */
static int find_chosen(const GpuboxChosen *chosen, const char *name)
{
    int i = 0;
    while (i < GPUBOX_MAX_PARAMS - 1 && chosen->names[i] && !g_str_equal(chosen->names[i], name))
        i++;
    return i;
}

void gpubox_chosen_set(GpuboxChosen *chosen, const char *name, double value)
{
    const int i = find_chosen(chosen, name);
    chosen->names[i] = name;
    chosen->values[i] = value;
}

double gpubox_chosen_get(const GpuboxChosen *chosen, const char *name)
{
    const int i = find_chosen(chosen, name);
    return g_strcmp0(chosen->names[i], name) == 0 ? chosen->values[i] : NAN;
}

double gpubox_plan_choose(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxParam *param,
                          double otherwise)
{
    const double given = gpubox_step_get_or(step, param, NAN);
    if (!isnan(given))
        return given;
    gpubox_chosen_set(&plan->chosen, param->name, otherwise);
    return otherwise;
}
