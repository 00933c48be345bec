#include "defaults.h"

#include <string.h>

#define LIGHT "light"
#define OUTPUT_NONE "none"

/* Such a filter tells edges from noise by a number of levels. Equal steps look equal only in
 * encoded values: in linear light it would blur an edge in the shadows and keep the same edge in
 * the highlights. */
static gboolean compares_levels(const GpuboxFilter *filter)
{
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if ((*param)->unit == GPUBOX_UNIT_LEVELS && ((*param)->automatic || (*param)->initial != 0))
            return TRUE;
    }
    return FALSE;
}

const char *gpubox_defaults_get_choice(const GpuboxFilter *filter, const GpuboxParam *param)
{
    /* GIMP's own blurs work in linear light. */
    if (strcmp(param->name, LIGHT) == 0 && !compares_levels(filter))
        return "linear";
    /* What is found becomes a path, so it need not be painted into the layer. */
    if (strcmp(param->name, GPUBOX_OUTPUT_PARAM) == 0 && filter->flags & GPUBOX_FILTER_TRACES)
        return OUTPUT_NONE;
    return NULL;
}

gboolean gpubox_defaults_apply(GpuboxChain *chain, GError **error)
{
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        const GpuboxFilter *filter = gpubox_chain_get_filter(chain, i);

        for (const GpuboxParam *const *param = filter->params; *param; param++) {
            const char *choice = gpubox_defaults_get_choice(filter, *param);

            if (choice && !gpubox_chain_set_step_default(chain, i, (*param)->name, choice, error))
                return FALSE;
        }
    }
    return TRUE;
}

gboolean gpubox_step_needs_path(const GpuboxChain *chain, size_t index)
{
    g_autoptr(GpuboxChain) step = gpubox_chain_slice(chain, index, 1);

    return gpubox_chain_get_flags(step) & GPUBOX_FILTER_TRACES &&
           gpubox_chain_lacks(step, GPUBOX_OUTPUT_PARAM);
}

gboolean gpubox_chain_keeps_pixels(const GpuboxChain *chain)
{
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        g_autoptr(GpuboxChain) step = gpubox_chain_slice(chain, i, 1);
        g_autofree char *text = gpubox_chain_to_string(step);

        if (!(gpubox_chain_get_flags(step) & GPUBOX_FILTER_TRACES) ||
            !strstr(text, " " GPUBOX_OUTPUT_PARAM "=" OUTPUT_NONE))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_chain_reframes(const GpuboxChain *chain)
{
    const GpuboxFilterFlags both = GPUBOX_FILTER_MOVES | GPUBOX_FILTER_RESIZES;

    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        if ((gpubox_chain_get_filter(chain, i)->flags & both) == both)
            return TRUE;
    }
    return FALSE;
}
