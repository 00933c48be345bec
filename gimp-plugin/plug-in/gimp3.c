/* The procedures for GIMP 3, which keeps the last values and presets in the procedure's config. */
#include "common/i18n.h"
#include "common/migrate.h"
#include "form.h"
#include "procedure.h"
#include "run.h"

#define FLAGS G_PARAM_READWRITE
/* Stored beside a chain, as "VERSION TEXT". It repeats the text because loading a preset that has
 * no stamp leaves the previous one in place. */
#define STAMP "stamp"

G_DECLARE_FINAL_TYPE(GpuboxPlugIn, gpubox_plug_in, GPUBOX, PLUG_IN, GimpPlugIn)

struct _GpuboxPlugIn { /* NOLINT(bugprone-reserved-identifier): GObject's macros need this name */
    GimpPlugIn parent;
    gboolean registering; /* GIMP has started us to list the procedures, and not to run one */
};

G_DEFINE_TYPE(GpuboxPlugIn, gpubox_plug_in, GIMP_TYPE_PLUG_IN)

/* ---- Arguments ---- */

/* A script's value outside a declared range or list of choices never arrives: the default does, and
 * the call succeeds. So the arguments take any value, and the run refuses a bad one. */
static void add_argument(GimpProcedure *procedure, const GpuboxCall *defaults, size_t index)
{
    const GpuboxParam *param = defaults->command->params[index];
    double initial = defaults->values[index];
    g_autofree char *label = gpubox_param_format_label(param);
    g_autofree char *help = gpubox_procedure_describe_param(defaults, index);

    switch (gpubox_param_get_argument_type(param)) {
    case GPUBOX_PARAM_INT:
        gimp_procedure_add_int_argument(procedure, param->name, label, help, G_MININT, G_MAXINT,
                                        (int)initial, FLAGS);
        break;
    case GPUBOX_PARAM_REAL:
        gimp_procedure_add_double_argument(procedure, param->name, label, help, -G_MAXDOUBLE,
                                           G_MAXDOUBLE, initial, FLAGS);
        break;
    case GPUBOX_PARAM_BOOL:
        gimp_procedure_add_boolean_argument(procedure, param->name, label, help, initial != 0,
                                            FLAGS);
        break;
    case GPUBOX_PARAM_TEXT:
        gimp_procedure_add_string_argument(procedure, param->name, label, help,
                                           defaults->texts[index], FLAGS);
        break;
    case GPUBOX_PARAM_CHOICE:
        gimp_procedure_add_string_argument(procedure, param->name, label, help,
                                           gpubox_param_get_choice(param, (int)initial)->name,
                                           FLAGS);
        break;
    }
}

static gboolean read_config(GpuboxCall *call, GimpProcedureConfig *config, GError **error)
{
    for (size_t i = 0; call->command->params[i]; i++) {
        const GpuboxParam *param = call->command->params[i];
        g_autofree char *text = NULL;
        int whole;

        switch (gpubox_param_get_argument_type(param)) {
        case GPUBOX_PARAM_INT:
        case GPUBOX_PARAM_BOOL:
            g_object_get(config, param->name, &whole, NULL);
            call->values[i] = whole;
            break;
        case GPUBOX_PARAM_REAL:
            g_object_get(config, param->name, &call->values[i], NULL);
            break;
        case GPUBOX_PARAM_TEXT:
            g_object_get(config, param->name, &text, NULL);
            gpubox_call_set_text(call, i, text);
            break;
        case GPUBOX_PARAM_CHOICE:
            g_object_get(config, param->name, &text, NULL);
            if (!gpubox_call_set_choice(call, i, text ? text : "", error))
                return FALSE;
            break;
        }
    }
    return TRUE;
}

static void write_config(const GpuboxCall *call, void *config)
{
    /* The dialog reads the config back when it changes, so it must change all at once. */
    g_object_freeze_notify(config);
    if (call->command == &gpubox_chain_command) {
        g_autofree char *stamp = g_strdup_printf("%d %s", GPUBOX_CHAIN_VERSION, call->texts[0]);

        g_object_set(config, STAMP, stamp, NULL);
    }
    for (size_t i = 0; call->command->params[i]; i++) {
        const GpuboxParam *param = call->command->params[i];

        switch (gpubox_param_get_argument_type(param)) {
        case GPUBOX_PARAM_INT:
        case GPUBOX_PARAM_BOOL:
            g_object_set(config, param->name, (int)call->values[i], NULL);
            break;
        case GPUBOX_PARAM_REAL:
            g_object_set(config, param->name, call->values[i], NULL);
            break;
        case GPUBOX_PARAM_TEXT:
            g_object_set(config, param->name, call->texts[i], NULL);
            break;
        case GPUBOX_PARAM_CHOICE:
            g_object_set(config, param->name,
                         gpubox_param_get_choice(param, (int)call->values[i])->name, NULL);
            break;
        }
    }
    g_object_thaw_notify(config);
}

/* For a call that was read from stored values, which a script's are not. An empty chain stays
 * empty, since it is also what GIMP gives when nothing is stored. */
static void migrate_config(GpuboxCall *call, GimpProcedureConfig *config)
{
    g_autofree char *stamp = NULL;
    g_autofree char *migrated = NULL;
    char *text = NULL;
    int version;

    if (call->command != &gpubox_chain_command || gpubox_call_is_empty(call))
        return;
    g_object_get(config, STAMP, &stamp, NULL);
    version = (int)g_ascii_strtoll(stamp ? stamp : "", &text, 10);
    if (*text != ' ' || !g_str_equal(text + 1, call->texts[0]))
        version = GPUBOX_FIRST_CHAIN_VERSION;
    migrated = gpubox_migrate_chain(call->texts[0], version);
    gpubox_call_set_text(call, 0, migrated);
    write_config(call, config);
}

/* ---- Running ---- */

typedef struct {
    GimpProcedureConfig *config;
    GpuboxCall *call;
    GpuboxForm *form;
    gulong listener;
    gboolean crosses_layers;
} Dialog;

static char *format_crossing_label(const GpuboxFilter *command)
{
    return g_strdup_printf(_("%s Across Layers..."), _(command->label));
}

/* Only GIMP remembers whether the filter's operation took its own name in the menu. */
static gboolean is_offered_across_layers(GimpProcedure *procedure, const GpuboxFilter *command)
{
    GimpProcedure *known =
        gimp_pdb_lookup_procedure(gimp_get_pdb(), gimp_procedure_get_name(procedure));
    g_autofree char *label = format_crossing_label(command);

    return known && g_strcmp0(gimp_procedure_get_menu_label(known), label) == 0;
}

/* Scripts rely on a default that stays in each layer. */
static void cross_layers(Dialog *dialog)
{
    GpuboxCall *call = dialog->call;

    for (size_t i = 0; dialog->crosses_layers && call->command->params[i]; i++) {
        if (call->command->params[i]->volumetric && call->values[i] == 0) {
            call->values[i] = 1;
            write_config(call, dialog->config);
        }
    }
}

/* The dialog's Reset and Load buttons change the config. */
static void on_config_changed(Dialog *dialog)
{
    read_config(dialog->call, dialog->config, NULL);
    g_signal_handler_block(dialog->config, dialog->listener);
    migrate_config(dialog->call, dialog->config);
    cross_layers(dialog);
    g_signal_handler_unblock(dialog->config, dialog->listener);
    gpubox_form_refresh(dialog->form);
}

static void on_form_changed(const GpuboxCall *call, void *data)
{
    Dialog *dialog = data;

    g_signal_handler_block(dialog->config, dialog->listener);
    write_config(call, dialog->config);
    g_signal_handler_unblock(dialog->config, dialog->listener);
}

static gboolean ask(GimpProcedure *procedure, GimpProcedureConfig *config, GpuboxTarget *target,
                    GpuboxCall *call)
{
    Dialog dialog = {.config = config,
                     .call = call,
                     .crosses_layers = is_offered_across_layers(procedure, call->command)};
    GtkWidget *window;
    gboolean accepted;

    cross_layers(&dialog);
    gimp_ui_init("gpubox");
    window = gimp_procedure_dialog_new(procedure, config, _(call->command->label));
    dialog.form = gpubox_form_new(GTK_DIALOG(window), target, call, dialog.crosses_layers,
                                  on_form_changed, &dialog);
    dialog.listener =
        g_signal_connect_swapped(config, "notify", G_CALLBACK(on_config_changed), &dialog);
    accepted = gimp_procedure_dialog_run(GIMP_PROCEDURE_DIALOG(window));
    g_signal_handler_disconnect(config, dialog.listener);
    gtk_widget_destroy(window);
    return accepted;
}

static GimpDrawable *read_reference(GimpProcedureConfig *config)
{
    g_autoptr(GimpLayer) layer = NULL;

    /* libgimp keeps its own hold on the layer until the procedure returns. */
    g_object_get(config, GPUBOX_REFERENCE, &layer, NULL);
    return GIMP_DRAWABLE(layer);
}

static GimpValueArray *run(GimpProcedure *procedure, GimpRunMode mode, GimpImage *image,
                           GimpDrawable **drawables, GimpProcedureConfig *config, void *command)
{
    GpuboxTarget target = {
        .image = image,
        .drawables = drawables,
        .count = drawables ? gimp_core_object_array_get_length((GObject **)drawables) : 0,
    };
    g_autoptr(GpuboxCall) call = gpubox_call_new(command);
    g_autofree char *result = NULL;
    GimpValueArray *values;
    GError *error = NULL;

    gegl_init(NULL, NULL);
    gpubox_gimp_catch_errors();
    if (!read_config(call, config, &error))
        return gimp_procedure_new_return_values(procedure, GIMP_PDB_CALLING_ERROR, error);
    if (mode != GIMP_RUN_NONINTERACTIVE)
        migrate_config(call, config);
    if (gpubox_procedure_has_reference(command) && mode == GIMP_RUN_NONINTERACTIVE)
        target.reference = read_reference(config);
    else if (gpubox_procedure_has_reference(command))
        gpubox_target_recall_reference(&target);

    if (mode == GIMP_RUN_INTERACTIVE && gpubox_target_check(&target, NULL) &&
        !ask(procedure, config, &target, call))
        return gimp_procedure_new_return_values(procedure, GIMP_PDB_CANCEL, NULL);
    if (!gpubox_run_apply(&target, call, &result, &error))
        return gimp_procedure_new_return_values(procedure, GIMP_PDB_EXECUTION_ERROR, error);
    if (mode != GIMP_RUN_NONINTERACTIVE) {
        gpubox_target_remember_reference(&target);
        gimp_displays_flush();
    }

    values = gimp_procedure_new_return_values(procedure, GIMP_PDB_SUCCESS, NULL);
    if (gpubox_procedure_has_result(command))
        GIMP_VALUES_SET_STRING(values, 1, result);
    return values;
}

/* ---- Registration ---- */

static gboolean can_take_volume(const GpuboxFilter *command)
{
    for (size_t i = 0; command->params[i]; i++) {
        if (command->params[i]->volumetric)
            return TRUE;
    }
    return FALSE;
}

/* A filter is in the menu as its operation if that will do. An operation takes a single layer, so
 * the procedures for chains and volumes are there too. Returns NULL for the others. */
static char *format_menu_label(const GpuboxFilter *command)
{
    g_autofree char *operation = gpubox_command_format_operation_name(command);

    if (command == &gpubox_chain_command)
        return g_strdup(_("Filter Chain on Selected Layers..."));
    gegl_init(NULL, NULL);
    if (!gpubox_command_prefers_operation(command) || !gegl_has_operation(operation))
        return gpubox_command_format_menu_label(command);
    return can_take_volume(command) ? format_crossing_label(command) : NULL;
}

static void add_to_menu(GimpProcedure *procedure, const GpuboxFilter *command)
{
    g_autofree char *label = format_menu_label(command);
    g_autofree char *crossing = format_crossing_label(command);
    g_autofree char *task = gpubox_command_format_menu_path(command);
    /* GIMP sorts the submenus that hold a procedure, and puts the others last. This keeps those of
     * the everyday filters among the first. */
    g_autofree char *path =
        g_strjoin("/", task, g_strcmp0(label, crossing) == 0 ? _("Across Layers") : NULL, NULL);

    if (label) {
        gimp_procedure_set_menu_label(procedure, label);
        gimp_procedure_add_menu_path(procedure, path);
    }
}

static GimpProcedure *create_procedure(GimpPlugIn *plug_in, const char *name)
{
    const GpuboxFilter *command = gpubox_procedure_find_command(name);
    g_autoptr(GpuboxCall) defaults = NULL;
    g_autofree char *icon = NULL;
    GimpProcedure *procedure;

    if (!command)
        return NULL;
    procedure = gimp_image_procedure_new(plug_in, name, GIMP_PDB_PROC_TYPE_PLUGIN, run,
                                         (void *)command, NULL);
    gimp_procedure_set_documentation(procedure, _(command->summary), _(command->help), name);
    gimp_procedure_set_attribution(procedure, GPUBOX_AUTHORS, GPUBOX_LICENSE, gpubox_version());
    gimp_procedure_set_image_types(procedure, GPUBOX_IMAGE_TYPES);
    gimp_procedure_set_sensitivity_mask(procedure, GIMP_PROCEDURE_SENSITIVE_DRAWABLE |
                                                       GIMP_PROCEDURE_SENSITIVE_DRAWABLES);
    if (GPUBOX_PLUG_IN(plug_in)->registering)
        add_to_menu(procedure, command);

    icon = gpubox_procedure_find_icon(command);
    if (icon) {
        g_autoptr(GFile) file = g_file_new_for_path(icon);

        gimp_procedure_set_icon_file(procedure, file);
    }

    defaults = gpubox_call_new(command);
    if (command == &gpubox_chain_command)
        gimp_procedure_add_string_aux_argument(procedure, STAMP, NULL, NULL, "", FLAGS);
    /* Presets leave the reference out, since a layer's id means nothing in another image. */
    if (gpubox_procedure_has_reference(command))
        gimp_procedure_add_layer_argument(
            procedure, GPUBOX_REFERENCE, gpubox_procedure_get_reference_label(),
            gpubox_procedure_get_reference_help(), TRUE, FLAGS | GIMP_PARAM_DONT_SERIALIZE);
    for (size_t i = 0; command->params[i]; i++)
        add_argument(procedure, defaults, i);
    if (gpubox_procedure_has_result(command))
        gimp_procedure_add_string_return_value(procedure, GPUBOX_RESULT, NULL,
                                               gpubox_procedure_get_result_help(), "", FLAGS);
    return procedure;
}

static GList *query_procedures(GimpPlugIn *plug_in)
{
    const GpuboxFilter *command;
    g_autofree char *uri = gpubox_procedure_format_help_uri();
    g_autoptr(GFile) help = g_file_new_for_uri(uri);
    GList *names = NULL;

    gimp_plug_in_set_help_domain(plug_in, GPUBOX_HELP_DOMAIN, help);
    GPUBOX_PLUG_IN(plug_in)->registering = TRUE;
    for (size_t i = 0; (command = gpubox_command_get(i)); i++)
        names = g_list_append(names, gpubox_procedure_format_name(command));
    return names;
}

/* libgimp looks only in the plug-in's own folder. The core binds the domain that we share. */
static gboolean set_i18n(G_GNUC_UNUSED GimpPlugIn *plug_in, G_GNUC_UNUSED const char *name,
                         G_GNUC_UNUSED char **domain, G_GNUC_UNUSED char **folder)
{
    return FALSE;
}

static void gpubox_plug_in_class_init(GpuboxPlugInClass *class)
{
    GIMP_PLUG_IN_CLASS(class)->query_procedures = query_procedures;
    GIMP_PLUG_IN_CLASS(class)->create_procedure = create_procedure;
    GIMP_PLUG_IN_CLASS(class)->set_i18n = set_i18n;
}

static void gpubox_plug_in_init(G_GNUC_UNUSED GpuboxPlugIn *self)
{
}

int main(int argc, char **argv)
{
    gpubox_procedure_prepare_process(argv);
    return gimp_main(gpubox_plug_in_get_type(), argc, argv);
}
