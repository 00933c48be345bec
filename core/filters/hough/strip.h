/* Strips: the edge pixels near a line, read on the host, and what they say about it. */
#pragma once

#include "base/base.h"
#include "kernels/common/mask.h"

/* A line takes steps along the axis that it is nearer to. At step u, the other coordinate is
 * offset + slope * u. */
typedef struct {
    gboolean steep; /* u is y */
    double offset, slope;
    int32_t first, last; /* steps */
} GpuboxLine;

/* The part of x cos theta + y sin theta = rho that lies in the mask; theta is in radians. */
GpuboxLine gpubox_line_from_polar(const GpuboxMask *mask, double rho, double theta);
/* Makes it reach as far as the mask does. It is empty if last < first. */
void gpubox_line_extend(GpuboxLine *line, const GpuboxMask *mask);
void gpubox_line_point(const GpuboxLine *line, double step, double *x, double *y);

/* Narrows [*from, *to] to the u for which start + slope * u is from `low` to `high`. */
void gpubox_range_narrow(double *from, double *to, double start, double slope, double low,
                         double high);

/* The most pixels that a strip reaches to each side. */
enum { GPUBOX_STRIP_REACH = 48 };

typedef struct {
    int32_t step, across;
} GpuboxStripPoint;

/* What a step holds. */
enum { GPUBOX_STEP_EMPTY, GPUBOX_STEP_HIT, GPUBOX_STEP_SOLID /* a hit in a long run of them */ };

typedef struct {
    const GpuboxMask *mask;
    GpuboxStripPoint *points;
    size_t count;
    uint8_t *steps; /* as gpubox_strip_measure() leaves them */
    /* The share of steps that clutter like that beside the line would hit. */
    double clutter, worse_clutter; /* on both sides, and on the busier */
    const GpuboxMask *ink; /* the picture, if it has two levels: its rarer colour; or NULL */
} GpuboxStrip;

size_t gpubox_strip_bytes(const GpuboxMask *mask);
GpuboxStrip gpubox_strip_new(const GpuboxMask *mask, void *memory);

/* Moves the line to the best one that crosses it at up to `turn` radians, or runs within `slack`
 * pixels of it. */
void gpubox_strip_search(GpuboxStrip *strip, GpuboxLine *line, double turn, double slack);
/* Fits the line to the pixels near it, by least squares. */
void gpubox_strip_fit(GpuboxStrip *strip, GpuboxLine *line);
/* A fit may cross from one edge of a stroke to the other. This turns it along the stroke. */
void gpubox_strip_align(GpuboxStrip *strip, GpuboxLine *line);
/* If the line is one edge of a stroke up to `width` wide, moves it to the middle. Returns the
 * stroke's width, or 0. */
double gpubox_strip_centre(GpuboxStrip *strip, GpuboxLine *line, double width);
/* Finds the steps that have a pixel on the line, and the clutter. */
void gpubox_strip_measure(GpuboxStrip *strip, const GpuboxLine *line);

/* Of the measured steps from `first` to `last`: */
typedef struct {
    int32_t votes;    /* the hits */
    int32_t evidence; /* those that clutter does not explain */
    int32_t run;      /* the longest solid one */
} GpuboxSupport;

GpuboxSupport gpubox_strip_support(const GpuboxStrip *strip, int32_t first, int32_t last);
