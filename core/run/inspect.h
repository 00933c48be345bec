/* Answers what filters have asked about a stack's pixels: see plan/content.h. */
#pragma once

#include "run/stack.h"

/* Fills in what the stack's plan asks for, and gives the rest its safe answer. */
gboolean gpubox_inspect(GpuboxRun *run, const GpuboxStack *stack, GpuboxContent *content,
                        GError **error);
