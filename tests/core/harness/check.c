#include "check.h"

#include <math.h>
#include <string.h>

void check_gives(const char *chain, const Picture *input, const Picture *expected)
{
    FOR_EACH_BACKEND (backend) {
        g_autoptr(Run) run = run_chain(chain, input, (RunOptions){.backend = backend});
        run_assert_bytes(run, expected);
    }
}

void check_gives_values(const char *chain, const Picture *input, const double *values)
{
    g_autoptr(Picture) expected = picture_new_from(input->format, values);
    check_gives(chain, input, expected);
}

static GpuboxRect pick_region(const GpuboxFormat *format)
{
    GpuboxRect region;
    region.width = random_int(1, (int)format->width);
    region.height = random_int(1, (int)format->height);
    region.x = random_int(0, (int)(format->width - region.width));
    region.y = random_int(0, (int)(format->height - region.height));
    return region;
}

static RunOptions pick_options(const char *chain, const Picture *input, const Picture *output,
                               const char *backend)
{
    RunOptions options = {.backend = backend};
    options.threads = random_int(1, 5);
    options.input = random_int(ACCESS_MEMORY, ACCESS_CONCURRENT_CALLBACK);
    options.output = random_int(ACCESS_MEMORY, ACCESS_CONCURRENT_CALLBACK);
    options.layout = layout_random();
    if (random_one_in(2))
        options.region = pick_region(&output->format);
    /* At the very least memory, tiles are nearly all halo and a run takes too long. */
    if (!random_one_in(3))
        options.memory =
            (size_t)((double)run_find_least_memory(chain, input, options) * random_scale(2, 8));
    return options;
}

static void check_run(const char *chain, const Picture *input, RunOptions options,
                      const Run *expected)
{
    g_autoptr(Run) run = run_try(chain, input, options);
    /* A later group of channels can need more than the first, which is all that was measured. */
    if (options.memory && g_error_matches(run->error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY) &&
        input->format.channels > 5) {
        options.memory *= 8;
        run_free(run);
        run = run_try(chain, input, options);
    }
    run_assert_no_problem(run, run->error ? run->error->message : NULL);
    if (g_strcmp0(run->result, expected->result) != 0)
        g_error("%s: found %s, not %s", run->description, run->result, expected->result);
    run_assert_bytes(run, expected->output);
}

Run *check_parity(const char *chain, const Picture *input)
{
    Run *plain =
        run_chain(chain, input, (RunOptions){.backend = "cpu", .isa = "baseline", .threads = 1});
    check_run(chain, input, (RunOptions){.backend = "cpu", .isa = "avx2"}, plain);
    check_run(chain, input, (RunOptions){.backend = "cpu", .isa = "avx512"}, plain);
    check_run(chain, input, pick_options(chain, input, plain->output, "cpu"), plain);
    if (machine_has_cuda()) {
        check_run(chain, input, (RunOptions){.backend = "cuda"}, plain);
        check_run(chain, input, pick_options(chain, input, plain->output, "cuda"), plain);
    }
    return plain;
}

void check_steps(const Step *steps, size_t count, const Picture *input)
{
    g_autoptr(GString) chain = g_string_new(NULL);
    g_autoptr(Reference) reference = reference_new(input);
    reference->only_filter = count == 1;
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(chain, "%s%s", i ? " " : "", steps[i].text);
        steps[i].apply(&steps[i], reference);
    }
    g_autoptr(Run) run = check_parity(chain->str, input);
    g_autofree char *difference = reference_find_difference(reference, run->output);
    run_assert_no_problem(run, difference);
}

void check_step(Step step, const Picture *input)
{
    check_steps(&step, 1, input);
}

Picture *picture_new_for_reach(double reach_x, double reach_y)
{
    enum { MAX_PIXELS = 20000, MAX_SIDE = 4500 };
    const gboolean wide = random_real(0, reach_x + reach_y + 2) < reach_x + 1;
    const double reach = wide ? reach_x : reach_y;

    double length = random_scale(1, 200);
    if (random_one_in(6))
        length = random_real(2000, MAX_SIDE);
    else if (random_one_in(2))
        length = fmin(random_real(1, 3) * (reach + 40), MAX_SIDE);
    const double breadth = random_scale(1, fmin(MAX_PIXELS / length, 200));
    return picture_new_random(
        format_random(lround(wide ? length : breadth), lround(wide ? breadth : length)));
}

Edge edge_random(void)
{
    return random_int(0, EDGE_COUNT - 1);
}

Picture *picture_new_small(int max_width, int max_height)
{
    const int width = random_int(1, max_width);
    return picture_new_random(format_random(width, random_int(1, max_height)));
}

void check_refuses(const char *chain, const Picture *input, const char *words)
{
    const GpuboxImage image = picture_as_image(input);
    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxChain) parsed = gpubox_chain_parse(chain, &error);
    g_autoptr(GpuboxJob) job = parsed ? gpubox_job_new(parsed, NULL, &image, 1, &error) : NULL;
    if (job || !strstr(error->message, words))
        g_error("%s: expected '%s', and got '%s'", chain, words, job ? "a job" : error->message);
}
