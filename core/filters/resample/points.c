#include "filters/resample/points.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

/* With brackets, so that a list can be pasted from JSON. */
#define GAPS " \t\r\n,;()[]"

gboolean gpubox_points_parse(const char *text, int count, const int32_t size[2],
                             double (*points)[2], GError **error)
{
    for (int i = 0; text && i < 2 * count; i++) {
        double *value = &points[i / 2][i % 2];
        text = gpubox_number_scan(text + strspn(text, GAPS), value);
        if (text && *text == '%') {
            *value *= size[i % 2] / 100.0;
            text++;
        }
        if (text && (!isfinite(*value) || !strchr(GAPS, *text)))
            text = NULL;
    }
    if (text && !text[strspn(text, GAPS)])
        return TRUE;
    return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                       count == 1 ? _("expected a point, such as 120,80 or 50%%,50%%")
                                  : _("expected four points in quotes, such as \"10,20 500,0 "
                                      "480,700 0,650\""));
}

gboolean gpubox_point_check(const char *text, GError **error)
{
    double point[1][2];
    return gpubox_points_parse(text, 1, (int32_t[]){1, 1}, point, error);
}

gboolean gpubox_corners_check(const char *text, GError **error)
{
    double points[4][2];
    return gpubox_points_parse(text, 4, (int32_t[]){1, 1}, points, error);
}
