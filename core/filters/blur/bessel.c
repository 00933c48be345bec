/* With r[n] = I_n / I_(n-1), the Bessel recurrence is r[n] = 1 / (2n / t + r[n + 1]), which is
 * stable downwards and cannot overflow. Started from 0 far enough up, it gives the true ratios. */
#include "filters/blur/bessel.h"

#include <math.h>

/* ITK starts too low for a large variance: its weights are 0.15% off at 100, and 28% at 400. Equal
 * results need the same start. Above this variance it overflows and has no result to equal. */
static const double ITK_MAX_VARIANCE = 709;

static int32_t itk_start(int32_t n)
{
    return 2 * (n + (int32_t)sqrt(40.0 * n));
}

/* I_n / I_0. */
static double relative_weight(double variance, int32_t n, int32_t start)
{
    double ratio = 0, product = 1;
    for (int32_t j = start; j > 0; j--) {
        ratio = 1 / (2 * j / variance + ratio);
        product *= j <= n ? ratio : 1;
    }
    return product;
}

int32_t gpubox_bessel_weights(double variance, double max_error, int32_t max_radius, double *half)
{
    half[0] = 1;
    if (variance == 0)
        return 0;

    /* All the weights sum to 1, which gives the centre. */
    double ratio = 0, tail = 0;
    for (int32_t j = max_radius + 20 + (int32_t)(10 * sqrt(variance)); j > 0; j--) {
        ratio = 1 / (2 * j / variance + ratio);
        tail = ratio * (1 + tail);
        if (j <= max_radius)
            half[j] = ratio;
    }
    double total = half[0] = 1 / (1 + 2 * tail);

    int32_t radius = 0;
    do {
        radius++;
        half[radius] = radius > 1 && variance <= ITK_MAX_VARIANCE
                           ? half[0] * relative_weight(variance, radius, itk_start(radius))
                           : half[radius - 1] * half[radius];
        total += 2 * half[radius];
    } while (total < 1 - max_error && radius < max_radius && half[radius] > 0);

    for (int32_t n = 0; n <= radius; n++)
        half[n] /= total;
    return radius;
}
