#include "run/fit.h"

#include "plan/fit.h"
#include "plan/image.h"

static void free_sight(GpuboxSight *sight)
{
    gpubox_findings_clear(&sight->findings);
    g_free(sight->gray);
    g_free(sight);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxSight, free_sight)

static gboolean go_on(void *run, GError **error)
{
    return gpubox_run_advance(run, 0, error);
}

static gboolean relay(void *run, double fraction G_GNUC_UNUSED)
{
    return go_on(run, NULL);
}

static int64_t place_sample(int index, int64_t size)
{
    return (2 * index + 1) * size / (2 * (int64_t)GPUBOX_SIGHT_SIDE);
}

static gboolean take(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                     GError **error G_GNUC_UNUSED)
{
    GpuboxSight *sight = data;
    const GpuboxFormat *format = &sight->format;
    for (int64_t y = 0; y < rect->height; y++)
        gpubox_gray_convert(format, (uint8_t *)pixels + y * stride, (int32_t)rect->width,
                            gpubox_gray_row(sight->gray, rect->y + y) + rect->x);
    for (int j = 0; j < GPUBOX_SIGHT_SIDE; j++) {
        const int64_t y = place_sample(j, format->height) - rect->y;
        for (int i = 0; i < GPUBOX_SIGHT_SIDE && y >= 0 && y < rect->height; i++) {
            const int64_t x = place_sample(i, format->width) - rect->x;
            for (int c = 0; c < format->channels && x >= 0 && x < rect->width; c++)
                sight->samples[j * GPUBOX_SIGHT_SIDE + i][c] = gpubox_sample_load(
                    (uint8_t *)pixels + y * stride, format->sample, x * format->channels + c);
        }
    }
    return TRUE;
}

typedef struct {
    const GpuboxImage *image;
    GpuboxSight *sight;
} Reading;

static void take_rows(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Reading *reading = data;
    const GpuboxImage *image = reading->image;
    take(reading->sight, &(GpuboxRect){0, first, image->format.width, end - first},
         gpubox_image_pixel(image, 0, first), image->stride, NULL);
}

static gboolean run_preview(GpuboxRun *run, const GpuboxCrew *crew, GpuboxStack *preview,
                            GpuboxSight *sight)
{
    memcpy(sight->size, preview->plan->previewed_size, sizeof sight->size);
    sight->format = preview->output;
    sight->gray =
        gpubox_gray_new_unset(crew, (int32_t)sight->format.width, (int32_t)sight->format.height);
    if (!sight->gray)
        return FALSE;
    const GpuboxStep *first = &g_array_index(preview->chain->steps, GpuboxStep, 0);
    const gboolean only_reads = first->previews && !first->filter->preview;
    if (only_reads && preview->inputs->pixels)
        return gpubox_crew_run(crew, sight->gray->height, sight->gray->width, 0, take_rows,
                               &(Reading){preview->inputs, sight});

    const GpuboxImage output = {sight->format, .transfer = take, .data = sight, .concurrent = TRUE};
    GpuboxRun own = {.config = run->config,
                     .progress = relay,
                     .progress_data = run,
                     .texts = run->texts,
                     .gpu_has_failed = run->gpu_has_failed};
    preview->first_output = 0;
    /* Only reading is no work for a GPU. */
    if (only_reads)
        own.config.backend = GPUBOX_BACKEND_CPU;
    if (!gpubox_stacks_run(&own, preview, 1, &output, crew->error))
        return FALSE;
    /* The run proper repeats any other warning. */
    if (own.report.warning && own.gpu_has_failed)
        gpubox_run_warn(run, own.report.warning);
    run->gpu_has_failed |= own.gpu_has_failed;
    sight->findings = preview->findings[preview->count - 1];
    preview->findings[preview->count - 1] = (GpuboxFindings){0};
    return TRUE;
}

/* `*sight` stays without a picture if the step gets several at once. */
static gboolean look(GpuboxRun *run, const GpuboxCrew *crew, const GpuboxStack *stack, guint step,
                     GpuboxSight *sight)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_slice(stack->chain, 0, step + 1);
    g_array_index(chain->steps, GpuboxStep, step).previews = TRUE;
    GpuboxStack preview = {0};
    const gboolean ok = gpubox_stack_init(&preview, chain, stack->inputs, stack->count,
                                          stack->count - 1, crew->error) &&
                        (preview.output_count > 1 || run_preview(run, crew, &preview, sight));
    gpubox_stack_clear(&preview);
    return ok;
}

static gboolean fit_step(GpuboxRun *run, GpuboxStack *stacks, size_t count, guint index,
                         GpuboxFitting fitting)
{
    g_autoptr(GpuboxSight) reference = NULL;
    for (GpuboxStack *stack = stacks; stack < stacks + count; stack++) {
        GpuboxStep *step = &g_array_index(stack->chain->steps, GpuboxStep, index);
        g_autoptr(GpuboxSight) sight = gpubox_allocate_zeros(1, sizeof *sight, fitting.crew.error);
        if (!sight || !look(run, &fitting.crew, stack, index, sight))
            return FALSE;
        if (!sight->gray)
            continue;
        fitting.sight = sight;
        if (stack == stacks && (step->filter->about.flags & GPUBOX_FILTER_COMBINES)) {
            reference = g_steal_pointer(&sight);
            fitting.reference = reference;
        }
        fitting.picture = stack->first_output;
        fitting.name = run->names ? run->names[fitting.picture] : NULL;
        GpuboxFit *fit = &stack->fits[index];
        g_free(fit->text);
        *fit = (GpuboxFit){.matrix = GPUBOX_IDENTITY,
                           .size = {fitting.sight->size[0], fitting.sight->size[1]}};
        step->fit = fit;
        if (!step->filter->fit(step, &fitting, fit))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_stacks_fit(GpuboxRun *run, GpuboxStack *stacks, size_t count,
                           GpuboxFilterFlags resizing, GError **error)
{
    GpuboxFitting fitting = {.count = count, .crew = {run->config.threads, go_on, run, error}};
    const GArray *steps = stacks->chain->steps;
    for (size_t i = 0; i < count; i++) {
        if (!gpubox_stack_make_room_for_fits(&stacks[i], error))
            return FALSE;
    }
    for (guint i = 0; i < steps->len; i++) {
        const GpuboxFilterClass *filter = g_array_index(steps, GpuboxStep, i).filter;
        fitting.may_resize = (filter->about.flags & resizing) != 0;
        if (filter->fit && !fit_step(run, stacks, count, i, fitting))
            return FALSE;
    }
    for (size_t i = 0; i < count; i++) {
        if (!gpubox_stack_replan(&stacks[i], error))
            return FALSE;
    }
    return TRUE;
}
