/* What a file keeps when a new one is renamed over it. */
#ifndef GPUBOX_MAGICK_ATTRIBUTES_H
#define GPUBOX_MAGICK_ATTRIBUTES_H

/* Gives the open file `draft` the owner, mode, access list and extended attributes of `path`, if
 * that exists. Like `cp -a`, it passes over what the user may not set or the disk cannot hold. */
void gpubox_attributes_inherit(int draft, const char *path);

#endif
