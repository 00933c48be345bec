/* From a plane of ridges to a mask of edges: Canny's thresholds and hysteresis. */
#pragma once

#include "kernels/common/mask.h"
#include "plan/analysis.h"

extern const GpuboxOp gpubox_lit_pixels_op, gpubox_outline_op;

typedef struct {
    gboolean has_thresholds; /* the ridges are weak or strong already */
    /* Otherwise, a strong edge has at least this share of the picture's strongest, and this
     * magnitude. */
    double share, least;
    double erased_share;  /* of the plane, whose ridges the caller has taken away */
    size_t weak, parents; /* in the scratch */
} GpuboxEdgeSearch;

/* While planning: makes room to search planes up to this size. Later claims share that room, so a
 * search overwrites them. */
void gpubox_edges_claim(GpuboxEdgeSearch *search, GpuboxAnalysisPass *pass,
                        const GpuboxPlane *plane);

size_t gpubox_edges_mask_bytes(const GpuboxPlane *plane);

/* Fills in `edges`, which has the size of `ridges`. */
gboolean gpubox_edges_find(GpuboxAnalysis *analysis, const GpuboxEdgeSearch *search,
                           const GpuboxSource *ridges, GpuboxMask edges, GError **error);

/* The analysis that puts the edges of its one input in its target. Its settings are the search. */
gboolean gpubox_edges_analysis(GpuboxAnalysis *analysis, const void *settings, GError **error);
