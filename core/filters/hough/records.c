#include "filters/hough/records.h"

#include "base/hypot.h"
#include "kernels/edges/paint.h"

const GpuboxParam gpubox_param_result_format = {
    .name = "format",
    .label = N_("Format"),
    .help = N_("The form of the text that gives what was measured."),
    .type = GPUBOX_PARAM_CHOICE,
    .choices = (const GpuboxChoice[]){[GPUBOX_FORMAT_JSON] = {"json", N_("JSON")},
                                      [GPUBOX_FORMAT_CSV] = {"csv", N_("CSV")},
                                      {NULL, NULL}},
    .tier = GPUBOX_TIER_SCRIPT,
};

static gboolean is_painted(const GpuboxListing *listing)
{
    return listing->output == GPUBOX_OUTPUT_OVERLAY || listing->output == GPUBOX_OUTPUT_SHAPES;
}

size_t gpubox_listing_bytes(const GpuboxListing *listing)
{
    return is_painted(listing) ? sizeof(GpuboxStrokes) + listing->count * sizeof(GpuboxStroke) : 0;
}

double gpubox_records_round(double value)
{
    return round(value * 1000) / 1000 + 0.0; /* the sum turns -0 into 0 */
}

void gpubox_records_append_number(GString *text, double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    g_string_append(text,
                    g_ascii_formatd(digits, sizeof digits, "%.13g", gpubox_records_round(value)));
}

static void append_json(GString *text, const char *name, const char *const *fields,
                        const GpuboxRecord *records, size_t count, gboolean is_cut)
{
    g_string_append_printf(text, "{\"%s\": [", name);
    for (size_t i = 0; i < count; i++) {
        g_string_append(text, i ? ", {" : "{");
        for (int f = 0; fields[f]; f++) {
            g_string_append_printf(text, "%s\"%s\": ", f ? ", " : "", fields[f]);
            gpubox_records_append_number(text, records[i].fields[f]);
        }
        g_string_append_c(text, '}');
    }
    g_string_append(text, is_cut ? "], \"truncated\": true}" : "]}");
}

static void append_csv(GString *text, const char *const *fields, const GpuboxRecord *records,
                       size_t count)
{
    for (int f = 0; fields[f]; f++)
        g_string_append_printf(text, "%s%c", fields[f], fields[f + 1] ? ',' : '\n');
    for (size_t i = 0; i < count; i++) {
        for (int f = 0; fields[f]; f++) {
            gpubox_records_append_number(text, records[i].fields[f]);
            g_string_append_c(text, fields[f + 1] ? ',' : '\n');
        }
    }
}

static void append_attribute(GString *text, const char *name, double value)
{
    g_string_append_printf(text, " %s=\"", name);
    gpubox_records_append_number(text, value);
    g_string_append_c(text, '"');
}

static void append_svg(GString *text, const GpuboxListing *listing, const GpuboxRecord *records,
                       size_t count, gboolean is_cut)
{
    /* SVG's whole numbers are the pixels' corners, so the view starts half a pixel early. */
    g_string_append_printf(text,
                           "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                           "viewBox=\"-0.5 -0.5 %d %d\" fill=\"none\" stroke=\"red\"",
                           listing->width, listing->height, listing->width, listing->height);
    append_attribute(text, "stroke-width", listing->line_width);
    g_string_append(text, is_cut ? " data-truncated=\"true\">\n" : ">\n");
    for (size_t i = 0; i < count; i++) {
        const GpuboxShape *shape = &records[i].shape;
        const gboolean round = shape->radius > 0;
        g_string_append(text, round ? "  <circle" : "  <line");
        append_attribute(text, round ? "cx" : "x1", shape->x1);
        append_attribute(text, round ? "cy" : "y1", shape->y1);
        append_attribute(text, round ? "r" : "x2", round ? shape->radius : shape->x2);
        if (!round)
            append_attribute(text, "y2", shape->y2);
        g_string_append(text, "/>\n");
    }
    g_string_append(text, "</svg>\n");
}

static gboolean store_strokes(GpuboxAnalysis *analysis, const GpuboxShape *shapes, size_t count,
                              GError **error)
{
    const size_t bytes = sizeof(GpuboxStrokes) + count * sizeof(GpuboxStroke);
    g_autofree GpuboxStrokes *header = gpubox_allocate_zeros(1, bytes, error);
    if (!header)
        return FALSE;
    header->count = (uint32_t)count;
    GpuboxStroke *strokes = (GpuboxStroke *)(header + 1);
    for (size_t i = 0; i < count; i++) {
        const GpuboxShape *shape = &shapes[i];
        const double dx = shape->x2 - shape->x1, dy = shape->y2 - shape->y1,
                     length = gpubox_hypot(dx, dy);
        strokes[i] = (GpuboxStroke){.x = (float)shape->x1,
                                    .y = (float)shape->y1,
                                    .unit_x = length > 0 ? (float)(dx / length) : 1.0f,
                                    .unit_y = length > 0 ? (float)(dy / length) : 0.0f,
                                    .length = (float)length,
                                    .radius = (float)shape->radius};
    }
    return gpubox_analysis_store(analysis, analysis->target, header, bytes, error);
}

gboolean gpubox_records_report(GpuboxAnalysis *analysis, const GpuboxListing *listing,
                               const char *name, const char *const *fields,
                               const GpuboxRecord *records, size_t count, GError **error)
{
    const gboolean is_cut = count > listing->count;
    count = MIN(count, listing->count);
    if (is_cut && count == GPUBOX_MAX_RECORDS)
        analysis->warn(analysis,
                       _("more was found than a list can hold, so it has the strongest only"));
    GpuboxShape *shapes = gpubox_allocate_zeros(count, sizeof *shapes, error);
    if (!shapes)
        return FALSE;
    for (size_t i = 0; i < count; i++) {
        const GpuboxShape *shape = &records[i].shape;
        shapes[i] = (GpuboxShape){gpubox_records_round(shape->x1), gpubox_records_round(shape->y1),
                                  gpubox_records_round(shape->x2), gpubox_records_round(shape->y2),
                                  gpubox_records_round(shape->radius)};
    }

    GString *text = g_string_new(NULL);
    if (listing->format == GPUBOX_FORMAT_JSON)
        append_json(text, name, fields, records, count, is_cut);
    else if (listing->format == GPUBOX_FORMAT_CSV)
        append_csv(text, fields, records, count);
    else
        append_svg(text, listing, records, count, is_cut);
    gpubox_findings_clear(analysis->findings);
    analysis->findings->text = g_string_free(text, FALSE);
    analysis->findings->shapes = shapes;
    analysis->findings->shape_count = count;
    return !is_painted(listing) || store_strokes(analysis, shapes, count, error);
}
