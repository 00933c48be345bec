/* `-define gpubox:field=PATH`: the files that receive an alignment's fields. */
#ifndef GPUBOX_MAGICK_FIELDS_H
#define GPUBOX_MAGICK_FIELDS_H

#include "list.h"

typedef struct GpuboxFields GpuboxFields;

/* Checks, before the work, that the job's fields can go to `path`, and has the job keep them. */
GpuboxFields *gpubox_fields_plan(const char *path, const GpuboxList *list, const GpuboxChain *chain,
                                 GpuboxJob *job, GError **error);

/* No file appears or changes until all are whole. */
gboolean gpubox_fields_write(GpuboxFields *fields, const GpuboxJob *job, GError **error);

void gpubox_fields_free(GpuboxFields *fields);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxFields, gpubox_fields_free)

#endif
