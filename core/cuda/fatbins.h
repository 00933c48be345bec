/* The compiled kernels, embedded by kernels/embed.py. */
#pragma once

typedef struct {
    const char *name; /* of the .cu file, which its kernels' names start with */
    const char *image;
} GpuboxFatbin;

/* Ends with a NULL name, and holds nothing else in a build without nvcc. */
extern const GpuboxFatbin gpubox_fatbins[];
