/* A job's life: bad pictures, lists, progress, cancellation and failing callbacks. */
#include "harness/check.h"

#include <math.h>

#define CHAIN "gaussian 1 box 1"

static GpuboxJob *make_job(const char *backend, const GpuboxImage *inputs, size_t count,
                           GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(CHAIN, NULL);
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_assert_true(gpubox_settings_set(settings, "backend", backend, NULL));
    return gpubox_job_new(chain, settings, inputs, count, error);
}

static Picture *make_input(void)
{
    random_start();
    return picture_new_noise(format_make(300, 200, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, FALSE));
}

static void assert_is_result(const Picture *input, const Picture *output)
{
    g_autoptr(Run) run = run_chain(CHAIN, input, (RunOptions){.backend = "cpu"});
    run_assert_bytes(run, output);
}

/* ---- Bad pictures ---- */

/* Breaks a good image in the given way, and names it; NULL after the last. */
static const char *spoil(GpuboxImage *image, int way)
{
    GpuboxFormat *format = &image->format;
#define WAY(change)                                                                                \
    if (way-- == 0)                                                                                \
    return (change), #change
    WAY(format->width = 0);
    WAY(format->height = -1);
    WAY(format->width = GPUBOX_MAX_SIDE + 1);
    WAY(format->height = INT64_MAX);
    WAY(format->channels = 0);
    WAY(format->channels = 2);
    WAY(format->alpha = TRUE);
    WAY((format->model = GPUBOX_MODEL_BANDS, format->channels = GPUBOX_MAX_CHANNELS + 1));
    WAY((format->model = GPUBOX_MODEL_BANDS, format->channels = 1, format->alpha = TRUE));
    WAY(format->sample = (GpuboxSample)3);
    WAY(format->model = (GpuboxModel)4);
    WAY((format->sample = GPUBOX_SAMPLE_F32, format->range = -1));
    WAY((format->sample = GPUBOX_SAMPLE_F32, format->range = NAN));
    WAY((format->sample = GPUBOX_SAMPLE_F32, format->range = INFINITY));
    WAY(image->pixels = NULL);
    WAY(image->pixels = (char *)image->pixels + 1);
    WAY(image->stride = format->width * 6 - 2);
    WAY(image->stride = -(format->width * 6 - 2));
    WAY(image->stride = format->width * 6 + 1);
    WAY(image->stride = PTRDIFF_MAX - 1);
    WAY(image->stride = PTRDIFF_MIN);
#undef WAY
    return NULL;
}

static void test_bad_inputs(void)
{
    g_autoptr(Picture) picture = make_input();
    for (int way = 0;; way++) {
        GpuboxImage input = picture_as_image(picture);
        const char *change = spoil(&input, way);
        if (!change)
            break;
        g_autoptr(GError) error = NULL;
        if (make_job("cpu", &input, 1, &error))
            g_error("an input with %s is accepted", change);
        g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
    }
    g_autoptr(GError) error = NULL;
    g_assert_null(make_job("cpu", NULL, 0, &error));
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
}

static void assert_outputs_refused(GpuboxJob *job, const GpuboxImage *outputs, size_t count,
                                   const char *what)
{
    g_autoptr(GError) error = NULL;
    if (gpubox_job_run(job, outputs, count, &error))
        g_error("an output with %s is accepted", what);
    g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
}

static void test_bad_outputs(void)
{
    g_autoptr(Picture) source = make_input();
    g_autoptr(Picture) target = picture_new(source->format);
    const GpuboxImage input = picture_as_image(source), good = picture_as_image(target);
    g_autoptr(GpuboxJob) job = make_job("cpu", &input, 1, NULL);

    GpuboxImage output = good;
    const char *change;
    for (int way = 0; (change = spoil(&output, way)); way++, output = good)
        assert_outputs_refused(job, &output, 1, change);
    output.format.height--;
    assert_outputs_refused(job, &output, 1, "another size");
    output = good;
    output.format.sample = GPUBOX_SAMPLE_U8;
    assert_outputs_refused(job, &output, 1, "another depth");
    assert_outputs_refused(job, &input, 1, "the input's pixels");
    assert_outputs_refused(job, &good, 0, "no pictures");

    g_assert_true(picture_is_blank_outside(target, (GpuboxRect){0}));
    g_assert_true(gpubox_job_run(job, &good, 1, NULL));
    assert_is_result(source, target);
}

static void test_outputs_that_overlap(void)
{
    g_autoptr(Picture) source = make_input();
    g_autoptr(Picture) target = picture_new(source->format);
    const GpuboxImage input = picture_as_image(source), output = picture_as_image(target);
    g_autoptr(GpuboxJob) job = make_job("cpu", (GpuboxImage[]){input, input}, 2, NULL);
    assert_outputs_refused(job, (GpuboxImage[]){output, output}, 2, "another's pixels");
    g_assert_true(picture_is_blank_outside(target, (GpuboxRect){0}));
}

static void test_preconditions(void)
{
    g_autoptr(Picture) picture = make_input();
    const GpuboxImage image = picture_as_image(picture);
    g_autoptr(GpuboxJob) job = make_job("cpu", &image, 1, NULL);
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    const GpuboxRect rect = {0, 0, 1, 1};
    size_t count = 0;
    ASSERT_PRECONDITION(gpubox_filter_find(NULL, NULL));
    ASSERT_PRECONDITION(gpubox_format_get_pixel_size(NULL));
    ASSERT_PRECONDITION(gpubox_settings_set(NULL, "threads", "1", NULL));
    ASSERT_PRECONDITION(gpubox_settings_set(settings, NULL, "1", NULL));
    ASSERT_PRECONDITION(gpubox_settings_set(settings, "threads", NULL, NULL));
    ASSERT_PRECONDITION((gpubox_settings_limit_threads(NULL, 1), FALSE));
    ASSERT_PRECONDITION(gpubox_job_new(NULL, NULL, &image, 1, NULL));
    ASSERT_PRECONDITION(make_job("cpu", NULL, 1, NULL));
    ASSERT_PRECONDITION(gpubox_job_get_output_format(NULL, 0));
    ASSERT_PRECONDITION(gpubox_job_set_region(NULL, 0, &rect, NULL));
    ASSERT_PRECONDITION(gpubox_job_set_region(job, 0, NULL, NULL));
    ASSERT_PRECONDITION(gpubox_job_set_mask(NULL, 0, &image, NULL));
    ASSERT_PRECONDITION(gpubox_job_set_mask(job, 0, NULL, NULL));
    ASSERT_PRECONDITION(gpubox_job_get_input_region(NULL, 0).width);
    ASSERT_PRECONDITION(gpubox_job_get_affected_region(job, 0, NULL).width);
    ASSERT_PRECONDITION((gpubox_job_set_progress(NULL, NULL, NULL), FALSE));
    ASSERT_PRECONDITION((gpubox_job_expect_more(NULL, 1), FALSE));
    ASSERT_PRECONDITION((gpubox_job_set_memo(NULL, NULL), FALSE));
    ASSERT_PRECONDITION((gpubox_job_keep_fields(NULL, TRUE), FALSE));
    ASSERT_PRECONDITION(gpubox_job_run(NULL, &image, 1, NULL));
    ASSERT_PRECONDITION(gpubox_job_run(job, NULL, 1, NULL));
    ASSERT_PRECONDITION(gpubox_job_get_result(NULL, 0));
    ASSERT_PRECONDITION(!isnan(gpubox_job_get_chosen(job, 0, NULL)));
    ASSERT_PRECONDITION(gpubox_job_get_shapes(NULL, 0, &count));
    ASSERT_PRECONDITION(gpubox_job_get_shapes(job, 0, NULL));
    ASSERT_PRECONDITION(gpubox_job_get_matrix(NULL, 0));
    ASSERT_PRECONDITION(gpubox_job_get_field(NULL, 0));
    ASSERT_PRECONDITION(gpubox_job_get_report(NULL));
    ASSERT_PRECONDITION(gpubox_job_describe_device(NULL));
}

static void test_bad_regions(void)
{
    static const GpuboxRect regions[] = {
        {-1, 0, 5, 5}, {0, -1, 5, 5},        {296, 0, 5, 5},       {0, 196, 5, 5},
        {9, 9, -5, 5}, {1, 0, INT64_MAX, 5}, {0, INT64_MAX, 5, 5},
    };
    g_autoptr(Picture) input = make_input();
    for (size_t i = 0; i < G_N_ELEMENTS(regions); i++) {
        g_autoptr(Run) run = run_try(CHAIN, input, (RunOptions){.region = regions[i]});
        g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
    }
}

/* ---- Good pictures ---- */

static void test_input_region(void)
{
    g_autoptr(Picture) picture = make_input();
    const GpuboxImage input = picture_as_image(picture);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse("box 3 radius-y=1 add 1 box 2", NULL);
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, NULL, &input, 1, NULL);
    g_assert_true(gpubox_job_set_region(job, 0, &(GpuboxRect){100, 1, 10, 20}, NULL));
    const GpuboxRect needed = gpubox_job_get_input_region(job, 0);
    /* It may hold more than the windows do, but not so much that a host's preview becomes slow. */
    g_assert_true(needed.x <= 95 && needed.x + needed.width >= 115 && needed.width <= 40);
    g_assert_true(needed.y == 0 && needed.height >= 24 && needed.height <= 48);
}

/* Changes a block of a black picture, and sees which pixels of the output change. */
static void check_affected_region(const char *text, GpuboxRect changed)
{
    enum { SIDE = 200, SLACK = 24 };
    g_autofree float *pixels = g_new0(float, (size_t)SIDE *SIDE),
                     *result = g_new(float, (size_t)SIDE *SIDE);
    for (int64_t i = 0; i < changed.width * changed.height; i++)
        pixels[(changed.y + i / changed.width) * SIDE + changed.x + i % changed.width] = 1;
    const GpuboxImage input = {.format = {SIDE, SIDE, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, 1},
                               .pixels = pixels};
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, NULL);
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, NULL, &input, 1, NULL);
    const GpuboxImage output = {.format = *gpubox_job_get_output_format(job, 0), .pixels = result};
    g_assert_true(gpubox_job_run(job, &output, 1, NULL));

    int64_t left = SIDE, top = SIDE, right = 0, bottom = 0;
    for (int64_t i = 0; i < output.format.width * output.format.height; i++) {
        const int64_t x = i % output.format.width, y = i / output.format.width;
        if (result[i] > 1e-6f) {
            left = MIN(left, x);
            top = MIN(top, y);
            right = MAX(right, x + 1);
            bottom = MAX(bottom, y + 1);
        }
    }
    const GpuboxRect affected = gpubox_job_get_affected_region(job, 0, &changed);
    g_assert_true(affected.x <= left && affected.x + affected.width >= right);
    g_assert_true(affected.y <= top && affected.y + affected.height >= bottom);
    /* A host renders all of it again after each stroke of a brush. */
    g_assert_cmpint(affected.width, <=, right - left + SLACK);
    g_assert_cmpint(affected.height, <=, bottom - top + SLACK);
}

static void test_affected_region(void)
{
    const char *const chains[] = {"add 0", "box 5 radius-y=1", "box 4 edge=wrap",
                                  "box 6 edge=mirror shrink 3 box 1 edge=wrap"};
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        check_affected_region(chains[i], (GpuboxRect){120, 70, 5, 9});
        check_affected_region(chains[i], (GpuboxRect){1, 197, 2, 3});
    }
}

static void test_most_channels(void)
{
    FOR_RANDOM_CASES (4) {
        GpuboxFormat format = format_random(23, 11);
        format.model = GPUBOX_MODEL_BANDS;
        format.channels = GPUBOX_MAX_CHANNELS;
        g_autoptr(Picture) input = picture_new_random(format);
        check_step(step_box(2, 1, edge_random(), FALSE), input);
        check_step(step_gaussian(1, 5, edge_random(), FALSE), input);
    }
}

/* The second run sees new pixels in the same buffers. */
static void test_list_run_twice(void)
{
    enum { COUNT = 4 };
    random_start();
    FOR_EACH_BACKEND (backend) {
        Picture *sources[COUNT], *targets[COUNT];
        GpuboxImage inputs[COUNT], outputs[COUNT];
        for (int i = 0; i < COUNT; i++) {
            sources[i] = picture_new_random(format_random(90 - 20 * i, 10 + 30 * i));
            targets[i] = picture_new(sources[i]->format);
            inputs[i] = picture_as_image(sources[i]);
            outputs[i] = picture_as_image(targets[i]);
        }
        g_autoptr(GpuboxJob) job = make_job(backend, inputs, COUNT, NULL);
        for (int round = 0; round < 2; round++) {
            g_assert_true(gpubox_job_run(job, outputs, COUNT, NULL));
            for (int i = 0; i < COUNT; i++) {
                assert_is_result(sources[i], targets[i]);
                g_assert_null(gpubox_job_get_result(job, i));
                picture_fill_channel(sources[i], 0, 1);
            }
        }
        for (int i = 0; i < COUNT; i++) {
            picture_free(sources[i]);
            picture_free(targets[i]);
        }
    }
}

/* ---- Callbacks ---- */

typedef struct {
    GThread *thread;
    int calls, cancelling_call;
    double fraction;
} Progress;

static gboolean on_progress(void *data, double fraction)
{
    Progress *progress = data;
    g_assert_true(g_thread_self() == progress->thread);
    g_assert_true(progress->fraction <= fraction && fraction <= 1);
    progress->fraction = fraction;
    return ++progress->calls != progress->cancelling_call;
}

static RunOptions make_tiled_options(const char *backend)
{
    return (RunOptions){.backend = backend, .threads = 3, .memory = 512 << 10};
}

static Run *run_with_progress(const char *backend, const Picture *input, Progress *progress)
{
    RunOptions options = make_tiled_options(backend);
    options.progress = on_progress;
    options.progress_data = progress;
    progress->thread = g_thread_self();
    return run_try(CHAIN, input, options);
}

static void test_progress(void)
{
    g_autoptr(Picture) input = make_input();
    FOR_EACH_BACKEND (backend) {
        Progress progress = {0};
        g_autoptr(Run) run = run_with_progress(backend, input, &progress);
        g_assert_no_error(run->error);
        g_assert_cmpfloat(progress.fraction, ==, 1);
        g_assert_cmpint(progress.calls, >, 1);
        assert_is_result(input, run->output);
    }
}

/* Cancels ever later, until a run ends first. */
static void test_cancellation(void)
{
    g_autoptr(Picture) input = make_input();
    FOR_EACH_BACKEND (backend) {
        for (int call = 1;; call += 1 + call / 4) {
            Progress progress = {.cancelling_call = call};
            g_autoptr(Run) run = run_with_progress(backend, input, &progress);
            if (progress.calls < call) {
                g_assert_no_error(run->error);
                g_assert_cmpint(call, >, 1);
                assert_is_result(input, run->output);
                break;
            }
            g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_CANCELLED);
            g_assert_cmpint(progress.calls, ==, call);
        }
    }
}

static void check_failing_callbacks(const Picture *input, const char *backend, Access access)
{
    for (int call = 1; call <= 3; call++) {
        for (int writing = 0; writing <= 1; writing++) {
            RunOptions options = make_tiled_options(backend);
            options.input = options.output = access;
            *(writing ? &options.failing_write : &options.failing_read) = call;
            g_autoptr(Run) run = run_try(CHAIN, input, options);
            g_assert_error(run->error, G_FILE_ERROR, G_FILE_ERROR_IO);
        }
    }
}

static void test_failing_callbacks(void)
{
    g_autoptr(Picture) input = make_input();
    FOR_EACH_BACKEND (backend) {
        check_failing_callbacks(input, backend, ACCESS_CALLBACK);
        check_failing_callbacks(input, backend, ACCESS_CONCURRENT_CALLBACK);
    }
    /* The host's failure is not the GPU's, so `auto` does not try again on the CPU. */
    g_setenv("GPUBOX_AUTO_PREFERS", "cuda", TRUE);
    check_failing_callbacks(input, "auto", ACCESS_CALLBACK);
    g_unsetenv("GPUBOX_AUTO_PREFERS");
}

/* The second job's picture lacks all beyond what its passes read, which only a memo can make up
 * for. */
static void test_memo(const void *chain)
{
    const GpuboxRect corner = {0, 0, 16, 16};
    random_start();
    g_autoptr(Picture) input = picture_new_noise(format_gray8(900, 40));
    g_autoptr(Run) whole = run_chain(chain, input, (RunOptions){.backend = "cpu"});
    FOR_EACH_BACKEND (backend) {
        g_autoptr(GpuboxMemo) memo = gpubox_memo_new();
        g_autoptr(Picture) source = picture_copy(input);
        for (int turn = 0; turn < 2; turn++) {
            g_autoptr(Picture) output = picture_new(input->format);
            const GpuboxImage from = picture_as_image(source), to = picture_as_image(output);
            g_autoptr(GpuboxJob) job = run_make_job(
                chain, &from, 1, &(RunOptions){.backend = backend, .region = corner}, NULL);
            gpubox_job_set_memo(job, memo);
            g_assert_true(gpubox_job_run(job, &to, 1, NULL));
            g_assert_null(picture_find_difference(output, whole->output, corner));
            g_assert_cmpstr(gpubox_job_get_result(job, 0), ==, whole->result);
            picture_blank_outside(
                source, (GpuboxRect){0, 0, g_str_equal(chain, "threshold") ? 1 : 300, 40});
        }
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/job/bad-inputs", test_bad_inputs);
    g_test_add_func("/job/bad-outputs", test_bad_outputs);
    g_test_add_func("/job/outputs-that-overlap", test_outputs_that_overlap);
    g_test_add_func("/job/preconditions", test_preconditions);
    g_test_add_func("/job/bad-regions", test_bad_regions);
    g_test_add_func("/job/input-region", test_input_region);
    g_test_add_func("/job/affected-region", test_affected_region);
    g_test_add_func("/job/most-channels", test_most_channels);
    g_test_add_func("/job/list-run-twice", test_list_run_twice);
    g_test_add_func("/job/progress", test_progress);
    g_test_add_func("/job/cancellation", test_cancellation);
    g_test_add_func("/job/failing-callbacks", test_failing_callbacks);
    g_test_add_data_func("/job/memo/denoise", "denoise quality=fast", test_memo);
    g_test_add_data_func("/job/memo/deconvolve", "deconvolve 1 iterations=2", test_memo);
    g_test_add_data_func("/job/memo/threshold", "threshold", test_memo);
    return g_test_run();
}
