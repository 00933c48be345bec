/* One `-process gpubox`: help or a chain, with ImageMagick's messages for what came of it. */
#ifndef GPUBOX_MAGICK_CALL_H
#define GPUBOX_MAGICK_CALL_H

#include "scope.h"

/* Returns whether the images were filtered, which after help they are not. Warnings go to
 * `exception`. `runs_left` is as for gpubox_run_chain(). */
gboolean gpubox_call_run(const char *text, const GpuboxScope *scope, Image **images,
                         gssize runs_left, ExceptionInfo *exception, GError **error);

void gpubox_call_throw(ExceptionInfo *exception, ExceptionType severity, const char *message);

#endif
