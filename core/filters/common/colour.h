/* Colours as CSS and ImageMagick write them: skyblue, gray40, #f80, #ff800080, rgb(255,128,0). */
#pragma once

#include "plan/plan.h"

/* From 0 to 1, encoded as sRGB. */
typedef struct {
    double rgb[3], alpha;
} GpuboxColour;

gboolean gpubox_colour_parse(const char *text, GpuboxColour *colour, GError **error);

static inline gboolean gpubox_colour_is_gray(const GpuboxColour *colour)
{
    return colour->rgb[0] == colour->rgb[1] && colour->rgb[1] == colour->rgb[2];
}

/* The colour in that format, and in linear light if `linear`. */
void gpubox_colour_to_pixel(const GpuboxColour *colour, const GpuboxFormat *format, gboolean linear,
                            float *pixel);
