/* Text values and ambiguous words, read against filters that exist only here. */
#include <string.h>

#include "base/text.h"
#include "chain/filter.h"

#define PARAMS(...) ((const GpuboxParam *const[]){__VA_ARGS__})

static gboolean check_text(const char *text, GError **error)
{
    return !strstr(text, "bad") || gpubox_fail(error, GPUBOX_ERROR_CHAIN, "write a good one");
}

static const GpuboxParam size = {.name = "size",
                                 .help = "How large.",
                                 .type = GPUBOX_PARAM_TEXT,
                                 .initial_text = "100%",
                                 .example = "1 2",
                                 .check = check_text};
static const GpuboxParam background = {.name = "background",
                                       .help = "What shows.",
                                       .type = GPUBOX_PARAM_TEXT,
                                       .automatic = TRUE,
                                       .example = "#fff",
                                       .check = check_text};
static const GpuboxParam angle = {
    .name = "angle", .type = GPUBOX_PARAM_REAL, .min = -9, .max = 999};
static const GpuboxParam x = {.name = "x", .type = GPUBOX_PARAM_REAL, .max = 9};
static const GpuboxParam method = {
    .name = "method",
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){{"mean", NULL}, {"box", NULL}, {NULL, NULL}}};
static const GpuboxParam rotate = {.name = "rotate", .type = GPUBOX_PARAM_BOOL};

static const GpuboxFilterClass filters[] = {
    {.about =
         {.name = "resize", .summary = "", .help = "", .params = PARAMS(&size, &background, NULL)}},
    {.about = {.name = "rotate", .params = PARAMS(&angle, &background, NULL)}},
    {.about = {.name = "box", .params = PARAMS(&angle, &x, NULL)}},
    {.about = {.name = "stack", .params = PARAMS(&method, &rotate, NULL)}},
    {.about = {.name = "page", .params = PARAMS(NULL)}},
};

const GpuboxFilter *gpubox_filter_get(size_t index)
{
    return index < G_N_ELEMENTS(filters) ? &filters[index].about : NULL;
}

const GpuboxFilter *gpubox_filter_find(const char *name, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(filters); i++) {
        if (gpubox_name_equal(name, filters[i].about.name))
            return &filters[i].about;
    }
    gpubox_fail(error, GPUBOX_ERROR_CHAIN, "unknown filter");
    return NULL;
}

static GpuboxChain *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    GpuboxChain *chain = gpubox_chain_parse(text, &error);
    if (!chain)
        g_error("%.200s: %s", text, error->message);
    return chain;
}

static const char *get_text(const GpuboxChain *chain, const GpuboxParam *param)
{
    return gpubox_step_get_text(&g_array_index(chain->steps, GpuboxStep, 0), param);
}

/* The chain gives `value` for its first size, and so does the text that it is written as. */
static void assert_size(const char *text, const char *value)
{
    g_autoptr(GpuboxChain) chain = parse(text);
    g_assert_cmpstr(get_text(chain, &size), ==, value);
    g_autofree char *spelled = gpubox_chain_to_string(chain);
    g_autoptr(GpuboxChain) again = parse(spelled);
    g_assert_cmpstr(get_text(again, &size), ==, value);
    g_assert_cmpuint(gpubox_chain_get_length(again), ==, gpubox_chain_get_length(chain));
}

static void test_text(void)
{
    static const char *const sizes[][2] = {
        {"resize", "100%"},
        {"resize 50%", "50%"},
        {"resize 1600x1200>", "1600x1200>"},
        {"resize x400", "x400"},
        {"resize @10000", "@10000"},
        {"resize 3x3:0,1,0,1,-4,1,0,1,0", "3x3:0,1,0,1,-4,1,0,1,0"},
        {"resize -1,0,1;1,2,1", "-1,0,1;1,2,1"},
        {"resize Disk:2.5", "Disk:2.5"},
        {"resize size=A_b–１", "A_b–１"},
        {"resize size=,5", ",5"},
        {"resize size=box", "box"},
        {"resize SIZE = 50%", "50%"},
        {"resize size=\"10,10 200,12 190,150 8,140\"", "10,10 200,12 190,150 8,140"},
        {"resize '0,1,0\n1,-4,1' box", "0,1,0\n1,-4,1"},
        {"resize size=“1, 2” box", "1, 2"},
        {"resize size=\"a=\\\"b\\\"\"", "a=\"b\""},
        {"'gpubox resize 50%'", "50%"},
        {"\"resize\" \"50%\"", "50%"},
        {"resize,50%, box 1", "50%"},
        {"resize 50%; box 1", "50%"},
        {"resize background=#fff 50%", "50%"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(sizes); i++)
        assert_size(sizes[i][0], sizes[i][1]);
}

static void test_any_text_survives(void)
{
    static const char *const pieces[] = {"'", "\"", "\\", " ", "\n", ",",      ";",     "=",
                                         "#", "1",  "A",  "“", "$",  "\u200b", "\u00a0"};
    for (int i = 0; i < 3000; i++) {
        g_autoptr(GString) value = g_string_new(NULL);
        for (int count = g_test_rand_int_range(1, 7); count > 0; count--)
            g_string_append(value, pieces[g_test_rand_int_range(0, G_N_ELEMENTS(pieces))]);
        g_autofree char *quoted = g_shell_quote(value->str);
        g_autofree char *text = g_strdup_printf("resize size=%s box 1", quoted);
        assert_size(text, value->str);
    }
}

static void test_large_kernel(void)
{
    for (const char *gap = ", "; *gap; gap++) {
        g_autoptr(GString) kernel = g_string_new("255x255:");
        for (int i = 0; i < 255 * 255; i++)
            g_string_append_printf(kernel, "%c1.2345678901234567e-05", i ? *gap : '-');
        g_autofree char *text =
            g_strdup_printf(*gap == ',' ? "resize %s box" : "resize '%s' box", kernel->str);
        assert_size(text, kernel->str);
    }
}

/* The reader looks at the text through a window, whose edge must not end a word or the chain. */
static void test_long_gaps(void)
{
    for (int spaces = 0; spaces < 4200; spaces += 3) {
        g_autofree char *text = g_strdup_printf("resize%*s size=“1 2” box", spaces, "");
        assert_size(text, "1 2");
    }
}

static void test_meanings(void)
{
    static const char *const same[][2] = {
        {"rotate -7 background=#ff000080", "rotate angle=-7 background=#ff000080"},
        {"resize rotate 1", "resize size=100% rotate angle=1"},
        {"resize '1 2' page", "resize size=\"1 2\" page"},
        {"box 2 x=3", "box angle=2 x=3"},
        {"stack box 2", "stack method=mean rotate=false box angle=2 x=0"},
        {"stack method=mean box", "stack method=mean rotate=false box angle=0 x=0"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        g_autoptr(GpuboxChain) chain = parse(same[i][0]);
        g_autofree char *spelled = gpubox_chain_to_string(chain);
        g_assert_cmpstr(spelled, ==, same[i][1]);
    }
}

static void test_refusals(void)
{
    static const char *const refused[][2] = {
        {"resize 1bad", "resize: size cannot be '1bad'; write a good one"},
        {"resize size=", "size needs a value"},
        {"resize size=''", "size needs a value"},
        {"resize size=\"1 2", "not closed"},
        {"resize size=“1 2", "not closed"},
        {"resize 1,2 3,4", "put a value that has spaces in quotes"},
        {"resize size 50%", "write size=VALUE"},
        {"resize gausian", "unknown filter"},
        {"resize -negate", "outside the quotes"},
        {"page 3", "page takes no value"},
        {"stack box", "write method=box for its parameter, or 'box angle=0' for the filter"},
        {"stack rotate box 1", "write rotate=true for its parameter"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(gpubox_chain_parse(refused[i][0], &error));
        if (!strstr(error->message, refused[i][1]))
            g_error("%s: %s", refused[i][0], error->message);
    }
}

static void test_defaults_and_slices(void)
{
    GpuboxChain *chain = parse("box resize 50%");
    g_autoptr(GpuboxChain) slice = gpubox_chain_slice(chain, 1, 1);
    gpubox_chain_free(chain);
    g_assert_cmpstr(get_text(slice, &size), ==, "50%");
    g_assert_null(get_text(slice, &background));
    g_assert_false(gpubox_chain_set_default(slice, "background", "bad", NULL));
    g_assert_true(gpubox_chain_set_default(slice, "background", "light blue", NULL));
    g_assert_cmpstr(get_text(slice, &background), ==, "light blue");
}

static void test_help(void)
{
    g_autofree char *help = gpubox_filter_format_help(&filters[0].about);
    g_assert_nonnull(strstr(help, "size=TEXT, such as \"1 2\"  (default: 100%)"));
    g_assert_nonnull(strstr(help, "background=TEXT, such as #fff  (default: chosen"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/grammar/text", test_text);
    g_test_add_func("/grammar/any-text-survives", test_any_text_survives);
    g_test_add_func("/grammar/large-kernel", test_large_kernel);
    g_test_add_func("/grammar/long-gaps", test_long_gaps);
    g_test_add_func("/grammar/meanings", test_meanings);
    g_test_add_func("/grammar/refusals", test_refusals);
    g_test_add_func("/grammar/defaults-and-slices", test_defaults_and_slices);
    g_test_add_func("/grammar/help", test_help);
    return g_test_run();
}
