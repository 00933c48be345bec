#include "base/text.h"

#include <math.h>
#include <string.h>

enum { LONGEST_WORD = 40 };

static int fold(char c)
{
    return c == '_' ? '-' : g_ascii_tolower(c);
}

gboolean gpubox_name_equal(const char *typed, const char *name)
{
    for (; *typed && fold(*typed) == fold(*name); typed++)
        name++;
    return !*typed && !*name;
}

const char *gpubox_number_scan(const char *text, double *value)
{
    /* Left to itself, strtod would also read spaces, hexadecimal, "inf" and "nan". */
    g_autofree char *number = g_strndup(text, strspn(text, "0123456789+-.eE"));
    char *end = NULL;
    *value = g_ascii_strtod(number, &end) + 0.0; /* no negative zero */
    return end > number ? text + (end - number) : NULL;
}

char *gpubox_number_format(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(text, sizeof text, "%.15g", value);
    if (g_ascii_strtod(text, NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    return g_strdup(text);
}

char *gpubox_text_excerpt(const char *typed)
{
    const size_t length = strnlen(typed, LONGEST_WORD);
    g_autofree char *valid = g_utf8_make_valid(typed, (gssize)length);
    GString *text = g_string_new(NULL);
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        g_string_append_unichar(text, g_unichar_isprint(c) ? c : '?');
    }
    return g_string_free(g_string_append(text, typed[length] ? "..." : ""), FALSE);
}

/* Edits that turn one word into the other, where swapping two neighbours is one edit. */
static int edit_distance(const char *typed, const char *name)
{
    const int m = (int)strnlen(typed, LONGEST_WORD), n = (int)strnlen(name, LONGEST_WORD);
    int cost[LONGEST_WORD + 1][LONGEST_WORD + 1] = {{0}};
    for (int i = 0; i <= m; i++) {
        for (int j = 0; j <= n; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = MIN(best, cost[i - 1][j - 1] + (fold(typed[i - 1]) != fold(name[j - 1])));
            if (i > 1 && j > 1 && fold(typed[i - 1]) == fold(name[j - 2]) &&
                fold(typed[i - 2]) == fold(name[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[m][n];
}

char *gpubox_text_suggest(const char *typed, const GPtrArray *names)
{
    const char *nearest = NULL;
    int least = G_MAXINT;
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const size_t shared = MIN(strlen(typed), strlen(name));
        const int distance = edit_distance(typed, name);
        const gboolean near = distance <= 1 + (int)shared / 4 ||
                              (shared > 0 && g_ascii_strncasecmp(typed, name, shared) == 0);
        if (near && distance < least) {
            nearest = name;
            least = distance;
        }
        g_string_append_printf(all, "%s%s", i ? ", " : "", name);
    }
    return nearest ? g_strdup_printf(_("did you mean '%s'?"), nearest)
                   : g_strdup_printf(_("choose from: %s"), all->str);
}
