/* The ImageMagick that this copy of the module is compiled for. The build sets GPUBOX_MAGICK to
 * its major version, and pkg-config's flags set the quantum depth and HDRI. */
#ifndef GPUBOX_MAGICK_HOST_H
#define GPUBOX_MAGICK_HOST_H

#include <gpubox/gpubox.h>

#if GPUBOX_MAGICK == 7
#include <MagickCore/MagickCore.h>
#else
#include <magick/MagickCore.h>
#endif

#include <sys/stat.h>

#define _(text) gpubox_translate(text) /* NOLINT(bugprone-reserved-identifier) */

#if MAGICKCORE_QUANTUM_DEPTH != 8 && MAGICKCORE_QUANTUM_DEPTH != 16
#error "gpubox needs a Q8 or Q16 build of ImageMagick"
#elif MAGICKCORE_HDRI_ENABLE
#define GPUBOX_HOST_SAMPLE GPUBOX_SAMPLE_F32
#elif MAGICKCORE_QUANTUM_DEPTH == 16
#define GPUBOX_HOST_SAMPLE GPUBOX_SAMPLE_U16
#else
#define GPUBOX_HOST_SAMPLE GPUBOX_SAMPLE_U8
#endif

/* Ends the arguments of a function that takes an exception only in version 7. */
#if GPUBOX_MAGICK == 7
#define GPUBOX_AND_IN_7(exception) , exception
#else
#define GPUBOX_AND_IN_7(exception)
#endif

/* `axis` is x or y. */
#if GPUBOX_MAGICK == 7
#define GPUBOX_DENSITY(image, axis) (image)->resolution.axis
#else
#define GPUBOX_DENSITY(image, axis) (image)->axis##_resolution
#endif

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExceptionInfo, DestroyExceptionInfo)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ImageInfo, DestroyImageInfo)
/* An automatic Image takes its whole list with it. */
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Image, DestroyImageList)

/* Fails unless the running ImageMagick is the variant that we were compiled for. It loads any
 * variant without complaint, so no field of an Image may be touched before this passes. */
gboolean gpubox_host_check(GError **error);

/* Whether the running ImageMagick was built with `feature`, such as "OpenMP". */
gboolean gpubox_host_has_feature(const char *feature);

/* The two commands that treat a module in ways of their own. */
typedef enum {
    GPUBOX_TOOL_OTHER,
    GPUBOX_TOOL_CONVERT,
    GPUBOX_TOOL_MOGRIFY,
} GpuboxTool;

/* The command that is running, be it in a process of its own or inside another program. */
GpuboxTool gpubox_host_get_tool(void);

/* Finds the file behind a name that may have a format before it and frames after it, as in
 * tif:stack.tif[0-3]. `path` may be NULL. */
gboolean gpubox_host_find_file(const char *name, struct stat *file, char **path);

/* Reads all that `name` stands for on a command line. */
Image *gpubox_host_read(ImageInfo *info, const char *name, ExceptionInfo *exception);

/* Writes all the images to `name`. Returns whether that went without an error. */
gboolean gpubox_host_write(const ImageInfo *info, Image *images, const char *name,
                           ExceptionInfo *exception);

/* Moves to `exception` the messages that version 6 leaves with `images`, which may be NULL. */
void gpubox_host_gather_messages(Image *images, ExceptionInfo *exception);

/* Sets `error` to `failure`, followed by ImageMagick's reason. Returns FALSE. */
gboolean gpubox_host_fail(const char *failure, const ExceptionInfo *exception, GError **error);

#endif
