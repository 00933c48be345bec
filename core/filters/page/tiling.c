/* A light tile has all that a blank sheet has. But a sheet's sides end at its corners, and a tile's
 * are joints that it shares with its row. Sheets may be laid in rows too, and have writing. */
#include "filters/page/tiling.h"

#include "base/hypot.h"
#include "filters/resample/matrix.h"

/* As shares of a side: how far past the corner a joint is sought. It may first cross another. */
static const double FROM = 0.1, TO = 0.7;
/* A joint's least step, and how many times that of the lines beside it, as in wood's grain. */
static const float JOINT = 0.03f, CLEARER = 3;
/* A mark is so much darker than the paper, and so many times the depth of its grain more. The last
 * is the least share of a written sheet that has marks. */
static const float MARK = 0.1f, GRAINS = 2.5f, WRITTEN = 0.004f;

typedef enum { END_UNSEEN, END_STOPS, END_GOES_ON } End;

/* Follows the side from `back` through `corner`. */
static End follow_end(const GpuboxGray *logs, const double *back, const double *corner)
{
    /* In pixels: the lines to each side, how far a joint may stray, and its least length. */
    enum { STATIONS = 15, BESIDE = 12, STRAY = 2, SHORTEST = 10 };
    const double length = gpubox_hypot(corner[0] - back[0], corner[1] - back[1]),
                 dx = (corner[0] - back[0]) / length, dy = (corner[1] - back[1]) / length;
    const double from = FROM * length;
    int seen = 0;
    while (from + seen < TO * length &&
           gpubox_gray_holds(logs, corner[0] + (from + seen) * dx, corner[1] + (from + seen) * dy))
        seen++;
    if (seen < SHORTEST)
        return END_UNSEEN;
    float lines[2 * BESIDE + 1], joint = 0;
    for (int i = -BESIDE; i <= BESIDE; i++) {
        float steps[STATIONS];
        for (int k = 0; k < STATIONS; k++) {
            const double along = from + (double)seen * k / STATIONS,
                         x = corner[0] + along * dx - i * dy, y = corner[1] + along * dy + i * dx;
            steps[k] =
                gpubox_gray_sample(logs, x - dy, y + dx) - gpubox_gray_sample(logs, x + dy, y - dx);
        }
        lines[i + BESIDE] = fabsf(gpubox_floats_quantile(steps, STATIONS, 0.5));
        joint = ABS(i) <= STRAY ? MAX(joint, lines[i + BESIDE]) : joint;
    }
    const float beside = gpubox_floats_quantile(lines, G_N_ELEMENTS(lines), 0.4);
    return joint > MAX(JOINT, CLEARER * beside) ? END_GOES_ON : END_STOPS;
}

/* Two ends may lie along a table's edge, or go on into a notebook's facing page. */
static gboolean are_joints(int going_on, int stopping)
{
    return going_on >= 3 && going_on > 3 * stopping;
}

/* In a row that is laid like bricks, only two opposite sides go on. */
gboolean gpubox_tiling_holds(const GpuboxGray *logs, const double (*corners)[2])
{
    int ends[2][END_GOES_ON + 1] = {0};
    for (int i = 0; i < 4; i++) {
        ends[i % 2][follow_end(logs, corners[i], corners[(i + 1) % 4])]++;
        ends[i % 2][follow_end(logs, corners[(i + 1) % 4], corners[i])]++;
    }
    return are_joints(ends[0][END_GOES_ON], ends[0][END_STOPS]) ||
           are_joints(ends[1][END_GOES_ON], ends[1][END_STOPS]) ||
           are_joints(ends[0][END_GOES_ON] + ends[1][END_GOES_ON],
                      ends[0][END_STOPS] + ends[1][END_STOPS]);
}

enum { GRID = 96 };

/* For the points of a grid inside the outline: their depths, as shares of the faintest mark's. */
static void measure_marks(const GpuboxGray *logs, const GpuboxGray *closed,
                          const double (*corners)[2], float (*depths)[GRID])
{
    enum { MARGIN = 4 };
    const GpuboxMatrix onto = gpubox_matrix_onto(corners);
    float diagonal[GRID];
    for (int y = 0; y < GRID; y++) {
        for (int x = 0; x < GRID; x++) {
            double at[] = {(x + MARGIN + 0.5) / (GRID + 2 * MARGIN),
                           (y + MARGIN + 0.5) / (GRID + 2 * MARGIN)};
            gpubox_matrix_apply(&onto, at);
            depths[y][x] =
                gpubox_gray_sample(closed, at[0], at[1]) - gpubox_gray_sample(logs, at[0], at[1]);
        }
        diagonal[y] = depths[y][y];
    }
    const float least = MARK + GRAINS * MAX(gpubox_floats_quantile(diagonal, GRID, 0.25), 0);
    for (int i = 0; i < GRID * GRID; i++)
        depths[i / GRID][i % GRID] /= least;
}

/* Joints run from side to side, so their rows or columns are at least faintly marked throughout. */
static gboolean is_by_joint(const int *counts, int line)
{
    return MAX(counts[line], MAX(counts[MAX(line - 1, 0)], counts[MIN(line + 1, GRID - 1)])) >
           0.9 * GRID;
}

gboolean gpubox_tiling_is_written(const GpuboxGray *logs, const GpuboxGray *closed,
                                  const double (*corners)[2])
{
    float depths[GRID][GRID];
    measure_marks(logs, closed, corners, depths);
    int rows[GRID] = {0}, columns[GRID] = {0}, marks = 0;
    for (int y = 0; y < GRID; y++) {
        for (int x = 0; x < GRID; x++)
            rows[y] += depths[y][x] > 0.5f, columns[x] += depths[y][x] > 0.5f;
    }
    for (int y = 0; y < GRID; y++) {
        for (int x = 0; x < GRID; x++)
            marks += depths[y][x] > 1 && !is_by_joint(rows, y) && !is_by_joint(columns, x);
    }
    return (float)marks > WRITTEN * GRID * GRID;
}
