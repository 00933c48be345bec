/* Strips: the edge pixels near a line, read on the host, and what they say about it. */
#pragma once

#include "filters/hough/edge_map.h"

/* The most pixels that a strip reaches to each side. */
enum { GPUBOX_STRIP_REACH = 48 };

/* A step that has pixels on the line. The lowest bit is the pixel at `across`. */
typedef struct {
    int32_t step, across;
    uint32_t bits;
} GpuboxStripHit;

/* What a step holds. */
enum { GPUBOX_STEP_EMPTY, GPUBOX_STEP_HIT, GPUBOX_STEP_SOLID /* a hit in a long run of them */ };

typedef struct {
    const GpuboxEdgeMap *edges;
    GpuboxStripHit *hits;
    size_t count;
    uint8_t *steps; /* as gpubox_strip_measure() leaves them */
    /* The share of steps that clutter like that beside the line would hit. */
    double clutter, worse_clutter; /* on both sides, and on the busier */
    const GpuboxMask *ink; /* the picture, if it has two levels: its rarer colour; or NULL */
} GpuboxStrip;

size_t gpubox_strip_bytes(const GpuboxMask *mask);
GpuboxStrip gpubox_strip_new(const GpuboxEdgeMap *edges, void *memory);

/* Moves the line to the best one that crosses it at up to `turn` radians, or runs within `slack`
 * pixels of it. Gives a low estimate of the clutter. */
void gpubox_strip_search(GpuboxStrip *strip, GpuboxLine *line, double turn, double slack);
/* Finds the steps that a fit may bring onto the line, and leaves the clutter as it is. */
void gpubox_strip_glance(GpuboxStrip *strip, const GpuboxLine *line);
/* Fits the line to the pixels near it, by least squares. */
void gpubox_strip_fit(GpuboxStrip *strip, GpuboxLine *line);
/* A fit may cross from one edge of a stroke to the other. This turns it along the stroke. */
void gpubox_strip_align(GpuboxStrip *strip, GpuboxLine *line);
/* If the line is one edge of a stroke up to `width` wide, moves it to the middle. Returns the
 * stroke's width, or 0. */
double gpubox_strip_centre(GpuboxStrip *strip, GpuboxLine *line, double width);
/* Finds the steps that have a pixel on the line, and the clutter. */
void gpubox_strip_measure(GpuboxStrip *strip, const GpuboxLine *line);
/* The part of the measured line from its first long run to its last, if those are most of its
 * evidence. Otherwise all of it. */
GpuboxLine gpubox_strip_backbone(const GpuboxStrip *strip, const GpuboxLine *line);
/* Takes text off the ends of each stretch of scattered hits that has no gap longer than `gap`, and
 * empties those that lie in clutter throughout. One that lies alone, and has fewer hits than
 * `fewest`, is passed over. */
void gpubox_strip_trim(GpuboxStrip *strip, const GpuboxLine *line, double gap, double fewest);

/* Of the measured steps from `first` to `last`: */
typedef struct {
    int32_t votes;    /* the hits */
    int32_t evidence; /* those that clutter does not explain */
    int32_t run;      /* the longest solid one */
} GpuboxSupport;

GpuboxSupport gpubox_strip_support(const GpuboxStrip *strip, int32_t first, int32_t last);
/* The same for a piece of the measured line, by the clutter beside that piece alone. */
GpuboxSupport gpubox_strip_support_nearby(const GpuboxStrip *strip, const GpuboxLine *piece);
