/* Spans: the part of each plane, along one axis, that a part of the output depends on. The
 * axes never affect each other, so a tile is simply a span of each. */
#pragma once

#include "plan/plan.h"

/* `length` pixels from `start`, which is inside the plane. Past its end they go on at 0. */
typedef struct {
    int32_t start, length;
} GpuboxSpan;

/* Cuts a span where it wraps round, and returns the number of pieces. */
int gpubox_span_split(GpuboxSpan span, int32_t size, GpuboxSpan pieces[2]);

/* Fills in a span for each plane up to `last`, given that one's. Planes that its segment neither
 * reads nor writes get empty ones. */
void gpubox_span_trace(const GpuboxPlan *plan, int last, int axis, GpuboxSpan output,
                       GpuboxSpan *spans);

/* The same for all segments, given the output's span. An analysis needs all of its inputs, and the
 * span of a whole plane does not wrap. */
void gpubox_span_trace_all(const GpuboxPlan *plan, int axis, GpuboxSpan output, GpuboxSpan *spans);

/* The part of the output that depends on `changed`, which does not wrap, of the input. */
GpuboxSpan gpubox_span_find_affected(const GpuboxPlan *plan, int axis, GpuboxSpan changed);

/* Whether the segment that ends with plane `last` makes `plane`, whose span has this length. */
static inline gboolean gpubox_segment_makes(const GpuboxPlan *plan, int last, int plane,
                                            int32_t length)
{
    return plane == last || (length > 0 && !gpubox_plan_plane(plan, plane)->whole);
}
