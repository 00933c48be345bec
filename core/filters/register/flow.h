/* A field on the back end, and the iterations of Demons that improve it at one scale. */
#pragma once

#include "kernels/register/demons_output.h"
#include "plan/fit.h"

#define X(name, Args) gpubox_demons_##name##_op,
extern const GpuboxOp GPUBOX_DEMONS_OPS(X) gpubox_demons_step_op;
#undef X

typedef enum {
    GPUBOX_VARIANT_CLASSIC,
    GPUBOX_VARIANT_SYMMETRIC,
    GPUBOX_VARIANT_DIFFEOMORPHIC,
} GpuboxVariant;

typedef struct {
    GpuboxAnalysis *analysis;
    GpuboxVariant variant;
    GpuboxGrid grid;
    float *fixed, *moving;
    GpuboxDemonsLaw law;
    GpuboxDemonsTaps field_taps, update_taps;
    /* Three fields that trade places. Only `field` keeps its contents from call to call, and
     * `update` is NULL unless gpubox_flow_needs_update(). */
    float *field, *spare, *update;
    GpuboxDemonsSample *samples; /* on the back end */
} GpuboxFlow;

static inline gboolean gpubox_flow_needs_update(GpuboxVariant variant, double update_sigma)
{
    return variant == GPUBOX_VARIANT_DIFFEOMORPHIC || update_sigma > 0;
}

/* ITK's kernel for smoothing fields. */
GpuboxDemonsTaps gpubox_flow_taps(double sigma);

/* Runs an op over `grid`. `args` is the head of the op's own struct, and is filled in here. */
gboolean gpubox_flow_run(GpuboxAnalysis *analysis, const GpuboxOp *op, GpuboxGrid grid,
                         GpuboxDemonsHead *args, GError **error);

/* Smooths two planes, or a field, in *planes. That trades places with the spare. */
gboolean gpubox_flow_smooth(GpuboxFlow *flow, float **planes, int count,
                            const GpuboxDemonsTaps *taps, GError **error);

/* Fetches *count samples, or lowers that to the number of pixels. `field` may be NULL. */
gboolean gpubox_flow_probe(const GpuboxFlow *flow, const float *field, GpuboxDemonsSample *samples,
                           int *count, GError **error);

gboolean gpubox_flow_clear(const GpuboxFlow *flow, GError **error);
/* Follows a field of two axes by an affine matrix. */
gboolean gpubox_flow_project(const GpuboxFlow *flow, const GpuboxMatrix *matrix, GError **error);

gboolean gpubox_flow_iterate(GpuboxFlow *flow, GError **error);
/* Ends a series of iterations as the variant does. */
gboolean gpubox_flow_settle(GpuboxFlow *flow, GError **error);
/* Carries the field over to the next finer grid. */
gboolean gpubox_flow_enlarge(GpuboxFlow *flow, GpuboxGrid grid, GError **error);
