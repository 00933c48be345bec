#include "command.h"

#include <math.h>

#include "i18n.h"

const GpuboxParam gpubox_chain_param = {
    .name = "chain",
    .label = N_("Chain"),
    .help = N_("Names of filters, each followed by its settings as key=value"),
    .type = GPUBOX_PARAM_TEXT,
};

const GpuboxFilter gpubox_chain_command = {
    .name = "chain",
    .label = N_("Filter Chain"),
    .summary = N_("Apply several filters in one step"),
    .help = N_("Applies a chain of filters, written as text. The picture keeps its full precision "
               "from one filter to the next, and travels to the GPU only once."),
    .params = (const GpuboxParam *const[]){&gpubox_chain_param, NULL},
};

const GpuboxParam gpubox_shapes_param = {
    .name = "shapes",
    .label = N_("Add to the image"),
    .help =
        N_("What the lines and circles that are found become: a path, and if asked, guides through "
           "the circles' centres and along level and upright lines."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_SHAPES_PATH] = {"path", N_("A path")},
                                      [GPUBOX_SHAPES_GUIDES] = {"guides", N_("A path and guides")},
                                      [GPUBOX_SHAPES_NONE] = {"none", N_("Nothing")},
                                      {NULL, NULL}},
};

/* A copy of the filter with that parameter, which lasts as long as the process. */
static const GpuboxFilter *with_shapes_param(const GpuboxFilter *filter)
{
    static GMutex lock;
    static GHashTable *copies;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    size_t count = gpubox_command_count_params(filter);
    const GpuboxParam **params;
    GpuboxFilter *copy;

    if (!copies)
        copies = g_hash_table_new(NULL, NULL);
    if ((copy = g_hash_table_lookup(copies, filter)))
        return copy;
    params = g_new0(const GpuboxParam *, count + 2);
    params[0] = &gpubox_shapes_param;
    for (size_t i = 0; i < count; i++)
        params[i + 1] = filter->params[i];
    copy = g_memdup2(filter, sizeof *filter);
    copy->params = params;
    g_hash_table_insert(copies, (void *)filter, copy);
    return copy;
}

const GpuboxFilter *gpubox_command_get(size_t index)
{
    const GpuboxFilter *filter = gpubox_filter_get(index);

    if (!filter && (index == 0 || gpubox_filter_get(index - 1)))
        return &gpubox_chain_command;
    return filter && filter->flags & GPUBOX_FILTER_TRACES ? with_shapes_param(filter) : filter;
}

size_t gpubox_command_count_params(const GpuboxFilter *command)
{
    size_t count = 0;

    while (command->params[count])
        count++;
    return count;
}

gboolean gpubox_command_has_param(const GpuboxFilter *command, const char *name)
{
    for (size_t i = 0; command->params[i]; i++) {
        if (g_str_equal(command->params[i]->name, name))
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_command_has_centre(const GpuboxFilter *command)
{
    return gpubox_command_has_param(command, "x") && gpubox_command_has_param(command, "y");
}

int gpubox_command_find_followed(const GpuboxFilter *command, size_t index)
{
    for (int i = 0; command->params[i]; i++) {
        if (g_strcmp0(command->params[i]->name, command->params[index]->follows) == 0)
            return i;
    }
    return -1;
}

gboolean gpubox_command_suits_operation(const GpuboxFilter *command)
{
    return !(command->flags & (GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_COMBINES |
                               GPUBOX_FILTER_MERGES | GPUBOX_FILTER_TRACES));
}

gboolean gpubox_command_prefers_operation(const GpuboxFilter *command)
{
    return gpubox_command_suits_operation(command) && !(command->flags & GPUBOX_FILTER_MOVES);
}

char *gpubox_command_format_operation_name(const GpuboxFilter *command)
{
    return g_strconcat("gpubox:", command->name, NULL);
}

char *gpubox_command_format_menu_path(const GpuboxFilter *command)
{
    static const char *const tasks[] = {
        [GPUBOX_CATEGORY_BLUR] = N_("Blur"),
        [GPUBOX_CATEGORY_ENHANCE] = N_("Sharpen and Denoise"),
        [GPUBOX_CATEGORY_TRANSFORM] = N_("Transform"),
        [GPUBOX_CATEGORY_SHAPES] = N_("Shapes"),
        [GPUBOX_CATEGORY_FIND] = N_("Find"),
        [GPUBOX_CATEGORY_SCAN] = N_("Scan"),
        [GPUBOX_CATEGORY_ALIGN] = N_("Align"),
    };
    const char *task = command->category < G_N_ELEMENTS(tasks) ? tasks[command->category] : NULL;

    return g_strjoin("/", GPUBOX_MENU_PATH, task ? _(task) : NULL, NULL);
}

char *gpubox_command_format_menu_label(const GpuboxFilter *command)
{
    return g_strconcat(_(command->label), "...", NULL);
}

static gboolean is_number(const GpuboxParam *param)
{
    return param->type == GPUBOX_PARAM_INT || param->type == GPUBOX_PARAM_REAL;
}

gboolean gpubox_param_is_optional(const GpuboxParam *param)
{
    return param->type != GPUBOX_PARAM_TEXT && (param->follows || param->automatic);
}

double gpubox_param_get_left_out(const GpuboxParam *param)
{
    return is_number(param) && param->min < 0 ? floor(param->min) - 1 : -1;
}

double gpubox_param_get_default(const GpuboxParam *param)
{
    return gpubox_param_is_optional(param) ? gpubox_param_get_left_out(param) : param->initial;
}

double gpubox_param_get_lowest(const GpuboxParam *param)
{
    if (gpubox_param_is_optional(param))
        return gpubox_param_get_left_out(param);
    return is_number(param) ? param->min : 0;
}

GpuboxParamType gpubox_param_get_argument_type(const GpuboxParam *param)
{
    if (param->type == GPUBOX_PARAM_BOOL && gpubox_param_is_optional(param))
        return GPUBOX_PARAM_CHOICE;
    return param->type;
}

const GpuboxChoice *gpubox_param_get_choice(const GpuboxParam *param, int value)
{
    static const GpuboxChoice left_out = {"auto", N_("Automatic")};
    static const GpuboxChoice states[] = {{"false", N_("No")}, {"true", N_("Yes")}, {NULL, NULL}};
    const GpuboxChoice *choice = param->type == GPUBOX_PARAM_BOOL ? states : param->choices;

    if (value < 0)
        return &left_out;
    for (; choice->name; choice++) {
        if (value-- == 0)
            return choice;
    }
    return NULL;
}

char *gpubox_param_format_label(const GpuboxParam *param)
{
    const char *label = _(param->label);

    switch (param->unit) {
    case GPUBOX_UNIT_PIXELS:
        return g_strdup_printf(_("%s (pixels)"), label);
    case GPUBOX_UNIT_LEVELS:
        return g_strdup_printf(_("%s (levels of 255)"), label);
    case GPUBOX_UNIT_DEGREES:
        return g_strdup_printf(_("%s (degrees)"), label);
    case GPUBOX_UNIT_PERCENT:
        return g_strdup_printf(_("%s (percent)"), label);
    case GPUBOX_UNIT_NONE:
        break;
    }
    return g_strdup(label);
}

char *gpubox_param_format_help(const GpuboxParam *param)
{
    const char *help = _(param->help);
    int left_out = (int)gpubox_param_get_left_out(param);

    if (is_number(param) && param->follows)
        return g_strdup_printf(_("%s (%d: the same as %s)"), help, left_out, param->follows);
    if (param->type == GPUBOX_PARAM_TEXT && param->automatic)
        return g_strdup_printf(_("%s (empty: chosen from the picture)"), help);
    if (is_number(param) && param->automatic)
        return g_strdup_printf(_("%s (%d: chosen from the picture)"), help, left_out);
    return g_strdup(help);
}

char *gpubox_command_format_switch_label(const GpuboxFilter *command, size_t index)
{
    const char *label = _(command->params[index]->label);
    int followed = gpubox_command_find_followed(command, index);

    if (followed >= 0)
        return g_strdup_printf(_("%s: the same as %s"), label, _(command->params[followed]->label));
    return g_strdup_printf(_("%s: automatic"), label);
}

GpuboxSliderSteps gpubox_param_get_steps(const GpuboxParam *param)
{
    /* A power of ten that crosses the slider in 100 to 1,000 steps. */
    int exponent = (int)floor(log10(MAX(param->slider_max - param->slider_min, 1e-4))) - 2;

    if (param->type == GPUBOX_PARAM_INT)
        return (GpuboxSliderSteps){.step = 1, .page = 10, .digits = 0};
    return (GpuboxSliderSteps){
        .step = pow(10, exponent),
        .page = pow(10, exponent + 1),
        .digits = MAX(2, -exponent),
    };
}
