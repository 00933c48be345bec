#include "call.h"

#include "run.h"

#include <stdio.h>

void gpubox_call_throw(ExceptionInfo *exception, ExceptionType severity, const char *message)
{
    ThrowMagickException(exception, GetMagickModule(), severity, "gpubox:", "%s", message);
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

gboolean gpubox_call_run(const char *text, const GpuboxScope *scope, Image **images,
                         gssize runs_left, ExceptionInfo *exception, GError **error)
{
    const char *topic = find_help_topic(text);
    if (topic) {
        print_help(topic, error);
        return FALSE;
    }
    g_autofree char *warning = NULL;
    if (!gpubox_run_chain_in_scope(text, scope, images, runs_left, &warning, error))
        return FALSE;
    g_auto(GStrv) lines = g_strsplit(warning ? warning : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        if (**line)
            gpubox_call_throw(exception, FilterWarning, *line);
    }
    return TRUE;
}
