/* Corners at scales half an octave apart are described by the patch around them, turned to its own
 * slope (Brown, Szeliski and Winder, 2005). Two pairs of like corners give a motion, and the one
 * that most other pairs agree with is taken. */
#include "filters/register/corners.h"

#include <stdlib.h>

#include "base/hypot.h"

enum {
    LARGEST = 1000, /* pixels along the finest level */
    SMALLEST = 40,
    CELLS = 400, /* in a level, each of which gives its best corner */
    SIDE = 8,
    MOST_CORNERS = 4096,
    MOST_PAIRS = 300,
    PAIRS_TO_TRY = 60,
    LEAST_AGREEING = 5,
};

/* Between a patch's samples, in the level's pixels. */
static const double SPACING = 2.5;
/* A corner's likest partner must beat any elsewhere by this ratio of squared distances. */
static const float DISTINCT = 0.75f;

typedef struct {
    double at[2], size; /* in the picture's pixels; the size is that of the level's */
    float patch[SIDE * SIDE];
} Corner;

typedef struct {
    int count;
    Corner at[MOST_CORNERS];
} Corners;

/* The smaller of the two curvatures of the patch's likeness to itself, nearly. */
static double measure_corner(const GpuboxGray *gray, int32_t x, int32_t y)
{
    float xx = 0, xy = 0, yy = 0;
    for (int32_t v = y - 2; v <= y + 2; v += 2) {
        const float *row = gpubox_gray_row(gray, v);
        for (int32_t u = x - 2; u <= x + 2; u += 2) {
            const float dx = row[u + 1] - row[u - 1],
                        dy = row[u + gray->width] - row[u - gray->width];
            xx += dx * dx, xy += dx * dy, yy += dy * dy;
        }
    }
    return xx + yy > 0 ? ((double)xx * yy - (double)xy * xy) / (xx + yy) : 0;
}

static gboolean describe(const GpuboxGray *soft, int32_t x, int32_t y, float *patch)
{
    enum { REACH = 8 };
    double dx = 0, dy = 0, mean = 0, squares = 0;
    for (int v = -REACH; v <= REACH; v += 2) {
        for (int u = -REACH; u <= REACH; u += 2) {
            const double value =
                MAX(80 - u * u - v * v, 0) * (double)gpubox_gray_sample(soft, x + u, y + v);
            dx += u * value, dy += v * value;
        }
    }
    const double angle = atan2(dy, dx), c = cos(angle) * SPACING, s = sin(angle) * SPACING;
    for (int i = 0; i < SIDE * SIDE; i++) {
        const int row = i / SIDE;
        const double u = i % SIDE - (SIDE - 1) / 2.0, v = row - (SIDE - 1) / 2.0;
        patch[i] = gpubox_gray_sample(soft, x + u * c - v * s, y + u * s + v * c);
        mean += patch[i] / (SIDE * SIDE);
    }
    for (int i = 0; i < SIDE * SIDE; i++)
        squares += (patch[i] - mean) * (patch[i] - mean);
    for (int i = 0; i < SIDE * SIDE && squares > 0; i++)
        patch[i] = (float)((patch[i] - mean) / sqrt(squares));
    return squares > 0;
}

enum { MARGIN = 6 };

typedef struct {
    const GpuboxGray *sharp, *soft;
    double size;
    int32_t cell, columns;
    Corner *found; /* one for each cell; its size is 0 if there is none */
} Level;

static void search_cells(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Level *level = data;
    for (int32_t i = first; i < end; i++) {
        const int32_t left = MARGIN + i % level->columns * level->cell,
                      top = MARGIN + i / level->columns * level->cell;
        int32_t best[2] = {0};
        double most = 0;
        for (int32_t y = top; y < MIN(top + level->cell, level->sharp->height - MARGIN); y++) {
            for (int32_t x = left; x < MIN(left + level->cell, level->sharp->width - MARGIN); x++) {
                const double strength = measure_corner(level->sharp, x, y);
                if (strength > most)
                    most = strength, best[0] = x, best[1] = y;
            }
        }
        Corner *corner = &level->found[i];
        for (int axis = 0; axis < 2; axis++)
            corner->at[axis] = (best[axis] + 0.5) * level->size - 0.5;
        if (most > 0 && describe(level->soft, best[0], best[1], corner->patch))
            corner->size = level->size;
    }
}

static gboolean add_level(const GpuboxCrew *crew, const GpuboxGray *sharp, const GpuboxGray *soft,
                          double size, Corners *corners)
{
    const int32_t cell = (int32_t)MAX(sqrt((double)gpubox_gray_pixels(sharp) / CELLS), 8);
    const int32_t columns = (int32_t)gpubox_ceil_div(sharp->width - 2 * MARGIN, cell),
                  cells = columns * (int32_t)gpubox_ceil_div(sharp->height - 2 * MARGIN, cell);
    g_autofree Corner *found = gpubox_allocate_zeros(cells, sizeof *found, crew->error);
    if (!found || !gpubox_crew_run(crew, cells, 9 * (int64_t)cell * cell, 0, search_cells,
                                   &(Level){sharp, soft, size, cell, columns, found}))
        return FALSE;
    for (int32_t i = 0; i < cells && corners->count < MOST_CORNERS; i++) {
        if (found[i].size > 0)
            corners->at[corners->count++] = found[i];
    }
    return TRUE;
}

typedef struct {
    const GpuboxGray *from;
    GpuboxGray *to;
} Shrinking;

static void shrink_rows(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Shrinking *s = data;
    for (int32_t y = first; y < end; y++) {
        for (int32_t x = 0; x < s->to->width; x++)
            gpubox_gray_row(s->to, y)[x] =
                gpubox_gray_sample(s->from, (x + 0.5) * G_SQRT2 - 0.5, (y + 0.5) * G_SQRT2 - 0.5);
    }
}

static GpuboxGray *shrink_half_an_octave(const GpuboxCrew *crew, const GpuboxGray *gray)
{
    g_autofree GpuboxGray *small = gpubox_gray_new_unset(crew, (int32_t)(gray->width / G_SQRT2),
                                                         (int32_t)(gray->height / G_SQRT2));
    return small && gpubox_crew_run(crew, small->height, 4 * (int64_t)small->width, 0, shrink_rows,
                                    &(Shrinking){gray, small})
               ? g_steal_pointer(&small)
               : NULL;
}

static Corners *find_corners(const GpuboxCrew *crew, const GpuboxGray *gray)
{
    const int32_t factor = (int32_t)gpubox_ceil_div(MAX(gray->width, gray->height), LARGEST);
    g_autofree GpuboxGray *level = gpubox_gray_shrink(crew, gray, factor);
    g_autofree Corners *corners =
        level ? gpubox_allocate_zeros(1, sizeof *corners, crew->error) : NULL;
    for (int i = 0; corners && MIN(level->width, level->height) >= SMALLEST; i++) {
        g_autofree GpuboxGray *sharp = gpubox_gray_blur(crew, level, 0.9);
        g_autofree GpuboxGray *soft = gpubox_gray_blur(crew, sharp, 1.3);
        if (!soft || !add_level(crew, sharp, soft, factor * pow(G_SQRT2, i), corners))
            return NULL;
        g_free(level);
        if (!(level = shrink_half_an_octave(crew, sharp)))
            return NULL;
    }
    return g_steal_pointer(&corners);
}

/* ---- Pairs ---- */

typedef struct {
    const Corner *from, *to;
    float ratio;
} Pair;

typedef struct {
    const Corners *from, *to;
    Pair *pairs;
} Pairing;

static float measure_distance(const Corner *a, const Corner *b)
{
    float sums[SIDE] = {0}, sum = 0;
    for (int i = 0; i < SIDE * SIDE; i += SIDE) {
        for (int j = 0; j < SIDE; j++)
            sums[j] += a->patch[i + j] * b->patch[i + j];
    }
    for (int j = 0; j < SIDE; j++)
        sum += sums[j];
    return 1.001f - sum;
}

static void pair_up(const void *data, int32_t first, int32_t end, float *distances)
{
    const Pairing *p = data;
    for (int32_t i = first; i < end; i++) {
        int best = 0;
        for (int j = 0; j < p->to->count; j++) {
            distances[j] = measure_distance(&p->from->at[i], &p->to->at[j]);
            best = distances[j] < distances[best] ? j : best;
        }
        const Corner *to = &p->to->at[best];
        float rival = 2;
        for (int j = 0; j < p->to->count; j++) {
            const double *at = p->to->at[j].at;
            if (distances[j] < rival &&
                gpubox_hypot(at[0] - to->at[0], at[1] - to->at[1]) > 5 * to->size)
                rival = distances[j];
        }
        p->pairs[i] = (Pair){&p->from->at[i], to, distances[best] / rival};
    }
}

static int most_distinct_first(const void *first, const void *second)
{
    const Pair *a = first, *b = second;
    return a->ratio != b->ratio ? (a->ratio > b->ratio) - (a->ratio < b->ratio)
                                : (a->from > b->from) - (a->from < b->from);
}

/* The turn, scale and shift that two pairs imply; FALSE if their corners' sizes deny it. */
static gboolean span(const Pair *a, const Pair *b, GpuboxMatrix *matrix)
{
    const double ux = b->from->at[0] - a->from->at[0], uy = b->from->at[1] - a->from->at[1];
    const double vx = b->to->at[0] - a->to->at[0], vy = b->to->at[1] - a->to->at[1];
    const double square = ux * ux + uy * uy;
    if (square < 100 * a->from->size * b->from->size)
        return FALSE;
    const double c = (ux * vx + uy * vy) / square, s = (ux * vy - uy * vx) / square;
    *matrix = (GpuboxMatrix){{{c, -s, a->to->at[0] - c * a->from->at[0] + s * a->from->at[1]},
                              {s, c, a->to->at[1] - s * a->from->at[0] - c * a->from->at[1]},
                              {0, 0, 1}}};
    const double surprise = gpubox_hypot(c, s) * a->from->size / a->to->size;
    return surprise > 0.6 && surprise < 1.6;
}

static GpuboxMotion agree(const Pair *pairs, int count, double tolerance)
{
    GpuboxMotion best = {0};
    for (int i = 0; i < MIN(count, PAIRS_TO_TRY); i++) {
        for (int j = 0; j < i; j++) {
            GpuboxMotion motion = {0};
            if (!span(&pairs[i], &pairs[j], &motion.matrix))
                continue;
            for (const Pair *pair = pairs; pair < pairs + count; pair++) {
                double at[] = {pair->from->at[0], pair->from->at[1]};
                gpubox_matrix_apply(&motion.matrix, at);
                motion.inliers +=
                    fabs(at[0] - pair->to->at[0]) + fabs(at[1] - pair->to->at[1]) < 2 * tolerance;
            }
            best = motion.inliers > best.inliers ? motion : best;
        }
    }
    if (best.inliers < LEAST_AGREEING)
        return (GpuboxMotion){0};
    GpuboxMatch matches[MOST_PAIRS];
    for (int i = 0; i < count; i++)
        matches[i] = (GpuboxMatch){{pairs[i].from->at[0], pairs[i].from->at[1]},
                                   {pairs[i].to->at[0], pairs[i].to->at[1]},
                                   {1, 0, 1},
                                   0};
    return gpubox_motion_fit(best.inliers < 20 ? GPUBOX_MOTION_SIMILAR : GPUBOX_MOTION_AUTO,
                             best.matrix, matches, count, tolerance / 2);
}

gboolean gpubox_corners_guess(const GpuboxCrew *crew, const GpuboxGray *reference,
                              const GpuboxGray *moving, GpuboxMotion *guess)
{
    *guess = (GpuboxMotion){0};
    g_autofree Corners *from = find_corners(crew, reference);
    g_autofree Corners *to = from ? find_corners(crew, moving) : NULL;
    g_autofree Pair *pairs =
        to ? gpubox_allocate_zeros(from->count, sizeof *pairs, crew->error) : NULL;
    if (!pairs || to->count == 0)
        return pairs != NULL;
    const Pairing pairing = {from, to, pairs};
    if (!gpubox_crew_run(crew, from->count, 4 * (int64_t)to->count, to->count, pair_up, &pairing))
        return FALSE;
    qsort(pairs, from->count, sizeof *pairs, most_distinct_first);
    int count = 0;
    while (count < MIN(from->count, MOST_PAIRS) && pairs[count].ratio < DISTINCT)
        count++;
    *guess = agree(pairs, count, MAX(gpubox_hypot(moving->width, moving->height) / 100, 2));
    return TRUE;
}
