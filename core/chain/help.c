/* Help text, from the filters' descriptions. */
#include <string.h>

#include "base/text.h"
#include "chain/options.h"
#include "chain/param.h"
#include "chain/words.h"

enum { COLUMNS = 78 };

static void append_wrapped(GString *text, int indent, const char *paragraph)
{
    g_auto(GStrv) words = g_strsplit(paragraph, " ", -1);
    glong column = 0;
    for (char **word = words; *word; word++) {
        const glong width = g_utf8_strlen(*word, -1);
        if (column > 0 && column + 1 + width > COLUMNS) {
            g_string_append_c(text, '\n');
            column = 0;
        }
        const int gap = column == 0 ? indent : 1;
        g_string_append_printf(text, "%*s%s", gap, "", *word);
        column += gap + width;
    }
    g_string_append_c(text, '\n');
}

static const char *const units[] = {[GPUBOX_UNIT_PIXELS] = N_("pixels"),
                                    [GPUBOX_UNIT_LEVELS] = N_("8-bit levels, or a percentage"),
                                    [GPUBOX_UNIT_DEGREES] = N_("degrees"),
                                    [GPUBOX_UNIT_PERCENT] = N_("percent")};

static void append_param(GString *text, const GpuboxStep *defaults, const GpuboxParam *param)
{
    g_string_append_printf(text, "  %s=", param->name);
    if (param->type == GPUBOX_PARAM_BOOL) {
        g_string_append(text, "true|false");
    } else if (param->type == GPUBOX_PARAM_CHOICE) {
        for (int i = 0; param->choices[i].name; i++)
            g_string_append_printf(text, "%s%s", i ? "|" : "", param->choices[i].name);
    } else if (param->type == GPUBOX_PARAM_TEXT) {
        g_autofree char *example = gpubox_words_quote(param->example);
        g_string_append_printf(text, _("TEXT, such as %s"), example);
    } else {
        g_autofree char *min = gpubox_number_format(param->min);
        g_autofree char *max = gpubox_number_format(param->max);
        g_string_append_printf(text, "%s..%s", min, max);
    }

    g_string_append(text, "  (");
    if (param->unit != GPUBOX_UNIT_NONE)
        g_string_append_printf(text, "%s; ", _(units[param->unit]));
    g_autofree char *initial = gpubox_param_format(defaults, param);
    if (param->automatic)
        g_string_append(text, _("default: chosen from the picture"));
    else if (param->follows)
        g_string_append_printf(text, _("default: the same as %s"), param->follows);
    else
        g_string_append_printf(text, _("default: %s"), initial);
    g_string_append(text, ")\n");
    append_wrapped(text, 6, _(param->help));
}

char *gpubox_filter_format_help(const GpuboxFilter *filter)
{
    GString *text = g_string_new(NULL);
    if (!filter) {
        for (size_t i = 0; (filter = gpubox_filter_get(i)); i++)
            g_string_append_printf(text, "%-14s %s\n", filter->name, _(filter->summary));
        g_autofree char *options = gpubox_option_list();
        g_string_append_printf(text, "\n%s\n",
                               _("ImageMagick's options may stand in a chain too:"));
        append_wrapped(text, 2, options);
        return g_string_free(text, FALSE);
    }
    g_string_append_printf(text, "%s: %s\n\n", filter->name, _(filter->summary));
    append_wrapped(text, 0, _(filter->help));
    g_string_append_c(text, '\n');
    const GpuboxStep defaults = {.filter = (const GpuboxFilterClass *)filter};
    for (int i = 0; filter->params[i]; i++)
        append_param(text, &defaults, filter->params[i]);
    return g_string_free(text, FALSE);
}
