/* The command line of the ImageMagick command that we run in.
 *
 * It holds what ImageMagick keeps from a filter module: version 6's -channel and -region, the order
 * of mogrify's options, a chain that was left unquoted, and each chain as it was typed, before
 * `magick` filled in its escapes from the first image alone. */
#ifndef GPUBOX_MAGICK_COMMAND_H
#define GPUBOX_MAGICK_COMMAND_H

#include "scope.h"

/* An option with its values, a parenthesis or a file name. */
typedef struct {
    const char **words;
    int count;
    gboolean is_option, is_file;
    /* The rest is set only in a `-process gpubox`, which we name a call. */
    const char *chain; /* as it was typed, after the module's name */
    GpuboxScope scope;
    ChannelType channels;
} GpuboxArgument;

typedef struct {
    const GpuboxArgument *arguments; /* without the tool's name, or what belongs to a script */
    size_t count;
    gboolean has_script;
    gboolean names_process;  /* whether -process is among its words */
    gboolean has_spent_list; /* an @list came through a pipe, so its names cannot be read again */
} GpuboxCommand;

/* Reads the command line on first use. In someone else's program, the result is empty. */
const GpuboxCommand *gpubox_command_get(void);

/* Whether the process is one of ImageMagick's commands, and so ours to end. */
gboolean gpubox_command_owns_process(void);

/* The call that is now running with the chain `text`; or NULL if it is not on the command line, as
 * in a script. Each use moves on to the next call. */
const GpuboxArgument *gpubox_command_take_call(const char *text);

/* Fails if the command line shows that the user meant something other than what `call` would do. */
gboolean gpubox_command_check_call(const GpuboxArgument *call, GError **error);

/* Whether `argument` is the option `name`, with either sign. */
gboolean gpubox_argument_is(const GpuboxArgument *argument, const char *name);

/* Whether it changes each image on its own, as -negate does. */
gboolean gpubox_argument_is_operator(const GpuboxArgument *argument);

/* Whether convert runs the options so far when it comes to this one, as it does at -append. */
gboolean gpubox_argument_ends_group(const GpuboxArgument *argument);

#endif
