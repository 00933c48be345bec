/* Judges a field on the host, at a reduced size: how well it fits, and where one picture shows what
 * the other does not. */
#pragma once

#include "plan/fit.h"

typedef struct {
    const GpuboxGray *fixed, *moving; /* of one size; NaN is missing */
    const float *field;               /* a plane of x, and one of y; or NULL */
    GpuboxMatrix matrix;              /* applies after the field */
} GpuboxPairing;

typedef struct {
    double misfit;       /* from 0 for the same detail to 1 for unrelated detail */
    double other_misfit; /* the same, outside the marks */
    double share;        /* of the pixels, that are marked */
} GpuboxVerdict;

enum {
    GPUBOX_MARK_ALONE = 1,   /* on or near what has no partner */
    GPUBOX_MARK_MATCHED = 2, /* it has detail, which is the same in both pictures */
    GPUBOX_MARK_DIFFERENT = 4,
};

/* Sets a byte of `marks` for each pixel of the fixed picture. */
gboolean gpubox_misfit_judge(const GpuboxCrew *crew, const GpuboxPairing *pair, uint8_t *marks,
                             GpuboxVerdict *verdict);

/* The motion between the pictures as a whole, and how far it moves a corner, as a share of the
 * longer side. That is NaN if there is no such motion. */
gboolean gpubox_misfit_find_start(const GpuboxCrew *crew, const GpuboxPairing *pair,
                                  GpuboxMatrix *start, double *reach);
