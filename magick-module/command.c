#include "command.h"

#include <string.h>

/* One `-process gpubox` on the command line. */
typedef struct {
    const char *typed; /* the argument, before ImageMagick expands and splits it */
    char *key;
    GpuboxCommand command;
    const char *lost_mask; /* the option that removes a mask before mogrify calls us, or NULL */
    const char *after;     /* the next argument, unless that is the last */
} Call;

/* What is left of a text whichever way ImageMagick splits and unquotes it. */
static char *make_key(const char *text)
{
    GString *key = g_string_new(NULL);
    for (; *text; text++) {
        if (g_ascii_isalnum(*text))
            g_string_append_c(key, g_ascii_tolower(*text));
    }
    return g_string_free(key, FALSE);
}

/* The process's arguments, which are never freed. Empty if the system does not show them. */
static GPtrArray *read_arguments(void)
{
    GPtrArray *arguments = g_ptr_array_new();
    char *text = NULL;
    gsize length = 0;
    if (g_file_get_contents("/proc/self/cmdline", &text, &length, NULL)) {
        for (gsize at = 0; at < length; at += strlen(text + at) + 1)
            g_ptr_array_add(arguments, text + at);
    }
    return arguments;
}

static gboolean is_option(const char *word, const char *name)
{
    return (word[0] == '-' || word[0] == '+') && g_ascii_strcasecmp(word + 1, name) == 0;
}

/* How many of the arguments after `word` belong to it. */
static guint count_values(const char *word)
{
    ssize_t count =
        IsCommandOption(word) ? ParseCommandOption(MagickCommandOptions, MagickFalse, word) : 0;
    return (guint)MAX(count, 0);
}

static gboolean is_mask_option(const char *word)
{
    return is_option(word, "mask") || is_option(word, "write-mask") ||
           is_option(word, "clip-mask") || is_option(word, "clip") || is_option(word, "clip-path");
}

/* Version 6's convert ends a region at a file name, a parenthesis or an operator on the list. */
static gboolean ends_region(const char *word)
{
    if (!IsCommandOption(word))
        return TRUE;
    ssize_t flags = GetCommandOptionFlags(MagickCommandOptions, MagickFalse, word);
    return flags > 0 && (flags & FireOptionFlag);
}

/* Whether `word` looks like a filter, a parameter or a number, and is no file. */
static gboolean is_stray(const char *word)
{
    static const char pattern[] = "^([[:alnum:]]|[-+]?\\.?\\d)([[:alnum:]_=%, -]|\\.(\\d|$))*+$";
    return g_regex_match_simple(pattern, word, G_REGEX_RAW, 0) &&
           !g_file_test(word, G_FILE_TEST_EXISTS);
}

static GArray *list_calls(gboolean mogrify)
{
    g_autoptr(GPtrArray) arguments = read_arguments();
    g_autoptr(GArray) outer = g_array_new(FALSE, FALSE, sizeof(ChannelType));
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(Call));
    GpuboxCommand now = {.known = TRUE, .channels = DefaultChannels};
    gboolean scoped = FALSE, masked = FALSE;
    guint first_masked = 0; /* the first call under the present mask */

    for (guint i = 1; i < arguments->len; i++) {
        const char *word = arguments->pdata[i];
        guint count = count_values(word);
        const char *value = count > 0 && i + 1 < arguments->len ? arguments->pdata[i + 1] : NULL;
        i += count;

        /* What follows belongs to the script. */
        if (is_option(word, "script"))
            break;
        if (is_option(word, "process") && value) {
            Call call = {.typed = value, .key = make_key(value), .command = now};
            /* The last argument is convert's output, which need not exist. */
            if (i + 2 < arguments->len)
                call.after = arguments->pdata[i + 1];
            g_array_append_val(calls, call);
        } else if (is_option(word, "channel")) {
            now.channels = value ? (ChannelType)ParseChannelOption(value) : DefaultChannels;
        } else if (is_option(word, "region")) {
            now.region = value;
        } else if (mogrify && is_mask_option(word)) {
            for (guint n = first_masked; masked && n < calls->len; n++)
                g_array_index(calls, Call, n).lost_mask = word;
            masked = word[0] == '-' || value || is_option(word, "clip");
            first_masked = calls->len;
        } else if (g_str_has_prefix(word + !!*word, "respect-parenthes")) {
            scoped = word[0] == '-';
        } else if (g_str_equal(word, "(")) {
            g_array_append_val(outer, now.channels);
        } else if (g_str_equal(word, ")") && outer->len > 0) {
            if (scoped)
                now.channels = g_array_index(outer, ChannelType, outer->len - 1);
            g_array_set_size(outer, outer->len - 1);
        }
        if (!mogrify && ends_region(word))
            now.region = NULL;
    }
    return calls;
}

static gboolean check_typing(const Call *call, GError **error)
{
    if (call->after && is_stray(call->after)) {
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                    _("'%s' is not a file; put the whole chain in quotes, as in "
                      "-process 'gpubox gaussian 3'"),
                    call->after);
        return FALSE;
    }
    /* ImageMagick drops these marks, and so reads 1'5 as 15. */
    if (g_regex_match_simple("[\\d.]['\"\\\\]+[\\d.]", call->typed, G_REGEX_RAW, 0)) {
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                    _("a number has a quotation mark or a backslash inside it; "
                      "write it as in 1.5 or 1500"));
        return FALSE;
    }
    return TRUE;
}

/* The key of a call once its escapes are expanded, as plain `magick` has done. */
static char *expand_key(const Call *call, Image *first, ExceptionInfo *exception)
{
#if GPUBOX_MAGICK == 7
    ImageInfo *info = CloneImageInfo(first->image_info);
    char *expanded = InterpretImageProperties(info, first, call->typed, exception);
    DestroyImageInfo(info);
    if (expanded) {
        char *key = make_key(expanded);
        DestroyString(expanded);
        return key;
    }
#else
    (void)first;
    (void)exception;
#endif
    return g_strdup(call->key);
}

/* Plain `magick` runs each option once and in order, and then any script, whose calls we cannot
 * see. It drops an escape that it cannot expand, and -process erases the complaint, so we expand
 * the argument again to hear it. */
static gboolean check_plain_call(const char *key, Image *first, GError **error)
{
    static GArray *calls;
    static guint next;
    if (!calls)
        calls = list_calls(FALSE);

    const Call *call = NULL;
    while (!call && next < calls->len) {
        call = &g_array_index(calls, Call, next++);
        if (!g_str_has_prefix(call->key, "gpubox") || g_str_has_prefix(call->key, "gpuboxhelp"))
            call = NULL;
    }
    if (!call)
        return TRUE;

    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    g_autofree char *expanded = expand_key(call, first, exception);
    if (!g_str_equal(expanded, key))
        return TRUE;
    if (exception->severity == UndefinedException)
        return check_typing(call, error);
    g_autofree char *reason =
        g_strjoin(" ", exception->reason ? exception->reason : "", exception->description, NULL);
    /* ImageMagick ends each message with its place in the source. */
    char *place = g_strrstr(reason, " @ ");
    if (place)
        *place = '\0';
    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                _("ImageMagick cannot expand a %% in the chain (%s); correct the escape, "
                  "or write a percentage as in 10%%"),
                g_strstrip(reason));
    return FALSE;
}

gboolean gpubox_command_read(const char *text, Image *first, GpuboxCommand *command, GError **error)
{
    static GMutex lock;
    static GArray *calls;
    static guint next;

    *command = (GpuboxCommand){0};
    g_autofree char *option = g_strconcat("gpubox", text, NULL);
    g_autofree char *key = make_key(option);
    if (gpubox_host_is_tool("magick") && gpubox_host_owns_process())
        return check_plain_call(key, first, error);
    gboolean mogrify = gpubox_host_is_tool("mogrify");
    if (!mogrify && !gpubox_host_is_tool("convert"))
        return TRUE;

    const Call *found = NULL;
    /* Calls come in the order of the command line, which mogrify repeats for each file. */
    g_mutex_lock(&lock);
    if (!calls)
        calls = list_calls(mogrify);
    for (guint tried = 0; !found && tried < calls->len; tried++) {
        const Call *call = &g_array_index(calls, Call, next);
        next = (next + 1) % calls->len;
        if (g_str_equal(call->key, key))
            found = call;
    }
    g_mutex_unlock(&lock);

    if (found && !check_typing(found, error))
        return FALSE;
    if (found && found->lost_mask) {
        g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_SETTING,
                    _("mogrify applies %s before -process, so the mask would not protect anything; "
                      "leave it out, or filter one file at a time without mogrify"),
                    found->lost_mask);
        return FALSE;
    }
    if (found && (mogrify || GPUBOX_MAGICK == 6))
        *command = found->command;
    return TRUE;
}

/* Whether ImageMagick may replace `name` with any number of files. */
static gboolean is_many_files(const char *name)
{
    /* Brackets at the end select frames. */
    gboolean has_range = strchr(name, '[') && !g_str_has_suffix(name, "]");
    return (name[0] == '@' || strstr(name, ":@") || strpbrk(name, "*?{") || has_range) &&
           !g_file_test(name, G_FILE_TEST_EXISTS);
}

/* Mogrify makes, for each file, the calls that come before it. 0 if there is no telling. */
static gssize count_calls(gboolean mogrify)
{
    g_autoptr(GPtrArray) arguments = read_arguments();
    gssize options = 0, repeated = 0;
    for (guint i = 1; i < arguments->len; i++) {
        const char *word = arguments->pdata[i];
        if (IsCommandOption(word)) {
            if (is_option(word, "process") && i + 1 < arguments->len) {
                g_autofree char *key = make_key(arguments->pdata[i + 1]);
                options += g_str_has_prefix(key, "gpubox");
            }
            i += count_values(word);
        } else if (mogrify && options > 0 && is_many_files(word)) {
            return 0;
        } else if (!g_strv_contains((const char *[]){"--", "(", ")", NULL}, word)) {
            repeated += options;
        }
    }
    return mogrify ? repeated : options;
}

gssize gpubox_command_count_call(void)
{
    static gssize made, expected;
    if (!gpubox_host_owns_process())
        return -1;
    if (made == 0)
        expected = count_calls(gpubox_host_is_tool("mogrify"));
    return expected - ++made;
}
