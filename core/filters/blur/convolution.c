#include "filters/blur/convolution.h"

#include "filters/blur/box.h"
#include "filters/common/classes.h"
#include "kernels/blur/dense.h"

/* ---- The dense pass ---- */

static size_t weights_bytes(const GpuboxDense *dense)
{
    return dense->weight_count * sizeof(float);
}

static size_t pieces_bytes(const GpuboxDense *dense)
{
    return dense->piece_count * sizeof(GpuboxDensePiece);
}

static size_t scratch_bytes(const GpuboxWork *work)
{
    return weights_bytes(work->settings) + pieces_bytes(work->settings);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    const GpuboxDense *dense = work->settings;
    GpuboxDenseArgs args = {
        work->source, work->sides[0], *target, *dense,
        (int32_t)gpubox_ceil_div(target->width, GPUBOX_DENSE_SAMPLES / target->channels)};
    uint8_t *room = work->scratch;
    return (args.dense.weights =
                gpubox_table_send(stream, &room, dense->weights, weights_bytes(dense), error)) &&
           (args.dense.pieces =
                gpubox_table_send(stream, &room, dense->pieces, pieces_bytes(dense), error)) &&
           gpubox_launch(stream, work, GPUBOX_DENSE_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_DENSE_ROWS), &args,
                         error, "blur/dense", "dense_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, dense);
static const GpuboxPassClass dense_pass = {
    .cpu = dense_cpu, .launch = launch, .scratch = scratch_bytes};

static double cell_at(const GpuboxKernelGrid *grid, int32_t u, int32_t v)
{
    return grid->cells[v * grid->size[GPUBOX_X] + u];
}

static double sum_cells(const GpuboxKernelGrid *grid, gboolean sizes)
{
    double sum = 0;
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++)
        sum += sizes ? fabs(grid->cells[i]) : grid->cells[i];
    return sum;
}

/* Decimals that are meant to cancel leave a trace of their rounding. */
static float total_of(const GpuboxKernelGrid *grid)
{
    const double total = sum_cells(grid, FALSE);
    return fabs(total) < 1e-12 * sum_cells(grid, TRUE) ? 0.0f : (float)total;
}

static void sum_by_parts(const GpuboxKernelGrid *grid, int32_t u, int32_t top, int32_t height,
                         float *weights)
{
    double above = 0, below = 0;
    for (int32_t t = 1; t <= height / 2; t++)
        weights[t] = (float)-(above += cell_at(grid, u, top + t - 1));
    for (int32_t t = height - 1; t > height / 2; t--)
        weights[t] = (float)(below += cell_at(grid, u, top + t));
    weights[0] = (float)(above + below + cell_at(grid, u, top + height / 2));
}

static int32_t find_heaviest(const GpuboxKernelGrid *grid)
{
    int32_t heaviest = 0;
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++)
        heaviest = fabs(grid->cells[i]) > fabs(grid->cells[heaviest]) ? i : heaviest;
    return heaviest;
}

/* Into pieces of nearly equal size. The heaviest cell is the anchor, and its piece comes first. */
static gboolean cut_grid(GpuboxPlan *plan, const GpuboxKernelGrid *grid, GpuboxDense *dense,
                         GError **error)
{
    const int32_t width = grid->size[GPUBOX_X], height = grid->size[GPUBOX_Y];
    const int32_t across = (int32_t)gpubox_ceil_div(width, GPUBOX_DENSE_PIECE_WIDTH);
    const int32_t down = (int32_t)gpubox_ceil_div(height, GPUBOX_DENSE_PIECE_HEIGHT);
    dense->piece_count = across * down;
    dense->weight_count = width * height;
    GpuboxDensePiece *pieces =
        gpubox_allocate_zeros(1, pieces_bytes(dense) + weights_bytes(dense), error);
    if (!pieces)
        return FALSE;
    float *weights = (float *)(pieces + dense->piece_count);
    dense->pieces = gpubox_plan_keep(plan, pieces);
    dense->weights = weights;

    const int32_t heaviest = find_heaviest(grid), x = heaviest % width, y = heaviest / width;
    dense->anchor_x = x - grid->origin[GPUBOX_X];
    dense->anchor_y = y - grid->origin[GPUBOX_Y];
    for (int32_t p = 0, first = 0; p < dense->piece_count; p++) {
        const int32_t left = p % across * width / across, right = (p % across + 1) * width / across;
        const int32_t top = p / across * height / down, bottom = (p / across + 1) * height / down;
        const gboolean has_anchor = x >= left && x < right && y >= top && y < bottom;
        pieces[p] = pieces[0];
        pieces[has_anchor ? 0 : p] =
            (GpuboxDensePiece){left - grid->origin[GPUBOX_X], top - grid->origin[GPUBOX_Y],
                               right - left, bottom - top, first};
        for (int32_t u = left; u < right; u++, first += bottom - top)
            sum_by_parts(grid, u, top, bottom - top, weights + first);
    }
    return TRUE;
}

/* `pass` has its fill, weighting and side. */
static gboolean add_dense(GpuboxPlan *plan, GpuboxPass pass, int32_t edge,
                          const GpuboxKernelGrid *grid, GpuboxDense dense, GError **error)
{
    if (!cut_grid(plan, grid, &dense, error))
        return FALSE;
    dense.total = total_of(grid);
    pass.settings = GPUBOX_KEEP(plan, dense);
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        pass.source.reach[axis] = (GpuboxReach){.numerator = 1,
                                                .denominator = 1,
                                                .first = -grid->origin[axis],
                                                .count = grid->size[axis],
                                                .edge = edge};
    pass.cpu_cost = 1 + 0.06 * dense.weight_count + 0.6 * dense.piece_count;
    pass.gpu_cost = 0.002 + 0.00007 * dense.weight_count + 0.001 * dense.piece_count;
    gpubox_plan_add(plan, pass);
    return TRUE;
}

/* ---- Quicker ways ---- */

double gpubox_grid_prepare(GpuboxKernelGrid *grid, gboolean normalizes, double gain)
{
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++)
        grid->cells[i] = isnan(grid->cells[i]) ? 0 : grid->cells[i];
    /* Rounded decimals that are meant to cancel must not become a huge gain. */
    const double sum = sum_cells(grid, FALSE);
    const double factor = gain / (normalizes && fabs(sum) > 1e-6 * sum_cells(grid, TRUE) ? sum : 1);
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++)
        grid->cells[i] *= factor;
    return sum * factor;
}

gboolean gpubox_grid_is_mean(const GpuboxKernelGrid *grid)
{
    return fabs(sum_cells(grid, FALSE) - 1) < 1e-7 && sum_cells(grid, TRUE) < 1 + 1e-7;
}

static gboolean is_centred(const GpuboxKernelGrid *grid)
{
    return grid->size[GPUBOX_X] == 2 * grid->origin[GPUBOX_X] + 1 &&
           grid->size[GPUBOX_Y] == 2 * grid->origin[GPUBOX_Y] + 1;
}

static gboolean is_box(const GpuboxKernelGrid *grid)
{
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++) {
        if (grid->cells[i] != grid->cells[0])
            return FALSE;
    }
    return is_centred(grid);
}

/* A row and a column, whose product is a grid. */
typedef struct {
    GpuboxKernelGrid *lines[GPUBOX_AXES];
} Factors;

static void factors_clear(Factors *factors)
{
    g_free(factors->lines[GPUBOX_X]);
    g_free(factors->lines[GPUBOX_Y]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Factors, factors_clear)

static gboolean factors_init(Factors *factors, const GpuboxKernelGrid *grid, GError **error)
{
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        const int32_t length = grid->size[axis];
        if (!(factors->lines[axis] = gpubox_grid_new(axis ? 1 : length, axis ? length : 1, error)))
            return FALSE;
        factors->lines[axis]->origin[axis] = grid->origin[axis];
    }
    return TRUE;
}

/* Takes the row and the column of the heaviest cell, and says whether they give the grid. The
 * column's sizes sum to 1, so the plane between the two has the picture's scale. */
static gboolean factorize(const GpuboxKernelGrid *grid, const Factors *factors)
{
    static const double TOLERANCE = 2e-6;
    const int32_t width = grid->size[GPUBOX_X], heaviest = find_heaviest(grid);
    double *row = factors->lines[GPUBOX_X]->cells, *column = factors->lines[GPUBOX_Y]->cells;
    double scale = 0, residue = 0;
    for (int32_t v = 0; v < grid->size[GPUBOX_Y]; v++)
        scale += fabs(cell_at(grid, heaviest % width, v));
    if (scale == 0)
        return FALSE;
    for (int32_t v = 0; v < grid->size[GPUBOX_Y]; v++)
        column[v] = cell_at(grid, heaviest % width, v) / scale;
    for (int32_t u = 0; u < width; u++)
        row[u] = cell_at(grid, u, heaviest / width) / column[heaviest / width];
    for (int32_t i = 0; i < gpubox_grid_count(grid); i++)
        residue += fabs(grid->cells[i] - row[i % width] * column[i / width]);
    return residue <= TOLERANCE * MIN(sum_cells(grid, TRUE), 1);
}

static gboolean suits_fir(const GpuboxKernelGrid *line)
{
    const int32_t count = gpubox_grid_count(line);
    for (int32_t i = 0; i < count; i++) {
        if (fabs(line->cells[i] - line->cells[count - 1 - i]) > 1e-12)
            return FALSE;
    }
    return is_centred(line) && count / 2 <= GPUBOX_FIR_MAX_RADIUS;
}

static void add_fir(GpuboxPlan *plan, const GpuboxStep *step, const Factors *factors)
{
    GpuboxFir firs[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        const int32_t radius = factors->lines[axis]->origin[axis];
        double half[GPUBOX_FIR_MAX_RADIUS + 1] = {0};
        memcpy(half, factors->lines[axis]->cells + radius, (radius + 1) * sizeof *half);
        firs[axis] = gpubox_fir_symmetric(half, gpubox_fir_radius(radius));
    }
    const int first = gpubox_average_begin(plan, FALSE);
    gpubox_fir_add(plan, step, firs,
                   (int32_t[]){gpubox_window_edge(step), gpubox_window_edge(step)});
    gpubox_average_end(plan, FALSE, first);
}

/* ---- The choice ---- */

/* One dense pass for the grid, or one for each of its factors. */
static gboolean add_general(GpuboxPlan *plan, const GpuboxStep *step, const GpuboxKernelGrid *grid,
                            const Factors *factors, GpuboxConvolution how, GError **error)
{
    const int32_t edge = gpubox_window_edge(step);
    GpuboxDense last = {.bias = (float)how.bias, .finish = gpubox_window_finish(plan)};
    GpuboxPass pass = gpubox_window_pass(plan, step, &dense_pass);
    const int picture = plan->current;
    pass.weigh = last.finish.weighting;
    if (factors) {
        if (!add_dense(plan, pass, edge, factors->lines[GPUBOX_Y], (GpuboxDense){0}, error))
            return FALSE;
        pass.weigh = (GpuboxWeighting){0};
        for (int c = 0; c < GPUBOX_PASS_CHANNELS; c++)
            pass.fill[c] *= total_of(factors->lines[GPUBOX_Y]);
    }
    if (how.keeps_alpha && gpubox_plan_has_alpha(plan)) {
        last.keeps = last.finish.weighting;
        last.finish.weighting = (GpuboxWeighting){0};
        last.whole_total = total_of(grid);
        pass.sides[pass.side_count++].plane = picture;
    }
    return add_dense(plan, pass, edge, factors ? factors->lines[GPUBOX_X] : grid, last, error);
}

gboolean gpubox_convolution_add(GpuboxPlan *plan, const GpuboxStep *step,
                                const GpuboxKernelGrid *grid, GpuboxConvolution how, GError **error)
{
    /* A second pass costs about as much as this many weights. */
    enum { PASS_WEIGHTS = 36 };
    const int32_t width = grid->size[GPUBOX_X], height = grid->size[GPUBOX_Y];
    const gboolean averages = gpubox_grid_is_mean(grid) && how.bias == 0 &&
                              !(how.keeps_alpha && gpubox_plan_has_alpha(plan));
    if (averages && width * height == 1)
        return TRUE;
    if (averages && is_box(grid)) {
        gpubox_box_add(plan, step, (int32_t[]){width / 2, height / 2, 0}, FALSE);
        return TRUE;
    }
    g_auto(Factors) factors = {0};
    if (!factors_init(&factors, grid, error))
        return FALSE;
    const gboolean separable = factorize(grid, &factors);
    if (averages && separable && suits_fir(factors.lines[GPUBOX_X]) &&
        suits_fir(factors.lines[GPUBOX_Y])) {
        add_fir(plan, step, &factors);
        return TRUE;
    }
    const gboolean apart = separable && width * height > width + height + PASS_WEIGHTS;
    return add_general(plan, step, grid, apart ? &factors : NULL, how, error);
}

gboolean gpubox_window_mean_add(GpuboxPlan *plan, const GpuboxStep *step,
                                const int32_t sides[GPUBOX_AXES], GError **error)
{
    const int32_t width = sides[GPUBOX_X], height = sides[GPUBOX_Y];
    if (width % 2 && height % 2 && width * height > 1) {
        gpubox_box_add(plan, step, (int32_t[]){width / 2, height / 2, 0}, FALSE);
        return TRUE;
    }
    g_autofree GpuboxKernelGrid *grid = gpubox_grid_new(width, height, error);
    if (!grid)
        return FALSE;
    grid->origin[GPUBOX_X] = width / 2;
    grid->origin[GPUBOX_Y] = height / 2;
    for (int32_t i = 0; i < width * height; i++)
        grid->cells[i] = 1.0 / (width * height);
    return gpubox_convolution_add(plan, step, grid, (GpuboxConvolution){0}, error);
}
