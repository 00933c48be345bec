/* The paper is what remains when strokes are closed over, and a pixel's depth is the share of the
 * paper's light that it lacks. Ink is about half as deep as the deepest ink beside it, and has a
 * sharp rim, which stains and what shows through from the back have not. A second search, against
 * the paper of a wide surround, finds solids. All lengths follow the width of the strokes.
 *
 * The constants were chosen on the DIBCO sets of 2009, 2010, 2012 and 2013, and the odd pages of
 * 2017, 2018, the Bickley diary and the Monk Cuper set. */
#include "filters/page/binarize.h"

#include "base/hypot.h"
#include "filters/edges/hysteresis.h"
#include "filters/edges/paint.h"
#include "filters/page/blots.h"
#include "filters/page/bold.h"
#include "filters/page/rims.h"
#include "filters/page/surround.h"
#include "filters/page/writing.h"
#include "kernels/common/mask.h"
#include "plan/analysis.h"
#include "plan/content.h"

/* In stroke widths: the smoothing, and how far the closing and the deepest ink reach. */
static const double SMOOTHING = 0.11, CLOSING = 1.5, INK_REACH = 0.5;
/* Shares of the nearby ink's depth, and of the page's, that ink must have. */
static const double NEAR_SHARE = 0.45, PAGE_SHARE = 0.3;
/* Beside thinner strokes than this, hairlines fill only a part of a pixel. The first share then
 * falls, at most to this much of itself, and their rims have too few pixels to be judged. */
static const double FULL_STROKE = 5, THIN_SHARE = 0.78;
/* The share of their surroundings' steepness that a stroke and a solid need, and the least share of
 * the page's that those surroundings count for. */
static const double STEEP_SHARE = 0.6, SOLID_STEEP_SHARE = 0.6, SOFTEST = 0.4;
/* Nothing shows through under print that is less steep than this, so its strokes need less. */
static const double CRISP = 0.2;
/* The share of the page's sharpness that pale ink needs. Gray print is a screen of dots, with
 * softer rims than crisp black. So for letters that stand far above the grain, the page's counts
 * for at most the second figure. */
static const double SHARP_SHARE = 0.72, SHARPEST = 0.6, PLAIN_DEPTH = 0.15;
/* A blot's least area, in squares of the stroke width. */
static const double SPECK = 0.3;
/* Fainter marks than this, or than so many times the paper's grain, are none. Those that stand far
 * above the grain need no share of the page's depth. */
static const double FAINTEST = 0.033, GRAINS = 5, PALE_GRAINS = 20;
/* Where strokes are so many times as wide as the thinnest, those get a search of their own. */
static const double BOLDER = 5;
/* A solid has at most this share of the paper's light. A large one may be the ground of darker
 * print, or a shadow if it comes in from the frame, unless it is darker still. */
static const double SOLID_LIGHT = 0.5, GROUND_LIGHT = 0.4, SHADOW_LIGHT = 0.3;
/* A gray one has at most this share, and nothing in it is so much darker than its mean. */
static const double GRAY_LIGHT = 0.75, EVEN = 0.15;

typedef struct {
    GpuboxCrew crew;
    GpuboxGray *gray; /* with dark ink */
    gboolean is_inverted;
    GpuboxWriting *writing;
    GpuboxBold bold;
    double diagonal, stroke, smoothing;
    double fine;      /* the stroke of small print beside much bolder; or 0 */
    double steepness; /* of the strokes' rims; 0 if there are none */
    double sharpness; /* that over their depth */
    double grain;
    /* For dialogs: how far from a stroke its paper was sought, and the least share of the range by
     * which ink was darker than usual paper. */
    double reach, margin;
} Page;

static void clear_page(Page *page)
{
    g_free(page->gray);
    g_free(page->writing);
    g_free(page->bold.cover);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, clear_page)

/* Turns a picture into its depths, and keeps the paper away from 0. */
static void measure_depths(GpuboxGray *gray, GpuboxGray *paper)
{
    const float least = MAX(0.03f * gpubox_gray_quantile(paper, 0.98), 1e-6f);
    for (int64_t i = 0; i < gpubox_gray_pixels(gray); i++) {
        gray->at[i] = (paper->at[i] - gray->at[i]) / MAX(paper->at[i], least);
        paper->at[i] = MAX(paper->at[i], least);
    }
}

/* Whether what is light is wide, and what is thin is dark. */
static gboolean is_sheet_on_dark(const GpuboxGray *small, const GpuboxGray *ground, int32_t factor,
                                 float halfway)
{
    static const double WIDE = 0.4;
    const int32_t reach = factor / 8;
    double light = 0, wide = 0, thin = 0;
    for (int32_t y = 0; y < small->height; y += 2) {
        const float *row = gpubox_gray_row(small, y);
        for (int32_t x = reach; x < small->width - reach; x++) {
            const float around = gpubox_gray_row(ground, y / factor)[x / factor],
                        left = row[x - reach], right = row[x + reach];
            const double ridge = MAX(row[x] - MAX(MAX(left, right), around), 0),
                         valley = MAX(MIN(MIN(left, right), around) - row[x], 0);
            thin += ridge * ridge - valley * valley;
            light += row[x] > halfway, wide += row[x] > halfway && around > halfway;
        }
    }
    return wide > WIDE * light && thin < 0;
}

/* Whether details are clearly lighter than their ground. */
static gboolean is_negative(const GpuboxGray *small, const GpuboxGray *ground, int32_t factor)
{
    static const double CLEAR = 0.12;
    const float middle = gpubox_gray_quantile(small, 0.5), top = gpubox_gray_quantile(small, 0.998),
                halfway = (middle + top) / 2;
    double cubes = 0, lighter = 0, darker = 0;
    for (int32_t y = 0; y < small->height; y += 2) {
        for (int32_t x = 0; x < small->width; x++) {
            const double step =
                gpubox_gray_row(small, y)[x] - gpubox_gray_row(ground, y / factor)[x / factor];
            cubes += step * step * step, lighter += step > CLEAR, darker += step < -CLEAR;
        }
    }
    const gboolean has_writing = lighter > 4 * darker + (double)gpubox_gray_pixels(small) / 2000;
    const gboolean is_minority = gpubox_gray_quantile(small, 0.7) < halfway;
    return (middle < 0.65f || has_writing) && is_minority && cubes > 0 &&
           top - middle > 1.3f * (middle - gpubox_gray_quantile(small, 0.002)) &&
           !is_sheet_on_dark(small, ground, factor, halfway);
}

static void invert(GpuboxGray *gray)
{
    for (int64_t i = 0; i < gpubox_gray_pixels(gray); i++)
        gray->at[i] = 1 - gray->at[i];
}

/* Finds the stroke width. A first survey has `bold`, and also gives the page dark ink. */
static gboolean survey(Page *page, GpuboxBold *bold)
{
    const GpuboxCrew *crew = &page->crew;
    const int32_t factor = (int32_t)ceil(sqrt((double)gpubox_gray_pixels(page->gray) / 4e6));
    const int32_t reach = (int32_t)MAX(page->diagonal / factor / 80, 12);
    g_autofree GpuboxGray *small = gpubox_gray_shrink(crew, page->gray, factor);
    g_autofree GpuboxGray *ground = gpubox_gray_shrink(crew, small, 4 * reach);
    g_autofree GpuboxGray *smooth = ground ? gpubox_gray_blur(crew, small, 0.8) : NULL;
    if (!smooth)
        return FALSE;
    if (bold && is_negative(smooth, ground, 4 * reach)) {
        page->is_inverted = TRUE;
        invert(page->gray);
        invert(smooth);
    }
    g_autofree GpuboxGray *paper = gpubox_gray_close(crew, smooth, reach);
    if (!paper)
        return FALSE;
    measure_depths(smooth, paper);
    g_free(page->writing);
    if (!(page->writing = gpubox_writing_find(crew, smooth, paper, factor, 2 * reach)))
        return FALSE;
    const double limit = gpubox_writing_measure(page->writing, smooth, factor).limit;
    page->stroke = gpubox_writing_stroke(page->writing, smooth, factor, limit, 0.8);
    const double fine = gpubox_writing_stroke(page->writing, smooth, factor, limit, 0.15);
    page->fine = BOLDER * fine < page->stroke ? fine : 0;
    const GpuboxSurvey seen = {page->writing, smooth, paper, factor, page->stroke, limit};
    return !bold || gpubox_bold_find(crew, &seen, bold);
}

/* ---- Strokes ---- */

/* A photograph's focus changes across it, so a blot is held against those nearby too. */
enum { REGIONS = 16 };

/* Steep blots count for more, so that many faint ones cannot set the standard. */
typedef struct {
    double sum, weights;
} Standard;

static Standard *region_of(const Page *page, Standard (*regions)[REGIONS + 2],
                           const GpuboxBlot *blot)
{
    return &regions[1 + (int)(blot->y / page->diagonal * REGIONS)]
                   [1 + (int)(blot->x / page->diagonal * REGIONS)];
}

static void judge_strokes(void *data, GpuboxBlot *blots, size_t count)
{
    Page *page = data;
    Standard regions[REGIONS + 2][REGIONS + 2] = {0}, all = {0};
    double depth = 1e-30;
    for (GpuboxBlot *blot = blots; blot < blots + count; blot++) {
        if (gpubox_writing_at(page->writing, blot->x, blot->y) != GPUBOX_CELL_WRITTEN)
            continue;
        const double steepness = blot->steepness / MAX(blot->rim, 1),
                     weight = blot->steepness * steepness;
        Standard *region = region_of(page, regions, blot);
        region->sum += weight * steepness, region->weights += weight;
        all.sum += weight * steepness, all.weights += weight;
        depth += weight * (1 - blot->light / blot->area);
    }
    page->steepness = all.weights > 0 ? all.sum / all.weights : 0;
    page->sharpness = all.sum / depth;
    const double share = STEEP_SHARE * MIN(page->steepness / CRISP, 1);
    for (GpuboxBlot *blot = blots; blot < blots + count; blot++) {
        Standard near = {0, 1e-30};
        for (int i = 0; i < 9; i++) {
            const Standard *region =
                region_of(page, regions, blot) + (i / 3 - 1) * (REGIONS + 2) + i % 3 - 1;
            near.sum += region->sum, near.weights += region->weights;
        }
        const double standard =
            CLAMP(near.sum / near.weights, SOFTEST * page->steepness, page->steepness);
        const gboolean is_speck = blot->area < CLAMP(SPECK * page->stroke * page->stroke, 3, 40);
        const double steepness = blot->steepness / MAX(blot->rim, 1);
        /* Pale ink is less steep, but as sharp for its depth. */
        const double own = 1 - blot->light / blot->area;
        const gboolean is_plain = blot->area > 4 * page->stroke * page->stroke &&
                                  own > MAX(PLAIN_DEPTH, 2 * PALE_GRAINS * page->grain);
        const gboolean is_sharp =
            steepness >
            SHARP_SHARE * own * (is_plain ? MIN(page->sharpness, SHARPEST) : page->sharpness);
        if (is_speck || !(steepness >= share * standard || is_sharp))
            blot->area = 0;
    }
}

static gboolean mark_strokes(Page *page, GpuboxBlotSearch search, uint32_t *words)
{
    const GpuboxCrew *crew = &page->crew;
    const int32_t factor = (int32_t)MAX(page->stroke / 2.5, 1);
    const double stroke = page->stroke / factor, closing = CLOSING * stroke + 2.0 / factor;
    g_autofree GpuboxGray *depths = gpubox_gray_shrink(crew, search.gray, factor);
    g_autofree GpuboxGray *closed = gpubox_gray_close(crew, depths, (int32_t)(closing + 0.5));
    g_autofree GpuboxGray *paper = gpubox_gray_blur(crew, closed, 0.25 * closing);
    if (!paper)
        return FALSE;
    g_clear_pointer(&closed, g_free);
    measure_depths(depths, paper);
    g_autofree GpuboxGray *deepest =
        gpubox_gray_spread(crew, depths, (int32_t)(INK_REACH * stroke + 1));
    g_autofree GpuboxGray *levels = gpubox_gray_blur(crew, deepest, 0.5 * stroke);
    if (!levels)
        return FALSE;

    const GpuboxDepths usual = gpubox_writing_measure(page->writing, depths, factor);
    const float base = usual.base, grain = usual.grain;
    const float least =
        (float)MAX(MIN(PAGE_SHARE * (usual.deep - base), PALE_GRAINS * grain + FAINTEST), FAINTEST);
    /* Noise is no fainter in a shadow. */
    const float noise = (float)GRAINS * grain * page->writing->paper;
    page->grain = grain;
    page->reach = MAX(page->reach, round(closing) * factor);
    page->margin = MAX(page->writing->paper * least, noise);
    const float near = (float)(NEAR_SHARE * CLAMP(page->stroke / FULL_STROKE, THIN_SHARE, 1));
    for (int64_t i = 0; i < gpubox_gray_pixels(levels); i++)
        levels->at[i] = base + MAX(MAX(near * (levels->at[i] - base), least), noise / paper->at[i]);
    const GpuboxInkMaps maps = {.page = search.gray,
                                .writing = page->writing,
                                .stroke = page->stroke,
                                .smoothing = page->smoothing,
                                .factor = factor,
                                .base = base,
                                .paper = paper,
                                .depths = depths,
                                .deepest = deepest,
                                .levels = levels};
    if (page->stroke >= FULL_STROKE && !gpubox_rims_raise_levels(crew, &maps))
        return FALSE;
    for (int64_t i = 0; i < gpubox_gray_pixels(levels); i++)
        levels->at[i] = paper->at[i] * (1 - levels->at[i]);
    search.level = (GpuboxCellMap){levels, factor};
    search.paper = (GpuboxCellMap){paper, factor};
    search.judge = judge_strokes;
    return gpubox_blots_mark(crew, &search, words);
}

/* ---- Solids ---- */

static void judge_solids(void *data, GpuboxBlot *blots, size_t count)
{
    const Page *page = data;
    const double large = page->diagonal * page->diagonal / 200;
    for (GpuboxBlot *blot = blots; blot < blots + count; blot++) {
        if (blot->area < 4 * page->stroke * page->stroke ||
            blot->steepness < SOLID_STEEP_SHARE * page->steepness * blot->rim ||
            (blot->area > large &&
             blot->light > (blot->meets_frame ? SHADOW_LIGHT : GROUND_LIGHT) * blot->area))
            blot->area = 0;
    }
}

/* A gray solid is even. One with darker things on it is their ground. */
static void judge_gray_solids(void *data, GpuboxBlot *blots, size_t count)
{
    const Page *page = data;
    for (GpuboxBlot *blot = blots; blot < blots + count; blot++) {
        const double light = blot->light / blot->area;
        if (blot->area < 4 * page->stroke * page->stroke || light < SHADOW_LIGHT ||
            light - blot->darkest > EVEN || blot->area > page->diagonal * page->diagonal / 20 ||
            blot->steepness <
                SOLID_STEEP_SHARE * MAX(page->sharpness, 0.5) * (1 - light) * blot->rim)
            blot->area = 0;
    }
}

static gboolean mark_solids(Page *page, GpuboxBlotSearch search, uint32_t *words)
{
    enum { CELLS = 200, REACH = 20 }; /* along the diagonal */
    const GpuboxCrew *crew = &page->crew;
    const int32_t factor = (int32_t)ceil(page->diagonal / CELLS);
    g_autofree GpuboxGray *small = gpubox_gray_shrink(crew, search.gray, factor);
    g_autofree GpuboxGray *paper = gpubox_gray_close(crew, small, REACH);
    if (!paper)
        return FALSE;
    const float least = MAX(0.4f * gpubox_gray_quantile(paper, 0.95), 1e-6f);
    for (int64_t i = 0; i < gpubox_gray_pixels(paper); i++) {
        paper->at[i] = MAX(paper->at[i], least);
        small->at[i] = (float)SOLID_LIGHT * paper->at[i];
    }
    search.level = (GpuboxCellMap){small, factor};
    search.paper = (GpuboxCellMap){paper, factor};
    search.judge = judge_solids;
    if (!gpubox_blots_mark(crew, &search, words))
        return FALSE;
    for (int64_t i = 0; i < gpubox_gray_pixels(paper); i++)
        small->at[i] = (float)GRAY_LIGHT * paper->at[i];
    search.judge = judge_gray_solids;
    return gpubox_blots_mark(crew, &search, words);
}

static double thinnest_of(const Page *page)
{
    return page->bold.cover ? page->bold.stroke : page->fine > 0 ? page->fine : page->stroke;
}

/* The page keeps its picture only if bold things are still to be taken out of it. */
static gboolean mark_ink(Page *page, uint32_t *words)
{
    page->smoothing = MIN(SMOOTHING * thinnest_of(page), 2.5);
    g_autofree GpuboxGray *smooth = gpubox_gray_blur(&page->crew, page->gray, page->smoothing);
    if (!page->bold.cover)
        g_clear_pointer(&page->gray, g_free);
    GpuboxBlotSearch search = {
        .gray = smooth, .reach = (int32_t)MAX(page->stroke / 4, 1), .data = page};
    if (!smooth || !mark_strokes(page, search, words) || !mark_solids(page, search, words))
        return FALSE;
    if (page->fine == 0 || page->bold.cover)
        return TRUE;
    page->stroke = page->fine;
    search.reach = (int32_t)MAX(page->stroke / 4, 1);
    return mark_strokes(page, search, words);
}

static gboolean mark_page(Page *page, uint32_t *words)
{
    if (!survey(page, &page->bold) || !mark_ink(page, words))
        return FALSE;
    if (!page->bold.cover)
        return TRUE;
    gpubox_bold_erase(&page->bold, page->gray);
    g_clear_pointer(&page->bold.cover, g_free);
    return survey(page, NULL) && mark_ink(page, words);
}

/* ---- The analysis ---- */

typedef struct {
    GpuboxFormat format;
    float black, range; /* of the data, as shares of the format's range */
    size_t mask_bytes;
} Settings;

typedef struct {
    const Settings *settings;
    GpuboxSource rows; /* in host memory */
    GpuboxGray *gray;
    int32_t top;
} Band;

static void convert_rows(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Band *band = data;
    const Settings *s = band->settings;
    GpuboxFormat format = s->format;
    format.range = gpubox_format_range(&format);
    format.sample = (GpuboxSample)band->rows.type;
    for (int32_t y = first; y < end; y++) {
        float *row = gpubox_gray_row(band->gray, band->top + y);
        gpubox_gray_convert(&format, band->rows.pixels + y * band->rows.stride, band->gray->width,
                            row);
        for (int32_t x = 0; x < band->gray->width; x++)
            row[x] = (row[x] - s->black) / s->range;
    }
}

static GpuboxGray *fetch(GpuboxAnalysis *analysis, const GpuboxCrew *crew, const Settings *settings)
{
    enum { BAND_BYTES = 16 << 20 };
    GpuboxSource source;
    if (!analysis->read(analysis, 0, &source, crew->error))
        return NULL;
    const int32_t width = source.x.size, height = source.y.size;
    const int32_t rows = (int32_t)MIN(gpubox_ceil_div(BAND_BYTES, ABS(source.stride)), height);
    const gboolean is_near = analysis->backend->host_memory;
    g_autofree GpuboxGray *gray = gpubox_gray_new(crew, width, height);
    g_autofree uint8_t *copy =
        gray ? gpubox_allocate_zeros(is_near ? 0 : rows, ABS(source.stride), crew->error) : NULL;
    for (Band band = {settings, source, gray, 0}; copy && band.top < height; band.top += rows) {
        const uint8_t *pixels = source.pixels + band.top * source.stride;
        const int32_t count = MIN(rows, height - band.top);
        band.rows.pixels = is_near ? pixels : copy;
        if ((!is_near &&
             !gpubox_analysis_fetch(analysis, copy, pixels, count * source.stride, crew->error)) ||
            !gpubox_crew_run(crew, count, width, 0, convert_rows, &band))
            return NULL;
    }
    return copy ? g_steal_pointer(&gray) : NULL;
}

typedef struct {
    double radius, offset;
    uint32_t words[]; /* the mask of the ink */
} Outcome;

static gboolean search_page(GpuboxAnalysis *analysis, const Settings *settings, Outcome *outcome,
                            GError **error)
{
    g_auto(Page) page = {.crew = gpubox_analysis_crew(analysis, error)};
    if (!(page.gray = fetch(analysis, &page.crew, settings)))
        return FALSE;
    const GpuboxMask mask = gpubox_mask(outcome->words, page.gray->width, page.gray->height);
    const size_t count = gpubox_mask_words(&mask);
    page.diagonal = gpubox_hypot(mask.width, mask.height);
    if (!mark_page(&page, outcome->words) ||
        (!page.is_inverted && !gpubox_surround_clear(&page.crew, &mask, thinnest_of(&page))))
        return FALSE;
    outcome->radius = page.reach;
    outcome->offset = 255 * page.margin * settings->range;
    for (size_t i = 0; i < count && page.is_inverted; i++)
        outcome->words[i] ^= gpubox_mask_between((int32_t)(i % mask.pitch), 0, mask.width - 1);
    return TRUE;
}

static gboolean analyse(GpuboxAnalysis *analysis, const void *data, GError **error)
{
    const Settings *settings = data;
    const size_t bytes = sizeof(Outcome) + settings->mask_bytes;
    g_autofree Outcome *outcome = gpubox_allocate_zeros(bytes, 1, error);
    if (!outcome)
        return FALSE;
    if (!gpubox_analysis_recall(analysis, outcome, bytes)) {
        if (!search_page(analysis, settings, outcome, error))
            return FALSE;
        gpubox_analysis_remember(analysis, outcome, bytes);
    }
    gpubox_chosen_set(&analysis->findings->chosen, "radius", outcome->radius);
    gpubox_chosen_set(&analysis->findings->chosen, "offset", outcome->offset);
    return gpubox_analysis_store(analysis, analysis->target, outcome->words, settings->mask_bytes,
                                 error);
}

void gpubox_binarize_add(GpuboxPlan *plan)
{
    const GpuboxPlane picture = *gpubox_plan_plane(plan, plan->current);
    const float whole = gpubox_plan_range(plan), range = gpubox_plan_data_range(plan);
    const Settings settings = {plan->format, (gpubox_plan_data_white(plan) - range) / whole,
                               range / whole, gpubox_edges_mask_bytes(&picture)};
    const GpuboxAnalysisPass pass = {.run = analyse,
                                     .settings = GPUBOX_KEEP(plan, settings),
                                     .inputs = {plan->current},
                                     .input_count = 1,
                                     .cpu_cost = 30.0 / picture.channels,
                                     .gpu_cost = 8.0 / picture.channels};
    gpubox_paint_add_ink(plan, gpubox_plan_add_analysis(plan, &pass, settings.mask_bytes));
}
