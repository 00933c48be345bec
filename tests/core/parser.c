/* The chain's text, and the table of filters that it is read against. */
#include "harness/check.h"

#include <locale.h>
#include <string.h>

static GpuboxChain *parse(const char *text)
{
    g_autoptr(GError) error = NULL;
    GpuboxChain *chain = gpubox_chain_parse(text, &error);
    if (!chain)
        g_error("\"%s\": %s", text, error->message);
    return chain;
}

static char *spell_out(const char *text)
{
    g_autoptr(GpuboxChain) chain = parse(text);
    return gpubox_chain_to_string(chain);
}

static void assert_means(const GpuboxChain *chain, const char *text)
{
    g_autofree char *actual = gpubox_chain_to_string(chain);
    g_autofree char *expected = spell_out(text);
    g_assert_cmpstr(actual, ==, expected);
}

static void assert_refused(const char *text, const char *clue)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, &error);
    if (chain)
        g_error("\"%s\" is read as \"%s\"", text, gpubox_chain_to_string(chain));
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN);
    g_assert_true(g_utf8_validate(error->message, -1, NULL));
    if (!strstr(error->message, clue))
        g_error("\"%s\" gives \"%s\", which lacks \"%s\"", text, error->message, clue);
}

static void test_spellings(void)
{
    static const char *const same[][2] = {
        {"", "box radius=2 radius-y=2 edge=clamp light=encoded"},
        {" \t\n", "box"},
        {"5", "box radius=5"},
        {"radius=3 edge=wrap gaussian 1", "box radius=3 edge=wrap gaussian sigma=1"},
        {"box 7", "box radius=7 radius-y=7"},
        {"box radius-y=1 4", "box radius=4 radius-y=1"},
        {"GAUSSIAN Sigma=1.5 EDGE=Mirror", "gaussian sigma=1.5 sigma-y=1.5 edge=mirror"},
        {"  box   1\tgaussian\n2 ", "box 1 gaussian 2"},
        {"gaussian .5", "gaussian 5e-1"},
        {"add -15", "add value=-15"},
        {"add +15", "add 15"},
        {"add 20%", "add 51"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        g_autoptr(GpuboxChain) chain = parse(same[i][0]);
        assert_means(chain, same[i][1]);
    }
}

static void test_round_trip(void)
{
    static const char *const chains[] = {
        "box",
        "box box",
        "box 2000 radius-y=0 edge=transparent light=linear",
        "gaussian 0.1",
        "gaussian 0.10000000000000002",
        "add 33.3% gaussian 3 sigma-y=0.25 add -1e-7",
    };
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autofree char *once = spell_out(chains[i]);
        char *twice = spell_out(once);
        g_assert_cmpstr(once, ==, twice);
        g_assert_true(g_hash_table_add(seen, twice));
    }
}

static void test_refusals(void)
{
    static const char *const refused[][2] = {
        {"gausian 2", "gaussian"},
        {"zzzzzz", "zzzzzz"},
        {"box raduis=2", "radius"},
        {"box sigma=2", "sigma"},
        {"add 1 edge=wrap", "edge"},
        {"box edge=mirorr", "mirror"},
        {"box edge=1", "edge"},
        {"box -1", "radius"},
        {"box 1.5", "radius"},
        {"box 1e30", "radius"},
        {"box 99999999999999999999", "radius"},
        {"box 10%", "radius"},
        {"box radius=", "radius"},
        {"box radius=two", "two"},
        {"box radius=2=3", "radius"},
        {"box =2", ""},
        {"box 1 2", "radius"},
        {"gaussian -0.1", "sigma"},
        {"gaussian sigma=nan", "sigma"},
        {"gaussian sigma=inf", "sigma"},
        {"gaussian 1e999", "sigma"},
        {"gaussian 1.5.2", "1.5.2"},
        {"gaussian 0x3", "0x3"},
        {"gaussian 3px", "3px"},
        {"add 10%%", "10%%"},
        {"%s%n", "%s%n"},
        {"box \xff\xfe", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(refused[i][0], refused[i][1]);
}

/* As people type them, and as word processors and web pages change them. */
static void test_typed(void)
{
    static const char *const same[][2] = {
        {"Hough_Lines RHO_STEP=2", "hough-lines rho-step=2"},
        {"gaussian sigma = 3 , edge =wrap,light= linear,", "gaussian 3 edge=wrap light=linear"},
        {"gaussian,3,add,10", "gaussian 3 add 10"},
        {"gaussian 3; add 10;", "gaussian 3 add 10"},
        {"gaussian 3\r\nadd 10\r\n", "gaussian 3 add 10"},
        {"add 20 %", "add 51"},
        {"box 3.0", "box 3"},
        {"box 1e3", "box 1000"},
        {"gaussian 010", "gaussian 10"},
        {"gaussian 1.500", "gaussian 1.5"},
        {"sobel output=x gain=2", "sobel gain=2 output=x"},
        {"gpubox", "box"},
        {"gpubox=", "box"},
        {"gpubox=5", "box 5"},
        {" GPUBox gaussian 3", "gaussian 3"},
        {"gpubox=gaussian sigma=3", "gaussian 3"},
        {"gpubox = 'gaussian 3'", "gaussian 3"},
        {"gpubox:gaussian sigma=3", "gaussian 3"},
        {"'gpubox gaussian 3'", "gaussian 3"},
        {"gaussian sigma=\"3\" edge='wrap'", "gaussian 3 edge=wrap"},
        {"“gaussian 3” ‘add 1’ „box 1“ «\u00a0median 2\u00a0»", "gaussian 3 add 1 box 1 median 2"},
        {"add \u221210 add \u201310 add \u201410", "add -10 add -10 add -10"},
        {"hough\u2011lines rho\u2010step=2", "hough-lines rho-step=2"},
        {"gaussian\u00a03\u2003add\u202f20\u202f%\u3000box", "gaussian 3 add 51 box"},
        {"box\u00a0100", "box 100"},
        {"\ufeffgaus\u00adsian\u200b \u200e3", "gaussian 3"},
        {"ｇａｕｓｓｉａｎ　ｓｉｇｍａ＝１．５、ａｄｄ　１", "gaussian 1.5 add 1"},
        {"GAUSSİAN SİGMA=3 medıan", "gaussian 3 median"},
        {"unsharp threshold=1 threshold 15", "unsharp threshold=1 threshold radius=15"},
        {"unsharp 2 threshold", "unsharp 2 threshold channels=together"},
        {"gaussian 3\"", "gaussian 3"},
        {"hough-lines threshold radius=9", "hough-lines threshold radius=9"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(same); i++) {
        g_autoptr(GpuboxChain) chain = parse(same[i][0]);
        assert_means(chain, same[i][1]);
    }
}

static void test_advice(void)
{
    static const char *const refused[][2] = {
        {"gaussian 1,5", "decimal comma; write sigma=1.5"},
        {"gaussian sigma-y=1,5, add 1", "decimal comma; write sigma-y=1.5"},
        {"gaussian ,5", "decimal comma; write sigma=.5"},
        {"gaussian sigma=,5", "decimal comma; write sigma=.5"},
        {"add -2,5%", "decimal comma; write value=-2.5%"},
        {"box 2,3", "radius takes one number, without a comma"},
        {"gaussian 1.5,2", "sigma takes one number, without a comma"},
        {"gaussian 1, 5", "sigma is given twice"},
        {"gaussian 1,500", "ambiguous; write thousands without a mark"},
        {"hough-lines count=1’500", "ambiguous; write thousands without a mark"},
        {"hough-lines count=1\u202f500", "ambiguous; write thousands without a mark"},
        {"hough-lines count=1.000", "ambiguous; write a whole number without a point"},
        {"gaussian 0x3", "RADIUSxSIGMA, write sigma=3"},
        {"gaussian 0X10", "RADIUSxSIGMA, write sigma=10"},
        {"gaussian x1.5", "RADIUSxSIGMA, write sigma=1.5"},
        {"unsharp 0x.75+1+0.05", "write '-unsharp 0x.75+1+0.05'"},
        {"canny 0x1+10%+30%", "give each number by its name"},
        {"5x5", "of that size, write radius=2"},
        {"median 7 × 7", "of that size, write radius=3"},
        {"median radius=9x3", "of that size, write radius=4 radius-y=1"},
        {"threshold 25x25-5%", "write '-lat 25x25-5%'"},
        {"threshold 25x5", "write '-lat 25x5'"},
        {"box 4x4", "write a radius"},
        {"box 0x3", "write a radius"},
        {"hough-lines 9x9+150", "give each number by its name"},
        {"gaussian 3px", "has a unit; write sigma=3"},
        {"deskew 10°", "has a unit; write max-angle=10"},
        {"threshold 50%", "radius takes no percentage"},
        {"gaussian 1²", "must be a number"},
        {"gaussian sigma 3", "write sigma=VALUE"},
        {"gaussian 3 wrap", "write edge=wrap"},
        {"hough-lines segments", "write segments=true"},
        {"hough-lines threshold 100", "write threshold=100 for its parameter"},
        {"unsharp 2 threshold 5", "threshold=5 for its parameter, or 'threshold radius=5' for"},
        {"hough lines", "did you mean 'hough-lines'?"},
        {"gaussian=3", "did you mean 'gaussian 3'?"},
        {"sigma=3", "as in 'gaussian sigma=3'"},
        {"gaussian 3 backend=cuda", "-define gpubox:backend=cuda"},
        {"gaussian --sigma=3", "did you mean 'sigma'?"},
        {"gaussian sigma:3", "cannot read 'sigma:3'; a chain looks like"},
        {"gaussian(3)", "a chain looks like"},
        {"-bilateral 3", "write bilateral, without the dash"},
        {"-gaussian 0x2", "'-gaussian-blur'"},
        {"-rezise 50%", "did you mean '-resize'?"},
        {"statistic Median 3x3", "'-statistic Median 3x3'"},
        {"distort SRT '2 10'", "'-distort SRT \"2 10\"'"},
        {"rotate 90>", "'-rotate 90>'"},
        {"dilate Disk:3", "write kernel=Disk:3"},
        {"-morphology Dilate Disk 9", "Disk:3"},
        {"-median 3 5", "has all its values before '5'"},
        {"box 2 | add 1", "a chain looks like"},
        {"add - 10", "a chain looks like"},
        {"gaussian\xa0 3", "not UTF-8"},
        {"gpuboxes", "unknown filter 'gpuboxes'"},
        {"box \033\xc2\x9bm", "'??m'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        assert_refused(refused[i][0], refused[i][1]);
}

/* All the text that the library gives for a chain: the chain again, its help and its findings. */
static char *collect_texts(void)
{
    enum { SIDE = 48 };
    static uint8_t pixels[2][SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++)
        pixels[0][i] = 3 * (i / SIDE) > i % SIDE + SIDE ? 200 : 20;
    GpuboxImage images[2];
    for (int i = 0; i < 2; i++)
        images[i] =
            (GpuboxImage){{.width = SIDE, .height = SIDE, .channels = 1}, .pixels = pixels[i]};

    g_autoptr(GpuboxChain) chain = parse("GAUSSIAN SIGMA=1.5 HOUGH-LINES LINE-WIDTH=0.5");
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, NULL, images, 1, NULL);
    g_assert_true(job && gpubox_job_run(job, images + 1, 1, NULL));
    g_assert_nonnull(strchr(gpubox_job_get_result(job, 0), '.'));
    g_autofree char *spelled = gpubox_chain_to_string(chain);
    g_autofree char *help = gpubox_filter_format_help(gpubox_filter_find("HOUGH-LINES", NULL));
    return g_strconcat(spelled, help, gpubox_job_get_result(job, 0), NULL);
}

/* Both have a decimal comma, and in Turkish the small I has no dot. */
static void test_locale(const void *name)
{
    if (!g_file_test("/usr/share/i18n/locales", G_FILE_TEST_IS_DIR)) {
        g_test_skip("the locales package is not installed");
        return;
    }
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    const char *make[] = {"localedef", "-i", name, "-f", "ISO-8859-9", path, NULL};
    const char *remove[] = {"rm", "-r", folder, NULL};
    g_autofree char *expected = collect_texts();

    g_assert_true(g_spawn_sync(NULL, (char **)make, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                               NULL, NULL, NULL));
    g_setenv("LOCPATH", folder, TRUE);
    const gboolean loaded = setlocale(LC_NUMERIC, name) && setlocale(LC_CTYPE, name);
    g_unsetenv("LOCPATH");
    g_assert_true(g_spawn_sync(NULL, (char **)remove, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, NULL,
                               NULL, NULL, NULL));
    g_assert_true(loaded);
    g_assert_cmpstr(localeconv()->decimal_point, ==, ",");

    g_autofree char *actual = collect_texts();
    test_typed();
    test_advice();
    g_assert_nonnull(setlocale(LC_ALL, "C"));
    g_assert_cmpstr(actual, ==, expected);
}

/* Whatever is accepted can be written down and read back. */
static void test_random_text(void)
{
    static const char *const pieces[] = {"box", "gaussian", "add",  "radius", "sigma", "-y", "edge",
                                         "=",   "=",        "wrap", " ",      " ",     " ",  " ",
                                         "1",   "25",       ".",    "-",      "%",     "e",  ","};
    FOR_RANDOM_CASES (5000) {
        g_autoptr(GString) text = g_string_new(NULL);
        for (int count = random_int(1, 8); count > 0; count--)
            g_string_append(text, RANDOM_PICK(pieces));
        g_autoptr(GError) error = NULL;
        g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text->str, &error);
        if (!chain) {
            g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN);
            continue;
        }
        g_autofree char *spelled = gpubox_chain_to_string(chain);
        assert_means(chain, spelled);
    }
}

static void test_host_defaults(void)
{
    g_autoptr(GpuboxChain) chain = parse("box edge=clamp add 1 gaussian 2");
    g_assert_true(gpubox_chain_lacks(chain, "edge"));
    g_assert_true(gpubox_chain_set_default(chain, "edge", "wrap", NULL));
    assert_means(chain, "box edge=clamp add 1 gaussian 2 edge=wrap");

    g_autoptr(GpuboxChain) explicit = parse("box edge=clamp add 1");
    g_assert_false(gpubox_chain_lacks(explicit, "edge"));

    g_autoptr(GError) error = NULL;
    g_assert_false(gpubox_chain_set_default(explicit, "light", "dim", &error));
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN);
}

static void test_is_linear(void)
{
    g_autoptr(GpuboxChain) chain = parse("box light=linear gaussian 2");
    g_assert_false(gpubox_chain_is_linear(chain));
    g_assert_true(gpubox_chain_set_default(chain, "light", "linear", NULL));
    g_assert_true(gpubox_chain_is_linear(chain));
}

static char *format_setting(const GpuboxFilter *filter, const GpuboxParam *param, double value)
{
    return g_strdup_printf("%s %s=%.17g", filter->name, param->name, value);
}

static void check_number(const GpuboxFilter *filter, const GpuboxParam *param)
{
    g_assert_true(param->min <= param->slider_min && param->slider_max <= param->max);
    g_assert_true(param->min <= param->initial && param->initial <= param->max);
    for (int side = -1; side <= 1; side += 2) {
        const double limit = side < 0 ? param->min : param->max;
        g_autofree char *inside = format_setting(filter, param, limit);
        g_autofree char *outside = format_setting(filter, param, limit + side);
        gpubox_chain_free(parse(inside));
        assert_refused(outside, param->name);
    }
}

static void check_choices(const GpuboxFilter *filter, const GpuboxParam *param)
{
    for (const GpuboxChoice *choice = param->choices; choice->name; choice++) {
        g_autofree char *text =
            g_strdup_printf("%s %s=%s", filter->name, param->name, choice->name);
        g_autofree char *spelled = spell_out(text);
        g_assert_nonnull(strstr(spelled, strchr(text, ' ')));
    }
}

static void check_text(const GpuboxFilter *filter, const GpuboxParam *param)
{
    g_assert_true(param->automatic ? !param->initial_text
                                   : param->check(param->initial_text, NULL));
    g_autofree char *quoted = g_shell_quote(param->example);
    g_autofree char *text = g_strdup_printf("%s %s=%s", filter->name, param->name, quoted);
    g_autofree char *spelled = spell_out(text);
    g_assert_nonnull(strstr(spelled, param->example));
    g_autofree char *nonsense = g_strdup_printf("%s %s=?", filter->name, param->name);
    assert_refused(nonsense, param->name);
}

/* A filter's name that is also a parameter of `before`, or one of its choices. */
static void check_two_readings(const GpuboxFilter *before, const char *word, const char *number)
{
    const GpuboxFilter *named = gpubox_filter_find(word, NULL);
    if (!named || !named->params[0])
        return;
    g_autofree char *text = g_strdup_printf("%s %s %s", before->name, word, number);
    g_autoptr(GError) error = NULL;
    g_assert_null(gpubox_chain_parse(text, &error));

    /* Both ways out that the message gives are chains. */
    g_auto(GStrv) ways =
        g_regex_split_simple("write (\\S+) for its parameter, or '(.*)' for", error->message, 0, 0);
    g_assert_cmpuint(g_strv_length(ways), ==, 4);
    for (size_t length = 1; length <= 2; length++) {
        g_autofree char *way = g_strdup_printf("%s %s", before->name, ways[length]);
        g_autoptr(GpuboxChain) chain = parse(way);
        g_assert_cmpuint(gpubox_chain_get_length(chain), ==, length);
    }
}

static void test_two_readings(void)
{
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        for (const GpuboxParam *const *param = filter->params; *param; param++) {
            check_two_readings(filter, (*param)->name,
                               (*param)->type == GPUBOX_PARAM_BOOL ? "" : "2");
            for (const GpuboxChoice *choice = (*param)->choices; choice && choice->name; choice++)
                check_two_readings(filter, choice->name, "");
        }
    }
}

static void test_steps(void)
{
    g_autoptr(GpuboxChain) chain = parse("box 1 gaussian 2 median 3");
    g_assert_cmpuint(gpubox_chain_get_length(chain), ==, 3);
    g_assert_cmpstr(gpubox_chain_get_filter(chain, 2)->name, ==, "median");
    g_assert_true(gpubox_chain_set_step_default(chain, 1, "edge", "wrap", NULL));
    g_autoptr(GpuboxChain) slice = gpubox_chain_slice(chain, 1, 2);
    assert_means(slice, "gaussian 2 edge=wrap median 3");
}

static void test_preconditions(void)
{
    g_autoptr(GpuboxChain) chain = parse("box");
    ASSERT_PRECONDITION(gpubox_chain_parse(NULL, NULL));
    ASSERT_PRECONDITION(gpubox_chain_get_length(NULL));
    ASSERT_PRECONDITION(gpubox_chain_get_filter(chain, 1));
    ASSERT_PRECONDITION(gpubox_chain_slice(NULL, 0, 1));
    ASSERT_PRECONDITION(gpubox_chain_slice(chain, 0, 2));
    ASSERT_PRECONDITION(gpubox_chain_set_default(NULL, "edge", "wrap", NULL));
    ASSERT_PRECONDITION(gpubox_chain_set_default(chain, NULL, "wrap", NULL));
    ASSERT_PRECONDITION(gpubox_chain_set_step_default(chain, 0, "edge", NULL, NULL));
    ASSERT_PRECONDITION(gpubox_chain_lacks(chain, NULL));
    ASSERT_PRECONDITION(gpubox_chain_is_linear(NULL));
    ASSERT_PRECONDITION(gpubox_chain_get_flags(NULL));
    ASSERT_PRECONDITION(gpubox_chain_is_volume(NULL));
    ASSERT_PRECONDITION(gpubox_chain_to_string(NULL));
}

/* Covers each new filter without a change here. */
/* The condition names a parameter of the filter, and a value that it can have. */
static void check_needs(const GpuboxFilter *filter, const char *needs)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%s %s", filter->name, needs);
    g_string_replace(text, "!=", "=", 1);
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text->str, &error);
    g_assert_no_error(error);
}

static void test_descriptors(void)
{
    g_autofree char *list = gpubox_filter_format_help(NULL);
    g_assert_nonnull(gpubox_filter_get(0));
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        g_autofree char *upper = g_ascii_strup(filter->name, -1);
        g_autofree char *help = gpubox_filter_format_help(filter);
        g_assert_true(gpubox_filter_find(upper, NULL) == filter);
        g_assert_true(*filter->label && *filter->summary && *filter->help);
        g_assert_nonnull(strstr(list, filter->name));
        for (const GpuboxParam *const *rest = filter->params; *rest; rest++) {
            const GpuboxParam *param = *rest;
            g_assert_cmpint(rest - filter->params, <, 24); /* GPUBOX_MAX_PARAMS */
            g_assert_true(*param->label && *param->help);
            if (param->needs)
                check_needs(filter, param->needs);
            g_assert_nonnull(strstr(help, param->name));
            if (param->type == GPUBOX_PARAM_CHOICE)
                check_choices(filter, param);
            else if (param->type == GPUBOX_PARAM_TEXT)
                check_text(filter, param);
            else if (param->type != GPUBOX_PARAM_BOOL)
                check_number(filter, param);
        }
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/parser/spellings", test_spellings);
    g_test_add_func("/parser/round-trip", test_round_trip);
    g_test_add_func("/parser/refusals", test_refusals);
    g_test_add_func("/parser/typed", test_typed);
    g_test_add_func("/parser/advice", test_advice);
    g_test_add_data_func("/parser/german", "de_DE", test_locale);
    g_test_add_data_func("/parser/turkish", "tr_TR", test_locale);
    g_test_add_func("/parser/random-text", test_random_text);
    g_test_add_func("/parser/host-defaults", test_host_defaults);
    g_test_add_func("/parser/is-linear", test_is_linear);
    g_test_add_func("/parser/descriptors", test_descriptors);
    g_test_add_func("/parser/two-readings", test_two_readings);
    g_test_add_func("/parser/steps", test_steps);
    g_test_add_func("/parser/preconditions", test_preconditions);
    return g_test_run();
}
