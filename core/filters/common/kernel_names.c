/* ImageMagick's named kernels, with its defaults and its ways of rounding a radius. */
#include <math.h>

#include "base/text.h"
#include "filters/common/kernel.h"

#define REFUSE(...) (gpubox_fail(error, GPUBOX_ERROR_CHAIN, __VA_ARGS__), NULL)

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared here */
#define FOR_EACH_CELL(grid, cell, u, v)                                                            \
    for (int v = 0; (grid) && v < (grid)->size[1]; v++)                                            \
        for (int u = 0; u < (grid)->size[0]; u++)                                                  \
            for (double *cell = &(grid)->cells[v * (grid)->size[0] + u]; cell; cell = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef GpuboxKernelGrid *(*Maker)(const GpuboxArguments *a, int variant, GError **error);

/* ---- Shapes ---- */

enum { SQUARE, DIAMOND, OCTAGON, PLUS, CROSS };

static GpuboxKernelGrid *make_polygon(const GpuboxArguments *a, int shape, GError **error)
{
    const double radius = a->values[0] >= 1 ? floor(a->values[0]) : shape <= DIAMOND ? 1 : 2;
    GpuboxKernelGrid *grid = gpubox_grid_new(2 * radius + 1, 2 * radius + 1, error);
    FOR_EACH_CELL(grid, cell, u, v)
    {
        const double x = fabs(u - radius), y = fabs(v - radius);
        const gboolean inside[] = {[SQUARE] = TRUE,
                                   [DIAMOND] = x + y <= radius,
                                   [OCTAGON] = x + y <= floor(1.5 * radius),
                                   [PLUS] = x * y == 0,
                                   [CROSS] = x == y};
        *cell = inside[shape] ? gpubox_arguments_get(a, 1, 1) : NAN;
    }
    return grid;
}

/* The cells whose squared distance is above `inner`, and at most `outer`. */
static GpuboxKernelGrid *make_round(double inner, double outer, double value, GError **error)
{
    const double radius = floor(sqrt(outer));
    GpuboxKernelGrid *grid = gpubox_grid_new(2 * radius + 1, 2 * radius + 1, error);
    FOR_EACH_CELL(grid, cell, u, v)
    {
        const double square = (u - radius) * (u - radius) + (v - radius) * (v - radius);
        *cell = square > inner && square <= outer ? value : NAN;
    }
    return grid;
}

static GpuboxKernelGrid *make_disk(const GpuboxArguments *a, int variant G_GNUC_UNUSED,
                                   GError **error)
{
    const double radius = a->values[0];
    return make_round(-1, radius < 0.4 ? 18 : floor(radius * radius), gpubox_arguments_get(a, 1, 1),
                      error);
}

static GpuboxKernelGrid *make_ring(const GpuboxArguments *a, int variant G_GNUC_UNUSED,
                                   GError **error)
{
    const double inner = MIN(a->values[0], a->values[1]), outer = MAX(a->values[0], a->values[1]);
    return make_round(outer < 1 ? 7 : floor(inner * inner), outer < 1 ? 11 : floor(outer * outer),
                      gpubox_arguments_get(a, 2, 1), error);
}

static GpuboxKernelGrid *make_rectangle(const GpuboxArguments *a, int variant G_GNUC_UNUSED,
                                        GError **error)
{
    const double typed = gpubox_arguments_get(a, 0, a->values[1]), width = typed < 1 ? 3 : typed;
    g_autofree GpuboxKernelGrid *grid =
        gpubox_grid_new(width, a->values[1] < 1 ? width : a->values[1], error);
    FOR_EACH_CELL(grid, cell, u, v)
    *cell = 1;
    for (int axis = 0; grid && axis < 2; axis++) {
        const double origin = gpubox_arguments_get(a, 2 + axis, grid->origin[axis]);
        if (origin < 0 || origin >= grid->size[axis])
            return REFUSE(_("a kernel's origin must lie inside it"));
        grid->origin[axis] = (int32_t)origin;
    }
    return g_steal_pointer(&grid);
}

/* ---- Weights ---- */

static double bell(double square, double sigma)
{
    return sigma == 0 ? square == 0 : exp(-square / (2 * sigma * sigma));
}

/* To a sum of 1; or, `apart`, the positive weights to that and the negative ones to -1. */
static GpuboxKernelGrid *normalize(GpuboxKernelGrid *grid, gboolean apart)
{
    double sums[2] = {0};
    FOR_EACH_CELL(grid, cell, u, v)
    sums[apart && *cell < 0] += *cell;
    FOR_EACH_CELL(grid, cell, u, v)
    *cell = *cell == 0 ? 0 : *cell / (apart ? fabs(sums[*cell < 0]) : sums[0]);
    return grid;
}

static double width_for(double radius, double sigma, int axes)
{
    return gpubox_arguments_width(radius >= 1 ? floor(radius) : radius, sigma, axes);
}

enum { GAUSSIAN, DIFFERENCE, LAPLACIAN, SHARPEN };

static GpuboxKernelGrid *make_bell(const GpuboxArguments *a, int kind, GError **error)
{
    const double sigma = fabs(a->values[1]), other = kind == DIFFERENCE ? fabs(a->values[2]) : 0;
    const double width = kind == SHARPEN ? gpubox_arguments_width(a->values[0], sigma, 2)
                                         : width_for(a->values[0], MAX(sigma, other), 2);
    GpuboxKernelGrid *grid = gpubox_grid_new(width, width, error);
    double total = 0;
    FOR_EACH_CELL(grid, cell, u, v)
    {
        const double square = pow(u - grid->origin[0], 2) + pow(v - grid->origin[1], 2);
        total += *cell = bell(square, sigma);
        if (kind == LAPLACIAN && sigma != 0)
            *cell *= 1 - square / (2 * sigma * sigma);
        if (kind == DIFFERENCE)
            *cell = *cell / (sigma != 0 ? 2 * G_PI * sigma * sigma : 1) -
                    bell(square, other) / (other != 0 ? 2 * G_PI * other * other : 1);
    }
    if (grid && kind == SHARPEN)
        grid->cells[gpubox_grid_count(grid) / 2] = -2 * total;
    return normalize(grid, kind == DIFFERENCE || kind == LAPLACIAN);
}

/* The number of quarter turns, from 0 to 3; or -1 for another angle. */
static int count_quarters(double degrees, GError **error)
{
    if (fmod(degrees, 90) == 0)
        return (int)fmod(fmod(degrees, 360) + 360, 360) / 90;
    gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("a kernel turns only by multiples of 90 degrees"));
    return -1;
}

/* Each weight is the bell's mean at three places in the pixel. */
static GpuboxKernelGrid *make_blur(const GpuboxArguments *a, int variant G_GNUC_UNUSED,
                                   GError **error)
{
    const int quarters = count_quarters(a->values[2], error);
    if (quarters < 0)
        return NULL;
    const double length = width_for(a->values[0], a->values[1], 1);
    GpuboxKernelGrid *grid =
        gpubox_grid_new(quarters % 2 ? 1 : length, quarters % 2 ? length : 1, error);
    FOR_EACH_CELL(grid, cell, u, v)
    {
        for (int third = -1; third <= 1; third++)
            *cell += bell(pow(u + v - (length - 1) / 2 + third / 3.0, 2), a->values[1]);
    }
    return normalize(grid, FALSE);
}

/* A gradient whose middle row has the weight `middle`. */
static GpuboxKernelGrid *make_gradient(const GpuboxArguments *a, int middle, GError **error)
{
    const int quarters = count_quarters(a->values[0], error);
    GpuboxKernelGrid *grid = quarters < 0 ? NULL : gpubox_grid_new(3, 3, error);
    FOR_EACH_CELL(grid, cell, u, v)
    {
        const int along = quarters % 2 ? v : u, beside = quarters % 2 ? u : v;
        *cell = (quarters < 2 ? 1 - along : along - 1) * (beside == 1 ? middle : 1);
    }
    return grid;
}

static GpuboxKernelGrid *make_laplacian(const GpuboxArguments *a, int variant G_GNUC_UNUSED,
                                        GError **error)
{
    static const double types[][3] = {{8, -1, -1}, {4, -1, 0}, {4, 1, -2}, {4, -2, 1}};
    const double type = a->values[0];
    if (type != 0 && type != 1 && type != 2 && type != 3)
        return REFUSE(_("Laplacian has the types 0 to 3; for a wider one, use LoG"));
    GpuboxKernelGrid *grid = gpubox_grid_new(3, 3, error);
    FOR_EACH_CELL(grid, cell, u, v)
    *cell = types[(int)type][(u != 1) + (v != 1)];
    return grid;
}

static GpuboxKernelGrid *make_unity(const GpuboxArguments *a, int variant G_GNUC_UNUSED,
                                    GError **error)
{
    return make_round(-1, 0, gpubox_arguments_get(a, 0, 1), error);
}

GpuboxKernelGrid *gpubox_grid_from_name(const char *name, const GpuboxArguments *arguments,
                                        GError **error)
{
    static const struct {
        const char *name;
        Maker make;
        int variant;
    } named[] = {
        {"Disk", make_disk, 0},
        {"Square", make_polygon, SQUARE},
        {"Diamond", make_polygon, DIAMOND},
        {"Octagon", make_polygon, OCTAGON},
        {"Plus", make_polygon, PLUS},
        {"Cross", make_polygon, CROSS},
        {"Ring", make_ring, 0},
        {"Rectangle", make_rectangle, 0},
        {"Unity", make_unity, 0},
        {"Gaussian", make_bell, GAUSSIAN},
        {"Blur", make_blur, 0},
        {"Sharpen", make_bell, SHARPEN},
        {"DoG", make_bell, DIFFERENCE},
        {"LoG", make_bell, LAPLACIAN},
        {"Sobel", make_gradient, 2},
        {"Prewitt", make_gradient, 1},
        {"Laplacian", make_laplacian, 0},
    };
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (gpubox_name_equal(name, named[i].name))
            return named[i].make(arguments, named[i].variant, error);
        g_ptr_array_add(names, (void *)named[i].name);
    }
    g_autofree char *hint = gpubox_text_suggest(name, names);
    return REFUSE(_("no kernel has that name; %s"), hint);
}
