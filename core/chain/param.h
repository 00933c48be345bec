/* Parameters' values, to and from text. */
#pragma once

#include "chain/filter.h"

/* Gives the step's parameter `index` the value that `text` spells. */
gboolean gpubox_param_parse(GpuboxStep *step, int index, const char *text, GError **error);

/* The step's value for `param`, or its default, as a chain spells it. An automatic text has
 * no default, and gives its example. */
char *gpubox_param_format(const GpuboxStep *step, const GpuboxParam *param);
