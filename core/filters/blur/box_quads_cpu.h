/* The exact box mean of a small window of 8-bit colour that is weighted by alpha. */
#pragma once

#include "cpu/rows.h"
#include "kernels/blur/box.h"

#define box_quads_suits GPUBOX_PER_ISA(box_quads_suits)
#define box_quads_run GPUBOX_PER_ISA(box_quads_run)

gboolean box_quads_suits(const GpuboxWork *work);

/* The scratch is six rows of 4-byte samples, `pitch` apart. */
void box_quads_run(const GpuboxWork *work, void *scratch, size_t pitch);
