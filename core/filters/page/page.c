#include "base/hypot.h"
#include "filters/hough/records.h"
#include "filters/page/sheet.h"
#include "filters/resample/fit.h"

static const GpuboxParam trim = {
    .name = "trim",
    .label = N_("Trim"),
    .help = N_("How much to cut from each side, so that no sliver of the table shows."),
    .type = GPUBOX_PARAM_REAL,
    .unit = GPUBOX_UNIT_PERCENT,
    .max = 25,
    .slider_max = 5,
    .initial = 0.4,
};

static char *format_result(const GpuboxSheet *sheet)
{
    if (!sheet->found)
        return g_strdup("{\"found\": false}");
    GString *text = g_string_new("{\"found\": true, \"corners\": [");
    for (int i = 0; i < 4; i++) {
        g_string_append(text, i ? ", [" : "[");
        gpubox_records_append_number(text, round(10 * sheet->corners[i][0]) / 10);
        g_string_append(text, ", ");
        gpubox_records_append_number(text, round(10 * sheet->corners[i][1]) / 10);
        g_string_append_c(text, ']');
    }
    return g_string_free(g_string_append(text, "]}"), FALSE);
}

static double measure_side(const GpuboxSheet *sheet, int i)
{
    const double *from = sheet->corners[i], *to = sheet->corners[(i + 1) % 4];
    return gpubox_hypot(to[0] - from[0], to[1] - from[1]);
}

static gboolean fit(const GpuboxStep *step, const GpuboxFitting *fitting, GpuboxFit *fit)
{
    const GpuboxGray *gray = fitting->sight->gray;
    GpuboxSheet sheet = {0};
    if (!gpubox_sheet_find(&fitting->crew, gray, &sheet))
        return FALSE;
    fit->text = format_result(&sheet);
    if (!(fit->moves = sheet.found))
        return TRUE;

    /* No side loses pixels. A canvas that must keep its size holds the sheet in its middle. */
    const double shape = gpubox_sheet_measure_shape(&sheet, gray->width, gray->height);
    const double margin = gpubox_step_get(step, &trim) / 100, kept = 1 - 2 * margin;
    const double width = MAX(measure_side(&sheet, 0), measure_side(&sheet, 2));
    double height = MAX(MAX(measure_side(&sheet, 1), measure_side(&sheet, 3)), width / shape);
    if (fitting->may_resize) {
        fit->size[GPUBOX_X] = (int32_t)MAX(round(kept * height * shape), 1);
        fit->size[GPUBOX_Y] = (int32_t)MAX(round(kept * height), 1);
    } else {
        height = MIN(gray->height, gray->width / shape) / kept;
    }
    const double across = 1 / (height * shape), down = 1 / height;
    fit->matrix = gpubox_matrix_chain(
        gpubox_matrix_scaling(across, down, 0.5 - (fit->size[GPUBOX_X] - 1) * across / 2,
                              0.5 - (fit->size[GPUBOX_Y] - 1) * down / 2),
        gpubox_matrix_onto((const double(*)[2])sheet.corners));
    return TRUE;
}

static gboolean emit(GpuboxPlan *plan, const GpuboxStep *step, GError **error)
{
    return gpubox_fit_add(plan, step, "clamp", error);
}

const GpuboxFilterClass gpubox_filter_page = {
    .about = {.name = "page",
              .label = N_("Crop to Page"),
              .category = GPUBOX_CATEGORY_SCAN,
              .summary = N_("Cut a sheet out of a photograph, and make it flat"),
              .help =
                  N_("Finds the four sides of a light sheet, and gives it upright and in its true "
                     "proportions. The sheet must fill a sixteenth of the picture, with all its "
                     "sides in view. A picture without one is left as it is."),
              .flags = GPUBOX_FILTER_GLOBAL | GPUBOX_FILTER_REPORTS | GPUBOX_FILTER_MOVES |
                       GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_FITS,
              .params = (const GpuboxParam *const[]){&trim, NULL}},
    .emit = emit,
    .fit = fit,
};
