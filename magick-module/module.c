/* The entry point of `-process gpubox`, and how its failures reach the user. */
#include "command.h"
#include "png/writer.h"
#include "run.h"

#include <stdio.h>

#define THROW(exception, severity, message)                                                        \
    ThrowMagickException(exception, GetMagickModule(), severity, "gpubox:", "%s", message)

__attribute__((visibility("default"))) size_t
gpuboxImage(Image **images, int argc, const char **argv, ExceptionInfo *exception);

/* ImageMagick looks for the name as it was typed. meson.build lists the same spellings. */
#define ALIAS __attribute__((visibility("default"), alias("gpuboxImage"))) __typeof__(gpuboxImage)
ALIAS in_capitals __asm__("GPUBOXImage");
ALIAS capitalised __asm__("GpuboxImage");

/* Each -process erases the messages before it. `magick` has printed them by then, but convert and
 * mogrify print only at the end, and convert would even exit with 0. For those two we keep the
 * first error and warnings, and raise them again. The module is linked never to be unloaded. */
enum { MAX_WARNINGS = 32 };
static GMutex lock;
static GError *earlier_error;
static char *earlier_warnings[MAX_WARNINGS + 1];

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

static void remember_messages(char **warnings, const GError *error)
{
    guint count = g_strv_length(earlier_warnings);
    for (; *warnings && count < MAX_WARNINGS; warnings++)
        earlier_warnings[count++] = g_strdup(*warnings);
    if (!earlier_error && error)
        earlier_error = g_error_copy(error);
}

/* `lines` holds a warning on each line, or is NULL. */
static void throw_warnings(const char *lines, const GError *error, ExceptionInfo *exception)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_auto(GStrv) fresh = g_strsplit(lines ? lines : "", "\n", -1);
    char **warnings = fresh;
    if (host_forgets_messages()) {
        remember_messages(fresh, error);
        warnings = earlier_warnings;
    }
    for (; *warnings; warnings++) {
        if (**warnings)
            THROW(exception, FilterWarning, *warnings);
    }
}

/* If `fatal`, ImageMagick's handler of fatal errors prints the message, removes its temporary files
 * and ends the command with status 1. We never end someone else's program that way. */
static void throw_error(const GError *error, gboolean fatal, ExceptionInfo *exception)
{
    fatal = fatal && gpubox_host_owns_process();
    THROW(exception, fatal ? FatalErrorException : FilterError, error->message);
    if (fatal)
        CatchException(exception);
}

/* Mogrify overwrites its files even after an error, so we send its output nowhere. Given
 * png:NAME, it puts the format before our name too, and the slash then keeps a file called `null:`
 * from appearing. Returns whether that is so, in which case the write would fail with a message. */
static gboolean spare_originals(Image *images)
{
    if (!gpubox_host_is_tool("mogrify"))
        return FALSE;
    for (Image *image = GetFirstImageInList(images); image; image = GetNextImageInList(image))
        CopyMagickString(image->filename, "null:/", sizeof image->filename);
    char format[sizeof images->magick_filename];
    GetPathComponent(images->magick_filename, MagickPath, format);
    return *format != '\0';
}

static char *join_arguments(int argc, const char **argv)
{
    GString *text = g_string_new(NULL);
    for (int i = 0; i < argc; i++)
        g_string_append_printf(text, "%s ", argv[i]);
    /* ImageMagick takes the sign off `gpubox=box`, but not off `gpubox = box`. */
    if (text->str[0] == '=')
        text->str[0] = ' ';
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
        /* Without the layout of an Image, only a fatal error can spare mogrify's originals. */
        throw_error(error, host_forgets_messages(), exception);
        return MagickImageFilterSignature;
    }

    g_autofree char *text = join_arguments(argc, argv);
    g_autofree char *warning = NULL;
    const char *topic = find_help_topic(text);
    gssize calls_left = gpubox_command_count_call();
    /* Only mogrify's later calls are like this one. */
    gssize runs_left = gpubox_host_is_tool("mogrify") ? calls_left : -1;
    gboolean filtered = FALSE;
    if (check_earlier_calls(&error)) {
        if (topic)
            print_help(topic, &error);
        else
            filtered = gpubox_run_chain(text, images, runs_left, &warning, &error);
    }
    if (filtered && gpubox_host_owns_process())
        gpubox_png_install();
    gboolean write_would_fail = !filtered && spare_originals(*images);
    /* The GPU then closes while ImageMagick writes its files, and not when the process exits. */
    if (calls_left == 0 && filtered)
        gpubox_release_gpu();
    throw_warnings(warning, error, exception);
    /* After any lesser error, convert would go on and write the unfiltered picture. */
    if (error)
        throw_error(error, write_would_fail || gpubox_host_is_tool("convert"), exception);
    return MagickImageFilterSignature;
}
