#include "kernels/point/clahe.h"

#include "filters/common/classes.h"
#include "filters/common/geometry.h"
#include "filters/point/recolour.h"
#include "plan/analysis.h"
#include "plan/content.h"

/* ---- The analysis and the pass ---- */

enum {
    BAND_PIXELS = 1 << 14,
    /* Their curves and counts take 768 MiB. */
    MAX_CELLS = 1 << 18,
};

static gboolean shape_count(GpuboxStream *stream, const GpuboxOp *op, GpuboxOpHead *head,
                            GpuboxOpLaunch *launch, GError **error)
{
    const GpuboxSource *source = &((GpuboxClaheAnalysisArgs *)head)->source;
    launch->blocks = head->items;
    launch->cost = op->cost * source->x.size * source->y.size;
    return gpubox_kernel_get(stream, &launch->kernel, GPUBOX_CLAHE_THREADS, error, op->module,
                             "clahe_count_%d", source->channels);
}

/* Its cost is for each pixel. */
GPUBOX_CPU_VARIANTS(GpuboxCpuOp, clahe_count);
static const GpuboxOp count_op = {.cpu = clahe_count_cpu,
                                  .grain = 4,
                                  .module = "point/clahe",
                                  .cost = 0.02,
                                  .shape = shape_count};
GPUBOX_DEFINE_OP(clahe_curves, "point/clahe", 16, 5);

static size_t count_bins(const GpuboxClahe *clahe)
{
    return (size_t)clahe->cells[GPUBOX_X] * clahe->cells[GPUBOX_Y] * clahe->bins;
}

static gboolean analyse(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxClahe *clahe = settings;
    const int64_t cells = (int64_t)clahe->cells[GPUBOX_X] * clahe->cells[GPUBOX_Y];
    const int64_t area = (int64_t)clahe->size[GPUBOX_X] * clahe->size[GPUBOX_Y];
    GpuboxClaheAnalysisArgs args = {
        .clahe = *clahe,
        .bands = (int32_t)MIN(gpubox_ceil_div(area / cells, BAND_PIXELS),
                              clahe->size[GPUBOX_Y] / clahe->cells[GPUBOX_Y]),
        .counts = gpubox_analysis_at(analysis, 0),
        .curves = analysis->target};
    args.head.items = cells * args.bands;
    if (!analysis->read(analysis, 0, &args.source, error) ||
        !gpubox_analysis_clear(analysis, args.counts, count_bins(clahe), error) ||
        !gpubox_analysis_operate(analysis, &count_op, &args.head, error))
        return FALSE;
    args.head = (GpuboxOpHead){.items = cells};
    return gpubox_analysis_operate(analysis, &gpubox_clahe_curves_op, &args.head, error);
}

static gboolean launch(GpuboxStream *stream, const GpuboxWork *work, GError **error)
{
    const GpuboxTarget *target = &work->target;
    GpuboxClaheArgs args = {work->source, *target, *GPUBOX_SETTINGS(GpuboxClahe, work),
                            (const GpuboxClaheKnot *)work->sides[0].pixels,
                            (int32_t)gpubox_ceil_div(target->width, GPUBOX_CLAHE_THREADS)};
    return gpubox_launch(stream, work, GPUBOX_CLAHE_THREADS,
                         args.strips * gpubox_ceil_div(target->height, GPUBOX_CLAHE_ROWS), &args,
                         error, "point/clahe", "clahe_%d", target->channels);
}

GPUBOX_CPU_VARIANTS(GpuboxCpuPass, clahe);
static const GpuboxPassClass clahe_pass = {.cpu = clahe_cpu, .launch = launch};

static void add_passes(GpuboxPlan *plan, const GpuboxClahe *clahe)
{
    GpuboxAnalysisPass analysis = {.run = analyse,
                                   .settings = clahe,
                                   .inputs = {plan->current},
                                   .input_count = 1,
                                   .cpu_cost = 0.3 + 1.0 / plan->format.channels,
                                   .gpu_cost = 0.002};
    gpubox_analysis_claim(&analysis, count_bins(clahe) * sizeof(uint32_t));
    const int curves =
        gpubox_plan_add_analysis(plan, &analysis, count_bins(clahe) * sizeof(GpuboxClaheKnot));
    gpubox_plan_add(plan, (GpuboxPass){.type = &clahe_pass,
                                       .settings = clahe,
                                       .sides = {gpubox_input_whole(curves, GPUBOX_EDGE_CLAMP)},
                                       .side_count = 1,
                                       .cpu_cost = 0.5 + 1.5 / plan->format.channels,
                                       .gpu_cost = 0.003});
}

/* ---- The filter ---- */

static const GpuboxParam clip = {
    .name = "clip",
    .label = N_("Contrast limit"),
    .help = N_("The most that any lightness may count, against an even histogram. More gives more "
               "contrast and more noise; 0 changes nothing."),
    .type = GPUBOX_PARAM_REAL,
    .max = GPUBOX_CLAHE_MAX_BINS,
    .slider_max = 10,
    .initial = 2,
};

static const GpuboxParam tiles = {
    .name = "tiles",
    .label = N_("Tiles"),
    .help = N_("How many parts across the picture get a curve of their own."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = 512,
    .slider_min = 1,
    .slider_max = 32,
    .initial = 8,
};

static const GpuboxParam tiles_y = {
    .name = "tiles-y",
    .label = N_("Vertical tiles"),
    .help = N_("The same, up and down."),
    .type = GPUBOX_PARAM_INT,
    .min = 1,
    .max = 512,
    .slider_min = 1,
    .slider_max = 32,
    .initial = 8,
    .follows = "tiles",
    .tier = GPUBOX_TIER_ADVANCED,
};

static const GpuboxParam size = {
    .name = "size",
    .label = N_("Tile size"),
    .help = N_("A tile's size in place of their number, as a geometry for resize."),
    .type = GPUBOX_PARAM_TEXT,
    .automatic = TRUE,
    .example = "25%",
    .check = gpubox_geometry_check,
    .tier = GPUBOX_TIER_SCRIPT,
};

static const GpuboxParam bins = {
    .name = "bins",
    .label = N_("Bins"),
    .help = N_("The steps of a histogram. Curves are smooth between them."),
    .type = GPUBOX_PARAM_INT,
    .min = 2,
    .max = GPUBOX_CLAHE_MAX_BINS,
    .slider_min = 2,
    .slider_max = GPUBOX_CLAHE_MAX_BINS,
    .initial = GPUBOX_CLAHE_MAX_BINS,
    .tier = GPUBOX_TIER_ADVANCED,
};

static gboolean count_cells(const GpuboxStep *step, GpuboxClahe *clahe, GError **error)
{
    double counts[] = {gpubox_step_get(step, &tiles), gpubox_step_get(step, &tiles_y)}, sides[2];
    const char *text = gpubox_step_get_text(step, &size);
    GpuboxGeometry geometry;
    if (text && !gpubox_geometry_parse(text, &geometry, error))
        return FALSE;
    if (text)
        gpubox_geometry_apply(&geometry, clahe->size, sides);
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        if (text && sides[axis] >= 1)
            counts[axis] = round(clahe->size[axis] / MAX(sides[axis], 2));
        clahe->cells[axis] = (int32_t)CLAMP(counts[axis], 1, clahe->size[axis]);
    }
    const double cells = (double)clahe->cells[GPUBOX_X] * clahe->cells[GPUBOX_Y];
    if (cells > MAX_CELLS || (double)clahe->size[GPUBOX_X] * clahe->size[GPUBOX_Y] / cells > 0x1p31)
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("clahe takes at most %d tiles, of at most 2^31 pixels each"),
                           MAX_CELLS);
    return TRUE;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    static const float luma[GPUBOX_PASS_CHANNELS] = {0.2126f, 0.7152f, 0.0722f}; /* Rec. 709 */
    if (gpubox_step_get(step, &clip) == 0)
        return TRUE;
    const int32_t *sides = gpubox_plan_plane(plan, plan->current)->size;
    GpuboxClahe clahe = {.size = {sides[GPUBOX_X], sides[GPUBOX_Y]},
                         .bins = (int32_t)gpubox_step_get(step, &bins),
                         .has_alpha = plan->format.alpha,
                         .limit = gpubox_plan_limit(plan)};
    if (!count_cells(step, &clahe, error))
        return FALSE;
    plan->joins_channels = "clahe";
    const GpuboxInk ink = gpubox_ink_begin(plan);
    clahe.colours = gpubox_plan_colours(plan);
    clahe.clip = (float)(gpubox_step_get(step, &clip) / clahe.bins);
    clahe.bin_width = gpubox_plan_data_white(plan) / (float)(clahe.bins - 1);
    for (int c = 0; c < clahe.colours; c++)
        clahe.shares[c] =
            (plan->format.model == GPUBOX_MODEL_RGB ? luma[c] : 1.0f / (float)clahe.colours) /
            clahe.bin_width;
    add_passes(plan, GPUBOX_KEEP(plan, clahe));
    gpubox_ink_end(plan, &ink, TRUE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_clahe = {
    .about = {.name = "clahe",
              .label = N_("Local Contrast"),
              .summary = N_("Bring out detail in shadows and haze"),
              .help =
                  N_("Equalizes the histogram of lightness in each part of the picture, up to a "
                     "limit, and blends the parts. Hue and alpha stay as they are."),
              .flags = GPUBOX_FILTER_GLOBAL,
              .category = GPUBOX_CATEGORY_ENHANCE,
              .params = (const GpuboxParam *const[]){&clip, &tiles, &tiles_y, &size, &bins, NULL}},
    .emit = emit,
};
