#include "filters/point/light.h"
#include "filters/resample/resize_pass.h"
#include "filters/resample/size.h"

static const GpuboxParam size = {
    .name = "size",
    .label = N_("Size"),
    /* xgettext:no-c-format */
    .help = N_("An ImageMagick geometry: 50%; a width, 1600; a height, x1200; a box to fit, "
               "1600x1200; a shape, 3:2; or a number of pixels, 1000000@. Add > to only shrink, < "
               "to only enlarge, ^ to cover the box, or ! to fill it exactly."),
    .type = GPUBOX_PARAM_TEXT,
    .initial_text = "50%",
    .example = "64x48>",
    .check = gpubox_size_check_text,
};

static const GpuboxParam filter = {
    .name = "filter",
    .label = N_("Filter"),
    .help = N_("How neighbouring pixels are weighed. Automatic is Lanczos, which is sharpest; but "
               "Mitchell, which rings less, when enlarging or with alpha. Nearest keeps pixel art "
               "crisp, and area is the exact mean of what a pixel covers. Gentle is Mitchell, "
               "unless the size stays."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_RESIZE_AUTO] = {"auto", N_("Automatic")},
                                      [GPUBOX_RESIZE_LANCZOS] = {"lanczos", N_("Lanczos")},
                                      [GPUBOX_RESIZE_MITCHELL] = {"mitchell", N_("Mitchell")},
                                      [GPUBOX_RESIZE_CATROM] = {"catrom", N_("Catmull-Rom")},
                                      [GPUBOX_RESIZE_TRIANGLE] = {"triangle", N_("Triangle")},
                                      [GPUBOX_RESIZE_BOX] = {"box", N_("Box")},
                                      [GPUBOX_RESIZE_NEAREST] = {"nearest", N_("Nearest")},
                                      [GPUBOX_RESIZE_AREA] = {"area", N_("Area")},
                                      [GPUBOX_RESIZE_HERMITE] = {"hermite", N_("Hermite")},
                                      [GPUBOX_RESIZE_SPLINE] = {"spline", N_("B-spline")},
                                      [GPUBOX_RESIZE_GAUSSIAN] = {"gaussian", N_("Gaussian")},
                                      [GPUBOX_RESIZE_LANCZOS2] = {"lanczos2", N_("Lanczos 2")},
                                      [GPUBOX_RESIZE_ROBIDOUX] = {"robidoux", N_("Robidoux")},
                                      [GPUBOX_RESIZE_GENTLE] = {"gentle", N_("Gentle")},
                                      {NULL, NULL}},
};

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    const GpuboxPlane source = *gpubox_plan_plane(plan, plan->current);
    double scales[GPUBOX_AXES];
    int32_t to[GPUBOX_AXES];
    if (!gpubox_size_from_text(plan, "resize", gpubox_step_get_text(step, &size), source.size, to,
                               error))
        return FALSE;

    /* ImageMagick 7's own arithmetic, since its last bit breaks the ties below. */
    for (int axis = 0; axis < GPUBOX_AXES; axis++)
        scales[axis] = to[axis] * (1.0 / source.size[axis]);
    GpuboxResizeFilter chosen = (GpuboxResizeFilter)gpubox_step_get(step, &filter);
    if (chosen == GPUBOX_RESIZE_AUTO || chosen == GPUBOX_RESIZE_GENTLE) {
        if (memcmp(to, source.size, sizeof to) == 0)
            return TRUE;
        chosen = chosen == GPUBOX_RESIZE_GENTLE || plan->format.alpha ||
                         scales[GPUBOX_X] * scales[GPUBOX_Y] > 1
                     ? GPUBOX_RESIZE_MITCHELL
                     : GPUBOX_RESIZE_LANCZOS;
    }
    gpubox_light_add(plan, step, GPUBOX_CURVE_DECODE);
    gpubox_resize_add(plan, to, chosen, scales[GPUBOX_X] > scales[GPUBOX_Y]);
    gpubox_light_add(plan, step, GPUBOX_CURVE_ENCODE);
    return TRUE;
}

const GpuboxFilterClass gpubox_filter_resize = {
    .about = {.name = "resize",
              .label = N_("Scale"),
              .summary = N_("Make smaller or larger"),
              .help =
                  N_("Scales the picture to any size, as ImageMagick's -resize does. The filter "
                     "widens as the picture shrinks, so fine patterns do not alias, and colour "
                     "is weighted by alpha."),
              .flags = GPUBOX_FILTER_RESIZES,
              .category = GPUBOX_CATEGORY_TRANSFORM,
              .params = (const GpuboxParam *const[]){&size, &filter, &gpubox_param_light, NULL}},
    .emit = emit,
};
