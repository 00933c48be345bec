/* The ops of op_hough.h that have loops of their own, for the table of ops. */
#pragma once

#include "cpu/isa.h"

/* Rows that take each point in turn. Neighbouring points often vote for the same cell, and the
 * other rows' votes then hide the wait for it. */
enum { VOTE_ROWS = 6 };

void GPUBOX_PER_ISA(run_compact)(const GpuboxOpHead *head, int64_t begin, int64_t end);
void GPUBOX_PER_ISA(run_vote)(const GpuboxOpHead *head, int64_t begin, int64_t end);
void GPUBOX_PER_ISA(run_peaks)(const GpuboxOpHead *head, int64_t begin, int64_t end);
