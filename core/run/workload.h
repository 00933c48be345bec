/* The size of a job, in terms that do not depend on the machine. */
#pragma once

#include "run/settings.h"

typedef struct {
    double cpu_seconds;    /* on one core */
    double gpu_seconds;    /* in kernels, on the GPU that passes' costs are measured on */
    double memory_seconds; /* the part of that in which it moves planes through its memory */
    double bytes;          /* to the device and back */
    double staged;         /* the bytes that the CPU must copy too */
    double transfers;      /* times that they go */
    double passes, analyses;
} GpuboxWorkload;

struct GpuboxTask;

/* The task's outputs need not be known yet. */
void gpubox_workload_add(GpuboxWorkload *load, const struct GpuboxTask *task);
