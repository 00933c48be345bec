/* The entry point of `-process gpubox`, and how its failures reach the user. */
#include "run.h"

#include <stdio.h>

#define THROW(exception, severity, message)                                                        \
    ThrowMagickException(exception, GetMagickModule(), severity, "gpubox:", "%s", message)

__attribute__((visibility("default"))) size_t
gpuboxImage(Image **images, int argc, const char **argv, ExceptionInfo *exception);

/* Each -process erases the messages before it. `magick` has printed them by then, but convert and
 * mogrify print only at the end, and convert would even exit with 0. For those two we keep the
 * first error and warning, and raise them again. The module is linked never to be unloaded. */
static GMutex lock;
static GError *earlier_error;
static char *earlier_warning;

static gboolean host_forgets_messages(void)
{
    return gpubox_host_is_tool("convert") || gpubox_host_is_tool("mogrify");
}

static gboolean check_earlier_calls(GError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (earlier_error)
        g_propagate_error(error, g_error_copy(earlier_error));
    return !earlier_error;
}

static void throw_messages(const char *warning, const GError *error, ExceptionInfo *exception)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (host_forgets_messages()) {
        if (!earlier_warning)
            earlier_warning = g_strdup(warning);
        if (!earlier_error && error)
            earlier_error = g_error_copy(error);
        warning = earlier_warning;
    }
    if (warning)
        THROW(exception, FilterWarning, warning);
    if (error)
        THROW(exception, FilterError, error->message);
}

/* Mogrify overwrites its files even after an error, so we send its output nowhere. */
static void spare_originals(Image *images)
{
    if (!gpubox_host_is_tool("mogrify"))
        return;
    for (Image *image = GetFirstImageInList(images); image; image = GetNextImageInList(image))
        CopyMagickString(image->filename, "null:", sizeof image->filename);
}

static void refuse_host(const GError *error, ExceptionInfo *exception)
{
    /* Without the layout of an Image we cannot spare the originals as above. The only other way
     * to stop mogrify is its own handler of fatal errors. */
    gboolean mogrify = gpubox_host_is_tool("mogrify");
    THROW(exception, mogrify ? FilterFatalError : FilterError, error->message);
    if (mogrify)
        CatchException(exception);
}

static char *join_arguments(int argc, const char **argv)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < argc; i++)
        g_string_append_printf(text, "%s ", argv[i]);
    return g_strstrip(g_string_free(text, FALSE));
}

/* What follows a leading word "help", or NULL if the text is a chain. */
static const char *find_help_topic(const char *text)
{
    static const char word[] = "help";
    if (g_ascii_strncasecmp(text, word, sizeof word - 1) != 0)
        return NULL;
    const char *topic = text + sizeof word - 1;
    if (*topic && !g_ascii_isspace(*topic))
        return NULL;
    while (g_ascii_isspace(*topic))
        topic++;
    return topic;
}

static void print_help(const char *topic, GError **error)
{
    const GpuboxFilter *filter = *topic ? gpubox_filter_find(topic, error) : NULL;
    if (*topic && !filter)
        return;
    g_autofree char *help = gpubox_filter_format_help(filter);
    fputs(help, stdout);
    fflush(stdout);
}

size_t gpuboxImage(Image **images, int argc, const char **argv, ExceptionInfo *exception)
{
    g_autoptr(GError) error = NULL;
    if (!gpubox_host_check(&error)) {
        refuse_host(error, exception);
        return MagickImageFilterSignature;
    }

    g_autofree char *text = join_arguments(argc, argv);
    g_autofree char *warning = NULL;
    const char *topic = find_help_topic(text);
    gboolean filtered = FALSE;
    if (check_earlier_calls(&error)) {
        if (topic)
            print_help(topic, &error);
        else
            filtered = gpubox_run_chain(text, images, &warning, &error);
    }
    if (!filtered)
        spare_originals(*images);
    throw_messages(warning, error, exception);
    return MagickImageFilterSignature;
}
