/* Compares detail, which is a band of frequencies, so that neither light nor noise counts. */
#include "filters/register/misfit.h"

#include "base/hypot.h"
#include "filters/register/search.h"

/* In pixels: the band's two ends, the window over which detail is compared, and the blur that is
 * tried on the sharper picture. */
static const double FINE = 1, BROAD = 3, WINDOW = 2, SOFTENING = 1.7;
/* A pixel has no partner if the squared difference exceeds these shares: of the detail there, of
 * the usual difference, and of the picture's mean detail. */
static const float OF_OWN_DETAIL = 0.4f, OF_USUAL = 8, OF_MEAN_DETAIL = 0.15f;
/* Detail is the same below the first share of it, and different above the second. */
static const float SAME = 0.03f, DIFFERENT = 0.2f;
/* The marks grow by this many pixels, which also joins the parts of one thing. */
enum { MARGIN = 5 };

typedef struct {
    const GpuboxPairing *pair;
    GpuboxGray *fixed, *warped, *cover;
} Overlay;

/* A pixel that either picture lacks is 0 in both, and in the cover. */
static void overlay_rows(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Overlay *o = data;
    const GpuboxPairing *pair = o->pair;
    for (int32_t y = first; y < end; y++) {
        for (int32_t x = 0; x < pair->fixed->width; x++) {
            const int64_t i = (int64_t)y * pair->fixed->width + x;
            double at[] = {x, y};
            for (int axis = 0; axis < 2 && pair->field; axis++)
                at[axis] += pair->field[axis * gpubox_gray_pixels(pair->fixed) + i];
            gpubox_matrix_apply(&pair->matrix, at);
            const float warped = gpubox_gray_sample(pair->moving, at[0], at[1]);
            if (gpubox_gray_holds(pair->moving, at[0], at[1]) &&
                !isnan(pair->fixed->at[i] + warped)) {
                o->fixed->at[i] = pair->fixed->at[i];
                o->warped->at[i] = warped;
                o->cover->at[i] = 1;
            }
        }
    }
}

typedef struct {
    GpuboxGray *difference, *detail; /* squared, and the sum of both pictures' squares */
    double misfit, mean_detail;
    int sharper; /* the picture with more detail */
} Comparison;

static void clear_comparison(Comparison *comparison)
{
    g_free(comparison->difference);
    g_free(comparison->detail);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Comparison, clear_comparison)

static GpuboxGray *find_detail(const GpuboxCrew *crew, const GpuboxGray *gray,
                               const GpuboxGray *cover, double softening)
{
    g_autofree GpuboxGray *broad = gpubox_gray_blur(crew, gray, gpubox_hypot(BROAD, softening));
    GpuboxGray *fine = broad ? gpubox_gray_blur(crew, gray, gpubox_hypot(FINE, softening)) : NULL;
    for (int64_t i = 0; fine && i < gpubox_gray_pixels(gray); i++)
        fine->at[i] = cover->at[i] > 0.999f ? fine->at[i] - broad->at[i] : 0;
    return fine;
}

/* `softened` is the picture to blur first, or -1. */
static gboolean compare(const GpuboxCrew *crew, const Overlay *o, int softened, Comparison *c)
{
    double differences = 0, details = 0;
    if (!(c->difference = find_detail(crew, o->fixed, o->cover, softened == 0 ? SOFTENING : 0)) ||
        !(c->detail = find_detail(crew, o->warped, o->cover, softened == 1 ? SOFTENING : 0)))
        return FALSE;
    double first = 0, second = 0, both = 0;
    for (int64_t i = 0; i < gpubox_gray_pixels(o->cover); i++) {
        const double fixed = c->difference->at[i], warped = c->detail->at[i];
        first += fixed * fixed, second += warped * warped, both += fixed * warped;
    }
    /* Detail that one picture has alone spoils one of the two regressions. */
    const double gain = both > 0 ? CLAMP(1, both / second, first / both) : 1;
    for (int64_t i = 0; i < gpubox_gray_pixels(o->cover); i++) {
        const float fixed = c->difference->at[i], warped = (float)(gain * c->detail->at[i]);
        differences += c->difference->at[i] = (fixed - warped) * (fixed - warped);
        details += c->detail->at[i] = fixed * fixed + warped * warped;
    }
    c->misfit = details > 0 ? differences / details : 1;
    c->mean_detail = details / (double)gpubox_gray_pixels(o->cover);
    c->sharper = second > first;
    return TRUE;
}

static gboolean mark(const GpuboxCrew *crew, const Comparison *c, uint8_t *marks,
                     GpuboxVerdict *verdict)
{
    g_autofree GpuboxGray *difference = gpubox_gray_blur(crew, c->difference, WINDOW);
    g_autofree GpuboxGray *detail = difference ? gpubox_gray_blur(crew, c->detail, WINDOW) : NULL;
    if (!detail)
        return FALSE;
    const float least = MAX(OF_USUAL * gpubox_gray_quantile(difference, 0.5),
                            OF_MEAN_DETAIL * (float)c->mean_detail);
    for (int64_t i = 0; i < gpubox_gray_pixels(detail); i++) {
        const float left = difference->at[i], own = detail->at[i];
        marks[i] = own > least && left < SAME * own ? GPUBOX_MARK_MATCHED
                   : left > DIFFERENT * own         ? GPUBOX_MARK_DIFFERENT
                                                    : 0;
        difference->at[i] = left > MAX(OF_OWN_DETAIL * own, least) ? 1 : 0;
    }
    g_autofree GpuboxGray *grown = gpubox_gray_spread(crew, difference, MARGIN);
    double marked = 0, differences = 0, details = 0;
    for (int64_t i = 0; grown && i < gpubox_gray_pixels(grown); i++) {
        if (grown->at[i] > 0)
            marks[i] |= GPUBOX_MARK_ALONE, marked++;
        else
            differences += c->difference->at[i], details += c->detail->at[i];
    }
    *verdict = (GpuboxVerdict){c->misfit, details > 0 ? differences / details : 1,
                               marked / (double)gpubox_gray_pixels(detail)};
    return grown != NULL;
}

gboolean gpubox_misfit_judge(const GpuboxCrew *crew, const GpuboxPairing *pair, uint8_t *marks,
                             GpuboxVerdict *verdict)
{
    const int32_t width = pair->fixed->width, height = pair->fixed->height;
    g_autofree GpuboxGray *fixed = gpubox_gray_new(crew, width, height);
    g_autofree GpuboxGray *warped = fixed ? gpubox_gray_new(crew, width, height) : NULL;
    g_autofree GpuboxGray *shared = warped ? gpubox_gray_new(crew, width, height) : NULL;
    Overlay overlay = {pair, fixed, warped, shared};
    if (!shared || !gpubox_crew_run(crew, height, 8 * (int64_t)width, 0, overlay_rows, &overlay))
        return FALSE;
    g_autofree GpuboxGray *cover = gpubox_gray_blur(crew, shared, gpubox_hypot(BROAD, SOFTENING));
    g_auto(Comparison) plain = {0};
    g_auto(Comparison) soft = {0};
    overlay.cover = cover;
    if (!cover || !compare(crew, &overlay, -1, &plain) || !mark(crew, &plain, marks, verdict))
        return FALSE;
    /* What the other picture is only too blurred to show has its partner. */
    return verdict->share == 0 ||
           (compare(crew, &overlay, plain.sharper, &soft) &&
            (soft.misfit > 0.8 * plain.misfit || mark(crew, &soft, marks, verdict)));
}

/* A copy with the mean in place of what is missing. */
static GpuboxGray *complete(const GpuboxCrew *crew, const GpuboxGray *gray)
{
    GpuboxGray *copy = gpubox_gray_new(crew, gray->width, gray->height);
    double sum = 0, present = 0;
    for (int64_t i = 0; i < gpubox_gray_pixels(gray); i++) {
        sum += isnan(gray->at[i]) ? 0 : gray->at[i];
        present += !isnan(gray->at[i]);
    }
    for (int64_t i = 0; copy && i < gpubox_gray_pixels(gray); i++)
        copy->at[i] = (float)((isnan(gray->at[i]) ? sum / MAX(present, 1) : gray->at[i]) / 255);
    return copy;
}

gboolean gpubox_misfit_find_start(const GpuboxCrew *crew, const GpuboxPairing *pair,
                                  GpuboxMatrix *start, double *reach)
{
    g_autofree GpuboxGray *fixed = complete(crew, pair->fixed);
    g_autofree GpuboxGray *moving = fixed ? complete(crew, pair->moving) : NULL;
    /* A perspective could send a part of the picture to infinity. */
    GpuboxMotion motion = {GPUBOX_MOTION_AFFINE, .matrix = GPUBOX_IDENTITY};
    if (!moving || !gpubox_motion_search(crew, fixed, moving, &motion))
        return FALSE;
    double furthest = 0;
    for (int corner = 0; corner < 4; corner++) {
        const double x = corner & 1 ? fixed->width : 0, y = corner & 2 ? fixed->height : 0;
        double at[] = {x, y};
        gpubox_matrix_apply(&motion.matrix, at);
        furthest = MAX(furthest, gpubox_hypot(at[0] - x, at[1] - y));
    }
    const double side = MAX(fixed->width, fixed->height);
    *start = motion.matrix;
    *reach = motion.inliers > 0 && furthest < 16 * side ? furthest / side : NAN;
    return TRUE;
}
