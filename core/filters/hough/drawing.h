/* What filters that find things share: the parameters for their lists, and the pictures of them. */
#pragma once

#include "filters/edges/paint.h"
#include "filters/hough/records.h"

extern const GpuboxParam gpubox_param_text_format, gpubox_param_line_width;

/* The initialiser of `output`, given what the choice of the shapes alone is called. */
#define GPUBOX_PARAM_OUTPUT(shapes_name, shapes_label)                                             \
    {                                                                                              \
        .name = "output", .label = N_("Output"),                                                   \
        .help = N_("The picture to give: what was found drawn over the input or on black, the "    \
                   "votes, or the input unchanged."),                                              \
        .type = GPUBOX_PARAM_CHOICE, .tier = GPUBOX_TIER_ADVANCED,                                 \
        .choices = (const GpuboxChoice[]){                                                         \
            [GPUBOX_OUTPUT_OVERLAY] = {"overlay", N_("Overlay")},                                  \
            [GPUBOX_OUTPUT_SHAPES] = {shapes_name, shapes_label},                                  \
            [GPUBOX_OUTPUT_ACCUMULATOR] = {"accumulator", N_("Accumulator")},                      \
            [GPUBOX_OUTPUT_NONE] = {"none", N_("Unchanged")},                                      \
            {NULL, NULL}},                                                                         \
    }

/* From the step's `count`, `output`, `format` and `line-width`. */
GpuboxListing gpubox_drawing_listing(GpuboxPlan *plan, const GpuboxStep *step,
                                     const GpuboxParam *count, const GpuboxParam *output);

/* Each of these paints plane `data`, and makes that the current picture. */

/* As the listing's output says, which must not be the accumulator. */
void gpubox_drawing_add_strokes(GpuboxPlan *plan, int data, const GpuboxListing *listing);
/* A picture of this size, with a count for each 2^shift by 2^shift pixels. */
void gpubox_drawing_add_counts(GpuboxPlan *plan, int data, int32_t width, int32_t height,
                               int32_t shift);
