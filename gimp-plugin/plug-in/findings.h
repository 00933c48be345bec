/* What a run found in a picture, in words for a dialog. */
#ifndef GPUBOX_GIMP_FINDINGS_H
#define GPUBOX_GIMP_FINDINGS_H

#include "common/pipeline.h"

/* A line each; empty if the chain looks for nothing. `before` is where the picture was, seen from
 * its result. */
char *gpubox_findings_describe(const GpuboxPipeline *pipeline, size_t index,
                               GpuboxFilterFlags flags, const GeglRectangle *before);

#endif
