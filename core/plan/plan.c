#include "plan/plan.h"

#include "chain/filter.h"

G_STATIC_ASSERT((int)GPUBOX_SAMPLE_U8 == GPUBOX_U8 && (int)GPUBOX_SAMPLE_U16 == GPUBOX_U16 &&
                (int)GPUBOX_SAMPLE_F32 == GPUBOX_F32);

/* A plane that two stretches read is kept whole, so that it is made, or crosses the bus, once. */
static void keep_shared_planes(GpuboxPlan *plan)
{
    const int length = gpubox_plan_length(plan);
    g_autofree int *reader = g_new0(int, length + 1); /* the plane that ends its stretch */
    for (int i = length; i > 0; i--) {
        const GpuboxPass *pass = gpubox_plan_pass(plan, i - 1);
        const int stretch = i == length || gpubox_plan_plane(plan, i)->whole ? i : reader[i];
        if (pass->kind == GPUBOX_PASS_SURVEY || stretch == 0)
            continue;
        const int reads[] = {pass->source, pass->has_side ? pass->side : pass->source};
        for (size_t r = 0; r < G_N_ELEMENTS(reads); r++) {
            if (reader[reads[r]] != 0 && reader[reads[r]] != stretch)
                gpubox_plan_plane(plan, reads[r])->whole = TRUE;
            reader[reads[r]] = stretch;
        }
    }
}

static GpuboxPlan *make_plan(const GpuboxChain *chain, const GpuboxFormat *format, int32_t slices,
                             gboolean is_for_cpu, GError **error)
{
    g_autoptr(GpuboxPlan) plan = g_new0(GpuboxPlan, 1);
    plan->format = *format;
    plan->is_for_cpu = is_for_cpu;
    plan->planes = g_array_new(FALSE, FALSE, sizeof(GpuboxPlane));
    plan->passes = g_array_new(FALSE, FALSE, sizeof(GpuboxPass));
    plan->kept = g_ptr_array_new_with_free_func(g_free);
    const GpuboxPlane input = {.size = {(int32_t)format->width, (int32_t)format->height, slices},
                               .type = format->sample,
                               .channels = format->channels};
    g_array_append_val(plan->planes, input);

    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = &g_array_index(chain->steps, GpuboxStep, i);
        plan->is_last = i + 1 == chain->steps->len;
        if (!step->filter->emit(plan, step, error))
            return NULL;
    }

    /* Most passes can store the picture's own type as it goes. */
    const int length = gpubox_plan_length(plan);
    if (length == 0 || plan->current != length || gpubox_plan_plane(plan, length)->whole ||
        (gpubox_plan_pass(plan, length - 1)->fixed_type &&
         gpubox_plan_plane(plan, length)->type != input.type))
        gpubox_plan_add(plan, gpubox_plan_point(plan));
    gpubox_plan_plane(plan, plan->current)->type = input.type;
    keep_shared_planes(plan);
    return g_steal_pointer(&plan);
}

GpuboxPlan *gpubox_plan_new(const GpuboxChain *chain, const GpuboxFormat *format, int32_t slices,
                            GError **error)
{
    g_autoptr(GpuboxPlan) plan = make_plan(chain, format, slices, FALSE, error);
    if (plan && plan->wants_one_for_cpu &&
        !(plan->on_cpu = make_plan(chain, format, slices, TRUE, error)))
        return NULL;
    return g_steal_pointer(&plan);
}

/* NOLINTNEXTLINE(misc-no-recursion): the CPU's plan has no further one */
void gpubox_plan_free(GpuboxPlan *plan)
{
    if (plan) {
        gpubox_plan_free(plan->on_cpu);
        g_array_unref(plan->planes);
        g_array_unref(plan->passes);
        g_ptr_array_unref(plan->kept);
    }
    g_free(plan);
}

GpuboxPlane *gpubox_plan_add(GpuboxPlan *plan, GpuboxPass pass)
{
    pass.source = plan->current;
    for (int axis = 0; axis < GPUBOX_STACK_AXES; axis++) {
        if (pass.reach[axis].count == 0)
            pass.reach[axis] = gpubox_reach_window(0, GPUBOX_EDGE_CLAMP);
    }
    GpuboxPlane target = *gpubox_plan_plane(plan, pass.source);
    target.type = GPUBOX_F32;
    target.whole = FALSE;
    g_array_append_val(plan->passes, pass);
    g_array_append_val(plan->planes, target);
    plan->current = gpubox_plan_length(plan);
    return gpubox_plan_plane(plan, plan->current);
}

int gpubox_plan_add_survey(GpuboxPlan *plan, GpuboxPass pass, size_t settings_size, size_t bytes)
{
    plan->has_surveys = TRUE;
    pass.kind = GPUBOX_PASS_SURVEY;
    pass.survey.settings = gpubox_plan_keep(plan, g_memdup2(pass.survey.settings, settings_size));
    for (int i = 0; i < pass.survey.input_count; i++)
        gpubox_plan_plane(plan, pass.survey.inputs[i])->whole = TRUE;

    const int64_t words = gpubox_ceil_div((int64_t)MAX(bytes, 1), sizeof(float));
    g_assert(words <= G_MAXINT32);
    const int current = plan->current;
    const int32_t slices = gpubox_plan_plane(plan, current)->size[GPUBOX_Z];
    *gpubox_plan_add(plan, pass) = (GpuboxPlane){
        .size = {(int32_t)words, 1, slices}, .type = GPUBOX_F32, .channels = 1, .whole = TRUE};
    plan->current = current;
    return gpubox_plan_length(plan);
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

int gpubox_plan_begin_upright(GpuboxPlan *plan)
{
    turn_plane(gpubox_plan_plane(plan, plan->current));
    return gpubox_plan_length(plan);
}

void gpubox_plan_end_upright(GpuboxPlan *plan, int first)
{
    const int length = gpubox_plan_length(plan);
    const int source = first < length ? gpubox_plan_pass(plan, first)->source : plan->current;
    turn_plane(gpubox_plan_plane(plan, source));
    for (int i = first; i < length; i++) {
        GpuboxPass *pass = gpubox_plan_pass(plan, i);
        const GpuboxReach down = pass->reach[GPUBOX_Y];
        pass->reach[GPUBOX_Y] = pass->reach[GPUBOX_Z];
        pass->reach[GPUBOX_Z] = down;
        pass->upright = TRUE;
        turn_plane(gpubox_plan_plane(plan, i + 1));
    }
}

GpuboxPass gpubox_plan_point(const GpuboxPlan *plan)
{
    return (GpuboxPass){
        .kind = GPUBOX_PASS_POINT,
        .cpu_cost = 1,
        .gpu_cost = 0.004,
        .point = {.colours = plan->format.channels - (plan->format.alpha ? 1 : 0)},
    };
}

float gpubox_plan_range(const GpuboxPlan *plan)
{
    if (plan->format.sample != GPUBOX_SAMPLE_F32)
        return gpubox_type_max(plan->format.sample);
    return plan->format.range != 0.0f ? plan->format.range : 1.0f;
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
