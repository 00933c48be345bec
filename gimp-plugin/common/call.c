#include "call.h"

#include <math.h>
#include <string.h>

#include "defaults.h"
#include "i18n.h"

GpuboxCall *gpubox_call_new(const GpuboxFilter *command)
{
    GpuboxCall *call = g_new0(GpuboxCall, 1);

    call->command = command;
    call->values = g_new0(double, gpubox_command_count_params(command));
    call->chosen = g_new0(double, gpubox_command_count_params(command));
    call->texts = g_new0(char *, gpubox_command_count_params(command) + 1);
    gpubox_call_reset(call);
    return call;
}

void gpubox_call_reset(GpuboxCall *call)
{
    for (size_t i = 0; call->command->params[i]; i++) {
        const GpuboxParam *param = call->command->params[i];
        const char *choice = gpubox_defaults_get_choice(call->command, param);

        call->values[i] = gpubox_param_get_default(param);
        call->chosen[i] = NAN;
        gpubox_call_set_text(call, i, param->initial_text);
        if (choice)
            gpubox_call_set_choice(call, i, choice, NULL);
    }
}

void gpubox_call_free(GpuboxCall *call)
{
    g_free(call->values);
    g_free(call->chosen);
    g_strfreev(call->texts);
    g_free(call);
}

void gpubox_call_set_text(GpuboxCall *call, size_t index, const char *text)
{
    char *copy = g_strdup(text ? text : "");

    g_free(call->texts[index]);
    call->texts[index] = copy;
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

    if (param->type == GPUBOX_PARAM_TEXT)
        return *call->texts[index] == '\0';
    return gpubox_param_is_optional(param) &&
           call->values[index] == gpubox_param_get_left_out(param);
}

double gpubox_call_get_shown(const GpuboxCall *call, size_t index)
{
    while (gpubox_call_is_left_out(call, index)) {
        const GpuboxParam *param = call->command->params[index];
        int followed = gpubox_command_find_followed(call->command, index);
        double unit = pow(10, gpubox_param_get_steps(param).digits);
        double chosen = round(call->chosen[index] * unit) / unit;

        if (followed < 0)
            return CLAMP(isnan(chosen) ? param->initial : chosen, param->min, param->max);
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

gboolean gpubox_chain_text_is_empty(const char *text)
{
    g_autoptr(GpuboxChain) chain = NULL;

    /* The parser knows which spaces, commas and quotation marks mean nothing. */
    if (!g_utf8_validate(text, -1, NULL) || g_regex_match_simple("[\\p{L}\\p{N}]", text, 0, 0))
        return FALSE;
    chain = gpubox_chain_parse(text, NULL);
    return chain != NULL;
}

gboolean gpubox_call_is_empty(const GpuboxCall *call)
{
    return call->command == &gpubox_chain_command && gpubox_chain_text_is_empty(call->texts[0]);
}

static char *format_value(const GpuboxCall *call, size_t index)
{
    const GpuboxParam *param = call->command->params[index];
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    if (param->type == GPUBOX_PARAM_TEXT)
        return g_shell_quote(call->texts[index]);
    if (param->type == GPUBOX_PARAM_INT || param->type == GPUBOX_PARAM_REAL)
        return g_strdup(g_ascii_dtostr(number, sizeof number, call->values[index]));
    return g_strdup(gpubox_param_get_choice(param, (int)call->values[index])->name);
}

gboolean gpubox_call_has_effect(const GpuboxCall *call, size_t index)
{
    const char *needs = call->command->params[index]->needs;
    size_t length = needs ? strcspn(needs, "!=") : 0;

    for (size_t i = 0; needs && call->command->params[i]; i++) {
        const char *name = call->command->params[i]->name;

        if (strlen(name) == length && strncmp(name, needs, length) == 0) {
            g_autofree char *value = format_value(call, i);

            return g_str_equal(value, strchr(needs, '=') + 1) == (needs[length] == '=');
        }
    }
    return TRUE;
}

/* Leaves out the parameter called `omitted`, which may be NULL. */
static char *format_call(const GpuboxCall *call, const char *omitted)
{
    GString *text;

    if (call->command == &gpubox_chain_command)
        return g_strdup(call->texts[0]);
    text = g_string_new(call->command->name);
    for (size_t i = 0; call->command->params[i]; i++) {
        const GpuboxParam *param = call->command->params[i];

        if (!gpubox_call_is_left_out(call, i) && param != &gpubox_shapes_param &&
            g_strcmp0(param->name, omitted) != 0) {
            g_autofree char *value = format_value(call, i);

            g_string_append_printf(text, " %s=%s", param->name, value);
        }
    }
    return g_string_free(text, FALSE);
}

char *gpubox_call_to_string(const GpuboxCall *call)
{
    return format_call(call, NULL);
}

GpuboxChain *gpubox_call_make_chain(const GpuboxCall *call, GError **error)
{
    g_autofree char *text = gpubox_call_to_string(call);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);

    return chain && gpubox_defaults_apply(chain, error) ? g_steal_pointer(&chain) : NULL;
}

GpuboxChain *gpubox_call_make_preview_chain(const GpuboxCall *call, GError **error)
{
    g_autoptr(GpuboxChain) real = gpubox_call_make_chain(call, NULL);
    g_autofree char *text =
        format_call(call, real && gpubox_chain_keeps_pixels(real) ? GPUBOX_OUTPUT_PARAM : NULL);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);

    for (size_t i = 0; chain && i < gpubox_chain_get_length(chain); i++) {
        if (gpubox_step_needs_path(chain, i) &&
            !gpubox_chain_set_step_default(chain, i, GPUBOX_OUTPUT_PARAM, "overlay", error))
            return NULL;
    }
    return chain && gpubox_defaults_apply(chain, error) ? g_steal_pointer(&chain) : NULL;
}
