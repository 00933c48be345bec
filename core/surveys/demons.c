#include "surveys/demons.h"

/* Shorter shifts are noise, which a field's colours should not blow up. */
static const double LEAST_FIELD_RANGE = 1;

static gboolean show(const GpuboxDemonsSurvey *s, const GpuboxAlignment *alignment,
                     GpuboxSlices moving, int32_t first_slice, GError **error)
{
    const GpuboxFlow *flow = &alignment->flow;
    GpuboxSurvey *survey = flow->survey;
    const GpuboxSlices to = {(uint8_t *)survey->target + first_slice * survey->target_slice_stride,
                             survey->target_stride, survey->target_slice_stride, s->output_type,
                             s->output_channels};
    if (s->draw.show == GPUBOX_DEMONS_SHOW_WARPED) {
        GpuboxDemonsResample resample = s->resample;
        resample.from = moving;
        resample.to = to;
        resample.field = flow->field;
        return gpubox_flow_run(survey, GPUBOX_DEMONS_RESAMPLE, flow->grid, &resample.head, error);
    }
    GpuboxDemonsDraw draw = s->draw;
    draw.to = to;
    draw.fixed = flow->fixed;
    draw.moving = flow->moving;
    draw.field = flow->field;
    if (draw.inverse_range == 0)
        draw.inverse_range = (float)(1 / MAX(alignment->longest, LEAST_FIELD_RANGE));
    return gpubox_flow_run(survey, GPUBOX_DEMONS_DRAW, flow->grid, &draw.head, error);
}

static gboolean keep_field(const GpuboxFlow *flow, GpuboxFindings *findings, GError **error)
{
    GpuboxDemonsResize args = {.from = flow->field, .to = flow->spare};
    if (!gpubox_flow_run(flow->survey, GPUBOX_DEMONS_INTERLEAVE, flow->grid, &args.head, error))
        return FALSE;
    const int32_t *size = flow->grid.size;
    const size_t floats = (size_t)size[0] * size[1] * flow->grid.axes;
    for (int32_t z = 0; z < size[2]; z++) {
        g_free((void *)findings[z].field.vectors);
        findings[z].field = (GpuboxField){0};
        float *vectors = gpubox_survey_allocate(floats, sizeof *vectors, error);
        if (!vectors)
            return FALSE;
        findings[z].field = (GpuboxField){size[0], size[1], flow->grid.axes, vectors};
        if (!gpubox_survey_fetch(flow->survey, vectors, args.to + z * floats,
                                 floats * sizeof *vectors, error))
            return FALSE;
    }
    return TRUE;
}

static char *format_metric(double metric, GpuboxTextFormat format)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(metric))
        return g_strdup(format == GPUBOX_FORMAT_JSON ? "null" : "");
    return g_strdup(g_ascii_formatd(text, sizeof text, "%.6g", metric));
}

static void report(const GpuboxDemonsSurvey *s, const GpuboxAlignment *alignment,
                   GpuboxFindings *findings)
{
    g_autofree char *before = format_metric(alignment->before, s->format);
    g_autofree char *after = format_metric(alignment->after, s->format);
    for (int32_t z = 0; z < alignment->flow.grid.size[2]; z++) {
        gpubox_findings_clear(&findings[z]);
        findings[z].text = g_strdup_printf(
            s->format == GPUBOX_FORMAT_JSON
                ? "{\"iterations\": %d, \"metric-before\": %s, \"metric-after\": %s}"
                : "iterations,metric-before,metric-after\n%d,%s,%s\n",
            alignment->iterations, before, after);
    }

    g_autofree char *warning = NULL;
    if (isnan(alignment->after))
        warning = g_strdup(_("demons: nothing was aligned, since the pictures have no opaque, "
                             "finite pixels in common"));
    else if (alignment->after > alignment->before && strcmp(before, after) != 0)
        warning = g_strdup_printf(_("demons: the alignment made the pictures less alike: their "
                                    "mean squared difference rose from %s to %s"),
                                  before, after);
    if (warning)
        gpubox_run_warn(alignment->flow.survey->run, warning);
}

gboolean gpubox_demons_survey(GpuboxSurvey *survey, const void *settings, GError **error)
{
    const GpuboxDemonsSurvey *s = settings;
    const int32_t depth = s->pyramid.levels[0].grid.size[2];
    GpuboxSource stack;
    if (!gpubox_survey_read(survey, 0, &stack, error))
        return FALSE;
    GpuboxDemonsGray gray = s->gray;
    gray.from = (GpuboxSlices){(uint8_t *)stack.pixels, stack.stride, stack.slice_stride,
                               stack.type, stack.channels};
    if (!gpubox_pyramid_load(survey, &s->pyramid, FALSE, gray, error))
        return FALSE;

    for (int32_t i = 0; i < s->count; i++) {
        GpuboxAlignment alignment;
        GpuboxFindings *findings = survey->findings + (ptrdiff_t)i * depth;
        gray.from.pixels += depth * stack.slice_stride;
        if (!gpubox_pyramid_load(survey, &s->pyramid, TRUE, gray, error) ||
            !gpubox_pyramid_align(survey, &s->pyramid, (double)i / s->count, 1.0 / s->count,
                                  &alignment, error) ||
            !show(s, &alignment, gray.from, i * depth, error) ||
            (survey->run->keep_fields && !keep_field(&alignment.flow, findings, error)))
            return FALSE;
        report(s, &alignment, findings);
    }
    return TRUE;
}
