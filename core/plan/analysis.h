/* Surveys: passes whose course depends on what is in the picture.
 *
 * A survey is host code that both back ends share. It has its back end run ops (op.h) over whole
 * planes, reads back short lists, decides what to do next, and leaves data in its target for later
 * passes. Its memory on the back end is fixed when the plan is made. */
#pragma once

#include "run/executor.h"

typedef struct GpuboxExecution GpuboxExecution;

struct GpuboxSurvey {
    GpuboxRun *run;
    GpuboxFindings *findings; /* of its slice; for a joint survey, of each of the target's */
    void *target;             /* on the back end */
    int64_t target_stride, target_slice_stride;
    uint8_t *scratch; /* on the back end */
    GpuboxExecution *execution;
    int plane;
    int32_t slice; /* 0 for a joint survey */
};

/* While planning: makes room in the scratch, and returns where. */
size_t gpubox_survey_claim(GpuboxSurveyPass *pass, size_t bytes);
/* Later claims share the room of the one at `offset`, and of those that followed it. */
void gpubox_survey_share(GpuboxSurveyPass *pass, size_t offset);

static inline void *gpubox_survey_at(const GpuboxSurvey *survey, size_t offset)
{
    return survey->scratch + offset;
}

/* Describes the slice in one of the pass's inputs, and makes it first if nothing has needed it yet.
 * The tiles that make it overwrite the scratch. */
gboolean gpubox_survey_read(GpuboxSurvey *survey, int input, GpuboxSource *source, GError **error);

/* Says how much of the survey is done. Fails if the caller cancels. */
gboolean gpubox_survey_advance(GpuboxSurvey *survey, double fraction, GError **error);

gboolean gpubox_survey_operate(GpuboxSurvey *survey, GpuboxOp op, GpuboxOpHead *args,
                               GError **error);
/* The same for an op that counts. Its counters start at 0, and the first `count` are fetched. */
gboolean gpubox_survey_tally(GpuboxSurvey *survey, GpuboxOp op, GpuboxOpHead *args,
                             uint32_t *counters, size_t count, GError **error);
gboolean gpubox_survey_clear(GpuboxSurvey *survey, void *memory, size_t words, GError **error);

/* To the host from the back end, and the other way. */
gboolean gpubox_survey_fetch(GpuboxSurvey *survey, void *to, const void *from, size_t bytes,
                             GError **error);
gboolean gpubox_survey_store(GpuboxSurvey *survey, void *to, const void *from, size_t bytes,
                             GError **error);

/* Waits for the ops so far, and counts their time. */
gboolean gpubox_survey_finish(GpuboxSurvey *survey, GError **error);

/* Zeroed host memory, to be freed with g_free(); or NULL and an error. */
void *gpubox_survey_allocate(size_t count, size_t size, GError **error);
