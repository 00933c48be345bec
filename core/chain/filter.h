/* What a filter is: a description, and a function that adds passes to a plan. */
#pragma once

#include "base/base.h"

enum { GPUBOX_MAX_PARAMS = 16 };

enum { GPUBOX_LIGHT_ENCODED, GPUBOX_LIGHT_LINEAR };

typedef struct GpuboxPlan GpuboxPlan;
typedef struct GpuboxStep GpuboxStep;

typedef struct {
    GpuboxFilter about; /* first, so that the public pointer leads back here */
    /* Reads plane plan->current and leaves the result there; adds nothing for an identity. */
    gboolean (*emit)(GpuboxPlan *plan, const GpuboxStep *step, GError **error);
} GpuboxFilterClass;

/* One filter of a chain, with the values that the text gave it. */
struct GpuboxStep {
    const GpuboxFilterClass *filter;
    double values[GPUBOX_MAX_PARAMS];
    gboolean given[GPUBOX_MAX_PARAMS];
};

/* The value that is given, followed or the default. `param` must be one of the filter's. */
double gpubox_step_get(const GpuboxStep *step, const GpuboxParam *param);
/* For an automatic parameter: the value that is given, or else `otherwise`. */
double gpubox_step_get_or(const GpuboxStep *step, const GpuboxParam *param, double otherwise);

struct GpuboxChain {
    GArray *steps; /* of GpuboxStep */
};
