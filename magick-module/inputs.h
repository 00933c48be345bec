/* The files that a command reads, and ImageMagick's own interpreter of options. */
#ifndef GPUBOX_MAGICK_INPUTS_H
#define GPUBOX_MAGICK_INPUTS_H

#include "command.h"

/* These are MagickWand's, which each of ImageMagick's commands has loaded. They are weak, so that
 * the module also loads in a program that has only MagickCore. */
__attribute__((weak)) MagickBooleanType
MogrifyImageInfo(ImageInfo *info, int count, const char **words, ExceptionInfo *exception);
__attribute__((weak)) MagickBooleanType MogrifyImages(ImageInfo *info, MagickBooleanType list_last,
                                                      int count, const char **words, Image **images,
                                                      ExceptionInfo *exception);

/* Whether the option says how files are to be read, as -density does. */
gboolean gpubox_inputs_is_setting(const GpuboxArgument *option);

/* Whether `name` is a pipe or the like, which can be read only once. */
gboolean gpubox_inputs_is_stream(const char *name);

/* Each -process erases the messages before it, and convert and mogrify print theirs only at the
 * end. This finds those of the files that were read since the last call before `call`, and adds
 * them to `exception`. Most have to be read again for that. `images` may be NULL. */
void gpubox_inputs_recover_messages(const GpuboxArgument *call, Image *images,
                                    ExceptionInfo *exception);

#endif
