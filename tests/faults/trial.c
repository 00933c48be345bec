#include "trial.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/examples.h"
#include "harness/random.h"
#include "sanitizers.h"

#if STANDIN_ASAN
#include <sanitizer/lsan_interface.h>
#endif

enum { EXIT_SKIPPED = 77, HUNG_SECONDS = 300 };

static StandinOpenGate *gate_opener;
static StandinCounters *kept;

void trial_init(int *argc, char ***argv)
{
    machine_hide_settings();
    /* The only instruction set that is built with ThreadSanitizer. */
    if (STANDIN_TSAN)
        g_setenv("GPUBOX_ISA", "baseline", TRUE);
    g_test_init(argc, argv, NULL);
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    gate_opener = driver ? (StandinOpenGate *)dlsym(driver, "standin_open_gate") : NULL;
    if (!gate_opener) {
        g_print("1..0 # SKIP needs the stand-in driver\n");
        exit(EXIT_SKIPPED);
    }
    kept = mmap(NULL, sizeof *kept, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    g_assert_true(kept != MAP_FAILED);
}

/* ---- The trials ---- */

/* Its example, with few iterations: they all make the same calls. Some examples would leave these
 * small, sharp pictures alone. */
static char *chain_for(const GpuboxFilter *filter)
{
    g_autofree char *example = example_chain(filter);
    GString *chain = g_string_new(g_str_equal(filter->name, "resize")       ? "resize 70%"
                                  : g_str_equal(filter->name, "deconvolve") ? "deconvolve 1"
                                                                            : example);
    for (const GpuboxParam *const *param = filter->params; *param; param++) {
        if (g_str_equal((*param)->name, "iterations") || g_str_equal((*param)->name, "levels"))
            g_string_append_printf(chain, " %s=2", (*param)->name);
    }
    return g_string_free(chain, FALSE);
}

GPtrArray *trial_get_all(void)
{
    static const Trial others[] = {
        {.chain = "gaussian 1 add 3 box 1", .count = 1, .channels = 3, .memory = 24 << 10},
        {.chain = "box 1", .count = 2, .channels = 7},
        {.chain = "gaussian 1 sigma-z=0.3", .count = 4, .channels = 1, .memory = 16 << 10},
        {.chain = "median 16 gaussian 3.4 kernel=discrete",
         .count = 1,
         .channels = 1,
         .sample = GPUBOX_SAMPLE_F32},
        {.chain = "box 1 radius-z=1",
         .count = 2,
         .channels = 2,
         .sample = GPUBOX_SAMPLE_U16,
         .alpha = TRUE},
        {.chain = "align stack method=median", .count = 2, .channels = 3},
        {.chain = "demons 1 levels=1 volume=true", .count = 4, .channels = 1},
    };
    static GPtrArray *all;
    if (all)
        return all;
    all = g_ptr_array_new();
    const GpuboxFilter *filter = NULL;
    for (size_t i = 0; (filter = gpubox_filter_get(i)); i++) {
        const Trial trial = {
            .chain = chain_for(filter),
            .count = filter->flags & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES) ? 2 : 1,
            .channels = 3};
        g_ptr_array_add(all, g_memdup2(&trial, sizeof trial));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        g_ptr_array_add(all, (void *)&others[i]);
    return all;
}

gboolean trial_looks_first(const Trial *trial)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(trial->chain, NULL);
    return (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_FITS) != 0;
}

void trial_add_tests(const char *prefix, GTestDataFunc test)
{
    for (guint i = 0; i < trial_get_all()->len; i++) {
        const Trial *trial = trial_get_all()->pdata[i];
        g_autofree char *path = g_strdup_printf("%s/%s", prefix, trial->chain);
        g_test_add_data_func(g_strdelimit(path, " =", '-'), trial, test);
    }
}

/* A disc above a tilted bar, so that every detector finds something. */
static Picture *draw(GpuboxFormat format, int shift)
{
    Picture *picture = picture_new(format);
    const double width = (double)format.width, height = (double)format.height;
    FOR_EACH_SAMPLE (format, x, y, c) {
        const gboolean dark =
            hypot((double)x - width / 2 - shift, (double)y - height * 0.4) < height * 0.3 ||
            fabs((double)y - height * 0.8 - (double)x * 0.06) < 1.5;
        picture_set(picture, x, y, c, (dark ? 20 : 200) + 5 * c + random_int(0, 3));
    }
    return picture;
}

/* A tilted sheet of mottled paper on a dark table, for `page` to find and `align` to follow. */
static Picture *draw_sheet(GpuboxFormat format, double shift)
{
    Picture *picture = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c) {
        const double u = (double)x + shift - (double)format.width / 2,
                     v = (double)y - (double)format.height / 2;
        const double inside = MIN(0.38 * (double)format.width - fabs(u + 0.1 * v),
                                  0.38 * (double)format.height - fabs(v - 0.1 * u));
        const double mottle = sin(0.5 * u + sin(0.3 * v)) + sin(0.4 * v + sin(0.23 * u));
        picture_set(picture, x, y, c, round(40 + 170 * CLAMP(inside, 0, 1) + 5 * mottle));
    }
    return picture;
}

void trial_prepare(Trial *trial, int width, int height)
{
    const GpuboxFormat format = {.width = width,
                                 .height = height,
                                 .model =
                                     trial->channels == 3 ? GPUBOX_MODEL_RGB : GPUBOX_MODEL_BANDS,
                                 .sample = trial->sample,
                                 .channels = trial->channels,
                                 .alpha = trial->alpha};
    random_start();
    for (int i = 0; i < trial->count; i++) {
        /* `align` can follow the smallest pictures only if they are equal. */
        const gboolean is_sheet =
            g_str_has_prefix(trial->chain, "align") || g_str_has_prefix(trial->chain, "page");
        trial->inputs[i] =
            is_sheet ? draw_sheet(format, MIN(width, height) < 32 ? 0 : 1.3 * i) : draw(format, i);
        trial->originals[i] = picture_copy(trial->inputs[i]);
    }
    trial->expected = trial_run(trial, (TrialOptions){.backend = "cpu"});
    g_assert_no_error(trial->expected->error);
}

void trial_clear(Trial *trial)
{
    for (int i = 0; i < trial->count; i++) {
        g_clear_pointer(&trial->inputs[i], picture_free);
        g_clear_pointer(&trial->originals[i], picture_free);
    }
    g_clear_pointer(&trial->expected, outcome_free);
}

/* ---- Running them ---- */

static void copy_rows(const Picture *picture, const GpuboxRect *rect, guint8 *pixels,
                      ptrdiff_t stride, gboolean to_picture)
{
    for (int64_t y = 0; y < rect->height; y++) {
        guint8 *ours = picture_at(picture, rect->x, rect->y + y), *theirs = pixels + y * stride;
        memcpy(to_picture ? ours : theirs, to_picture ? theirs : ours,
               rect->width * gpubox_format_get_pixel_size(&picture->format));
    }
}

static gboolean read_rows(void *picture, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                          GError **error G_GNUC_UNUSED)
{
    copy_rows(picture, rect, pixels, stride, FALSE);
    return TRUE;
}

static gboolean write_rows(void *picture, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                           GError **error G_GNUC_UNUSED)
{
    copy_rows(picture, rect, pixels, stride, TRUE);
    return TRUE;
}

static GpuboxImage image_of(Picture *picture, GpuboxTransferFunc transfer)
{
    return transfer ? (GpuboxImage){.format = picture->format,
                                    .transfer = transfer,
                                    .data = picture,
                                    .concurrent = TRUE}
                    : picture_as_image(picture);
}

static GpuboxJob *make_job(const Trial *trial, const TrialOptions *options, GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(trial->chain, error);
    g_assert_no_error(*error);
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_autofree char *threads = g_strdup_printf("%d", MAX(options->threads, 1));
    g_autofree char *memory = g_strdup_printf("%zu", trial->memory);
    g_assert_true(gpubox_settings_set(settings, "backend", options->backend, NULL) &&
                  gpubox_settings_set(settings, "threads", threads, NULL) &&
                  gpubox_settings_set(settings, "memory", memory, NULL));
    GpuboxImage inputs[TRIAL_PICTURES];
    for (int i = 0; i < trial->count; i++)
        inputs[i] = image_of(trial->inputs[i], options->callbacks ? read_rows : NULL);
    return gpubox_job_new(chain, settings, inputs, trial->count, error);
}

static void assert_same(const Picture *actual, const Picture *expected)
{
    g_autofree char *difference =
        picture_find_difference(actual, expected, picture_get_bounds(expected));
    g_assert_cmpstr(difference, ==, NULL);
}

Outcome *trial_run(const Trial *trial, TrialOptions options)
{
    Outcome *outcome = g_new0(Outcome, 1);
    g_autoptr(GpuboxJob) job = make_job(trial, &options, &outcome->error);
    if (!job)
        return outcome;
    GpuboxImage outputs[TRIAL_PICTURES] = {0};
    for (int i = 0; i < trial->count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(job, i);
        if (format) {
            outcome->outputs[i] = picture_new(*format);
            outputs[i] = image_of(outcome->outputs[i], options.callbacks ? write_rows : NULL);
        }
    }
    gpubox_job_set_progress(job, options.progress, options.progress_data);
    if (options.bracket)
        options.bracket(TRUE);
    const gboolean ok = gpubox_job_run(job, outputs, trial->count, &outcome->error);
    if (options.bracket)
        options.bracket(FALSE);
    g_assert_cmpint(ok, ==, outcome->error == NULL);

    for (int i = 0; i < trial->count; i++) {
        assert_same(trial->inputs[i], trial->originals[i]);
        outcome->results[i] = g_strdup(gpubox_job_get_result(job, i));
        g_assert_true(ok || !outcome->results[i]);
    }
    if (ok) {
        const GpuboxReport *report = gpubox_job_get_report(job);
        outcome->backend = g_strdup(report->backend);
        outcome->warning = g_strdup(report->warning);
        outcome->tiles = report->tiles;
    }
    return outcome;
}

void outcome_free(Outcome *outcome)
{
    g_clear_error(&outcome->error);
    for (int i = 0; i < TRIAL_PICTURES; i++) {
        picture_free(outcome->outputs[i]);
        g_free(outcome->results[i]);
    }
    g_free(outcome->backend);
    g_free(outcome->warning);
    g_free(outcome);
}

void trial_assert_right(const Trial *trial, const Outcome *outcome, const char *backend)
{
    g_assert_no_error(outcome->error);
    if (backend)
        g_assert_cmpstr(outcome->backend, ==, backend);
    for (int i = 0; i < trial->count; i++) {
        if (trial->expected->outputs[i])
            assert_same(outcome->outputs[i], trial->expected->outputs[i]);
        g_assert_cmpstr(outcome->results[i], ==, trial->expected->results[i]);
    }
}

void trial_check(const Trial *trial, const char *backend)
{
    g_autoptr(Outcome) outcome = trial_run(trial, (TrialOptions){.backend = backend});
    trial_assert_right(trial, outcome, g_str_equal(backend, "auto") ? NULL : backend);
}

gboolean outcome_says_gpu_failed(const Outcome *outcome)
{
    return outcome->warning && strstr(outcome->warning, "the GPU failed");
}

/* ---- Children, and their stand-in ---- */

gboolean child_start(const char *format, ...)
{
    const pid_t child = fork();
    g_assert_cmpint(child, >=, 0);
    if (child == 0) {
        alarm(HUNG_SECONDS);
        return TRUE;
    }
    int status = -1;
    g_assert_cmpint(waitpid(child, &status, 0), ==, child);
    if (status != 0) {
        va_list arguments;
        va_start(arguments, format);
        g_autofree char *text = g_strdup_vprintf(format, arguments);
        va_end(arguments);
        g_error("%s: %s: wait status %d", g_test_get_path(), text, status);
    }
    return FALSE;
}

void child_finish(void)
{
#if STANDIN_ASAN
    __lsan_do_leak_check();
#endif
    _exit(0);
}

void child_keep_counters(void)
{
    *kept = machine_get_counters();
}

StandinCounters child_get_counters(void)
{
    return *kept;
}

/* Multiples of the golden ratio spread evenly, and fall in step with no period of the cases. */
gboolean case_is_wanted(int64_t index)
{
    const char *scale = g_getenv("GPUBOX_TEST_SCALE");
    const double place = (double)(index + g_str_hash(g_test_get_path())) * 0.6180339887;
    return !scale || fmod(place, 1) < g_ascii_strtod(scale, NULL);
}

void set_standin(const char *name, int64_t value)
{
    g_autofree char *variable = g_strconcat("GPUBOX_STANDIN_", name, NULL);
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, value);
    g_setenv(variable, text, TRUE);
}

void open_gate(void)
{
    gate_opener();
}

void assert_nothing_held(void)
{
    g_assert_cmpint(machine_get_counters().pushed_contexts, ==, 0);
    g_assert_cmpint(machine_get_counters().queued, ==, 0);
    gpubox_release_gpu();
    WAIT_FOR(counters.contexts == 0);
    const StandinCounters left = machine_get_counters();
    g_assert_cmpint(left.device_bytes, ==, 0);
    g_assert_cmpint(left.pinned_bytes, ==, 0);
    g_assert_cmpint(left.modules, ==, 0);
    g_assert_cmpint(left.streams, ==, 0);
    g_assert_cmpint(left.events, ==, 0);
    g_assert_cmpint(left.misuses, ==, 0);
}
