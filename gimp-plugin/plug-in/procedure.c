#include "procedure.h"

#include <string.h>

#include "common/i18n.h"
#include "compat.h"

char *gpubox_procedure_format_name(const GpuboxFilter *command)
{
    return g_strconcat("plug-in-gpubox-", command->name, NULL);
}

const GpuboxFilter *gpubox_procedure_find_command(const char *name)
{
    const GpuboxFilter *command;

    for (size_t i = 0; (command = gpubox_command_get(i)); i++) {
        g_autofree char *candidate = gpubox_procedure_format_name(command);

        if (strcmp(candidate, name) == 0)
            break;
    }
    return command;
}

gboolean gpubox_procedure_has_result(const GpuboxFilter *command)
{
    return command == &gpubox_chain_command || command->flags & GPUBOX_FILTER_REPORTS;
}

const char *gpubox_procedure_get_result_help(void)
{
    return _("The data that the filters found, for each drawable in turn; empty if they give none");
}

char *gpubox_procedure_find_icon(const GpuboxFilter *command)
{
    g_autofree char *folder = g_path_get_dirname(gimp_get_progname());
    const char *const names[] = {command->name, "gpubox"};

    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_strdup_printf("%s/icons/%s.svg", folder, names[i]);

        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}
