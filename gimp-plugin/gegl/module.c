/* The module's entry points, and the operations' types. GIMP loads this in every plug-in's
 * process too, so it does no more than read the descriptors. */
#include "common/i18n.h"
#include "common/migrate.h"
#include "operation.h"

/* GEGL looks these up by name, and its headers do not declare them. */
G_MODULE_EXPORT const GeglModuleInfo *gegl_module_query(GTypeModule *module);
G_MODULE_EXPORT gboolean gegl_module_register(GTypeModule *module);

static void finalize(GObject *object)
{
    GpuboxOperation *self = (GpuboxOperation *)object;

    gpubox_call_free(self->call);
    gpubox_memo_free(self->memo);
    gpubox_status_clear(&self->status);
    g_mutex_clear(&self->mutex);
    G_OBJECT_CLASS(g_type_class_peek(GEGL_TYPE_OPERATION_AREA_FILTER))->finalize(object);
}

static void init_instance(GTypeInstance *instance, void *class)
{
    GpuboxOperation *self = (GpuboxOperation *)instance;

    g_mutex_init(&self->mutex);
    self->version = GPUBOX_CHAIN_VERSION;
    self->call = gpubox_call_new(((GpuboxOperationClass *)class)->command);
}

static void init_class(void *class, void *data)
{
    const GpuboxFilter *command = data;
    g_autofree char *name = gpubox_command_format_operation_name(command);
    g_autofree char *menu_path = gpubox_command_format_menu_path(command);
    g_autofree char *menu_label = gpubox_command_format_menu_label(command);

    ((GpuboxOperationClass *)class)->command = command;
    G_OBJECT_CLASS(class)->finalize = finalize;
    gpubox_operation_install_properties(class);
    gpubox_operation_install_rendering(class);

    /* There is no "op-version": GIMP drops a saved filter whose version differs. */
    gegl_operation_class_set_keys(class, "name", name, "title", _(command->label), "description",
                                  _(command->summary), "categories", "gpubox", NULL);
    if (gpubox_command_prefers_operation(command))
        gegl_operation_class_set_keys(class, "gimp:menu-path", menu_path, "gimp:menu-label",
                                      menu_label, NULL);
}

const GeglModuleInfo *gegl_module_query(G_GNUC_UNUSED GTypeModule *module)
{
    static const GeglModuleInfo info = {GEGL_MODULE_ABI_VERSION};

    return &info;
}

/* The types are static, which is safe because the module is linked never to be unloaded. */
gboolean gegl_module_register(G_GNUC_UNUSED GTypeModule *module)
{
    const GpuboxFilter *command;

    for (size_t i = 0; (command = gpubox_command_get(i)); i++) {
        g_autofree char *name = g_strconcat("GpuboxOperation-", command->name, NULL);
        const GTypeInfo info = {
            .class_size = sizeof(GpuboxOperationClass),
            .class_init = init_class,
            .class_data = command,
            .instance_size = sizeof(GpuboxOperation),
            .instance_init = init_instance,
        };

        /* The name is taken when both the user and the system have installed the module. As an
         * area filter, the operation is handed larger pieces by GIMP. */
        if (gpubox_command_suits_operation(command) && !g_type_from_name(name))
            g_type_register_static(GEGL_TYPE_OPERATION_AREA_FILTER, name, &info, 0);
    }
    return TRUE;
}
