/* What a job asks of a GPU's memory, in copies of its pictures. It asks before it loads a tile,
 * and is refused here, so the pictures need not exist and can be of any size. */
#include "trial.h"

typedef struct {
    const char *chain, *format;
    int width, height;
    double least, most;
} Case;

/* A job may take a look at the content first. */
static gboolean read_gray(void *data, const GpuboxRect *rect, void *pixels, ptrdiff_t stride,
                          GError **error G_GNUC_UNUSED)
{
    for (int64_t y = 0; y < rect->height; y++)
        memset((char *)pixels + y * stride, 0x3f, rect->width * gpubox_format_get_pixel_size(data));
    return TRUE;
}

static GpuboxFormat format_of(const Case *c)
{
    const GpuboxSample sample = g_str_has_suffix(c->format, "u8")    ? GPUBOX_SAMPLE_U8
                                : g_str_has_suffix(c->format, "u16") ? GPUBOX_SAMPLE_U16
                                                                     : GPUBOX_SAMPLE_F32;
    return format_make(c->width, c->height, sample,
                       g_str_has_prefix(c->format, "rgb") ? GPUBOX_MODEL_RGB : GPUBOX_MODEL_GRAY,
                       g_str_has_prefix(c->format, "rgba"));
}

static void test_copies(const void *data)
{
    const Case *c = data;
    GpuboxFormat format = format_of(c);
    const GpuboxImage image = {.format = format, .transfer = read_gray, .data = &format};
    const GpuboxImage images[] = {image, image};
    const size_t count = g_str_equal(c->chain, "demons") ? 2 : 1;
    IN_CHILD ("%s", c->chain) {
        set_standin("MEMORY", INT64_C(80) << 30);
        set_standin("AVAILABLE", 0);
        g_autoptr(GError) error = NULL;
        g_autoptr(GpuboxChain) chain = gpubox_chain_parse(c->chain, NULL);
        g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
        g_assert_true(gpubox_settings_set(settings, "backend", "cuda", NULL));
        g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, images, count, &error);
        g_assert_no_error(error);
        g_assert_false(gpubox_job_run(job, images, count, &error));
        g_assert_error(error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
        child_keep_counters();
    }
    const double copies = (double)child_get_counters().largest_request / c->width / c->height /
                          (double)(count * gpubox_format_get_pixel_size(&image.format));
    g_test_message("%s on %s: %.3f copies", c->chain, c->format, copies);
    g_assert_cmpfloat(copies, >, c->least);
    g_assert_cmpfloat(copies, <=, c->most);
}

/* Its columns' sums take turns in the scratch. */
static void test_box_in_bands(void)
{
    g_auto(Trial) trial = {
        .chain = "box 2000 radius-y=30", .count = 1, .channels = 1, .sample = GPUBOX_SAMPLE_U16};
    trial_prepare(&trial, 24, 1100);
    IN_CHILD ("a wide box") {
        trial_check(&trial, "cuda");
        assert_nothing_held();
    }
}

int main(int argc, char **argv)
{
    static const Case cases[] = {
        /* Whole planes, and tiles in what they leave. */
        {"canny", "rgb-u16", 6000, 4000, 0, 2},
        {"hough-lines", "rgb-u16", 6000, 4000, 1, 2},
        {"hough-lines output=none", "rgb-u16", 6000, 4000, 1, 2},
        {"hough-circles", "rgb-u16", 6000, 4000, 1, 2},
        {"hough-circles 15 max-radius=100 output=none", "rgb-u16", 6000, 4000, 1, 2},
        {"deskew", "rgb-u16", 6000, 4000, 1, 2},
        {"hough-lines", "rgb-u16", 19000, 12600, 1, 2},
        {"hough-circles", "rgb-u16", 19000, 12600, 1, 2},
        {"deskew", "rgba-f32", 6000, 4000, 1, 2},
        /* 27 bytes a pixel beside the two inputs and the output. */
        {"demons", "gray-u8", 3872, 2582, 1, (27 + 3) / 2.0},
        /* One tile, which is quickest, and its scratch. */
        {"box 32", "rgb-u16", 6000, 4000, 1.99, 2.2},
        {"box 128", "rgba-u8", 6000, 4000, 1.99, 2.3},
        {"median 50 plain=true", "rgba-u8", 6000, 4000, 1.99, 2.6},
        {"box 512", "rgb-u16", 6000, 4000, 1.99, 3.6},
        {"gaussian 50", "rgba-f32", 6000, 4000, 1.99, 2.1},
        /* Tiles so large that scratch counts. The first has planes for the colour of hidden pixels.
         */
        {"median 50", "rgba-u8", 6000, 4000, 0, 2},
        {"box 32", "rgb-u16", 12000, 8000, 0, 2},
        {"box 512", "rgb-u16", 19000, 12600, 0, 2},
        {"median 50", "rgb-u16", 19000, 12600, 0, 2},
    };
    trial_init(&argc, &argv);
    for (const Case *c = cases; c < cases + G_N_ELEMENTS(cases); c++) {
        g_autofree char *path =
            g_strdup_printf("/device-memory/%s/%s/%d", c->chain, c->format, c->width);
        g_test_add_data_func(g_strdelimit(path, " =", '-'), c, test_copies);
    }
    g_test_add_func("/device-memory/box-in-bands", test_box_in_bands);
    return g_test_run();
}
