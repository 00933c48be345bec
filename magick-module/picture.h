/* One image of the list on its way through a job: open, prepare, run the job, finish, commit.
 *
 * The image is as it was until the commit, which cannot fail. */
#ifndef GPUBOX_MAGICK_PICTURE_H
#define GPUBOX_MAGICK_PICTURE_H

#include "scope.h"

typedef struct GpuboxPicture GpuboxPicture;

/* What the pictures of one job share as they are opened. */
typedef struct {
    const GpuboxScope *scope;   /* must outlive the pictures, as must `exception` */
    const GpuboxFormat *common; /* the channels to widen each picture to, or NULL */
    gboolean may_resize;
    gboolean lends_alpha; /* a picture without alpha has it only for the job's sake */
    MagickSizeType spare; /* what ImageMagick's memory limit has left; each result takes a share */
    ExceptionInfo *exception;
} GpuboxOpening;

/* Describes `image` in `input`. */
GpuboxPicture *gpubox_picture_open(Image *image, gboolean may_overwrite, GpuboxOpening *opening,
                                   GpuboxImage *input, GError **error);

/* Whether -channel, -region or a mask keeps some of it as it is. */
gboolean gpubox_picture_is_protected(const GpuboxPicture *picture);

/* If the user protects some pixels, has the job look for lines and circles among the others only.
 */
gboolean gpubox_picture_give_mask(GpuboxPicture *picture, GpuboxJob *job, size_t index,
                                  GError **error);

/* Makes room for a result of `format`, and describes it in `output`. A `recoloured` result is sRGB,
 * whatever the image's colours are. */
gboolean gpubox_picture_prepare(GpuboxPicture *picture, const GpuboxFormat *format,
                                gboolean recoloured, GpuboxImage *output, GError **error);

/* Takes from the result of a widened picture the colour and the alpha that it has no use for. */
gboolean gpubox_picture_finish(GpuboxPicture *picture, GError **error);

/* Puts the result in the image's place in its list, and returns it. */
Image *gpubox_picture_commit(GpuboxPicture *picture);

void gpubox_picture_free(GpuboxPicture *picture);

#endif
