/* Analyses: passes whose course depends on what is in the picture.
 *
 * An analysis is host code that both back ends share. It has its back end run ops (op.h) over whole
 * planes, reads back short lists, decides what to do next, and leaves data in its target for later
 * passes. Its memory on the back end is fixed when the plan is made. */
#pragma once

#include "plan/backend.h"
#include "plan/gray.h"

/* What the analyses found in one picture. */
typedef struct {
    char *text;
    GpuboxShape *shapes;
    size_t shape_count;
    GpuboxField field; /* its vectors are freed with g_free() */
    gboolean has_matrix;
    double matrix[9];
    GpuboxChosen chosen;
} GpuboxFindings;

/* Frees the text and the shapes, for a later filter's. The rest stays. */
void gpubox_findings_clear(GpuboxFindings *findings);

/* One run of an analysis. The executor fills it in. */
typedef struct GpuboxAnalysis GpuboxAnalysis;

struct GpuboxAnalysis {
    GpuboxBackend *backend;
    GpuboxFindings *findings; /* of its slice; for a joint analysis, of each of the target's */
    const GpuboxImage *mask;  /* on the host: see gpubox_job_set_mask(); or NULL */
    void *target;             /* on the back end */
    int64_t target_stride, target_slice_stride;
    uint8_t *scratch; /* on the back end */
    gboolean keep_fields;
    size_t picture;   /* the job's first one, from 0, that gets an output from this stack */
    size_t turn;      /* among the stack's runs of analyses */
    GpuboxMemo *memo; /* or NULL */
    double *compute_seconds;

    /* Describes the slice in one of the inputs, and makes it first if nothing has needed it yet.
     * The tiles that make it overwrite the scratch. */
    gboolean (*read)(GpuboxAnalysis *self, int input, GpuboxSource *source, GError **error);
    /* Says how much of the analysis is done. Fails if the caller cancels. */
    gboolean (*advance)(GpuboxAnalysis *self, double fraction, GError **error);
    /* Adds a line to the report's warning. */
    void (*warn)(GpuboxAnalysis *self, const char *text);
};

enum { GPUBOX_ANALYSIS_INPUTS = 24 };

typedef struct {
    gboolean (*run)(GpuboxAnalysis *analysis, const void *settings, GError **error);
    const void *settings;                            /* owned by the plan */
    int inputs[GPUBOX_ANALYSIS_INPUTS], input_count; /* planes */
    size_t scratch_bytes, scratch_claimed;           /* in all, and before the next claim */
    gboolean joint;            /* it runs once and sees all slices, instead of once for each */
    double cpu_cost, gpu_cost; /* as a pass's, for each sample of the current plane */
} GpuboxAnalysisPass;

/* Adds an analysis, and returns its target: a whole plane that holds `bytes` of data in any form
 * for each slice. The current plane stays. */
int gpubox_plan_add_analysis(GpuboxPlan *plan, const GpuboxAnalysisPass *analysis, size_t bytes);

/* While planning: makes room in the scratch, and returns where. */
size_t gpubox_analysis_claim(GpuboxAnalysisPass *pass, size_t bytes);
/* Later claims share the room of the one at `offset`, and of those that followed it. */
void gpubox_analysis_share(GpuboxAnalysisPass *pass, size_t offset);

static inline void *gpubox_analysis_at(const GpuboxAnalysis *analysis, size_t offset)
{
    return analysis->scratch + offset;
}

/* For work on the host, which the caller may cancel. */
GpuboxCrew gpubox_analysis_crew(GpuboxAnalysis *analysis, GError **error);

gboolean gpubox_analysis_operate(GpuboxAnalysis *analysis, const GpuboxOp *op, GpuboxOpHead *args,
                                 GError **error);
/* The same for an op that counts. Its counters start at 0, and the first `count` are fetched. */
gboolean gpubox_analysis_count(GpuboxAnalysis *analysis, const GpuboxOp *op, GpuboxOpHead *args,
                               uint32_t *counters, size_t count, GError **error);
gboolean gpubox_analysis_clear(GpuboxAnalysis *analysis, void *memory, size_t words,
                               GError **error);

/* To the host from the back end, and the other way. */
gboolean gpubox_analysis_fetch(GpuboxAnalysis *analysis, void *to, const void *from, size_t bytes,
                               GError **error);
gboolean gpubox_analysis_store(GpuboxAnalysis *analysis, void *to, const void *from, size_t bytes,
                               GError **error);

/* For a result that takes all the pixels to find. The first returns FALSE unless the host has
 * kept it from a run on another region. */
gboolean gpubox_analysis_recall(const GpuboxAnalysis *analysis, void *result, size_t bytes);
void gpubox_analysis_remember(const GpuboxAnalysis *analysis, const void *result, size_t bytes);

/* Waits for the ops so far, and counts their time. */
gboolean gpubox_analysis_finish(GpuboxAnalysis *analysis, GError **error);
