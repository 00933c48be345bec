#include "procedure.h"

#include <string.h>

#include "common/i18n.h"
#include "compat.h"

void gpubox_procedure_prepare_process(char **argv)
{
    /* A third of CUDA's start goes into queues that we do not need. */
    g_setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", FALSE);
    /* A run uses GEGL's buffers and none of its operations, which take long to load. */
    if (g_strv_contains((const char *const *)argv, "-run"))
        g_setenv("GEGL_PATH", "", TRUE);
}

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

gboolean gpubox_procedure_has_reference(const GpuboxFilter *command)
{
    return (command->flags & GPUBOX_FILTER_COMBINES) != 0;
}

const char *gpubox_procedure_get_reference_label(void)
{
    return _("Reference layer");
}

const char *gpubox_procedure_get_reference_help(void)
{
    return _("The layer that stays as it is, and that the others are aligned to; by default the "
             "lowest");
}

gboolean gpubox_procedure_has_result(const GpuboxFilter *command)
{
    return command == &gpubox_chain_command || command->flags & GPUBOX_FILTER_REPORTS;
}

const char *gpubox_procedure_get_result_help(void)
{
    return _("The data that the filters found, for each drawable in turn; empty if they give none");
}

char *gpubox_procedure_describe_param(const GpuboxCall *defaults, size_t index)
{
    const GpuboxParam *param = defaults->command->params[index];
    double initial = defaults->values[index];
    g_autofree char *help = gpubox_param_format_help(param);
    GString *text = g_string_new(help);
    int lowest = (int)gpubox_param_get_lowest(param);
    const GpuboxChoice *choice;

    if (param->type == GPUBOX_PARAM_TEXT) {
        g_autofree char *escaped = g_strescape(defaults->texts[index], NULL);

        /* A script that leaves out the chain has made a mistake. */
        if (param != &gpubox_chain_param)
            g_string_append_printf(text, " [\"%s\"]", escaped);
    } else if (gpubox_param_get_argument_type(param) == GPUBOX_PARAM_CHOICE) {
        for (int i = lowest; (choice = gpubox_param_get_choice(param, i)); i++)
            g_string_append_printf(text, "%s\"%s\"", i == lowest ? " { " : ", ", choice->name);
        g_string_append_printf(text, " } [\"%s\"]",
                               gpubox_param_get_choice(param, (int)initial)->name);
    } else if (param->type == GPUBOX_PARAM_BOOL) {
        g_string_append_printf(text, " { TRUE, FALSE } [%s]", initial != 0 ? "TRUE" : "FALSE");
    } else {
        char number[G_ASCII_DTOSTR_BUF_SIZE];

        g_string_append_printf(text, " (%g <= %s <= %g) [%s]", param->min, param->name, param->max,
                               g_ascii_formatd(number, sizeof number, "%.15g", initial));
    }
    return g_string_free(text, FALSE);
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

char *gpubox_procedure_format_help_uri(void)
{
    g_autofree char *folder = g_path_get_dirname(gimp_get_progname());
    g_autofree char *path = g_canonicalize_filename("help", folder);

    return g_filename_to_uri(path, NULL, NULL);
}
