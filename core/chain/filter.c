/* Looks up a filter's parameters, and their values in a step. */
#include "chain/filter.h"

#include "base/text.h"

int gpubox_param_find(const GpuboxFilter *filter, const char *name)
{
    for (int i = 0; filter->params[i]; i++) {
        if (gpubox_name_equal(name, filter->params[i]->name))
            return i;
    }
    return -1;
}

static int index_of(const GpuboxStep *step, const char *name)
{
    const int index = gpubox_param_find(&step->filter->about, name);
    g_assert(index >= 0);
    return index;
}

double gpubox_step_get(const GpuboxStep *step, const GpuboxParam *param)
{
    const GpuboxParam *const *params = step->filter->about.params;
    int source = index_of(step, param->name);
    while (!step->given[source] && params[source]->follows)
        source = index_of(step, params[source]->follows);
    return step->given[source] ? step->values[source] : params[source]->initial;
}

double gpubox_step_get_or(const GpuboxStep *step, const GpuboxParam *param, double otherwise)
{
    const int index = index_of(step, param->name);
    return step->given[index] ? step->values[index] : otherwise;
}

const char *gpubox_step_get_text(const GpuboxStep *step, const GpuboxParam *param)
{
    const int index = index_of(step, param->name);
    return step->given[index] ? step->texts[index]
                              : step->filter->about.params[index]->initial_text;
}
