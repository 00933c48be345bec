/* What a host knows about a run that the images themselves do not show. */
#ifndef GPUBOX_MAGICK_SCOPE_H
#define GPUBOX_MAGICK_SCOPE_H

#include "host.h"

typedef struct {
    /* Version 6 keeps -channel outside its images. NULL leaves the choice to each image. */
    const ChannelType *channels;
    /* The geometry of -region, or NULL. Version 7 also has it as a mask on each image. */
    const char *region;
    /* The chain's percent escapes are to be expanded for each image. */
    gboolean expands_escapes;
} GpuboxScope;

#endif
