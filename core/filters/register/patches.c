/* Each patch finds its own shift, by Lucas and Kanade's steps on values of zero mean and unit
 * length. So exposure does not matter, and a patch of something that is in only one picture fails
 * or is outvoted. */
#include "filters/register/patches.h"

#include "base/hypot.h"

enum {
    MOST_RADIUS = 12,
    RIM = 3, /* two pixels for smoothing, and one for slopes */
    MOST_SIDE = 2 * (MOST_RADIUS + RIM) + 1,
    COARSE_PATCHES = 200,
    FINE_PATCHES = 700,
    PLACES_TO_TRY = 3, /* each way in a cell */
    MOST_STEPS = 8,
};

/* The correlation of a patch that has found its place. */
static const double ALIKE = 0.7;
/* In the level's pixels: how far a patch can find its way, and a step that ends the search. */
static const double GRASP = 3, SETTLED = 0.01;
/* A coarse level alone shows a match if this share of its patches agree, and this many. Different
 * pages of one layout reach two thirds. */
static const double FIRM_SHARE = 0.8;
enum { FIRM_PATCHES = 60 };

gboolean gpubox_halvings_init(GpuboxHalvings *halvings, const GpuboxCrew *crew,
                              const GpuboxGray *gray)
{
    *halvings = (GpuboxHalvings){{gray}, 1};
    while (halvings->count < GPUBOX_PATCH_LEVELS && MIN(gray->width, gray->height) >= 64) {
        if (!(gray = gpubox_gray_shrink(crew, gray, 2)))
            return FALSE;
        halvings->levels[halvings->count++] = gray;
    }
    return TRUE;
}

void gpubox_halvings_clear(GpuboxHalvings *halvings)
{
    for (int i = 1; i < halvings->count; i++)
        g_free((void *)halvings->levels[i]);
}

/* ---- One patch ---- */

typedef float Patch[MOST_SIDE][MOST_SIDE];

typedef struct {
    const GpuboxGray *reference, *moving;
    GpuboxMatrix matrix; /* between those two */
    int32_t radius, side, cell, columns;
    GpuboxMatch
        *matches; /* one for each cell; its weight is -1 outside, 0 if lost and 1 if found */
} Level;

/* Catmull and Rom's. */
static void weigh_cubic(float t, float *w)
{
    w[0] = ((-0.5f * t + 1) * t - 0.5f) * t;
    w[1] = (1.5f * t - 2.5f) * t * t + 1;
    w[3] = (0.5f * t - 0.5f) * t * t;
    w[2] = 1 - w[0] - w[1] - w[3];
}

/* Fails if the patch about (x, y) leaves the picture. A row goes through each stage as a whole, so
 * that the arithmetic is done in vectors. */
static gboolean sample(const Level *level, double x, double y, Patch patch)
{
    enum { ROW = MOST_SIDE + 1 };
    const GpuboxGray *gray = level->moving;
    const int32_t reach = level->radius + RIM;
    double xs[ROW], ys[ROW];
    float across[ROW] = {0}, down[ROW] = {0}, taps[4][ROW][4] = {{{0}}}, sums[ROW];
    for (int32_t j = 0; j < level->side; j++) {
        for (int32_t i = 0; i < ROW; i++) {
            double at[] = {x + i - reach, y + j - reach};
            gpubox_matrix_apply(&level->matrix, at);
            xs[i] = at[0], ys[i] = at[1];
        }
        for (int32_t i = 0; i < level->side; i++) {
            if (!(xs[i] >= 1 && ys[i] >= 1 && xs[i] < gray->width - 2 && ys[i] < gray->height - 2))
                return FALSE;
            const int32_t u = (int32_t)xs[i], v = (int32_t)ys[i];
            across[i] = (float)(xs[i] - u), down[i] = (float)(ys[i] - v);
            for (int k = 0; k < 4; k++)
                memcpy(taps[k][i], gpubox_gray_row(gray, v + k - 1) + u - 1, sizeof taps[k][i]);
        }
        for (int32_t i = 0; i < ROW; i++) {
            float a[4], d[4], sum = 0;
            weigh_cubic(across[i], a);
            weigh_cubic(down[i], d);
            for (int k = 0; k < 4; k++) {
                const float *t = taps[k][i];
                sum += d[k] * (a[0] * t[0] + a[1] * t[1] + a[2] * t[2] + a[3] * t[3]);
            }
            sums[i] = sum;
        }
        memcpy(patch[j], sums, level->side * sizeof *sums);
    }
    return TRUE;
}

static float smooth_five(float a, float b, float c, float d, float e)
{
    return a + e + 4 * (b + d) + 6 * c;
}

/* Smooths it, and gives its inner part zero mean and unit length. Fails if it is flat. */
static gboolean prepare(const Level *level, Patch p)
{
    const int32_t side = level->side, inner = side - 2 * RIM;
    Patch wide = {{0}};
    for (int32_t j = 0; j < side; j++) {
        for (int32_t i = 2; i < side - 2; i++)
            wide[j][i] = smooth_five(p[j][i - 2], p[j][i - 1], p[j][i], p[j][i + 1], p[j][i + 2]);
    }
    double sum = 0, squares = 0;
    for (int32_t j = 2; j < side - 2; j++) {
        for (int32_t i = 2; i < side - 2; i++) {
            p[j][i] = smooth_five(wide[j - 2][i], wide[j - 1][i], wide[j][i], wide[j + 1][i],
                                  wide[j + 2][i]);
            if (MIN(i, j) >= RIM && MAX(i, j) < side - RIM)
                sum += p[j][i], squares += (double)p[j][i] * p[j][i];
        }
    }
    const double mean = sum / (inner * inner), spread = squares - sum * mean;
    if (!(spread > 1e-9 * squares))
        return FALSE;
    const float scale = (float)(1 / sqrt(spread));
    for (int32_t j = 2; j < side - 2; j++) {
        for (int32_t i = 2; i < side - 2; i++)
            p[j][i] = (p[j][i] - (float)mean) * scale;
    }
    return TRUE;
}

/* Of a few places in the cell, that with the steepest slopes both ways. */
static gboolean choose_place(const Level *level, int32_t cell, int32_t *place)
{
    const GpuboxGray *gray = level->reference;
    const int32_t reach = level->radius + RIM;
    double most = 0;
    for (int k = 0; k < PLACES_TO_TRY * PLACES_TO_TRY; k++) {
        const int32_t x = reach + cell % level->columns * level->cell +
                          k % PLACES_TO_TRY * level->cell / PLACES_TO_TRY,
                      y = reach + cell / level->columns * level->cell +
                          k / PLACES_TO_TRY * level->cell / PLACES_TO_TRY;
        if (x + reach >= gray->width || y + reach >= gray->height)
            continue;
        double xx = 0, yy = 0;
        for (int32_t v = y - level->radius; v <= y + level->radius; v += 2) {
            const float *row = gpubox_gray_row(gray, v);
            for (int32_t u = x - level->radius; u <= x + level->radius; u += 2)
                xx += fabsf(row[u + 1] - row[u - 1]),
                    yy += fabsf(row[u + gray->width] - row[u - gray->width]);
        }
        if (MIN(xx, yy) + 0.1 * MAX(xx, yy) > most)
            most = MIN(xx, yy) + 0.1 * MAX(xx, yy), place[0] = x, place[1] = y;
    }
    return most > 0;
}

/* Sums over the inner part: the products of the slopes of `own`, those of its slopes with what it
 * has over `other`, and last the correlation. */
static void compare(const Level *level, Patch own, Patch other, double *sums)
{
    double sx = 0, sy = 0, ox = 0, oy = 0;
    memset(sums, 0, 6 * sizeof *sums);
    for (int32_t j = RIM; j < level->side - RIM; j++) {
        for (int32_t i = RIM; i < level->side - RIM; i++) {
            const double dx = (own[j][i + 1] - own[j][i - 1]) / 2,
                         dy = (own[j + 1][i] - own[j - 1][i]) / 2;
            const double excess = own[j][i] - other[j][i];
            sums[0] += dx * dx, sums[1] += dx * dy, sums[2] += dy * dy;
            sums[3] += dx * excess, sums[4] += dy * excess, sums[5] += own[j][i] * other[j][i];
            sx += dx, sy += dy, ox += dx * own[j][i], oy += dy * own[j][i];
        }
    }
    /* What a shift would do to the mean and the length tells nothing. */
    const double count = pow(level->side - 2 * RIM, 2);
    sums[0] -= sx * sx / count + ox * ox, sums[1] -= sx * sy / count + ox * oy,
        sums[2] -= sy * sy / count + oy * oy;
    sums[3] -= ox * (1 - sums[5]), sums[4] -= oy * (1 - sums[5]);
}

static void follow(const Level *level, int32_t cell, GpuboxMatch *match)
{
    const int32_t reach = level->radius + RIM;
    int32_t place[2] = {0};
    Patch own = {{0}}, other = {{0}};
    *match = (GpuboxMatch){.weight = -1};
    if (!choose_place(level, cell, place))
        return;
    for (int32_t j = 0; j < level->side; j++)
        memcpy(own[j], gpubox_gray_row(level->reference, place[1] + j - reach) + place[0] - reach,
               level->side * sizeof(float));
    if (!prepare(level, own))
        return;
    double at[] = {place[0], place[1]}, s[6] = {0}, step = INFINITY;
    for (int i = 0; i < MOST_STEPS && step > SETTLED; i++) {
        if (!sample(level, at[0], at[1], other))
            return;
        match->weight = 0;
        if (!prepare(level, other))
            return;
        compare(level, own, other, s);
        const double damping = 0.01 * (s[0] + s[2]), xx = s[0] + damping, yy = s[2] + damping;
        const double dx = (s[3] * yy - s[4] * s[1]) / (xx * yy - s[1] * s[1]),
                     dy = (s[4] * xx - s[3] * s[1]) / (xx * yy - s[1] * s[1]);
        step = sqrt(fabs(dx * dx * s[0] + 2 * dx * dy * s[1] + dy * dy * s[2]) / (s[0] + s[2]));
        at[0] += dx, at[1] += dy;
        if (!(gpubox_hypot(at[0] - place[0], at[1] - place[1]) < 2 * GRASP))
            return;
    }
    if (s[5] < ALIKE || step > 10 * SETTLED)
        return;
    /* The sureness turns with the picture. */
    double beside[] = {at[0] + 1, at[1]};
    gpubox_matrix_apply(&level->matrix, at);
    gpubox_matrix_apply(&level->matrix, beside);
    const double turn = atan2(beside[1] - at[1], beside[0] - at[0]), trace = s[0] + s[2];
    const double c = cos(2 * turn), n = sin(2 * turn), d = (s[0] - s[2]) / trace / 2,
                 e = s[1] / trace;
    *match = (GpuboxMatch){{place[0], place[1]},
                           {at[0], at[1]},
                           {0.5 + d * c - e * n, d * n + e * c, 0.5 - d * c + e * n},
                           1};
}

static void follow_some(const void *data, int32_t first, int32_t end, float *scratch G_GNUC_UNUSED)
{
    const Level *level = data;
    for (int32_t cell = first; cell < end; cell++)
        follow(level, cell, &level->matches[cell]);
}

/* ---- The levels ---- */

typedef struct {
    const GpuboxHalvings *reference, *moving;
    int offset; /* the moving picture's level, less the reference's */
    GpuboxMatch *matches;
} Search;

static gboolean follow_level(const GpuboxCrew *crew, const Search *search, int index,
                             gboolean is_last, GpuboxMotion *motion, double *share)
{
    const int other = CLAMP(index + search->offset, 0, search->moving->count - 1);
    const GpuboxMatrix from = gpubox_motion_from_level(index), to = gpubox_motion_from_level(other);
    const GpuboxGray *gray = search->reference->levels[index],
                     *moving = search->moving->levels[other];
    Level level = {
        gray, moving,
        gpubox_matrix_chain(gpubox_matrix_chain(from, motion->matrix), gpubox_matrix_invert(to)),
        .radius = CLAMP(MIN(gray->width, gray->height) / 12, 3, MOST_RADIUS),
        .matches = search->matches};
    level.side = 2 * (level.radius + RIM) + 1;
    int64_t cells = 0;
    for (level.cell = level.radius;; level.cell += 1 + level.cell / 16) {
        level.columns = (int32_t)gpubox_ceil_div(MAX(gray->width - level.side, 0) + 1, level.cell);
        cells = level.columns * gpubox_ceil_div(MAX(gray->height - level.side, 0) + 1, level.cell);
        if (cells <= (is_last ? FINE_PATCHES : COARSE_PATCHES))
            break;
    }
    if (!gpubox_crew_run(crew, (int32_t)cells, 16 * (int64_t)level.side * level.side, 0,
                         follow_some, &level))
        return FALSE;

    int count = 0, inside = 0;
    for (int i = 0; i < cells; i++) {
        GpuboxMatch match = level.matches[i];
        inside += match.weight >= 0;
        gpubox_matrix_apply(&from, match.from);
        gpubox_matrix_apply(&to, match.to);
        if (match.weight > 0)
            level.matches[count++] = match;
    }
    /* A hand-held camera also moves a little, so the larger a picture, the less exactly it fits. */
    const double tolerance =
        ldexp(MAX(1, gpubox_hypot(moving->width, moving->height) / 2000), other);
    motion->inliers = 0;
    if (count >= 4) {
        const GpuboxMotionModel wanted = motion->model;
        *motion = gpubox_motion_fit(is_last ? wanted : GPUBOX_MOTION_AUTO, motion->matrix,
                                    level.matches, count, tolerance);
        motion->model = is_last ? motion->model : wanted;
    }
    *share = (double)motion->inliers / MAX(inside, 1);
    return TRUE;
}

gboolean gpubox_patches_follow(const GpuboxCrew *crew, const GpuboxHalvings *reference,
                               const GpuboxHalvings *moving, double doubt, double least_share,
                               GpuboxAgreement *fine, GpuboxAgreement *coarse)
{
    GpuboxMotion *motion = &fine->motion;
    const GpuboxGray *gray = reference->levels[0];
    double at[3][2];
    for (int i = 0; i < 3; i++) {
        at[i][0] = gray->width / 2.0 + (i == 1), at[i][1] = gray->height / 2.0 + (i == 2);
        gpubox_matrix_apply(&motion->matrix, at[i]);
    }
    const double area = fabs((at[1][0] - at[0][0]) * (at[2][1] - at[0][1]) -
                             (at[1][1] - at[0][1]) * (at[2][0] - at[0][0]));
    g_autofree GpuboxMatch *matches =
        gpubox_allocate_zeros(FINE_PATCHES, sizeof *matches, crew->error);
    const Search search = {reference, moving, isnormal(area) ? (int)lround(log2(area) / 2) : 0,
                           matches};
    const int last = CLAMP(-search.offset, 0, reference->count - 1);
    const int wanted = (int)ceil(log2(doubt * MAX(gray->width, gray->height) / GRASP));
    GpuboxAgreement firm = {0};
    int firm_level = last;
    *coarse = firm;
    for (int level = CLAMP(wanted, last, reference->count - 1); matches && level >= last; level--) {
        if (!follow_level(crew, &search, level, FALSE, motion, &fine->share))
            return FALSE;
        if (fine->share >= FIRM_SHARE && motion->inliers >= FIRM_PATCHES)
            firm = *fine, firm_level = level;
    }
    if (!matches || !follow_level(crew, &search, last, TRUE, motion, &fine->share))
        return FALSE;
    if (fine->share >= least_share || firm_level == last)
        return TRUE;
    *coarse = firm;
    return follow_level(crew, &search, firm_level, TRUE, &coarse->motion, &coarse->share);
}
