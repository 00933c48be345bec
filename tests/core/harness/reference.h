/* What the filters should give, in plain double precision. It shares no code with the core. */
#pragma once

#include "picture.h"

typedef enum {
    EDGE_CLAMP,
    EDGE_MIRROR,
    EDGE_WRAP,
    EDGE_BLACK, /* this and those below put one colour outside the picture */
    EDGE_WHITE,
    EDGE_TRANSPARENT,
    EDGE_COUNT,
} Edge;

const char *edge_get_name(Edge edge);
/* The index in 0..size-1 that stands for `index`, or `size` for the edge's colour. */
int64_t edge_map(Edge edge, int64_t index, int64_t size);
/* One sample of the colour outside. */
double edge_get_sample(Edge edge, const GpuboxFormat *format, int channel);

/* A colour of a pixel as it looks over white paper, as a share of white. For CMYK, the colours are
 * red, green and blue. */
double pixel_get_seen(const GpuboxFormat *format, const double *pixel, int colour);

/* The share of the range by which float arithmetic may miss. */
#define FLOAT_TOLERANCE 5e-5

/* A picture on its way through a chain, and how close the core has to come to it. */
typedef struct {
    GpuboxFormat format;
    double *samples;      /* packed, in the picture's own units, not rounded */
    gboolean only_filter; /* the chain has one filter, so integer results can be exact */
    double tolerance;     /* a share of the range, before rounding; 0 demands exact samples */
    gboolean weighted;    /* the tolerance applies to colour times alpha */
    gboolean decoded;     /* the tolerance applies in linear light */
} Reference;

Reference *reference_new(const Picture *picture);
void reference_free(Reference *reference);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reference, reference_free)

double *reference_at(const Reference *reference, int64_t x, int64_t y);

/* A colour sample to and from the share of the range that is averaged. */
double reference_to_working(const Reference *reference, double sample);
double reference_from_working(const Reference *reference, double share);
/* A pixel's colours to and from such shares times alpha. Alpha keeps its own units. */
void reference_weigh(const Reference *reference, double *pixel);
void reference_unweigh(const Reference *reference, double *pixel);

/* The pixel at any place, through the edge, and weighed in that way. */
void reference_get_weighted(const Reference *reference, int64_t x, int64_t y, Edge edge,
                            double *pixel);

/* An odd number of weights, of any sum. */
typedef struct {
    int64_t radius;
    double *weights;
} Taps;

/* The weighted mean over a window, with colour weighted by alpha too. */
void reference_average(Reference *reference, Taps across, Taps down, Edge edge, gboolean linear);

/* Describes the first sample that is too far from the reference; NULL if there is none. */
char *reference_find_difference(const Reference *reference, const Picture *actual);
