/* Runs a chain through the public API, and checks what every run must keep to: the input is
 * intact, nothing outside the region is written, callbacks get valid rectangles on the right
 * thread, and the driver is not misused. */
#pragma once

#include "picture.h"

typedef enum {
    ACCESS_MEMORY,
    ACCESS_CALLBACK,
    ACCESS_CONCURRENT_CALLBACK,
} Access;

/* Zero leaves each to the library. */
typedef struct {
    const char *backend, *isa;
    int threads;
    size_t memory;
    GpuboxRect region;
    Access input, output;
    Layout layout;                   /* the output's */
    int failing_read, failing_write; /* this call, from 1, sets G_FILE_ERROR_IO */
    GpuboxProgressFunc progress;
    void *progress_data;
} RunOptions;

typedef struct {
    char *description; /* the chain, the picture and the options */
    GError *error;
    /* The rest is set only after a success. */
    Picture *output;
    GpuboxRect region;
    char *result; /* or NULL */
    char *backend, *device, *warning;
    int64_t tiles;
} Run;

/* A job with the options' settings, region and progress; or NULL and an error. */
GpuboxJob *run_make_job(const char *text, const GpuboxImage *inputs, size_t count,
                        const RunOptions *options, GError **error);

Run *run_try(const char *chain, const Picture *input, RunOptions options);
/* Fails the test if the run fails. */
Run *run_chain(const char *chain, const Picture *input, RunOptions options);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

/* Ends the test if there is a `problem`, and names the run. */
void run_assert_no_problem(const Run *run, const char *problem);
void run_assert_bytes(const Run *run, const Picture *expected);

/* The least power of two of `memory` with which a run starts. */
size_t run_find_least_memory(const char *chain, const Picture *input, RunOptions options);
