/* The medians of 7x7 to 11x11: the networks of selection.h, compiled. */
#pragma once

#include "filters/rank/keys_cpu.h"

#define squares_get_filter GPUBOX_PER_ISA(squares_get_filter)

/* NULL if the work is none of them. The filter takes no data. */
KeysFilter squares_get_filter(const GpuboxWork *work);
