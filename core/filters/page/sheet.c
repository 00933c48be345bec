/* Any four straight edges of a small copy make a quadrilateral. The sheet is the one with the most
 * edge along its sides, the least past its corners, and light paper inside. Its sides are then
 * fitted to the picture itself, where they must look like a sheet's. */
#include "filters/page/sheet.h"

#include "base/hypot.h"
#include "filters/page/outline.h"
#include "filters/page/sides.h"
#include "filters/page/tiling.h"
#include "filters/resample/matrix.h"

/* Of the picture: the least area, and how far outside it a corner may lie. */
static const double LEAST_AREA = 0.06, MOST_OUTSIDE = 0.04;
/* The sine of the sharpest corner. */
static const double SHARPEST = 0.7;
/* The shares of each side, and of all, that have an edge; and of all that are lighter inside. */
static const double LEAST_SIDE = 0.55, LEAST_OUTLINE = 0.82, LEAST_LIGHTER = 0.75;
/* What an edge that is darker inside counts for, and what a gap costs. */
static const double DARKER_WORTH = 0.6, GAP_COST = 1.5;
/* In pixels of the small copy: strokes up to twice this are closed over, and a side should not go
 * on for this far past a corner. */
enum { STROKE_REACH = 3, PAST_CORNER = 25 };

typedef struct {
    const GpuboxSide *sides[4]; /* side i runs from corner i to the next */
    double corners[4][2];
} Quad;

static gboolean place_corners(Quad *quad, const GpuboxGray *gray)
{
    const double slack = MOST_OUTSIDE * MAX(gray->width, gray->height);
    for (int i = 0; i < 4; i++) {
        double *at = quad->corners[i];
        if (fabs(gpubox_straights_cross(&quad->sides[(i + 3) % 4]->line, &quad->sides[i]->line,
                                        at)) < SHARPEST ||
            MIN(at[0], at[1]) < -slack || at[0] > gray->width + slack ||
            at[1] > gray->height + slack)
            return FALSE;
    }
    /* Each corner spans a triangle with its neighbours. All are clockwise, and none is thin. */
    for (int i = 0; i < 4; i++) {
        const double *a = quad->corners[i], *b = quad->corners[(i + 1) % 4],
                     *c = quad->corners[(i + 2) % 4];
        if ((b[0] - a[0]) * (c[1] - b[1]) - (b[1] - a[1]) * (c[0] - b[0]) <
            LEAST_AREA * gray->width * gray->height)
            return FALSE;
    }
    return TRUE;
}

static double score_outline(const Quad *quad)
{
    double outline = 0, lighter = 0, darker = 0, beyond = 0;
    for (int i = 0; i < 4; i++) {
        const GpuboxSide *side = quad->sides[i];
        const double from = gpubox_straight_place(&side->line, quad->corners[i]),
                     to = gpubox_straight_place(&side->line, quad->corners[(i + 1) % 4]);
        /* The inside lies to the right of a side, and the normal to the left of its line. */
        const gboolean along = to > from;
        const double light = gpubox_side_count(side, along, from, to),
                     dark = gpubox_side_count(side, !along, from, to),
                     past = along ? PAST_CORNER : -PAST_CORNER;
        if (light + dark < LEAST_SIDE * fabs(to - from))
            return 0;
        outline += fabs(to - from), lighter += light, darker += dark;
        for (int kind = 0; kind < 2; kind++)
            beyond += gpubox_side_count(side, kind, from - past, from) +
                      gpubox_side_count(side, kind, to, to + past);
    }
    if (lighter + darker < LEAST_OUTLINE * outline || lighter < LEAST_LIGHTER * outline)
        return 0;
    return lighter + DARKER_WORTH * darker - GAP_COST * (outline - lighter - darker) - 2 * beyond;
}

/* From 0 to 1: how light and how plain a band just inside the outline is. */
static double score_margin(const Quad *quad, const GpuboxGray *logs, float white)
{
    enum { STEPS = 32 };
    static const double INSET = 0.035, EDGE = 0.15, DIMMEST = 0.5, LEAST_PLAIN = 0.85;
    const GpuboxMatrix onto = gpubox_matrix_onto(quad->corners);
    double light = 0, plain = 0, last = 0;
    for (int i = 0; i <= 4 * STEPS; i++) {
        const double along = INSET + (1 - 2 * INSET) * (i % STEPS) / STEPS;
        double at[4][2] = {
            {along, INSET}, {1 - INSET, along}, {1 - along, 1 - INSET}, {INSET, 1 - along}};
        double *point = at[i / STEPS % 4];
        gpubox_matrix_apply(&onto, point);
        const double value = gpubox_gray_sample(logs, point[0], point[1]);
        if (i > 0) {
            light += MIN(exp(value - white), 1) / (4 * STEPS);
            plain += (fabs(value - last) < EDGE) / (4.0 * STEPS);
        }
        last = value;
    }
    return light < DIMMEST || plain < LEAST_PLAIN ? 0 : light * light * pow(plain, 4);
}

/* Closing makes a railing or a row of windows look like a sheet, so this looks at the picture
 * itself. */
static gboolean is_mostly_paper(const Quad *quad, const GpuboxGray *small, float paper)
{
    enum { SIDE = 16 };
    const GpuboxMatrix onto = gpubox_matrix_onto(quad->corners);
    int light = 0;
    for (int y = 0; y < SIDE; y++) {
        for (int x = 0; x < SIDE; x++) {
            double at[] = {(x + 0.5) / SIDE, (y + 0.5) / SIDE};
            gpubox_matrix_apply(&onto, at);
            light += gpubox_gray_sample(small, at[0], at[1]) > 0.5f * paper;
        }
    }
    return light >= 0.4 * SIDE * SIDE;
}

/* A field of a form lies on more paper, which has writing on it. */
static gboolean is_on_a_page(const Quad *quad, const GpuboxGray *small, const GpuboxGray *closed,
                             float paper)
{
    const GpuboxMatrix back = gpubox_matrix_invert(gpubox_matrix_onto(quad->corners));
    double outside = 0, light = 0, written = 0;
    for (int32_t y = 0; y < small->height; y++) {
        for (int32_t x = 0; x < small->width; x++) {
            double at[] = {x, y};
            gpubox_matrix_apply(&back, at);
            if (MAX(fabs(at[0] - 0.5), fabs(at[1] - 0.5)) < 0.53)
                continue;
            const float ground = gpubox_gray_row(closed, y)[x];
            outside++;
            light += ground > 0.7f * paper;
            written += ground > 0.7f * paper && gpubox_gray_row(small, y)[x] < 0.7f * ground;
        }
    }
    return light > 0.85 * outside && written > 0.004 * outside;
}

typedef struct {
    const GpuboxGray *gray;
    int32_t factor;                   /* by which the others are smaller */
    const GpuboxGray *small, *closed; /* in the second, strokes are closed over */
    const GpuboxGray *open, *logs;    /* those two, smoothed and in logarithms */
    const GpuboxSides *sides;
} Scene;

static gboolean is_within(const Quad *quad, const Quad *outer)
{
    const GpuboxMatrix back = gpubox_matrix_invert(gpubox_matrix_onto(outer->corners));
    double farthest = 0;
    for (int i = 0; i < 4; i++) {
        double at[] = {quad->corners[i][0], quad->corners[i][1]};
        gpubox_matrix_apply(&back, at);
        farthest = MAX(farthest, MAX(fabs(at[0] - 0.5), fabs(at[1] - 0.5)));
    }
    return farthest < 0.49;
}

/* The best outline of all, or on a tile. Its first side has the lowest number, so that each comes
 * once. */
static gboolean choose(const Scene *scene, const Quad *tile, Quad *best)
{
    const GpuboxSides *sides = scene->sides;
    const GpuboxGray *small = scene->small, *logs = scene->logs;
    const float white = gpubox_gray_quantile(logs, 0.97), paper = gpubox_gray_quantile(small, 0.97);
    const GpuboxSide *end = sides->at + sides->count;
    double most = 0, unused[2];
    for (const GpuboxSide *a = sides->at; a < end; a++) {
        for (const GpuboxSide *b = a + 1; b < end; b++) {
            if (fabs(gpubox_straights_cross(&a->line, &b->line, unused)) < SHARPEST)
                continue;
            for (const GpuboxSide *c = a + 1; c < end; c++) {
                for (const GpuboxSide *d = a + 1; d < end; d++) {
                    Quad quad = {.sides = {a, b, c, d}};
                    double score = place_corners(&quad, logs) ? score_outline(&quad) : 0;
                    if (score > most && (score *= score_margin(&quad, logs, white)) > most &&
                        is_mostly_paper(&quad, small, paper) && (!tile || is_within(&quad, tile)))
                        most = score, *best = quad;
                }
            }
        }
    }
    return most > 0;
}

/* Moves the point along the normal to the steepest step within `reach`. */
static void find_step(const GpuboxGray *gray, const double *normal, double reach, double *point)
{
    enum { HALF = 24, SPAN = 2, ALONG = 3 };
    const double step = MAX(reach / (HALF - SPAN), 0.5);
    const int half = (int)MIN(ceil(reach / step) + SPAN, HALF);
    double profile[2 * HALF + 1] = {0}, slopes[2 * HALF + 1] = {0};
    for (int i = -half; i <= half; i++) {
        for (int j = -ALONG; j <= ALONG; j++)
            profile[i + half] +=
                gpubox_gray_sample(gray, point[0] + (i * normal[0] - 2 * j * normal[1]) * step,
                                   point[1] + (i * normal[1] + 2 * j * normal[0]) * step);
    }
    int best = half;
    for (int i = SPAN; i <= 2 * half - SPAN; i++) {
        const double rise = profile[i + SPAN] + profile[i + 1] - profile[i - 1] - profile[i - SPAN];
        slopes[i] = MAX(rise, -DARKER_WORTH * rise);
        best = slopes[i] > slopes[best] ? i : best;
    }
    const double bend = 2 * slopes[best] - slopes[best - 1] - slopes[best + 1];
    const double shift =
        best - half + (bend > 0 ? (slopes[best + 1] - slopes[best - 1]) / bend / 2 : 0);
    for (int axis = 0; axis < 2; axis++)
        point[axis] += shift * step * normal[axis];
}

static void sharpen(const GpuboxGray *gray, double reach, double (*corners)[2])
{
    enum { STATIONS = 96 };
    GpuboxStraight lines[4];
    for (int i = 0; i < 4; i++) {
        const double *from = corners[i], dx = corners[(i + 1) % 4][0] - from[0],
                     dy = corners[(i + 1) % 4][1] - from[1];
        const double inward[] = {-dy / gpubox_hypot(dx, dy), dx / gpubox_hypot(dx, dy)};
        lines[i] =
            (GpuboxStraight){{inward[0], inward[1]}, inward[0] * from[0] + inward[1] * from[1]};
        double points[STATIONS][2];
        for (int k = 0; k < STATIONS; k++) {
            points[k][0] = from[0] + dx * (k + 3) / (STATIONS + 5);
            points[k][1] = from[1] + dy * (k + 3) / (STATIONS + 5);
            find_step(gray, inward, reach, points[k]);
        }
        for (int round = 0; round < 4; round++)
            gpubox_straight_fit(&lines[i], (const double(*)[2])points, STATIONS,
                                MAX(reach * pow(0.6, round), 1));
    }
    for (int i = 0; i < 4; i++)
        gpubox_straights_cross(&lines[(i + 3) % 4], &lines[i], corners[i]);
}

static void take_logs(GpuboxGray *gray, float pedestal)
{
    for (int32_t i = 0; i < gray->width * gray->height; i++)
        gray->at[i] = logf(MAX(gray->at[i], 0) + pedestal);
}

/* Fits the outline to the picture. Returns whether it then looks like a sheet's. */
static gboolean fit(const Scene *scene, Quad *quad, GpuboxSheet *sheet)
{
    const int32_t factor = scene->factor;
    if (is_on_a_page(quad, scene->small, scene->closed, gpubox_gray_quantile(scene->closed, 0.97)))
        return FALSE;

    /* The top is the side that points most nearly to the right. */
    int top = 0;
    double best = -1;
    for (int i = 0; i < 4; i++) {
        const double *from = quad->corners[i], *to = quad->corners[(i + 1) % 4];
        const double cosine = (to[0] - from[0]) / gpubox_hypot(to[0] - from[0], to[1] - from[1]);
        if (cosine > best)
            best = cosine, top = i;
    }
    for (int i = 0; i < 8; i++)
        sheet->corners[i / 2][i % 2] =
            (quad->corners[(top + i / 2) % 4][i % 2] + 0.5) * factor - 0.5;
    sharpen(scene->gray, 3.0 * factor, sheet->corners);
    sharpen(scene->gray, MAX(factor, 2), sheet->corners);
    for (int i = 0; i < 8; i++)
        quad->corners[i / 2][i % 2] = (sheet->corners[i / 2][i % 2] + 0.5) / factor - 0.5;
    return gpubox_outline_is_sheet(scene->open, scene->logs, (const double(*)[2])quad->corners);
}

static gboolean is_in_a_row(const Scene *scene, const Quad *quad)
{
    return gpubox_tiling_holds(scene->open, quad->corners);
}

/* What lies in a row is a tile, with or without a sheet on it, unless it is written on. */
static gboolean search(const Scene *scene, GpuboxSheet *sheet)
{
    Quad quad = {0}, inner = {0};
    if (!choose(scene, NULL, &quad))
        return FALSE;
    const gboolean is_sheet = fit(scene, &quad, sheet);
    if (!is_in_a_row(scene, &quad))
        return is_sheet;
    GpuboxSheet on_tile = {0};
    if (choose(scene, &quad, &inner) && fit(scene, &inner, &on_tile) &&
        !is_in_a_row(scene, &inner)) {
        *sheet = on_tile;
        return TRUE;
    }
    return is_sheet &&
           gpubox_tiling_is_written(scene->open, scene->logs, (const double(*)[2])quad.corners);
}

gboolean gpubox_sheet_find(const GpuboxCrew *crew, const GpuboxGray *gray, GpuboxSheet *sheet)
{
    const int32_t factor =
        (int32_t)gpubox_ceil_div(MAX(gray->width, gray->height), GPUBOX_SIDES_SIZE);
    g_autofree GpuboxGray *small = gpubox_gray_shrink(crew, gray, factor);
    g_autofree GpuboxGray *closed = gpubox_gray_close(crew, small, STROKE_REACH);
    g_autofree GpuboxGray *logs = gpubox_gray_blur(crew, closed, 1);
    g_autofree GpuboxGray *open = logs ? gpubox_gray_blur(crew, small, 0.7) : NULL;
    if (!open)
        return FALSE;
    /* In logarithms, a shadow leaves an edge as steep as it was. The pedestal quiets the blacks. */
    const float pedestal = MAX(0.1f * gpubox_gray_quantile(logs, 0.97), 1e-9f);
    take_logs(logs, pedestal);
    take_logs(open, pedestal);
    g_autofree GpuboxSides *sides = gpubox_sides_find(crew, logs);
    if (!sides || !crew->go_on(crew->data, crew->error))
        return FALSE;
    sheet->found = search(&(Scene){gray, factor, small, closed, open, logs, sides}, sheet);
    return TRUE;
}

/* The sheet's sides are at right angles in space, which gives the focal length (Zhang and He,
 * 2007). Where two sides are nearly parallel it does not, and the estimate leans on a phone's usual
 * lens. */
double gpubox_sheet_measure_shape(const GpuboxSheet *sheet, int32_t width, int32_t height)
{
    /* Squares of the focal length over the diagonal; and the doubt in the right angle's cosine. */
    static const double USUAL = 0.42, LENS_DOUBT = 0.5, SHORTEST = 0.1, LONGEST = 16,
                        ANGLE_DOUBT = 0.003;
    const double diagonal = gpubox_hypot(width, height);
    const GpuboxMatrix h = gpubox_matrix_chain(
        gpubox_matrix_onto(sheet->corners),
        gpubox_matrix_scaling(1 / diagonal, 1 / diagonal, (1 - width) / (2 * diagonal),
                              (1 - height) / (2 * diagonal)));
    const double across = gpubox_hypot(h.m[0][0], h.m[1][0]),
                 down = gpubox_hypot(h.m[0][1], h.m[1][1]);
    const double flat = (h.m[0][0] * h.m[0][1] + h.m[1][0] * h.m[1][1]) / (across * down),
                 deep = h.m[2][0] * h.m[2][1] / (across * down);
    const double trust = pow(ANGLE_DOUBT / LENS_DOUBT, 2);
    const double square =
        CLAMP((trust * USUAL - flat * deep) / (trust + deep * deep), SHORTEST, LONGEST);
    return sqrt((across * across + square * h.m[2][0] * h.m[2][0]) /
                (down * down + square * h.m[2][1] * h.m[2][1]));
}
