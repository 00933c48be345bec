/* Unsharp masking on a row, for passes that do it as they store. */
#pragma once

#include "cpu/rows.h"
#include "kernels/point/compare.h"

#define row_sharpen GPUBOX_PER_ISA(row_sharpen)

/* Both are scratch rows. */
void row_sharpen(const GpuboxCompare *op, int channels, float *row, const float *average,
                 int32_t width);
