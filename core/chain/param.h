/* Parameters' values, to and from text. Every type of value is held in a double. */
#pragma once

#include "base/base.h"

/* The parameter's place in the filter's list, or -1. */
int gpubox_param_find(const GpuboxFilter *filter, const char *name);

gboolean gpubox_param_parse(const GpuboxFilter *filter, const GpuboxParam *param, const char *text,
                            double *value, GError **error);
char *gpubox_param_format(const GpuboxParam *param, double value);
