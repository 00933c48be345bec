#include "chain/words.h"

#include <string.h>

#define QUOTES "\"'«»‘’‚‛“”„‟‹›＂＇"
#define COMMAS ",;、，；"
#define NARROW_SPACES "\u00a0\u2007\u2009\u202f"
/* What lies between words. A comma that may be a decimal one, as in `,5`, belongs to its number. */
#define GAP "[\\s\\p{Cf}] | (?<=\\pL)[" COMMAS "] | (?![,，]\\d)[" COMMAS "]"

enum { OWN_NAME, PLAIN_WORD, TEXT_WORD };

static const char *const patterns[] = {
    /* People copy ImageMagick's `gpubox ...` and `gpubox=...`, or GEGL's `gpubox:box`. */
    [OWN_NAME] = "(?:" GAP "|[" QUOTES "])*+ gpubox (?:[\\s=:]++|$)",
    /* Marks inside a number stay in its word, so that it is refused and not read as two. */
    [PLAIN_WORD] = "(?:" GAP "|[" QUOTES "])*+"
                   "((?: [^\\s=＝" QUOTES COMMAS "]++"
                   "   | (?<!\\pL) [,，] (?=\\d)"                               /* 1,5 */
                   "   | (?<=\\d) [" QUOTES NARROW_SPACES "] (?=\\d{3}(?!\\d))" /* 1'000 */
                   "   | (?<=\\d) \\s++ (?=% | [x×]\\s*+\\.?\\d)"               /* 10 %, 5 x5 */
                   "   | (?<=\\d[x×] | \\d\\s[x×]) \\s++ (?=\\.?\\d)"           /* 5x 5 */
                   ")*+ (?: [" QUOTES "]*+ \\s*+ [=＝])?) (?: (?<![=＝]) [" QUOTES "]++)?",
    /* Group 1 has a shell's quoting. Group 2 was between typographic marks, or is a bare word. */
    [TEXT_WORD] = "(?:" GAP ")*+"
                  "(?: ((?:'[^']*+' | \"(?:[^\"\\\\]++|\\\\.)*+\") (?:\\\\' (?:'[^']*+')?)*+)"
                  "  | (?| (?![\"'])[" QUOTES "] ([^" QUOTES "]*+) [" QUOTES "]"
                  "      | (?![" QUOTES "]) ((?:[" QUOTES COMMAS "]*+ [^\\s" QUOTES COMMAS "]++)*+)"
                  "        [" QUOTES "]*+))",
};

/* Moves past the match. Returns NULL if the pattern does not match here. */
static GMatchInfo *take(GpuboxWords *words, int pattern)
{
    static GRegex *regexes[G_N_ELEMENTS(patterns)];
    if (g_once_init_enter(&regexes[pattern])) {
        const GRegexCompileFlags flags =
            G_REGEX_ANCHORED | G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_EXTENDED;
        g_once_init_leave(&regexes[pattern], g_regex_new(patterns[pattern], flags, 0, NULL));
    }
    /* Each match validates all the text that it is given, so it gets little more than it needs. */
    for (int window = 1024;; window *= 4) {
        int limit = MIN(words->position + window, words->length), end = 0;
        while ((words->text[limit] & 0xc0) == 0x80) /* inside a character */
            limit++;
        g_autoptr(GMatchInfo) match = NULL;
        if (g_regex_match_full(regexes[pattern], words->text, limit, words->position, 0, &match,
                               NULL) &&
            g_match_info_fetch_pos(match, 0, NULL, &end) &&
            (limit == words->length || end - words->position < window / 2)) {
            words->position = end;
            return g_steal_pointer(&match);
        }
        if (limit == words->length)
            return NULL;
    }
}

GpuboxWords gpubox_words_begin(const char *text)
{
    GpuboxWords words = {text, (int)strlen(text), 0};
    G_GNUC_UNUSED g_autoptr(GMatchInfo) own_name = take(&words, OWN_NAME);
    return words;
}

/* Unicode's compatibility form, and what it leaves out: dashes, ×, and the Turkish forms of I. */
static char *fold(const char *word)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    for (const char *at = word; *at; at = g_utf8_next_char(at)) {
        const gunichar c = g_utf8_get_char(at);
        const GUnicodeType type = g_unichar_type(c);
        if (type == G_UNICODE_OTHER_NUMBER) /* or else 1² would become 12 */
            g_string_append_c(plain, '^');
        if (g_unichar_isspace(c) || g_utf8_strchr(QUOTES, -1, c)) {
            if (at > word && g_ascii_isdigit(at[-1]) && g_ascii_isdigit(*g_utf8_next_char(at)))
                g_string_append_c(plain, '\'');
        } else if (type == G_UNICODE_DASH_PUNCTUATION || c == U'−') {
            g_string_append_c(plain, '-');
        } else if (type != G_UNICODE_FORMAT) {
            g_string_append_unichar(plain, c == U'×' ? 'x' : c == U'İ' || c == U'ı' ? 'i' : c);
        }
    }
    /* No name is this long, and a run of accents takes quadratic time to normalize. */
    return plain->len > 256 ? g_strdup(plain->str)
                            : g_utf8_normalize(plain->str, -1, G_NORMALIZE_NFKC);
}

char *gpubox_words_read(GpuboxWords *words)
{
    g_autoptr(GMatchInfo) match = take(words, PLAIN_WORD);
    /* The pattern matches anywhere, unless a word is too long for the matcher. The rest of the text
     * is then no name and no number, so it is refused. */
    g_autofree char *word =
        match ? g_match_info_fetch(match, 1) : g_strdup(words->text + words->position);
    g_autofree char *plain = fold(word);
    return *plain ? g_steal_pointer(&plain) : g_steal_pointer(&word); /* empty only at the end */
}

char *gpubox_words_read_text(GpuboxWords *words, GError **error)
{
    g_autoptr(GMatchInfo) match = take(words, TEXT_WORD);
    if (!match) {
        gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("a quotation mark is not closed"));
        return NULL;
    }
    g_autofree char *quoted = g_match_info_fetch(match, 1);
    return *quoted ? g_shell_unquote(quoted, NULL) : g_match_info_fetch(match, 2);
}

char *gpubox_words_quote(const char *text)
{
    if (!g_regex_match_simple("[\\s\\p{Cf}" QUOTES "]|^[" COMMAS "]|[" COMMAS "]$", text, 0, 0))
        return g_strdup(text);
    /* Double quotes can be pasted into -process '...'. */
    return strpbrk(text, "\"\\") ? g_shell_quote(text) : g_strdup_printf("\"%s\"", text);
}
