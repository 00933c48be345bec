/* All the files of a run and their outputs' names, which are checked before anything is written. */
#ifndef GPUBOX_RUN_WORKLIST_H
#define GPUBOX_RUN_WORKLIST_H

#include "../options.h"

typedef struct {
    const char *input;
    const char *output; /* NULL if the input cannot be reached, and then: */
    int error_number;
} GpuboxWorkItem;

typedef struct {
    const GpuboxOptions *options;
    char *chain;    /* as stamps spell it */
    GArray *items;  /* those of this shard */
    size_t skipped; /* files that are no pictures */
    size_t paired;  /* RAW files that are left out for their JPEG */

    /* These cover every shard. */
    GStringChunk *names;
    GHashTable *outputs; /* each output's input */
    GArray *originals;   /* the inputs' inodes, sorted */
    gboolean nested;     /* the output folder lies in an input folder */
} GpuboxWorklist;

GpuboxWorklist *gpubox_worklist_new(const GpuboxOptions *options, GError **error);

/* Fails if `path`, which is no item's output, must not be written. Any thread may call it. */
gboolean gpubox_worklist_check_extra(const GpuboxWorklist *worklist, const char *path,
                                     GError **error);

void gpubox_worklist_free(GpuboxWorklist *worklist);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxWorklist, gpubox_worklist_free)

#endif
