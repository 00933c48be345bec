#include "form.h"

#include <string.h>

#include "common/i18n.h"
#include "procedure.h"
#include "run.h"

#define SPACING 6
#define BORDER 12
#define MIN_WIDTH 400

typedef struct {
    GpuboxForm *form;
    size_t index;
    GtkWidget *control;
    GtkAdjustment *adjustment; /* of a number */
    GtkWidget *omit;           /* of an optional number: a chain or check button, or NULL */
} Row;

struct GpuboxForm {
    GtkDialog *dialog;
    GpuboxTarget *target;
    GpuboxCall *call;
    GpuboxFormChangedFunc changed;
    void *data;
    GpuboxDrawable previewed;
    GtkWidget *preview, *reference, *status;
    GtkSizeGroup *labels;
    Row *rows;
    gboolean refreshing; /* the widgets' signals come from us, not from the user */
};

static void free_form(void *data)
{
    GpuboxForm *form = data;

    g_object_unref(form->labels);
    g_free(form->rows);
    g_free(form);
}

static const GpuboxParam *get_param(const Row *row)
{
    return row->form->call->command->params[row->index];
}

static void pack(GtkWidget *box, GtkWidget *child, gboolean expand)
{
    gtk_box_pack_start(GTK_BOX(box), child, expand, expand, 0);
}

/* ---- From the call to the widgets ---- */

/* Setting the text would move the cursor while the user types. */
static void refresh_entry(GtkEntry *entry, const char *text)
{
    if (strcmp(gtk_entry_get_text(entry), text) != 0)
        gtk_entry_set_text(entry, text);
}

static void refresh_row(const Row *row)
{
    const GpuboxCall *call = row->form->call;
    gboolean left_out = gpubox_call_is_left_out(call, row->index);

    if (row->adjustment)
        gtk_adjustment_set_value(row->adjustment, gpubox_call_get_shown(call, row->index));
    else if (get_param(row)->type == GPUBOX_PARAM_TEXT)
        refresh_entry(GTK_ENTRY(row->control), call->texts[row->index]);
    else if (GIMP_IS_INT_COMBO_BOX(row->control))
        gimp_int_combo_box_set_active(GIMP_INT_COMBO_BOX(row->control),
                                      (int)call->values[row->index]);
    else
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(row->control),
                                     call->values[row->index] != 0);

    if (GIMP_IS_CHAIN_BUTTON(row->omit)) {
        gimp_chain_button_set_active(GIMP_CHAIN_BUTTON(row->omit), left_out);
    } else if (row->omit) {
        gtk_toggle_button_set_active(GTK_TOGGLE_BUTTON(row->omit), left_out);
        gtk_widget_set_sensitive(row->control, !left_out);
    }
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
    form->refreshing = TRUE;
    for (size_t i = 0; form->call->command->params[i]; i++)
        refresh_row(&form->rows[i]);
    form->refreshing = FALSE;

    refresh_status(form);
    gimp_preview_invalidate(GIMP_PREVIEW(form->preview));
}

static void draw_preview(GimpPreview *preview, GpuboxForm *form)
{
    GpuboxDrawable drawable = form->previewed;
    gboolean alpha = gimp_drawable_has_alpha(drawable);
    const char *rgb = alpha ? "R'G'B'A u8" : "R'G'B' u8";
    const char *gray = alpha ? "Y'A u8" : "Y' u8";
    const Babl *format = babl_format(gimp_drawable_is_rgb(drawable) ? rgb : gray);
    g_autoptr(GError) error = NULL;
    g_autofree guchar *pixels = NULL;
    GeglRectangle rect;
    int stride;

    gimp_preview_get_position(preview, &rect.x, &rect.y);
    gimp_preview_get_size(preview, &rect.width, &rect.height);
    stride = rect.width * babl_format_get_bytes_per_pixel(format);
    pixels = g_try_malloc_n(rect.height, stride);
    if (!pixels)
        return;

    if (gpubox_run_preview(form->target, form->call, drawable, &rect, format, pixels, &error)) {
        /* The preview may have started the GPU, which changes the choice of device. */
        refresh_status(form);
    } else {
        g_autoptr(GeglBuffer) buffer = gimp_drawable_get_buffer(drawable);

        gtk_label_set_text(GTK_LABEL(form->status), error->message);
        if (!buffer)
            return;
        gegl_buffer_get(buffer, &rect, 1, format, pixels, stride, GEGL_ABYSS_NONE);
    }
    gimp_preview_draw_buffer(preview, pixels, stride);
}

/* ---- From the widgets to the call ---- */

static void finish_edit(GpuboxForm *form)
{
    if (form->changed)
        form->changed(form->call, form->data);
    gpubox_form_refresh(form);
}

static void set_value(const Row *row, size_t index, double value)
{
    if (row->form->refreshing)
        return;
    row->form->call->values[index] = value;
    finish_edit(row->form);
}

static void on_number_changed(GtkAdjustment *adjustment, const Row *row)
{
    const GpuboxCall *call = row->form->call;
    /* While two sliders are chained, the second moves the first. */
    gboolean chained = GIMP_IS_CHAIN_BUTTON(row->omit) && gpubox_call_is_left_out(call, row->index);
    double value = gtk_adjustment_get_value(adjustment);

    set_value(row, chained ? row->index - 1 : row->index,
              get_param(row)->type == GPUBOX_PARAM_INT ? RINT(value) : value);
}

static void on_omit_toggled(GtkWidget *button, const Row *row)
{
    gboolean omit = GIMP_IS_CHAIN_BUTTON(button)
                        ? gimp_chain_button_get_active(GIMP_CHAIN_BUTTON(button))
                        : gtk_toggle_button_get_active(GTK_TOGGLE_BUTTON(button));

    set_value(row, row->index,
              omit ? gpubox_param_get_left_out(get_param(row))
                   : gpubox_call_get_shown(row->form->call, row->index));
}

static void on_switch_toggled(GtkToggleButton *button, const Row *row)
{
    set_value(row, row->index, gtk_toggle_button_get_active(button));
}

static void on_choice_changed(GimpIntComboBox *combo, const Row *row)
{
    int value;

    if (gimp_int_combo_box_get_active(combo, &value))
        set_value(row, row->index, value);
}

static void on_text_changed(GtkEntry *entry, const Row *row)
{
    if (row->form->refreshing)
        return;
    gpubox_call_set_text(row->form->call, row->index, gtk_entry_get_text(entry));
    finish_edit(row->form);
}

static void on_reference_changed(GimpIntComboBox *combo, GpuboxForm *form)
{
    int id;

    if (gimp_int_combo_box_get_active(combo, &id)) {
        form->target->reference = gpubox_gimp_find_drawable(id);
        gpubox_form_refresh(form);
    }
}

/* ---- Building ---- */

#if GIMP_MAJOR_VERSION >= 3
/* The slider keeps room for its longest number, and would cut its label short. */
static void make_room_for_label(GtkWidget *slider, const char *label, double max, int digits)
{
    enum { BUTTONS_WIDTH = 80 };
    g_autofree char *text = g_strdup_printf("%s %.*f", label, digits, max);
    PangoLayout *layout = gtk_widget_create_pango_layout(slider, text);
    int width;

    pango_layout_get_pixel_size(layout, &width, NULL);
    gtk_widget_set_size_request(slider, width + BUTTONS_WIDTH, -1);
    g_object_unref(layout);
}
#endif

/* Each version's own kind of slider. Typing reaches the values beyond its ends. */
static GtkWidget *make_slider(Row *row, const char *label)
{
    const GpuboxParam *param = get_param(row);
    GpuboxSliderSteps steps = gpubox_param_get_steps(param);
    GtkWidget *slider;

#if GIMP_MAJOR_VERSION >= 3
    row->adjustment =
        gtk_adjustment_new(param->min, param->min, param->max, steps.step, steps.page, 0);
    slider = gimp_spin_scale_new(row->adjustment, label, steps.digits);
    gimp_spin_scale_set_scale_limits(GIMP_SPIN_SCALE(slider), param->slider_min, param->slider_max);
    make_room_for_label(slider, label, param->max, steps.digits);
#else
    slider = gtk_table_new(1, 3, FALSE);
    gtk_table_set_col_spacings(GTK_TABLE(slider), SPACING);
    row->adjustment = GTK_ADJUSTMENT(
        gimp_scale_entry_new(GTK_TABLE(slider), 0, 0, label, 120, 7, param->slider_min,
                             param->slider_min, param->slider_max, steps.step, steps.page,
                             steps.digits, FALSE, param->min, param->max, NULL, NULL));
    gtk_size_group_add_widget(row->form->labels, GIMP_SCALE_ENTRY_LABEL(row->adjustment));
#endif
    g_signal_connect(row->adjustment, "value-changed", G_CALLBACK(on_number_changed), row);
    return slider;
}

static GtkWidget *make_label(const char *text)
{
    return g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, NULL);
}

static GtkWidget *add_label(GpuboxForm *form, const char *text, GtkWidget *control)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, SPACING);
    GtkWidget *label = make_label(text);

    gtk_size_group_add_widget(form->labels, label);
    pack(box, label, FALSE);
    pack(box, control, TRUE);
    return box;
}

static GtkWidget *make_combo(Row *row)
{
    const GpuboxParam *param = get_param(row);
    GtkWidget *combo = g_object_new(GIMP_TYPE_INT_COMBO_BOX, NULL);
    const GpuboxChoice *choice;

    for (int i = (int)gpubox_param_get_lowest(param); (choice = gpubox_param_get_choice(param, i));
         i++)
        gimp_int_combo_box_append(GIMP_INT_COMBO_BOX(combo), GIMP_INT_STORE_VALUE, i,
                                  GIMP_INT_STORE_LABEL, _(choice->label), -1);
    g_signal_connect(combo, "changed", G_CALLBACK(on_choice_changed), row);
    return combo;
}

static GtkWidget *make_entry(Row *row)
{
    GtkWidget *entry = gtk_entry_new();

    gtk_entry_set_activates_default(GTK_ENTRY(entry), TRUE);
    g_signal_connect(entry, "changed", G_CALLBACK(on_text_changed), row);
    return entry;
}

static char *format_tooltip(const GpuboxParam *param)
{
    if (param == &gpubox_chain_param)
        return gpubox_filter_format_help(NULL);
    return param->type == GPUBOX_PARAM_TEXT ? gpubox_param_format_help(param)
                                            : g_strdup(_(param->help));
}

static GtkWidget *make_control(GpuboxForm *form, size_t index)
{
    const GpuboxParam *param = form->call->command->params[index];
    g_autofree char *label = gpubox_param_format_label(param);
    g_autofree char *tooltip = format_tooltip(param);
    GpuboxParamType type = gpubox_param_get_argument_type(param);
    Row *row = &form->rows[index];

    *row = (Row){.form = form, .index = index};
    if (type == GPUBOX_PARAM_CHOICE) {
        row->control = make_combo(row);
    } else if (type == GPUBOX_PARAM_TEXT) {
        row->control = make_entry(row);
    } else if (type == GPUBOX_PARAM_BOOL) {
        row->control = gtk_check_button_new_with_label(label);
        g_signal_connect(row->control, "toggled", G_CALLBACK(on_switch_toggled), row);
    } else {
        row->control = make_slider(row, label);
    }
    gtk_widget_set_tooltip_text(row->control, tooltip);
    return type == GPUBOX_PARAM_CHOICE || type == GPUBOX_PARAM_TEXT
               ? add_label(form, label, row->control)
               : row->control;
}

static GtkWidget *attach_omit(Row *row, GtkWidget *button)
{
    row->omit = button;
    g_signal_connect(button, "toggled", G_CALLBACK(on_omit_toggled), row);
    return button;
}

static gboolean starts_pair(const GpuboxFilter *command, size_t index)
{
    const GpuboxParam *next = command->params[index + 1];

    return next && gpubox_command_find_followed(command, index + 1) == (int)index &&
           gpubox_param_is_optional(next) &&
           gpubox_param_get_argument_type(next) != GPUBOX_PARAM_CHOICE &&
           !gpubox_param_is_optional(command->params[index]);
}

static GtkWidget *make_pair(GpuboxForm *form, size_t index)
{
    GtkWidget *pair = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    GtkWidget *sliders = gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING);

    pack(sliders, make_control(form, index), FALSE);
    pack(sliders, make_control(form, index + 1), FALSE);
    pack(pair, sliders, TRUE);
    pack(pair, attach_omit(&form->rows[index + 1], gimp_chain_button_new(GIMP_CHAIN_RIGHT)), FALSE);
    return pair;
}

/* A long list goes in two columns, so that the dialog fits a small screen. */
static void add_params(GpuboxForm *form, GtkWidget *parent)
{
    enum { COLUMN_PARAMS = 7 };
    const GpuboxFilter *command = form->call->command;
    size_t count = gpubox_command_count_params(command);
    GtkWidget *columns = NULL;
    GtkWidget *box = parent;
    size_t next_column = count > COLUMN_PARAMS ? 0 : count;

    if (count > COLUMN_PARAMS) {
        columns = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, BORDER);
        pack(parent, columns, FALSE);
    }
    for (size_t i = 0; i < count; i++) {
        GtkWidget *control;

        if (i >= next_column) {
            box = gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING);
            pack(columns, box, TRUE);
            next_column += (count + 1) / 2;
        }
        if (starts_pair(command, i)) {
            pack(box, make_pair(form, i++), FALSE);
            continue;
        }
        control = make_control(form, i);
        if (form->rows[i].adjustment && gpubox_param_is_optional(command->params[i])) {
            g_autofree char *label = gpubox_command_format_switch_label(command, i);

            pack(box, attach_omit(&form->rows[i], gtk_check_button_new_with_label(label)), FALSE);
        }
        pack(box, control, FALSE);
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
    return add_label(form, gpubox_procedure_get_reference_label(), form->reference);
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
    GpuboxDrawable drawable = form->previewed;

#if GIMP_MAJOR_VERSION >= 3
    form->preview = gimp_drawable_preview_new_from_drawable(drawable);
#else
    form->preview = gimp_drawable_preview_new_from_drawable_id(drawable);
#endif
    /* Aligning takes as long for a preview as for the whole layer, so it waits to be asked for. */
    if (gpubox_procedure_has_reference(form->call->command))
        gimp_preview_set_update(GIMP_PREVIEW(form->preview), FALSE);
    g_signal_connect(form->preview, "invalidated", G_CALLBACK(draw_preview), form);
    return form->preview;
}

static GtkWidget *make_status(GpuboxForm *form)
{
    form->status = make_label("");
    gtk_label_set_line_wrap(GTK_LABEL(form->status), TRUE);
    gtk_widget_set_size_request(form->status, MIN_WIDTH, -1);
    /* Without a limit, GTK 3 widens the dialog instead of wrapping. */
    gtk_label_set_max_width_chars(GTK_LABEL(form->status), 50);
    gimp_label_set_attributes(GTK_LABEL(form->status), PANGO_ATTR_STYLE, PANGO_STYLE_ITALIC, -1);
    return form->status;
}

GpuboxForm *gpubox_form_new(GtkDialog *dialog, GpuboxTarget *target, GpuboxCall *call,
                            GpuboxFormChangedFunc changed, void *data)
{
    GpuboxForm *form = g_new(GpuboxForm, 1);
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_VERTICAL, SPACING);

    *form = (GpuboxForm){
        .dialog = dialog,
        .target = target,
        .call = call,
        .changed = changed,
        .data = data,
        .previewed = choose_previewed(target, call),
        .labels = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL),
        .rows = g_new0(Row, gpubox_command_count_params(call->command)),
    };
    g_object_set_data_full(G_OBJECT(dialog), "gpubox-form", form, free_form);

    gtk_container_set_border_width(GTK_CONTAINER(box), BORDER);
    pack(box, make_preview(form), TRUE);
    if (gpubox_procedure_has_reference(call->command))
        pack(box, make_reference(form), FALSE);
    add_params(form, box);
    pack(box, make_status(form), FALSE);
    pack(gtk_dialog_get_content_area(dialog), box, TRUE);
    gtk_widget_show_all(box);
    gtk_dialog_set_default_response(dialog, GTK_RESPONSE_OK);

    gpubox_form_refresh(form);
    if (form->reference)
        gtk_widget_grab_focus(form->reference);
    else if (call->command->params[0] && call->command->params[0]->type == GPUBOX_PARAM_TEXT)
        gtk_widget_grab_focus(form->rows[0].control);
    return form;
}
