/* Any text is either refused with a short, printable message, or read as a chain that can be
 * written down and read again. */
#include "fuzzer.h"

#include <string.h>

enum { LONGEST_MESSAGE = 600 };

static void check_refusal(const GError *error)
{
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    g_assert_cmpint(g_utf8_strlen(error->message, -1), <, LONGEST_MESSAGE);
    for (const char *at = error->message; *at; at = g_utf8_next_char(at))
        g_assert_true(g_unichar_isprint(g_utf8_get_char(at)));
}

static void check_means(const char *text, const GpuboxChain *chain, const char *spelled)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) other = gpubox_chain_parse(text, &error);
    g_assert_no_error(error);
    g_autofree char *other_spelled = gpubox_chain_to_string(other);
    g_assert_cmpstr(other_spelled, ==, spelled);
    g_assert_cmpint(gpubox_chain_is_volume(other), ==, gpubox_chain_is_volume(chain));
    g_assert_cmpint(gpubox_chain_is_linear(other), ==, gpubox_chain_is_linear(chain));
}

static gboolean has_text(const GpuboxChain *chain)
{
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        const GpuboxFilter *filter = gpubox_chain_get_filter(chain, i);
        for (const GpuboxParam *const *param = filter->params; *param; param++) {
            if ((*param)->type == GPUBOX_PARAM_TEXT)
                return TRUE;
        }
    }
    return FALSE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_malloc0(size + 1);
    memcpy(text, data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, &error);
    if (!chain) {
        check_refusal(error);
        return 0;
    }
    g_assert_no_error(error);
    g_autofree char *spelled = gpubox_chain_to_string(chain);
    g_autofree char *upper = g_ascii_strup(text, -1);
    check_means(spelled, chain, spelled);
    if (!has_text(chain)) /* which keeps its letter case */
        check_means(upper, chain, spelled);
    return 0;
}

static size_t pick(GRand *random, size_t count)
{
    return (size_t)g_rand_int_range(random, 0, (gint32)count);
}

/* A filter with one of its parameters, from the registry, or a piece of what people type. */
static char *make_piece(GRand *random)
{
    static const char *const pieces[] = {"gpubox", "=",      ",",      "%",      "x",      "'",
                                         "e-9",    ".5",     "1.000",  "px",     "%s%n",   "“",
                                         "\u00a0", "\u2212", "\u200b", "\uff11", "\u0130", " "};
    static const char *const options[] = {" -resize 50% ",
                                          " -rotate 7> ",
                                          " -unsharp 0x1+1+0.1 ",
                                          " -motion-blur 0x2+30 ",
                                          " -lat 5x3-2% ",
                                          " -statistic Median 3x5 ",
                                          " -morphology Open:2 Disk:2.5 ",
                                          " -convolve 1,2,1,0,1,0,1,2,1 ",
                                          " -distort SRT '0.5 30' ",
                                          " -clahe 25x25%+128+3 ",
                                          " -filter Point ",
                                          " -background red "};
    if (pick(random, 8) == 0)
        return g_strdup(options[pick(random, G_N_ELEMENTS(options))]);
    if (g_rand_boolean(random))
        return g_strdup(pieces[pick(random, G_N_ELEMENTS(pieces))]);
    const GpuboxFilter *filter = gpubox_filter_get(pick(random, count_filters()));
    if (!filter->params[0])
        return g_strdup_printf(" %s ", filter->name);
    const GpuboxParam *param = filter->params[pick(random, g_strv_length((char **)filter->params))];
    g_autofree char *number = g_strdup_printf("%.17g", g_rand_double_range(random, 0, 8));
    const char *value = param->type == GPUBOX_PARAM_CHOICE ? param->choices[0].name
                        : param->type == GPUBOX_PARAM_BOOL ? "true"
                        : param->type == GPUBOX_PARAM_TEXT ? param->example
                        : param->type == GPUBOX_PARAM_INT  ? "3"
                                                           : number;
    return g_strdup_printf(param->type == GPUBOX_PARAM_TEXT ? " %s %s='%s' " : " %s %s=%s ",
                           g_rand_boolean(random) ? filter->name : "", param->name, value);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autofree char *piece = make_piece(random);
    const size_t length = strlen(piece);
    if (g_rand_boolean(random) || size + length > max_size)
        return LLVMFuzzerMutate(data, size, max_size);
    const size_t at = g_rand_boolean(random) ? size : pick(random, size + 1);
    memmove(data + at + length, data + at, size - at);
    memcpy(data + at, piece, length); /* NOLINT(bugprone-not-null-terminated-result) */
    return size + length;
}
