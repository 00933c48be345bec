/* The GEGL operations. Each command that suits one gets a type of its own at run time, and all of
 * those types share these structures and functions. */
#ifndef GPUBOX_GIMP_OPERATION_H
#define GPUBOX_GIMP_OPERATION_H

#include <gegl-plugin.h>

#include "common/call.h"

/* GIMP builds the dialog from the properties, and saves them all. Those that only serve the dialog
 * have this prefix, which keeps them apart from any parameter that a filter may gain. */
#define GPUBOX_DIALOG_PREFIX "dialog-"
#define GPUBOX_HAS_CHOSEN GPUBOX_DIALOG_PREFIX "has-chosen"

/* Three of them show the state of the operation. They ignore what they are set to, and are empty
 * unless the dialog is open, so a file neither keeps nor supplies their text. */
typedef enum {
    GPUBOX_STATUS_CHOSEN,
    GPUBOX_STATUS_DEVICE,
    GPUBOX_STATUS_ERROR,
    GPUBOX_STATUS_COUNT
} GpuboxStatusLine;

typedef struct {
    char *shown[GPUBOX_STATUS_COUNT];  /* the properties' values */
    char *latest[GPUBOX_STATUS_COUNT]; /* what they become once the main loop is idle */
    int64_t largest_area;              /* of the run that `latest` names the device of */
    GSList *unannounced;               /* names of properties that have changed */
    guint idle;
} GpuboxStatus;

typedef struct {
    GeglOperationAreaFilter parent;
    GMutex mutex; /* guards the rest, since a graph may be rendered on any thread */
    GpuboxCall *call;
    GpuboxStatus status;
    GpuboxMemo *memo; /* what earlier pieces have measured, or NULL */
    guint changes;    /* of the input and the properties */
    /* Of a chain: the GPUBOX_CHAIN_VERSION that stored it, and whether that was the first. */
    int version;
    gboolean is_from_first;
    gboolean shows_advanced;
    gboolean grows; /* beyond its input */
} GpuboxOperation;

typedef struct {
    GeglOperationAreaFilterClass parent;
    const GpuboxFilter *command;
    /* GIMP 3.0 shows the box for an error even when it is empty, unless a switch hides it. This is
     * the name of that property. */
    const char *error_switch;
} GpuboxOperationClass;

/* properties.c */
void gpubox_operation_install_properties(GpuboxOperationClass *class);

/* render.c */
void gpubox_operation_install_rendering(GpuboxOperationClass *class);

/* status.c */
extern const char *const gpubox_status_properties[GPUBOX_STATUS_COUNT];
/* What the line's property holds. The caller holds the mutex. */
const char *gpubox_status_get_shown(GpuboxOperation *self, GpuboxStatusLine line);
gboolean gpubox_status_has_dialog(GpuboxOperation *self);
/* Forgets what was reported about the previous settings. */
void gpubox_status_reset(GpuboxOperation *self);
/* Tells an open dialog of a changed property, once the main loop is idle. */
void gpubox_status_notify_later(GpuboxOperation *self, const char *property);
void gpubox_status_report_device(GpuboxOperation *self, const char *device, int64_t area);
/* Shows the automatic numbers that the call has noted. */
void gpubox_status_report_chosen(GpuboxOperation *self);
/* Tells the user once for each change of settings: in the dialog if one is open. */
void gpubox_status_report_error(GpuboxOperation *self, const char *message);
void gpubox_status_show_message(GpuboxOperation *self, const char *message);
void gpubox_status_clear(GpuboxStatus *status);

#endif
