/* What an operation has to tell its user. GIMP ignores an operation's failure, so the only ways are
 * a property that the dialog shows, and a message. */
#include <math.h>

#include "operation.h"

#define ERROR_COLUMNS 36

const char *const gpubox_status_properties[GPUBOX_STATUS_COUNT] = {
    GPUBOX_DIALOG_PREFIX "chosen",
    GPUBOX_DIALOG_PREFIX "device",
    GPUBOX_DIALOG_PREFIX "error",
};

/* GIMP listens to each property by name for as long as its dialog is open. */
gboolean gpubox_status_has_dialog(GpuboxOperation *self)
{
    GeglNode *node = GEGL_OPERATION(self)->node;

    return node &&
           g_signal_handler_find(node, G_SIGNAL_MATCH_ID | G_SIGNAL_MATCH_DETAIL,
                                 g_signal_lookup("notify", G_TYPE_OBJECT),
                                 g_quark_from_string(gpubox_status_properties[GPUBOX_STATUS_ERROR]),
                                 NULL, NULL, NULL);
}

const char *gpubox_status_get_shown(GpuboxOperation *self, GpuboxStatusLine line)
{
    return self->status.shown[line] && gpubox_status_has_dialog(self) ? self->status.shown[line]
                                                                      : "";
}

/* The caller holds the mutex. */
static void add_unannounced(GpuboxStatus *status, const char *property)
{
    if (!g_slist_find(status->unannounced, property))
        status->unannounced = g_slist_prepend(status->unannounced, (void *)property);
}

/* Announcing a property renders the picture again. So it waits until the render is over, and
 * happens only for a change. */
static gboolean publish(void *data)
{
    GpuboxOperation *self = data;
    GpuboxStatus *status = &self->status;
    g_autoptr(GSList) unannounced = NULL;

    g_mutex_lock(&self->mutex);
    status->idle = 0;
    for (int i = 0; i < GPUBOX_STATUS_COUNT; i++) {
        if (g_strcmp0(status->latest[i], status->shown[i]) != 0) {
            g_free(status->shown[i]);
            status->shown[i] = g_strdup(status->latest[i]);
            add_unannounced(status, gpubox_status_properties[i]);
            if (i == GPUBOX_STATUS_CHOSEN)
                add_unannounced(status, GPUBOX_HAS_CHOSEN);
            if (i == GPUBOX_STATUS_ERROR)
                add_unannounced(status,
                                ((GpuboxOperationClass *)G_OBJECT_GET_CLASS(self))->error_switch);
        }
    }
    unannounced = g_steal_pointer(&status->unannounced);
    g_mutex_unlock(&self->mutex);

    for (GSList *name = unannounced; name; name = name->next)
        g_object_notify(data, name->data);
    return G_SOURCE_REMOVE;
}

/* The caller holds the mutex. */
static void publish_later(GpuboxOperation *self)
{
    if (!self->status.idle && gpubox_status_has_dialog(self))
        self->status.idle = g_idle_add(publish, self);
}

void gpubox_status_reset(GpuboxOperation *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    g_clear_pointer(&self->status.latest[GPUBOX_STATUS_ERROR], g_free);
    self->status.largest_area = 0;
}

void gpubox_status_notify_later(GpuboxOperation *self, const char *property)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    add_unannounced(&self->status, property);
    publish_later(self);
}

void gpubox_status_report_device(GpuboxOperation *self, const char *device, int64_t area)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    /* Small pieces may go to the CPU and large ones to the GPU, and each change of this text
     * renders the picture again. Only the largest piece counts, so that the rendering comes to an
     * end. */
    if (area > self->status.largest_area) {
        self->status.largest_area = area;
        g_free(self->status.latest[GPUBOX_STATUS_DEVICE]);
        self->status.latest[GPUBOX_STATUS_DEVICE] = g_strdup(device);
    }
    publish_later(self);
}

void gpubox_status_report_chosen(GpuboxOperation *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);
    const GpuboxCall *call = self->call;
    GString *text = g_string_new(NULL);

    for (size_t i = 0; call->command->params[i]; i++) {
        if (!isnan(call->chosen[i]))
            g_string_append_printf(text, "%s%s %.3g", text->len ? "; " : "",
                                   gpubox_translate(call->command->params[i]->label),
                                   call->chosen[i]);
    }
    g_free(self->status.latest[GPUBOX_STATUS_CHOSEN]);
    self->status.latest[GPUBOX_STATUS_CHOSEN] = g_string_free(text, text->len == 0);
    publish_later(self);
}

/* GIMP's box for an error wraps its text, but does not grow to show more than the first line. */
static char *break_lines(const char *message)
{
    char *text = g_strdup(message);
    const char *line = text;
    char *space = NULL;

    for (char *at = text; *at; at++) {
        if (*at == ' ')
            space = at;
        if (space && at - line >= ERROR_COLUMNS) {
            *space = '\n';
            line = g_steal_pointer(&space);
        }
    }
    return text;
}

void gpubox_status_report_error(GpuboxOperation *self, const char *message)
{
    gboolean first;

    g_mutex_lock(&self->mutex);
    first = !self->status.latest[GPUBOX_STATUS_ERROR];
    if (first)
        self->status.latest[GPUBOX_STATUS_ERROR] = break_lines(message);
    publish_later(self);
    g_mutex_unlock(&self->mutex);

    if (first && !gpubox_status_has_dialog(self))
        gpubox_status_show_message(self, message);
}

void gpubox_status_show_message(GpuboxOperation *self, const char *message)
{
    /* GIMP shows the messages of a few log domains only, and this is one. */
    g_log("GEGL", G_LOG_LEVEL_MESSAGE, "%s: %s", GEGL_OPERATION_GET_CLASS(self)->name, message);
}

void gpubox_status_clear(GpuboxStatus *status)
{
    g_clear_handle_id(&status->idle, g_source_remove);
    g_slist_free(status->unannounced);
    for (int i = 0; i < GPUBOX_STATUS_COUNT; i++) {
        g_free(status->shown[i]);
        g_free(status->latest[i]);
    }
}
