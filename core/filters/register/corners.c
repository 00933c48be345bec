/* Corners at scales half an octave apart are described by the patch around them, turned to its own
 * slope (Brown, Szeliski and Winder, 2005). Two pairs of like corners give a motion, and the one
 * that most other pairs agree with is taken. */
#include "filters/register/corners.h"

#include <stdlib.h>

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

static void add_level(const GpuboxGray *sharp, const GpuboxGray *soft, double size,
                      Corners *corners)
{
    enum { MARGIN = 6 };
    const int32_t right = sharp->width - MARGIN, bottom = sharp->height - MARGIN;
    const int32_t cell = (int32_t)MAX(sqrt((double)sharp->width * sharp->height / CELLS), 8);
    for (int32_t top = MARGIN; top < bottom; top += cell) {
        for (int32_t left = MARGIN; left < right && corners->count < MOST_CORNERS; left += cell) {
            int32_t best[2] = {0};
            double most = 0;
            for (int32_t y = top; y < MIN(top + cell, bottom); y++) {
                for (int32_t x = left; x < MIN(left + cell, right); x++) {
                    const double strength = measure_corner(sharp, x, y);
                    if (strength > most)
                        most = strength, best[0] = x, best[1] = y;
                }
            }
            Corner *corner = &corners->at[corners->count];
            *corner = (Corner){.at = {(best[0] + 0.5) * size - 0.5, (best[1] + 0.5) * size - 0.5},
                               .size = size};
            corners->count += most > 0 && describe(soft, best[0], best[1], corner->patch);
        }
    }
}

static GpuboxGray *shrink_half_an_octave(const GpuboxCrew *crew, const GpuboxGray *gray)
{
    GpuboxGray *small =
        gpubox_gray_new(crew, (int32_t)(gray->width / G_SQRT2), (int32_t)(gray->height / G_SQRT2));
    for (int32_t y = 0; small && y < small->height; y++) {
        for (int32_t x = 0; x < small->width; x++)
            gpubox_gray_row(small, y)[x] =
                gpubox_gray_sample(gray, (x + 0.5) * G_SQRT2 - 0.5, (y + 0.5) * G_SQRT2 - 0.5);
    }
    return small;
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
        if (!soft)
            return NULL;
        add_level(sharp, soft, factor * pow(G_SQRT2, i), corners);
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
            if (distances[j] < rival && hypot(at[0] - to->at[0], at[1] - to->at[1]) > 5 * to->size)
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
    const double surprise = hypot(c, s) * a->from->size / a->to->size;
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
    *guess = agree(pairs, count, MAX(hypot(moving->width, moving->height) / 100, 2));
    return TRUE;
}
