#include "chain/words.h"

#include <string.h>

#define SEPARATORS " ,;"

enum {
    NO_BREAK_SPACE = 0xa0,
    MULTIPLICATION_SIGN = 0xd7,
    DOTTED_CAPITAL_I = 0x130,
    DOTLESS_SMALL_I = 0x131,
    FIGURE_SPACE = 0x2007,
    THIN_SPACE = 0x2009,
    NARROW_NO_BREAK_SPACE = 0x202f,
    MINUS_SIGN = 0x2212,
    IDEOGRAPHIC_COMMA = 0x3001,
    FULLWIDTH_FIRST = 0xff01, /* the forms of '!' to '~' */
    FULLWIDTH_LAST = 0xff5e,
};

/* Unicode's own normal forms go too far: they would read 1² as 12. */
static gunichar make_plain(gunichar c)
{
    if (c >= FULLWIDTH_FIRST && c <= FULLWIDTH_LAST)
        c += '!' - FULLWIDTH_FIRST;
    if (c == '\'' || (c >= 0x80 && g_utf8_strchr("«»‘’‚‛“”„‟‹›", -1, c)))
        return '"';
    if (c == MINUS_SIGN || g_unichar_type(c) == G_UNICODE_DASH_PUNCTUATION)
        return '-';
    if (c == '\v' || g_unichar_isspace(c))
        return ' ';
    if (c == DOTTED_CAPITAL_I || c == DOTLESS_SMALL_I) /* a change of case in Turkish */
        return 'i';
    return c == MULTIPLICATION_SIGN ? 'x' : c == IDEOGRAPHIC_COMMA ? ',' : c;
}

static gboolean groups_digits(gunichar c)
{
    return c == NO_BREAK_SPACE || c == FIGURE_SPACE || c == THIN_SPACE ||
           c == NARROW_NO_BREAK_SPACE || make_plain(c) == '"';
}

static char last_of(const GString *text)
{
    return text->len ? text->str[text->len - 1] : ' ';
}

/* Quotation marks become spaces, and invisible characters go. What may group thousands, as in
 * 1'000, becomes an apostrophe, so that the number is refused and not read as two. */
static char *make_text_plain(const char *text, GError **error)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    gboolean quoted = FALSE;
    for (; *text; text = g_utf8_next_char(text)) {
        const gunichar typed = g_utf8_get_char(text), c = make_plain(typed);
        if (groups_digits(typed) && g_ascii_isdigit(last_of(plain)) &&
            strspn(g_utf8_next_char(text), "0123456789") == 3) {
            g_string_append_c(plain, '\'');
        } else if (g_unichar_type(c) != G_UNICODE_FORMAT) {
            quoted ^= c == '"';
            g_string_append_unichar(plain, c == '"' ? ' ' : c);
        }
    }
    if (quoted) {
        gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                    _("a quotation mark is not closed; a chain needs none inside it"));
        return NULL;
    }
    return g_string_free(g_steal_pointer(&plain), FALSE);
}

/* GIMP's users copy ImageMagick's `gpubox ...` and `gpubox=...`, or the name `gpubox:box`. */
static const char *skip_own_name(const char *text)
{
    static const char name[] = "gpubox";
    text += strspn(text, " ");
    if (g_ascii_strncasecmp(text, name, strlen(name)) != 0)
        return text;
    const char *rest = text + strlen(name);
    return !*rest || strchr(" =:", *rest) ? rest + strspn(rest, " =:") : text;
}

static gboolean starts_number(const char *text)
{
    return g_ascii_isdigit(text[*text == '.']);
}

/* Whether spaces between `word` and `next` are inside a word: `sigma = 3`, `10 %`, `5 x 5`. */
static gboolean continues(const GString *word, const char *next)
{
    const char last = last_of(word);
    if (last == '=' || *next == '=')
        return *next != '\0';
    if (g_ascii_isdigit(last))
        return *next == '%' || (g_ascii_tolower(*next) == 'x' && !g_ascii_isalpha(next[1]));
    return g_ascii_tolower(last) == 'x' && word->len > 1 &&
           g_ascii_isdigit(word->str[word->len - 2]) && starts_number(next);
}

/* A comma that may be a decimal one, as in `1,5` or `,5`, stays in its word to be refused there. */
static gboolean ends_word(const GString *word, const char *text)
{
    const gboolean decimal =
        *text == ',' && g_ascii_isdigit(text[1]) && !g_ascii_isalpha(last_of(word));
    return !*text || (strchr(SEPARATORS, *text) && !decimal);
}

GPtrArray *gpubox_words_split(const char *text, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL)) {
        gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                    _("the chain is not UTF-8 text; type it again in plain letters and digits"));
        return NULL;
    }
    g_autofree char *plain = make_text_plain(text, error);
    if (!plain)
        return NULL;

    GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) word = g_string_new(NULL);
    for (text = skip_own_name(plain);; text++) {
        const char *next = text + strspn(text, " ");
        if (word->len == 0 || continues(word, next))
            text = next;
        if (!ends_word(word, text)) {
            g_string_append_c(word, *text);
            continue;
        }
        if (word->len > 0)
            g_ptr_array_add(words, g_strdup(word->str));
        g_string_truncate(word, 0);
        if (!*text)
            return words;
    }
}
