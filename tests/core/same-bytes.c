/* How a job runs never changes its result. The filters' own tests vary all of this at random; these
 * also make sure that each variation really takes effect. */
#include "harness/check.h"

#include <string.h>

static const char *const chains[] = {
    "box 3",
    "gaussian 1.5 edge=wrap",
    "gaussian 9 edge=mirror add 7 box 2 edge=white",
};

static Picture *make_noise(int width, int height)
{
    random_start();
    return picture_new_noise(format_make(width, height, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, TRUE));
}

static Run *run_plainly(const char *chain, const Picture *input)
{
    return run_chain(chain, input, (RunOptions){.backend = "cpu", .threads = 1});
}

static gboolean cpu_supports(const char *isa)
{
#ifdef __x86_64__
    if (g_str_equal(isa, "avx2"))
        return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
           __builtin_cpu_supports("avx512vl");
#else
    (void)isa;
    return FALSE;
#endif
}

static void test_instruction_set(const void *isa)
{
#ifdef GPUBOX_ONLY_AVX2
    g_test_skip("this build has one instruction set");
    return;
#endif
    if (!cpu_supports(isa)) {
        g_test_skip("this CPU lacks the instruction set");
        return;
    }
    g_autoptr(Picture) input = make_noise(131, 67);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Run) plain =
            run_chain(chains[i], input, (RunOptions){.backend = "cpu", .isa = "baseline"});
        g_autoptr(Run) run =
            run_chain(chains[i], input, (RunOptions){.backend = "cpu", .isa = isa});
        g_assert_null(strstr(plain->device, "AVX"));
        g_assert_nonnull(strstr(run->device, g_str_equal(isa, "avx2") ? "AVX2" : "AVX-512"));
        run_assert_bytes(run, plain->output);
    }
}

static void test_threads(void)
{
    static const int counts[] = {2, 3, 16};
    g_autoptr(Picture) input = make_noise(900, 700);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Run) plain = run_plainly(chains[i], input);
        for (size_t j = 0; j < G_N_ELEMENTS(counts); j++) {
            g_autoptr(Run) run =
                run_chain(chains[i], input, (RunOptions){.backend = "cpu", .threads = counts[j]});
            run_assert_bytes(run, plain->output);
        }
    }
}

/* Lowers the budget until there are `tiles` tiles or more. The input comes through a callback,
 * because the CPU may need no buffer at all for pictures in memory. */
static void check_tiles(const char *chain, const Picture *input, int64_t tiles)
{
    g_autoptr(Run) plain = run_plainly(chain, input);
    FOR_EACH_BACKEND (backend) {
        RunOptions options = {
            .backend = backend, .input = ACCESS_CALLBACK, .memory = 16 * input->storage_size};
        for (int64_t reached = 0; reached < tiles; options.memory -= options.memory / 4) {
            g_assert_cmpuint(options.memory, >, 1024);
            g_autoptr(Run) run = run_chain(chain, input, options);
            run_assert_bytes(run, plain->output);
            reached = run->tiles;
        }
    }
}

static void test_tiles(void)
{
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(1000, 700));
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++)
        check_tiles(chains[i], input, 4);
}

/* Tiles that average less than 100 x 100 pixels. */
static void test_tiles_smaller_than_the_radius(void)
{
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(600, 500));
    check_tiles("box 100", input, 31);
    check_tiles("gaussian 25", input, 31);
}

static void test_budget_too_small(void)
{
    g_autoptr(Picture) input = make_noise(300, 200);
    FOR_EACH_BACKEND (backend) {
        g_autoptr(Run) run =
            run_try("box 100", input,
                    (RunOptions){.backend = backend, .input = ACCESS_CALLBACK, .memory = 1024});
        g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY);
        g_assert_nonnull(strstr(run->error->message, "memory"));
    }
}

/* Groups of channels leave only a part of the setting to their tiles. */
static void test_budget_too_small_for_groups(void)
{
    random_start();
    const GpuboxFormat format = {.width = 300,
                                 .height = 200,
                                 .sample = GPUBOX_SAMPLE_U8,
                                 .model = GPUBOX_MODEL_BANDS,
                                 .channels = 7};
    g_autoptr(Picture) input = picture_new_noise(format);
    g_autofree char *setting = g_format_size_full(1 << 16, G_FORMAT_SIZE_IEC_UNITS);
    FOR_EACH_BACKEND (backend) {
        g_autoptr(Run) run =
            run_try("box 100", input,
                    (RunOptions){.backend = backend, .output = ACCESS_CALLBACK, .memory = 1 << 16});
        g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY);
        g_assert_true(g_str_has_suffix(run->error->message, setting));
    }
}

static void test_regions(void)
{
    static const GpuboxRect regions[] = {
        {0, 0, 1, 1}, {299, 199, 1, 1}, {0, 77, 300, 1}, {151, 0, 1, 200}, {133, 91, 35, 19},
    };
    g_autoptr(Picture) input = make_noise(300, 200);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Run) plain = run_plainly(chains[i], input);
        for (size_t j = 0; j < G_N_ELEMENTS(regions); j++) {
            FOR_EACH_BACKEND (backend) {
                g_autoptr(Run) run = run_chain(
                    chains[i], input, (RunOptions){.backend = backend, .region = regions[j]});
                run_assert_bytes(run, plain->output);
            }
        }
    }
}

static void test_callbacks(void)
{
    g_autoptr(Picture) input = make_noise(400, 300);
    g_autoptr(Run) plain = run_plainly(chains[1], input);
    FOR_EACH_BACKEND (backend) {
        RunOptions options = {.backend = backend, .threads = 4, .memory = 512 << 10};
        for (options.input = 0; options.input <= ACCESS_CONCURRENT_CALLBACK; options.input++) {
            for (options.output = 0; options.output <= ACCESS_CONCURRENT_CALLBACK;
                 options.output++) {
                g_autoptr(Run) run = run_chain(chains[1], input, options);
                if (options.input != ACCESS_MEMORY || options.output != ACCESS_MEMORY)
                    g_assert_cmpint(run->tiles, >, 1);
                run_assert_bytes(run, plain->output);
            }
        }
    }
}

typedef struct {
    const GpuboxChain *chain;
    const GpuboxSettings *settings;
    Picture *input, *output;
} Worker;

static void *work(void *data)
{
    const Worker *worker = data;
    const GpuboxImage input = picture_as_image(worker->input);
    const GpuboxImage output = picture_as_image(worker->output);
    for (int i = 0; i < 3; i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(GpuboxJob) job =
            gpubox_job_new(worker->chain, worker->settings, &input, 1, &error);
        g_assert_no_error(error);
        gpubox_job_run(job, &output, 1, &error);
        g_assert_no_error(error);
    }
    return NULL;
}

static void test_jobs_at_once(void)
{
    enum { COUNT = 4 };
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(chains[2], NULL);
    FOR_EACH_BACKEND (backend) {
        g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
        g_assert_true(gpubox_settings_set(settings, "backend", backend, NULL));
        Worker workers[COUNT];
        GThread *threads[COUNT];
        for (int i = 0; i < COUNT; i++) {
            Picture *input = make_noise(200 + 31 * i, 150);
            workers[i] = (Worker){chain, settings, input, picture_new(input->format)};
        }
        for (int i = 0; i < COUNT; i++)
            threads[i] = g_thread_new("job", work, &workers[i]);
        for (int i = 0; i < COUNT; i++)
            g_thread_join(threads[i]);
        for (int i = 0; i < COUNT; i++) {
            g_autoptr(Run) plain = run_plainly(chains[2], workers[i].input);
            run_assert_bytes(plain, workers[i].output);
            picture_free(workers[i].input);
            picture_free(workers[i].output);
        }
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_data_func("/same-bytes/avx2", "avx2", test_instruction_set);
    g_test_add_data_func("/same-bytes/avx512", "avx512", test_instruction_set);
    g_test_add_func("/same-bytes/threads", test_threads);
    g_test_add_func("/same-bytes/tiles", test_tiles);
    g_test_add_func("/same-bytes/tiles-smaller-than-the-radius",
                    test_tiles_smaller_than_the_radius);
    g_test_add_func("/same-bytes/budget-too-small", test_budget_too_small);
    g_test_add_func("/same-bytes/budget-too-small-for-groups", test_budget_too_small_for_groups);
    g_test_add_func("/same-bytes/regions", test_regions);
    g_test_add_func("/same-bytes/callbacks", test_callbacks);
    g_test_add_func("/same-bytes/jobs-at-once", test_jobs_at_once);
    return g_test_run();
}
