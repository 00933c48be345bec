/* ImageMagick fits the numbers in a file to its own samples, which may change them. */
#ifndef GPUBOX_MAGICK_NUMBERS_H
#define GPUBOX_MAGICK_NUMBERS_H

#include "host.h"

/* Looks at the files behind the list that starts at `first`, and fails if ImageMagick has lost
 * their numbers. Otherwise marks signed and float images, so that they are written as such. */
gboolean gpubox_numbers_check(Image *first, GError **error);

/* Whether the check has found negative numbers that lie above the positive ones. */
gboolean gpubox_numbers_need_sorting(const Image *first);

/* Shifts such images by half the range, which puts their numbers in order. */
gboolean gpubox_numbers_sort(Image *first, GError **error);

#endif
