#include "base/hypot.h"
#include "filters/blur/streak.h"

enum {
    MAX_LENGTH = 4000,
    /* Points at which the line is sampled while it passes one pixel. */
    SUBSAMPLES = 256,
    /* Beyond this many sigmas, a trail's weights are below 2e-8 of its first. */
    TRAIL_SIGMAS = 6,
};

/* A tap with less than this share of the line would only cost time. */
static const double MIN_SHARE = 1e-8;

static const GpuboxParam length = {
    .name = "length",
    .label = N_("Length"),
    .help = N_("How far the picture moves."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = MAX_LENGTH,
    .slider_max = 300,
    .initial = 20,
};

static const GpuboxParam angle = {
    .name = "angle",
    .label = N_("Angle"),
    .help = N_("The direction of the motion, clockwise from the horizontal."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .min = -360,
    .max = 360,
    .slider_min = -180,
    .slider_max = 180,
};

static const GpuboxParam fade = {
    .name = "fade",
    .label = N_("Fade"),
    .help = N_("Above 0, the streak is a trail of whole pixels on one side, as in ImageMagick, and "
               "fades like a Gaussian of this sigma."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 1e6,
    .slider_max = 100,
    .tier = GPUBOX_TIER_ADVANCED,
};

static void append_tap(GArray *taps, double dx, double dy, double weight)
{
    const GpuboxTap tap = {(int16_t)dx, (int16_t)dy, (float)weight};
    g_array_append_val(taps, tap);
}

static double tent(double distance)
{
    return fmax(1 - fabs(distance), 0);
}

/* The weight that bilinear interpolation gives the pixel (u, v), summed along the line v = slope u
 * from u = -half to half. */
static double integrate(int u, int v, double slope, double half)
{
    const double from = fmax(u - 1, -half), width = (fmin(u + 1, half) - from) / SUBSAMPLES;
    double sum = 0;
    for (int i = 0; i < SUBSAMPLES; i++) {
        const double at = from + (i + 0.5) * width;
        sum += tent(at - u) * tent(slope * at - v);
    }
    return sum * width;
}

/* The exact mean along a line has no steps. u runs along the axis that the line is nearest to. */
static void append_line(GArray *taps, double pixels, double radians)
{
    const double dx = cos(radians), dy = sin(radians);
    const gboolean steep = fabs(dy) > fabs(dx);
    const double slope = steep ? dx / dy : dy / dx, half = pixels / 2 * fmax(fabs(dx), fabs(dy));
    for (int u = -(int)ceil(half); u <= (int)ceil(half); u++) {
        const int below = (int)floor(slope * u);
        for (int v = below - 1; v <= below + 2; v++) {
            const double share = integrate(u, v, slope, half) / (2 * half);
            if (share > MIN_SHARE)
                append_tap(taps, steep ? v : u, steep ? u : v, share);
        }
    }
}

/* At 30 degrees every other offset lies half way between two pixels, and the last bit decides. So
 * the direction takes the same roundings as in ImageMagick, where it is scaled by the count. */
static void append_trail(GArray *taps, int count, double radians, double sigma)
{
    const double dx = count * cos(radians), dy = count * sin(radians), scale = gpubox_hypot(dy, dx);
    for (int i = 0; i < count && i <= TRAIL_SIGMAS * sigma; i++)
        append_tap(taps, ceil(i * dx / scale - 0.5), ceil(i * dy / scale - 0.5),
                   exp(-0.5 * pow(i / sigma, 2)));
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error G_GNUC_UNUSED)
{
    const double pixels = gpubox_step_get(step, &length), sigma = gpubox_step_get(step, &fade);
    const double radians = G_PI * gpubox_step_get(step, &angle) / 180;
    g_autoptr(GArray) taps = g_array_new(FALSE, FALSE, sizeof(GpuboxTap));
    if (sigma > 0)
        append_trail(taps, (int)ceil(pixels), radians, sigma);
    else if (pixels > MIN_SHARE)
        append_line(taps, pixels, radians);
    if (taps->len < 2)
        return TRUE;

    const int first = gpubox_average_begin(plan, gpubox_light_decodes(plan, step));
    gpubox_streak_add(plan, step, taps);
    gpubox_average_end(plan, gpubox_light_decodes(plan, step), first);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_motion_blur = {
    .about = {.name = "motion-blur",
              .label = N_("Linear Motion Blur"),
              .summary = N_("Blur along a line, as a moving camera does"),
              .help = N_("Replaces each pixel with the mean along a line that is centred on it, "
                         "with colour weighted by alpha. The line is continuous, so a point of "
                         "light becomes an even streak. The time grows with the length."),
              .category = GPUBOX_CATEGORY_BLUR,
              .params = (const GpuboxParam *const[]){&length, &angle, &fade, &gpubox_param_edge,
                                                     &gpubox_param_light, NULL}},
    .emit = emit,
};
