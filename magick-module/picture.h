/* One image of the list on its way through a job: open, prepare, run the job, commit.
 *
 * The image is as it was until the commit, which cannot fail. */
#ifndef GPUBOX_MAGICK_PICTURE_H
#define GPUBOX_MAGICK_PICTURE_H

#include "command.h"

typedef struct GpuboxPicture GpuboxPicture;

/* Describes `image` in `input`. `spare` is what ImageMagick's memory limit has left, from which
 * this picture's result takes its share. `exception` must outlive the picture. */
GpuboxPicture *gpubox_picture_open(Image *image, const GpuboxCommand *command, gboolean may_resize,
                                   MagickSizeType *spare, GpuboxImage *input,
                                   ExceptionInfo *exception, GError **error);

/* Makes room for a result of `format`, and describes it in `output`. */
gboolean gpubox_picture_prepare(GpuboxPicture *picture, const GpuboxFormat *format,
                                GpuboxImage *output, GError **error);

/* Puts the result in the image's place in its list, and returns it. */
Image *gpubox_picture_commit(GpuboxPicture *picture);

void gpubox_picture_free(GpuboxPicture *picture);

#endif
