/* Classic Demons as ITK defines it, written plainly in doubles. It shares no code with the core. */
#pragma once

typedef struct {
    int size[3], axes;
    const double *fixed, *moving;
    double sigma, update_sigma;
    int iterations;
} Thirion;

/* The field, with its components interleaved. Free it with g_free(). */
double *thirion_register(const Thirion *problem);
