#include "filters/register/demons_analysis.h"

/* Shorter shifts are noise, which a field's colours should not blow up. */
static const double LEAST_FIELD_RANGE = 1;

static gboolean show(const GpuboxDemonsAnalysis *s, const GpuboxAlignment *alignment,
                     GpuboxSlices moving, GError **error)
{
    const GpuboxFlow *flow = &alignment->flow;
    GpuboxAnalysis *analysis = flow->analysis;
    const GpuboxSlices to = {analysis->target, analysis->target_stride,
                             analysis->target_slice_stride, s->output_type, s->output_channels};
    if (s->draw.show == GPUBOX_DEMONS_SHOW_WARPED) {
        GpuboxDemonsResample resample = s->resample;
        resample.from = moving;
        resample.to = to;
        resample.field = flow->field;
        return gpubox_flow_run(analysis, &gpubox_demons_resample_op, flow->grid, &resample.head,
                               error);
    }
    GpuboxDemonsDraw draw = s->draw;
    draw.to = to;
    draw.fixed = flow->fixed;
    draw.moving = flow->moving;
    draw.field = flow->field;
    if (draw.inverse_range == 0)
        draw.inverse_range = (float)(1 / MAX(alignment->longest, LEAST_FIELD_RANGE));
    return gpubox_flow_run(analysis, &gpubox_demons_draw_op, flow->grid, &draw.head, error);
}

/* The field leaves as a picture would, on several threads. */
static gboolean keep_field(const GpuboxFlow *flow, GError **error)
{
    GpuboxAnalysis *analysis = flow->analysis;
    const int32_t *size = flow->grid.size, axes = flow->grid.axes;
    const int64_t stride = (int64_t)size[0] * axes * (int64_t)sizeof(float);
    g_autofree GpuboxImage *images = gpubox_allocate_zeros(size[2], sizeof *images, error);
    if (!images)
        return FALSE;
    for (int32_t z = 0; z < size[2]; z++) {
        float *vectors = gpubox_allocate_zeros(size[1], stride, error);
        if (!vectors)
            return FALSE;
        g_free((void *)analysis->findings[z].field.vectors);
        analysis->findings[z].field = (GpuboxField){size[0], size[1], axes, vectors};
        images[z] =
            (GpuboxImage){.format = {size[0], size[1], GPUBOX_SAMPLE_F32, GPUBOX_MODEL_BANDS, axes},
                          .pixels = vectors,
                          .stride = stride};
    }
    GpuboxDemonsResize args = {.from = flow->field, .to = flow->spare};
    GpuboxTransfer transfer = {.images = images,
                               .count = size[2],
                               .direction = GPUBOX_WRITE,
                               .span = {{0, size[0]}, {0, size[1]}, {0, size[2]}},
                               .buffer = (uint8_t *)args.to,
                               .stride = stride,
                               .slice_stride = stride * size[1]};
    GpuboxBackend *backend = analysis->backend;
    return gpubox_flow_run(analysis, &gpubox_demons_interleave_op, flow->grid, &args.head, error) &&
           gpubox_analysis_finish(analysis, error) && backend->transfer(backend, &transfer, error);
}

static char *format_metric(double metric, GpuboxTextFormat format)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (isnan(metric))
        return g_strdup(format == GPUBOX_FORMAT_JSON ? "null" : "");
    return g_strdup(g_ascii_formatd(text, sizeof text, "%.6g", metric));
}

static void report(const GpuboxDemonsAnalysis *s, const GpuboxAlignment *alignment,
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
}

/* Names the picture, or the volume's slices, from the job's number `first` on. */
static void warn_of(const GpuboxFlow *flow, size_t first, const char *text)
{
    const size_t depth = flow->grid.size[2];
    g_autofree char *warning =
        depth > 1
            ? g_strdup_printf(_("demons: pictures %zu to %zu: %s"), first + 1, first + depth, text)
            : g_strdup_printf(_("demons: picture %zu: %s"), first + 1, text);
    flow->analysis->warn(flow->analysis, warning);
}

static void warn(const GpuboxAlignment *alignment)
{
    const GpuboxFlow *flow = &alignment->flow;
    const size_t moving = flow->analysis->picture;
    g_autofree char *before = format_metric(alignment->before, GPUBOX_FORMAT_JSON);
    g_autofree char *after = format_metric(alignment->after, GPUBOX_FORMAT_JSON);
    if (isnan(alignment->after)) {
        warn_of(
            flow, moving,
            _("nothing was aligned, since the pictures have no opaque, finite pixels in common"));
    } else if (alignment->blank[GPUBOX_FIXED]) {
        warn_of(flow, 0,
                _("nothing was aligned, since the reference is blank: its opaque pixels all have "
                  "one brightness"));
    } else if (alignment->blank[GPUBOX_MOVING]) {
        warn_of(flow, moving,
                _("nothing was aligned, since the picture is blank: its opaque pixels all have one "
                  "brightness"));
    } else if (alignment->after > alignment->before && strcmp(before, after) != 0) {
        g_autofree char *text =
            g_strdup_printf(_("the alignment made the pictures less alike: "
                              "their mean squared difference rose from %s to %s"),
                            before, after);
        warn_of(flow, moving, text);
    } else if (alignment->unlike) {
        warn_of(
            flow, moving,
            _("the result does not resemble the reference, so the alignment is probably wrong"));
    }
}

/* Ink on transparency has one brightness, and its shapes are all in alpha. So if what is opaque
 * proves blank, both pictures are laid on white paper. */
static gboolean align(GpuboxAnalysis *analysis, const GpuboxDemonsAnalysis *s,
                      GpuboxDemonsGray grays[2], GpuboxAlignment *alignment, GError **error)
{
    if (!gpubox_align(analysis, &s->align, grays, alignment, error))
        return FALSE;
    if (s->gray.weighting.opaque == 0.0f ||
        !(alignment->blank[GPUBOX_FIXED] || alignment->blank[GPUBOX_MOVING]))
        return TRUE;
    grays[GPUBOX_FIXED].on_paper = grays[GPUBOX_MOVING].on_paper = TRUE;
    return gpubox_align(analysis, &s->align, grays, alignment, error);
}

gboolean gpubox_demons_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error)
{
    const GpuboxDemonsAnalysis *s = settings;
    const int32_t depth = s->align.pyramid.levels[0].grid.size[2];
    GpuboxSource stack;
    if (!analysis->read(analysis, 0, &stack, error))
        return FALSE;
    GpuboxDemonsGray grays[] = {s->gray, s->gray};
    grays[0].from = grays[1].from = (GpuboxSlices){(uint8_t *)stack.pixels, stack.stride,
                                                   stack.slice_stride, stack.type, stack.channels};
    grays[GPUBOX_MOVING].from.pixels += depth * stack.slice_stride;
    GpuboxAlignment alignment;
    if (!align(analysis, s, grays, &alignment, error) ||
        !show(s, &alignment, grays[GPUBOX_MOVING].from, error) ||
        (analysis->keep_fields && !keep_field(&alignment.flow, error)))
        return FALSE;
    report(s, &alignment, analysis->findings);
    warn(&alignment);
    return TRUE;
}
