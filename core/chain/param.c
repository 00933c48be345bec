#include "chain/param.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "chain/mistakes.h"
#include "chain/words.h"

static const GpuboxChoice truth[] = {{"false", NULL}, {"true", NULL}, {NULL, NULL}};

/* NULL for a number or a text. */
static const GpuboxChoice *choices_of(const GpuboxParam *param)
{
    return param->type == GPUBOX_PARAM_BOOL ? truth : param->choices;
}

static gboolean parse_choice(const GpuboxParam *param, const char *text, double *value,
                             GError **error)
{
    const GpuboxChoice *choices = choices_of(param);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; choices[i].name; i++) {
        if (gpubox_name_equal(text, choices[i].name)) {
            *value = i;
            return TRUE;
        }
        g_ptr_array_add(names, (void *)choices[i].name);
    }
    g_autofree char *typed = gpubox_text_excerpt(text);
    g_autofree char *hint = gpubox_text_suggest(text, names);
    return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s cannot be '%s'; %s"), param->name, typed,
                       hint);
}

/* 1.000 is a thousand in much of the world. */
static gboolean may_group_thousands(const char *text)
{
    const size_t digits = strspn(text, "0123456789");
    return digits >= 1 && digits <= 3 && *text != '0' && text[digits] == '.' &&
           strspn(text + digits + 1, "0123456789") == 3;
}

static gboolean parse_number(const GpuboxFilter *filter, const GpuboxParam *param, const char *text,
                             double *value, GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(text);
    double number = 0;
    const char *rest = gpubox_number_scan(text, &number);
    if (rest && strcmp(rest, "%") == 0 &&
        (param->unit == GPUBOX_UNIT_LEVELS || param->unit == GPUBOX_UNIT_PERCENT)) {
        number = param->unit == GPUBOX_UNIT_LEVELS ? number * 255 / 100 : number;
        rest++;
    }

    if (param->type == GPUBOX_PARAM_INT && may_group_thousands(text))
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("%s=%s is ambiguous; write a whole number without a point"),
                           param->name, typed);
    if (!rest || *rest)
        return gpubox_explain_number(filter, param, text, error);
    if (!(number >= param->min && number <= param->max)) {
        g_autofree char *min = gpubox_number_format(param->min);
        g_autofree char *max = gpubox_number_format(param->max);
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("%s=%s is out of range: it must be from %s to %s"), param->name, typed,
                           min, max);
    }
    if (param->type == GPUBOX_PARAM_INT && number != floor(number))
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s must be a whole number, not '%s'"),
                           param->name, typed);
    *value = number;
    return TRUE;
}

static gboolean parse_text(const GpuboxParam *param, const char *text, char **value, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (param->check(text, &fault)) {
        *value = g_strdup(text);
        return TRUE;
    }
    g_autofree char *typed = gpubox_text_excerpt(text);
    return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s cannot be '%s'; %s"), param->name, typed,
                       fault->message);
}

gboolean gpubox_param_parse(GpuboxStep *step, int index, const char *text, GError **error)
{
    const GpuboxFilter *filter = &step->filter->about;
    const GpuboxParam *param = filter->params[index];
    if (!*text)
        gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s needs a value"), param->name);
    else if (param->type == GPUBOX_PARAM_TEXT)
        step->given[index] = parse_text(param, text, &step->texts[index], error);
    else if (choices_of(param))
        step->given[index] = parse_choice(param, text, &step->values[index], error);
    else
        step->given[index] = parse_number(filter, param, text, &step->values[index], error);
    if (!step->given[index])
        g_prefix_error(error, "%s: ", filter->name);
    return step->given[index];
}

char *gpubox_param_format(const GpuboxStep *step, const GpuboxParam *param)
{
    if (param->type == GPUBOX_PARAM_TEXT) {
        const char *text = gpubox_step_get_text(step, param);
        return gpubox_words_quote(text ? text : param->example);
    }
    const double value = gpubox_step_get(step, param);
    const GpuboxChoice *choices = choices_of(param);
    return choices ? g_strdup(choices[(int)value].name) : gpubox_number_format(value);
}
