/* The subcommands of `gpubox`. Each takes the words after its name, which end with NULL, and
 * prints to standard output. */
#ifndef GPUBOX_CLI_COMMANDS_H
#define GPUBOX_CLI_COMMANDS_H

#include <gpubox/gpubox.h>

#define _(text) gpubox_translate(text) /* NOLINT(bugprone-reserved-identifier) */
#define N_(text) text

gboolean gpubox_cli_run(char **words, GError **error);
gboolean gpubox_cli_info(char **words, GError **error);
gboolean gpubox_cli_check(char **words, GError **error);
gboolean gpubox_cli_reference(char **words, GError **error);

#endif
