/* Pictures in memory, laid out in the awkward ways that hosts may lay them out. */
#pragma once

#include <gpubox/gpubox.h>

/* All zero is a packed picture. */
typedef struct {
    int offset;  /* samples before the first, which spoil its alignment */
    int padding; /* samples between rows */
    gboolean bottom_up;
} Layout;

typedef struct {
    GpuboxFormat format;
    guint8 *pixels;
    ptrdiff_t stride;
    guint8 *storage; /* ends with a row's last sample, so that ASan sees a read past it */
    size_t storage_size;
} Picture;

/* Every byte of a new picture's storage. */
#define PICTURE_BLANK 0xa5

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declared here */
#define FOR_EACH_SAMPLE(format, x, y, c)                                                           \
    for (int64_t y = 0; y < (format).height; y++)                                                  \
        for (int64_t x = 0; x < (format).width; x++)                                               \
            for (int c = 0; c < (format).channels; c++)
/* NOLINTEND(bugprone-macro-parentheses) */

GpuboxFormat format_make(int64_t width, int64_t height, GpuboxSample sample, GpuboxModel model,
                         gboolean alpha);
GpuboxFormat format_gray8(int64_t width, int64_t height);
GpuboxFormat format_random(int64_t width, int64_t height);
/* The value of white and of opaque. */
double format_get_range(const GpuboxFormat *format);
gboolean format_is_alpha(const GpuboxFormat *format, int channel);
char *format_describe(const GpuboxFormat *format);

Layout layout_random(void);

Picture *picture_new(GpuboxFormat format);
Picture *picture_new_laid_out(GpuboxFormat format, Layout layout);
/* `values` holds every sample, row by row. */
Picture *picture_new_from(GpuboxFormat format, const double *values);
Picture *picture_new_noise(GpuboxFormat format);
/* A random layout, and for each channel noise or a pattern that is hard on filters. */
Picture *picture_new_random(GpuboxFormat format);
Picture *picture_copy(const Picture *picture);
void picture_free(Picture *picture);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Picture, picture_free)

GpuboxRect picture_get_bounds(const Picture *picture);
guint8 *picture_at(const Picture *picture, int64_t x, int64_t y);
double picture_get(const Picture *picture, int64_t x, int64_t y, int channel);
/* Rounds to an integer sample, which `value` must fit. */
void picture_set(Picture *picture, int64_t x, int64_t y, int channel, double value);
void picture_fill_channel(Picture *picture, int channel, double value);
/* Makes all but `keep` blank again. */
void picture_blank_outside(Picture *picture, GpuboxRect keep);
/* Whether all storage outside `rect`, padding included, is still blank. */
gboolean picture_is_blank_outside(const Picture *picture, GpuboxRect rect);

/* Describes the first sample in `rect` whose bytes differ; NULL if there is none. */
char *picture_find_difference(const Picture *actual, const Picture *expected, GpuboxRect rect);

GpuboxImage picture_as_image(const Picture *picture);
