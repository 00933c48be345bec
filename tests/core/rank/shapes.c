/* Morphology, and medians of discs and even rectangles, against a sort of each window. */
#include <math.h>
#include <stdlib.h>

#include "harness/check.h"

typedef struct {
    int dx, dy;
} Offset;

static int compare_doubles(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Every run must agree everywhere; random samples, and the corners, are sorted. */
static void check_rank(const char *words, const GArray *window, double percentile)
{
    enum { SORTED_VALUES = 400000, MIN_SAMPLES = 12 };
    g_autoptr(Picture) input = picture_new_small(window->len > 3000 ? 80 : 300, 90);
    const GpuboxFormat *format = &input->format;
    const Edge edge = edge_random();
    g_autofree char *chain = g_strdup_printf("%s plain=true edge=%s", words, edge_get_name(edge));
    g_autoptr(Run) run = check_parity(chain, input);
    g_autofree double *values = g_new(double, window->len);
    for (guint n = 0; n < CLAMP(SORTED_VALUES / window->len, MIN_SAMPLES, 3000); n++) {
        const int64_t x =
            n < 4 ? n % 2 * (format->width - 1) : random_int(0, (int)format->width - 1);
        const int64_t y =
            n < 4 ? n / 2 * (format->height - 1) : random_int(0, (int)format->height - 1);
        const int c = random_int(0, format->channels - 1);
        for (guint i = 0; i < window->len; i++) {
            const Offset offset = g_array_index(window, Offset, i);
            const int64_t u = edge_map(edge, x + offset.dx, format->width);
            const int64_t v = edge_map(edge, y + offset.dy, format->height);
            values[i] = u < format->width && v < format->height ? picture_get(input, u, v, c)
                                                                : edge_get_sample(edge, format, c);
        }
        qsort(values, window->len, sizeof *values, compare_doubles);
        const double expected = values[lround(percentile * (window->len - 1) / 100)];
        if (picture_get(run->output, x, y, c) != expected)
            run_assert_no_problem(run, g_strdup_printf("channel %d at (%d, %d) should be %.9g", c,
                                                       (int)x, (int)y, expected));
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared here */
#define WINDOW_WHERE(name, reach, condition)                                                       \
    g_autoptr(GArray) name = g_array_new(FALSE, FALSE, sizeof(Offset));                            \
    for (int dy = -(reach); dy <= (reach); dy++)                                                   \
        for (int dx = -(reach); dx <= (reach); dx++)                                               \
            if (condition)                                                                         \
    g_array_append_vals(name, &(Offset){dx, dy}, 1)
/* NOLINTEND(bugprone-macro-parentheses) */

static void test_named_shapes(void)
{
    static const char *const shapes[] = {"disc", "square", "diamond"};
    FOR_RANDOM_CASES (70) {
        const double radius = random_one_in(12) ? random_real(130, 200) : random_scale(0.5, 70);
        const int shape = random_int(0, 2), reach = (int)radius;
        const gboolean erodes = random_one_in(2);
        WINDOW_WHERE(window, reach,
                     shape == 0 ? dx * dx + dy * dy <= radius * radius
                                : shape == 1 || ABS(dx) + ABS(dy) <= reach);
        g_autofree char *chain = g_strdup_printf("%s %.17g shape=%s", erodes ? "erode" : "dilate",
                                                 radius, shapes[shape]);
        check_rank(chain, window, erodes ? 0 : 100);
    }
}

static void test_typed_shapes(void)
{
    FOR_RANDOM_CASES (40) {
        const int width = (int)random_scale(1, 90), height = (int)random_scale(1, 90);
        const int x = random_int(0, width - 1), y = random_int(0, height - 1);
        const int rarity = random_one_in(3) ? G_MAXINT / 2 : (int)random_scale(2, 60);
        const gboolean erodes = random_one_in(2);
        g_autoptr(GArray) window = g_array_new(FALSE, FALSE, sizeof(Offset));
        g_autoptr(GString) chain = g_string_new(NULL);
        g_string_printf(chain, "%s kernel=%dx%d+%d+%d:", erodes ? "erode" : "dilate", width, height,
                        x, y);
        for (int i = 0; i < width * height; i++) {
            const Offset offset = {(i % width - x) * (erodes ? 1 : -1),
                                   (i / width - y) * (erodes ? 1 : -1)};
            const gboolean is_set = i == 0 || !random_one_in(rarity);
            g_string_append_printf(chain, "%s%d", i ? "," : "", is_set);
            if (is_set || (erodes && i == y * width + x))
                g_array_append_val(window, offset);
        }
        check_rank(chain->str, window, erodes ? 0 : 100);
    }
}

static void test_round_median(void)
{
    FOR_RANDOM_CASES (36) {
        const int rx = random_one_in(12) ? 130 : (int)random_scale(1, 45);
        const int ry = random_one_in(3) ? random_int(1, 25) : rx;
        const double percentile = random_one_in(2) ? 50 : random_int(0, 100);
        WINDOW_WHERE(window, MAX(rx, ry),
                     (int64_t)dx * dx * ry * ry + (int64_t)dy * dy * rx * rx <=
                         (int64_t)rx * rx * ry * ry);
        g_autofree char *chain =
            g_strdup_printf("median %d radius-y=%d shape=disc percentile=%g", rx, ry, percentile);
        check_rank(chain, window, percentile);
    }
}

static void test_even_median(void)
{
    FOR_RANDOM_CASES (24) {
        const int width = (int)random_scale(1, 60), height = (int)random_scale(1, 60);
        WINDOW_WHERE(window, 30,
                     dx >= -(width / 2) && dx <= (width - 1) / 2 && dy >= -(height / 2) &&
                         dy <= (height - 1) / 2);
        g_autofree char *chain = g_strdup_printf("median size=%dx%d", width, height);
        check_rank(chain, window, 50);
    }
}

static void test_open_and_close(void)
{
    g_autoptr(Picture) row =
        picture_new_from(format_gray8(9, 1), (double[]){5, 5, 9, 5, 1, 5, 8, 8, 8});
    check_gives_values("open", row, (double[]){5, 5, 5, 5, 1, 5, 8, 8, 8});
    check_gives_values("close", row, (double[]){5, 5, 9, 5, 5, 5, 8, 8, 8});
    check_gives_values("dilate iterations=2", row, (double[]){9, 9, 9, 9, 9, 8, 8, 8, 8});
    check_gives("erode 0.9 close iterations=0", row, row);
    check_refuses("dilate kernel=1x1:0.5", row, "above 0.5");
    check_refuses("dilate 501", row, "out of range");
    check_refuses("median size=4x4 shape=disc", row, "odd");
}

/* A cut-out grows in its own colour, whatever lies hidden beside it. */
static void test_cut_out(void)
{
    const GpuboxFormat format = format_make(4, 1, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, TRUE);
    g_autoptr(Picture) input =
        picture_new_from(format, (double[]){40, 255, 200, 0, 250, 0, 250, 0});
    check_gives_values("dilate", input, (double[]){40, 255, 40, 255, 0, 0, 0, 0});
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/shapes/named", test_named_shapes);
    g_test_add_func("/shapes/typed", test_typed_shapes);
    g_test_add_func("/shapes/round-median", test_round_median);
    g_test_add_func("/shapes/even-median", test_even_median);
    g_test_add_func("/shapes/open-and-close", test_open_and_close);
    g_test_add_func("/shapes/cut-out", test_cut_out);
    return g_test_run();
}
