/* The file formats for fields. docs/imagemagick.md describes them; what they hold must not change.
 */
#ifndef GPUBOX_MAGICK_FIELDFILE_H
#define GPUBOX_MAGICK_FIELDFILE_H

#include <gpubox/gpubox.h>

#include <stdio.h>

typedef struct {
    const char *extension;
    gboolean holds_volumes;
    /* `first` is the first of `depth` slices. Returns FALSE with errno set. */
    gboolean (*write_header)(FILE *file, const GpuboxField *first, size_t depth);
} GpuboxFieldFormat;

/* The format that the extension of `path` names, in any letter case; or NULL. */
const GpuboxFieldFormat *gpubox_fieldfile_find(const char *path);

/* Appends one slice, which both formats store alike. Returns FALSE with errno set. */
gboolean gpubox_fieldfile_write_slice(FILE *file, const GpuboxField *field);

#endif
