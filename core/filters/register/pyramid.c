#include "filters/register/pyramid.h"

enum {
    /* Automatic levels go on while a side is this long. Coarser ones would reach further, but hold
     * too little to trust. */
    LONG_SIDE = 32,
    SHORT_SIDE = 16, /* a shorter side is not halved */
    SLOPE_SAMPLES = 2048,
    CONTRAST_MARGIN = 2, /* pixels along the frame whose neighbourhood is too lopsided */
};

/* Slices that are further apart than this many pixels wait for the pixels to grow. */
static const double THICK_SLICES = 1.5;
/* The neighbourhood of local contrast. */
static const double CONTRAST_SIGMA = 2;
/* Leaves out as many pixels beside a hole as CONTRAST_MARGIN does, and none beside a speck. */
static const double MIN_COVER = 0.85;
/* Detail below this share of the picture's mean slope is not raised to full contrast. */
static const double FAINT_DETAIL = 0.1;

/* Returns FALSE if there is no coarser level. */
static gboolean halve_level(GpuboxLevel *level, gboolean automatic)
{
    int32_t *size = level->grid.size;
    if (automatic && MAX(MAX(size[0], size[1]), size[2]) < LONG_SIDE)
        return FALSE;
    const gboolean across = MAX(size[0], size[1]) >= SHORT_SIDE;
    const gboolean through = size[2] >= SHORT_SIDE && (!across || level->spacing_z < THICK_SLICES);
    for (int axis = 0; axis < 3; axis++) {
        if (axis == 2 ? through : size[axis] >= SHORT_SIDE)
            size[axis] = (size[axis] + 1) / 2;
    }
    level->spacing_z *= (through ? 2.0 : 1.0) / (across ? 2.0 : 1.0);
    return across || through;
}

/* The CPU's interpolation reads one float past the end. */
size_t gpubox_planes_claim(GpuboxAnalysisPass *pass, const GpuboxGrid *grid, int planes)
{
    return gpubox_analysis_claim(pass, (planes * gpubox_grid_points(grid) + 1) * sizeof(float));
}

GpuboxPyramid gpubox_pyramid_claim(GpuboxAnalysisPass *pass, GpuboxLevel full, int limit)
{
    GpuboxPyramid pyramid = {0};
    GpuboxLevel level = full;
    do {
        level.pictures[GPUBOX_FIXED] = gpubox_planes_claim(pass, &level.grid, 1);
        level.pictures[GPUBOX_MOVING] = gpubox_planes_claim(pass, &level.grid, 1);
        pyramid.levels[pyramid.count++] = level;
    } while (pyramid.count < (limit ? limit : GPUBOX_MAX_LEVELS) && halve_level(&level, !limit));
    return pyramid;
}

static gboolean load_full(const GpuboxFlow *flow, int picture, GpuboxDemonsGray gray,
                          const GpuboxAmendment *amendment, GError **error)
{
    GpuboxAnalysis *analysis = flow->analysis;
    GpuboxDemonsWarp warp = {.moving = flow->spare, .field = flow->field, .warped = gray.to};
    GpuboxDemonsHide hide = amendment->hide;
    const gboolean moves = picture == GPUBOX_MOVING && amendment->moves;
    hide.picture = gray.to;
    if (moves)
        gray.to = flow->spare;
    if (!gpubox_flow_run(analysis, &gpubox_demons_gray_op, flow->grid, &gray.head, error))
        return FALSE;
    if (moves &&
        (!gpubox_flow_clear(flow, error) || !gpubox_flow_project(flow, &amendment->start, error) ||
         !gpubox_flow_run(analysis, &gpubox_demons_warp_op, flow->grid, &warp.head, error)))
        return FALSE;
    return picture == GPUBOX_MOVING || !hide.marks ||
           gpubox_flow_run(analysis, &gpubox_demons_hide_op, flow->grid, &hide.head, error);
}

gboolean gpubox_pyramid_load(const GpuboxPyramid *pyramid, const GpuboxFlow *flow, int picture,
                             GpuboxDemonsGray gray, const GpuboxAmendment *amendment, int count,
                             GError **error)
{
    GpuboxAnalysis *analysis = flow->analysis;
    const GpuboxLevel *levels = pyramid->levels;
    GpuboxFlow full = *flow;
    GpuboxGrid grid = full.grid = levels[0].grid;
    const float *from = gray.to = gpubox_analysis_at(analysis, levels[0].pictures[picture]);
    if (!load_full(&full, picture, gray, amendment, error))
        return FALSE;
    for (int i = 1; i < count; i++) {
        const int32_t *size = levels[i].grid.size;
        for (int axis = 2; axis >= 0; axis--) {
            if (grid.size[axis] == size[axis])
                continue;
            GpuboxDemonsResize halve = {.source = grid, .from = from, .axis = axis};
            grid.size[axis] = size[axis];
            if (memcmp(grid.size, size, sizeof grid.size) == 0)
                halve.to = gpubox_analysis_at(analysis, levels[i].pictures[picture]);
            else
                halve.to = from == flow->field ? flow->spare : flow->field;
            from = halve.to;
            if (!gpubox_flow_run(analysis, &gpubox_demons_halve_op, grid, &halve.head, error))
                return FALSE;
        }
    }
    return TRUE;
}

/* Of the flow's fixed picture. */
static gboolean measure_slope(const GpuboxFlow *flow, double *slope, GError **error)
{
    int count = SLOPE_SAMPLES;
    g_autofree GpuboxDemonsSample *samples = gpubox_allocate_zeros(count, sizeof *samples, error);
    if (!samples || !gpubox_flow_probe(flow, NULL, samples, &count, error))
        return FALSE;
    double sum = 0, present = 0;
    for (int i = 0; i < count; i++) {
        sum += samples[i].slope;
        present += !isnan(samples[i].fixed);
    }
    *slope = sum / MAX(present, 1);
    return TRUE;
}

gboolean gpubox_pyramid_equalise(const GpuboxLevel *level, const GpuboxFlow *flow, GError **error)
{
    const GpuboxDemonsTaps taps = gpubox_flow_taps(CONTRAST_SIGMA);
    GpuboxFlow lent = *flow;
    lent.grid = level->grid;
    for (int picture = GPUBOX_FIXED; picture <= GPUBOX_MOVING; picture++) {
        GpuboxDemonsContrast args = {
            .picture = gpubox_analysis_at(lent.analysis, level->pictures[picture])};
        args.min_weight = (float)MIN_COVER;
        for (int axis = 0; axis < 3; axis++)
            args.margins[axis] = level->grid.size[axis] >= SHORT_SIDE ? CONTRAST_MARGIN : 0;
        double slope = 0;
        lent.fixed = lent.moving = args.picture;
        if (!measure_slope(&lent, &slope, error))
            return FALSE;
        args.least = (float)MAX(FAINT_DETAIL * slope, GPUBOX_DEMONS_MIN_DIFFERENCE);
        for (args.stage = 0; args.stage <= GPUBOX_CONTRAST_DIVIDE; args.stage++) {
            if (args.stage > 0 && !gpubox_flow_smooth(&lent, &lent.field, 2, &taps, error))
                return FALSE;
            args.planes = lent.field;
            if (!gpubox_flow_run(lent.analysis, &gpubox_demons_contrast_op, lent.grid, &args.head,
                                 error))
                return FALSE;
        }
    }
    return TRUE;
}
