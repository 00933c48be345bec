#include "filters/drawing.h"

const GpuboxParam gpubox_param_text_format = {
    .name = "format",
    .label = N_("Format"),
    .help = N_("The form of the text that lists what was found."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_FORMAT_JSON] = {"json", N_("JSON")},
                                      [GPUBOX_FORMAT_CSV] = {"csv", N_("CSV")},
                                      [GPUBOX_FORMAT_SVG] = {"svg", N_("SVG")},
                                      {NULL, NULL}},
};

const GpuboxParam gpubox_param_line_width = {
    .name = "line-width",
    .label = N_("Line width"),
    .help = N_("The width of the lines that are drawn."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 0.1,
    .max = 1000,
    .slider_min = 0.5,
    .slider_max = 20,
    .initial = 2,
    .automatic = TRUE,
};

/* Lines stay visible when a large picture is shrunk to fit a screen. */
static const double DIAGONAL_PER_WIDTH = 1000;

GpuboxListing gpubox_drawing_listing(const GpuboxPlan *plan, const GpuboxStep *step,
                                     const GpuboxParam *count, const GpuboxParam *output)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    const double width = MAX(gpubox_param_line_width.initial,
                             round(hypot(size[GPUBOX_X], size[GPUBOX_Y]) / DIAGONAL_PER_WIDTH));
    return (GpuboxListing){.width = size[GPUBOX_X],
                           .height = size[GPUBOX_Y],
                           .count = (uint32_t)gpubox_step_get(step, count),
                           .output = (GpuboxOutput)gpubox_step_get(step, output),
                           .format =
                               (GpuboxTextFormat)gpubox_step_get(step, &gpubox_param_text_format),
                           .line_width = gpubox_step_get_or(step, &gpubox_param_line_width, width)};
}

static GpuboxPass white_on_black(const GpuboxPlan *plan, int32_t data, int32_t base)
{
    GpuboxPass pass = {.kind = GPUBOX_PASS_PAINT,
                       .has_side = base != GPUBOX_PAINT_ALONE,
                       .side = plan->current,
                       .cpu_cost = 1.5,
                       .gpu_cost = 0.002,
                       .paint = {.data = data,
                                 .base = base,
                                 .colours = plan->format.channels - (plan->format.alpha ? 1 : 0)}};
    gpubox_plan_colour(plan, TRUE, pass.paint.ink);
    gpubox_plan_colour(plan, FALSE, pass.paint.paper);
    return pass;
}

static GpuboxPlane *add_paint(GpuboxPlan *plan, int data, const GpuboxPass *pass)
{
    GpuboxPlane target = *gpubox_plan_plane(plan, plan->current);
    target.type = GPUBOX_F32;
    target.whole = FALSE;
    plan->current = data;
    GpuboxPlane *added = gpubox_plan_add(plan, *pass);
    *added = target;
    return added;
}

void gpubox_drawing_add_mask(GpuboxPlan *plan, int data)
{
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    GpuboxPass pass =
        white_on_black(plan, GPUBOX_PAINT_MASK,
                       plan->format.alpha ? GPUBOX_PAINT_KEEPS_ALPHA : GPUBOX_PAINT_ALONE);
    pass.paint.pitch = gpubox_mask(NULL, picture.size[GPUBOX_X], picture.size[GPUBOX_Y]).pitch;
    /* Black and white need no more precision than the picture came with, but alpha may. */
    add_paint(plan, data, &pass)->type =
        plan->format.alpha ? picture.type : (int32_t)plan->format.sample;
}

gboolean gpubox_drawing_is_mask(const GpuboxPlan *plan)
{
    const GpuboxPass *pass = plan->current > 0 ? gpubox_plan_pass(plan, plan->current - 1) : NULL;
    return pass && pass->kind == GPUBOX_PASS_PAINT && pass->paint.data == GPUBOX_PAINT_MASK;
}

void gpubox_drawing_add_strokes(GpuboxPlan *plan, int data, const GpuboxListing *listing)
{
    if (listing->output == GPUBOX_OUTPUT_NONE)
        return;
    const gboolean over = listing->output == GPUBOX_OUTPUT_OVERLAY;
    GpuboxPass pass =
        white_on_black(plan, GPUBOX_PAINT_STROKES, over ? GPUBOX_PAINT_OVER : GPUBOX_PAINT_ALONE);
    pass.paint.reach = (float)(listing->line_width + 1) / 2;
    pass.cpu_cost = 3;
    /* Red, where the picture can show it. */
    if (over && plan->format.model == GPUBOX_MODEL_RGB)
        pass.paint.ink[1] = pass.paint.ink[2] = 0.0f;
    else if (over && plan->format.model == GPUBOX_MODEL_CMYK)
        pass.paint.ink[1] = pass.paint.ink[2] = gpubox_plan_range(plan);
    else
        pass.paint.haloed = over;
    add_paint(plan, data, &pass);
}

void gpubox_drawing_add_counts(GpuboxPlan *plan, int data, int32_t width, int32_t height,
                               int32_t shift)
{
    GpuboxPass pass = white_on_black(plan, GPUBOX_PAINT_COUNTS, GPUBOX_PAINT_ALONE);
    pass.paint.shift = shift;
    pass.paint.pitch = (int32_t)gpubox_ceil_div(width, 1 << shift);
    pass.paint.largest_at = (uint32_t)(pass.paint.pitch * gpubox_ceil_div(height, 1 << shift));
    GpuboxPlane *target = add_paint(plan, data, &pass);
    target->size[GPUBOX_X] = width;
    target->size[GPUBOX_Y] = height;
}
