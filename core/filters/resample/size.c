#include "filters/resample/size.h"

#include "filters/common/geometry.h"

gboolean gpubox_size_check_text(const char *text, GError **error)
{
    GpuboxGeometry geometry;
    if (!gpubox_geometry_parse(text, &geometry, error))
        return FALSE;
    for (int axis = 0; axis < GPUBOX_AXES; axis++) {
        if (geometry.given[axis] && geometry.sides[axis] == 0)
            return gpubox_fail(error, GPUBOX_ERROR_CHAIN,
                               _("a side cannot be 0; leave it out, as in 800 or x600, to have it "
                                 "follow the other"));
    }
    return TRUE;
}

gboolean gpubox_size_accept(const GpuboxPlan *plan, const char *name,
                            const double wanted[GPUBOX_AXES], int32_t size[GPUBOX_AXES],
                            GError **error)
{
    /* A slip of the finger must not fill the memory, but a huge picture may still be turned. */
    static const double MOST_PIXELS = 0x1p30, MOST_GROWTH = 4;
    const int32_t *input = gpubox_plan_plane(plan, 0)->size;
    const double width = MAX(wanted[GPUBOX_X], 1), height = MAX(wanted[GPUBOX_Y], 1);
    if (MAX(width, height) > GPUBOX_MAX_SIDE ||
        width * height > MAX(MOST_PIXELS, MOST_GROWTH * input[GPUBOX_X] * input[GPUBOX_Y]))
        return gpubox_fail(error, GPUBOX_ERROR_IMAGE,
                           _("%s would make a picture of %.0fx%.0f, which is too large: the limit "
                             "is 2^30 pixels, or four times the input's, and 2^28 on a side"),
                           name, width, height);
    size[GPUBOX_X] = (int32_t)width;
    size[GPUBOX_Y] = (int32_t)height;
    return TRUE;
}

gboolean gpubox_size_from_text(const GpuboxPlan *plan, const char *name, const char *text,
                               const int32_t from[GPUBOX_AXES], int32_t size[GPUBOX_AXES],
                               GError **error)
{
    GpuboxGeometry geometry;
    double wanted[GPUBOX_AXES];
    if (!gpubox_geometry_parse(text, &geometry, error))
        return FALSE;
    gpubox_geometry_apply(&geometry, from, wanted);
    return gpubox_size_accept(plan, name, wanted, size, error);
}
