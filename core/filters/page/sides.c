/* A Hough transform in which each edge pixel votes only near its own direction. */
#include "filters/page/sides.h"

#include <stdlib.h>

#include "base/hypot.h"

enum {
    ANGLES = 180,
    ANGLE_SPREAD = 4,
    MIDDLE = GPUBOX_SIDE_STEPS / 2,
    PEAK_ANGLES = 4, /* a peak hides those this near */
    PEAK_CELLS = 4,
};

/* Slopes of the logarithm, for each pixel: the faintest edge, and one that counts in full. */
static const float FAINT = 0.008f, CLEAR = 0.04f;
/* The cosine within which an edge runs along a line. */
static const double ALONG = 0.93;

double gpubox_straights_cross(const GpuboxStraight *a, const GpuboxStraight *b, double *point)
{
    const double sine = a->normal[0] * b->normal[1] - a->normal[1] * b->normal[0];
    if (sine != 0) {
        point[0] = (a->distance * b->normal[1] - b->distance * a->normal[1]) / sine;
        point[1] = (b->distance * a->normal[0] - a->distance * b->normal[0]) / sine;
    }
    return sine;
}

void gpubox_straight_fit(GpuboxStraight *line, const double (*points)[2], size_t count, double band)
{
    const double nx = line->normal[0], ny = line->normal[1];
    double n = 0, t = 0, tt = 0, miss = 0, t_miss = 0;
    for (size_t i = 0; i < count; i++) {
        const double m = nx * points[i][0] + ny * points[i][1] - line->distance;
        const double at = gpubox_straight_place(line, points[i]);
        if (fabs(m) <= band)
            n++, t += at, tt += at * at, miss += m, t_miss += at * m;
    }
    if (n < 8 || tt - t * t / n <= n)
        return;
    const double slope = (t_miss - t * miss / n) / (tt - t * t / n),
                 length = gpubox_hypot(1, slope);
    *line = (GpuboxStraight){{(nx + slope * ny) / length, (ny - slope * nx) / length},
                             (line->distance + (miss - slope * t) / n) / length};
}

static void measure_slope(const GpuboxGray *gray, double x, double y, float *slope)
{
    slope[0] = (gpubox_gray_sample(gray, x + 1, y) - gpubox_gray_sample(gray, x - 1, y)) / 2;
    slope[1] = (gpubox_gray_sample(gray, x, y + 1) - gpubox_gray_sample(gray, x, y - 1)) / 2;
}

/* The edge pixels, and for each its slope. */
typedef struct {
    double (*points)[2];
    float (*slopes)[2];
    size_t count;
} Edges;

static void find_edges(const GpuboxGray *gray, Edges *edges)
{
    for (int32_t y = 1; y + 1 < gray->height; y++) {
        for (int32_t x = 1; x + 1 < gray->width; x++) {
            float *slope = edges->slopes[edges->count], ahead[2], behind[2];
            measure_slope(gray, x, y, slope);
            const float size = hypotf(slope[0], slope[1]);
            if (!(size >= FAINT))
                continue;
            const double dx = slope[0] / size, dy = slope[1] / size;
            measure_slope(gray, x + dx, y + dy, ahead);
            measure_slope(gray, x - dx, y - dy, behind);
            if (size < hypotf(ahead[0], ahead[1]) || size <= hypotf(behind[0], behind[1]))
                continue;
            edges->points[edges->count][0] = x;
            edges->points[edges->count++][1] = y;
        }
    }
}

static GpuboxStraight line_at(int angle, int cell)
{
    return (GpuboxStraight){{cos(angle * G_PI / ANGLES), sin(angle * G_PI / ANGLES)},
                            cell - MIDDLE};
}

static void vote(const Edges *edges, float sign, float (*votes)[GPUBOX_SIDE_STEPS])
{
    GpuboxStraight lines[ANGLES];
    for (int i = 0; i < ANGLES; i++)
        lines[i] = line_at(i, 0);
    for (size_t i = 0; i < edges->count; i++) {
        const float *slope = edges->slopes[i];
        const float weight = sign * MIN(hypotf(slope[0], slope[1]) / CLEAR, 1);
        const int own =
            (int)lround(atan2((double)slope[1], (double)slope[0]) * ANGLES / G_PI) + 2 * ANGLES;
        for (int angle = own - ANGLE_SPREAD; angle <= own + ANGLE_SPREAD; angle++) {
            const double *normal = lines[angle % ANGLES].normal;
            const int cell =
                (int)(MIDDLE + normal[0] * edges->points[i][0] + normal[1] * edges->points[i][1]);
            votes[angle % ANGLES][cell] += weight;
            votes[angle % ANGLES][cell + 1] += weight;
        }
    }
}

/* Takes the best line out of the votes, and returns how many it had. */
static float take_peak(float (*votes)[GPUBOX_SIDE_STEPS], GpuboxStraight *line)
{
    int angle = 0, cell = MIDDLE;
    float most = 0;
    for (int a = 0; a < ANGLES; a++) {
        for (int c = PEAK_CELLS; c < GPUBOX_SIDE_STEPS - PEAK_CELLS; c++) {
            if (votes[a][c] > most)
                most = votes[a][c], angle = a, cell = c;
        }
    }
    for (int a = angle - PEAK_ANGLES; a <= angle + PEAK_ANGLES; a++) {
        const int centre = a < 0 || a >= ANGLES ? 2 * MIDDLE - cell : cell;
        for (int c = centre - PEAK_CELLS; c <= centre + PEAK_CELLS; c++)
            votes[(a + ANGLES) % ANGLES][c] = 0;
    }
    *line = line_at(angle, cell);
    return most;
}

static void follow(const GpuboxGray *gray, GpuboxSide *side)
{
    const double nx = side->line.normal[0], ny = side->line.normal[1];
    for (int i = 1; i < GPUBOX_SIDE_STEPS; i++) {
        const double x = nx * side->line.distance - ny * (i - MIDDLE),
                     y = ny * side->line.distance + nx * (i - MIDDLE);
        double best = 0;
        for (int off = -1; off <= 1 && gpubox_gray_holds(gray, x, y); off++) {
            float slope[2];
            measure_slope(gray, x + 1.5 * off * nx, y + 1.5 * off * ny, slope);
            const double across = slope[0] * nx + slope[1] * ny;
            if (fabs(across) > fabs(best) && fabs(across) >= ALONG * hypotf(slope[0], slope[1]))
                best = across;
        }
        side->edges[0][i] = side->edges[0][i - 1] + (best >= FAINT);
        side->edges[1][i] = side->edges[1][i - 1] + (best <= -FAINT);
    }
}

double gpubox_side_count(const GpuboxSide *side, gboolean darker, double from, double to)
{
    const int a = (int)CLAMP(from + MIDDLE, 0, GPUBOX_SIDE_STEPS - 1),
              b = (int)CLAMP(to + MIDDLE, 0, GPUBOX_SIDE_STEPS - 1);
    return abs(side->edges[darker][b] - side->edges[darker][a]);
}

/* Fits the line to the edge pixels that run along it. They take their votes back, so that no line
 * is found twice. */
static void settle(Edges *edges, float (*votes)[GPUBOX_SIDE_STEPS], GpuboxStraight *line)
{
    size_t kept = edges->count;
    for (size_t i = 0; i < kept;) {
        const double x = edges->points[i][0], y = edges->points[i][1];
        const float dx = edges->slopes[i][0], dy = edges->slopes[i][1];
        if (fabs(x * line->normal[0] + y * line->normal[1] - line->distance) > 2.5 ||
            fabs(dx * line->normal[0] + dy * line->normal[1]) < ALONG * hypotf(dx, dy)) {
            i++;
            continue;
        }
        kept--;
        memcpy(edges->points[i], (double[]){edges->points[kept][0], edges->points[kept][1]},
               sizeof(double[2]));
        memcpy(edges->slopes[i], (float[]){edges->slopes[kept][0], edges->slopes[kept][1]},
               sizeof(float[2]));
        memcpy(edges->points[kept], (double[]){x, y}, sizeof(double[2]));
        memcpy(edges->slopes[kept], (float[]){dx, dy}, sizeof(float[2]));
    }
    const Edges own = {edges->points + kept, edges->slopes + kept, edges->count - kept};
    edges->count = kept;
    vote(&own, -1, votes);
    gpubox_straight_fit(line, (const double(*)[2])own.points, own.count, 2.5);
    gpubox_straight_fit(line, (const double(*)[2])own.points, own.count, 1.5);
}

GpuboxSides *gpubox_sides_find(const GpuboxCrew *crew, const GpuboxGray *gray)
{
    const size_t pixels = (size_t)gray->width * gray->height;
    g_autofree void *memory = gpubox_allocate_zeros(
        pixels * (sizeof(double[2]) + sizeof(float[2])) + sizeof(float[ANGLES][GPUBOX_SIDE_STEPS]),
        1, crew->error);
    GpuboxSides *sides = memory ? gpubox_allocate_zeros(1, sizeof *sides, crew->error) : NULL;
    if (!sides)
        return NULL;
    Edges edges = {.points = memory};
    edges.slopes = (void *)(edges.points + pixels);
    float(*votes)[GPUBOX_SIDE_STEPS] = (void *)(edges.slopes + pixels);
    find_edges(gray, &edges);
    vote(&edges, 1, votes);
    const float least = 0.08f * (float)MIN(gray->width, gray->height);
    while (sides->count < GPUBOX_MAX_SIDES &&
           take_peak(votes, &sides->at[sides->count].line) > least) {
        settle(&edges, votes, &sides->at[sides->count].line);
        follow(gray, &sides->at[sides->count++]);
    }
    return sides;
}
