/* A step is one filter of a chain: its text for the core, and its effect on the reference. */
#pragma once

#include "reference.h"

typedef struct Step Step;
struct Step {
    char text[160];
    /* Also raises the reference's tolerance by what the filter may miss. */
    void (*apply)(const Step *step, Reference *reference);
    double x, y; /* the main parameter, along each axis */
    Edge edge;
    gboolean linear;
};

/* The filters that tests of any other may put in a chain. */
Step step_box(double radius_x, double radius_y, Edge edge, gboolean linear);
Step step_gaussian(double sigma_x, double sigma_y, Edge edge, gboolean linear);
Step step_add(double levels);
