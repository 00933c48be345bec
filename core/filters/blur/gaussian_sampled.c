/* A narrow Gaussian is one convolution. A wide one is multi-rate: decimate by 2 or 4 through a
 * narrow Gaussian, blur the coarse plane by what is left of the variance (in the same way), and
 * interpolate back through the narrow one. Each level has a sixteenth of the pixels of the one
 * above, so the cost does not grow with sigma. Coarse grids are anchored to the picture, so tiles
 * agree. */
#include "filters/blur/gaussian_sampled.h"

enum { LOBES = GPUBOX_FIR_LOBES, MAX_WEIGHTS = 2 * GPUBOX_FIR_MAX_RADIUS + 1 };

/* The narrow Gaussian's sigma, in steps. Wider would lose more to its cut at LOBES / 2 steps,
 * and narrower would alias more. */
static const double NARROW = 0.9;
/* The least sigma, in steps, at which the whole blur hides the aliasing (to 4e-6). */
static const double MIN_SIGMA = 1.9;
/* The weight that a convolution may leave out. Each axis adds this much error. */
static const double MAX_TAIL[] = {
    [GPUBOX_BLUR_FULL] = 2e-5, [GPUBOX_BLUR_VOLUME] = 1.3e-5, [GPUBOX_BLUR_8_BIT] = 1e-3};
/* Pixels beyond this many sigmas have no say (3e-7). */
static const double FAR = 5;
/* At this many periods, a blur of a repeating picture has reached its mean (to 4e-6). */
static const double MAX_PERIODS = 0.8;

typedef struct {
    double sigma[GPUBOX_AXES];
    int32_t edge[GPUBOX_AXES];
} Blur;

static double bell(double x, double sigma)
{
    return x == 0 ? 1 : exp(-0.5 * (x / sigma) * (x / sigma));
}

static int32_t radius_for(double sigma, GpuboxBlurAccuracy accuracy)
{
    if (sigma == 0)
        return 0;
    double total = 1;
    for (int i = 1; i <= 2 * GPUBOX_FIR_MAX_RADIUS; i++)
        total += 2 * bell(i, sigma);
    int32_t radius = 0;
    double tail = total - 1;
    while (tail > MAX_TAIL[accuracy] * total && radius < GPUBOX_FIR_MAX_RADIUS)
        tail -= 2 * bell(++radius, sigma);
    return gpubox_fir_radius(radius);
}

gboolean gpubox_blur_has_effect(const double sigma[GPUBOX_AXES], GpuboxBlurAccuracy accuracy)
{
    return radius_for(MAX(sigma[GPUBOX_X], sigma[GPUBOX_Y]), accuracy) > 0;
}

static GpuboxFir convolution(double sigma, GpuboxBlurAccuracy accuracy)
{
    const int32_t radius = radius_for(sigma, accuracy);
    double half[GPUBOX_FIR_MAX_RADIUS + 1] = {0};
    for (int i = 0; i <= radius; i++)
        half[i] = bell(i, sigma);
    return gpubox_fir_symmetric(half, radius);
}

static int32_t step_for(double sigma)
{
    return sigma >= 4 * MIN_SIGMA ? 4 : sigma >= 2 * MIN_SIGMA ? 2 : 1;
}

static gboolean repeats(int32_t edge)
{
    return edge == GPUBOX_EDGE_MIRROR || edge == GPUBOX_EDGE_WRAP;
}

/* Fills in the narrow Gaussian and returns its variance. Each phase sums to 1, so that no
 * pattern with the grid's period gets through. */
static double narrow_weights(int32_t step, double *weights)
{
    const int count = LOBES * step;
    double variance = 0;
    for (int phase = 0; phase < step; phase++) {
        double total = 0;
        for (int i = phase; i < count; i += step)
            total += weights[i] = bell(i - (count - 1) / 2.0, NARROW * step);
        for (int i = phase; i < count; i += step) {
            weights[i] /= total;
            variance += weights[i] * pow(i - (count - 1) / 2.0, 2) / step;
        }
    }
    return variance;
}

/* Designs one axis of a level. Updates its sigma, edge and size to those of the coarse plane. */
static void design_level(double *sigma, int32_t *edge, int32_t *size, GpuboxFir *down,
                         GpuboxUpsample *up)
{
    const int32_t step = step_for(*sigma);
    *down = (GpuboxFir){.step = step};
    *up = (GpuboxUpsample){.step = step};
    if (step == 1)
        return;

    double weights[MAX_WEIGHTS] = {0};
    *sigma = sqrt(*sigma * *sigma - 2 * narrow_weights(step, weights)) / step;
    gpubox_level_design(step, weights, repeats(*edge) ? FAR * *sigma : 0, size, down, up);
    *edge = GPUBOX_EDGE_CLAMP;
}

/* NOLINTNEXTLINE(misc-no-recursion): five levels deep at the largest sigma */
static void add_levels(GpuboxPlan *plan, const GpuboxStep *step, Blur blur,
                       GpuboxBlurAccuracy accuracy)
{
    GpuboxFir fir[GPUBOX_AXES];
    if (step_for(MAX(blur.sigma[GPUBOX_X], blur.sigma[GPUBOX_Y])) == 1) {
        for (int axis = 0; axis < GPUBOX_AXES; axis++)
            fir[axis] = convolution(blur.sigma[axis], accuracy);
        gpubox_fir_add(plan, step, fir, blur.edge);
        return;
    }

    const GpuboxPlane fine = *gpubox_plan_plane(plan, plan->current);
    GpuboxPlane coarse = fine;
    Blur rest = blur;
    GpuboxUpsample up[GPUBOX_AXES];
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        design_level(&rest.sigma[axis], &rest.edge[axis], &coarse.size[axis], &fir[axis],
                     &up[axis]);
    memcpy(gpubox_fir_add(plan, step, fir, blur.edge)->size, coarse.size, sizeof coarse.size);
    add_levels(plan, step, rest, accuracy);
    memcpy(gpubox_upsample_add(plan, up)->size, fine.size, sizeof fine.size);
}

void gpubox_blur_add(GpuboxPlan *plan, const GpuboxStep *step, const double sigma[GPUBOX_AXES],
                     GpuboxBlurAccuracy accuracy)
{
    const int32_t edge = gpubox_window_edge(step);
    Blur blur = {{sigma[GPUBOX_X], sigma[GPUBOX_Y]}, {edge, edge}};
    double growth[] = {1, 1};
    for (int axis = 0; axis < GPUBOX_AXES && repeats(edge); axis++) {
        const double size = gpubox_plan_plane(plan, plan->current)->size[axis];
        const double period = edge == GPUBOX_EDGE_WRAP ? size : 2 * size;
        blur.sigma[axis] = MIN(sigma[axis], MAX(MAX_PERIODS * period, 2 * MIN_SIGMA));
        if (step_for(blur.sigma[axis]) > 1)
            growth[axis] += 2 * FAR * blur.sigma[axis] / size;
    }

    /* Margins on both axes multiply, so when they dwarf the picture, the axes go in turn. */
    if (growth[GPUBOX_X] * growth[GPUBOX_Y] > 3 * (growth[GPUBOX_X] + growth[GPUBOX_Y])) {
        add_levels(plan, step, (Blur){{0, blur.sigma[GPUBOX_Y]}, {edge, edge}}, accuracy);
        blur.sigma[GPUBOX_Y] = 0;
    }
    add_levels(plan, step, blur, accuracy);
}
