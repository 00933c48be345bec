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

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ExceptionInfo, DestroyExceptionInfo)

/* Fails unless the running ImageMagick is the variant that we were compiled for. It loads any
 * variant without complaint, so no field of an Image may be touched before this passes. */
gboolean gpubox_host_check(GError **error);

/* Whether the running ImageMagick was built with `feature`, such as "OpenMP". */
gboolean gpubox_host_has_feature(const char *feature);

/* Whether we run inside ImageMagick's own command `tool`, such as "mogrify". */
gboolean gpubox_host_is_tool(const char *tool);

/* Whether the process is ImageMagick's own, and not a program that calls one of its commands. */
gboolean gpubox_host_owns_process(void);

/* Sets `error` to `failure`, followed by ImageMagick's reason. Returns FALSE. */
gboolean gpubox_host_fail(const char *failure, const ExceptionInfo *exception, GError **error);

#endif
