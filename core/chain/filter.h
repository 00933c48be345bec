/* What a filter is: a description, and a function that adds passes to a plan. */
#pragma once

#include "base/base.h"

enum { GPUBOX_MAX_PARAMS = 24 };

enum { GPUBOX_LIGHT_ENCODED, GPUBOX_LIGHT_LINEAR };

typedef struct GpuboxPlan GpuboxPlan;
typedef struct GpuboxStep GpuboxStep;
typedef struct GpuboxFit GpuboxFit; /* these two in plan/fit.h */
typedef struct GpuboxFitting GpuboxFitting;

typedef struct {
    GpuboxFilter about; /* comes first, so that a GpuboxFilter pointer can be cast to its class */
    /* Reads plane plan->current and leaves the result there; adds nothing for an identity. */
    gboolean (*emit)(GpuboxPlan *plan, const GpuboxStep *step, GError **error);
    /* With GPUBOX_FILTER_FITS: looks at a picture, and leaves its answer for `emit`. The picture is
     * what `preview` makes in place of `emit`; without one, it is the filter's own input. */
    gboolean (*fit)(const GpuboxStep *step, const GpuboxFitting *fitting, GpuboxFit *fit);
    gboolean (*preview)(GpuboxPlan *plan, const GpuboxStep *step, GError **error);
    /* With GPUBOX_FILTER_COMBINES: a switch that has the reference aligned to itself too. */
    const GpuboxParam *keeps_reference;
} GpuboxFilterClass;

/* One filter of a chain, with the values that the text gave it. */
struct GpuboxStep {
    const GpuboxFilterClass *filter;
    double values[GPUBOX_MAX_PARAMS];
    char *texts[GPUBOX_MAX_PARAMS]; /* for text parameters, in place of `values` */
    gboolean given[GPUBOX_MAX_PARAMS];
    /* Only in a job's own copies: */
    const GpuboxFit *fit; /* NULL until the filter has seen the picture */
    gboolean previews;
};

/* The parameter's place in the filter's list, or -1. */
int gpubox_param_find(const GpuboxFilter *filter, const char *name);

/* The value that the chain gives; or else that of the parameter which this one follows, or the
 * default. `param` must be one of the filter's. */
double gpubox_step_get(const GpuboxStep *step, const GpuboxParam *param);
/* For an automatic parameter: the value that is given, or else `otherwise`. */
double gpubox_step_get_or(const GpuboxStep *step, const GpuboxParam *param, double otherwise);
/* A text parameter's value, which has passed its check(); NULL if it is automatic and left out.
 * The text belongs to the chain, so a pass keeps a copy of what it needs. */
const char *gpubox_step_get_text(const GpuboxStep *step, const GpuboxParam *param);

struct GpuboxChain {
    GArray *steps; /* of GpuboxStep */
};

/* A chain without steps, which frees the texts of those that are added. */
GpuboxChain *gpubox_chain_new(void);
