/* The command line of `gpubox run`. `gpubox` reads it to choose a program in run/, which reads it
 * again. */
#ifndef GPUBOX_CLI_OPTIONS_H
#define GPUBOX_CLI_OPTIONS_H

#include <gpubox/gpubox.h>

/* The exit status for a mistake in the command's use. */
enum { GPUBOX_EXIT_USAGE = 2 };

/* A text is NULL, and a number 0, if it is not given. The texts point into the command line. */
typedef struct {
    const char *chain;
    GPtrArray *inputs;
    const char *output, *format, *quality, *compress, *results;
    const char *backend, *device, *threads, *memory;
    int jobs;
    int shard, shards; /* this run takes part `shard`, from 1, of so many */
    gboolean in_place, auto_orient, strip, resume, quiet, hdri, help;
} GpuboxOptions;

/* `words` follow "run". Every error is in the domain G_OPTION_ERROR. */
GpuboxOptions *gpubox_options_parse(char **words, GError **error);

void gpubox_options_free(GpuboxOptions *options);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxOptions, gpubox_options_free)

void gpubox_options_print_help(void);

/* Sets a G_OPTION_ERROR, which ends the command with GPUBOX_EXIT_USAGE. Returns FALSE. */
gboolean gpubox_options_refuse(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
