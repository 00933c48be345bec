/* A stack: the pictures of a job that go through one plan together. */
#pragma once

#include "run/executor.h"

typedef struct {
    GpuboxImage *inputs;
    GpuboxFindings *findings; /* for each input */
    size_t count;
    GpuboxImage *masks;       /* for each input, with a width of 0 where there is none; or NULL */
    const GpuboxChain *chain; /* the job's */
    GpuboxPlan *first_plan;   /* for any pixels; `plan` is this until a run has seen them */
    GpuboxPlan *plan, *fused_plan; /* the second is NULL unless it would differ */
    /* Its last pictures have outputs, which are these of the job's. */
    size_t first_output, output_count;
    GpuboxFormat output;
    GpuboxRect region;
} GpuboxStack;

/* Fails, and names the picture, unless all these checked ones have one size and format. */
gboolean gpubox_stack_check(const GpuboxImage *inputs, size_t count, gboolean volume,
                            GError **error);

/* Copies the pictures, of which the last is number `last` in the job, and plans the chain. */
gboolean gpubox_stack_init(GpuboxStack *stack, const GpuboxChain *chain, const GpuboxImage *inputs,
                           size_t count, size_t last, GError **error);
/* Plans again, unless the plan is for such pixels already. */
gboolean gpubox_stack_plan(GpuboxStack *stack, GpuboxContent content, GError **error);
/* Frees what the last run found. */
void gpubox_stack_forget(GpuboxStack *stack);
void gpubox_stack_clear(GpuboxStack *stack);
