#include "inputs.h"

#include <string.h>
#include <sys/stat.h>

gboolean gpubox_inputs_is_setting(const GpuboxArgument *option)
{
    static const char *const names[] = {"authenticate", "caption", "comment", "define", "density",
                                        "depth",        "endian",  "extract", "label",  "size"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        if (gpubox_argument_is(option, names[i]))
            return TRUE;
    }
    return FALSE;
}

gboolean gpubox_inputs_is_stream(const char *name)
{
    struct stat file;
    if (gpubox_host_find_file(name, &file, NULL))
        return !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode);
    return g_regex_match_simple("^(\\w+:)?(-|fd:\\d+)(\\[.*\\])?$", name, G_REGEX_RAW, 0);
}

/* Streams cannot be read again, and names such as mpr:a or https://a are no files. */
static gboolean is_worth_reading(const char *name)
{
    struct stat file;
    if (gpubox_inputs_is_stream(name))
        return FALSE;
    return gpubox_host_find_file(name, &file, NULL) || !strchr(name, ':');
}

/* Version 6 keeps a file's messages with its images too. */
static gboolean has_own_messages(const char *name, const Image *images)
{
    for (; GPUBOX_MAGICK == 6 && images; images = GetNextImageInList(images)) {
        if (g_str_equal(images->magick_filename, name))
            return TRUE;
    }
    return FALSE;
}

static void read_for_messages(ImageInfo *info, const char *name, ExceptionInfo *exception)
{
    Image *images = gpubox_host_read(info, name, exception);
    gpubox_host_gather_messages(images, exception);
    if (images)
        DestroyImageList(images);
}

void gpubox_inputs_recover_messages(const GpuboxArgument *call, Image *images,
                                    ExceptionInfo *exception)
{
    const GpuboxArgument *first = gpubox_command_get()->arguments, *fresh = call;
    while (fresh > first && !fresh[-1].chain)
        fresh--;

    g_autoptr(ImageInfo) info = AcquireImageInfo();
    for (const GpuboxArgument *argument = first; MogrifyImageInfo && argument < call; argument++) {
        const char *name = argument->words[0];
        if (gpubox_inputs_is_setting(argument))
            MogrifyImageInfo(info, argument->count, argument->words, exception);
        else if (argument >= fresh && argument->is_file && is_worth_reading(name) &&
                 !has_own_messages(name, images))
            read_for_messages(info, name, exception);
    }
    gpubox_host_gather_messages(images, exception);
}
