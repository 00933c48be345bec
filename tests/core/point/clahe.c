/* clahe against Zuiderveld's method in doubles. The benchmark compares it with OpenCV. */
#include <math.h>

#include "harness/check.h"

enum { LEVELS = 256 };

typedef struct {
    const Picture *picture;
    int tiles[2];
    double clip;
} Equalizer;

static double find_curve(const Equalizer *e, int64_t column, int64_t row, int level)
{
    const int64_t width = e->picture->format.width, height = e->picture->format.height;
    double counts[LEVELS] = {0}, total = 0, excess = 0, below = 0;
    for (int64_t y = row * height / e->tiles[1]; y < (row + 1) * height / e->tiles[1]; y++) {
        for (int64_t x = column * width / e->tiles[0]; x < (column + 1) * width / e->tiles[0];
             x++) {
            counts[(int)picture_get(e->picture, x, y, 0)]++;
            total++;
        }
    }
    for (int i = 0; i < LEVELS; i++) {
        const double kept = MIN(counts[i], e->clip * total / LEVELS);
        excess += counts[i] - kept;
        below += i <= level ? kept : 0;
    }
    return 255 * (below + excess * (level + 1) / LEVELS) / total;
}

static double equalize(const Equalizer *e, int x, int y)
{
    const GpuboxFormat *format = &e->picture->format;
    const double u =
        CLAMP((x + 0.5) * e->tiles[0] / (double)format->width - 0.5, 0, e->tiles[0] - 1);
    const double v =
        CLAMP((y + 0.5) * e->tiles[1] / (double)format->height - 0.5, 0, e->tiles[1] - 1);
    double sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int column = (int)u + corner % 2, row = (int)v + corner / 2;
        const double weight = (1 - fabs(u - column)) * (1 - fabs(v - row));
        if (weight > 0)
            sum += weight * find_curve(e, column, row, (int)picture_get(e->picture, x, y, 0));
    }
    return sum;
}

static void test_gray(void)
{
    FOR_RANDOM_CASES (20) {
        const int width = random_int(9, 600), height = random_int(9, 120);
        g_autoptr(Picture) input = picture_new_random(format_gray8(width, height));
        const Equalizer e = {input, {random_int(1, 9), random_int(1, 9)}, random_scale(0.5, 40)};
        g_autofree char *chain =
            g_strdup_printf("clahe %.17g tiles=%d tiles-y=%d", e.clip, e.tiles[0], e.tiles[1]);
        g_autoptr(Run) run = check_parity(chain, input);
        for (int n = 0; n < 60; n++) {
            const int x = random_int(0, width - 1), y = random_int(0, height - 1);
            g_assert_cmpfloat_with_epsilon(picture_get(run->output, x, y, 0), equalize(&e, x, y),
                                           0.51);
        }
    }
}

static void test_any_format(void)
{
    FOR_RANDOM_CASES (40) {
        g_autoptr(Picture) input = picture_new_small(300, 100);
        g_autofree char *chain =
            g_strdup_printf("clahe 3 tiles=%d bins=%d", random_int(1, 40), random_int(2, 256));
        if (input->format.channels > 5)
            check_refuses(chain, input, "at most 5 channels");
        else
            run_free(check_parity(chain, input));
    }
}

/* A dull ramp of one hue gains contrast, keeps the hue, and has no steps at 16 bits. */
static void test_deep_colour(void)
{
    const GpuboxFormat format = format_make(2000, 4, GPUBOX_SAMPLE_U16, GPUBOX_MODEL_RGB, FALSE);
    g_autoptr(Picture) input = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c)
        picture_set(input, x, y, c, (double)(38000 + 4 * x - 3000L * c));
    g_autoptr(Run) run = run_chain("clahe 3 tiles=1", input, (RunOptions){0});
    for (int x = 100; x < 1900; x++) {
        const double red = picture_get(run->output, x, 0, 0);
        g_assert_cmpfloat_with_epsilon(red - picture_get(run->output, x, 0, 2), 6000, 1.5);
        g_assert_cmpfloat_with_epsilon(red - picture_get(run->output, x - 1, 0, 0), 4 * 3.6, 1.5);
    }
}

static void test_limit(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(2000, 2000));
    check_refuses("clahe size=2x2", input, "tiles");
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/clahe/gray", test_gray);
    g_test_add_func("/clahe/any-format", test_any_format);
    g_test_add_func("/clahe/deep-colour", test_deep_colour);
    g_test_add_func("/clahe/limit", test_limit);
    return g_test_run();
}
