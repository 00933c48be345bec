#pragma once

#include "cpu/isa.h"

/* GPUBOX_OP_DEMONS, for the table of ops. */
void GPUBOX_PER_ISA(run_demons)(const GpuboxOpHead *args, int64_t begin, int64_t end);
