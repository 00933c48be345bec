/* The discrete Gaussian: weight n is exp(-variance) * I_n(variance), as ITK works it out. */
#pragma once

#include <stdint.h>

/* Adds weights until at most `max_error` of the whole is left out, or `max_radius` is reached, and
 * scales them to a sum of 1. Fills in half[0..radius], centre first, and returns the radius, which
 * is at least 1 unless the variance is 0. */
int32_t gpubox_bessel_weights(double variance, double max_error, int32_t max_radius, double *half);
