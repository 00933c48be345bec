/* The procedures for GIMP 2.10, whose arguments are positional and whose plug-ins keep their own
 * last values. */
#include <string.h>

#include "common/i18n.h"
#include "form.h"
#include "procedure.h"
#include "run.h"

#define RESPONSE_RESET 1

enum { ARG_RUN_MODE, ARG_IMAGE, ARG_DRAWABLE, ARG_FIRST_PARAM };

/* ---- Registration ---- */

/* Takes `description`, which `strings` owns from then on. */
static void add_argument(GArray *arguments, GPtrArray *strings, GimpPDBArgType type,
                         const char *name, char *description)
{
    GimpParamDef argument = {type, (char *)name, description};

    g_ptr_array_add(strings, description);
    g_array_append_val(arguments, argument);
}

static void install(const GpuboxFilter *command)
{
    static const GimpPDBArgType types[] = {
        [GPUBOX_PARAM_INT] = GIMP_PDB_INT32,   [GPUBOX_PARAM_REAL] = GIMP_PDB_FLOAT,
        [GPUBOX_PARAM_BOOL] = GIMP_PDB_INT32,  [GPUBOX_PARAM_CHOICE] = GIMP_PDB_STRING,
        [GPUBOX_PARAM_TEXT] = GIMP_PDB_STRING,
    };
    static const GimpParamDef standard[ARG_FIRST_PARAM] = {
        {GIMP_PDB_INT32, "run-mode",
         "The run mode { RUN-INTERACTIVE (0), RUN-NONINTERACTIVE (1), RUN-WITH-LAST-VALS (2) }"},
        {GIMP_PDB_IMAGE, "image", "Input image"},
        {GIMP_PDB_DRAWABLE, "drawable", "Input drawable"},
    };
    const GimpParamDef result = {GIMP_PDB_STRING, GPUBOX_RESULT,
                                 (char *)gpubox_procedure_get_result_help()};
    gboolean has_result = gpubox_procedure_has_result(command);
    g_autoptr(GArray) arguments = g_array_new(FALSE, FALSE, sizeof(GimpParamDef));
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GpuboxCall) defaults = gpubox_call_new(command);
    g_autofree char *name = gpubox_procedure_format_name(command);
    g_autofree char *label = gpubox_command_format_menu_label(command);
    g_autofree char *path = gpubox_command_format_menu_path(command);
    g_autofree char *icon = gpubox_procedure_find_icon(command);

    g_array_append_vals(arguments, standard, G_N_ELEMENTS(standard));
    if (gpubox_procedure_has_reference(command))
        add_argument(
            arguments, strings, GIMP_PDB_LAYER, GPUBOX_REFERENCE,
            g_strdup_printf("%s [%d]", gpubox_procedure_get_reference_help(), GPUBOX_NO_ITEM));
    for (size_t i = 0; command->params[i]; i++) {
        const GpuboxParam *param = command->params[i];

        add_argument(arguments, strings, types[gpubox_param_get_argument_type(param)], param->name,
                     gpubox_procedure_describe_param(defaults, i));
    }

    gimp_install_procedure(name, _(command->summary), _(command->help), GPUBOX_AUTHORS,
                           GPUBOX_LICENSE, gpubox_version(), label, GPUBOX_IMAGE_TYPES, GIMP_PLUGIN,
                           (int)arguments->len, has_result ? 1 : 0,
                           &g_array_index(arguments, GimpParamDef, 0), has_result ? &result : NULL);
    gimp_plugin_menu_register(name, path);
    if (icon)
        gimp_plugin_icon_register(name, GIMP_ICON_TYPE_IMAGE_FILE, (const guint8 *)icon);
}

static void query(void)
{
    g_autofree char *help = gpubox_procedure_format_help_uri();
    const GpuboxFilter *command;

    gimp_plugin_help_register(GPUBOX_HELP_DOMAIN, help);
    for (size_t i = 0; (command = gpubox_command_get(i)); i++)
        install(command);
}

/* ---- Values ---- */

/* A choice given as "" keeps its default. */
static gboolean read_arguments(GpuboxCall *call, GpuboxTarget *target, const GimpParam *arguments,
                               size_t count, GError **error)
{
    if (gpubox_procedure_has_reference(call->command) && count > 0) {
        target->reference = arguments[0].data.d_layer;
        arguments++;
        count--;
    }
    for (size_t i = 0; i < count && call->command->params[i]; i++) {
        const GimpParamData *data = &arguments[i].data;

        switch (gpubox_param_get_argument_type(call->command->params[i])) {
        case GPUBOX_PARAM_INT:
            call->values[i] = data->d_int32;
            break;
        case GPUBOX_PARAM_REAL:
            call->values[i] = data->d_float;
            break;
        case GPUBOX_PARAM_BOOL:
            call->values[i] = data->d_int32 != 0;
            break;
        case GPUBOX_PARAM_TEXT:
            gpubox_call_set_text(call, i, data->d_string);
            break;
        case GPUBOX_PARAM_CHOICE:
            if (data->d_string && *data->d_string &&
                !gpubox_call_set_choice(call, i, data->d_string, error))
                return FALSE;
            break;
        }
    }
    return TRUE;
}

/* GIMP keeps these until it exits: for each parameter its number, then its text. */
static char *format_key(const char *name, const GpuboxParam *param)
{
    return g_strconcat(name, "/", param->name, NULL);
}

static void load_last_values(const char *name, GpuboxCall *call)
{
    for (size_t i = 0; call->command->params[i]; i++) {
        g_autofree char *key = format_key(name, call->command->params[i]);
        size_t size = (size_t)gimp_get_data_size(key);
        g_autofree char *data = g_malloc0(size + 1);

        if (size >= sizeof(double) && gimp_get_data(key, data)) {
            memcpy(&call->values[i], data, sizeof(double));
            gpubox_call_set_text(call, i, data + sizeof(double));
        }
    }
}

static void save_last_values(const char *name, const GpuboxCall *call)
{
    for (size_t i = 0; call->command->params[i]; i++) {
        g_autofree char *key = format_key(name, call->command->params[i]);
        g_autoptr(GString) data = g_string_new_len((const char *)&call->values[i], sizeof(double));

        g_string_append(data, call->texts[i]);
        gimp_set_data(key, data->str, data->len);
    }
}

/* ---- Running ---- */

static gboolean ask(const char *name, GpuboxTarget *target, GpuboxCall *call)
{
    GtkWidget *dialog;
    GpuboxForm *form;
    int response;

    gimp_ui_init("gpubox", FALSE);
    dialog = gimp_dialog_new(_(call->command->label), "gpubox", NULL, 0, gimp_standard_help_func,
                             name, _("_Reset"), RESPONSE_RESET, _("_Cancel"), GTK_RESPONSE_CANCEL,
                             _("_OK"), GTK_RESPONSE_OK, NULL);
    gimp_window_set_transient(GTK_WINDOW(dialog));
    form = gpubox_form_new(GTK_DIALOG(dialog), target, call, FALSE, NULL, NULL);
    while ((response = gimp_dialog_run(GIMP_DIALOG(dialog))) == RESPONSE_RESET) {
        gpubox_call_reset(call);
        gpubox_form_refresh(form);
    }
    gtk_widget_destroy(dialog);
    return response == GTK_RESPONSE_OK;
}

/* `text` receives the result, and `error` the cause of an error status. */
static GimpPDBStatusType run_call(const char *name, GpuboxCall *call, const GimpParam *arguments,
                                  int count, char **text, GError **error)
{
    GimpRunMode mode = (GimpRunMode)arguments[ARG_RUN_MODE].data.d_int32;
    GpuboxTarget target = {
        .image = arguments[ARG_IMAGE].data.d_image,
        .drawables = &arguments[ARG_DRAWABLE].data.d_drawable,
        .count = 1,
        .reference = GPUBOX_NO_ITEM,
    };

    if (mode != GIMP_RUN_NONINTERACTIVE) {
        load_last_values(name, call);
        if (gpubox_procedure_has_reference(call->command))
            gpubox_target_recall_reference(&target);
    } else if (!read_arguments(call, &target, arguments + ARG_FIRST_PARAM, count - ARG_FIRST_PARAM,
                               error)) {
        return GIMP_PDB_CALLING_ERROR;
    }

    if (mode == GIMP_RUN_INTERACTIVE && gpubox_target_check(&target, NULL)) {
        if (!ask(name, &target, call))
            return GIMP_PDB_CANCEL;
        save_last_values(name, call);
    }
    if (!gpubox_run_apply(&target, call, text, error))
        return GIMP_PDB_EXECUTION_ERROR;
    if (mode != GIMP_RUN_NONINTERACTIVE) {
        gpubox_target_remember_reference(&target);
        gimp_displays_flush();
    }
    return GIMP_PDB_SUCCESS;
}

static void run(const char *name, int count, const GimpParam *arguments, int *value_count,
                GimpParam **return_values)
{
    /* libgimp sends these after we return, and then ends the process. */
    static GimpParam values[] = {{.type = GIMP_PDB_STATUS}, {.type = GIMP_PDB_STRING}};
    const GpuboxFilter *command = gpubox_procedure_find_command(name);
    g_autoptr(GpuboxCall) call = NULL;
    g_autoptr(GError) error = NULL;

    *return_values = values;
    *value_count = 1;
    values[0].data.d_status = GIMP_PDB_CALLING_ERROR;
    if (!command || count < ARG_FIRST_PARAM)
        return;

    gegl_init(NULL, NULL);
    gpubox_gimp_catch_errors();
    call = gpubox_call_new(command);
    values[0].data.d_status =
        run_call(name, call, arguments, count, &values[1].data.d_string, &error);
    if (error)
        values[1].data.d_string = g_strdup(error->message);
    if (error || (values[1].data.d_string && gpubox_procedure_has_result(command)))
        *value_count = 2;
}

int main(int argc, char **argv)
{
    static const GimpPlugInInfo info = {.query_proc = query, .run_proc = run};

    gpubox_procedure_prepare_process(argv);
    return gimp_main(&info, argc, argv);
}
