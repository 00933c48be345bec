/* The inside of a procedure's dialog, for GTK 2 and 3: a preview, what it found, the controls,
 * and a line that names the device or says what is wrong. */
#ifndef GPUBOX_GIMP_FORM_H
#define GPUBOX_GIMP_FORM_H

#include <libgimp/gimp.h>
#include <libgimp/gimpui.h>

#include "target.h"

typedef struct GpuboxForm GpuboxForm;

/* Called after the user has changed the call. */
typedef void (*GpuboxFormChangedFunc)(const GpuboxCall *call, void *data);

/* Fills `dialog`, which then owns the form, and edits `call` and the target's reference in place.
 * OK is offered only while the call is valid. `changed` may be NULL. */
GpuboxForm *gpubox_form_new(GtkDialog *dialog, GpuboxTarget *target, GpuboxCall *call,
                            gboolean crosses_layers, GpuboxFormChangedFunc changed, void *data);
/* Shows the call again, after something else has changed it. */
void gpubox_form_refresh(GpuboxForm *form);

#endif
