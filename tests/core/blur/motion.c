/* motion-blur, zoom-blur and spin-blur against the mean along each pixel's path, in doubles. */
#include <math.h>

#include "harness/check.h"

typedef struct {
    double x, y;
} Point;

typedef struct Motion Motion;
struct Motion {
    Step step; /* x is the length, the amount or the angle; y is a line's angle */
    Point centre;
    /* Where `from` is when the share t of the exposure has passed. */
    Point (*move)(const Motion *motion, Point from, double t);
    int points;
    double tolerance;
};

static Point move_along_line(const Motion *motion, Point from, double t)
{
    const double distance = (t - 0.5) * motion->step.x, angle = motion->step.y * G_PI / 180;
    return (Point){from.x + distance * cos(angle), from.y + distance * sin(angle)};
}

static Point move_inwards(const Motion *motion, Point from, double t)
{
    const double scale = pow(1 + motion->step.x / 100, -t);
    const Point centre = motion->centre;
    return (Point){centre.x + (from.x - centre.x) * scale, centre.y + (from.y - centre.y) * scale};
}

static Point move_round(const Motion *motion, Point from, double t)
{
    const double angle = (t - 0.5) * motion->step.x * G_PI / 180;
    const double u = from.x - motion->centre.x, v = from.y - motion->centre.y;
    return (Point){motion->centre.x + u * cos(angle) - v * sin(angle),
                   motion->centre.y + u * sin(angle) + v * cos(angle)};
}

/* `weighted` has a last row and column for the edge's colour. */
static void add_bilinear(const GpuboxFormat *format, const double *weighted, Edge edge, Point at,
                         double *sums)
{
    for (int corner = 0; corner < 4; corner++) {
        const double x = floor(at.x) + (corner & 1), y = floor(at.y) + (corner >> 1);
        const double *pixel =
            weighted + (edge_map(edge, (int64_t)y, format->height) * (format->width + 1) +
                        edge_map(edge, (int64_t)x, format->width)) *
                           format->channels;
        for (int c = 0; c < format->channels; c++)
            sums[c] += (1 - fabs(at.x - x)) * (1 - fabs(at.y - y)) * pixel[c];
    }
}

static void apply_motion(const Motion *motion, Reference *reference)
{
    const GpuboxFormat format = reference->format;
    reference->weighted = format.alpha;
    reference->decoded = motion->step.linear && !format.linear;
    reference->tolerance += motion->tolerance;

    const int64_t pitch = format.width + 1, count = pitch * (format.height + 1);
    g_autofree double *weighted = g_new(double, count *format.channels);
    for (int64_t i = 0; i < count; i++) {
        const gboolean inside = i % pitch < format.width && i / pitch < format.height;
        double *pixel = weighted + i * format.channels;
        for (int c = 0; c < format.channels; c++)
            pixel[c] = inside ? reference_at(reference, i % pitch, i / pitch)[c]
                              : edge_get_sample(motion->step.edge, &format, c);
        reference_weigh(reference, pixel);
    }
    for (int64_t y = 0; y < format.height; y++) {
        for (int64_t x = 0; x < format.width; x++) {
            double sums[GPUBOX_MAX_CHANNELS] = {0}, *out = reference_at(reference, x, y);
            for (int i = 0; i < motion->points; i++) {
                const Point at =
                    motion->move(motion, (Point){(double)x, (double)y}, (i + 0.5) / motion->points);
                add_bilinear(&format, weighted, motion->step.edge, at, sums);
            }
            for (int c = 0; c < format.channels; c++)
                out[c] = sums[c] / motion->points;
            reference_unweigh(reference, out);
        }
    }
}

static void check_motion(const Motion *motion, const char *filter, const Picture *input)
{
    g_autofree char *chain =
        g_strdup_printf("%s edge=%s light=%s", filter, edge_get_name(motion->step.edge),
                        motion->step.linear ? "linear" : "encoded");
    g_autoptr(Reference) reference = reference_new(input);
    apply_motion(motion, reference);
    g_autoptr(Run) run = check_parity(chain, input);
    g_autofree char *difference = reference_find_difference(reference, run->output);
    run_assert_no_problem(run, difference);
}

static GpuboxFormat pick_format(int max_side)
{
    const int width = random_int(1, max_side);
    return format_random(width, random_int(1, max_side));
}

static void test_line(void)
{
    FOR_RANDOM_CASES (30) {
        /* The reference's own steps miss the kinks of the interpolation by up to 2e-4. */
        Motion motion = {.move = move_along_line, .tolerance = 2e-4 + FLOAT_TOLERANCE};
        motion.step.x = random_scale(0.2, 90);
        motion.step.y = random_one_in(3) ? 45 * random_int(-8, 8) : random_real(-360, 360);
        motion.step.edge = edge_random();
        motion.step.linear = random_one_in(3);
        motion.points = (int)(40 * (motion.step.x + 2));
        g_autoptr(Picture) input = picture_new_random(pick_format(motion.step.x < 8 ? 40 : 12));
        g_autofree char *filter =
            g_strdup_printf("motion-blur %.17g angle=%.17g", motion.step.x, motion.step.y);
        check_motion(&motion, filter, input);
    }
}

/* Waves that the mirror continues smoothly. */
static Picture *make_waves(GpuboxFormat format, double period)
{
    Picture *picture = picture_new(format);
    const double across = ceil(2 * (double)format.width / period - 0.5) / (double)format.width;
    const double down = ceil(2 * (double)format.height / period - 0.5) / (double)format.height;
    FOR_EACH_SAMPLE (format, x, y, c) {
        const double u = cos(G_PI * across * ((double)x + 0.5));
        const double v = cos(G_PI * down * ((double)y + 0.5));
        const double wave = c % 3 == 0 ? u : c % 3 == 1 ? v : -u;
        picture_set(picture, x, y, c,
                    format_get_range(&format) *
                        (format_is_alpha(&format, c) ? 0.9 + 0.1 * v : 0.5 + 0.4 * wave));
    }
    return picture;
}

/* Two further passes interpolate twice more. Each misses a wave of amplitude 0.4 and period 40 by
 * up to 0.4 * (2 pi / 40)^2 / 8, and alpha's wave adds half as much. */
static void test_zoom_and_spin(void)
{
    FOR_RANDOM_CASES (24) {
        const gboolean zoom = random_one_in(2);
        Motion motion = {.move = zoom ? move_inwards : move_round, .tolerance = 0.004};
        motion.step.x = random_one_in(4) ? 360 : random_scale(0.5, 360);
        motion.step.edge = EDGE_MIRROR;
        const GpuboxFormat format = pick_format(50);
        const Point share = {random_real(-100, 200), random_real(-20, 120)};
        motion.centre = (Point){share.x / 100 * (double)format.width - 0.5,
                                share.y / 100 * (double)format.height - 0.5};
        motion.points = 20 + (int)motion.step.x;
        g_autoptr(Picture) input = make_waves(format, 40);
        g_autofree char *filter =
            g_strdup_printf("%s %.17g x=%.17g y=%.17g", zoom ? "zoom-blur" : "spin-blur",
                            motion.step.x, share.x, share.y);
        check_motion(&motion, filter, input);
    }
}

/* A short spin is one pass, whose few copies miss the mean of noise by a little. */
static void test_spin_edges(void)
{
    FOR_RANDOM_CASES (12) {
        Motion motion = {.move = move_round, .points = 50, .tolerance = 0.03};
        motion.step = (Step){.x = 10, .edge = edge_random(), .linear = random_one_in(3)};
        g_autoptr(Picture) input = picture_new_random(pick_format(40));
        motion.centre =
            (Point){(double)(input->format.width - 1) / 2, (double)(input->format.height - 1) / 2};
        check_motion(&motion, "spin-blur 10", input);
    }
}

static void test_same_bytes_in_tiles(void)
{
    static const char *const chains[] = {
        "motion-blur 300 angle=100 edge=wrap",
        "motion-blur 41 angle=30 fade=9 edge=mirror",
        "zoom-blur 60 x=-10 edge=white",
        "spin-blur 200 edge=transparent",
        "spin-blur 30 motion-blur 9 angle=45 edge=wrap",
    };
    random_start();
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        g_autoptr(Picture) input = picture_new_random(format_random(230, 70));
        run_free(check_parity(chains[i], input));
    }
}

/* A host's view of a large picture must not cost the whole of it. */
static void test_regions(void)
{
    static const char *const chains[] = {"zoom-blur 5", "spin-blur 4 light=linear edge=mirror",
                                         "box 2 zoom-blur 3 x=10 edge=wrap spin-blur 2 edge=white"};
    random_start();
    g_autoptr(Picture) input =
        picture_new_noise(format_make(400, 300, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_RGB, TRUE));
    const GpuboxImage image = picture_as_image(input);
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        const RunOptions middle = {.region = {170, 131, 43, 30}};
        g_autoptr(GpuboxJob) job = run_make_job(chains[i], &image, 1, &middle, NULL);
        const GpuboxRect needed = gpubox_job_get_input_region(job, 0);
        g_assert_cmpint(needed.width * needed.height, <, 400 * 300 / 8);

        g_autoptr(Run) whole = run_chain(chains[i], input, (RunOptions){.backend = "cpu"});
        FOR_EACH_BACKEND (backend) {
            for (int k = 0; k < 8; k++) {
                const RunOptions part = {.backend = backend,
                                         .input = k % 2 ? ACCESS_CALLBACK : ACCESS_MEMORY,
                                         .region = {k < 2 ? 360 * k : random_int(0, 360),
                                                    k < 2 ? 270 * k : random_int(0, 270), 40, 30}};
                g_autoptr(Run) run = run_chain(chains[i], input, part);
                run_assert_bytes(run, whole->output);
            }
        }
    }
}

static void test_flat_and_hidden(void)
{
    static const char *const chains[] = {"motion-blur 33 angle=21", "motion-blur 9 fade=3",
                                         "zoom-blur 50", "spin-blur 100"};
    const GpuboxFormat format = format_make(40, 30, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_RGB, TRUE);
    g_autoptr(Picture) flat = picture_new(format);
    g_autoptr(Picture) cut_out = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c) {
        picture_set(flat, x, y, c, c == 3 ? 1 : 0.1 + c);
        picture_set(cut_out, x, y, c, x < 15 ? c == 0 || c == 3 : c == 1);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(chains); i++) {
        check_gives(chains[i], flat, flat);
        g_autoptr(Run) run = check_parity(chains[i], cut_out);
        FOR_EACH_SAMPLE (format, x, y, c)
            g_assert_true(c != 1 || picture_get(run->output, x, y, c) == 0);
    }
}

static void test_trail(void)
{
    g_autoptr(Picture) input = picture_new_from(format_gray8(5, 1), (double[]){0, 0, 0, 200, 0});
    /* The weights are 1, exp(-1/2) and exp(-2), over their sum. */
    check_gives_values("motion-blur 3 fade=1", input, (double[]){0, 16, 70, 115, 0});
    check_gives_values("motion-blur 3 fade=1 angle=180", input, (double[]){0, 0, 0, 115, 70});
    check_gives("motion-blur 0 zoom-blur 0 spin-blur 0", input, input);
}

/* The light in each column of a star's streak, which runs along the picture. Ghosts make it ripple.
 */
static void check_even_streak(const char *chain, int star, int from, int to)
{
    const GpuboxFormat format = format_make(1200, 31, GPUBOX_SAMPLE_F32, GPUBOX_MODEL_GRAY, FALSE);
    g_autoptr(Picture) input = picture_new(format);
    FOR_EACH_SAMPLE (format, x, y, c)
        picture_set(input, x, y, c,
                    exp(-(pow((double)(x - star), 2) + pow((double)y - 15, 2)) / 2));
    g_autoptr(Run) run = run_chain(chain, input, (RunOptions){.backend = "cpu"});
    double last = 0;
    for (int x = from; x <= to; x++) {
        double light = 0;
        for (int y = 0; y < format.height; y++)
            light += picture_get(run->output, x, y, 0);
        if (x > from)
            g_assert_cmpfloat_with_epsilon(light / last, 1, 0.05);
        last = light;
    }
}

static void test_no_ghosts(void)
{
    check_even_streak("motion-blur 500 angle=2", 600, 360, 840);
    check_even_streak("zoom-blur 10 x=0", 1000, 1005, 1095);
    check_even_streak("zoom-blur 100 x=0", 550, 555, 1095);
}

static void test_path_too_long(void)
{
    g_autoptr(Picture) input = picture_new(format_gray8(30001, 1));
    g_autoptr(Run) run = run_try("spin-blur 360", input, (RunOptions){0});
    g_assert_error(run->error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE);
    g_assert_cmpstr(run->error->message, ==,
                    "spin-blur: a corner of this picture would move by 94248 pixels, and the most "
                    "is 65536");
}

int main(int argc, char **argv)
{
    machine_init(&argc, &argv);
    g_test_add_func("/motion/line", test_line);
    g_test_add_func("/motion/trail", test_trail);
    g_test_add_func("/motion/zoom-and-spin", test_zoom_and_spin);
    g_test_add_func("/motion/regions", test_regions);
    g_test_add_func("/motion/spin-edges", test_spin_edges);
    g_test_add_func("/motion/same-bytes-in-tiles", test_same_bytes_in_tiles);
    g_test_add_func("/motion/flat-and-hidden", test_flat_and_hidden);
    g_test_add_func("/motion/no-ghosts", test_no_ghosts);
    g_test_add_func("/motion/path-too-long", test_path_too_long);
    return g_test_run();
}
