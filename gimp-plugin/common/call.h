/* A call: a command with values for its arguments, and the chain that they spell. */
#ifndef GPUBOX_GIMP_CALL_H
#define GPUBOX_GIMP_CALL_H

#include "command.h"

typedef struct {
    const GpuboxFilter *command;
    double *values; /* one for each parameter */
    char *text;     /* the chain command's argument; never NULL */
} GpuboxCall;

/* Starts with the defaults: the core's, but for linear light, in which GIMP's own blurs work. */
GpuboxCall *gpubox_call_new(const GpuboxFilter *command);
void gpubox_call_reset(GpuboxCall *call);
void gpubox_call_free(GpuboxCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxCall, gpubox_call_free)

void gpubox_call_set_text(GpuboxCall *call, const char *text);
/* Sets a choice by its name. */
gboolean gpubox_call_set_choice(GpuboxCall *call, size_t index, const char *name, GError **error);

gboolean gpubox_call_is_left_out(const GpuboxCall *call, size_t index);
/* The value for a slider to show, which is a valid one even if the parameter is left out. */
double gpubox_call_get_shown(const GpuboxCall *call, size_t index);

/* A chain that is given as text makes a path. */
GpuboxShapesUse gpubox_call_get_shapes_use(const GpuboxCall *call);

/* The core checks the values, so its messages are the only ones. */
GpuboxChain *gpubox_call_make_chain(const GpuboxCall *call, GError **error);

#endif
