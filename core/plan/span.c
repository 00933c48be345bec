#include "plan/span.h"

#include "plan/analysis.h"

/* Rows of a tile start at multiples of this, which keeps the kernels' wide accesses aligned. */
enum { ALIGN_PIXELS = 8 };

/* From `begin` up to `end`, either of which may lie outside the plane. */
typedef struct {
    int32_t begin, end;
} Range;

int gpubox_span_split(GpuboxSpan span, int32_t size, GpuboxSpan pieces[2])
{
    const int32_t first = MIN(span.length, size - span.start);
    pieces[0] = (GpuboxSpan){span.start, first};
    pieces[1] = (GpuboxSpan){0, span.length - first};
    return first < span.length ? 2 : 1;
}

/* The pixels that stand for a range. Only a wrapped one may still lie outside the plane. */
static Range apply_edge(Range range, int32_t size, int32_t edge)
{
    if (edge == GPUBOX_EDGE_WRAP)
        return range;
    if (edge != GPUBOX_EDGE_MIRROR)
        return (Range){CLAMP(range.begin, 0, size - 1), CLAMP(range.end, 1, size)};

    const int32_t first = gpubox_edge_map(range.begin, size, edge);
    const int32_t last = gpubox_edge_map(range.end - 1, size, edge);
    const int32_t length = range.end - range.begin;
    const gboolean turns_at_start = gpubox_modulo(-range.begin, 2 * size) < length;
    const gboolean turns_at_end = gpubox_modulo(size - range.begin, 2 * size) < length;
    return (Range){turns_at_start ? 0 : MIN(first, last),
                   turns_at_end ? size : MAX(first, last) + 1};
}

/* The first source pixel that target pixel j reads. */
static int32_t first_read(const GpuboxReach *reach, int32_t j)
{
    const int64_t scaled = j * reach->numerator + reach->phase;
    return (int32_t)(scaled / reach->denominator - (scaled % reach->denominator < 0)) +
           reach->first;
}

static GpuboxSpan source_span(const GpuboxReach *reach, GpuboxSpan target, int32_t target_size,
                              int32_t size)
{
    if (reach->unbounded)
        return (GpuboxSpan){0, size};
    GpuboxSpan pieces[2];
    const int count = gpubox_span_split(target, target_size, pieces);
    Range all = {G_MAXINT32, G_MININT32};
    for (int i = 0; i < count; i++) {
        const int32_t last = pieces[i].start + pieces[i].length - 1;
        Range range = {first_read(reach, pieces[i].start), first_read(reach, last) + reach->count};
        range = apply_edge(range, size, reach->edge);
        /* The second piece is one turn further round. */
        all = (Range){MIN(all.begin, range.begin + i * size), MAX(all.end, range.end + i * size)};
    }
    return (GpuboxSpan){gpubox_modulo(all.begin, size), all.end - all.begin};
}

/* A span that holds both. An empty one adds nothing. */
static GpuboxSpan unite(GpuboxSpan a, GpuboxSpan b, int32_t size)
{
    if (a.length == 0)
        return b;
    const int32_t from_a = MAX(a.length, gpubox_modulo(b.start - a.start, size) + b.length);
    const int32_t from_b = MAX(b.length, gpubox_modulo(a.start - b.start, size) + a.length);
    return from_a <= from_b ? (GpuboxSpan){a.start, from_a} : (GpuboxSpan){b.start, from_b};
}

static void require(GpuboxSpan *span, GpuboxSpan needed, int32_t size, int axis)
{
    const int32_t slack = axis == GPUBOX_X ? needed.start % ALIGN_PIXELS : 0;
    *span = unite(*span, (GpuboxSpan){needed.start - slack, needed.length + slack}, size);
    if (span->length >= size)
        *span = (GpuboxSpan){0, size};
}

/* Adds what pass `index` reads for its target's span. */
static void require_inputs(const GpuboxPlan *plan, int index, int axis, GpuboxSpan *spans)
{
    const GpuboxPass *pass = gpubox_plan_pass(plan, index);
    const int32_t target_size = gpubox_plan_plane(plan, index + 1)->size[axis];
    for (int k = 0; k <= pass->side_count; k++) {
        const GpuboxInput *input = &pass->inputs[k];
        const int32_t size = gpubox_plan_plane(plan, input->plane)->size[axis];
        require(&spans[input->plane],
                source_span(&input->reach[axis], spans[index + 1], target_size, size), size, axis);
    }
}

void gpubox_span_trace(const GpuboxPlan *plan, int last, int axis, GpuboxSpan output,
                       GpuboxSpan *spans)
{
    memset(spans, 0, last * sizeof *spans);
    spans[last] = output;
    for (int i = last - 1; i >= 0; i--) {
        if (gpubox_segment_makes(plan, last, i + 1, spans[i + 1].length))
            require_inputs(plan, i, axis, spans);
    }
}

void gpubox_span_trace_all(const GpuboxPlan *plan, int axis, GpuboxSpan output, GpuboxSpan *spans)
{
    const int last = gpubox_plan_length(plan);
    memset(spans, 0, last * sizeof *spans);
    spans[last] = output;
    for (int i = last; i >= 0; i--) {
        const GpuboxPlane *plane = gpubox_plan_plane(plan, i);
        const gboolean is_analysed = gpubox_plan_is_analysed(plan, i);
        if (is_analysed || (plane->whole && spans[i].start + spans[i].length > plane->size[axis]))
            spans[i] = (GpuboxSpan){0, plane->size[axis]};
        if (is_analysed) {
            const GpuboxAnalysisPass *analysis = gpubox_plan_pass(plan, i - 1)->settings;
            for (const int *k = analysis->inputs; k < analysis->inputs + analysis->input_count; k++)
                spans[*k] = (GpuboxSpan){0, gpubox_plan_plane(plan, *k)->size[axis]};
        } else if (i > 0 && spans[i].length > 0) {
            require_inputs(plan, i - 1, axis, spans);
        }
    }
}

static gboolean depends_on(const GpuboxPlan *plan, int axis, GpuboxSpan output, GpuboxSpan changed)
{
    const int last = gpubox_plan_length(plan);
    g_autofree GpuboxSpan *spans = g_new(GpuboxSpan, last + 1);
    gpubox_span_trace_all(plan, axis, output, spans);
    const int32_t size = gpubox_plan_plane(plan, 0)->size[axis];
    return gpubox_modulo(changed.start - spans[0].start, size) < spans[0].length ||
           gpubox_modulo(spans[0].start - changed.start, size) < changed.length;
}

/* How many pixels at one end of the output do not depend on `changed`. Bisecting what the output
 * reads holds for any reach, so passes need not describe theirs in both directions. */
static int32_t count_unaffected(const GpuboxPlan *plan, int axis, GpuboxSpan changed, int32_t size,
                                gboolean at_end)
{
    int32_t least = 0, most = size;
    while (least < most) {
        const int32_t count = most - (most - least) / 2;
        if (depends_on(plan, axis, (GpuboxSpan){at_end ? size - count : 0, count}, changed))
            most = count - 1;
        else
            least = count;
    }
    return least;
}

GpuboxSpan gpubox_span_find_affected(const GpuboxPlan *plan, int axis, GpuboxSpan changed)
{
    const int32_t size = gpubox_plan_plane(plan, gpubox_plan_length(plan))->size[axis];
    const int32_t before = count_unaffected(plan, axis, changed, size, FALSE);
    const int32_t after = count_unaffected(plan, axis, changed, size, TRUE);
    return before + after < size ? (GpuboxSpan){before, size - before - after} : (GpuboxSpan){0};
}
