/* The entry point of `-process gpubox`, and how its failures reach the user. */
#include "call.h"
#include "depth.h"
#include "inputs.h"
#include "mogrify.h"
#include "png/setup.h"

#include <string.h>

__attribute__((visibility("default"))) size_t
gpuboxImage(Image **images, int argc, const char **argv, ExceptionInfo *exception);

/* ImageMagick looks for the name as it was typed. meson.build lists the same spellings. */
#define ALIAS __attribute__((visibility("default"), alias("gpuboxImage"))) __typeof__(gpuboxImage)
ALIAS in_capitals __asm__("GPUBOXImage");
ALIAS capitalised __asm__("GpuboxImage");

/* After an ordinary error, convert and mogrify would go on and write the unfiltered picture. After
 * a fatal one, ImageMagick's handler prints the message, removes its temporary files and ends the
 * command with status 1. We never end someone else's program that way. */
static void throw_error(const GError *error, ExceptionInfo *exception)
{
    gboolean fatal = gpubox_host_get_tool() != GPUBOX_TOOL_OTHER && gpubox_command_owns_process();
    gpubox_call_throw(exception, fatal ? FatalErrorException : FilterError, error->message);
    if (fatal)
        CatchException(exception);
}

/* A program that runs mogrify inside itself overwrites its files even after an error, so we send
 * its output nowhere. Given png:NAME, mogrify puts the format before our name too, and the slash
 * then keeps a file called `null:` from appearing. */
static void spare_originals(Image *images)
{
    for (Image *image = GetFirstImageInList(images); image; image = GetNextImageInList(image))
        CopyMagickString(image->filename, "null:/", sizeof image->filename);
}

/* If ImageMagick has split the chain, an argument with a space had quotation marks. */
static void append_argument(GString *text, const char *argument, gboolean was_split)
{
    size_t name = strcspn(argument, "= ");
    const char *value = argument[name] == '=' ? argument + name + 1 : argument;
    g_autofree char *quoted = was_split && strchr(value, ' ') ? g_shell_quote(value) : NULL;
    g_string_append_len(text, argument, value - argument);
    g_string_append_printf(text, "%s ", quoted ? quoted : value);
}

static char *join_arguments(int argc, const char **argv)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < argc; i++)
        append_argument(text, argv[i], argc > 1);
    /* ImageMagick takes the sign off `gpubox=box`, but not off `gpubox = box`. */
    if (text->str[0] == '=')
        text->str[0] = ' ';
    return g_strstrip(g_string_free(text, FALSE));
}

static gboolean is_last_call(const GpuboxArgument *call)
{
    const GpuboxCommand *command = gpubox_command_get();
    while (++call < command->arguments + command->count) {
        if (call->chain)
            return FALSE;
    }
    return TRUE;
}

static gboolean run_call(const GpuboxArgument *call, Image **images, ExceptionInfo *exception,
                         GError **error)
{
    if (!gpubox_command_check_call(call, error))
        return FALSE;
    /* ImageMagick has since split the text, and `magick` has filled in escapes from the first image
     * or dropped them. */
    if (!gpubox_call_run(call->chain, &call->scope, images, -1, exception, error) ||
        !gpubox_depth_round_ahead(call, *images, error))
        return FALSE;
    /* The GPU then closes while ImageMagick writes its files, and not when the process exits. */
    if (is_last_call(call))
        gpubox_release_gpu();
    return TRUE;
}

/* Each -process erases the messages before it. `magick` has printed them by then, but convert
 * prints only at the end, so each call raises again all that we know of. */
static void run_call_in_convert(const GpuboxArgument *call, Image **images,
                                ExceptionInfo *exception, GError **error)
{
    static GMutex lock;
    static ExceptionInfo *messages;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!messages)
        messages = AcquireExceptionInfo();
    gpubox_inputs_recover_messages(call, GetFirstImageInList(*images), messages);
    run_call(call, images, messages, error);
    InheritException(exception, messages);
}

size_t gpuboxImage(Image **images, int argc, const char **argv, ExceptionInfo *exception)
{
    g_autoptr(GError) error = NULL;
    if (!gpubox_host_check(&error)) {
        throw_error(error, exception);
        return MagickImageFilterSignature;
    }

    if (gpubox_command_owns_process())
        gpubox_png_set_up_command();
    GpuboxTool tool = gpubox_host_get_tool();
    g_autofree char *text = join_arguments(argc, argv);
    const GpuboxArgument *call = gpubox_command_take_call(text);
    if (tool == GPUBOX_TOOL_MOGRIFY && gpubox_command_owns_process())
        gpubox_mogrify_take_over(*images, &error);
    else if (call && tool == GPUBOX_TOOL_CONVERT)
        run_call_in_convert(call, images, exception, &error);
    else if (call)
        run_call(call, images, exception, &error);
    else if (!gpubox_call_run(text, &(GpuboxScope){0}, images, -1, exception, &error) &&
             tool == GPUBOX_TOOL_MOGRIFY)
        spare_originals(*images);

    if (error)
        throw_error(error, exception);
    return MagickImageFilterSignature;
}
