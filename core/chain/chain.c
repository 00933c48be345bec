/* Chains, to and from text. */
#include <string.h>

#include "base/text.h"
#include "chain/filter.h"
#include "chain/mistakes.h"
#include "chain/param.h"
#include "chain/words.h"

enum { MAX_STEPS = 256, MAX_TEXT = 1 << 16 };

#define DEFAULT_FILTER "box"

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

/* The parameter's index if the step has it and leaves it out, or else -1. */
static int find_lacking(const GpuboxStep *step, const char *name)
{
    const int index = gpubox_param_find(&step->filter->about, name);
    return index >= 0 && !step->given[index] ? index : -1;
}

static gboolean add_step(GpuboxChain *chain, const GpuboxFilter *filter, GError **error)
{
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

/* A number, or an attempt at one that its parameter will explain, such as `,5` or `x3`. */
static gboolean is_bare_value(const char *word)
{
    const char *digits = word + strspn(word, "+-");
    digits += *digits && strchr(".,xX", *digits);
    return g_ascii_isdigit(*digits) && !strchr(word, '=');
}

/* `named` is whether any word before this one has named a filter. */
static gboolean parse_value(GpuboxStep *step, gboolean named, char *word, GError **error)
{
    const GpuboxFilter *filter = &step->filter->about;
    char *equals = strchr(word, '=');
    if (!equals)
        return set_value(step, 0, word, error);
    *equals = '\0';
    const int index = gpubox_param_find(filter, word);
    return index < 0 ? gpubox_explain_key(filter, named, word, equals + 1, error)
                     : set_value(step, index, equals + 1, error);
}

/* `next` is the word after it, or NULL. */
static gboolean parse_name(GpuboxChain *chain, const char *word, const char *next, GError **error)
{
    const guint length = chain->steps->len;
    const GpuboxStep *last = length ? step_at(chain, length - 1) : NULL;
    const GpuboxFilter *before = last ? &last->filter->about : NULL;
    const GpuboxFilter *filter = gpubox_filter_find(word, NULL);
    if (!filter)
        return gpubox_explain_word(before, word, error);
    /* In `hough-lines threshold 100`, a forgotten = would not show in the list that it gives. */
    if (before && before->flags & GPUBOX_FILTER_TRACES && next && is_bare_value(next) &&
        find_lacking(last, word) >= 0) {
        g_autofree char *value = gpubox_text_excerpt(next);
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("%s: write %s=%s for its parameter, or '%s %s=%s' for the filter"),
                           before->name, filter->name, value, filter->name, filter->params[0]->name,
                           value);
    }
    return add_step(chain, filter, error);
}

static gboolean parse_words(GpuboxChain *chain, char **words, guint count, GError **error)
{
    const GpuboxFilter *unnamed = gpubox_filter_find(DEFAULT_FILTER, NULL);
    gboolean named = FALSE;
    for (guint i = 0; i < count; i++) {
        if (strchr(words[i], '=') || is_bare_value(words[i])) {
            if ((chain->steps->len == 0 && !add_step(chain, unnamed, error)) ||
                !parse_value(step_at(chain, chain->steps->len - 1), named, words[i], error))
                return FALSE;
        } else {
            named = TRUE;
            if (!parse_name(chain, words[i], i + 1 < count ? words[i + 1] : NULL, error))
                return FALSE;
        }
    }
    return count > 0 || add_step(chain, unnamed, error);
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
    g_autoptr(GPtrArray) words = gpubox_words_split(text ? text : "", error);
    if (!words || !parse_words(chain, (char **)words->pdata, words->len, error))
        return NULL;
    return g_steal_pointer(&chain);
}

void gpubox_chain_free(GpuboxChain *chain)
{
    if (chain)
        g_array_unref(chain->steps);
    g_free(chain);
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
