#include "controls.h"

#include <math.h>
#include <string.h>

#include "common/i18n.h"

typedef struct {
    GpuboxControls *controls;
    size_t index;
    GtkWidget *control;        /* NULL if the parameter has none */
    GtkWidget *line;           /* the control with its label and switch */
    GtkAdjustment *adjustment; /* of a number */
    GtkWidget *omit;           /* of an optional number: a chain or check button, or NULL */
} Row;

struct GpuboxControls {
    GpuboxCall *call;
    void (*changed)(void *data);
    void *data;
    GtkSizeGroup *labels;
    gboolean refreshing; /* the widgets' signals come from us, not from the user */
    Row rows[];
};

void gpubox_controls_free(GpuboxControls *controls)
{
    g_object_unref(controls->labels);
    g_free(controls);
}

static const GpuboxParam *get_param(const Row *row)
{
    return row->controls->call->command->params[row->index];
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
    const GpuboxCall *call = row->controls->call;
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
        /* An automatic number is shown once it is known, and moving it makes it the user's. */
        gtk_widget_set_visible(row->control, !left_out || get_param(row)->follows ||
                                                 !isnan(call->chosen[row->index]));
    }
    if (row->line)
        gtk_widget_set_visible(row->line, gpubox_call_has_effect(call, row->index));
}

void gpubox_controls_refresh(GpuboxControls *controls)
{
    controls->refreshing = TRUE;
    for (size_t i = 0; controls->call->command->params[i]; i++) {
        if (controls->rows[i].control)
            refresh_row(&controls->rows[i]);
    }
    controls->refreshing = FALSE;
}

/* ---- From the widgets to the call ---- */

static void set_value(const Row *row, size_t index, double value)
{
    if (row->controls->refreshing)
        return;
    row->controls->call->values[index] = value;
    row->controls->changed(row->controls->data);
}

static void on_number_changed(GtkAdjustment *adjustment, const Row *row)
{
    const GpuboxCall *call = row->controls->call;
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
                   : gpubox_call_get_shown(row->controls->call, row->index));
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
    if (row->controls->refreshing)
        return;
    gpubox_call_set_text(row->controls->call, row->index, gtk_entry_get_text(entry));
    row->controls->changed(row->controls->data);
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
    gtk_table_set_col_spacings(GTK_TABLE(slider), GPUBOX_SPACING);
    row->adjustment = GTK_ADJUSTMENT(
        gimp_scale_entry_new(GTK_TABLE(slider), 0, 0, label, 120, 7, param->slider_min,
                             param->slider_min, param->slider_max, steps.step, steps.page,
                             steps.digits, FALSE, param->min, param->max, NULL, NULL));
    gtk_size_group_add_widget(row->controls->labels, GIMP_SCALE_ENTRY_LABEL(row->adjustment));
#endif
    g_signal_connect(row->adjustment, "value-changed", G_CALLBACK(on_number_changed), row);
    return slider;
}

GtkWidget *gpubox_controls_add_label(GpuboxControls *controls, const char *text, GtkWidget *control)
{
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, GPUBOX_SPACING);
    GtkWidget *label = g_object_new(GTK_TYPE_LABEL, "label", text, "xalign", 0.0, NULL);

    gtk_size_group_add_widget(controls->labels, label);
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

#if GIMP_MAJOR_VERSION >= 3
    if (get_param(row)->example) {
        g_autofree char *hint = g_strdup_printf(_("such as %s"), get_param(row)->example);

        gtk_entry_set_placeholder_text(GTK_ENTRY(entry), hint);
    }
#endif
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

static GtkWidget *make_control(GpuboxControls *controls, size_t index)
{
    const GpuboxParam *param = controls->call->command->params[index];
    g_autofree char *label = gpubox_param_format_label(param);
    g_autofree char *tooltip = format_tooltip(param);
    GpuboxParamType type = gpubox_param_get_argument_type(param);
    Row *row = &controls->rows[index];

    *row = (Row){.controls = controls, .index = index};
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
               ? gpubox_controls_add_label(controls, label, row->control)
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

static GtkWidget *make_pair(GpuboxControls *controls, size_t index)
{
    GtkWidget *pair = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 0);
    GtkWidget *sliders = gtk_box_new(GTK_ORIENTATION_VERTICAL, GPUBOX_SPACING);

    pack(sliders, make_control(controls, index), FALSE);
    pack(sliders, make_control(controls, index + 1), FALSE);
    pack(pair, sliders, TRUE);
    pack(pair, attach_omit(&controls->rows[index + 1], gimp_chain_button_new(GIMP_CHAIN_RIGHT)),
         FALSE);
    return pair;
}

static GtkWidget *make_line(GpuboxControls *controls, size_t index)
{
    const GpuboxFilter *command = controls->call->command;
    GtkWidget *control = make_control(controls, index);
    Row *row = &controls->rows[index];
    g_autofree char *label = gpubox_command_format_switch_label(command, index);

    if (!row->adjustment || !gpubox_param_is_optional(command->params[index]))
        return row->line = control;
    row->line = gtk_box_new(GTK_ORIENTATION_VERTICAL, 2);
    pack(row->line, attach_omit(row, gtk_check_button_new_with_label(label)), FALSE);
    pack(row->line, control, FALSE);
    return row->line;
}

/* Advanced controls scroll, so that the dialog fits a small screen. */
static GtkWidget *fold(GtkWidget *box, int count)
{
    enum { MOST_UNSCROLLED = 5, HEIGHT = 200 };
    GtkWidget *expander = gtk_expander_new_with_mnemonic(_("_Advanced"));
    GtkWidget *viewport;
    GtkWidget *window;

    gtk_container_set_border_width(GTK_CONTAINER(box), GPUBOX_SPACING);
    if (count <= MOST_UNSCROLLED) {
        gtk_container_add(GTK_CONTAINER(expander), box);
        return expander;
    }
    viewport = gtk_viewport_new(NULL, NULL);
    window = g_object_new(GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy", GTK_POLICY_NEVER,
                          "height-request", HEIGHT, NULL);
#if GIMP_MAJOR_VERSION >= 3
    gtk_scrolled_window_set_overlay_scrolling(GTK_SCROLLED_WINDOW(window), FALSE);
#endif
    gtk_container_add(GTK_CONTAINER(viewport), box);
    gtk_container_add(GTK_CONTAINER(window), viewport);
    gtk_container_add(GTK_CONTAINER(expander), window);
    return expander;
}

GpuboxControls *gpubox_controls_new(GpuboxCall *call, void (*changed)(void *data), void *data)
{
    GpuboxControls *controls =
        g_malloc0(sizeof *controls + gpubox_command_count_params(call->command) * sizeof(Row));

    *controls = (GpuboxControls){call, changed, data,
                                 .labels = gtk_size_group_new(GTK_SIZE_GROUP_HORIZONTAL)};
    return controls;
}

void gpubox_controls_pack(GpuboxControls *controls, GtkWidget *box, gboolean crosses_layers)
{
    const GpuboxFilter *command = controls->call->command;
    GtkWidget *advanced = NULL;
    int folded = 0;

    for (size_t i = 0; command->params[i]; i++) {
        const GpuboxParam *param = command->params[i];
        GtkWidget *parent = box;

        if (param->tier == GPUBOX_TIER_SCRIPT)
            continue;
        if (param->tier == GPUBOX_TIER_ADVANCED && !(crosses_layers && param->volumetric)) {
            folded += gpubox_call_has_effect(controls->call, i);
            if (!advanced)
                advanced = gtk_box_new(GTK_ORIENTATION_VERTICAL, GPUBOX_SPACING);
            parent = advanced;
        }
        pack(parent, starts_pair(command, i) ? make_pair(controls, i++) : make_line(controls, i),
             FALSE);
    }
    if (advanced)
        pack(box, fold(advanced, folded), FALSE);
}

void gpubox_controls_focus_text(const GpuboxControls *controls)
{
    const GpuboxParam *first = controls->call->command->params[0];

    if (first && first->type == GPUBOX_PARAM_TEXT)
        gtk_widget_grab_focus(controls->rows[0].control);
}
