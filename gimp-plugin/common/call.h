/* A call: a command with values for its arguments, and the chain that they spell. */
#ifndef GPUBOX_GIMP_CALL_H
#define GPUBOX_GIMP_CALL_H

#include "command.h"

typedef struct {
    const GpuboxFilter *command;
    /* Each has an entry for every parameter. A text is never NULL, and is empty for other types. */
    double *values;
    char **texts;
    double *chosen; /* what the last run took for an automatic number; NaN if that is not known */
} GpuboxCall;

/* Starts with GIMP's defaults. */
GpuboxCall *gpubox_call_new(const GpuboxFilter *command);
void gpubox_call_reset(GpuboxCall *call);
void gpubox_call_free(GpuboxCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GpuboxCall, gpubox_call_free)

void gpubox_call_set_text(GpuboxCall *call, size_t index, const char *text);
/* Sets a choice by its name. */
gboolean gpubox_call_set_choice(GpuboxCall *call, size_t index, const char *name, GError **error);

gboolean gpubox_call_is_left_out(const GpuboxCall *call, size_t index);
/* Whether the parameter makes a difference, with the others' values. */
gboolean gpubox_call_has_effect(const GpuboxCall *call, size_t index);
/* The value for a slider to show, which is a valid one even if the parameter is left out. */
double gpubox_call_get_shown(const GpuboxCall *call, size_t index);

/* A chain that is given as text makes a path. */
GpuboxShapesUse gpubox_call_get_shapes_use(const GpuboxCall *call);

/* Whether the text names nothing. The core reads that as a box blur, but an empty field in a dialog
 * must leave the picture alone. */
gboolean gpubox_chain_text_is_empty(const char *text);
/* Whether the call is such a chain. */
gboolean gpubox_call_is_empty(const GpuboxCall *call);

/* The chain's text. A chain that was typed still lacks GIMP's defaults: see defaults.h. The core
 * checks the values as it parses this, so its messages are the only ones. */
char *gpubox_call_to_string(const GpuboxCall *call);
/* The same, parsed and with the defaults. */
GpuboxChain *gpubox_call_make_chain(const GpuboxCall *call, GError **error);
/* A preview cannot show a path, so this chain paints what is found instead. */
GpuboxChain *gpubox_call_make_preview_chain(const GpuboxCall *call, GError **error);

#endif
