/* The numbers that ImageMagick's options and named kernels take, as in 0x3+1.5-2% or 3,1. */
#pragma once

#include "base/base.h"

enum { GPUBOX_ARGUMENTS = 5 };

typedef struct {
    double values[GPUBOX_ARGUMENTS]; /* 0 where none is given */
    gboolean given[GPUBOX_ARGUMENTS];
    char flags[8]; /* those of %!<>^@ that the text has, anywhere */
} GpuboxArguments;

/* Fails on a text of which ImageMagick would ignore a part. An empty text gives no numbers. */
gboolean gpubox_arguments_parse(const char *text, GpuboxArguments *arguments);

static inline double gpubox_arguments_get(const GpuboxArguments *arguments, int index,
                                          double otherwise)
{
    return arguments->given[index] ? arguments->values[index] : otherwise;
}

/* The odd width that ImageMagick gives a Gaussian along one axis or two: from a radius above 0, or
 * else up to where its weights fall below one 16-bit level. */
double gpubox_arguments_width(double radius, double sigma, int axes);
