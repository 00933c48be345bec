#include "filters/register/flow.h"

#include "filters/blur/bessel.h"

/* The share of a kernel's weight that ITK's registration filters leave out. */
static const double MAX_ERROR = 0.1;

/* Local means clear a fold within a few rounds. Should some outlast this many, the whole field
 * shrinks a little in each further round, which must end them. */
enum { LOCAL_ROUNDS = 200 };
static const float SHRINKING = 0.98f;

GpuboxDemonsTaps gpubox_flow_taps(double sigma)
{
    double half[GPUBOX_DEMONS_MAX_RADIUS + 1];
    GpuboxDemonsTaps taps = {
        .radius = gpubox_bessel_weights(sigma * sigma, MAX_ERROR, GPUBOX_DEMONS_MAX_RADIUS, half)};
    for (int k = 0; k <= taps.radius; k++)
        taps.half[k] = (float)half[k];
    return taps;
}

gboolean gpubox_flow_run(GpuboxAnalysis *analysis, const GpuboxOp *op, GpuboxGrid grid,
                         GpuboxDemonsHead *args, GError **error)
{
    *args = (GpuboxDemonsHead){{.items = gpubox_grid_points(&grid)}, grid};
    return gpubox_analysis_operate(analysis, op, &args->op, error);
}

static gboolean run(const GpuboxFlow *flow, const GpuboxOp *op, GpuboxDemonsHead *args,
                    GError **error)
{
    return gpubox_flow_run(flow->analysis, op, flow->grid, args, error);
}

/* After an op has written the next contents of *field into the spare. */
static void take_spare(GpuboxFlow *flow, float **field)
{
    float *written = flow->spare;
    flow->spare = *field;
    *field = written;
}

gboolean gpubox_flow_smooth(GpuboxFlow *flow, float **planes, int count,
                            const GpuboxDemonsTaps *taps, GError **error)
{
    for (int axis = flow->grid.axes - 1; axis >= 0 && taps->radius > 0; axis--) {
        GpuboxDemonsBlur blur = {
            .from = *planes, .to = flow->spare, .planes = count, .axis = axis, .taps = *taps};
        if (!run(flow, &gpubox_demons_blur_op, &blur.head, error))
            return FALSE;
        take_spare(flow, planes);
    }
    return TRUE;
}

static gboolean smooth(GpuboxFlow *flow, float **field, const GpuboxDemonsTaps *taps,
                       GError **error)
{
    return gpubox_flow_smooth(flow, field, flow->grid.axes, taps, error);
}

gboolean gpubox_flow_probe(const GpuboxFlow *flow, const float *field, GpuboxDemonsSample *samples,
                           int *count, GError **error)
{
    *count = (int)MIN(*count, gpubox_grid_points(&flow->grid));
    GpuboxDemonsProbe args = {.source = flow->grid,
                              .fixed = flow->fixed,
                              .moving = flow->moving,
                              .field = field,
                              .samples = flow->samples};
    const GpuboxGrid row = {{*count, 1, 1}, flow->grid.axes};
    return gpubox_flow_run(flow->analysis, &gpubox_demons_probe_op, row, &args.head, error) &&
           gpubox_analysis_fetch(flow->analysis, samples, args.samples, *count * sizeof *samples,
                                 error);
}

gboolean gpubox_flow_clear(const GpuboxFlow *flow, GError **error)
{
    return gpubox_analysis_clear(flow->analysis, flow->field,
                                 flow->grid.axes * gpubox_grid_points(&flow->grid), error);
}

gboolean gpubox_flow_project(const GpuboxFlow *flow, const GpuboxMatrix *matrix, GError **error)
{
    GpuboxDemonsProject args = {.field = flow->field};
    for (int row = 0; row < 2; row++) {
        for (int column = 0; column < 3; column++)
            args.change[row][column] = (float)(matrix->m[row][column] - (row == column));
    }
    return run(flow, &gpubox_demons_project_op, &args.head, error);
}

/* Smooths the field and finds the force, which goes to the update if there is one, and otherwise
 * into the field. */
static gboolean push(GpuboxFlow *flow, GError **error)
{
    const gboolean flat = flow->grid.axes == 2;
    const gboolean fused = flat && flow->field_taps.radius <= GPUBOX_STEP_MAX_RADIUS;
    if (!fused && !smooth(flow, &flow->field, &flow->field_taps, error))
        return FALSE;
    if (flat) {
        GpuboxDemonsStep step = {.head = {{.items = gpubox_step_shares(&flow->grid)}, flow->grid},
                                 .fixed = flow->fixed,
                                 .moving = flow->moving,
                                 .from = flow->field,
                                 .field = flow->spare,
                                 .update = flow->update,
                                 .law = flow->law,
                                 .taps = fused ? flow->field_taps : (GpuboxDemonsTaps){0, {1}}};
        take_spare(flow, &flow->field);
        return gpubox_analysis_operate(flow->analysis, &gpubox_demons_step_op, &step.head.op,
                                       error);
    }
    GpuboxDemonsWarp warp = {.moving = flow->moving, .field = flow->field, .warped = flow->spare};
    GpuboxDemonsForce force = {.fixed = flow->fixed,
                               .warped = flow->spare,
                               .field = flow->field,
                               .update = flow->update,
                               .law = flow->law};
    return run(flow, &gpubox_demons_warp_op, &warp.head, error) &&
           run(flow, &gpubox_demons_force_op, &force.head, error);
}

/* Composes the field with the update's exponential. One squaring makes that, as in ITK, and is
 * enough for an update of half a pixel. Where slices are not a pixel apart, an update can be
 * longer, and unfold() clears any fold that comes of it. */
static gboolean compose(GpuboxFlow *flow, GError **error)
{
    GpuboxDemonsCompose square = {
        .first = flow->update, .second = flow->update, .to = flow->spare, .scale = 0.5f};
    take_spare(flow, &flow->update);
    GpuboxDemonsCompose apply = {
        .first = flow->update, .second = flow->field, .to = flow->spare, .scale = 1};
    take_spare(flow, &flow->field);
    return run(flow, &gpubox_demons_compose_op, &square.head, error) &&
           run(flow, &gpubox_demons_compose_op, &apply.head, error);
}

gboolean gpubox_flow_iterate(GpuboxFlow *flow, GError **error)
{
    if (!push(flow, error))
        return FALSE;
    if (!flow->update)
        return TRUE;
    if (!smooth(flow, &flow->update, &flow->update_taps, error))
        return FALSE;
    if (flow->variant == GPUBOX_VARIANT_DIFFEOMORPHIC)
        return compose(flow, error);
    GpuboxDemonsCompose add = {.first = flow->field, .second = flow->update, .to = flow->spare};
    take_spare(flow, &flow->field);
    return run(flow, &gpubox_demons_add_op, &add.head, error);
}

/* Composition keeps a continuous field from folding, but one on a grid can still fold where it is
 * squeezed or sheared hard. */
static gboolean unfold(GpuboxFlow *flow, GError **error)
{
    for (int round = 0;; round++) {
        GpuboxDemonsUnfold args = {.head = {{.items = gpubox_grid_points(&flow->grid)}, flow->grid},
                                   .from = flow->field,
                                   .marks = (uint8_t *)flow->update,
                                   .to = flow->spare,
                                   .scale = round < LOCAL_ROUNDS ? 1 : SHRINKING};
        uint32_t folded = 0;
        if (!gpubox_analysis_count(flow->analysis, &gpubox_demons_folds_op, &args.head.op, &folded,
                                   1, error))
            return FALSE;
        if (!folded)
            return TRUE;
        if (!run(flow, &gpubox_demons_relax_op, &args.head, error))
            return FALSE;
        take_spare(flow, &flow->field);
    }
}

/* An iteration here smooths first, as ITK's classic filter does. Its others smooth last, which
 * comes to one more smoothing at the end. */
gboolean gpubox_flow_settle(GpuboxFlow *flow, GError **error)
{
    return flow->variant == GPUBOX_VARIANT_CLASSIC ||
           (smooth(flow, &flow->field, &flow->field_taps, error) &&
            (flow->variant != GPUBOX_VARIANT_DIFFEOMORPHIC || unfold(flow, error)));
}

gboolean gpubox_flow_enlarge(GpuboxFlow *flow, GpuboxGrid grid, GError **error)
{
    GpuboxDemonsResize args = {.source = flow->grid, .from = flow->field, .to = flow->spare};
    flow->grid = grid;
    take_spare(flow, &flow->field);
    return run(flow, &gpubox_demons_enlarge_op, &args.head, error);
}
