/* Gauss-Newton steps with Tukey's weights, in coordinates about the matches' centre. */
#include "filters/register/motion.h"

#include "base/hypot.h"
#include "plan/gray.h"

enum { MOST = 8, ROUNDS = 12, FREE_ROUNDS = 3 };

static const int freedoms[] = {[GPUBOX_MOTION_SHIFT] = 2,
                               [GPUBOX_MOTION_RIGID] = 3,
                               [GPUBOX_MOTION_SIMILAR] = 4,
                               [GPUBOX_MOTION_AFFINE] = 6,
                               [GPUBOX_MOTION_PERSPECTIVE] = MOST};

/* In pixels: no match is surer than this, and models that differ by less than that are one. */
static const double LEAST_SCATTER = 0.01, SAME = 0.012;
/* Misses count up to this many times the median. */
static const double CUTOFF = 5;

typedef struct {
    GpuboxMatch *matches;
    int count;
    double centre[2], radius;
} Problem;

/* The values are where the centre goes, and then displacements at the radius. */
static GpuboxMatrix build(const Problem *p, GpuboxMotionModel model, const double *v)
{
    const double r = p->radius;
    GpuboxMatrix m = GPUBOX_IDENTITY;
    if (model == GPUBOX_MOTION_RIGID)
        m = (GpuboxMatrix){
            {{cos(v[2] / r), -sin(v[2] / r), 0}, {sin(v[2] / r), cos(v[2] / r), 0}, {0, 0, 1}}};
    else if (model == GPUBOX_MOTION_SIMILAR)
        m = (GpuboxMatrix){{{v[3] / r, -v[2] / r, 0}, {v[2] / r, v[3] / r, 0}, {0, 0, 1}}};
    else if (model >= GPUBOX_MOTION_AFFINE)
        m = (GpuboxMatrix){
            {{v[3] / r, v[4] / r, 0}, {v[2] / r, v[5] / r, 0}, {v[6] / r / r, v[7] / r / r, 1}}};
    return gpubox_matrix_chain(
        gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, -p->centre[0], -p->centre[1]), m),
        gpubox_matrix_scaling(1, 1, v[0], v[1]));
}

static void take_apart(const Problem *p, GpuboxMotionModel model, GpuboxMatrix matrix, double *v)
{
    double at[] = {p->centre[0], p->centre[1]};
    gpubox_matrix_apply(&matrix, at);
    const GpuboxMatrix m = gpubox_matrix_chain(
        gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, p->centre[0], p->centre[1]), matrix),
        gpubox_matrix_scaling(1, 1, -at[0], -at[1]));
    const double r = p->radius / m.m[2][2];
    const double all[MOST] = {at[0],
                              at[1],
                              m.m[1][0] * r,
                              m.m[0][0] * r,
                              m.m[0][1] * r,
                              m.m[1][1] * r,
                              m.m[2][0] * r * p->radius,
                              m.m[2][1] * r * p->radius};
    for (int i = 0; i < MOST; i++)
        v[i] = i < freedoms[model] ? all[i] : 0;
    if (model == GPUBOX_MOTION_RIGID)
        v[2] = atan2(all[2], all[3]) * p->radius;
}

static void measure_miss(const GpuboxMatrix *matrix, const GpuboxMatch *match, double *miss)
{
    miss[0] = match->from[0], miss[1] = match->from[1];
    gpubox_matrix_apply(matrix, miss);
    miss[0] -= match->to[0], miss[1] -= match->to[1];
}

static double product(const GpuboxMatch *match, const double *a, const double *b)
{
    const double *s = match->sureness;
    return a[0] * b[0] * s[0] + (a[0] * b[1] + a[1] * b[0]) * s[1] + a[1] * b[1] * s[2];
}

/* Misses beyond `least` and `most` bound the cutoff. */
static void reweigh(const Problem *p, GpuboxMotion *motion, double least, double most)
{
    float misses[GPUBOX_MAX_MATCHES], near[GPUBOX_MAX_MATCHES];
    size_t count = 0;
    for (int i = 0; i < p->count; i++) {
        double miss[2];
        measure_miss(&motion->matrix, &p->matches[i], miss);
        misses[i] = (float)sqrt(fabs(product(&p->matches[i], miss, miss)));
        if (misses[i] < most)
            near[count++] = misses[i];
    }
    motion->scatter = count ? MAX(gpubox_floats_quantile(near, count, 0.5), LEAST_SCATTER) : most;
    const double cutoff = CLAMP(CUTOFF * motion->scatter, least, most);
    motion->inliers = (int)count;
    for (int i = 0; i < p->count; i++)
        p->matches[i].weight = misses[i] < cutoff ? pow(1 - pow(misses[i] / cutoff, 2), 2) : 0;
}

/* The last column is the right side, and becomes the solution. The matrix is positive definite. */
static void solve(double system[MOST][MOST + 1], int n)
{
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++) {
            const double factor = j == i ? 0 : system[j][i] / system[i][i];
            for (int k = i; k <= MOST; k++)
                system[j][k] -= factor * system[i][k];
        }
    }
    for (int i = 0; i < n; i++)
        system[i][MOST] /= system[i][i];
}

static void improve(const Problem *p, GpuboxMotionModel model, double *v)
{
    /* The damping holds what the matches leave open, such as a shift along stripes. */
    static const double NUDGE = 1e-3, DAMPING = 1e-3;
    const int n = freedoms[model];
    const GpuboxMatrix matrix = build(p, model, v);
    GpuboxMatrix nudged[MOST];
    double system[MOST][MOST + 1] = {{0}};
    for (int i = 0; i < n; i++) {
        double other[MOST];
        memcpy(other, v, sizeof other);
        other[i] += NUDGE;
        nudged[i] = build(p, model, other);
        system[i][i] = DAMPING;
    }
    for (const GpuboxMatch *match = p->matches; match < p->matches + p->count; match++) {
        if (match->weight == 0)
            continue;
        double miss[2], slopes[MOST][2];
        measure_miss(&matrix, match, miss);
        for (int i = 0; i < n; i++) {
            measure_miss(&nudged[i], match, slopes[i]);
            for (int axis = 0; axis < 2; axis++)
                slopes[i][axis] = (slopes[i][axis] - miss[axis]) / NUDGE;
        }
        for (int i = 0; i < n; i++) {
            system[i][MOST] += match->weight * product(match, slopes[i], miss);
            for (int j = 0; j <= i; j++)
                system[i][j] += match->weight * product(match, slopes[i], slopes[j]);
        }
    }
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < i; j++)
            system[j][i] = system[i][j];
    }
    solve(system, n);
    for (int i = 0; i < n; i++)
        v[i] -= system[i][MOST];
}

/* With a tolerance of 0, the matches keep their weights. */
static GpuboxMotion fit(const Problem *p, GpuboxMotionModel model, GpuboxMotion motion,
                        double tolerance)
{
    double v[MOST];
    take_apart(p, model, motion.matrix, v);
    motion.model = model;
    for (int round = 0; round < (tolerance > 0 ? ROUNDS : FREE_ROUNDS); round++) {
        const double wide = tolerance * pow(2, MAX(FREE_ROUNDS - round, 0));
        if (tolerance > 0)
            reweigh(p, &motion, round == 0 ? wide : 0, wide);
        improve(p, model, v);
        motion.matrix = build(p, model, v);
    }
    return motion;
}

/* The root of the mean square, over the inliers. */
static double measure_gap(const Problem *p, const GpuboxMatrix *a, const GpuboxMatrix *b)
{
    double sum = 0, weights = 1e-9;
    for (const GpuboxMatch *match = p->matches; match < p->matches + p->count; match++) {
        double first[2], second[2];
        measure_miss(a, match, first);
        measure_miss(b, match, second);
        const double gap[] = {first[0] - second[0], first[1] - second[1]};
        sum += match->weight > 0 ? match->weight * product(match, gap, gap) : 0;
        weights += match->weight;
    }
    return sqrt(fabs(sum) / weights);
}

GpuboxMotion gpubox_motion_fit(GpuboxMotionModel model, GpuboxMatrix start, GpuboxMatch *matches,
                               int count, double tolerance)
{
    Problem p = {matches, count, {0, 0}, 1};
    for (int i = 0; i < 2 * count; i++)
        p.centre[i % 2] += matches[i / 2].from[i % 2] / count;
    for (int i = 0; i < count; i++)
        p.radius = MAX(p.radius, gpubox_hypot(matches[i].from[0] - p.centre[0],
                                              matches[i].from[1] - p.centre[1]));

    /* The freest model that the matches can bear tells which of them belong together. */
    const GpuboxMotionModel freest =
        count >= 3 * MOST ? GPUBOX_MOTION_PERSPECTIVE : GPUBOX_MOTION_SIMILAR;
    const GpuboxMotion best =
        fit(&p, MAX(freest, model), (GpuboxMotion){.matrix = start}, tolerance);
    if (model != GPUBOX_MOTION_AUTO)
        return fit(&p, model, best, 0);
    const double chance = 2 * best.scatter * sqrt((double)MOST / MAX(best.inliers, 1));
    for (GpuboxMotionModel simple = GPUBOX_MOTION_SHIFT; simple < freest; simple++) {
        const GpuboxMotion motion = fit(&p, simple, best, 0);
        if (measure_gap(&p, &motion.matrix, &best.matrix) <= MAX(SAME, chance))
            return motion;
    }
    return best;
}

GpuboxMatrix gpubox_motion_from_level(int level)
{
    const double size = ldexp(1, level);
    return gpubox_matrix_scaling(size, size, (size - 1) / 2, (size - 1) / 2);
}
