/* A list of images on its way through a job: open, prepare, run the job, finish, commit.
 *
 * The list is as it was until the commit, which cannot fail. */
#ifndef GPUBOX_MAGICK_LIST_H
#define GPUBOX_MAGICK_LIST_H

#include "picture.h"

typedef struct {
    size_t count;
    size_t references;   /* so many images come first, and have no result */
    gboolean recoloured; /* the results are sRGB, whatever the images are */
    Image **images;      /* as the user's list has them; after the commit, the results or NULL */
    Image **sources;     /* the same, or copies in another colourspace, and later their results */
    GpuboxPicture **pictures;
    GpuboxImage *inputs, *outputs;
    /* ImageMagick's own errors gather here, and reach the user as part of our one message. */
    ExceptionInfo *exception;
} GpuboxList;

/* Whether the chain takes the images together, as a volume or to combine them. */
gboolean gpubox_list_is_joined(const GpuboxChain *chain);

/* Fills in the inputs of a job that applies `chain` to `first` and the images after it. */
GpuboxList *gpubox_list_open(Image *first, const GpuboxChain *chain, const GpuboxSettings *settings,
                             const GpuboxScope *scope, GError **error);

/* Whether the chain has filters that choose a size, and may. */
gboolean gpubox_list_may_fit(const GpuboxList *list, const GpuboxChain *chain);

/* Makes room for the job's results, fills in its outputs, and gives it the masks. */
gboolean gpubox_list_prepare(GpuboxList *list, GpuboxJob *job, GError **error);

gboolean gpubox_list_finish(GpuboxList *list, GError **error);

/* Puts each result in its image's place, and deletes the references. */
void gpubox_list_commit(GpuboxList *list, const GpuboxChain *chain, const GpuboxSettings *settings);

void gpubox_list_free(GpuboxList *list);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxList, gpubox_list_free)

#endif
