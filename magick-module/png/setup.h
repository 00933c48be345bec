#ifndef GPUBOX_MAGICK_PNG_SETUP_H
#define GPUBOX_MAGICK_PNG_SETUP_H

/* Installs our PNG writer in the ImageMagick command that we run in, and tells it what the command
 * line shows. */
void gpubox_png_set_up_command(void);

#endif
