/* Each file that we write gets a stamp, which says how it was made. By it --resume knows what is
 * finished, and one run knows another's results.
 *
 * A stamp is an extended attribute, so it appears in the same instant as its file and moves with
 * it. Where the file system has none, or the stamp is too long, it is the file .gpubox/NAME beside.
 */
#ifndef GPUBOX_RUN_STAMP_H
#define GPUBOX_RUN_STAMP_H

#include "origin.h"

typedef struct {
    char *chain;         /* with its defaults spelled out */
    char *quality;       /* or empty */
    char *options;       /* the others that shape the file */
    GpuboxOrigin origin; /* all empty if the file has replaced its input */
    guint32 files;       /* how many the input gave */
    GStrv results;       /* for each picture in this file, what the chain found in it, or empty */
} GpuboxStamp;

/* NULL if the file has no stamp, or has changed since it got it. */
GpuboxStamp *gpubox_stamp_read(const char *path);

/* Stamps the open file `draft`, which holds `contents` and is about to become `path`. */
gboolean gpubox_stamp_write(const GpuboxStamp *stamp, int draft, GBytes *contents, const char *path,
                            GError **error);

/* Gives a finished file another stamp, if that can be done. */
void gpubox_stamp_renew(const GpuboxStamp *stamp, const char *path);

/* Whether it names `chain`, which may come from another version with other parameters. */
gboolean gpubox_stamp_has_chain(const GpuboxStamp *stamp, const char *chain);

gboolean gpubox_stamp_is_in_place(const GpuboxStamp *stamp);

/* One text for all the spellings of a chain. One with escapes stays as it is. */
char *gpubox_stamp_spell_chain(const char *text);

void gpubox_stamp_free(GpuboxStamp *stamp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxStamp, gpubox_stamp_free)

#endif
