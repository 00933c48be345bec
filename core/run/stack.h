/* A stack: the pictures of a job that go through one plan together. */
#pragma once

#include "run/executor.h"

typedef struct {
    GpuboxImage *inputs;
    GpuboxFindings *findings; /* for each input */
    size_t count;
    GpuboxImage *masks;       /* for each input, with a width of 0 where there is none; or NULL */
    const GpuboxChain *chain; /* the job's, or `fitted` */
    GpuboxChain *fitted;      /* a copy whose steps point into `fits`; or NULL */
    GpuboxFit *fits;
    GpuboxPlan *first_plan;      /* for any pixels; `plan` is this until a run has seen them */
    GpuboxPlan *plan, *cpu_plan; /* the second is NULL unless it would differ */
    /* Its last pictures have outputs, which are these of the job's. */
    size_t first_output, output_count;
    GpuboxFormat output;
    GpuboxRect region;
    GpuboxMemo *memo; /* the host's, or NULL */
} GpuboxStack;

/* Fails, and names the picture, unless all these checked ones have one size and format. */
gboolean gpubox_stack_check(const GpuboxImage *inputs, size_t count, gboolean volume,
                            GError **error);

/* Copies the pictures, of which the last is number `last` in the job, and plans the chain. */
gboolean gpubox_stack_init(GpuboxStack *stack, const GpuboxChain *chain, const GpuboxImage *inputs,
                           size_t count, size_t last, GError **error);
/* Plans again, unless the plan is for such pixels already. */
gboolean gpubox_stack_plan(GpuboxStack *stack, GpuboxContent content, GError **error);
/* Gives it a chain of its own, with room for what its filters see. */
gboolean gpubox_stack_make_room_for_fits(GpuboxStack *stack, GError **error);
/* Plans from the start. The region stays, unless the size changes. */
gboolean gpubox_stack_replan(GpuboxStack *stack, GError **error);
/* Frees what the last run found. */
void gpubox_stack_forget(GpuboxStack *stack);
void gpubox_stack_clear(GpuboxStack *stack);

/* What the stacks would cost, if `auto` is to choose. */
GpuboxWorkload gpubox_stacks_weigh(const GpuboxRun *run, const GpuboxStack *stacks, size_t count);
/* Opens the run, fills the outputs, and closes it. Each stack knows its place among them. */
gboolean gpubox_stacks_run(GpuboxRun *run, GpuboxStack *stacks, size_t count,
                           const GpuboxImage *outputs, GError **error);
