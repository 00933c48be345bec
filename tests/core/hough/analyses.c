/* Chains with analyses in them keep the engine's promises. What they find is judged in
 * tests/detect.
 */
#include "harness/check.h"
#include "harness/progress.h"

#include <math.h>
#include <string.h>

/* Slanted rules and two discs, with a little noise. */
static Picture *make_scene(GpuboxFormat format)
{
    Picture *picture = picture_new_laid_out(format, layout_random());
    const double slope = random_real(0.05, 0.4), width = (double)format.width,
                 height = (double)format.height;
    FOR_EACH_SAMPLE (format, x, y, c) {
        const double u = (double)x, v = (double)y;
        const gboolean disc = hypot(u - 0.25 * width, v - 0.5 * height) < 0.3 * height ||
                              hypot(u - 0.7 * width, v - 0.3 * height) < 0.14 * height;
        const gboolean rule = fmod(v + slope * u, 19) < 3;
        const double value = format_is_alpha(&format, c) ? 0.9 : disc ? 0.05 : rule ? 0.5 : 0.9;
        picture_set(picture, x, y, c, (value + random_real(0, 0.03)) * format_get_range(&format));
    }
    return picture;
}

static GpuboxFormat pick_format(int width, int height)
{
    GpuboxFormat format = format_random(width, height);
    while (format.channels > 5)
        format = format_random(width, height);
    return format;
}

typedef struct {
    const char *chain;
    const char *clue; /* that the result has something in it */
} Case;

static const Case cases[] = {
    {"hough-lines", "votes"},
    {"hough-lines segments=true output=lines format=csv", "y2\n"},
    {"canny hough-lines 30 refine=false theta-step=2 rho-step=0.7 output=accumulator", "votes"},
    {"gaussian 1 hough-lines output=none format=svg box 2 edge=wrap", "<line"},
    {"hough-circles line-width=5.5", "score"},
    {"hough-circles output=accumulator min-radius=4", "score"},
    {"hough-circles output=circles format=svg add 3", "<circle"},
    {"deskew min-confidence=0.1", "true"},
    {"box 1 deskew min-confidence=0.1 background=transparent canny hough-lines", "votes"},
    {"deskew min-confidence=0.1 background=clamp format=csv", "true"},
};

static void test_parity(void)
{
    size_t turn = 0;
    FOR_RANDOM_CASES (2 * G_N_ELEMENTS(cases)) {
        const Case *c = &cases[turn++ % G_N_ELEMENTS(cases)];
        g_autoptr(Picture) input =
            make_scene(pick_format(random_int(130, 170), random_int(80, 100)));
        g_autoptr(Run) run = check_parity(c->chain, input);
        run_assert_no_problem(run, strstr(run->result, c->clue) ? NULL : run->result);
    }
}

/* Tiny, thin and hard pictures. */
static void test_parity_on_anything(void)
{
    FOR_RANDOM_CASES (20) {
        g_autoptr(Picture) input =
            picture_new_random(pick_format((int)random_scale(1, 90), (int)random_scale(1, 90)));
        g_autoptr(Run) run = check_parity(RANDOM_PICK(cases).chain, input);
        g_assert_nonnull(run->result);
    }
}

static void test_nan_and_infinity(void)
{
    static const float values[] = {NAN, INFINITY, -INFINITY, 3e38f};
    random_start();
    g_autoptr(Picture) input =
        make_scene(format_make(130, 80, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE));
    for (int i = 0; i < 8; i++)
        memcpy(picture_at(input, random_int(0, 129), random_int(0, 79)), &values[i % 4],
               sizeof(float));
    static const char *const chains[] = {"sobel output=direction", "canny sigma=0", "hough-lines",
                                         "hough-circles", "deskew min-confidence=0"};
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++)
        run_free(check_parity(chains[i], input));
}

#define CHAIN "gaussian 1 canny hough-lines"

static Picture *make_input(int width, int height)
{
    random_start();
    return make_scene(format_make(width, height, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, TRUE));
}

static void test_crosses_the_bus_once(void)
{
    if (!machine_require_standin())
        return;
    g_autoptr(Picture) input = make_input(256, 200);
    const int64_t bytes = 256 * 200 * 8;
    /* deskew looks at the picture first, to choose its size. */
    for (int looks = 0; looks < 2; looks++) {
        const StandinCounters before = machine_get_counters();
        run_free(run_chain(looks ? "deskew " CHAIN : "hough-circles " CHAIN, input,
                           (RunOptions){.backend = "cuda"}));
        const StandinCounters after = machine_get_counters();
        g_assert_cmpint(after.bytes_to_device - before.bytes_to_device, <,
                        (1 + looks) * bytes + bytes / 10);
    }
}

static void test_memory(void)
{
    g_autoptr(Picture) input = make_input(600, 400);
    g_autoptr(Run) plain = run_chain("canny", input, (RunOptions){.backend = "cpu"});
    FOR_EACH_BACKEND (backend) {
        /* Less than the blurred picture, which is tiled, and then less than the ridges, which are
         * not. */
        g_autoptr(Run) tiled =
            run_chain("canny", input, (RunOptions){.backend = backend, .memory = 3 << 20});
        run_assert_bytes(tiled, plain->output);
        g_autoptr(Run) failed =
            run_try("canny", input, (RunOptions){.backend = backend, .memory = 200000});
        g_assert_error(failed->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY);
        g_assert_nonnull(strstr(failed->error->message, "needs"));
    }
}

static void test_progress_and_cancelling(void)
{
    g_autoptr(Picture) input = make_input(64, 48);
    FOR_EACH_BACKEND (backend) {
        Progress whole = {0};
        RunOptions options = {
            .backend = backend, .progress = progress_count, .progress_data = &whole};
        run_free(run_chain(CHAIN, input, options));
        g_assert_cmpfloat(whole.fraction, ==, 1);
        for (int call = 1; call <= whole.calls; call++) {
            Progress progress = {.cancel_at = call};
            options.progress_data = &progress;
            g_autoptr(Run) run = run_try(CHAIN, input, options);
            g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
            g_assert_cmpint(progress.calls, ==, call);
        }
    }
}

static void check_fallback(void)
{
    g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
    g_autoptr(Picture) input = make_input(64, 48);
    g_autoptr(Run) plain = run_chain(CHAIN, input, (RunOptions){.backend = "cpu"});
    g_autoptr(Run) run = run_chain(CHAIN, input, (RunOptions){.backend = "auto", .threads = 1});
    run_assert_bytes(run, plain->output);
    g_assert_cmpstr(run->result, ==, plain->result);
    g_assert_cmpstr(run->backend, ==, machine_get_counters().failures ? "cpu" : "cuda");
    g_printerr("%s\n", run->warning ? "fell back" : "no failure");
}

/* Each launch, and each copy either way, fails in turn in a process of its own. */
static void test_fallback(const void *function)
{
    if (g_test_subprocess()) {
        check_fallback();
        return;
    }
    if (!machine_require_standin())
        return;
    g_setenv("GPUBOX_STANDIN_FAIL_FUNCTION", function, TRUE);
    g_autoptr(Picture) input = make_input(64, 48);
    const StandinCounters before = machine_get_counters();
    run_free(run_chain(CHAIN, input, (RunOptions){.backend = "cuda"}));
    const StandinCounters after = machine_get_counters();
    const int64_t launches = after.launches + after.wakes - before.launches - before.wakes;
    /* The picture and two lists, at the least, go each way. */
    const int64_t calls = g_str_equal(function, "cuLaunchKernel") ? launches : 3;
    for (int call = 1; call <= calls; call++) {
        g_autofree char *number = g_strdup_printf("%d", call);
        g_setenv("GPUBOX_STANDIN_FAIL_AT", number, TRUE);
        g_test_trap_subprocess(NULL, 0, 0);
        g_test_trap_assert_passed();
        g_test_trap_assert_stderr("*fell back*");
    }
    g_unsetenv("GPUBOX_STANDIN_FAIL_AT");
    g_unsetenv("GPUBOX_STANDIN_FAIL_FUNCTION");
}

static void check_refused(const char *chain, GpuboxFormat format, GpuboxError code,
                          const char *clue)
{
    static guint32 never_read;
    const GpuboxImage image = {.format = format, .pixels = &never_read};
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) parsed = gpubox_chain_parse(chain, &error);
    g_assert_no_error(error);
    g_assert_null(gpubox_job_new(parsed, NULL, &image, 1, &error));
    g_assert_error(error, GPUBOX_ERROR, (int)code);
    if (!strstr(error->message, clue))
        g_error("\"%s\" lacks \"%s\"", error->message, clue);
}

static void test_refusals(void)
{
    GpuboxFormat bands = format_gray8(9, 9);
    bands.model = GPUBOX_MODEL_BANDS;
    bands.channels = 6;
    check_refused("canny", bands, GPUBOX_ERROR_IMAGE, "has 6");
    check_refused("canny low=9 high=8", format_gray8(9, 9), GPUBOX_ERROR_CHAIN, "low must not");
    check_refused("hough-circles 9 max-radius=8", format_gray8(9, 9), GPUBOX_ERROR_CHAIN,
                  "min-radius");
    check_refused("hough-lines segments=true refine=false", format_gray8(9, 9), GPUBOX_ERROR_CHAIN,
                  "refine");
    check_refused("deskew", format_gray8(70000, 70000), GPUBOX_ERROR_IMAGE, "too large");
    check_refused("hough-lines theta-step=0.01 rho-step=0.1", format_gray8(9000, 9000),
                  GPUBOX_ERROR_IMAGE, "theta-step");
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/analyses/parity", test_parity);
    g_test_add_func("/analyses/parity-on-anything", test_parity_on_anything);
    g_test_add_func("/analyses/nan-and-infinity", test_nan_and_infinity);
    g_test_add_func("/analyses/crosses-the-bus-once", test_crosses_the_bus_once);
    g_test_add_func("/analyses/memory", test_memory);
    g_test_add_func("/analyses/progress-and-cancelling", test_progress_and_cancelling);
    g_test_add_data_func("/analyses/fallback/launch", "cuLaunchKernel", test_fallback);
    g_test_add_data_func("/analyses/fallback/upload", "cuMemcpyHtoDAsync", test_fallback);
    g_test_add_data_func("/analyses/fallback/download", "cuMemcpyDtoHAsync", test_fallback);
    g_test_add_func("/analyses/refusals", test_refusals);
    return g_test_run();
}
