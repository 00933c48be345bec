/* Chains, to and from text. */
#include <string.h>

#include "engine/filter.h"
#include "engine/param.h"
#include "engine/text.h"

enum { MAX_STEPS = 256, MAX_TEXT = 1 << 16 };

#define SPACES " \t\n\v\f\r"

static GpuboxStep *step_at(const GpuboxChain *chain, guint index)
{
    return &g_array_index(chain->steps, GpuboxStep, index);
}

static double value_at(const GpuboxStep *step, int index)
{
    const GpuboxFilter *filter = &step->filter->about;
    while (!step->given[index] && filter->params[index]->follows)
        index = gpubox_param_find(filter, filter->params[index]->follows);
    return step->given[index] ? step->values[index] : filter->params[index]->initial;
}

double gpubox_step_get(const GpuboxStep *step, const GpuboxParam *param)
{
    const int index = gpubox_param_find(&step->filter->about, param->name);
    g_assert(index >= 0);
    return value_at(step, index);
}

double gpubox_step_get_or(const GpuboxStep *step, const GpuboxParam *param, double otherwise)
{
    const int index = gpubox_param_find(&step->filter->about, param->name);
    g_assert(index >= 0);
    return step->given[index] ? step->values[index] : otherwise;
}

/* Spaces and commas separate words. Spaces around `=` do not, and a comma between two digits
 * stays in its word, to be refused there as a decimal comma. */
static GPtrArray *split_words(const char *text)
{
    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    while (*(text += strspn(text, SPACES ","))) {
        GString *word = g_string_new(NULL);
        for (char last = 0; *text; last = *text++) {
            const char *next = text + strspn(text, SPACES);
            if (*next && (last == '=' || *next == '='))
                text = next;
            const gboolean decimal =
                *text == ',' && g_ascii_isdigit(last) && g_ascii_isdigit(text[1]);
            if (strchr(SPACES ",", *text) && !decimal)
                break;
            g_string_append_c(word, *text);
        }
        g_ptr_array_add(words, g_string_free(word, FALSE));
    }
    return words;
}

static gboolean add_step(GpuboxChain *chain, const char *name, GError **error)
{
    const GpuboxFilter *filter = gpubox_filter_find(name, error);
    if (!filter)
        return FALSE;
    if (chain->steps->len == MAX_STEPS)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("a chain holds at most %d filters"),
                           MAX_STEPS);
    const GpuboxStep step = {.filter = (const GpuboxFilterClass *)filter};
    g_array_append_val(chain->steps, step);
    return TRUE;
}

static gboolean set_value(GpuboxStep *step, int index, const char *text, GError **error)
{
    const GpuboxFilter *filter = &step->filter->about;
    if (step->given[index])
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: %s is given twice"), filter->name,
                           filter->params[index]->name);
    step->given[index] =
        gpubox_param_parse(filter, filter->params[index], text, &step->values[index], error);
    return step->given[index];
}

static gboolean fail_unknown_param(const GpuboxFilter *filter, const char *key, const char *value,
                                   GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(key);
    g_autofree char *typed_value = gpubox_text_excerpt(value);
    if (gpubox_filter_find(key, NULL))
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("'%s' is a filter, not a parameter; did you mean '%s %s'?"), typed,
                           typed, typed_value);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; filter->params[i]; i++)
        g_ptr_array_add(names, (void *)filter->params[i]->name);
    g_autofree char *hint = gpubox_text_suggest(key, names);
    return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: unknown parameter '%s'; %s"), filter->name,
                       typed, hint);
}

static gboolean parse_word(GpuboxChain *chain, char *word, GError **error)
{
    char *equals = strchr(word, '=');
    double number = 0;
    const gboolean is_value = equals || gpubox_number_scan(word, &number);
    if (is_value && chain->steps->len == 0 && !add_step(chain, "box", error))
        return FALSE;
    if (chain->steps->len == 0)
        return add_step(chain, word, error);

    GpuboxStep *step = step_at(chain, chain->steps->len - 1);
    const GpuboxFilter *filter = &step->filter->about;
    if (equals)
        *equals = '\0';
    const int index = gpubox_param_find(filter, word);
    if (equals)
        return index < 0 ? fail_unknown_param(filter, word, equals + 1, error)
                         : set_value(step, index, equals + 1, error);
    if (is_value)
        return set_value(step, 0, word, error);
    if (index >= 0 && !gpubox_filter_find(word, NULL))
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: write %s=VALUE"), filter->name,
                           filter->params[index]->name);
    return add_step(chain, word, error);
}

GpuboxChain *gpubox_chain_parse(const char *text, GError **error)
{
    if (text && strnlen(text, MAX_TEXT + 1) > MAX_TEXT) {
        gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("a chain's text is at most %d bytes long"),
                    MAX_TEXT);
        return NULL;
    }
    g_autoptr(GpuboxChain) chain = g_new(GpuboxChain, 1);
    chain->steps = g_array_new(FALSE, FALSE, sizeof(GpuboxStep));
    g_autoptr(GPtrArray) words = split_words(text ? text : "");
    if (words->len == 0)
        g_ptr_array_add(words, g_strdup("box"));
    for (guint i = 0; i < words->len; i++) {
        if (!parse_word(chain, words->pdata[i], error))
            return NULL;
    }
    return g_steal_pointer(&chain);
}

void gpubox_chain_free(GpuboxChain *chain)
{
    if (chain)
        g_array_unref(chain->steps);
    g_free(chain);
}

/* The parameter's index if the step has it and leaves it out, or else -1. */
static int find_lacking(const GpuboxStep *step, const char *name)
{
    const int index = gpubox_param_find(&step->filter->about, name);
    return index >= 0 && !step->given[index] ? index : -1;
}

gboolean gpubox_chain_set_default(GpuboxChain *chain, const char *name, const char *value,
                                  GError **error)
{
    for (guint i = 0; i < chain->steps->len; i++) {
        const int index = find_lacking(step_at(chain, i), name);
        if (index >= 0 && !set_value(step_at(chain, i), index, value, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_chain_lacks(const GpuboxChain *chain, const char *name)
{
    for (guint i = 0; i < chain->steps->len; i++) {
        if (find_lacking(step_at(chain, i), name) >= 0)
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_chain_is_linear(const GpuboxChain *chain)
{
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = step_at(chain, i);
        const int index = gpubox_param_find(&step->filter->about, "light");
        if (index < 0 || value_at(step, index) != GPUBOX_LIGHT_LINEAR)
            return FALSE;
    }
    return TRUE;
}

GpuboxFilterFlags gpubox_chain_get_flags(const GpuboxChain *chain)
{
    GpuboxFilterFlags flags = 0;
    for (guint i = 0; i < chain->steps->len; i++)
        flags |= step_at(chain, i)->filter->about.flags;
    return flags;
}

gboolean gpubox_chain_is_volume(const GpuboxChain *chain)
{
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
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < chain->steps->len; i++) {
        const GpuboxStep *step = step_at(chain, i);
        const GpuboxFilter *filter = &step->filter->about;
        g_string_append_printf(text, "%s%s", i ? " " : "", filter->name);
        for (int p = 0; filter->params[p]; p++) {
            if (filter->params[p]->automatic && !step->given[p])
                continue;
            g_autofree char *value = gpubox_param_format(filter->params[p], value_at(step, p));
            g_string_append_printf(text, " %s=%s", filter->params[p]->name, value);
        }
    }
    return g_string_free(text, FALSE);
}
