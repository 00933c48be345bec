/* A parsed chain: what hosts ask of it, their defaults, and its text. */
#include "chain/param.h"

static GpuboxStep *step_at(const GpuboxChain *chain, size_t index)
{
    return &g_array_index(chain->steps, GpuboxStep, index);
}

static void clear_step(void *data)
{
    GpuboxStep *step = data;
    for (int i = 0; i < GPUBOX_MAX_PARAMS; i++)
        g_free(step->texts[i]);
}

GpuboxChain *gpubox_chain_new(void)
{
    GpuboxChain *chain = g_new(GpuboxChain, 1);
    chain->steps = g_array_new(FALSE, FALSE, sizeof(GpuboxStep));
    g_array_set_clear_func(chain->steps, clear_step);
    return chain;
}

void gpubox_chain_free(GpuboxChain *chain)
{
    if (chain)
        g_array_unref(chain->steps);
    g_free(chain);
}

size_t gpubox_chain_get_length(const GpuboxChain *chain)
{
    g_return_val_if_fail(chain != NULL, 0);
    return chain->steps->len;
}

const GpuboxFilter *gpubox_chain_get_filter(const GpuboxChain *chain, size_t index)
{
    g_return_val_if_fail(chain != NULL && index < chain->steps->len, NULL);
    return &step_at(chain, index)->filter->about;
}

GpuboxChain *gpubox_chain_slice(const GpuboxChain *chain, size_t first, size_t count)
{
    g_return_val_if_fail(chain != NULL && first < chain->steps->len, NULL);
    g_return_val_if_fail(count > 0 && count <= chain->steps->len - first, NULL);
    GpuboxChain *slice = gpubox_chain_new();
    for (size_t i = first; i < first + count; i++) {
        GpuboxStep step = *step_at(chain, i);
        for (int p = 0; p < GPUBOX_MAX_PARAMS; p++)
            step.texts[p] = g_strdup(step.texts[p]);
        g_array_append_val(slice->steps, step);
    }
    return slice;
}

/* The parameter's index if the step has it and leaves it out, or else -1. */
static int find_lacking(const GpuboxStep *step, const char *name)
{
    const int index = gpubox_param_find(&step->filter->about, name);
    return index >= 0 && !step->given[index] ? index : -1;
}

gboolean gpubox_chain_set_step_default(GpuboxChain *chain, size_t index, const char *name,
                                       const char *value, GError **error)
{
    g_return_val_if_fail(chain != NULL && index < chain->steps->len, FALSE);
    g_return_val_if_fail(name != NULL && value != NULL, FALSE);
    const int lacking = find_lacking(step_at(chain, index), name);
    return lacking < 0 || gpubox_param_parse(step_at(chain, index), lacking, value, error);
}

gboolean gpubox_chain_set_default(GpuboxChain *chain, const char *name, const char *value,
                                  GError **error)
{
    g_return_val_if_fail(chain != NULL, FALSE);
    for (guint i = 0; i < chain->steps->len; i++) {
        if (!gpubox_chain_set_step_default(chain, i, name, value, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_chain_lacks(const GpuboxChain *chain, const char *name)
{
    g_return_val_if_fail(chain != NULL && name != NULL, FALSE);
    for (guint i = 0; i < chain->steps->len; i++) {
        if (find_lacking(step_at(chain, i), name) >= 0)
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_chain_is_linear(const GpuboxChain *chain)
{
    g_return_val_if_fail(chain != NULL, FALSE);
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = step_at(chain, i);
        const int index = gpubox_param_find(&step->filter->about, "light");
        if (index < 0 ||
            gpubox_step_get(step, step->filter->about.params[index]) != GPUBOX_LIGHT_LINEAR)
            return FALSE;
    }
    return TRUE;
}

GpuboxFilterFlags gpubox_chain_get_flags(const GpuboxChain *chain)
{
    g_return_val_if_fail(chain != NULL, 0);
    GpuboxFilterFlags flags = 0;
    for (guint i = 0; i < chain->steps->len; i++)
        flags |= step_at(chain, i)->filter->about.flags;
    return flags;
}

/* What moves a picture as a whole has a matrix instead. */
gboolean gpubox_chain_deforms(const GpuboxChain *chain)
{
    g_return_val_if_fail(chain != NULL, FALSE);
    const GpuboxFilterFlags both = GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_FITS;
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        if ((gpubox_chain_get_filter(chain, i)->flags & both) == GPUBOX_FILTER_COMBINES)
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_chain_is_volume(const GpuboxChain *chain)
{
    g_return_val_if_fail(chain != NULL, FALSE);
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = step_at(chain, i);
        for (const GpuboxParam *const *param = step->filter->about.params; *param; param++) {
            if ((*param)->volumetric && gpubox_step_get(step, *param) != 0)
                return TRUE;
        }
    }
    return FALSE;
}

char *gpubox_chain_to_string(const GpuboxChain *chain)
{
    g_return_val_if_fail(chain != NULL, NULL);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = step_at(chain, i);
        const GpuboxFilter *filter = &step->filter->about;
        g_string_append_printf(text, "%s%s", i ? " " : "", filter->name);
        for (int p = 0; filter->params[p]; p++) {
            if (filter->params[p]->automatic && !step->given[p])
                continue;
            g_autofree char *value = gpubox_param_format(step, filter->params[p]);
            g_string_append_printf(text, " %s=%s", filter->params[p]->name, value);
        }
    }
    return g_string_free(text, FALSE);
}
