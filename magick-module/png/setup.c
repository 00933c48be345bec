#include "setup.h"

#include "../command.h"
#include "writer.h"

/* Version 7 leaves one core free by default, which on two cores would double the time. */
static gboolean are_threads_limited_outside(void)
{
    char *policy = GetPolicyValue("resource:thread");
    gboolean limited = policy || g_getenv("MAGICK_THREAD_LIMIT") || g_getenv("OMP_NUM_THREADS");
    RelinquishMagickMemory(policy);
    return limited;
}

void gpubox_png_set_up_command(void)
{
    /* A script may do anything. */
    const GpuboxCommand *command = gpubox_command_get();
    GpuboxPngHints hints = {
        .writes_last = !command->has_script,
        .uses_all_cores = !command->has_script && !are_threads_limited_outside(),
    };
    for (size_t i = 0; i < command->count; i++) {
        const GpuboxArgument *argument = &command->arguments[i];
        if (gpubox_argument_is(argument, "write"))
            hints.writes_last = FALSE;
        if (gpubox_argument_is(argument, "limit") && argument->count > 1 &&
            g_ascii_strcasecmp(argument->words[1], "thread") == 0)
            hints.uses_all_cores = FALSE;
    }
    gpubox_png_set_hints(hints);
    gpubox_png_install();
}
