#include "filters/common/geometry.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* Keeps every product of two sides finite. */
static const double LARGEST_NUMBER = 1e18;

/* Flags and spaces may stand anywhere. Returns the text without them. */
static char *take_flags(const char *text, GpuboxGeometry *geometry)
{
    *geometry = (GpuboxGeometry){.percent = strchr(text, '%') != NULL,
                                 .ratio = strchr(text, ':') != NULL,
                                 .area = strchr(text, '@') != NULL,
                                 .exact = strchr(text, '!') != NULL,
                                 .cover = strchr(text, '^') != NULL,
                                 .only_shrink = strchr(text, '>') != NULL,
                                 .only_grow = strchr(text, '<') != NULL};
    GString *rest = g_string_new(NULL);
    for (; *text; text++) {
        if (!strchr("%@!^><#", *text) && !g_ascii_isspace(*text))
            g_string_append_c(rest, g_ascii_tolower(*text));
    }
    g_string_replace(rest, "×", "x", 0);
    return g_string_free(rest, FALSE);
}

static const char *take_side(const char *text, GpuboxGeometry *geometry, int axis)
{
    const char *rest =
        *text == '+' || *text == '-' ? NULL : gpubox_number_scan(text, &geometry->sides[axis]);
    geometry->given[axis] = rest != NULL;
    geometry->sides[axis] = MIN(geometry->sides[axis], LARGEST_NUMBER);
    return rest ? rest : text;
}

gboolean gpubox_geometry_parse(const char *text, GpuboxGeometry *geometry, GError **error)
{
    g_autofree char *plain = take_flags(text, geometry);
    const char *rest = take_side(plain, geometry, 0);
    if (*rest == 'x' || *rest == ':')
        rest = take_side(rest + 1, geometry, 1);
    /* An offset does not change a size. */
    for (int i = 0; i < 2 && rest && (*rest == '+' || *rest == '-'); i++)
        rest = gpubox_number_scan(rest, &(double){0});

    const gboolean *given = geometry->given;
    const gboolean complete = geometry->ratio  ? given[0] && given[1]
                              : geometry->area ? given[0]
                                               : given[0] || given[1];
    if (!rest || *rest || !complete)
        return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                           _("write a size such as 50%%, 1600, x1200, 1600x1200> or 800x600!"));
    return TRUE;
}

gboolean gpubox_geometry_check(const char *text, GError **error)
{
    return gpubox_geometry_parse(text, &(GpuboxGeometry){0}, error);
}

static double round_half_up(double value)
{
    return floor(value + 0.5);
}

/* ImageMagick multiplies by reciprocals, which decides how exact halves round. */
static double inverse(double value)
{
    return 1 / MAX(value, 1e-12);
}

static void apply_percent(const GpuboxGeometry *geometry, double size[2])
{
    const double across = geometry->given[0] ? geometry->sides[0] : 100;
    const double down = geometry->given[1] ? geometry->sides[1] : across;
    size[0] = round_half_up(across * size[0] / 100);
    size[1] = round_half_up(down * size[1] / 100);
}

static void apply_ratio(const GpuboxGeometry *geometry, double size[2])
{
    const double wanted = geometry->sides[0] * inverse(geometry->sides[1]);
    const double present = size[0] * inverse(size[1]);
    if (wanted >= present)
        size[1] = round_half_up(inverse(wanted) * size[1] * present);
    else
        size[0] = round_half_up(inverse(present) * size[0] * wanted);
}

/* Scales `from` to fit the box in `size`, or to cover it. */
static void keep_shape(const GpuboxGeometry *geometry, const double from[2], double size[2])
{
    const double across = size[geometry->given[0] ? 0 : 1] / from[0];
    const double down = size[geometry->given[1] ? 1 : 0] / from[1];
    const double scale = geometry->cover       ? MAX(across, down)
                         : !geometry->given[1] ? across
                         : !geometry->given[0] ? down
                                               : MIN(across, down);
    for (int axis = 0; axis < 2; axis++)
        size[axis] = MAX(round_half_up(scale * from[axis]), 1);
}

static void apply_area(const GpuboxGeometry *geometry, const double from[2], double size[2])
{
    const double scale =
        inverse(sqrt(from[0] * from[1]) * inverse(sqrt(geometry->sides[0] + 1e-6)));
    if (from[0] * scale >= size[0] && from[1] * scale >= size[1])
        return;
    for (int axis = 0; axis < 2; axis++)
        size[axis] = round_half_up(from[axis] * scale);
}

void gpubox_geometry_apply(const GpuboxGeometry *geometry, const int32_t from[2], double to[2])
{
    /* A percentage or a ratio gives the size that the other flags then start from. */
    double base[2] = {from[0], from[1]};
    if (geometry->percent)
        apply_percent(geometry, base);
    if (geometry->ratio)
        apply_ratio(geometry, base);

    const gboolean relative = geometry->percent || geometry->ratio;
    for (int axis = 0; axis < 2; axis++)
        to[axis] =
            geometry->given[axis] && !relative ? round_half_up(geometry->sides[axis]) : base[axis];
    if (!geometry->exact && (to[0] != base[0] || to[1] != base[1]))
        keep_shape(geometry, base, to);
    for (int axis = 0; axis < 2; axis++) {
        if (geometry->only_shrink)
            to[axis] = MIN(to[axis], base[axis]);
        if (geometry->only_grow)
            to[axis] = MAX(to[axis], base[axis]);
    }
    if (geometry->area)
        apply_area(geometry, base, to);
}
