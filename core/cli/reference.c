/* `gpubox reference`: docs/filters.md, from the descriptor table. */
#include "commands.h"

#include <stdio.h>

static const char introduction[] =
    "# Filters\n"
    "\n"
    "<!-- Generated from the filters' descriptors: gpubox reference >docs/filters.md -->\n"
    "\n"
    "A chain names filters in the order in which they run:\n"
    "\n"
    "    gaussian sigma=3 edge=mirror add 10%\n"
    "\n"
    "A bare word starts a filter, `key=value` sets one of its parameters, and a bare number sets\n"
    "its first one. Parameters before any word belong to `box`. Letter case and the locale do not\n"
    "matter. Levels run from 0 to 255 at every depth and may have fractions; `10%` is a tenth of\n"
    "the range. A host may supply its own default for `edge` and `light`.\n"
    "\n"
    "A value that is text, such as a geometry or a kernel, is taken as it is typed, up to the "
    "next\n"
    "space. Put it in quotes if it has spaces. It may stand bare as a first value, unless it is "
    "all\n"
    "letters.\n"
    "\n"
    "A filter's name that could also set a parameter of the filter before it is refused. For\n"
    "`unsharp 2 threshold 5`, write `unsharp 2 threshold=5` or `unsharp 2 threshold radius=5`.\n";

static const struct {
    GpuboxFilterFlags flag;
    const char *note;
} notes[] = {
    {GPUBOX_FILTER_RESIZES, "It may change the picture's size."},
    {GPUBOX_FILTER_MERGES, "It makes one picture of the list."},
    {GPUBOX_FILTER_COMBINES, "It needs several pictures, of which the first is the reference."},
    {GPUBOX_FILTER_GLOBAL, "Any pixel of its output may depend on any pixel of its input."},
    {GPUBOX_FILTER_REPORTS, "It gives data, which ImageMagick shows as `%[gpubox:result]`."},
};

static void print_cell(const char *text)
{
    g_autoptr(GString) cell = g_string_new(text);
    g_string_replace(cell, "|", "\\|", 0);
    printf(" %s |", cell->str);
}

static const char *const units[] = {[GPUBOX_UNIT_NONE] = "",
                                    [GPUBOX_UNIT_PIXELS] = " pixels",
                                    [GPUBOX_UNIT_LEVELS] = " levels",
                                    [GPUBOX_UNIT_DEGREES] = " degrees",
                                    [GPUBOX_UNIT_PERCENT] = " percent"};

static void print_values(const GpuboxParam *param)
{
    if (param->type == GPUBOX_PARAM_CHOICE) {
        for (const GpuboxChoice *choice = param->choices; choice->name; choice++)
            printf("%s `%s`", choice == param->choices ? "" : ",", choice->name);
    } else if (param->type == GPUBOX_PARAM_BOOL) {
        fputs(" `true`, `false`", stdout);
    } else if (param->type == GPUBOX_PARAM_TEXT) {
        printf(" text, such as `%s`", param->example);
    } else {
        printf(" %.10g to %.10g%s%s", param->min, param->max, units[param->unit],
               param->type == GPUBOX_PARAM_INT ? ", whole" : "");
    }
    fputs(" |", stdout);
}

static void print_default(const GpuboxParam *param)
{
    if (param->follows)
        printf(" as `%s` |", param->follows);
    else if (param->automatic)
        print_cell("chosen from the picture");
    else if (param->type == GPUBOX_PARAM_CHOICE)
        printf(" `%s` |", param->choices[(size_t)param->initial].name);
    else if (param->type == GPUBOX_PARAM_TEXT)
        printf(" `%s` |", param->initial_text);
    else if (param->type == GPUBOX_PARAM_BOOL)
        print_cell(param->initial != 0 ? "`true`" : "`false`");
    else
        printf(" %.10g |", param->initial);
}

static void print_filter(const GpuboxFilter *filter)
{
    printf("\n## %s\n\n%s\n", filter->name, filter->help);
    for (size_t i = 0; i < G_N_ELEMENTS(notes); i++) {
        if (filter->flags & notes[i].flag)
            puts(notes[i].note);
    }
    if (filter->params[0])
        fputs("\n| Parameter | Values | Default | Meaning |\n|---|---|---|---|\n", stdout);
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        printf("| `%s` |", (*param)->name);
        print_values(*param);
        print_default(*param);
        print_cell((*param)->help);
        putchar('\n');
    }
}

gboolean gpubox_cli_reference(G_GNUC_UNUSED char **words, G_GNUC_UNUSED GError **error)
{
    const GpuboxFilter *filter;
    printf("%s\n| Filter | What it does |\n|---|---|\n", introduction);
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        printf("| [`%s`](#%s) |", filter->name, filter->name);
        print_cell(filter->summary);
        putchar('\n');
    }
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++)
        print_filter(filter);
    return TRUE;
}
