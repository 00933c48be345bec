/* The grammar of a chain: filters, each followed by its values. */
#include <string.h>

#include "base/text.h"
#include "chain/mistakes.h"
#include "chain/options.h"
#include "chain/param.h"
#include "chain/words.h"

/* The text has room for a kernel of 255 by 255 numbers at full precision. */
enum { MAX_STEPS = 256, MAX_TEXT = 1 << 21 };

#define DEFAULT_FILTER "box"
#define REFUSE(...) (gpubox_fail(error, GPUBOX_ERROR_CHAIN, __VA_ARGS__), FALSE)

typedef struct {
    GpuboxChain *chain;
    GpuboxWords words;
    GpuboxStep *step;     /* the last so far, or NULL */
    gboolean named;       /* whether any word has named a filter */
    GHashTable *settings; /* ImageMagick's */
    gboolean has_setting; /* whether the chain itself has given one */
} Parser;

/* Once a step has all its words, ImageMagick's settings fill in what it left out. */
static gboolean close_step(Parser *parser, GError **error)
{
    GpuboxStep *step = g_steal_pointer(&parser->step);
    const GpuboxFilter *filter = step ? &step->filter->about : NULL;
    for (int i = 0; step && filter->params[i]; i++) {
        const char *value = gpubox_option_get_default(parser->settings, filter, filter->params[i]);
        if (value && !step->given[i] && !gpubox_param_parse(step, i, value, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean add_step(Parser *parser, const GpuboxFilter *filter, GError **error)
{
    if (!close_step(parser, error))
        return FALSE;
    GArray *steps = parser->chain->steps;
    if (steps->len == MAX_STEPS)
        return REFUSE(_("a chain holds at most %d filters"), MAX_STEPS);
    const GpuboxStep step = {.filter = (const GpuboxFilterClass *)filter};
    g_array_append_val(steps, step);
    parser->step = &g_array_index(steps, GpuboxStep, steps->len - 1);
    return TRUE;
}

static char *peek(const Parser *parser)
{
    GpuboxWords ahead = parser->words;
    return gpubox_words_read(&ahead);
}

static gboolean is_key(const char *word)
{
    return g_str_has_suffix(word, "=");
}

/* Whether the word is a value for the first parameter of `filter`. A mistyped number, such as `,5`
 * or `x3`, counts too, so that its parameter can explain the mistake. Letters alone are never a
 * value: they name a filter. */
static gboolean is_bare_value(const GpuboxFilter *filter, const char *word)
{
    if (is_key(word) || gpubox_option_is_named(word) || gpubox_filter_find(word, NULL))
        return FALSE;
    if (filter->params[0] && filter->params[0]->type == GPUBOX_PARAM_TEXT)
        return !g_regex_match_simple("^[\\pL_-]*$", word, 0, 0);
    const char *digits = word + strspn(word, "+-");
    return g_ascii_isdigit(digits[*digits && strchr(".,xX", *digits)]);
}

/* Reads the value of the last step's parameter `index`. */
static gboolean parse_value(Parser *parser, int index, GError **error)
{
    const GpuboxFilter *filter = &parser->step->filter->about;
    const GpuboxParam *param = filter->params[index];
    if (!param)
        return REFUSE(_("%s takes no value"), filter->name);
    const gboolean is_text = param->type == GPUBOX_PARAM_TEXT;
    if (parser->step->given[index])
        return REFUSE(is_text ? _("%s: %s is given twice; put a value that has spaces in quotes")
                              : _("%s: %s is given twice"),
                      filter->name, param->name);
    g_autofree char *value =
        is_text ? gpubox_words_read_text(&parser->words, error) : gpubox_words_read(&parser->words);
    return value && gpubox_param_parse(parser->step, index, value, error);
}

static gboolean parse_key(Parser *parser, GError **error)
{
    const GpuboxFilter *filter = &parser->step->filter->about;
    g_autofree char *key = gpubox_words_read(&parser->words);
    key[strlen(key) - 1] = '\0';
    const int index = gpubox_param_find(filter, key);
    if (index >= 0)
        return parse_value(parser, index, error);
    g_autofree char *value = peek(parser);
    return gpubox_explain_key(filter, parser->named, key, value, error);
}

/* The value that `param` would have if the name of the filter `named`, with `next` after it, were
 * meant for it and only lacked a `=`; or NULL if the words cannot be read so. */
static const char *read_as_value(const GpuboxParam *param, const GpuboxFilter *named,
                                 const char *next)
{
    if (is_bare_value(named, next))
        return g_str_equal(param->name, named->name) ? next : NULL;
    if (param->type == GPUBOX_PARAM_BOOL && g_str_equal(param->name, named->name))
        return "true";
    for (const GpuboxChoice *choice = param->choices; choice && choice->name; choice++) {
        if (g_str_equal(choice->name, named->name))
            return choice->name;
    }
    return NULL;
}

/* Refuses a filter's name that could also set a parameter of the step before it, as in
 * `unsharp 2 threshold 5`. A `key=value` after the name shows that the filter is meant. */
static gboolean check_one_reading(const Parser *parser, const GpuboxFilter *named, GError **error)
{
    g_autofree char *next = peek(parser);
    if (!parser->step || !named->params[0] || is_key(next))
        return TRUE;
    const GpuboxFilter *before = &parser->step->filter->about;
    for (int i = 0; before->params[i]; i++) {
        const char *value = read_as_value(before->params[i], named, next);
        if (!value || parser->step->given[i])
            continue;
        const GpuboxStep defaults = {.filter = (const GpuboxFilterClass *)named};
        g_autofree char *typed = gpubox_text_excerpt(value);
        g_autofree char *first =
            value == next ? g_strdup(typed) : gpubox_param_format(&defaults, named->params[0]);
        return REFUSE(_("%s: '%s' has two readings; write %s=%s for its parameter, or '%s %s=%s' "
                        "for the filter"),
                      before->name, named->name, before->params[i]->name, typed, named->name,
                      named->params[0]->name, first);
    }
    return TRUE;
}

static gboolean parse_name(Parser *parser, GError **error)
{
    g_autofree char *word = gpubox_words_read(&parser->words);
    const GpuboxFilter *filter = gpubox_filter_find(word, NULL);
    if (!filter)
        return gpubox_explain_word(parser->step ? &parser->step->filter->about : NULL, word,
                                   parser->words, error);
    parser->named = TRUE;
    return check_one_reading(parser, filter, error) && add_step(parser, filter, error);
}

/* A name, a key with its value, or a bare value. */
static gboolean parse_own_word(Parser *parser, const char *word, GError **error)
{
    const GpuboxFilter *unnamed = gpubox_filter_find(DEFAULT_FILTER, NULL);
    if (!is_key(word) &&
        !is_bare_value(parser->step ? &parser->step->filter->about : unnamed, word))
        return parse_name(parser, error);
    if (!parser->step && (parser->named || parser->has_setting))
        return REFUSE(
            _("a value follows a setting such as -filter; put it straight after its filter"));
    if (!parser->step && !add_step(parser, unnamed, error))
        return FALSE;
    return is_key(word) ? parse_key(parser, error) : parse_value(parser, 0, error);
}

static gboolean parse_option(Parser *parser, const char *name, GError **error)
{
    g_autofree char *text = close_step(parser, error)
                                ? gpubox_option_translate(&parser->words, parser->settings, error)
                                : NULL;
    if (!text)
        return FALSE;
    parser->has_setting |= !*text;
    const GpuboxWords rest = parser->words;
    gboolean parsed = TRUE;
    for (parser->words = gpubox_words_begin(text); parsed;) {
        g_autofree char *word = peek(parser);
        if (!*word)
            break;
        parsed = parse_own_word(parser, word, error);
    }
    parser->words = rest;
    if (!parsed) {
        g_prefix_error(error, "%s: ", name);
        return FALSE;
    }
    g_autofree char *next = peek(parser), *typed = gpubox_text_excerpt(next);
    if (parser->step && *next && is_bare_value(&parser->step->filter->about, next))
        return REFUSE(_("%s has all its values before '%s'; join a value's parts without a space, "
                        "as in 0x3 or Disk:3"),
                      name, typed);
    return TRUE;
}

static gboolean parse_words(Parser *parser, GError **error)
{
    for (;;) {
        g_autofree char *word = peek(parser);
        if (!*word)
            break;
        if (!(gpubox_option_is_named(word) && !is_key(word) ? parse_option
                                                            : parse_own_word)(parser, word, error))
            return FALSE;
    }
    if (parser->chain->steps->len > 0)
        return close_step(parser, error);
    if (parser->has_setting)
        return REFUSE(_("the chain has only settings; add what they are for, such as -resize"));
    return add_step(parser, gpubox_filter_find(DEFAULT_FILTER, NULL), error);
}

GpuboxChain *gpubox_chain_parse(const char *text, GError **error)
{
    return gpubox_chain_parse_with(text, NULL, error);
}

GpuboxChain *gpubox_chain_parse_with(const char *text, const char *const *settings, GError **error)
{
    g_return_val_if_fail(text != NULL, NULL);
    if (strnlen(text, MAX_TEXT + 1) > MAX_TEXT) {
        gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("a chain's text is at most %d bytes long"),
                    MAX_TEXT);
        return NULL;
    }
    if (!g_utf8_validate(text, -1, NULL)) {
        gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                    _("the chain is not UTF-8 text; type it again in plain letters and digits"));
        return NULL;
    }
    g_autoptr(GpuboxChain) chain = gpubox_chain_new();
    g_autoptr(GHashTable) table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    for (; settings && settings[0] && settings[1]; settings += 2)
        g_hash_table_insert(table, g_ascii_strdown(settings[0], -1),
                            g_utf8_make_valid(settings[1], -1));
    Parser parser = {.chain = chain, .words = gpubox_words_begin(text), .settings = table};
    return parse_words(&parser, error) ? g_steal_pointer(&chain) : NULL;
}
