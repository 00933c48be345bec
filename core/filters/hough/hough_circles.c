#include "filters/edges/ridges.h"
#include "filters/hough/circles.h"
#include "filters/hough/drawing.h"
#include "filters/point/recolour.h"

/* A smaller circle has too few pixels to be told from a square. */
enum { MIN_RADIUS = 4, MAX_RADIUS = 1000000 };

static const GpuboxParam min_radius = {
    .name = "min-radius",
    .label = N_("Least radius"),
    .help = N_("The smallest circle to look for. When it is left out, it is a fiftieth of the "
               "picture's shorter side, or 4 pixels if there are only smaller ones."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = MIN_RADIUS,
    .max = MAX_RADIUS,
    .slider_min = MIN_RADIUS,
    .slider_max = 500,
    .initial = 7,
    .automatic = TRUE,
};

static const GpuboxParam max_radius = {
    .name = "max-radius",
    .label = N_("Greatest radius"),
    .help = N_("The largest circle to look for. When it is left out, it is the largest that fits."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = MIN_RADIUS,
    .max = MAX_RADIUS,
    .slider_min = MIN_RADIUS,
    .slider_max = 2000,
    .initial = 200,
    .automatic = TRUE,
};

static const GpuboxParam min_distance = {
    .name = "min-distance",
    .label = N_("Least distance"),
    .help =
        N_("How far apart centres must be; 0 allows concentric circles. When it is left out, no "
           "circle holds the centre of another of about its size."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 1e7,
    .slider_max = 500,
    .initial = 20,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam min_score = {
    .name = "min-score",
    .label = N_("Least score"),
    .help =
        N_("The share of a circle that must have an edge along it. Lower it to find circles that "
           "are partly hidden."),
    .type = GPUBOX_PARAM_REAL,
    .min = 0.2,
    .max = 1,
    .slider_min = 0.2,
    .slider_max = 1,
    .initial = 0.7,
};

static const GpuboxParam count = {
    .name = "count",
    .label = N_("Count"),
    .help = N_("The most circles to give; the best come first."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = GPUBOX_MAX_RECORDS,
    .slider_min = 1,
    .slider_max = 500,
    .initial = 50000,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam output = GPUBOX_PARAM_OUTPUT("circles", N_("Circles alone"));

/* Each level is smoothed by this many of its own pixels. */
static const double SIGMA = 1.0;
static const double STRONG_SHARE = 0.12;
static const double SIDE_PER_MIN_RADIUS = 50, SMALL_RADIUS = 4;

static gboolean read_radii(GpuboxPlan *plan, const GpuboxStep *step, GpuboxCircleAnalysis *s,
                           GError **error)
{
    const double side = MIN(s->listing.width, s->listing.height);
    const double given_max = gpubox_step_get_or(step, &max_radius, INFINITY);
    /* A small greatest radius says that the circles are small. */
    const double least =
        MAX(MIN(MAX(side / SIDE_PER_MIN_RADIUS, min_radius.initial), given_max / 2), MIN_RADIUS);
    s->usual_radius = gpubox_step_get_or(step, &min_radius, least);
    s->min_radius = gpubox_plan_choose(plan, step, &min_radius, MIN(least, SMALL_RADIUS));
    s->max_radius = gpubox_plan_choose(plan, step, &max_radius, MAX(side / 2, s->usual_radius));
    return s->usual_radius <= s->max_radius ||
           gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: %s must not be above %s"),
                       step->filter->about.name, min_radius.name, max_radius.name);
}

static void add_pyramid(GpuboxPlan *plan, int levels, GpuboxAnalysisPass *analysis)
{
    const GpuboxInk ink = gpubox_ink_begin(plan);
    const int picture = plan->current;
    analysis->inputs[0] =
        gpubox_ridges_add(plan, (GpuboxRidgeRequest){.sigma = SIGMA, .has_directions = TRUE});
    for (int level = 1; level < levels; level++) {
        /* The first half is made again for the second. Shared, it would be kept whole, and take 3
         * bytes for each pixel of an RGB picture. */
        if (level == 2) {
            plan->current = picture;
            gpubox_ridges_add_half(plan, FALSE, 0, SIGMA);
        }
        gpubox_ridges_add_half(plan, level > 1, level > 1 ? SIGMA : 0, SIGMA);
        analysis->inputs[level] = gpubox_ridges_add(
            plan, (GpuboxRidgeRequest){.is_weighted = TRUE, .has_directions = TRUE});
    }
    analysis->input_count = levels;
    gpubox_ink_return(plan, &ink);
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    GpuboxCircleAnalysis s = {.listing = gpubox_drawing_listing(plan, step, &count, &output),
                              .min_score = gpubox_step_get(step, &min_score),
                              .min_distance = gpubox_step_get_or(step, &min_distance, -1),
                              .search = gpubox_ridges_search(SIGMA, STRONG_SHARE)};
    if (!gpubox_ridges_begin(plan, step, error) || !read_radii(plan, step, &s, error))
        return FALSE;
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    /* The finest level that is searched takes most of the time. */
    const double fineness = MIN(pow(15 / s.usual_radius, 2), 1);
    GpuboxAnalysisPass pass = {.cpu_cost = (5 + 85 * fineness) / picture.channels,
                               .gpu_cost = 0.2 / picture.channels,
                               .run = gpubox_circles_analysis};
    gpubox_circles_claim(&s, &pass, &picture);
    add_pyramid(plan, s.levels, &pass);
    pass.settings = GPUBOX_KEEP(plan, s);

    if (s.listing.output == GPUBOX_OUTPUT_ACCUMULATOR) {
        const GpuboxCounts votes = gpubox_circles_votes(NULL, s.listing.width, s.listing.height);
        const size_t bytes = ((size_t)votes.width * votes.height + 1) * sizeof(uint32_t);
        gpubox_drawing_add_counts(plan, gpubox_plan_add_analysis(plan, &pass, bytes),
                                  s.listing.width, s.listing.height, 1);
    } else {
        const int data = gpubox_plan_add_analysis(plan, &pass, gpubox_listing_bytes(&s.listing));
        gpubox_drawing_add_strokes(plan, data, &s.listing);
    }
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_hough_circles = {
    .about = {.name = "hough-circles",
              .label = N_("Find Circles"),
              .category = GPUBOX_CATEGORY_FIND,
              .summary = N_("Find circles, and list or draw them"),
              .help =
                  N_("Lets each edge pixel vote for centres along its gradient, and fits a circle "
                     "at each winner. A circle's score is the share of it that has an edge, "
                     "whatever its radius. Each is listed with its centre, radius and score."),
              .flags = GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS | GPUBOX_FILTER_TRACES,
              .params =
                  (const GpuboxParam *const[]){&min_radius, &max_radius, &min_distance, &min_score,
                                               &count, &output, &gpubox_param_text_format,
                                               &gpubox_param_line_width, NULL}},
    .emit = emit,
};
