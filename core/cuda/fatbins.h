/* The compiled kernels, embedded by kernels/embed.py. */
#pragma once

typedef struct {
    const char *name; /* of the module: "blur/box" is kernels/blur/box.cu */
    const char *image, *end;
} GpuboxFatbin;

/* Ends with a NULL name, and holds nothing else in a build without nvcc. */
extern const GpuboxFatbin gpubox_fatbins[];
/* The compute capabilities that they have machine code for, such as 86, and then 0. The highest
 * also has PTX. */
extern const int gpubox_fatbin_archs[];
