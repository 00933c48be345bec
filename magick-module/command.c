#include "command.h"

#include <errno.h>
#include <string.h>

#if GPUBOX_MAGICK == 7
#define EACH_IMAGE_FLAG SimpleOperatorFlag
#define WHOLE_LIST_FLAG ListOperatorFlag
#else
#define EACH_IMAGE_FLAG SimpleOperatorOptionFlag
#define WHOLE_LIST_FLAG ListOperatorOptionFlag
#endif

/* ---- Arguments ---- */

gboolean gpubox_argument_is(const GpuboxArgument *argument, const char *name)
{
    return argument->is_option && g_ascii_strcasecmp(argument->words[0] + 1, name) == 0;
}

static gboolean has_flag(const GpuboxArgument *argument, ssize_t flag)
{
    if (!argument->is_option)
        return FALSE;
    ssize_t flags = GetCommandOptionFlags(MagickCommandOptions, MagickFalse, argument->words[0]);
    return flags > 0 && (flags & flag);
}

gboolean gpubox_argument_is_operator(const GpuboxArgument *argument)
{
    /* These have an operator's flag, yet change no pixel. */
    static const char *const settings[] = {"depth", "monitor", "set", "strip", "virtual-pixel"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        if (gpubox_argument_is(argument, settings[i]))
            return FALSE;
    }
    return has_flag(argument, EACH_IMAGE_FLAG);
}

gboolean gpubox_argument_ends_group(const GpuboxArgument *argument)
{
    return has_flag(argument, FireOptionFlag);
}

static const char *get_value(const GpuboxArgument *argument)
{
    return argument->count > 1 ? argument->words[1] : NULL;
}

/* ---- Reading ---- */

/* ImageMagick knows its tools by the start of their names, in any letter case. */
static gboolean names_tool(const char *path)
{
    return path && g_regex_match_simple("(^|/)(magick|convert|mogrify)[^/]*$", path,
                                        G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* The words after the tool's name, which are never freed. */
static GPtrArray *read_words(void)
{
    GPtrArray *words = g_ptr_array_new();
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    char *text = NULL;
    gsize length = 0;
    if (!(names_tool(program) || names_tool(program_invocation_name)) ||
        !g_file_get_contents("/proc/self/cmdline", &text, &length, NULL))
        return words;
    for (gsize at = strlen(text) + 1; at < length; at += strlen(text + at) + 1)
        g_ptr_array_add(words, text + at);
    /* `magick mogrify` takes its second word for its name. */
    if (words->len > 0 && g_str_equal(words->pdata[0], GetClientName()) &&
        gpubox_host_get_tool() != GPUBOX_TOOL_OTHER &&
        !g_str_equal(program_invocation_short_name, GetClientName()))
        g_ptr_array_remove_index(words, 0);
    return words;
}

static GArray *split_arguments(const char **words, int count)
{
    GArray *arguments = g_array_new(FALSE, FALSE, sizeof(GpuboxArgument));
    for (int i = 0; i < count;) {
        gboolean escaped = g_str_equal(words[i], "--") && i + 1 < count;
        i += escaped;
        GpuboxArgument argument = {.words = words + i, .count = 1};
        argument.is_option = !escaped && IsCommandOption(words[i]);
        if (argument.is_option) {
            ssize_t values = ParseCommandOption(MagickCommandOptions, MagickFalse, words[i]);
            argument.count += (int)CLAMP(values, 0, count - i - 1);
        } else {
            argument.is_file = !g_str_equal(words[i], "(") && !g_str_equal(words[i], ")");
        }
        if (gpubox_argument_is(&argument, "script"))
            break;
        g_array_append_val(arguments, argument);
        i += argument.count;
    }
    return arguments;
}

static gboolean is_spent_list(const GpuboxArgument *argument)
{
    const char *name = argument->words[0];
    return argument->is_file && name[0] == '@' &&
           (g_str_equal(name, "@-") || (g_file_test(name + 1, G_FILE_TEST_EXISTS) &&
                                        !g_file_test(name + 1, G_FILE_TEST_IS_REGULAR)));
}

/* What follows our name in the value of -process, or NULL if that names another module. */
static const char *find_chain(const char *value)
{
    g_autoptr(GRegex) name = g_regex_new("^\\s*['\"]?gpubox['\"]?(\\s*=|\\s|$)\\s*",
                                         G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    int end = 0;
    return g_regex_match(name, value, 0, &match) && g_match_info_fetch_pos(match, 0, NULL, &end)
               ? value + end
               : NULL;
}

static gboolean ends_region(const GpuboxArgument *argument)
{
    /* In version 7 a region is the write mask. */
    if (GPUBOX_MAGICK == 7 &&
        (gpubox_argument_is(argument, "mask") || gpubox_argument_is(argument, "write-mask")))
        return TRUE;
    if (GPUBOX_MAGICK == 7 || gpubox_host_get_tool() == GPUBOX_TOOL_MOGRIFY)
        return FALSE;
    /* Version 6's convert has no one picture to hold it after these. */
    return !argument->is_option ||
           (has_flag(argument, WHOLE_LIST_FLAG) && gpubox_argument_ends_group(argument) &&
            !gpubox_argument_is(argument, "process") && !gpubox_argument_is(argument, "write") &&
            !gpubox_argument_is(argument, "print"));
}

/* Gives each call its chain, and the -channel and -region in force there. */
static void describe_calls(GArray *arguments)
{
    g_autoptr(GArray) outer = g_array_new(FALSE, FALSE, sizeof(ChannelType));
    ChannelType channels = DefaultChannels;
    const char *region = NULL;
    gboolean scoped = FALSE;

    for (guint i = 0; i < arguments->len; i++) {
        GpuboxArgument *argument = &g_array_index(arguments, GpuboxArgument, i);
        const char *word = argument->words[0], *value = get_value(argument);
        if (ends_region(argument))
            region = NULL;
        if (gpubox_argument_is(argument, "process") && value) {
            argument->chain = find_chain(value);
            argument->channels = channels;
            argument->scope = (GpuboxScope){
                .channels = GPUBOX_MAGICK == 6 ? &argument->channels : NULL,
                .region = region,
                .expands_escapes = TRUE,
            };
        } else if (gpubox_argument_is(argument, "channel")) {
            channels = value ? (ChannelType)ParseChannelOption(value) : DefaultChannels;
        } else if (gpubox_argument_is(argument, "region")) {
            region = value;
        } else if (argument->is_option && g_str_has_prefix(word + 1, "respect-parenthes")) {
            scoped = word[0] == '-';
        } else if (g_str_equal(word, "(")) {
            g_array_append_val(outer, channels);
        } else if (g_str_equal(word, ")") && outer->len > 0) {
            if (scoped)
                channels = g_array_index(outer, ChannelType, outer->len - 1);
            g_array_set_size(outer, outer->len - 1);
        }
    }
}

static gboolean is_word(const void *a, const void *b)
{
    return g_ascii_strcasecmp(a, b) == 0;
}

static void *read_command(G_GNUC_UNUSED void *data)
{
    static GpuboxCommand command;
    GPtrArray *typed = read_words();
    command.names_process = g_ptr_array_find_with_equal_func(typed, "-process", is_word, NULL);
    command.has_script = g_ptr_array_find_with_equal_func(typed, "-script", is_word, NULL);
    int count = (int)typed->len;
    char **words = (char **)g_ptr_array_free(typed, FALSE);
    GArray *arguments = split_arguments((const char **)words, count);
    for (guint i = 0; i < arguments->len; i++)
        command.has_spent_list |= is_spent_list(&g_array_index(arguments, GpuboxArgument, i));

    /* Convert and mogrify begin by replacing wildcards and @lists with the files' names. */
    if (count > 0 && gpubox_host_get_tool() != GPUBOX_TOOL_OTHER && !command.has_spent_list &&
        ExpandFilenames(&count, &words)) {
        g_array_unref(arguments);
        arguments = split_arguments((const char **)words, count);
    }
    describe_calls(arguments);
    command.count = arguments->len;
    command.arguments = (GpuboxArgument *)(void *)g_array_free(arguments, FALSE);
    return &command;
}

const GpuboxCommand *gpubox_command_get(void)
{
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, read_command, NULL);
}

gboolean gpubox_command_owns_process(void)
{
    const GpuboxCommand *command = gpubox_command_get();
    return command->names_process || command->has_script;
}

/* ---- Calls ---- */

/* What is left of a text whichever way ImageMagick splits and unquotes it. */
static char *keep_alphanumerics(const char *text)
{
    GString *kept = g_string_new(NULL);
    for (; *text; text++) {
        if (g_ascii_isalnum(*text))
            g_string_append_c(kept, *text);
    }
    return g_string_free(kept, FALSE);
}

/* Escapes may have become anything, so only what comes before the first can be compared. */
static gboolean may_have_become(const char *typed, const char *text)
{
    size_t length = strcspn(typed, "%");
    g_autofree char *start = g_strndup(typed, length);
    g_autofree char *expected = keep_alphanumerics(start);
    g_autofree char *actual = keep_alphanumerics(text);
    return typed[length] ? g_str_has_prefix(actual, expected) : g_str_equal(actual, expected);
}

const GpuboxArgument *gpubox_command_take_call(const char *text)
{
    static GMutex lock;
    static size_t next;
    const GpuboxCommand *command = gpubox_command_get();
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    /* -bench repeats the command, whereas a script makes calls of its own after it. */
    for (size_t tried = 0; tried < command->count; tried++) {
        if (next == command->count && command->has_script)
            break;
        next %= command->count;
        const GpuboxArgument *call = &command->arguments[next++];
        if (call->chain && may_have_become(call->chain, text))
            return call;
    }
    return NULL;
}

/* Whether `word` looks like a filter, a parameter or a number, and is no file. */
static gboolean is_stray(const char *word)
{
    static const char pattern[] = "^([[:alnum:]]|[-+]?\\.?\\d)([[:alnum:]_=%, -]|\\.(\\d|$))*+$";
    return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0) &&
           !g_file_test(word, G_FILE_TEST_EXISTS);
}

/* Version 6's convert ends a region at -process, so an operator after it would change everything.
 */
static gboolean check_region_lasts(const GpuboxArgument *call, const GpuboxArgument *end,
                                   GError **error)
{
    if (GPUBOX_MAGICK == 7 || !call->scope.region || gpubox_host_get_tool() != GPUBOX_TOOL_CONVERT)
        return TRUE;
    for (const GpuboxArgument *next = call + 1; next < end; next++) {
        if (ends_region(next) || gpubox_argument_is(next, "region"))
            break;
        if (gpubox_argument_is_operator(next)) {
            g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING,
                        _("ImageMagick 6 ends a region at -process; put -region %s again before "
                          "%s, or +region if that is for the whole picture"),
                        call->scope.region, next->words[0]);
            return FALSE;
        }
    }
    return TRUE;
}

gboolean gpubox_command_check_call(const GpuboxArgument *call, GError **error)
{
    const GpuboxCommand *command = gpubox_command_get();
    const GpuboxArgument *end = command->arguments + command->count;
    /* The last argument is convert's output, which need not exist. */
    if (call + 2 < end && is_stray(call[1].words[0])) {
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                    _("'%s' is not a file; put the whole chain in quotes, as in "
                      "-process 'gpubox gaussian 3'"),
                    call[1].words[0]);
        return FALSE;
    }
    /* ImageMagick drops these marks, and so reads 1'5 as 15. */
    if (g_regex_match_simple("[\\d.]['\"\\\\]+[\\d.]", call->chain, G_REGEX_RAW, 0)) {
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                    _("a number has a quotation mark or a backslash inside it; "
                      "write it as in 1.5 or 1500"));
        return FALSE;
    }
    return check_region_lasts(call, end, error);
}
