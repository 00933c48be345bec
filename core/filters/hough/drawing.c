#include "filters/hough/drawing.h"

#include "base/hypot.h"

const GpuboxParam gpubox_param_text_format = {
    .name = "format",
    .label = N_("Format"),
    .help = N_("The form of the text that lists what was found."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_FORMAT_JSON] = {"json", N_("JSON")},
                                      [GPUBOX_FORMAT_CSV] = {"csv", N_("CSV")},
                                      [GPUBOX_FORMAT_SVG] = {"svg", N_("SVG")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_SCRIPT,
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
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "output!=none",
};

/* Lines stay visible when a large picture is shrunk to fit a screen. */
static const double DIAGONAL_PER_WIDTH = 1000;

GpuboxListing gpubox_drawing_listing(GpuboxPlan *plan, const GpuboxStep *step,
                                     const GpuboxParam *count, const GpuboxParam *output)
{
    const int32_t *size = gpubox_plan_plane(plan, plan->current)->size;
    const double width =
        MAX(gpubox_param_line_width.initial,
            round(gpubox_hypot(size[GPUBOX_X], size[GPUBOX_Y]) / DIAGONAL_PER_WIDTH));
    return (GpuboxListing){
        .width = size[GPUBOX_X],
        .height = size[GPUBOX_Y],
        .count = (uint32_t)gpubox_step_get(step, count),
        .output = (GpuboxOutput)gpubox_step_get(step, output),
        .format = (GpuboxTextFormat)gpubox_step_get(step, &gpubox_param_text_format),
        .line_width = gpubox_plan_choose(plan, step, &gpubox_param_line_width, width)};
}

void gpubox_drawing_add_strokes(GpuboxPlan *plan, int data, const GpuboxListing *listing)
{
    if (listing->output == GPUBOX_OUTPUT_NONE)
        return;
    const gboolean over = listing->output == GPUBOX_OUTPUT_OVERLAY;
    GpuboxPaint paint =
        gpubox_paint_new(plan, GPUBOX_PAINT_STROKES, over ? GPUBOX_PAINT_OVER : GPUBOX_PAINT_ALONE);
    paint.reach = (float)(listing->line_width + 1) / 2;
    /* Red, where the picture can show it. */
    if (over && plan->format.model == GPUBOX_MODEL_RGB)
        paint.ink[1] = paint.ink[2] = 0.0f;
    else if (over && plan->format.model == GPUBOX_MODEL_CMYK)
        paint.ink[1] = paint.ink[2] = gpubox_plan_range(plan);
    else
        paint.haloed = over;
    gpubox_paint_add(plan, data, paint);
}

void gpubox_drawing_add_counts(GpuboxPlan *plan, int data, int32_t width, int32_t height,
                               int32_t shift)
{
    GpuboxPaint paint = gpubox_paint_new(plan, GPUBOX_PAINT_COUNTS, GPUBOX_PAINT_ALONE);
    paint.shift = shift;
    paint.pitch = (int32_t)gpubox_ceil_div(width, 1 << shift);
    paint.largest_at = (uint32_t)(paint.pitch * gpubox_ceil_div(height, 1 << shift));
    GpuboxPlane *target = gpubox_paint_add(plan, data, paint);
    target->size[GPUBOX_X] = width;
    target->size[GPUBOX_Y] = height;
}
