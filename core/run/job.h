/* What the files of a job share. */
#pragma once

#include "run/stack.h"

struct GpuboxJob {
    GpuboxChain *chain;
    GpuboxImage *inputs;
    size_t count;
    GpuboxStack *stacks;
    size_t stack_count;
    GpuboxRun run;
    GpuboxProgressFunc progress;
    void *progress_data;
    gboolean is_fitted; /* by the host */
    char *fit_warning;
    /* Pictures that are fitted one by one and then taken together go through a job for each part of
     * the chain. This is the first, or NULL. Its results are our inputs while we run. */
    GpuboxJob *before;
};

/* The stack that gives picture `index` its output, or NULL. */
static inline GpuboxStack *gpubox_job_stack_of(const GpuboxJob *job, size_t index)
{
    const size_t first = job->stacks[0].first_output;
    if (index < first || index >= job->count)
        return NULL;
    return &job->stacks[job->stack_count == 1 ? 0 : index - first];
}

/* The place in its stack of a picture that has an output. */
static inline size_t gpubox_stack_slice_of(const GpuboxStack *stack, size_t index)
{
    return stack->count - stack->output_count + index - stack->first_output;
}
