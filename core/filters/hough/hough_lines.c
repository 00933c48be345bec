#include "base/hypot.h"
#include "filters/edges/ridges.h"
#include "filters/hough/drawing.h"
#include "filters/hough/lines.h"

static const GpuboxParam threshold = {
    .name = "threshold",
    .label = N_("Threshold"),
    .help =
        N_("The fewest edge pixels that make a line. When it is left out, a line must stand out "
           "from the clutter around it."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = 1e7,
    .slider_min = 1,
    .slider_max = 1000,
    .initial = 100,
    .automatic = TRUE,
};

static const GpuboxParam count = {
    .name = "count",
    .label = N_("Count"),
    .help = N_("The most lines to give; the strongest come first."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = GPUBOX_MAX_RECORDS,
    .slider_min = 1,
    .slider_max = 500,
    .initial = GPUBOX_MAX_RECORDS,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam rho_step = {
    .name = "rho-step",
    .label = N_("Distance step"),
    .help = N_("How finely the accumulator divides distances."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 0.1,
    .max = 20,
    .slider_min = 0.5,
    .slider_max = 5,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam theta_step = {
    .name = "theta-step",
    .label = N_("Angle step"),
    .help = N_("How finely the accumulator divides angles. When it is left out, it is 1 degree, or "
               "less to refine the long lines of a large picture."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .min = 0.01,
    .max = 90,
    .slider_min = 0.1,
    .slider_max = 5,
    .initial = 1,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam refine = {
    .name = "refine",
    .label = N_("Refine"),
    .help =
        N_("Fits each line to its edge pixels and merges duplicates. Otherwise the lines are the "
           "accumulator's peaks as they are."),
    .type = GPUBOX_PARAM_BOOL,
    .max = 1,
    .initial = 1,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam segments = {
    .name = "segments",
    .label = N_("Segments"),
    .help = N_("Gives the stretches that have edges, instead of lines across the whole picture."),
    .type = GPUBOX_PARAM_BOOL,
    .max = 1,
};

static const GpuboxParam output = GPUBOX_PARAM_OUTPUT("lines", N_("Lines alone"));

static const GpuboxParam min_length = {
    .name = "min-length",
    .label = N_("Least length"),
    .help = N_("The shortest segment to give."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .min = 2,
    .max = 1e7,
    .slider_min = 2,
    .slider_max = 1000,
    .initial = 40,
    .automatic = TRUE,
    .needs = "segments=true",
};

static const GpuboxParam max_gap = {
    .name = "max-gap",
    .label = N_("Longest gap"),
    .help = N_("The longest gap that a segment goes on across."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 1e7,
    .slider_max = 100,
    .initial = 8,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
    .needs = "segments=true",
};

static const GpuboxParam min_distance = {
    .name = "min-distance",
    .label = N_("Least distance"),
    .help =
        N_("Parallel lines that are closer than this, such as the two edges of a stroke, become "
           "one line between them. When it is left out, only the edges of one stroke do."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PIXELS,
    .max = 1e7,
    .slider_max = 100,
    .initial = 8,
    .automatic = TRUE,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam edges = {
    .name = "edges",
    .label = N_("Edge pixels"),
    .help = N_("Whether the pixels that are not black are the edges, or edges are to be found. "
               "Automatically, a picture in pure black and white gives the outline of its rarer "
               "colour, and any other has its edges found."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_EDGES_AUTO] = {"auto", N_("Automatic")},
                                      [GPUBOX_EDGES_GIVEN] = {"given", N_("Given")},
                                      [GPUBOX_EDGES_FIND] = {"find", N_("Find them")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam min_theta = {
    .name = "min-theta",
    .label = N_("Least angle"),
    .help = N_("Where the angles that are searched begin. Upright lines have 0 and level ones 90, "
               "so -5 to 5 finds the nearly upright."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .min = -180,
    .max = 180,
    .slider_min = -90,
    .slider_max = 180,
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam max_theta = {
    .name = "max-theta",
    .label = N_("Greatest angle"),
    .help = N_("Where the angles that are searched end."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_DEGREES,
    .min = -180,
    .max = 180,
    .slider_min = -90,
    .slider_max = 180,
    .initial = 180,
    .tier = GPUBOX_TIER_ADVANCED,
};

/* Thin, faint rules matter here, and clutter is sorted out later, so this is keener than canny. */
static const double SIGMA = 1.2, STRONG_SHARE = 0.065;

/* A line between two angles spreads over step * length / 2 cells. Up to a diagonal of this many
 * pixels, whole degrees keep that small; a finer step than the second costs more than it finds. */
static const double WHOLE_DEGREE_DIAGONAL = 1200, FINEST_STEP = 0.25;

static double choose_step(double diagonal)
{
    double step = theta_step.initial;
    while (step > FINEST_STEP && step * diagonal > WHOLE_DEGREE_DIAGONAL)
        step /= 2;
    return step;
}

/* Lengths that are left out follow the picture's size, as its strokes and their breaks do. */
static GpuboxTracing read_tracing(GpuboxPlan *plan, const GpuboxStep *step,
                                  const GpuboxSweep *sweep, double diagonal)
{
    return (GpuboxTracing){
        .turn = sweep->step * (G_PI / 180),
        .slack = sweep->rho_step + 1,
        .threshold = (int32_t)gpubox_step_get_or(step, &threshold, 0),
        .widest = gpubox_step_get_or(step, &min_distance, CLAMP(diagonal / 100, 6, 20)),
        .min_distance = gpubox_step_get_or(step, &min_distance, NAN),
        .segments = gpubox_step_get(step, &segments) != 0,
        .min_length = gpubox_plan_choose(plan, step, &min_length, MAX(diagonal / 25, 20)),
        .max_gap = gpubox_plan_choose(plan, step, &max_gap, CLAMP(diagonal / 100, 6, 20)),
    };
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    if (!gpubox_ridges_begin(plan, step, error))
        return FALSE;
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    const int32_t width = picture.size[GPUBOX_X], height = picture.size[GPUBOX_Y];
    GpuboxLineAnalysis s = {.listing = gpubox_drawing_listing(plan, step, &count, &output),
                            .origin = (GpuboxEdgesOrigin)gpubox_step_get(step, &edges),
                            .format = plan->format,
                            .range = gpubox_plan_range(plan),
                            .search = gpubox_ridges_search(SIGMA, STRONG_SHARE),
                            .sweep.rho_step = gpubox_step_get(step, &rho_step),
                            .refine = gpubox_step_get(step, &refine) != 0};
    s.sweep.step = gpubox_plan_choose(plan, step, &theta_step,
                                      s.refine ? choose_step(gpubox_hypot(width, height))
                                               : theta_step.initial);
    /* An angle within half a step of 180 degrees would repeat the first. */
    s.sweep.first = gpubox_step_get(step, &min_theta);
    s.span = gpubox_step_get(step, &max_theta) - s.sweep.first;
    if (s.span < 0)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN, _("%s: %s must not be above %s"),
                           step->filter->about.name, min_theta.name, max_theta.name);
    s.sweep.angles = (int32_t)MIN(round(s.span / s.sweep.step) + 1, round(180 / s.sweep.step));
    s.tracing = read_tracing(plan, step, &s.sweep, gpubox_hypot(width, height));
    if (s.tracing.segments && !s.refine)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("hough-lines: segments=true needs refine=true"));
    /* Canny's edges count even where they have kept a transparent pixel's alpha. */
    s.heeds_alpha = plan->format.alpha && !gpubox_paint_is_mask(plan);
    if (s.origin == GPUBOX_EDGES_AUTO && gpubox_paint_is_mask(plan))
        s.origin = GPUBOX_EDGES_GIVEN;

    /* About one pixel in twenty votes. */
    GpuboxAnalysisPass pass = {.cpu_cost = (5 + 0.05 * s.sweep.angles) / picture.channels,
                               .gpu_cost = (0.005 + 0.00005 * s.sweep.angles) / picture.channels,
                               .run = gpubox_lines_analysis};
    if (s.origin != GPUBOX_EDGES_FIND)
        pass.inputs[pass.input_count++] = plan->current;
    if (s.origin != GPUBOX_EDGES_GIVEN)
        pass.inputs[pass.input_count++] =
            gpubox_ridges_add(plan, (GpuboxRidgeRequest){.sigma = SIGMA});
    if (!gpubox_lines_claim(&s, &pass, &picture, error))
        return FALSE;
    pass.settings = GPUBOX_KEEP(plan, s);

    if (s.listing.output == GPUBOX_OUTPUT_ACCUMULATOR) {
        const int32_t cells = (int32_t)gpubox_sweep_cells(&s.sweep, width, height);
        const size_t bytes = ((size_t)cells * s.sweep.angles + 1) * sizeof(uint32_t);
        gpubox_drawing_add_counts(plan, gpubox_plan_add_analysis(plan, &pass, bytes), cells,
                                  s.sweep.angles, 0);
    } else {
        const int data = gpubox_plan_add_analysis(plan, &pass, gpubox_listing_bytes(&s.listing));
        gpubox_drawing_add_strokes(plan, data, &s.listing);
    }
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_hough_lines = {
    .about = {.name = "hough-lines",
              .label = N_("Find Lines"),
              .category = GPUBOX_CATEGORY_FIND,
              .summary = N_("Find straight lines, and list or draw them"),
              .help =
                  N_("Lets each edge pixel vote for the lines through it, and fits the winners to "
                     "the edges. It takes a photograph, a scan, or the output of canny. Each line "
                     "is listed with its distance from the origin, its angle, its votes and its "
                     "ends."),
              .flags = GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS | GPUBOX_FILTER_TRACES |
                       GPUBOX_FILTER_RESIZES,
              .params =
                  (const GpuboxParam *const[]){
                      &threshold, &count, &rho_step, &theta_step, &refine, &segments, &output,
                      &gpubox_param_text_format, &min_length, &max_gap, &min_distance, &edges,
                      &gpubox_param_line_width, &min_theta, &max_theta, NULL}},
    .emit = emit,
};
