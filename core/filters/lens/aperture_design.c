/* From an aperture's shape to the share of each pixel that it covers, and from those to taps. */
#include <float.h>

#include "filters/lens/aperture.h"

enum {
    MAX_REACH = GPUBOX_APERTURE_MAX_REACH,
    MAX_SIDE = 2 * MAX_REACH + 1,
    /* Shares are whole numbers up to this, so that a shape's symmetries survive rounding. */
    WHOLE = 1 << 20,
    NO_ROW = MAX_SIDE,
    MAX_CORNERS = 4 + 32,
};

typedef struct {
    double x, y;
} Point;

/* The area of a disc between its centre and (x, y), with the sign of x * y. */
static double disc_area_to(double radius, double x, double y)
{
    const double width = MIN(fabs(x), radius), height = MIN(fabs(y), radius);
    const double level = MIN(sqrt(radius * radius - height * height), width);
    const double high = asin(width / radius), low = asin(level / radius);
    const double arc = high + sin(2 * high) / 2 - low - sin(2 * low) / 2;
    return copysign(level * height + radius * radius * arc / 2, x * y);
}

static double disc_share(double radius, double x, double y)
{
    return disc_area_to(radius, x + 0.5, y + 0.5) - disc_area_to(radius, x - 0.5, y + 0.5) -
           disc_area_to(radius, x + 0.5, y - 0.5) + disc_area_to(radius, x - 0.5, y - 0.5);
}

/* Cuts off what lies beyond `distance` along `normal`, and returns the corners that are left. */
static int clip(Point *corners, int count, Point normal, double distance)
{
    Point kept[MAX_CORNERS];
    int length = 0;
    for (int i = 0; i < count && length + 2 <= MAX_CORNERS; i++) {
        const Point a = corners[i], b = corners[(i + 1) % count];
        const double from = a.x * normal.x + a.y * normal.y - distance;
        const double to = b.x * normal.x + b.y * normal.y - distance;
        if (from <= 0)
            kept[length++] = a;
        if ((from <= 0) != (to <= 0)) {
            const double t = from / (from - to);
            kept[length++] = (Point){a.x + t * (b.x - a.x), a.y + t * (b.y - a.y)};
        }
    }
    memcpy(corners, kept, length * sizeof *kept);
    return length;
}

static double polygon_share(const Point *normals, int sides, double apothem, double x, double y)
{
    Point corners[MAX_CORNERS] = {{-0.5, -0.5}, {0.5, -0.5}, {0.5, 0.5}, {-0.5, 0.5}};
    int count = 4;
    for (const Point *normal = normals; normal < normals + sides; normal++) {
        const double distance = apothem - x * normal->x - y * normal->y;
        if (distance < G_SQRT2 / 2)
            count = clip(corners, count, *normal, distance);
    }
    double twice = 0;
    for (int i = 0; i < count; i++)
        twice +=
            corners[i].x * corners[(i + 1) % count].y - corners[i].y * corners[(i + 1) % count].x;
    return twice / 2;
}

/* Indexed by the source pixel's column and row, from MAX_REACH before the output's. */
typedef struct {
    int32_t shares[MAX_SIDE][MAX_SIDE];
    int32_t reach;
} Coverage;

static int32_t share_at(const Coverage *coverage, int dx, int dy)
{
    return coverage->shares[MAX_REACH + dx][MAX_REACH + dy];
}

/* Returns the area. A light spreads into the shape, so an output gathers from the opposite one. */
static double cover(Coverage *coverage, const GpuboxApertureShape *shape)
{
    const int sides = shape->blades >= 3 ? shape->blades : 0;
    const double apothem = shape->radius * (sides ? cos(G_PI / sides) : 1);
    g_autofree Point *normals = g_new(Point, sides);
    for (int i = 0; i < sides; i++) {
        const double angle = shape->rotation + (2 * i + 1) * G_PI / sides;
        normals[i] = (Point){-sin(angle), cos(angle)};
    }
    double area = 0;
    for (int dx = -coverage->reach; dx <= coverage->reach; dx++) {
        for (int dy = -coverage->reach; dy <= coverage->reach; dy++) {
            const double distance = sqrt(dx * dx + dy * dy);
            double share = distance < apothem ? 1 : 0;
            if (distance > apothem - 1 && distance < shape->radius + 1)
                share = sides ? polygon_share(normals, sides, apothem, dx, dy)
                              : disc_share(shape->radius, dx, dy);
            area += coverage->shares[MAX_REACH + dx][MAX_REACH + dy] =
                (int32_t)lround(share * WHOLE);
        }
    }
    return area / WHOLE;
}

/* Whether multiplying the offsets by these signs changes nothing. */
static gboolean is_symmetric(const Coverage *coverage, int sign_x, int sign_y)
{
    for (int dx = -coverage->reach; dx <= coverage->reach; dx++) {
        for (int dy = -coverage->reach; dy <= coverage->reach; dy++) {
            if (share_at(coverage, dx, dy) != share_at(coverage, sign_x * dx, sign_y * dy))
                return FALSE;
        }
    }
    return TRUE;
}

/* A sweep that is being written. */
typedef struct {
    const Coverage *coverage;
    GArray *taps;
    int side;    /* the sign of its columns' offsets */
    int last;    /* the distance of its last column */
    int outputs; /* GPUBOX_TAP_LEFT, GPUBOX_TAP_RIGHT or both */
    gboolean pairs;
    int loaded, last_kept; /* rows, or NO_ROW */
    gboolean kept[MAX_SIDE];
} Sweep;

/* A row joins the inner sum once it is whole in all the columns that are still to come. */
static gboolean stays_whole(const Sweep *sweep, int distance, int dy)
{
    return distance > sweep->last &&
           share_at(sweep->coverage, sweep->side * (distance - 1), dy) == WHOLE &&
           share_at(sweep->coverage, sweep->side * sweep->last, dy) == WHOLE;
}

static void append_tap(Sweep *sweep, int32_t share, int flags, int distance, int dy)
{
    if (dy != sweep->loaded)
        flags |= GPUBOX_TAP_LOAD | (sweep->pairs && dy != 0 ? GPUBOX_TAP_PAIR : 0);
    sweep->loaded = dy;
    const GpuboxSweepTap tap = {(float)share / WHOLE, (uint8_t)flags, (uint8_t)distance,
                                (int16_t)dy};
    g_array_append_val(sweep->taps, tap);
}

static void add_tap(Sweep *sweep, int distance, int dy)
{
    const int32_t share = share_at(sweep->coverage, sweep->side * distance, dy);
    gboolean *kept = &sweep->kept[MAX_REACH + dy];
    if (*kept || share == 0)
        return;
    *kept = stays_whole(sweep, distance, dy);
    sweep->last_kept = *kept ? dy : sweep->last_kept;
    append_tap(sweep, share, *kept ? GPUBOX_TAP_KEEP : 0, distance, dy);
}

/* Rows go outwards, so the last one of a column is mostly the first of the next, and is in hand. */
static void add_sweep(Sweep sweep)
{
    const int reach = sweep.coverage->reach;
    sweep.loaded = sweep.last_kept = NO_ROW;
    for (int distance = reach; distance >= sweep.last; distance--) {
        const guint before = sweep.taps->len;
        for (int dy = 0; dy <= reach; dy++)
            add_tap(&sweep, distance, dy);
        for (int dy = -1; dy >= -reach && !sweep.pairs; dy--)
            add_tap(&sweep, distance, dy);
        /* Even with no weight, a row from outside the column would bring its NaNs in. */
        if (sweep.taps->len == before)
            append_tap(&sweep, 0, 0, distance, sweep.last_kept);
        g_array_index(sweep.taps, GpuboxSweepTap, sweep.taps->len - 1).flags |=
            distance == 0 ? GPUBOX_TAP_LEFT : sweep.outputs;
    }
}

GpuboxAperture gpubox_aperture_design(GpuboxPlan *plan, const GpuboxApertureShape *shape)
{
    g_autofree Coverage *coverage = g_new0(Coverage, 1);
    coverage->reach = (int32_t)ceil(shape->radius - 0.5);
    g_assert(coverage->reach <= MAX_REACH);
    GpuboxAperture aperture = {.reach = coverage->reach,
                               .inverse_area = (float)(1 / cover(coverage, shape)),
                               .rounding = (float)(coverage->reach + 8) * FLT_EPSILON};

    const gboolean mirrored = is_symmetric(coverage, -1, 1);
    Sweep sweep = {.coverage = coverage,
                   .taps = g_array_new(TRUE, FALSE, sizeof(GpuboxSweepTap)),
                   .side = -1,
                   .outputs = GPUBOX_TAP_LEFT | (mirrored ? GPUBOX_TAP_RIGHT : 0),
                   .pairs = is_symmetric(coverage, 1, -1)};
    add_sweep(sweep);
    aperture.ends[0] = (int32_t)sweep.taps->len;
    if (!mirrored) {
        sweep.side = sweep.last = 1;
        sweep.outputs = GPUBOX_TAP_RIGHT;
        add_sweep(sweep);
    }
    aperture.ends[1] = (int32_t)sweep.taps->len;
    aperture.taps = gpubox_plan_keep(plan, g_array_free(sweep.taps, FALSE));
    return aperture;
}
