/* A widget for each of a call's parameters, for GTK 2 and 3. */
#ifndef GPUBOX_GIMP_CONTROLS_H
#define GPUBOX_GIMP_CONTROLS_H

#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

#include "common/call.h"

#define GPUBOX_SPACING 6

typedef struct GpuboxControls GpuboxControls;

/* They edit `call` in place, and then call `changed`. */
GpuboxControls *gpubox_controls_new(GpuboxCall *call, void (*changed)(void *data), void *data);
void gpubox_controls_free(GpuboxControls *controls);

/* Adds the main controls to the box, and the others folded away. The reach across layers is a main
 * one if the dialog `crosses_layers`. */
void gpubox_controls_pack(GpuboxControls *controls, GtkWidget *box, gboolean crosses_layers);
/* Gives another widget a label that lines up with theirs. */
GtkWidget *gpubox_controls_add_label(GpuboxControls *controls, const char *text,
                                     GtkWidget *control);

/* Shows the call's values, and hides the controls that have no effect. */
void gpubox_controls_refresh(GpuboxControls *controls);
/* Lets the user type at once, if the first parameter is text. */
void gpubox_controls_focus_text(const GpuboxControls *controls);

#endif
