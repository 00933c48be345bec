#include "examples.h"

char *example_chain(const GpuboxFilter *filter)
{
    /* Of the slider. It makes no round angle. */
    static const double SMALL_SHARE = 0.04;
    const GpuboxParam *first = filter->params[0];
    if (first && first->type == GPUBOX_PARAM_TEXT) {
        g_autofree char *quoted = g_shell_quote(first->example);
        return g_strdup_printf("%s %s=%s", filter->name, first->name, quoted);
    }
    const gboolean is_number =
        first && (first->type == GPUBOX_PARAM_INT || first->type == GPUBOX_PARAM_REAL);
    if (!is_number || first->automatic || first->initial != 0)
        return g_strdup(filter->name);
    return g_strdup_printf("%s %s=%d", filter->name, first->name,
                           MAX((int)(SMALL_SHARE * first->slider_max), 1));
}
