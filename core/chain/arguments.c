#include "chain/arguments.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* Flags and spaces may stand anywhere. Returns the text without them. */
static char *take_flags(const char *text, char *flags)
{
    GString *rest = g_string_new(NULL);
    for (; *text; text++) {
        if (!strchr("%!<>^@", *text) && !g_ascii_isspace(*text))
            g_string_append_c(rest, g_ascii_tolower(*text));
        else if (!g_ascii_isspace(*text) && !strchr(flags, *text))
            flags[strlen(flags)] = *text;
    }
    g_string_replace(rest, "×", "x", 0);
    return g_string_free(rest, FALSE);
}

static const char *take_number(const char *text, GpuboxArguments *arguments, int index)
{
    const char *rest = gpubox_number_scan(text, &arguments->values[index]);
    arguments->given[index] = rest != NULL;
    return rest && isfinite(arguments->values[index]) ? rest : NULL;
}

static gboolean is_one_of(char c, const char *set)
{
    return c && strchr(set, c);
}

gboolean gpubox_arguments_parse(const char *text, GpuboxArguments *arguments)
{
    *arguments = (GpuboxArguments){0};
    /* ImageMagick would read `0 3` as 03. */
    if (g_regex_match_simple("[\\d.]\\s+[\\d.]", text, G_REGEX_RAW, 0))
        return FALSE;
    g_autofree char *plain = take_flags(text, arguments->flags);
    const char *rest =
        !*plain || is_one_of(*plain, "x,") ? plain : take_number(plain, arguments, 0);
    /* Without a second number, a sign starts the third; but a minus sign counts as the second's. */
    const gboolean is_parted = rest && is_one_of(*rest, "x,/");
    if (is_parted)
        rest++;
    if (rest && (*rest == '-' || (is_parted && *rest && !is_one_of(*rest, "+,"))))
        rest = take_number(rest, arguments, 1);
    for (int i = 2; rest && i < GPUBOX_ARGUMENTS && is_one_of(*rest, "+-,/"); i++)
        rest = take_number(*rest == '-' ? rest : rest + 1, arguments, i);
    return rest && !*rest;
}

double gpubox_arguments_width(double radius, double sigma, int axes)
{
    if (radius > 0)
        return 2 * ceil(radius) + 1;
    double total = 1;
    for (int half = 1; sigma != 0; half++) {
        const double last = exp(-0.5 * pow(half / sigma, 2));
        total += 2 * last;
        if (half > 1 && last / pow(total, axes) < 1.0 / G_MAXUINT16)
            return 2 * half - 1;
    }
    return 3;
}
