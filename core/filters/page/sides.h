/* The straight edges of a small picture, any of which may be a side of a sheet. */
#pragma once

#include "plan/gray.h"

/* The points p with normal . p = distance. Its own direction is the normal, turned clockwise. */
typedef struct {
    double normal[2], distance;
} GpuboxStraight;

enum {
    GPUBOX_SIDES_SIZE = 480,
    GPUBOX_SIDE_STEPS = 3 * GPUBOX_SIDES_SIZE + 1,
    GPUBOX_MAX_SIDES = 36
};

typedef struct {
    GpuboxStraight line;
    /* The steps so far that have an edge which gets lighter along the normal; and darker. */
    uint16_t edges[2][GPUBOX_SIDE_STEPS];
} GpuboxSide;

typedef struct {
    int count;
    GpuboxSide at[GPUBOX_MAX_SIDES];
} GpuboxSides;

/* The picture has at most GPUBOX_SIDES_SIZE pixels each way, and holds logarithms. */
GpuboxSides *gpubox_sides_find(const GpuboxCrew *crew, const GpuboxGray *gray);

/* Where a point lies along the line. */
static inline double gpubox_straight_place(const GpuboxStraight *line, const double *point)
{
    return line->normal[0] * point[1] - line->normal[1] * point[0];
}

/* The steps between two places that have that kind of edge. */
double gpubox_side_count(const GpuboxSide *side, gboolean darker, double from, double to);

/* Returns the sine of their angle, and if that is not 0, gives the point where they cross. */
double gpubox_straights_cross(const GpuboxStraight *a, const GpuboxStraight *b, double *point);

/* Fits the line to the points within `band` of it, if there are enough. It keeps its sense. */
void gpubox_straight_fit(GpuboxStraight *line, const double (*points)[2], size_t count,
                         double band);
