/* The page is cut into cells, and each has one vote on how deep the ink is, however black or wide
 * the things in it are. */
#include "filters/page/writing.h"

#include "base/hypot.h"

/* Ground with less than this share of the paper's light may be the table. */
static const double DIM = 0.62;
/* A cell holds a rule or an edge if its slopes agree in direction this well. */
static const double RULED = 0.9;
/* Quantiles: of the cells' depths, the one that says which are blank; of the rest, the usual. */
static const double DEEPEST = 0.9, USUAL = 0.8;
/* Ink that is so much fainter than those, or so much deeper, is not the usual writing. */
static const double FAINTER = 0.3, DEEPER = 1.3;

typedef struct {
    float depth, paper; /* the greatest, and the least */
    gboolean is_ruled;
} Cell;

typedef struct {
    const GpuboxGray *depths, *paper;
    int32_t side, columns, count;
    Cell *at;
} Cells;

static Cell measure_cell(const Cells *cells, int32_t left, int32_t top)
{
    const int32_t width = cells->depths->width, height = cells->depths->height;
    Cell cell = {.paper = INFINITY};
    double xx = 0, xy = 0, yy = 0;
    for (int32_t y = top; y < MIN(top + cells->side, height); y += 2) {
        const float *row = gpubox_gray_row(cells->depths, y),
                    *above = gpubox_gray_row(cells->depths, MAX(y - 1, 0)),
                    *below = gpubox_gray_row(cells->depths, MIN(y + 1, height - 1)),
                    *paper = gpubox_gray_row(cells->paper, y);
        for (int32_t x = left; x < MIN(left + cells->side, width); x++) {
            const double dx = row[MIN(x + 1, width - 1)] - row[MAX(x - 1, 0)],
                         dy = below[x] - above[x];
            xx += dx * dx, xy += dx * dy, yy += dy * dy;
            cell.depth = MAX(cell.depth, MAX(row[x], below[x]));
            cell.paper = MIN(cell.paper, paper[x]);
        }
    }
    cell.is_ruled = gpubox_hypot(xx - yy, 2 * xy) > RULED * (xx + yy);
    return cell;
}

static void measure_cells(const void *data, int32_t first, int32_t end,
                          float *scratch G_GNUC_UNUSED)
{
    const Cells *c = data;
    for (int32_t i = first; i < end; i++)
        c->at[i] = measure_cell(c, i % c->columns * c->side, i / c->columns * c->side);
}

static gboolean may_vote(const Cells *cells, int32_t i)
{
    const int32_t x = i % cells->columns, y = i / cells->columns;
    return !cells->at[i].is_ruled && x > 0 && y > 0 &&
           (x + 1.5) * cells->side <= cells->depths->width &&
           (y + 1.5) * cells->side <= cells->depths->height;
}

/* The paper is what lies under the strongest marks, for a surround may be lighter as well as
 * darker. Returns 0 if no cell may vote. */
static float elect_paper(const Cells *cells, float *votes)
{
    size_t count = 0;
    for (int32_t i = 0; i < cells->count; i++) {
        if (may_vote(cells, i))
            votes[count++] = cells->at[i].depth * cells->at[i].paper;
    }
    const float strong = gpubox_floats_quantile(votes, count, 0.99) / 2;
    count = 0;
    for (int32_t i = 0; i < cells->count; i++) {
        if (may_vote(cells, i) && cells->at[i].depth * cells->at[i].paper >= strong)
            votes[count++] = cells->at[i].paper;
    }
    return count > 0 ? gpubox_floats_quantile(votes, count, 0.75) : 0;
}

/* Returns NaN if no cell may vote. */
static float elect_depth(const Cells *cells, double dim, float *votes)
{
    size_t count = 0, blank = 0;
    for (int32_t i = 0; i < cells->count; i++) {
        if (cells->at[i].paper >= dim && may_vote(cells, i))
            votes[count++] = cells->at[i].depth;
    }
    const float deepest = gpubox_floats_quantile(votes, count, DEEPEST);
    while (blank < count && votes[blank] < FAINTER * deepest)
        blank++;
    return gpubox_floats_quantile(votes + blank, count - blank, USUAL);
}

GpuboxWriting *gpubox_writing_find(const GpuboxCrew *crew, const GpuboxGray *depths,
                                   const GpuboxGray *paper, int32_t factor, int32_t side)
{
    const int32_t columns = (int32_t)gpubox_ceil_div(depths->width, side),
                  count = columns * (int32_t)gpubox_ceil_div(depths->height, side);
    g_autofree Cell *at = gpubox_allocate_zeros(count, sizeof *at, crew->error);
    g_autofree float *values =
        at ? gpubox_allocate_zeros(count, sizeof *values, crew->error) : NULL;
    const Cells cells = {depths, paper, side, columns, count, at};
    if (!values || !gpubox_crew_run(crew, count, (int64_t)side * side, 0, measure_cells, &cells))
        return NULL;

    const double dim = DIM * elect_paper(&cells, values);
    const float usual = elect_depth(&cells, dim, values);
    GpuboxWriting *writing = gpubox_allocate_zeros(1, sizeof *writing + count, crew->error);
    if (!writing)
        return NULL;
    size_t written = 0;
    for (int32_t i = 0; i < count; i++) {
        const gboolean is_unusual = at[i].depth < FAINTER * usual || at[i].depth > DEEPER * usual;
        writing->kinds[i] = at[i].paper < dim ? GPUBOX_CELL_DARK
                            : is_unusual      ? GPUBOX_CELL_PAPER
                                              : GPUBOX_CELL_WRITTEN;
        if (writing->kinds[i] == GPUBOX_CELL_WRITTEN)
            values[written++] = at[i].paper;
    }
    writing->side = side * factor;
    writing->columns = columns;
    writing->paper = gpubox_floats_quantile(values, written, 0.5);
    return writing;
}

/* ---- Its depths ---- */

/* The quantiles of the depths that are the paper's own, and a grain less. */
static const double BASE = 0.45, BELOW_BASE = 0.15;
/* The roughest paper's grain, or else its share of the ink's depth; and its base, in grains. */
static const float ROUGHEST = 0.022f, ROUGH_SHARE = 0.06f, BASE_GRAINS = 2.5f;
/* Mere noise has its deeper class less than so many grains above its base, and below this depth. */
static const float NOISE_GRAINS = 1.5f, NOISE_DEPTH = 0.42f;

/* For each unit of depth, from -1 to 1. */
enum { BINS = 1024 };

typedef struct {
    double counts[2 * BINS];
} Histogram;

static double count_all(const Histogram *histogram)
{
    double count = 0;
    for (int i = 0; i < 2 * BINS; i++)
        count += histogram->counts[i];
    return count;
}

static float find_quantile(const Histogram *histogram, double share)
{
    double left = share * count_all(histogram);
    int i = 0;
    while (i < 2 * BINS - 1 && left >= histogram->counts[i])
        left -= histogram->counts[i++];
    return (float)((i + left / MAX(histogram->counts[i], 1)) / BINS - 1);
}

static GpuboxDepths split(const Histogram *histogram)
{
    const double *counts = histogram->counts;
    GpuboxDepths found = {.limit = 1, .deep = 1, .base = find_quantile(histogram, BASE)};
    found.grain = found.base - find_quantile(histogram, BELOW_BASE);
    double total = 0, sum = 0, below = 0, below_sum = 0, best = 0;
    for (int i = 0; i < 2 * BINS; i++)
        total += counts[i], sum += counts[i] * MAX(i + 0.5 - BINS, 0);
    for (int i = 0; i < 2 * BINS; i++) {
        below += counts[i], below_sum += counts[i] * MAX(i + 0.5 - BINS, 0);
        if (i < BINS || below == 0 || below == total)
            continue;
        const double mean = (sum - below_sum) / (total - below), gap = mean - below_sum / below;
        if (below * (total - below) * gap * gap > best) {
            best = below * (total - below) * gap * gap;
            found.limit = (i + 1.0) / BINS - 1;
            found.deep = mean / BINS;
        }
    }
    return found;
}

/* White cuts off the lighter half of a blank page's noise, from which its grain would be measured.
 * Unlike faint writing, the other half is in every cell, and has a normal law's tail. */
static gboolean is_clipped_noise(const Histogram *written, const Histogram *all, GpuboxDepths found)
{
    static const double DEEPEST_NOISE = 0.15, EVERYWHERE = 0.95, TAIL = 0.9995, LEAST_TAIL = 1.9;
    return found.deep < DEEPEST_NOISE && find_quantile(written, BELOW_BASE) < 1.0 / BINS &&
           count_all(written) > EVERYWHERE * count_all(all) &&
           find_quantile(written, TAIL) > LEAST_TAIL * found.deep;
}

GpuboxDepths gpubox_writing_measure(const GpuboxWriting *writing, const GpuboxGray *depths,
                                    int32_t factor)
{
    Histogram of[GPUBOX_CELL_WRITTEN + 1] = {0};
    for (int32_t y = 0; y < depths->height; y++) {
        const float *row = gpubox_gray_row(depths, y);
        for (int32_t x = 0; x < depths->width;) {
            double *counts = of[gpubox_writing_at(writing, x * factor, y * factor)].counts;
            const int64_t next = ((int64_t)x * factor / writing->side + 1) * writing->side,
                          end = MIN(gpubox_ceil_div(next, factor), depths->width);
            for (; x < end; x++)
                counts[(int)CLAMP((row[x] + 1) * BINS, 0, 2 * BINS - 1)]++;
        }
    }
    for (int i = 0; i < 2 * BINS; i++)
        of[GPUBOX_CELL_PAPER].counts[i] += of[GPUBOX_CELL_WRITTEN].counts[i];
    GpuboxDepths found = split(&of[GPUBOX_CELL_WRITTEN]);
    const GpuboxDepths all = split(&of[GPUBOX_CELL_PAPER]);

    /* Close print and engravings leave little paper bare, and their lines are not its grain. */
    const gboolean may_be_noise =
        found.deep - found.base < NOISE_GRAINS * found.grain && found.deep < NOISE_DEPTH;
    const float roughest = MAX(ROUGHEST, ROUGH_SHARE * (float)found.deep);
    found.grain = MIN(found.grain, MAX(roughest, may_be_noise ? all.grain : 0));
    found.base = MIN(found.base, MAX(BASE_GRAINS * roughest, may_be_noise ? all.base : 0));
    /* The deeper class of half a normal law has its mean at about 1.4 sigmas. */
    if (is_clipped_noise(&of[GPUBOX_CELL_WRITTEN], &of[GPUBOX_CELL_PAPER], found))
        found.grain = MAX(found.grain, (float)found.deep / 1.4f);
    return found;
}

/* ---- Its strokes ---- */

double gpubox_writing_stroke(const GpuboxWriting *writing, const GpuboxGray *depths, int32_t factor,
                             double limit, double share)
{
    enum { LONGEST = 1024, SPACING = 3 };
    double counts[LONGEST + 1] = {0}, total = 0, sum = 0;
    for (int down = 0; down < 2; down++) {
        const int32_t lines = down ? depths->width : depths->height,
                      length = down ? depths->height : depths->width;
        for (int32_t line = 0; line < lines; line += SPACING) {
            for (int32_t i = 0, run = 0; i <= length; i++) {
                if (i < length &&
                    gpubox_gray_row(depths, down ? i : line)[down ? line : i] > limit) {
                    run++;
                } else if (run > 0) {
                    const int32_t middle = i - (run + 1) / 2;
                    if (gpubox_writing_at(writing, (down ? line : middle) * factor,
                                          (down ? middle : line) * factor) == GPUBOX_CELL_WRITTEN)
                        counts[MIN(run, LONGEST)]++, total++;
                    run = 0;
                }
            }
        }
    }
    double left = share * total;
    for (int run = 1; run <= LONGEST && left > 0; left -= counts[run++])
        sum += MIN(counts[run], left) * run;
    return total > 0 ? MAX(sum / (share * total) * factor, 2) : 2;
}
