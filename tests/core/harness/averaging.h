/* The tests that every averaging filter has to pass. */
#pragma once

#include "check.h"

typedef struct {
    const char *name;
    Step (*make_step)(double size_x, double size_y, Edge edge, gboolean linear);
    double small_size, large_size; /* everyday sizes reach the first, and rare ones the second */
    gboolean whole_sizes;
    /* A pixel takes part in all results this near, and in none beyond its reach. */
    double (*get_core)(double size);
    double (*get_reach)(double size);
    const double *boundaries; /* sizes on each side of each switch of method; ends with 0 */
} AveragingFilter;

void averaging_add_tests(const AveragingFilter *filter);
