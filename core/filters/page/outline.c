/* Once strokes are closed over, a word, a wall or a few tiles have four straight sides too. But a
 * sheet's rim is a single cut through even paper, all the way round. Each way in which an outline
 * falls short of that adds to the doubt, and the more that a crop would throw away, the less doubt
 * it may leave. */
#include "filters/page/outline.h"

#include "base/hypot.h"
#include "filters/resample/matrix.h"

/* In logarithms: the least step at the rim, the most that even paper varies, and how much darker
 * than at its rim paper may be. */
static const float STEP = 0.05f, EVEN = 0.06f, SHADE = 0.3f;
/* What each share adds to the doubt. */
static const double STEPLESS = 2.5, UNEVEN = 1, CROOKED = 1, COVERED = 0.4, OUTSHONE = 0.5;
/* The doubt allowed, to which the outline's share of the picture is added. A photographer aims at
 * the sheet, so one that misses the picture's centre must be nearly flawless. */
static const double ALLOWED = 0.5, ALLOWED_ASIDE = 0.15;

enum { STATIONS = 96, NEAR = 6, RIM = 4 * STATIONS, GRID = 32 };

typedef struct {
    float paper[RIM];                 /* just inside each station */
    double stepless, uneven, crooked; /* shares of the stations */
} Rim;

/* Returns the paper's light. */
static float cross_rim(const GpuboxGray *logs, const double *point, const double *inward, Rim *rim)
{
    /* In half pixels: the profile's reach, the edge's own width, and how far the edge may stray. */
    enum { REACH = 9, EDGE = 3, STRAY = 2 };
    float profile[2 * REACH + 1], *at = profile + REACH, paper = -INFINITY, outside = 0;
    for (int i = -REACH; i <= REACH; i++)
        at[i] =
            gpubox_gray_sample(logs, point[0] + i * inward[0] / 2, point[1] + i * inward[1] / 2);
    for (int i = EDGE; i < REACH; i++)
        paper = MAX(paper, at[i]), outside += at[-i] / (REACH - EDGE);
    int steepest = 0;
    for (int i = 1 - REACH; i < REACH; i++) {
        if (fabsf(at[i + 1] - at[i - 1]) > fabsf(at[steepest + 1] - at[steepest - 1]))
            steepest = i;
    }
    rim->stepless += (paper - outside < STEP) / (double)RIM;
    rim->crooked += (ABS(steepest) > STRAY) / (double)RIM;
    return paper;
}

static void follow_side(const GpuboxGray *logs, const double (*corners)[2], int side, Rim *rim)
{
    const double *from = corners[side], *to = corners[(side + 1) % 4];
    float *paper = rim->paper + side * STATIONS;
    const double dx = to[0] - from[0], dy = to[1] - from[1], length = gpubox_hypot(dx, dy);
    for (int i = 0; i < STATIONS; i++) {
        const double along = (i + 3.0) / (STATIONS + 5);
        paper[i] = cross_rim(logs, (double[]){from[0] + along * dx, from[1] + along * dy},
                             (double[]){-dy / length, dx / length}, rim);
    }
    /* A median follows a shadow's edge, and not a gap. */
    for (int i = 0; i < STATIONS; i++) {
        const int first = MAX(i - NEAR, 0), count = MIN(i + NEAR + 1, STATIONS) - first;
        float near[2 * NEAR + 1];
        memcpy(near, paper + first, count * sizeof *near);
        const float median = gpubox_floats_quantile(near, count, 0.5);
        rim->uneven += (fabsf(paper[i] - median) > EVEN) / (double)RIM;
    }
}

/* The share of the inside that is not plain paper. */
static double measure_cover(const GpuboxGray *closed, const GpuboxMatrix *onto, float dimmest)
{
    int covered = 0;
    for (int y = 0; y < GRID; y++) {
        for (int x = 0; x < GRID; x++) {
            double at[] = {(x + 1.0) / (GRID + 1), (y + 1.0) / (GRID + 1)};
            gpubox_matrix_apply(onto, at);
            float least = INFINITY, most = -INFINITY;
            for (int i = 0; i < 4; i++) {
                const float value =
                    gpubox_gray_sample(closed, at[0] + (i & 1 ? 2 : -2), at[1] + (i & 2 ? 2 : -2));
                least = MIN(least, value), most = MAX(most, value);
            }
            covered += most - least > EVEN || least < dimmest;
        }
    }
    return covered / (double)(GRID * GRID);
}

static gboolean is_inside(const GpuboxMatrix *back, double x, double y)
{
    double at[] = {x, y};
    gpubox_matrix_apply(back, at);
    return MAX(fabs(at[0] - 0.5), fabs(at[1] - 0.5)) <= 0.5;
}

gboolean gpubox_outline_is_sheet(const GpuboxGray *logs, const GpuboxGray *closed,
                                 const double (*corners)[2])
{
    Rim rim = {0};
    for (int i = 0; i < 4; i++)
        follow_side(logs, corners, i, &rim);
    const float paper = gpubox_floats_quantile(rim.paper, RIM, 0.5),
                shaded = gpubox_floats_quantile(rim.paper, RIM, 0.1);

    const GpuboxMatrix onto = gpubox_matrix_onto(corners), back = gpubox_matrix_invert(onto);
    double inside = 0, outside = 0, as_light = 0;
    for (int32_t y = 0; y < logs->height; y += 2) {
        for (int32_t x = 0; x < logs->width; x += 2) {
            if (is_inside(&back, x, y))
                inside++;
            else
                outside++, as_light += gpubox_gray_row(logs, y)[x] > paper - STEP;
        }
    }
    const double doubt = STEPLESS * rim.stepless + UNEVEN * rim.uneven + CROOKED * rim.crooked +
                         COVERED * measure_cover(closed, &onto, shaded - SHADE) +
                         OUTSHONE * as_light / MAX(outside, 1);
    const gboolean is_aimed_at = is_inside(&back, logs->width / 2.0, logs->height / 2.0);
    return doubt < (is_aimed_at ? ALLOWED : ALLOWED_ASIDE) + inside / (inside + outside);
}
