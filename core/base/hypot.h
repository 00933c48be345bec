/* The C library's hypot() rounds differently on x86 and on Arm, as its exp2() does. */
#pragma once

#include <math.h>

static inline double gpubox_hypot(double x, double y)
{
    return sqrt(x * x + y * y);
}
