#include "call.h"

#include <string.h>

#include "i18n.h"

#define LIGHT_PARAM "light"
#define LIGHT_DEFAULT "linear"

GpuboxCall *gpubox_call_new(const GpuboxFilter *command)
{
    GpuboxCall *call = g_new0(GpuboxCall, 1);

    call->command = command;
    call->values = g_new0(double, gpubox_command_count_params(command));
    gpubox_call_reset(call);
    return call;
}

void gpubox_call_reset(GpuboxCall *call)
{
    gpubox_call_set_text(call, "");
    for (size_t i = 0; call->command->params[i]; i++) {
        call->values[i] = gpubox_param_get_default(call->command->params[i]);
        if (strcmp(call->command->params[i]->name, LIGHT_PARAM) == 0)
            gpubox_call_set_choice(call, i, LIGHT_DEFAULT, NULL);
    }
}

void gpubox_call_free(GpuboxCall *call)
{
    g_free(call->values);
    g_free(call->text);
    g_free(call);
}

void gpubox_call_set_text(GpuboxCall *call, const char *text)
{
    char *copy = g_strdup(text ? text : "");

    g_free(call->text);
    call->text = copy;
}

gboolean gpubox_call_set_choice(GpuboxCall *call, size_t index, const char *name, GError **error)
{
    const GpuboxParam *param = call->command->params[index];
    g_autoptr(GString) names = g_string_new(NULL);
    const GpuboxChoice *choice;

    for (int value = (int)gpubox_param_get_lowest(param);
         (choice = gpubox_param_get_choice(param, value)); value++) {
        if (g_ascii_strcasecmp(choice->name, name) == 0) {
            call->values[index] = value;
            return TRUE;
        }
        g_string_append_printf(names, "%s%s", names->len ? ", " : "", choice->name);
    }
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN, _("%s cannot be \"%s\"; choose from: %s"),
                param->name, name, names->str);
    return FALSE;
}

gboolean gpubox_call_is_left_out(const GpuboxCall *call, size_t index)
{
    const GpuboxParam *param = call->command->params[index];

    return gpubox_param_is_optional(param) &&
           call->values[index] == gpubox_param_get_left_out(param);
}

double gpubox_call_get_shown(const GpuboxCall *call, size_t index)
{
    while (gpubox_call_is_left_out(call, index)) {
        const GpuboxParam *param = call->command->params[index];
        int followed = gpubox_command_find_followed(call->command, index);

        if (followed < 0)
            return CLAMP(param->initial, param->min, param->max);
        index = (size_t)followed;
    }
    return call->values[index];
}

GpuboxShapesUse gpubox_call_get_shapes_use(const GpuboxCall *call)
{
    for (size_t i = 0; call->command->params[i]; i++) {
        if (call->command->params[i] == &gpubox_shapes_param)
            return (GpuboxShapesUse)call->values[i];
    }
    return GPUBOX_SHAPES_PATH;
}

static char *format_filter(const GpuboxCall *call)
{
    GString *text = g_string_new(call->command->name);

    for (size_t i = 0; call->command->params[i]; i++) {
        const GpuboxParam *param = call->command->params[i];
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        if (gpubox_call_is_left_out(call, i) || param == &gpubox_shapes_param)
            continue;
        g_string_append_printf(text, " %s=%s", param->name,
                               param->type == GPUBOX_PARAM_INT || param->type == GPUBOX_PARAM_REAL
                                   ? g_ascii_dtostr(number, sizeof number, call->values[i])
                                   : gpubox_param_get_choice(param, (int)call->values[i])->name);
    }
    return g_string_free(text, FALSE);
}

GpuboxChain *gpubox_call_make_chain(const GpuboxCall *call, GError **error)
{
    g_autofree char *text =
        call->command == &gpubox_chain_command ? g_strdup(call->text) : format_filter(call);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);

    if (!chain || !gpubox_chain_set_default(chain, LIGHT_PARAM, LIGHT_DEFAULT, error))
        return NULL;
    return g_steal_pointer(&chain);
}
