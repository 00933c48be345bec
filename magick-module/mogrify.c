#include "mogrify.h"

#include "call.h"
#include "damage.h"
#include "depth.h"
#include "inputs.h"
#include "overwrite.h"

#include <limits.h>
#include <stdlib.h>

typedef struct {
    const GpuboxArgument *first_call;
    /* The options before the present file, but for the two that mogrify keeps to itself. */
    GPtrArray *options;
    const char *folder, *format; /* from -path and -format, or NULL */
    GHashTable *taken;           /* the inputs and the results so far, by identify_file() */
    gssize runs_left;
    gboolean regards_warnings, failed, stopped;
    ExceptionInfo *exception;
} Mogrify;

/* One file on its way from being read to being written. */
typedef struct {
    const char *name;
    char *destination;
    gboolean in_place;
    ImageInfo *info; /* the settings so far */
    Image *images;
    const GpuboxArgument *region; /* version 6: the last -region or +region, or NULL */
    gboolean group_has_region;
} File;

/* Prints the messages so far, and returns whether none was an error. */
static gboolean report(Mogrify *mogrify, Image *images)
{
    gpubox_host_gather_messages(images, mogrify->exception);
    ExceptionType severity = mogrify->exception->severity;
    CatchException(mogrify->exception);
    mogrify->failed |=
        severity >= ErrorException || (severity != UndefinedException && mogrify->regards_warnings);
    return severity < ErrorException;
}

static gboolean refuse(Mogrify *mogrify, const File *file, const char *reason)
{
    g_autofree char *message = g_strdup_printf(_("'%s' is left as it was: %s"), file->name, reason);
    gpubox_call_throw(mogrify->exception, FilterError, message);
    return report(mogrify, NULL);
}

/* ---- Reading ---- */

/* Mogrify reads a file under all the settings before its name. Of those after a -process we take
 * only the ones for reading, since the others would reach back to the chain. */
static ImageInfo *make_read_settings(Mogrify *mogrify)
{
    ImageInfo *info = AcquireImageInfo();
    for (guint i = 0; i < mogrify->options->len; i++) {
        const GpuboxArgument *option = mogrify->options->pdata[i];
        if (option < mogrify->first_call || gpubox_inputs_is_setting(option))
            MogrifyImageInfo(info, option->count, option->words, mogrify->exception);
    }
    return info;
}

static char *name_destination(const Mogrify *mogrify, const File *file)
{
    char path[sizeof file->images->filename], part[sizeof path];
    /* Standard input has been through a temporary file, whose name the images bear. */
    g_strlcpy(path, g_str_equal(file->name, "-") ? "-" : file->images->filename, sizeof path);
#if GPUBOX_MAGICK == 7
    if (mogrify->format)
        GetPathComponent(file->images->magick_filename, BasePathSansCompressExtension, path);
#endif
    if (mogrify->folder) {
        GetPathComponent(file->name, TailPath, part);
        g_snprintf(path, sizeof path, "%s/%s", mogrify->folder, part);
    }
    if (mogrify->format)
        AppendImageFormat(mogrify->format, path);
    return g_strdup(path);
}

/* What all names of a file have in common, be it there yet or not. */
static char *identify_file(const char *name)
{
    struct stat file;
    g_autofree char *path = NULL;
    char real[PATH_MAX];
    gboolean exists = gpubox_host_find_file(name, &file, &path) && realpath(path, real);
    return exists ? g_strdup(real) : g_canonicalize_filename(name, NULL);
}

/* Refuses a destination that holds what must not be lost. */
static gboolean claim_destination(Mogrify *mogrify, File *file, gboolean damaged)
{
    g_autofree char *source = identify_file(file->name);
    g_autofree char *destination = identify_file(file->destination);
    file->in_place = g_str_equal(source, destination);
    if (damaged && file->in_place)
        return refuse(mogrify, file,
                      _("it is damaged; to filter what can be read of it, give -path another "
                        "folder"));
    gboolean is_pipe = gpubox_inputs_is_stream(file->destination);
    if (!file->in_place && !is_pipe && g_hash_table_contains(mogrify->taken, destination))
        return refuse(mogrify, file,
                      _("its result would replace another file of this command; rename one, or "
                        "use `gpubox run`, which keeps folders apart"));
    return TRUE;
}

/* Reads the file with `settings`, unless it has its images already. */
static gboolean open_file(Mogrify *mogrify, File *file, ImageInfo *settings)
{
    if (!file->images)
        file->images = gpubox_host_read(settings, file->name, mogrify->exception);
    gboolean damaged = gpubox_damage_is_reported(mogrify->exception, file->images);
    gboolean silent = mogrify->exception->severity < ErrorException;
    if (!report(mogrify, file->images) || !file->images)
        return silent && refuse(mogrify, file, _("it holds no picture"));

    SyncImagesSettings(settings, file->images GPUBOX_AND_IN_7(mogrify->exception));
    file->destination = name_destination(mogrify, file);
    return claim_destination(mogrify, file, damaged);
}

/* ---- Operating ---- */

/* Has ImageMagick run the options in `words`, of which only the last may work on the whole list. */
static gboolean run_group(Mogrify *mogrify, File *file, GPtrArray *words)
{
    int count = (int)words->len;
    const char **vector = (const char **)words->pdata;
    gboolean done = count == 0 || MogrifyImages(file->info, MagickTrue, count, vector,
                                                &file->images, mogrify->exception);
    if (count > 0)
        MogrifyImageInfo(file->info, count, vector, mogrify->exception);
    g_ptr_array_set_size(words, 0);
    file->group_has_region = FALSE;
    if (!report(mogrify, file->images))
        return FALSE;
    if (!done || !file->images)
        return refuse(mogrify, file, _("an option failed, or left no picture"));
    SyncImagesSettings(file->info, file->images GPUBOX_AND_IN_7(mogrify->exception));
    return TRUE;
}

static void add_words(GPtrArray *words, const GpuboxArgument *option)
{
    for (int i = 0; i < option->count; i++)
        g_ptr_array_add(words, (void *)option->words[i]);
}

static void add_to_group(File *file, GPtrArray *words, const GpuboxArgument *option)
{
    /* Version 6 cuts a region out for the operators of one group, and then pastes it back. */
    if (GPUBOX_MAGICK == 6 && gpubox_argument_is(option, "region")) {
        file->region = option;
        file->group_has_region = FALSE;
        return;
    }
    if (file->region && !file->group_has_region && gpubox_argument_is_operator(option)) {
        add_words(words, file->region);
        file->group_has_region = TRUE;
    }
    add_words(words, option);
}

static gboolean run_call(Mogrify *mogrify, File *file, const GpuboxArgument *call)
{
    g_autoptr(GError) error = NULL;
    size_t pages = GetImageListLength(file->images);
    if (gpubox_call_run(call->chain, &call->scope, &file->images, --mogrify->runs_left,
                        mogrify->exception, &error) &&
        gpubox_depth_round_ahead(call, file->images, &error)) {
        if (file->in_place && GetImageListLength(file->images) < pages)
            return refuse(mogrify, file,
                          _("the result lacks some of its pages; give -path another folder"));
        return report(mogrify, NULL);
    }
    /* Other files may suit the chain. After help or any other failure, each would fare the same. */
    if (g_error_matches(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE) ||
        g_error_matches(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY))
        return refuse(mogrify, file, error->message);
    mogrify->stopped = TRUE;
    if (error)
        gpubox_call_throw(mogrify->exception, FilterError, error->message);
    report(mogrify, NULL);
    return FALSE;
}

/* Runs the options in their order. Those before `start` have changed the images already. */
static gboolean run_options(Mogrify *mogrify, File *file, const GpuboxArgument *start)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    for (guint i = 0; i < mogrify->options->len; i++) {
        const GpuboxArgument *option = mogrify->options->pdata[i];
        if (option < start) {
            MogrifyImageInfo(file->info, option->count, option->words, mogrify->exception);
            continue;
        }
        if (!option->chain)
            add_to_group(file, words, option);
        if (gpubox_argument_ends_group(option) && !run_group(mogrify, file, words))
            return FALSE;
        if (option->chain && !run_call(mogrify, file, option))
            return FALSE;
    }
    /* The GPU then closes while the last file is written, and not when the process exits. */
    if (mogrify->runs_left == 0)
        gpubox_release_gpu();
    return run_group(mogrify, file, words);
}

/* ---- The files ---- */

static void write_file(Mogrify *mogrify, const File *file)
{
    char format[sizeof file->images->filename] = "";
    GetPathComponent(file->name, MagickPath, format);
    const char *prefix = *format && mogrify->format ? mogrify->format : format;
    g_autoptr(GError) error = NULL;
    gboolean written = gpubox_overwrite(file->info, file->images, prefix, file->destination,
                                        file->name, mogrify->exception, &error);
    report(mogrify, NULL);
    if (written)
        g_hash_table_add(mogrify->taken, identify_file(file->destination));
    else
        refuse(mogrify, file, error->message);
}

/* Takes over `images`, which are NULL unless mogrify has read the file and it cannot be read again.
 */
static void filter_file(Mogrify *mogrify, const char *name, Image *images, gboolean *was_read)
{
    g_autoptr(ImageInfo) settings = make_read_settings(mogrify);
    g_autoptr(ImageInfo) info = AcquireImageInfo();
    File file = {.name = name, .info = info, .images = images};
    const GpuboxArgument *start = images ? mogrify->first_call : gpubox_command_get()->arguments;
    gboolean opened = open_file(mogrify, &file, settings);
    *was_read |= file.images != NULL;
    if (opened && run_options(mogrify, &file, start))
        write_file(mogrify, &file);
    if (file.images)
        DestroyImageList(file.images);
    g_free(file.destination);
}

/* Mogrify has run all operators on a stream by now, so none may follow the chain. */
static gboolean check_stream(Mogrify *mogrify, const char *name)
{
    for (guint i = 0; i < mogrify->options->len; i++) {
        const GpuboxArgument *option = mogrify->options->pdata[i];
        if (option > mogrify->first_call && gpubox_argument_is_operator(option))
            return refuse(mogrify, &(File){.name = name},
                          _("on a pipe, mogrify runs -process last; use magick or convert, or "
                            "`gpubox run` for files"));
    }
    return TRUE;
}

static void note_option(Mogrify *mogrify, const GpuboxArgument *option)
{
    const char *value = option->count > 1 ? option->words[1] : NULL;
    if (gpubox_argument_is(option, "path"))
        mogrify->folder = value;
    else if (gpubox_argument_is(option, "format"))
        mogrify->format = value;
    else
        g_ptr_array_add(mogrify->options, (void *)option);
}

/* Each file gets the calls that come before its name. */
static void filter_files(Mogrify *mogrify, const GpuboxCommand *command, Image *given)
{
    gboolean was_read = FALSE;
    gssize calls = 0;
    for (size_t i = 0; i < command->count && !mogrify->stopped; i++) {
        const GpuboxArgument *argument = &command->arguments[i];
        const char *name = argument->words[0];
        calls += argument->chain != NULL;
        if (argument->is_option)
            note_option(mogrify, argument);
        if (!argument->is_file || calls == 0)
            continue;
        gssize runs_after = mogrify->runs_left - calls;
        if (was_read || !given || !gpubox_inputs_is_stream(name))
            filter_file(mogrify, name, NULL, &was_read);
        else if (check_stream(mogrify, name))
            filter_file(mogrify, name, g_steal_pointer(&given), &was_read);
        mogrify->runs_left = runs_after;
    }
}

/* Checks what mogrify has not come to yet, and counts the runs. */
static gboolean plan(Mogrify *mogrify, const GpuboxCommand *command, GError **error)
{
    gssize calls = 0;
    for (size_t i = 0; i < command->count; i++) {
        const GpuboxArgument *argument = &command->arguments[i];
        if (argument->chain && !gpubox_command_check_call(argument, error))
            return FALSE;
        if (argument->is_option && ParseCommandOption(MagickCommandOptions, MagickFalse,
                                                      argument->words[0]) != argument->count - 1) {
            g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING,
                        _("%s is no option of mogrify, or lacks its value"), argument->words[0]);
            return FALSE;
        }
        if (argument->chain && calls++ == 0)
            mogrify->first_call = argument;
        mogrify->runs_left += argument->is_file ? calls : 0;
        mogrify->regards_warnings |= gpubox_argument_is(argument, "regard-warnings");
    }
    if (calls == 0 || command->has_spent_list || !MogrifyImages || !MogrifyImageInfo) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING,
                            _("gpubox cannot see the files of this mogrify; give their names as "
                              "arguments, as xargs does, or use `gpubox run`"));
        return FALSE;
    }
    return TRUE;
}

static gboolean names_stream(const GpuboxCommand *command)
{
    for (size_t i = 0; i < command->count; i++) {
        const GpuboxArgument *argument = &command->arguments[i];
        if (argument->is_file && gpubox_inputs_is_stream(argument->words[0]))
            return TRUE;
    }
    return FALSE;
}

void gpubox_mogrify_take_over(Image *images, GError **error)
{
    const GpuboxCommand *command = gpubox_command_get();
    Mogrify mogrify = {0};
    if (!plan(&mogrify, command, error))
        return;
    /* A file is read again, for its messages and for its pixels before any operator. */
    if (!names_stream(command))
        images = DestroyImageList(images);
    mogrify.options = g_ptr_array_new();
    mogrify.taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < command->count; i++) {
        if (command->arguments[i].is_file)
            g_hash_table_add(mogrify.taken, identify_file(command->arguments[i].words[0]));
    }
    mogrify.exception = AcquireExceptionInfo();

    gpubox_inputs_recover_messages(mogrify.first_call, NULL, mogrify.exception);
    report(&mogrify, NULL);
    filter_files(&mogrify, command, images);

    g_ptr_array_unref(mogrify.options);
    g_hash_table_unref(mogrify.taken);
    DestroyExceptionInfo(mogrify.exception);
    MagickCoreTerminus();
    exit(mogrify.failed ? EXIT_FAILURE : EXIT_SUCCESS);
}
