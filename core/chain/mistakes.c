#include "chain/mistakes.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "chain/filter.h"
#include "chain/options.h"

#define REFUSE(...) gpubox_fail(error, GPUBOX_ERROR_CHAIN, __VA_ARGS__)

static gboolean has_param(const GpuboxFilter *filter, const char *name)
{
    return gpubox_param_find(filter, name) >= 0;
}

static gboolean is_odd_size(double size)
{
    return size >= 1 && size < GPUBOX_MAX_SIDE && fmod(size, 2) == 1;
}

/* Whether explain_geometry() can say the same in our own words, with nothing left out. */
static gboolean has_own_form(const GpuboxFilter *filter, const GpuboxParam *param, double first,
                             double second)
{
    if (g_str_equal(param->name, "sigma"))
        return first == 0 && !has_param(filter, "amount");
    return is_odd_size(first) && is_odd_size(second) && has_param(filter, "radius-y");
}

/* The user typed ImageMagick's RADIUSxSIGMA or WIDTHxHEIGHT, with the numbers `first` and `second`.
 */
static gboolean explain_geometry(const GpuboxFilter *filter, const GpuboxParam *param,
                                 const char *typed, double first, double second, GError **error)
{
    if (g_str_equal(param->name, "sigma") && isfinite(second)) {
        g_autofree char *sigma = gpubox_number_format(second);
        return REFUSE(_("'%s' is a geometry; for ImageMagick's RADIUSxSIGMA, write sigma=%s"),
                      typed, sigma);
    }
    if (!g_str_equal(param->name, "radius"))
        return REFUSE(_("%s takes one number, not a geometry such as '%s'"), param->name, typed);
    if (!is_odd_size(first) || !is_odd_size(second) ||
        (first != second && !has_param(filter, "radius-y")))
        return REFUSE(_("'%s' is a geometry; write a radius, such as radius=2 for a window of 5x5"),
                      typed);
    g_autofree char *radii =
        first == second ? g_strdup_printf("radius=%d", (int)first / 2)
                        : g_strdup_printf("radius=%d radius-y=%d", (int)first / 2, (int)second / 2);
    return REFUSE(_("'%s' is a geometry; for a window of that size, write %s"), typed, radii);
}

/* The number has a comma or an apostrophe between its digits. */
static gboolean explain_punctuation(const GpuboxParam *param, const char *typed, GError **error)
{
    const char *mark = strpbrk(typed, ",'");
    if (mark && strspn(mark + 1, "0123456789") == 3)
        return REFUSE(_("%s=%s is ambiguous; write thousands without a mark, and fractions with a "
                        "decimal point"),
                      param->name, typed);
    g_autofree char *pointed = g_strdelimit(g_strdup(typed), ",", '.');
    double number = 0;
    const char *rest = gpubox_number_scan(pointed, &number);
    if (rest && (!*rest || g_str_equal(rest, "%")) && param->type == GPUBOX_PARAM_REAL)
        return REFUSE(_("'%s' has a decimal comma; write %s=%s"), typed, param->name, pointed);
    return REFUSE(_("%s takes one number, without a comma as in '%s'"), param->name, typed);
}

gboolean gpubox_explain_number(const GpuboxFilter *filter, const GpuboxParam *param,
                               const char *text, GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(text);
    double first = 0, second = 0;
    const char *rest = gpubox_number_scan(text, &first);
    const char *stop = rest ? rest : text + strspn(text, "+-");
    if (*stop == ',' || *stop == '\'')
        return explain_punctuation(param, typed, error);
    const char *end = g_ascii_tolower(*stop) == 'x' ? gpubox_number_scan(stop + 1, &second) : NULL;
    g_autofree char *option = end || (rest && *rest && strchr("+-<>", *rest))
                                  ? gpubox_option_suggest(filter->name, text, "")
                                  : NULL;
    if (option && g_str_has_suffix(option, typed) && param == filter->params[0] &&
        !(end && !*end && has_own_form(filter, param, first, second)))
        return REFUSE(_("'%s' is a geometry; for ImageMagick's meaning, write '%s'"), typed,
                      option);
    if (end && !*end)
        return explain_geometry(filter, param, typed, first, second, error);
    if (end)
        return REFUSE(
            _("'%s' is a geometry; give each number by its name, as 'gpubox help %s' lists them"),
            typed, filter->name);
    if (rest && g_str_equal(rest, "%"))
        return REFUSE(_("%s takes no percentage such as '%s'"), param->name, typed);
    if (rest && isfinite(first) &&
        ((param->unit == GPUBOX_UNIT_PIXELS && g_ascii_strcasecmp(rest, "px") == 0) ||
         (param->unit == GPUBOX_UNIT_DEGREES &&
          (g_str_equal(rest, "°") || g_ascii_strcasecmp(rest, "deg") == 0)))) {
        g_autofree char *number = gpubox_number_format(first);
        return REFUSE(_("'%s' has a unit; write %s=%s"), typed, param->name, number);
    }
    return REFUSE(_("%s must be a number, not '%s'"), param->name, typed);
}

/* The first filter that has the parameter, or NULL. */
static const GpuboxFilter *find_owner(const char *key)
{
    const GpuboxFilter *filter = gpubox_filter_get(0);
    for (size_t i = 1; filter && !has_param(filter, key); i++)
        filter = gpubox_filter_get(i);
    return filter;
}

static gboolean is_setting(const char *key, const char *value)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    return gpubox_settings_set(settings, key, value, NULL);
}

gboolean gpubox_explain_key(const GpuboxFilter *filter, gboolean named, const char *key,
                            const char *value, GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(key);
    g_autofree char *typed_value = gpubox_text_excerpt(value);
    if (!*key)
        return REFUSE(_("'=%s' lacks a parameter's name before the ="), typed_value);
    if (gpubox_filter_find(key, NULL))
        return REFUSE(_("'%s' is a filter, not a parameter; did you mean '%s %s'?"), typed, typed,
                      typed_value);
    if (is_setting(key, value)) {
        g_autofree char *upper = g_ascii_strup(typed, -1);
        return REFUSE(_("'%s' is a run setting, and no part of a chain; set GPUBOX_%s=%s in the "
                        "environment, or use ImageMagick's -define gpubox:%s=%s"),
                      typed, upper, typed_value, typed, typed_value);
    }
    const GpuboxFilter *owner = named ? NULL : find_owner(key);
    if (owner)
        return REFUSE(_("'%s' needs a filter before it, as in '%s %s=%s'"), typed, owner->name,
                      typed, typed_value);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; filter->params[i]; i++)
        g_ptr_array_add(names, (void *)filter->params[i]->name);
    g_autofree char *hint = gpubox_text_suggest(key, names);
    return REFUSE(_("%s: unknown parameter '%s'; %s"), filter->name, typed, hint);
}

static gboolean could_be_name(const char *word)
{
    for (const char *c = word; *c; c++) {
        if (g_ascii_ispunct(*c) && (c == word || !strchr("-_", *c)))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_explain_word(const GpuboxFilter *before, const char *word, GpuboxWords rest,
                             GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(word);
    for (int i = 0; before && before->params[i]; i++) {
        const GpuboxParam *param = before->params[i];
        if (gpubox_name_equal(word, param->name))
            return REFUSE(_("%s: write %s=%s"), before->name, param->name,
                          param->type == GPUBOX_PARAM_BOOL ? "true" : _("VALUE"));
        if (!could_be_name(word) && !gpubox_option_is_named(word) && param->check &&
            param->check(word, NULL))
            return REFUSE(_("%s: write %s=%s"), before->name, param->name, typed);
        for (const GpuboxChoice *choice = param->choices; choice && choice->name; choice++) {
            if (gpubox_name_equal(word, choice->name))
                return REFUSE(_("%s: write %s=%s"), before->name, param->name, choice->name);
        }
    }
    g_autofree char *next = gpubox_words_read_text(&rest, NULL);
    g_autofree char *after = next ? gpubox_words_read_text(&rest, NULL) : NULL;
    g_autofree char *option = gpubox_option_suggest(word, next ? next : "", after ? after : "");
    if (option)
        return REFUSE(_("unknown filter '%s'; for ImageMagick's option, write '%s'"), word, option);
    if (could_be_name(word))
        return gpubox_filter_find(word, error) != NULL;
    return REFUSE(_("cannot read '%s'; a chain looks like 'gaussian sigma=1.5 add -10'"), typed);
}
