/* An operation's properties, from which GIMP builds its dialog.
 *
 * An optional number comes with a switch, `dialog-auto-NAME`, which hides its slider. The switch
 * stores nothing: it is on whenever the number is left out, so scripts never need it. It comes
 * first, so that copying the properties in their order keeps the number. GIMP shows no property
 * that is called `output`, so `dialog-output` stands in for that in the same way. */
#include <float.h>
#include <math.h>

#include "common/defaults.h"
#include "common/i18n.h"
#include "common/migrate.h"
#include "operation.h"

#define FLAGS G_PARAM_READWRITE
#define HAS_ERROR GPUBOX_DIALOG_PREFIX "has-error"
#define ADVANCED GPUBOX_DIALOG_PREFIX "advanced"

/* GObject lists properties by rising id. */
enum {
    PROP_FIRST_MAIN = 1,
    PROP_ADVANCED = 300,
    PROP_FIRST_ADVANCED,
    PROP_CLIP = 999,
    PROP_VERSION,
    PROP_PRESENT_DEFAULTS,
    PROP_HAS_ERROR,
    PROP_HAS_CHOSEN,
    PROP_FIRST_STATUS,
};

/* A parameter's ids: for its switch or stand-in, its value, and whether it has an effect. */
typedef enum { SLOT_HELPER, SLOT_VALUE, SLOT_EFFECT, SLOTS } Slot;

/* An XCF file holds numbers as floats. Taking the shortest decimal that gives the same float makes
 * a filter the same before and after saving, and keeps 1.1 equal to a chain's "1.1". */
static double round_as_saved(double value)
{
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG; digits++) {
        char format[8];
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        double rounded;

        g_snprintf(format, sizeof format, "%%.%dg", digits);
        rounded = g_ascii_strtod(g_ascii_formatd(text, sizeof text, format, (float)value), NULL);
        if ((float)rounded == (float)value)
            return rounded;
    }
    return value;
}

static double get_number(const GValue *value)
{
    if (G_VALUE_HOLDS_DOUBLE(value))
        return round_as_saved(g_value_get_double(value));
    if (G_VALUE_HOLDS_INT(value))
        return g_value_get_int(value);
    return G_VALUE_HOLDS_ENUM(value) ? g_value_get_enum(value) : g_value_get_boolean(value);
}

static void set_number(GValue *value, double number)
{
    if (G_VALUE_HOLDS_DOUBLE(value))
        g_value_set_double(value, number);
    else if (G_VALUE_HOLDS_INT(value))
        g_value_set_int(value, (int)number);
    else if (G_VALUE_HOLDS_ENUM(value))
        g_value_set_enum(value, (int)number);
    else
        g_value_set_boolean(value, number != 0);
}

static size_t get_param_index(guint id)
{
    return (id - PROP_FIRST_MAIN) % PROP_ADVANCED / SLOTS;
}

static Slot get_slot(guint id)
{
    return id < PROP_CLIP && id != PROP_ADVANCED ? (Slot)((id - PROP_FIRST_MAIN) % SLOTS) : SLOTS;
}

static const char *get_helper_name(const char *kind, const GpuboxParam *param)
{
    g_autofree char *name = g_strconcat(GPUBOX_DIALOG_PREFIX, kind, param->name, NULL);

    return g_intern_string(name);
}

static gboolean has_stand_in(const GpuboxParam *param)
{
    return g_str_equal(param->name, GPUBOX_OUTPUT_PARAM);
}

/* NULL for a parameter that has no switch. */
static const char *get_switch_name(const GpuboxParam *param)
{
    if (!gpubox_param_is_optional(param) ||
        gpubox_param_get_argument_type(param) == GPUBOX_PARAM_CHOICE)
        return NULL;
    return get_helper_name("auto-", param);
}

/* Returns the name of the parameter if its value changes, and NULL otherwise. */
static const char *set_switch(GpuboxCall *call, size_t index, gboolean on)
{
    const GpuboxParam *param = call->command->params[index];

    if (on == gpubox_call_is_left_out(call, index))
        return NULL;
    call->values[index] =
        on ? gpubox_param_get_left_out(param) : gpubox_call_get_shown(call, index);
    return param->name;
}

/* Returns the name of the parameter's switch if that changes, and NULL otherwise. A preset that was
 * saved before the number became optional sets the number alone. */
static const char *set_value(GpuboxCall *call, size_t index, double value)
{
    const GpuboxParam *param = call->command->params[index];
    gboolean was_left_out = gpubox_call_is_left_out(call, index);

    call->values[index] = value;
    return was_left_out != gpubox_call_is_left_out(call, index) ? get_switch_name(param) : NULL;
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *pspec)
{
    GpuboxOperation *self = (GpuboxOperation *)object;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    if (id >= PROP_FIRST_STATUS)
        g_value_set_string(value, gpubox_status_get_shown(self, id - PROP_FIRST_STATUS));
    else if (id == PROP_HAS_ERROR)
        g_value_set_boolean(value, *gpubox_status_get_shown(self, GPUBOX_STATUS_ERROR) != '\0');
    else if (id == PROP_HAS_CHOSEN)
        g_value_set_boolean(value, *gpubox_status_get_shown(self, GPUBOX_STATUS_CHOSEN) != '\0');
    else if (id == PROP_ADVANCED)
        g_value_set_boolean(value, self->shows_advanced);
    else if (id == PROP_CLIP)
        g_value_set_boolean(value, !self->grows);
    else if (get_slot(id) == SLOT_EFFECT)
        g_value_set_boolean(value, gpubox_call_has_effect(self->call, get_param_index(id)));
    else if (id == PROP_PRESENT_DEFAULTS)
        g_value_set_boolean(value, !self->is_from_first);
    else if (id == PROP_VERSION)
        g_value_set_int(value, self->version);
    else if (G_VALUE_HOLDS_STRING(value))
        g_value_set_string(value, self->call->texts[get_param_index(id)]);
    else if (get_slot(id) == SLOT_HELPER && G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, gpubox_call_is_left_out(self->call, get_param_index(id)));
    else
        set_number(value, self->call->values[get_param_index(id)]);
}

/* A preset holds the status text that was shown when it was saved. Loading it puts that text in the
 * dialog, so the dialog is told to read the present text again. */
static void ignore_status(GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
    g_auto(GValue) own = G_VALUE_INIT;

    get_property(object, id, g_value_init(&own, pspec->value_type), pspec);
    if (g_param_values_cmp(pspec, value, &own) != 0)
        gpubox_status_notify_later((GpuboxOperation *)object, pspec->name);
}

/* A bit for each parameter that has an effect. */
static guint64 list_effects(const GpuboxCall *call)
{
    guint64 effects = 0;

    for (size_t i = 0; call->command->params[i]; i++)
        effects |= (guint64)gpubox_call_has_effect(call, i) << i;
    return effects;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *pspec)
{
    GpuboxOperation *self = (GpuboxOperation *)object;
    const char *also_changed = NULL;
    guint64 effects;

    if (id >= PROP_HAS_ERROR || get_slot(id) == SLOT_EFFECT) {
        ignore_status(object, id, value, pspec);
        return;
    }
    g_mutex_lock(&self->mutex);
    effects = list_effects(self->call);
    if (id == PROP_ADVANCED)
        self->shows_advanced = g_value_get_boolean(value);
    else if (id == PROP_CLIP)
        self->grows = !g_value_get_boolean(value);
    else if (id == PROP_PRESENT_DEFAULTS)
        self->is_from_first = !g_value_get_boolean(value);
    else if (id == PROP_VERSION)
        self->version = g_value_get_int(value);
    else if (G_VALUE_HOLDS_STRING(value))
        gpubox_call_set_text(self->call, get_param_index(id), g_value_get_string(value));
    else if (get_slot(id) == SLOT_HELPER && G_VALUE_HOLDS_BOOLEAN(value))
        also_changed = set_switch(self->call, get_param_index(id), g_value_get_boolean(value));
    else
        also_changed = set_value(self->call, get_param_index(id), get_number(value));
    effects ^= list_effects(self->call);
    g_mutex_unlock(&self->mutex);

    for (size_t i = 0; effects >> i; i++) {
        if (effects >> i & 1)
            gpubox_status_notify_later(self,
                                       get_helper_name("uses-", self->call->command->params[i]));
    }
    gpubox_status_reset(self);
    /* A preset sets the switch and then the number. Announcing the switch's number at once would
     * make GIMP overwrite the preset's with it. */
    if (also_changed)
        gpubox_status_notify_later(self, also_changed);
}

static GType register_choices(const GpuboxFilter *command, const GpuboxParam *param)
{
    g_autofree char *name = g_strconcat("GpuboxChoice-", command->name, "-", param->name, NULL);
    GArray *values = g_array_new(TRUE, TRUE, sizeof(GEnumValue));
    const GpuboxChoice *choice;

    for (int i = (int)gpubox_param_get_lowest(param); (choice = gpubox_param_get_choice(param, i));
         i++) {
        GEnumValue value = {i, _(choice->label), choice->name};

        g_array_append_val(values, value);
    }
    return g_enum_register_static(name, (const GEnumValue *)(void *)g_array_free(values, FALSE));
}

static GParamSpec *describe_param(const GpuboxCall *defaults, size_t index)
{
    const GpuboxParam *param = defaults->command->params[index];
    g_autofree char *label = gpubox_param_format_label(param);
    g_autofree char *help = gpubox_param_format_help(param);
    double lowest = gpubox_param_get_lowest(param);
    double initial = defaults->values[index];
    GpuboxSliderSteps steps = gpubox_param_get_steps(param);
    GParamSpec *pspec;

    switch (gpubox_param_get_argument_type(param)) {
    case GPUBOX_PARAM_INT:
        pspec = gegl_param_spec_int(param->name, label, help, (int)lowest, (int)param->max,
                                    (int)initial, (int)param->slider_min, (int)param->slider_max, 1,
                                    FLAGS);
        gegl_param_spec_int_set_steps(GEGL_PARAM_SPEC_INT(pspec), (int)steps.step, (int)steps.page);
        return pspec;
    case GPUBOX_PARAM_REAL:
        /* An XCF file rounds numbers to floats, so the range includes its rounded ends. */
        pspec = gegl_param_spec_double(param->name, label, help, fmin(lowest, (float)lowest),
                                       fmax(param->max, (float)param->max), initial,
                                       param->slider_min, param->slider_max, 1, FLAGS);
        gegl_param_spec_double_set_steps(GEGL_PARAM_SPEC_DOUBLE(pspec), steps.step, steps.page);
        gegl_param_spec_double_set_digits(GEGL_PARAM_SPEC_DOUBLE(pspec), steps.digits);
        return pspec;
    case GPUBOX_PARAM_BOOL:
        return g_param_spec_boolean(param->name, label, help, initial != 0, FLAGS);
    case GPUBOX_PARAM_TEXT:
        return g_param_spec_string(param->name, label, help, defaults->texts[index], FLAGS);
    case GPUBOX_PARAM_CHOICE:
        break;
    }
    return gegl_param_spec_enum(param->name, label, help,
                                register_choices(defaults->command, param), (int)initial, FLAGS);
}

static void install_hidden(GObjectClass *class, guint id, GParamSpec *pspec)
{
    gegl_param_spec_set_property_key(pspec, "visible", "0");
    g_object_class_install_property(class, id, pspec);
}

static void install_shown(GObjectClass *class, guint id, GParamSpec *pspec,
                          const GString *condition)
{
    gegl_param_spec_set_property_key(pspec, "visible", condition->str);
    g_object_class_install_property(class, id, pspec);
}

static void install_param(GObjectClass *class, const GpuboxCall *defaults, size_t index)
{
    static const char *const conditions[] = {
        [GPUBOX_TIER_MAIN] = "1", [GPUBOX_TIER_ADVANCED] = ADVANCED, [GPUBOX_TIER_SCRIPT] = "0"};
    const GpuboxParam *param = defaults->command->params[index];
    GParamSpec *pspec = describe_param(defaults, index);
    guint id = (param->tier == GPUBOX_TIER_MAIN ? PROP_FIRST_MAIN : PROP_FIRST_ADVANCED) +
               SLOTS * (guint)index;
    g_autoptr(GString) condition = g_string_new(conditions[param->tier]);
    const char *name = get_switch_name(param);

    if (param->needs) {
        install_hidden(class, id + SLOT_EFFECT,
                       g_param_spec_boolean(get_helper_name("uses-", param), NULL, NULL,
                                            gpubox_call_has_effect(defaults, index), FLAGS));
        g_string_append_printf(condition, " & %s", get_helper_name("uses-", param));
    }
    if (name) {
        g_autofree char *label = gpubox_command_format_switch_label(defaults->command, index);

        install_shown(class, id + SLOT_HELPER,
                      g_param_spec_boolean(name, label, _(param->help), TRUE, FLAGS), condition);
        g_string_append_printf(condition, " & ! %s", name);
    } else if (has_stand_in(param)) {
        install_shown(class, id + SLOT_HELPER,
                      gegl_param_spec_enum(get_helper_name("", param), g_param_spec_get_nick(pspec),
                                           g_param_spec_get_blurb(pspec), pspec->value_type,
                                           (int)defaults->values[index], FLAGS),
                      condition);
        g_string_assign(condition, "0");
    }
    install_shown(class, id + SLOT_VALUE, pspec, condition);
}

/* A blur about a point would move with the frame. */
static gboolean can_grow(const GpuboxFilter *command)
{
    return command->category == GPUBOX_CATEGORY_BLUR && gpubox_command_has_param(command, "edge") &&
           !gpubox_command_has_centre(command);
}

/* The first version stored no number, and a property that a file lacks takes its default. So that
 * version is known by a value that it did store: HAS_ERROR, which it had off. A filter whose
 * defaults have changed therefore has that property on by default, with a new meaning, and another
 * one as its error switch. The dialog shows it only while it is off. */
static void install_version(GObjectClass *class)
{
    const char *help =
        _("A filter that an earlier gpubox stored keeps the defaults that it had then");
    GParamSpec *version =
        g_param_spec_int(GPUBOX_DIALOG_PREFIX "version", NULL, help, GPUBOX_FIRST_CHAIN_VERSION,
                         G_MAXINT, GPUBOX_CHAIN_VERSION, FLAGS);
    GParamSpec *present =
        g_param_spec_boolean(HAS_ERROR, _("Use the present defaults"), help, TRUE, FLAGS);

    gegl_param_spec_set_property_key(present, "visible", "! " HAS_ERROR);
    install_hidden(class, PROP_VERSION, version);
    g_object_class_install_property(class, PROP_PRESENT_DEFAULTS, present);
}

static void install_status(GObjectClass *class, const char *error_switch)
{
    const char *help = _("Shown in the dialog; setting it has no effect");
    GParamSpec *has_error = g_param_spec_boolean(error_switch, _("Problem"), help, FALSE, FLAGS);
    GParamSpec *chosen = g_param_spec_string(gpubox_status_properties[GPUBOX_STATUS_CHOSEN],
                                             _("Chosen"), help, "", FLAGS);
    GParamSpec *device = g_param_spec_string(gpubox_status_properties[GPUBOX_STATUS_DEVICE],
                                             _("Runs on"), help, "", FLAGS);
    GParamSpec *error = g_param_spec_string(gpubox_status_properties[GPUBOX_STATUS_ERROR],
                                            _("Problem"), help, "", FLAGS);

    gegl_param_spec_set_property_key(chosen, "sensitive", "0");
    gegl_param_spec_set_property_key(chosen, "visible", GPUBOX_HAS_CHOSEN);
    gegl_param_spec_set_property_key(device, "sensitive", "0");
    gegl_param_spec_set_property_key(error, "error", "true");
    gegl_param_spec_set_property_key(error, "visible", error_switch);
    install_hidden(class, PROP_HAS_ERROR, has_error);
    install_hidden(class, PROP_HAS_CHOSEN,
                   g_param_spec_boolean(GPUBOX_HAS_CHOSEN, NULL, help, FALSE, FLAGS));
    g_object_class_install_property(class, PROP_FIRST_STATUS + GPUBOX_STATUS_CHOSEN, chosen);
    g_object_class_install_property(class, PROP_FIRST_STATUS + GPUBOX_STATUS_DEVICE, device);
    g_object_class_install_property(class, PROP_FIRST_STATUS + GPUBOX_STATUS_ERROR, error);
}

void gpubox_operation_install_properties(GpuboxOperationClass *class)
{
    GObjectClass *object_class = G_OBJECT_CLASS(class);
    g_autoptr(GpuboxCall) defaults = gpubox_call_new(class->command);
    gboolean has_advanced = FALSE;

    object_class->set_property = set_property;
    object_class->get_property = get_property;

    for (size_t i = 0; class->command->params[i]; i++) {
        /* An operation sees one picture, so these keep their defaults. */
        if (class->command->params[i]->volumetric)
            continue;
        install_param(object_class, defaults, i);
        has_advanced |= class->command->params[i]->tier == GPUBOX_TIER_ADVANCED;
    }
    if (has_advanced)
        g_object_class_install_property(object_class, PROP_ADVANCED,
                                        g_param_spec_boolean(ADVANCED, _("Advanced"),
                                                             _("Shows the other settings"), FALSE,
                                                             FLAGS));
    if (can_grow(class->command)) {
        g_autoptr(GString) condition = g_string_new(ADVANCED);

        install_shown(object_class, PROP_CLIP,
                      g_param_spec_boolean(
                          "clip-extent", _("Clip to the input extent"),
                          _("When this is off, the blur fades out beyond the layer"), TRUE, FLAGS),
                      condition);
    }
    class->error_switch = HAS_ERROR;
    if (gpubox_migrate_is_needed(class->command)) {
        install_version(object_class);
        class->error_switch = GPUBOX_DIALOG_PREFIX "shows-error";
    }
    install_status(object_class, class->error_switch);
}
