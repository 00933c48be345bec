#include "thirion.h"

#include <glib.h>
#include <math.h>

static int count_points(const Thirion *t)
{
    return t->size[0] * t->size[1] * t->size[2];
}

static int stride_of(const Thirion *t, int axis)
{
    return axis == 0 ? 1 : axis == 1 ? t->size[0] : t->size[0] * t->size[1];
}

static int coordinate(const Thirion *t, int point, int axis)
{
    return point / stride_of(t, axis) % t->size[axis];
}

/* exp(-x) times the modified Bessel function of order n, by its series. */
static double bessel(int n, double x)
{
    double sum = 0;
    for (int k = 0; k < 100; k++)
        sum += exp((2 * k + n) * log(x / 2) - lgamma(k + 1) - lgamma(k + n + 1) - x);
    return sum;
}

static void smooth(const Thirion *t, double *field, double sigma)
{
    if (sigma == 0)
        return;
    double weights[32] = {bessel(0, sigma * sigma)}, total = weights[0];
    int radius = 0;
    while (radius == 0 || total < 0.9) {
        radius++;
        weights[radius] = bessel(radius, sigma * sigma);
        total += 2 * weights[radius];
    }
    const int count = count_points(t) * t->axes;
    for (int axis = 0; axis < t->axes; axis++) {
        g_autofree double *old = g_memdup2(field, count * sizeof *field);
        for (int i = 0; i < count; i++) {
            const int at = coordinate(t, i / t->axes, axis);
            field[i] = 0;
            for (int k = -radius; k <= radius; k++) {
                const int steps = CLAMP(at + k, 0, t->size[axis] - 1) - at;
                field[i] += weights[ABS(k)] / total * old[i + steps * stride_of(t, axis) * t->axes];
            }
        }
    }
}

/* NaN outside. */
static double sample_moving(const Thirion *t, int point, const double *shift)
{
    double sum = 0;
    for (int corner = 0; corner < 1 << t->axes; corner++) {
        double weight = 1;
        int index = 0;
        for (int axis = 0; axis < t->axes; axis++) {
            const double place = coordinate(t, point, axis) + shift[axis];
            if (place < -0.5 || place >= t->size[axis] - 0.5)
                return NAN;
            const int pixel = (int)floor(place) + (corner >> axis & 1);
            weight *= 1 - fabs(place - pixel);
            index += CLAMP(pixel, 0, t->size[axis] - 1) * stride_of(t, axis);
        }
        sum += weight * t->moving[index];
    }
    return sum;
}

static void find_force(const Thirion *t, int point, const double *shift, double *force)
{
    const double difference = t->fixed[point] - sample_moving(t, point, shift);
    double denominator = difference * difference;
    for (int axis = 0; axis < t->axes; axis++) {
        const int at = coordinate(t, point, axis), stride = stride_of(t, axis);
        const gboolean inner = at > 0 && at < t->size[axis] - 1;
        force[axis] = inner ? (t->fixed[point + stride] - t->fixed[point - stride]) / 2 : 0;
        denominator += force[axis] * force[axis];
    }
    const gboolean acts = fabs(difference) >= 0.001 && denominator >= 1e-9;
    for (int axis = 0; axis < t->axes; axis++)
        force[axis] = acts ? force[axis] * difference / denominator : 0;
}

double *thirion_register(const Thirion *problem)
{
    const int count = count_points(problem) * problem->axes;
    double *field = g_new0(double, count);
    g_autofree double *update = g_new0(double, count);
    for (int iteration = 0; iteration < problem->iterations; iteration++) {
        smooth(problem, field, problem->sigma);
        for (int i = 0; i < count; i += problem->axes)
            find_force(problem, i / problem->axes, field + i, update + i);
        smooth(problem, update, problem->update_sigma);
        for (int i = 0; i < count; i++)
            field[i] += update[i];
    }
    return field;
}
