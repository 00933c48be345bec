#include "form.h"

#include "common/gpu.h"
#include "common/i18n.h"
#include "controls.h"
#include "preview.h"
#include "procedure.h"
#include "run.h"

#define BORDER 12
#define MIN_WIDTH 400
/* A filter that needs all of a larger picture would hold up the dialog as it opens. */
#define MOST_PREVIEWED_PIXELS 30e6

struct GpuboxForm {
    GtkDialog *dialog;
    GpuboxTarget *target;
    GpuboxCall *call;
    GpuboxFormChangedFunc changed;
    void *data;
    GpuboxDrawable previewed;
    GpuboxControls *controls;
    GtkWidget *preview, *reference, *findings, *status;
};

static void free_form(void *data)
{
    GpuboxForm *form = data;

    gpubox_controls_free(form->controls);
    g_free(form);
}

static void pack(GtkWidget *box, GtkWidget *child, gboolean expand)
{
    gtk_box_pack_start(GTK_BOX(box), child, expand, expand, 0);
}

static void refresh_status(GpuboxForm *form)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = gpubox_run_describe(form->target, form->call, &error);

    gtk_label_set_text(GTK_LABEL(form->status), text ? text : error->message);
    gtk_dialog_set_response_sensitive(form->dialog, GTK_RESPONSE_OK, text != NULL);
}

void gpubox_form_refresh(GpuboxForm *form)
{
    gpubox_gpu_touch(TRUE);
    gpubox_controls_refresh(form->controls);
    refresh_status(form);
    gtk_label_set_text(GTK_LABEL(form->findings), "");
    gpubox_preview_invalidate(form->preview);
}

static GeglBuffer *render(void *data, const GpuboxView *view, gboolean *is_whole)
{
    GpuboxForm *form = data;
    g_autoptr(GError) error = NULL;
    GpuboxOutcome outcome = {0};

    gpubox_gpu_touch(TRUE);
    if (!gpubox_run_preview(form->target, form->call, form->previewed, view, &outcome, &error)) {
        gtk_label_set_text(GTK_LABEL(form->status), error->message);
        return NULL;
    }
    gtk_label_set_text(GTK_LABEL(form->findings), outcome.findings);
    g_free(outcome.findings);
    gpubox_controls_refresh(form->controls);
    /* The GPU may have started meanwhile, which changes the choice of device. */
    refresh_status(form);
    *is_whole = outcome.is_whole;
    return outcome.pixels;
}

static void finish_edit(void *data)
{
    GpuboxForm *form = data;

    if (form->changed)
        form->changed(form->call, form->data);
    gpubox_form_refresh(form);
}

static void on_reference_changed(GimpIntComboBox *combo, GpuboxForm *form)
{
    int id;

    if (gimp_int_combo_box_get_active(combo, &id)) {
        form->target->reference = gpubox_gimp_find_drawable(id);
        gpubox_form_refresh(form);
    }
}

/* GIMP's own list of layers shows every image's, or repeats this one's name in each line. */
static GtkWidget *make_reference(GpuboxForm *form)
{
    g_autoptr(GArray) layers = gpubox_target_list_all_layers(form->target->image);
    GimpIntComboBox *combo =
        g_object_new(GIMP_TYPE_INT_COMBO_BOX, "ellipsize", PANGO_ELLIPSIZE_MIDDLE, NULL);
    GpuboxDrawable reference = gpubox_target_get_reference(form->target);

    for (guint i = 0; i < layers->len; i++) {
        GpuboxDrawable layer = g_array_index(layers, GpuboxDrawable, i);
        g_autofree char *name = gimp_item_get_name(GPUBOX_AS_ITEM(layer));

        gimp_int_combo_box_append(combo, GIMP_INT_STORE_VALUE, gpubox_gimp_get_id(layer),
                                  GIMP_INT_STORE_LABEL, name, -1);
    }
    gimp_int_combo_box_set_active(combo, gpubox_gimp_get_id(reference));
    form->reference = GTK_WIDGET(combo);
    gtk_widget_set_tooltip_text(form->reference, gpubox_procedure_get_reference_help());
    g_signal_connect(combo, "changed", G_CALLBACK(on_reference_changed), form);
    return gpubox_controls_add_label(form->controls, gpubox_procedure_get_reference_label(),
                                     form->reference);
}

/* A reference does not change, so it is not worth showing. */
static GpuboxDrawable choose_previewed(const GpuboxTarget *target, const GpuboxCall *call)
{
    g_autoptr(GpuboxChain) chain =
        gpubox_procedure_has_reference(call->command) ? gpubox_call_make_chain(call, NULL) : NULL;
    g_autoptr(GArray) layers = chain ? gpubox_target_list(target, chain, NULL) : NULL;

    return layers ? g_array_index(layers, GpuboxDrawable, layers->len - 1) : target->drawables[0];
}

static GtkWidget *make_preview(GpuboxForm *form)
{
    GpuboxFilterFlags flags = form->call->command->flags;
    GeglRectangle bounds = gpubox_target_get_bounds(form->previewed);
    gboolean needs_all =
        flags & GPUBOX_FILTER_GLOBAL || gpubox_command_has_centre(form->call->command);
    double pixels = (double)bounds.width * bounds.height * (flags & GPUBOX_FILTER_COMBINES ? 4 : 1);

    return form->preview =
               gpubox_preview_new(form->previewed, needs_all || flags & GPUBOX_FILTER_RESIZES,
                                  !needs_all || pixels <= MOST_PREVIEWED_PIXELS, render, form);
}

static GtkWidget *make_line(PangoAttrType attribute, int value)
{
    /* Without a limit, GTK 3 widens the dialog instead of wrapping. */
    GtkWidget *line = g_object_new(GTK_TYPE_LABEL, "xalign", 0.0, "wrap", TRUE, "width-request",
                                   MIN_WIDTH, "max-width-chars", 50, NULL);

    gimp_label_set_attributes(GTK_LABEL(line), attribute, value, -1);
    return line;
}

GpuboxForm *gpubox_form_new(GtkDialog *dialog, GpuboxTarget *target, GpuboxCall *call,
                            gboolean crosses_layers, GpuboxFormChangedFunc changed, void *data)
{
    GpuboxForm *form = g_new(GpuboxForm, 1);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, GPUBOX_SPACING);

    *form = (GpuboxForm){
        .dialog = dialog,
        .target = target,
        .call = call,
        .changed = changed,
        .data = data,
        .previewed = choose_previewed(target, call),
        .controls = gpubox_controls_new(call, finish_edit, form),
        .findings = make_line(PANGO_ATTR_WEIGHT, PANGO_WEIGHT_BOLD),
        .status = make_line(PANGO_ATTR_STYLE, PANGO_STYLE_ITALIC),
    };
    g_object_set_data_full(G_OBJECT(dialog), "gpubox-form", form, free_form);

    gtk_container_set_border_width(GTK_CONTAINER(box), BORDER);
    pack(box, make_preview(form), TRUE);
    pack(box, form->findings, FALSE);
    if (gpubox_procedure_has_reference(call->command))
        pack(box, make_reference(form), FALSE);
    gpubox_controls_pack(form->controls, box, crosses_layers);
    pack(box, form->status, FALSE);
    pack(gtk_dialog_get_content_area(dialog), box, TRUE);
    gtk_widget_show_all(box);
    gtk_dialog_set_default_response(dialog, GTK_RESPONSE_OK);

    gpubox_form_refresh(form);
    if (form->reference)
        gtk_widget_grab_focus(form->reference);
    else
        gpubox_controls_focus_text(form->controls);
    return form;
}
