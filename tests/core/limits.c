/* The limits of docs/limits.md. Each test is a process with little memory and CPU time, so a
 * refusal that comes only after the work, or after memory for it, kills the test. */
#include "harness/check.h"

#include <math.h>
#include <string.h>
#include <sys/resource.h>

enum { CPU_SECONDS = 30, MEMORY_BYTES = 1 << 30 };

#ifdef __SANITIZE_ADDRESS__
#define CAPS_MEMORY FALSE /* ASan reserves terabytes */
#else
#define CAPS_MEMORY TRUE
#endif

static gboolean read_black(G_GNUC_UNUSED void *data, const GpuboxRect *rect, void *pixels,
                           ptrdiff_t stride, G_GNUC_UNUSED GError **error)
{
    for (int64_t y = 0; y < rect->height; y++)
        memset((char *)pixels + y * stride, 0, rect->width);
    return TRUE;
}

/* Two pictures suit every filter. They are callbacks, so they may have any size. */
static GpuboxJob *plan(const char *text, GpuboxFormat format, GError **error)
{
    const GpuboxImage input = {.format = format, .transfer = read_black};
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    return chain ? gpubox_job_new(chain, NULL, (GpuboxImage[]){input, input}, 2, error) : NULL;
}

static void assert_planned(const char *text, GpuboxFormat format)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxJob) job = plan(text, format, &error);
    if (!job)
        g_error("\"%.60s\": %s", text, error->message);
}

static void assert_refused(const char *text, GpuboxFormat format, const char *clue)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxJob) job = plan(text, format, &error);
    if (job || !strstr(error->message, clue))
        g_error("\"%.60s\" gives \"%s\", not \"%s\"", text, job ? "" : error->message, clue);
}

static char *repeat(const char *text, int count)
{
    GString *all = g_string_new(NULL);
    while (count-- > 0)
        g_string_append(all, text);
    return g_string_free(all, FALSE);
}

static void test_size(void)
{
    const int64_t most = 268435456;
    assert_planned("gaussian 2500", format_gray8(most, most));
    assert_refused("box", format_gray8(most + 1, 1), "from 1 to 268435456 pixels");
    assert_refused("box", format_gray8(INT64_MAX, INT64_MAX), "from 1 to 268435456 pixels");

    GpuboxFormat bands = {.width = 9, .height = 9, .model = GPUBOX_MODEL_BANDS, .channels = 64};
    assert_planned("box", bands);
    bands.channels = 65;
    assert_refused("box", bands, "65 channels");
    bands.channels = 6;
    assert_refused("bilateral", bands, "at most 5 channels");
}

static void test_size_of_surveys(void)
{
    static const char *const chains[] = {"canny", "hough-lines", "hough-circles", "deskew",
                                         "threshold"};
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        assert_planned(chains[i], format_gray8(32768, 32768));
        assert_refused(chains[i], format_gray8(65536, 65536), "up to 2^30 pixels");
        assert_refused(chains[i], format_gray8(1 << 28, 1), "too large");
    }
}

static void test_size_of_alignments(void)
{
    assert_planned("demons iterations=10000 levels=16", format_gray8(32768, 32768));
    assert_refused("demons", format_gray8(32769, 32768), "up to 2^30");
    assert_refused("demons", format_gray8(1 << 28, 1 << 28), "up to 2^30");
}

static void test_slices(void)
{
    const size_t count = 1048576 + 1;
    g_autofree GpuboxImage *slices = g_new(GpuboxImage, count);
    for (size_t i = 0; i < count; i++)
        slices[i] = (GpuboxImage){.format = format_gray8(9, 9), .transfer = read_black};
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("box radius-z=1", NULL);
    g_autoptr(GpuboxJob) longest = gpubox_job_new(chain, NULL, slices, count - 1, &error);
    g_assert_no_error(error);
    g_assert_null(gpubox_job_new(chain, NULL, slices, count, &error));
    g_assert_nonnull(strstr(error->message, "at most 1048576"));
}

static void test_stack(void)
{
    enum { MOST = 4096 };
    g_autofree GpuboxImage *shots = g_new(GpuboxImage, MOST + 1);
    for (size_t i = 0; i <= MOST; i++)
        shots[i] = (GpuboxImage){.format = format_gray8(9, 9), .transfer = read_black};
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("stack method=median", NULL);
    g_autoptr(GpuboxJob) longest = gpubox_job_new(chain, NULL, shots, MOST, &error);
    g_assert_no_error(error);
    g_assert_null(gpubox_job_new(chain, NULL, shots, MOST + 1, &error));
    g_assert_nonnull(strstr(error->message, "at most 4096 pictures"));
}

static void test_made_sizes(void)
{
    const GpuboxFormat format = format_gray8(30000, 30000);
    assert_planned("resize 200%", format);
    assert_refused("resize 201%", format, "too large");
    assert_planned("rotate 45", format);
    assert_refused("rotate 45 scale=2", format, "too large");
    assert_refused("perspective 0,0,9,0,9,9,0,9 size=70000x70000", format, "too large");
    assert_planned("clahe tiles=512", format);
    assert_refused("-clahe 8x8+128+3", format, "at most 262144 tiles");
}

static void test_kernels(void)
{
    const GpuboxFormat format = format_gray8(9, 9);
    assert_planned("convolve Square:511", format);
    assert_refused("convolve Square:512", format, "1 to 1048576 cells");
    assert_refused("convolve Rectangle:16384x1", format, "16383 on a side");
    g_autofree char *list = repeat("Square;", 17);
    g_autofree char *chain = g_strdup_printf("-morphology Convolve '%s'", list);
    assert_refused(chain, format, "at most 16 kernels");
}

static void test_accumulator(void)
{
    const char *finest = "hough-lines rho-step=0.1 theta-step=0.01";
    assert_planned(finest, format_gray8(2400, 1800));
    assert_refused(finest, format_gray8(4000, 3000), "raise rho-step or theta-step");
}

static void test_chain_length(void)
{
    const GpuboxFormat format = format_gray8(9, 9);
    g_autofree char *longest = repeat("gaussian 2500 ", 256);
    g_autofree char *too_long = repeat("box ", 257);
    assert_planned(longest, format);
    assert_refused(too_long, format, "at most 256 filters");

    g_autofree char *blank = repeat(" ", 1 << 21);
    g_autofree char *word = repeat("q", 65536);
    g_autofree char *huge = repeat("box ", 1 << 22);
    assert_planned(blank, format);
    assert_refused(word, format, "...");
    assert_refused(huge, format, "at most 2097152 bytes");
}

/* Radii, counts and iterations: whatever has a range. */
static void test_ranges(void)
{
    const GpuboxFilter *filter;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        for (const GpuboxParam *const *param = filter->params; *param; param++) {
            if ((*param)->type != GPUBOX_PARAM_INT && (*param)->type != GPUBOX_PARAM_REAL)
                continue;
            g_assert_true(isfinite((*param)->max));
            g_autofree char *clue = g_strdup_printf("to %.15g", (*param)->max);
            const double values[] = {(*param)->max + 1, 0x1p32 + (*param)->max, 1e300};
            for (size_t v = 0; v < G_N_ELEMENTS(values); v++) {
                g_autofree char *text =
                    g_strdup_printf("%s %s=%.17g", filter->name, (*param)->name, values[v]);
                assert_refused(text, format_gray8(30000, 30000), clue);
            }
        }
    }
}

/* The cost follows the picture, and not the window alone. */
static void test_largest_radii_run(void)
{
    static const char *const chains[] = {"box 10000",       "gaussian 2500", "median 400",
                                         "threshold 10000", "unsharp 2500",  "bilateral 32",
                                         "lens-blur 2000",  "guided 1000",   "motion-blur 4000",
                                         "open 500",        "pixelate 1024", "deconvolve 10"};
    g_autoptr(Picture) flat = picture_new(format_gray8(16, 16));
    picture_fill_channel(flat, 0, 255);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Run) run = run_chain(chains[i], flat, (RunOptions){.backend = "cpu"});
        run_assert_bytes(run, flat);
    }
}

/* Within the limits, but past the machine. */
static void test_out_of_memory(void)
{
    const GpuboxFormat format = format_gray8(32768, 32768);
    const GpuboxImage output = {.format = format, .transfer = read_black};
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxJob) job = plan("canny", format, &error);
    g_assert_no_error(error);
    g_assert_false(gpubox_job_run(job, (GpuboxImage[]){output, output}, 2, &error));
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY);
    g_assert_nonnull(strstr(error->message, "out of memory"));
}

typedef struct {
    const char *path;
    void (*run)(void);
} Test;

static void run_capped(const void *data)
{
    if (!g_test_subprocess()) {
        g_test_trap_subprocess(NULL, 0, G_TEST_SUBPROCESS_INHERIT_STDERR);
        g_test_trap_assert_passed();
        return;
    }
    g_assert_cmpint(setrlimit(RLIMIT_CPU, &(struct rlimit){CPU_SECONDS, CPU_SECONDS}), ==, 0);
    if (CAPS_MEMORY)
        g_assert_cmpint(setrlimit(RLIMIT_AS, &(struct rlimit){MEMORY_BYTES, MEMORY_BYTES}), ==, 0);
    ((const Test *)data)->run();
}

int main(int argc, char **argv)
{
    static const Test tests[] = {
        {"/limits/size", test_size},
        {"/limits/size-of-surveys", test_size_of_surveys},
        {"/limits/size-of-alignments", test_size_of_alignments},
        {"/limits/slices", test_slices},
        {"/limits/stack", test_stack},
        {"/limits/made-sizes", test_made_sizes},
        {"/limits/kernels", test_kernels},
        {"/limits/accumulator", test_accumulator},
        {"/limits/chain-length", test_chain_length},
        {"/limits/ranges", test_ranges},
        {"/limits/largest-radii-run", test_largest_radii_run},
        {"/limits/out-of-memory", test_out_of_memory},
    };
    g_test_init(&argc, &argv, NULL);
    /* Each thread's stack counts against the cap, as would a driver. */
    g_setenv("GPUBOX_THREADS", "2", TRUE);
    g_setenv("GPUBOX_BACKEND", "cpu", TRUE);
    for (size_t i = 0; i < G_N_ELEMENTS(tests); i++) {
        if (CAPS_MEMORY || tests[i].run != test_out_of_memory)
            g_test_add_data_func(tests[i].path, &tests[i], run_capped);
    }
    return g_test_run();
}
