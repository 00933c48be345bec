#include "filters/resample/matrix.h"

#include <glib.h>

GpuboxMatrix gpubox_matrix_scaling(double scale_x, double scale_y, double shift_x, double shift_y)
{
    return (GpuboxMatrix){{{scale_x, 0, shift_x}, {0, scale_y, shift_y}, {0, 0, 1}}};
}

GpuboxMatrix gpubox_matrix_turning(double degrees)
{
    const double radians = fmod(degrees, 360) * (G_PI / 180);
    const gboolean is_quarter = fmod(degrees, 90) == 0;
    const double c = is_quarter ? round(cos(radians)) : cos(radians);
    const double s = is_quarter ? round(sin(radians)) : sin(radians);
    return (GpuboxMatrix){{{c, -s, 0}, {s, c, 0}, {0, 0, 1}}};
}

/* The third corner is the weighted sum of its neighbours less the first, which gives the last row.
 */
GpuboxMatrix gpubox_matrix_onto(const double points[4][2])
{
    const double *a = points[0], *b = points[1], *c = points[2], *d = points[3];
    const double bend[] = {a[0] - b[0] + c[0] - d[0], a[1] - b[1] + c[1] - d[1]};
    const double area = (b[0] - c[0]) * (d[1] - c[1]) - (b[1] - c[1]) * (d[0] - c[0]);
    const double g = (bend[0] * (d[1] - c[1]) - bend[1] * (d[0] - c[0])) / area;
    const double h = (bend[1] * (b[0] - c[0]) - bend[0] * (b[1] - c[1])) / area;
    return (GpuboxMatrix){{{b[0] - a[0] + g * b[0], d[0] - a[0] + h * d[0], a[0]},
                           {b[1] - a[1] + g * b[1], d[1] - a[1] + h * d[1], a[1]},
                           {g, h, 1}}};
}

GpuboxMatrix gpubox_matrix_chain(GpuboxMatrix first, GpuboxMatrix second)
{
    GpuboxMatrix both = {0};
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) {
            for (int k = 0; k < 3; k++)
                both.m[row][column] += second.m[row][k] * first.m[k][column];
        }
    }
    return both;
}

static double cofactor(const GpuboxMatrix *matrix, int row, int column)
{
    const double *next = matrix->m[(row + 1) % 3], *last = matrix->m[(row + 2) % 3];
    return next[(column + 1) % 3] * last[(column + 2) % 3] -
           next[(column + 2) % 3] * last[(column + 1) % 3];
}

GpuboxMatrix gpubox_matrix_invert(GpuboxMatrix matrix)
{
    double determinant = 0;
    for (int column = 0; column < 3; column++)
        determinant += matrix.m[0][column] * cofactor(&matrix, 0, column);
    GpuboxMatrix inverse;
    for (int i = 0; i < 3; i++) {
        for (int j = 0; j < 3; j++)
            inverse.m[j][i] = cofactor(&matrix, i, j) / determinant;
    }
    return inverse;
}

GpuboxMatrix gpubox_matrix_for_centres(GpuboxMatrix matrix)
{
    return gpubox_matrix_chain(gpubox_matrix_chain(gpubox_matrix_scaling(1, 1, 0.5, 0.5), matrix),
                               gpubox_matrix_scaling(1, 1, -0.5, -0.5));
}

GpuboxMap gpubox_matrix_to_map(const GpuboxMatrix *matrix)
{
    /* A bend this slight moves no pixel of any picture that fits in memory. */
    static const double FLAT = 1e-15;
    const double *w = matrix->m[2];
    const gboolean is_affine = fabs(w[0]) + fabs(w[1]) <= FLAT * fabs(w[2]);
    GpuboxMap map = {0};
    uint32_t fractions = 0;
    for (int i = 0; i < 3; i++) {
        const double scale = ldexp(is_affine ? 1 / w[2] : 1, GPUBOX_PLACE_BITS);
        map.u[i] = llround(matrix->m[0][i] * scale);
        map.v[i] = llround(matrix->m[1][i] * scale);
        map.w[i] = (float)w[i];
        fractions |= (uint32_t)(map.u[i] | map.v[i]);
    }
    map.kind = !is_affine  ? GPUBOX_MAP_PROJECTIVE
               : fractions ? GPUBOX_MAP_AFFINE
                           : GPUBOX_MAP_WHOLE;
    return map;
}
