#include "filters/hough/strip.h"

#include <math.h>
#include <string.h>

/* A pixel this near is on the line. Edges wander by half a pixel from rounding alone, and printed
 * lines bend a little. */
static const double ON_LINE = 1.25;
/* Clutter is measured between these distances, on both sides. */
static const double FLANK_FROM = 2.0, FLANK_TO = 8.0;
/* An edge that merely crosses the line, or a letter's serif, gives a shorter run than this. */
enum { SOLID_STEPS = 24, SIDES_PER_SOLID_STEP = 100 };
/* In clutter as dense as this, solid runs come about by chance too. */
static const double DENSE = 0.6;
/* Text is a crowd: edges fill this share of the pixels at most distances beside the line. The other
 * edge of a stroke, or a rule nearby, fills only one distance. */
static const double CROWDED = 0.125;
enum { CROWD_FROM = 3, CROWD_DISTANCES = 7, CROWD_STEPS = 24 };
/* In more clutter than this throughout, scattered hits would bridge any gap. */
static const double BUSY = 0.25;
/* Writing on a rule leaves it this share of its steps, which the feet of letters seldom have. */
static const double BRIDGE_SHARE = 0.7;
/* And a break that leaves less is at most this many of the shortest solid runs. */
enum { LONGEST_BREAK = 3 };
/* Small letters run together, and a word's outline is then a solid run. It is at most this many
 * times as long as the shortest, and leaves its course once in so many steps or fewer. */
enum { LONGEST_WORD = 4, STEPS_PER_JOG = 48 };
/* A backbone's runs have this share of the longest one's length, and this share of the evidence. */
static const double BACKBONE_RUN = 0.4, BACKBONE_SHARE = 0.5;
/* A fit takes the pixels within each of these distances in turn. */
static const double FIT_BANDS[] = {1.75, 1.5, 1.25};
/* In a fit, a scattered pixel counts for this much of one in a solid run. */
static const double SCATTERED_WEIGHT = 0.05;
/* The other edge of a stroke follows at least this share of the line. */
static const double PARTNER_SHARE = 0.7;
/* And a neighbour this share of its solid runs, which no clutter does. */
static const double NEIGHBOUR_SHARE = 0.85;
/* Both edges of a stroke that a fit can cross lie this near the line. */
enum { STROKE_REACH = 6 };
/* Another direction must line the pixels up this much better to be taken. */
static const double SHARPER = 1.02;
/* A search shifts this many pieces of the strip against each other. */
enum { PIECES = 32 };
/* A hit has a byte of pixels, and both flanks fit one load. Only a fit that has gone astray
 * is slanted enough to need more. */
static const double WIDEST_BAND = 3.5, WIDEST_FLANKS = 27;

/* Places along the other axis have this many bits of fraction. */
enum { FRACTION = 32 };
static const int64_t ONE = (int64_t)1 << FRACTION;

static int64_t fixed(double value)
{
    return llround(value * (double)ONE);
}

/* A line over its edges. */
typedef struct {
    GpuboxLanes lanes;
    int64_t offset, slope;
} Walk;

static Walk walk_of(const GpuboxStrip *strip, const GpuboxLine *line)
{
    return (Walk){strip->edges->lanes[line->steep], fixed(line->offset), fixed(line->slope)};
}

/* The first pixel of a step that misses the line by `miss` or more. */
static inline int64_t first_from(const Walk *walk, int32_t step, int64_t miss)
{
    return (walk->offset + walk->slope * step + miss + ONE - 1) >> FRACTION;
}

static inline double miss_at(const Walk *walk, int32_t step, int64_t across)
{
    return (double)(across * ONE - walk->offset - walk->slope * step) / (double)ONE;
}

/* Pixels of one step. */
typedef struct {
    uint64_t bits;
    int64_t across; /* of the lowest bit */
} Cut;

/* Those that miss the line by `low` to `high`, which are less than 63 apart. */
static inline Cut cut_between(const Walk *walk, int32_t step, int64_t low, int64_t high)
{
    const int64_t across = first_from(walk, step, low);
    const int64_t count = first_from(walk, step, high + 1) - across;
    return (Cut){gpubox_lanes_load(&walk->lanes, step, across) & ~(~0ULL << count), across};
}

/* Lists the misses of a step's pixels within `reach` of the line, and returns how many. */
static int list_misses(const Walk *walk, int32_t step, double reach, double *misses)
{
    const int64_t most = (int64_t)(MIN(reach, GPUBOX_STRIP_REACH) * (double)ONE);
    const Cut cuts[] = {cut_between(walk, step, -most, -1), cut_between(walk, step, 0, most)};
    int count = 0;
    for (const Cut *cut = cuts; cut < cuts + G_N_ELEMENTS(cuts); cut++) {
        for (uint64_t bits = cut->bits; bits; bits &= bits - 1)
            misses[count++] = miss_at(walk, step, cut->across + __builtin_ctzll(bits));
    }
    return count;
}

enum { MOST_MISSES = 2 * GPUBOX_STRIP_REACH + 1 };

size_t gpubox_strip_bytes(const GpuboxMask *mask)
{
    return MAX(mask->width, mask->height) * (sizeof(GpuboxStripHit) + 1);
}

GpuboxStrip gpubox_strip_new(const GpuboxEdgeMap *edges, void *memory)
{
    GpuboxStripHit *hits = memory;
    return (GpuboxStrip){.edges = edges,
                         .hits = hits,
                         .steps = (uint8_t *)(hits + MAX(edges->mask.width, edges->mask.height))};
}

/* For the steps from `first` up to `end`: adds each pixel within `reach` to the cell of its miss,
 * rounded down, and to the next. Each byte of a tally counts one bit of the loads. */
static void count_bands(const Walk *walk, int32_t first, int32_t end, int reach, int32_t *cells)
{
    typedef uint64_t Sides __attribute__((vector_size(2 * sizeof(uint64_t))));
    while (first < end) {
        Sides tallies[8] = {{0}};
        for (const int32_t full = MIN(first + G_MAXUINT8, end); first < full; first++) {
            const int64_t across = first_from(walk, first, 0);
            const Sides bits = {gpubox_lanes_load(&walk->lanes, first, across - reach),
                                gpubox_lanes_load(&walk->lanes, first, across)};
#pragma GCC unroll 8
            for (int i = 0; i < 8; i++)
                tallies[i] += bits >> i & 0x0101010101010101;
        }
        for (int miss = -reach; miss < reach; miss++) {
            const int bit = miss < 0 ? miss + reach : miss;
            const uint8_t count = (uint8_t)(tallies[bit % 8][miss >= 0] >> bit / 8 * 8);
            cells[miss] += count, cells[miss + 1] += count;
        }
    }
}

/* A piece's middle is this far from the line's, if one end rises against the other. */
static int lift_of(int rise, int piece)
{
    return (int)(GPUBOX_STRIP_REACH + 0.5 + rise * ((piece + 0.5) / PIECES - 0.5)) -
           GPUBOX_STRIP_REACH;
}

void gpubox_strip_search(GpuboxStrip *strip, GpuboxLine *line, double turn, double slack)
{
    enum { AT_ONCE = 8, CENTRE = GPUBOX_STRIP_REACH + 2 * AT_ONCE, CELLS = 2 * CENTRE };
    const int64_t steps = line->last - line->first + 1;
    const double secant = gpubox_line_secant(line);
    const int spare = (int)MIN(ceil(slack * secant), GPUBOX_STRIP_REACH / 2.0);
    /* How far one end may rise against the other. */
    const int most =
        (int)MIN(ceil(turn * secant * secant * (double)steps), GPUBOX_STRIP_REACH - spare);

    /* Each cell counts a band two pixels wide. */
    int32_t counts[PIECES][CELLS] = {{0}};
    const Walk walk = walk_of(strip, line);
    for (int piece = 0; piece < PIECES; piece++)
        count_bands(&walk, line->first + (int32_t)gpubox_ceil_div(piece * steps, PIECES),
                    line->first + (int32_t)gpubox_ceil_div((piece + 1) * steps, PIECES),
                    most + spare, counts[piece] + CENTRE);

    int32_t best = -1, best_rise = 0, best_shift = 0;
    for (int i = 0; i <= 2 * most; i++) {
        const int rise = i % 2 ? -(i + 1) / 2 : i / 2; /* ties go to the smallest */
        const int shifts = abs(rise) / 2 + spare;
        const int32_t *centres[PIECES];
        for (int piece = 0; piece < PIECES; piece++)
            centres[piece] = counts[piece] + CENTRE + lift_of(rise, piece);
        for (int shift = -shifts; shift <= shifts; shift += AT_ONCE) {
            int32_t sums[AT_ONCE] = {0};
            for (int piece = 0; piece < PIECES; piece++) {
#pragma GCC unroll 8
                for (int j = 0; j < AT_ONCE; j++)
                    sums[j] += centres[piece][shift + j];
            }
            for (int j = 0; j < AT_ONCE && shift + j <= shifts; j++) {
                if (sums[j] > best)
                    best = sums[j], best_rise = rise, best_shift = shift + j;
            }
        }
    }
    int32_t beside = 0;
    for (int piece = 0; piece < PIECES; piece++) {
        const int32_t *cells = counts[piece] + CENTRE + lift_of(best_rise, piece) + best_shift;
        for (int miss = (int)FLANK_FROM + 1; miss < FLANK_TO; miss += 2)
            beside += cells[-miss] + cells[miss];
    }
    strip->clutter = 0;
    strip->worse_clutter = beside * ON_LINE / (FLANK_TO - FLANK_FROM) / (double)steps;

    const double slope = best_rise / (double)steps;
    line->slope += slope;
    line->offset += best_shift - slope * (line->first + line->last) / 2;
}

/* Most steps are empty, in no order that a branch could foresee. */
static void list_hits(GpuboxStrip *strip, const GpuboxLine *line, double band)
{
    const Walk walk = walk_of(strip, line);
    const int64_t reach = fixed(MIN(band, WIDEST_BAND));
    GpuboxStripHit *hit = strip->hits;
    for (int32_t step = line->first, last = line->last; step <= last; step++) {
        const Cut cut = cut_between(&walk, step, -reach, reach);
        *hit = (GpuboxStripHit){step, (int32_t)cut.across, (uint32_t)cut.bits};
        hit += cut.bits != 0;
    }
    strip->count = hit - strip->hits;
}

/* A bit for each of its pixels, by the other coordinate modulo 8. */
static inline uint8_t pixels_of(const GpuboxStripHit *hit)
{
    return hit->bits * 0x101 << (hit->across & 7) >> 8;
}

static int32_t shortest_solid(const GpuboxStrip *strip)
{
    const GpuboxMask *mask = &strip->edges->mask;
    return MAX(SOLID_STEPS, MAX(mask->width, mask->height) / SIDES_PER_SOLID_STEP);
}

/* A run is a chain of pixels that touch, one in each step. */
static void mark_steps(GpuboxStrip *strip, const GpuboxLine *line, double band)
{
    list_hits(strip, line, band);
    if (line->last < line->first)
        return;
    const int32_t solid = shortest_solid(strip);
    uint8_t *steps = strip->steps;
    memset(steps + line->first, GPUBOX_STEP_EMPTY, line->last - line->first + 1);
    /* The chains' ends, as pixels_of() gives them. */
    uint8_t reached = 0;
    int32_t end = 0, run = 0;
    for (const GpuboxStripHit *hit = strip->hits, *stop = hit + strip->count; hit < stop; hit++) {
        const uint8_t pixels = pixels_of(hit);
        const uint32_t twice = reached * 0x10101;
        const uint8_t touched = pixels & (twice >> 7 | reached | twice >> 1) & -(hit->step == end);
        reached = touched | (pixels & -(touched == 0));
        run = (run & -(touched != 0)) + 1;
        end = hit->step + 1;
        steps[hit->step] = run >= solid ? GPUBOX_STEP_SOLID : GPUBOX_STEP_HIT;
        if (run == solid)
            memset(steps + end - run, GPUBOX_STEP_SOLID, run);
    }
}

/* For least squares. Steps are counted from the line's middle. */
typedef struct {
    double n, u, uu, miss, u_miss;
} Moments;

static double middle_of(const GpuboxLine *line)
{
    return (line->first + line->last) / 2.0;
}

/* Adds the pixels of one step, by the sums of their weights and of their weighted misses. */
static inline void add_step(Moments *m, double at, double weights, double misses)
{
    m->n += weights, m->u += weights * at, m->uu += weights * at * at;
    m->miss += misses, m->u_miss += at * misses;
}

static gboolean apply_fit(Moments m, GpuboxLine *line)
{
    /* Pixels that are all in one place say nothing about the slope. */
    if (m.n == 0 || m.uu - m.u * m.u / m.n <= m.n)
        return FALSE;
    const double slope = (m.u_miss - m.u * m.miss / m.n) / (m.uu - m.u * m.u / m.n);
    line->slope += slope;
    line->offset += (m.miss - slope * m.u) / m.n - slope * middle_of(line);
    return TRUE;
}

static gboolean fit_hits(const GpuboxStrip *strip, GpuboxLine *line)
{
    /* For four bits: how many are set, and the sum of their places. */
    static const uint8_t counts[] = {0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4};
    static const uint8_t places[] = {0, 0, 1, 1, 2, 2, 3, 3, 3, 3, 4, 4, 5, 5, 6, 6};
    const Walk walk = walk_of(strip, line);
    Moments moments = {0};
    for (const GpuboxStripHit *hit = strip->hits; hit < strip->hits + strip->count; hit++) {
        const uint32_t low = hit->bits % 16, high = hit->bits / 16;
        const double count = counts[low] + counts[high];
        const double misses = count * miss_at(&walk, hit->step, hit->across) +
                              (places[low] + places[high] + 4 * counts[high]);
        const double weight = strip->steps[hit->step] == GPUBOX_STEP_SOLID ? 1 : SCATTERED_WEIGHT;
        add_step(&moments, hit->step - middle_of(line), weight * count, weight * misses);
    }
    return apply_fit(moments, line);
}

void gpubox_strip_glance(GpuboxStrip *strip, const GpuboxLine *line)
{
    mark_steps(strip, line, FIT_BANDS[0] * gpubox_line_secant(line));
}

void gpubox_strip_fit(GpuboxStrip *strip, GpuboxLine *line)
{
    for (size_t round = 0; round < G_N_ELEMENTS(FIT_BANDS); round++) {
        mark_steps(strip, line, FIT_BANDS[round] * gpubox_line_secant(line));
        if (!fit_hits(strip, line))
            return;
    }
}

/* How tightly the pixels near `line` line up along `tried`. Also gives the miss from that at which
 * they are thickest. */
static double sharpness_of(const GpuboxStrip *strip, const GpuboxLine *line,
                           const GpuboxLine *tried, double *thickest)
{
    enum { PER_PIXEL = 4, CENTRE = 4 * STROKE_REACH * PER_PIXEL, CELLS = 2 * CENTRE };
    const Walk walk = walk_of(strip, line);
    const double reach = STROKE_REACH * gpubox_line_secant(line);
    int32_t counts[CELLS + PER_PIXEL] = {0};
    double misses[MOST_MISSES];
    for (int32_t step = line->first; step <= line->last; step++) {
        const double apart = line->offset - tried->offset + (line->slope - tried->slope) * step;
        for (int i = list_misses(&walk, step, reach, misses); i-- > 0;)
            counts[(int)CLAMP((misses[i] + apart) * PER_PIXEL + CENTRE, 0, CELLS)]++;
    }
    double squares = 0, most = -1;
    for (int cell = 0; cell < CELLS; cell++) {
        double band = 0;
        for (int i = 0; i < PER_PIXEL; i++)
            band += counts[cell + i];
        squares += band * band;
        if (band > most)
            most = band, *thickest = (double)(cell - CENTRE) / PER_PIXEL + 0.5;
    }
    return squares;
}

void gpubox_strip_align(GpuboxStrip *strip, GpuboxLine *line)
{
    const Walk walk = walk_of(strip, line);
    const double reach = STROKE_REACH * gpubox_line_secant(line);
    Moments moments = {0};
    double misses[MOST_MISSES], thickest = 0;
    for (int32_t step = line->first; step <= line->last; step++) {
        for (int i = list_misses(&walk, step, reach, misses); i-- > 0;)
            add_step(&moments, step - middle_of(line), 1, misses[i]);
    }
    GpuboxLine whole = *line;
    if (!apply_fit(moments, &whole))
        return;
    const double before = sharpness_of(strip, line, line, &thickest);
    if (sharpness_of(strip, line, &whole, &thickest) > SHARPER * before) {
        *line = whole;
        line->offset += thickest;
    }
}

/* The pixels in the steps of the line's hits, by their miss. */
enum { MISS_CENTRE = GPUBOX_STRIP_REACH + 1, MISS_CELLS = 2 * MISS_CENTRE + 2 };

typedef struct {
    double counts[MISS_CELLS], sums[MISS_CELLS];
} Misses;

static int cell_of(double miss)
{
    return (int)(miss + MISS_CENTRE + 0.5);
}

static void count_misses(const GpuboxStrip *strip, const GpuboxLine *line, double reach,
                         uint8_t kinds, Misses *all)
{
    const Walk walk = walk_of(strip, line);
    double misses[MOST_MISSES];
    *all = (Misses){0};
    for (const GpuboxStripHit *hit = strip->hits; hit < strip->hits + strip->count; hit++) {
        if (!(strip->steps[hit->step] & kinds))
            continue;
        for (int i = list_misses(&walk, hit->step, reach, misses); i-- > 0;)
            all->counts[cell_of(misses[i])]++, all->sums[cell_of(misses[i])] += misses[i];
    }
}

/* Lists the misses of the edges that follow the line, the line itself among them, in order. */
static int list_partners(Misses *m, double least, double *partners)
{
    int count = 0;
    for (int cell = 1; cell + 2 < MISS_CELLS; cell++) {
        const double here = m->counts[cell] + m->counts[cell + 1];
        if (here > least && here >= m->counts[cell + 1] + m->counts[cell + 2]) {
            partners[count++] = (m->sums[cell] + m->sums[cell + 1]) / here;
            m->counts[cell] = m->counts[cell + 1] = m->sums[cell + 1] = 0;
        }
    }
    return count;
}

static gboolean is_inked(const GpuboxStrip *strip, const GpuboxLine *line, double miss)
{
    int32_t balance = 0;
    for (int32_t step = line->first; step <= line->last; step++) {
        const int32_t across = (int32_t)floor(line->offset + line->slope * step + miss + 0.5);
        const int32_t x = line->steep ? across : step, y = line->steep ? step : across;
        if (strip->steps[step])
            balance += gpubox_mask_word(strip->ink, x >> 5, y) >> (x & 31) & 1 ? 1 : -1;
    }
    return balance > 0;
}

/* Two edges are those of one stroke if there is ink between them. Where that is not known, each
 * must be clearly the other's nearest. */
double gpubox_strip_centre(GpuboxStrip *strip, GpuboxLine *line, double width)
{
    static const double NEARER = 1.2;
    const double secant = gpubox_line_secant(line);
    mark_steps(strip, line, ON_LINE * secant);
    Misses misses;
    count_misses(strip, line, MAX((1 + NEARER) * width, ON_LINE) * secant,
                 GPUBOX_STEP_HIT | GPUBOX_STEP_SOLID, &misses);
    double at[MISS_CELLS];
    const int count = list_partners(
        &misses, PARTNER_SHARE * gpubox_strip_support(strip, line->first, line->last).votes, at);
    int own = 0;
    for (int i = 0; i < count; i++)
        own = fabs(at[i]) < fabs(at[own]) ? i : own;
    for (int i = MAX(own - 1, 0); i <= own && i + 1 < count; i++) {
        const double gap = at[i + 1] - at[i], middle = at[i] + gap / 2;
        const gboolean is_nearest = (i == 0 || at[i] - at[i - 1] > NEARER * gap) &&
                                    (i + 2 == count || at[i + 2] - at[i + 1] > NEARER * gap);
        if (gap <= width * secant && (strip->ink ? is_inked(strip, line, middle) : is_nearest)) {
            line->offset += middle;
            return gap / secant;
        }
    }
    return 0;
}

/* How far the flanks reach along the other axis. */
static double flank_reach(const GpuboxLine *line)
{
    return MIN(FLANK_TO * gpubox_line_secant(line), WIDEST_FLANKS);
}

static double clutter_per_pixel(const GpuboxLine *line)
{
    return ON_LINE / (FLANK_TO - FLANK_FROM) / MAX(line->last - line->first + 1, 1);
}

/* The pixels in each flank. */
static void count_flanks(const GpuboxStrip *strip, const GpuboxLine *line, int32_t *beside)
{
    const Walk walk = walk_of(strip, line);
    const double to = flank_reach(line);
    const int64_t near = fixed(to * (FLANK_FROM / FLANK_TO)) + 1, far = fixed(to);
    uint64_t counts = 0;
    for (int32_t step = line->first; step <= line->last; step++) {
        const Cut cut = cut_between(&walk, step, -far, far);
        const uint64_t before = ~(~0ULL << (first_from(&walk, step, 1 - near) - cut.across));
        /* Both are counted at once, in the halves of a word. */
        uint64_t bits =
            (cut.bits & before) | cut.bits >> (first_from(&walk, step, near) - cut.across) << 32;
        bits -= bits >> 1 & 0x5555555555555555;
        bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
        counts += ((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x01010101 >> 24 & 0xff000000ff;
    }
    beside[0] = (int32_t)(uint32_t)counts, beside[1] = (int32_t)(counts >> 32);
}

static int32_t median_of(const int32_t *counts)
{
    int32_t median = 0;
    for (int i = 0; i < CROWD_DISTANCES; i++) {
        int reached = 0;
#pragma GCC unroll 7
        for (int j = 0; j < CROWD_DISTANCES; j++)
            reached += counts[j] >= counts[i];
        median = MAX(median, counts[i] * (2 * reached > CROWD_DISTANCES));
    }
    return median;
}

/* The share of pixels that are edges, at the median distance on the busier side. */
static double crowding_of(const GpuboxStrip *strip, const GpuboxLine *line, int32_t first,
                          int32_t last)
{
    enum { SIDES = 2, REACH = CROWD_FROM + CROWD_DISTANCES - 1 };
    const Walk walk = walk_of(strip, line);
    int32_t counts[SIDES][CROWD_DISTANCES] = {{0}}, most = 0;
    for (int32_t step = first; step <= last;) {
        uint64_t tallies[SIDES] = {0};
        for (const int32_t full = MIN(step + G_MAXUINT8, last + 1); step < full; step++) {
            const uint64_t bits =
                gpubox_lanes_load(&walk.lanes, step, first_from(&walk, step, -ONE / 2) - REACH);
            const uint64_t sides[] = {bits & 0x7f, bits >> (REACH + CROWD_FROM) & 0x7f};
            /* The product moves each of seven bits to a byte of its own. */
            for (int side = 0; side < SIDES; side++)
                tallies[side] += sides[side] * 0x40810204081 & 0x0101010101010101;
        }
        for (int side = 0; side < SIDES; side++) {
            for (int i = 0; i < CROWD_DISTANCES; i++)
                counts[side][i] += (uint8_t)(tallies[side] >> 8 * i);
        }
    }
    for (int side = 0; side < SIDES; side++) {
        const int32_t median = median_of(counts[side]);
        most = MAX(most, median);
    }
    return (double)most / (last - first + 1);
}

/* As `worse_clutter`, for some steps of the measured line. Their flanks hold the neighbours too, so
 * the whole line's clutter bounds that count, and the crowding has the last word. */
static double clutter_beside(const GpuboxStrip *strip, const GpuboxLine *line, int32_t first,
                             int32_t last)
{
    GpuboxLine piece = *line;
    piece.first = first, piece.last = last;
    int32_t beside[2];
    count_flanks(strip, &piece, beside);
    const double flanks = 2 * MAX(beside[0], beside[1]) * clutter_per_pixel(&piece);
    const double crowd = 2 * ON_LINE * crowding_of(strip, line, first, last);
    return MAX(MIN(flanks, strip->worse_clutter), crowd);
}

/* How often a run of hits must move to another row, beyond what the line's slope asks. */
static double count_jogs(const GpuboxStripHit *run, int32_t length, double slope)
{
    int32_t jogs = 0;
    uint8_t rows = G_MAXUINT8;
    for (const GpuboxStripHit *hit = run; hit < run + length; hit++) {
        const uint8_t pixels = pixels_of(hit);
        jogs += !(rows & pixels);
        rows = rows & pixels ? rows & pixels : pixels;
    }
    return fabs(jogs - fabs(slope) * length);
}

/* The outline of a word counts as scattered hits. */
static void demote_words(GpuboxStrip *strip, const GpuboxLine *line)
{
    const int32_t longest = LONGEST_WORD * shortest_solid(strip);
    for (size_t i = 0; i < strip->count; i++) {
        const GpuboxStripHit *run = strip->hits + i;
        int32_t length = 0;
        while (run->step + length <= line->last &&
               strip->steps[run->step + length] == GPUBOX_STEP_SOLID)
            length++;
        if (length == 0)
            continue;
        if (length < longest && STEPS_PER_JOG * count_jogs(run, length, line->slope) >= length &&
            crowding_of(strip, line, run->step, run->step + length - 1) >= CROWDED)
            memset(strip->steps + run->step, GPUBOX_STEP_HIT, length);
        i += length - 1;
    }
}

/* Empties the steps from `from` towards `to` for as long as they lead into a crowd. */
static void trim_end(GpuboxStrip *strip, const GpuboxLine *line, int32_t from, int32_t to)
{
    enum { AT_ONCE = CROWD_STEPS / 3 };
    const int32_t way = to < from ? -1 : 1;
    for (int32_t at = from, due = from; at != to + way; at += way) {
        if (strip->steps[at] && (at - due) * way >= 0) {
            const int32_t ahead = CLAMP(at + way * (CROWD_STEPS - 1), line->first, line->last);
            if (crowding_of(strip, line, MIN(at, ahead), MAX(at, ahead)) < CROWDED)
                return;
            due = at + way * AT_ONCE;
        }
        strip->steps[at] = GPUBOX_STEP_EMPTY;
    }
}

static void clear_if_busy(GpuboxStrip *strip, const GpuboxLine *line, int32_t first, int32_t last)
{
    while (first <= last && !strip->steps[first])
        first++;
    while (first <= last && !strip->steps[last])
        last--;
    if (first <= last && clutter_beside(strip, line, first, last) > BUSY)
        memset(strip->steps + first, GPUBOX_STEP_EMPTY, last - first + 1);
}

void gpubox_strip_trim(GpuboxStrip *strip, const GpuboxLine *line, double gap, double fewest)
{
    const uint8_t *steps = strip->steps;
    double solid_at = -INFINITY;
    for (int32_t first = line->first; first <= line->last; first++) {
        solid_at = steps[first] == GPUBOX_STEP_SOLID ? first : solid_at;
        if (steps[first] != GPUBOX_STEP_HIT)
            continue;
        int32_t last = first, next = first + 1, hits = 1;
        for (; next <= line->last && next - last - 1 <= gap && steps[next] != GPUBOX_STEP_SOLID;
             next++)
            last = steps[next] ? next : last, hits += steps[next] != GPUBOX_STEP_EMPTY;
        const gboolean follows = first - solid_at - 1 <= gap;
        const gboolean leads = next <= line->last && next - last - 1 <= gap;
        /* Something that lies across a rule breaks it briefly, or leaves most of it. */
        const gboolean is_bridge = follows && leads &&
                                   (last - first < LONGEST_BREAK * shortest_solid(strip) ||
                                    hits > BRIDGE_SHARE * (last - first));
        if (!is_bridge && (follows || leads || hits >= fewest)) {
            trim_end(strip, line, first, last);
            trim_end(strip, line, last, first);
            clear_if_busy(strip, line, first, last);
        }
        first = last;
    }
}

GpuboxLine gpubox_strip_backbone(const GpuboxStrip *strip, const GpuboxLine *line)
{
    const GpuboxSupport support = gpubox_strip_support(strip, line->first, line->last);
    GpuboxLine backbone = *line;
    backbone.first = line->last + 1;
    int32_t run = 0, held = 0;
    for (int32_t i = line->first; i <= line->last + 1; i++) {
        if (i <= line->last && strip->steps[i] == GPUBOX_STEP_SOLID) {
            run++;
            continue;
        }
        if (run > BACKBONE_RUN * support.run) {
            backbone.first = MIN(backbone.first, i - run), backbone.last = i - 1;
            held += run;
        }
        run = 0;
    }
    return support.run > 0 && held > BACKBONE_SHARE * support.evidence ? backbone : *line;
}

GpuboxSupport gpubox_strip_support_nearby(const GpuboxStrip *strip, const GpuboxLine *piece)
{
    GpuboxStrip nearby = *strip;
    nearby.worse_clutter = clutter_beside(strip, piece, piece->first, piece->last);
    return gpubox_strip_support(&nearby, piece->first, piece->last);
}

/* Edges that follow the line's solid runs are its neighbours, and no clutter. */
void gpubox_strip_measure(GpuboxStrip *strip, const GpuboxLine *line)
{
    const double secant = gpubox_line_secant(line);
    const double to = flank_reach(line), from = to * (FLANK_FROM / FLANK_TO);
    mark_steps(strip, line, ON_LINE * secant);
    demote_words(strip, line);
    int32_t solid = 0, beside[2];
    const GpuboxStripHit *const end = strip->hits + strip->count;
    for (const GpuboxStripHit *hit = strip->hits; hit < end; hit++)
        solid += strip->steps[hit->step] == GPUBOX_STEP_SOLID;
    count_flanks(strip, line, beside);
    Misses all;
    count_misses(strip, line, to, GPUBOX_STEP_SOLID, &all);
    const Walk walk = walk_of(strip, line);
    double misses[MOST_MISSES];
    for (const GpuboxStripHit *hit = strip->hits; hit < end; hit++) {
        if (strip->steps[hit->step] != GPUBOX_STEP_SOLID)
            continue;
        for (int i = list_misses(&walk, hit->step, to, misses); i-- > 0;) {
            const double *near = &all.counts[cell_of(misses[i])];
            beside[misses[i] > 0] -= fabs(misses[i]) > from &&
                                     near[0] + MAX(near[-1], near[1]) > NEIGHBOUR_SHARE * solid;
        }
    }
    const double unit = clutter_per_pixel(line);
    strip->clutter = (beside[0] + beside[1]) * unit;
    strip->worse_clutter = 2 * MAX(beside[0], beside[1]) * unit;
}

GpuboxSupport gpubox_strip_support(const GpuboxStrip *strip, int32_t first, int32_t last)
{
    int32_t solid = 0, scattered = 0, run = 0, longest = 0;
    for (int32_t i = first; i <= last; i++) {
        run = strip->steps[i] == GPUBOX_STEP_SOLID ? run + 1 : 0;
        longest = MAX(longest, run);
        solid += strip->steps[i] == GPUBOX_STEP_SOLID;
        scattered += strip->steps[i] == GPUBOX_STEP_HIT;
    }
    if (strip->clutter > DENSE)
        scattered += solid, solid = longest = 0;
    /* The line is the best of many, and clutter comes in clumps, so it takes twice the expected.
     * The foot of a line of text has all its clutter on one side. */
    const double chance = 2 * strip->worse_clutter * (last - first + 1 - solid);
    return (GpuboxSupport){solid + scattered, solid + (int32_t)MAX(scattered - chance, 0), longest};
}
