/* guided against He, Sun and Tang's definition, in doubles. */
#include <math.h>

#include "harness/check.h"

typedef struct {
    const Picture *picture;
    int radius;
    double range;
    Edge edge;
} Guided;

static double sample_at(const Guided *g, int64_t x, int64_t y, int channel)
{
    const GpuboxFormat *format = &g->picture->format;
    const int64_t u = edge_map(g->edge, x, format->width), v = edge_map(g->edge, y, format->height);
    return u < format->width && v < format->height ? picture_get(g->picture, u, v, channel)
                                                   : edge_get_sample(g->edge, format, channel);
}

/* What the line that is fitted to the window round (x, y) makes of `value`. */
static double fit(const Guided *g, int64_t x, int64_t y, int channel, double value)
{
    const GpuboxFormat *format = &g->picture->format;
    double total = 0, sum = 0, squares = 0;
    for (int dy = -g->radius; dy <= g->radius; dy++) {
        for (int dx = -g->radius; dx <= g->radius; dx++) {
            const double weight =
                format->alpha ? sample_at(g, x + dx, y + dy, format->channels - 1) : 1;
            const double difference = sample_at(g, x + dx, y + dy, channel) - value;
            total += weight;
            sum += weight * difference;
            squares += weight * difference * difference;
        }
    }
    const double epsilon = pow(g->range * format_get_range(format) / 255, 2), mean = sum / total;
    return total > 0 ? value + mean * epsilon / (squares / total - mean * mean + epsilon) : value;
}

static void check_guided(const Guided *g, int samples, double tolerance)
{
    const GpuboxFormat *format = &g->picture->format;
    g_autofree char *chain =
        g_strdup_printf("guided %d range=%g edge=%s", g->radius, g->range, edge_get_name(g->edge));
    g_autoptr(Run) run = check_parity(chain, g->picture);
    for (int n = 0; n < samples; n++) {
        const int x = random_int(0, (int)format->width - 1),
                  y = random_int(0, (int)format->height - 1);
        const int c = random_int(0, format->channels - 1), side = 2 * g->radius + 1;
        const double own = picture_get(g->picture, x, y, c);
        double mean = 0;
        for (int i = 0; i < side * side; i++)
            mean +=
                fit(g, x - g->radius + i % side, y - g->radius + i / side, c, own) / (side * side);
        g_assert_cmpfloat_with_epsilon(
            picture_get(run->output, x, y, c), format_is_alpha(format, c) ? own : mean,
            tolerance * format_get_range(format) + (format->sample == GPUBOX_SAMPLE_F32 ? 0 : 0.5));
    }
}

static void test_exact(void)
{
    FOR_RANDOM_CASES (30) {
        g_autoptr(Picture) input = picture_new_small(140, 50);
        check_guided(&(Guided){input, random_int(1, 8), random_int(3, 80), edge_random()}, 10,
                     FLOAT_TOLERANCE);
    }
}

/* On the coarser grid, it stays within two levels. */
static void test_wide(void)
{
    FOR_RANDOM_CASES (4) {
        g_autoptr(Picture) input = picture_new(format_gray8(120, 90));
        FOR_EACH_SAMPLE (input->format, x, y, c)
            picture_set(input, x, y, c, (x > 50 + y / 4 ? 180 : 60) + random_int(-10, 10));
        check_guided(&(Guided){input, random_int(9, 18), 20, edge_random()}, 6, 2.0 / 255);
    }
}

static void test_same_bytes_at_any_radius(void)
{
    FOR_RANDOM_CASES (16) {
        g_autoptr(Picture) input = picture_new_small(600, 60);
        g_autofree char *chain =
            g_strdup_printf("guided %d edge=%s light=linear", (int)random_scale(9, 150),
                            edge_get_name(edge_random()));
        run_free(check_parity(chain, input));
    }
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/guided/exact", test_exact);
    g_test_add_func("/guided/wide", test_wide);
    g_test_add_func("/guided/same-bytes-at-any-radius", test_same_bytes_at_any_radius);
    return g_test_run();
}
