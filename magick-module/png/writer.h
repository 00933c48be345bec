/* Our PNG writer, which rounds to nearest and compresses on many cores.
 *
 * It takes the pictures that went through gpubox, and hands all others to ImageMagick's writer.
 * Any number of threads may write at once, each its own image. The image's gpubox:threads setting
 * caps the threads that one write uses. */
#ifndef GPUBOX_MAGICK_PNG_WRITER_H
#define GPUBOX_MAGICK_PNG_WRITER_H

/* Puts our writer behind WriteImage() for the whole process, so only a process that is ours or
 * ImageMagick's own may call it. Later calls do nothing. */
void gpubox_png_install(void);

#endif
