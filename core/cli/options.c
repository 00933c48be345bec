/* GOption is not used, since it would read a chain such as '-resize 50%' as a row of letters. */
#include "options.h"

#include "commands.h"

#include <stdio.h>
#include <string.h>

enum { MAX_JOBS = 1024, MAX_QUALITY = 100 };

/* The options, and the texts of those that become numbers. */
typedef struct {
    GpuboxOptions options;
    const char *jobs, *shard;
} Typed;

typedef struct {
    const char *name, *letter;
    const char *value; /* what the help calls it; NULL for a switch */
    size_t offset;
    const char *help;
} Option;

#define FIELD(name) offsetof(Typed, options.name)

static const Option table[] = {
    {"--output", "-o", "FOLDER", FIELD(output), N_("write here, mirroring each folder's tree")},
    {"--in-place", NULL, NULL, FIELD(in_place), N_("replace the inputs")},
    {"--format", NULL, "EXTENSION", FIELD(format), N_("write this format, such as png")},
    {"--quality", NULL, "1..100", FIELD(quality), N_("as ImageMagick's -quality")},
    {"--compress", NULL, "TYPE", FIELD(compress), N_("as ImageMagick's -compress, such as group4")},
    {"--auto-orient", NULL, NULL, FIELD(auto_orient),
     N_("turn each picture upright before the chain")},
    {"--strip", NULL, NULL, FIELD(strip),
     N_("do that, and remove all metadata but the colour profile")},
    {"--resume", NULL, NULL, FIELD(resume), N_("leave out what an earlier run has finished")},
    {"--results", NULL, "FILE", FIELD(results),
     N_("write a line of JSON for each picture; - is standard output")},
    {"--jobs", "-j", "N", offsetof(Typed, jobs),
     N_("files at a time (default: one for each core)")},
    {"--shard", NULL, "I/N", offsetof(Typed, shard),
     N_("take only the Ith of N shares of the files")},
    {"--hdri", NULL, NULL, FIELD(hdri), N_("use ImageMagick's floating-point variant")},
    {"--quiet", "-q", NULL, FIELD(quiet), N_("print only failures")},
    {"--backend", NULL, "auto|cpu|cuda", FIELD(backend), N_("where the filters run")},
    {"--device", NULL, "N", FIELD(device), N_("the GPU's index, from 0")},
    {"--threads", NULL, "N", FIELD(threads), N_("the most cores to use")},
    {"--memory", NULL, "SIZE", FIELD(memory), N_("the budget for pictures in flight, such as 2G")},
    {"--help", "-h", NULL, FIELD(help), N_("print this help")},
};

void gpubox_options_print_help(void)
{
    fputs(_("Usage: gpubox run CHAIN INPUT... --output FOLDER [OPTION...]\n"
            "       gpubox run CHAIN INPUT... --in-place [OPTION...]\n\n"
            "Filters files, and folders with all below them, on all cores and one GPU.\n\n"),
          stdout);
    for (const Option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        g_autofree char *form = g_strjoin(" ", option->name, option->value, NULL);
        printf("  %2s%c %-25s%s\n", option->letter ? option->letter : "",
               option->letter ? ',' : ' ', form, _(option->help));
    }
    puts("\n  gpubox run 'deskew threshold' scans --output clean --format png");
}

gboolean gpubox_options_refuse(GError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error,
                      g_error_new_valist(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, format, arguments));
    va_end(arguments);
    return FALSE;
}

/* As make and GNU parallel take it. Other letters with their values would look like a chain. */
static gboolean is_joined_jobs(const char *word)
{
    return g_str_has_prefix(word, "-j") && g_ascii_isdigit(word[2]);
}

static const Option *find_option(const char *word)
{
    if (is_joined_jobs(word))
        word = "-j";
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    for (const Option *option = table; option < table + G_N_ELEMENTS(table); option++) {
        if (g_str_equal(name, option->name) || g_strcmp0(word, option->letter) == 0)
            return option;
    }
    return NULL;
}

/* Moves `*words` to the option's last word. */
static gboolean read_option(const Option *option, char ***words, Typed *typed, GError **error)
{
    const char *sign = is_joined_jobs(**words) ? **words + 1 : strchr(**words, '=');
    if (!option->value) {
        G_STRUCT_MEMBER(gboolean, typed, option->offset) = TRUE;
        return !sign || gpubox_options_refuse(error, _("%s takes no value"), option->name);
    }
    const char *value = sign ? sign + 1 : *++*words;
    if (!value || !*value || (!sign && find_option(value)))
        return gpubox_options_refuse(error, _("%s needs a value: %s"), option->name, option->value);
    G_STRUCT_MEMBER(const char *, typed, option->offset) = value;
    return TRUE;
}

static gboolean read_words(char **words, Typed *typed, GError **error)
{
    GpuboxOptions *options = &typed->options;
    for (gboolean literal = FALSE; *words; words++) {
        const char *word = *words;
        const Option *option = literal ? NULL : find_option(word);
        if (option) {
            if (!read_option(option, &words, typed, error))
                return FALSE;
        } else if (!literal && g_str_equal(word, "--")) {
            literal = TRUE;
        } else if (!options->chain && !g_str_has_prefix(word, "--")) {
            options->chain = word;
        } else if (literal || word[0] != '-' || g_file_test(word, G_FILE_TEST_EXISTS)) {
            g_ptr_array_add(options->inputs, (void *)word);
        } else {
            return gpubox_options_refuse(error, _("unknown option %s; see gpubox run --help"),
                                         word);
        }
    }
    return TRUE;
}

static gboolean parse_count(const char *text, int max, int *count)
{
    gint64 value = 0;
    gboolean valid = g_ascii_string_to_signed(text, 10, 1, max, &value, NULL);
    *count = (int)value;
    return valid;
}

static gboolean check_count(const char *name, const char *text, int max, int *count, GError **error)
{
    return !text || parse_count(text, max, count) ||
           gpubox_options_refuse(error, _("%s must be a whole number from 1 to %d, not '%s'"), name,
                                 max, text);
}

static gboolean check_shard(const char *text, GpuboxOptions *options, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text ? text : "1/1", "/", 2);
    return (parts[1] && parse_count(parts[1], G_MAXINT, &options->shards) &&
            parse_count(parts[0], options->shards, &options->shard)) ||
           gpubox_options_refuse(error, _("--shard must be such as 2/8, from 1/8 to 8/8, not '%s'"),
                                 text);
}

/* Without its quotes, `gaussian 3` would run the default Gaussian and miss a file called 3. */
static gboolean is_rest_of_chain(const GpuboxOptions *options)
{
    const char *word = options->inputs->pdata[0];
    g_autofree char *longer = g_strjoin(" ", options->chain, word, NULL);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(longer, NULL);
    return chain && !g_file_test(word, G_FILE_TEST_EXISTS);
}

static gboolean check_files(const GpuboxOptions *options, GError **error)
{
    if (options->inputs->len == 0 || is_rest_of_chain(options))
        return gpubox_options_refuse(
            error,
            _("run needs a chain in quotes, and then files or folders; see gpubox run --help"));
    if (!options->output == !options->in_place)
        return gpubox_options_refuse(error, _("run needs either --output FOLDER or --in-place"));
    if (options->in_place && options->format)
        return gpubox_options_refuse(error,
                                     _("--in-place keeps each file's name and format; give "
                                       "--format with --output, which may be the same folder"));
    return TRUE;
}

GpuboxOptions *gpubox_options_parse(char **words, GError **error)
{
    Typed typed = {.options.inputs = g_ptr_array_new()};
    gboolean understood = read_words(words, &typed, error);
    g_autoptr(GpuboxOptions) options = g_memdup2(&typed.options, sizeof typed.options);
    if (options->format && options->format[0] == '.')
        options->format++;
    options->auto_orient |= options->strip;

    int quality = 0;
    gboolean valid =
        understood && (options->help ||
                       (check_files(options, error) &&
                        check_count("--quality", options->quality, MAX_QUALITY, &quality, error) &&
                        check_count("--jobs", typed.jobs, MAX_JOBS, &options->jobs, error) &&
                        check_shard(typed.shard, options, error)));
    return valid ? g_steal_pointer(&options) : NULL;
}

void gpubox_options_free(GpuboxOptions *options)
{
    g_ptr_array_unref(options->inputs);
    g_free(options);
}
