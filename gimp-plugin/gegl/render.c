/* Regions and pixels. Planning a job is cheap, so each question from GEGL plans its own, and no
 * answer can be stale. */
#include "common/buffer_view.h"
#include "common/i18n.h"
#include "operation.h"

/* An endless source, such as a pattern, is treated as a picture that reaches this far. */
#define REACH (GPUBOX_MAX_SIDE / 4)

typedef struct {
    GpuboxBufferView input;
    GpuboxJob *job;
} Plan;

static void clear_plan(Plan *plan)
{
    g_clear_pointer(&plan->job, gpubox_job_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Plan, clear_plan)

/* Settings that work whatever the environment says and whatever state the GPU is in. */
static GpuboxSettings *make_safe_settings(void)
{
    GpuboxSettings *settings = gpubox_settings_new();

    gpubox_settings_set(settings, "backend", "cpu", NULL);
    gpubox_settings_set(settings, "device", "0", NULL);
    gpubox_settings_set(settings, "threads", "0", NULL);
    gpubox_settings_set(settings, "memory", "0", NULL);
    return settings;
}

static GeglRectangle get_bounding_box(GeglOperation *operation)
{
    const GeglRectangle *source = gegl_operation_source_get_bounding_box(operation, "input");

    return source ? *source : (GeglRectangle){0};
}

static GeglRectangle get_extent(GeglOperation *operation)
{
    GeglRectangle extent = get_bounding_box(operation);

    gegl_rectangle_intersect(&extent, &extent,
                             GEGL_RECTANGLE(-REACH, -REACH, 2 * REACH, 2 * REACH));
    return extent;
}

static GpuboxChain *make_chain(GeglOperation *operation, GError **error)
{
    GpuboxOperation *self = (GpuboxOperation *)operation;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    return gpubox_call_make_chain(self->call, error);
}

static const Babl *get_stored_format(GeglOperation *operation)
{
    const Babl *format = gegl_operation_get_source_format(operation, "input");

    return format && !babl_format_is_palette(format) ? format : babl_format("R'G'B'A float");
}

/* `roi` lies inside the extent. */
static gboolean make_plan(Plan *plan, GeglOperation *operation, const GpuboxSettings *settings,
                          const GeglRectangle *roi, GError **error)
{
    g_autoptr(GpuboxChain) chain = make_chain(operation, error);
    GeglRectangle extent = get_extent(operation);
    GeglRectangle bounds = get_bounding_box(operation);
    const GpuboxFormat *output;
    GpuboxImage image;
    GpuboxRect region;

    if (!chain)
        return FALSE;
    if (gpubox_chain_is_volume(chain) || gpubox_chain_get_flags(chain) & GPUBOX_FILTER_COMBINES) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                            _("An operation sees only one layer; use the plug-in for this chain"));
        return FALSE;
    }
    if (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_GLOBAL &&
        !gegl_rectangle_equal(&extent, &bounds)) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                            _("This filter needs the whole picture; crop an endless one first"));
        return FALSE;
    }

    plan->input = gpubox_buffer_view_make(get_stored_format(operation), &extent, chain, FALSE);
    image = gpubox_buffer_view_as_input(&plan->input);
    plan->job = gpubox_job_new(chain, settings, &image, 1, error);
    if (!plan->job)
        return FALSE;

    output = gpubox_job_get_output_format(plan->job, 0);
    if (output->width != extent.width || output->height != extent.height) {
        g_set_error_literal(
            error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
            _("An operation cannot change the picture's size; use the plug-in for this chain"));
        return FALSE;
    }
    region = gpubox_buffer_view_from_buffer(&plan->input, roi);
    return gpubox_job_set_region(plan->job, 0, &region, error);
}

/* Windows are symmetric, so this also gives the output that a change of `roi` affects. */
static GeglRectangle get_required(GeglOperation *operation, G_GNUC_UNUSED const char *pad,
                                  const GeglRectangle *roi)
{
    g_autoptr(GpuboxSettings) settings = make_safe_settings();
    g_auto(Plan) plan = {0};
    GeglRectangle inside = get_extent(operation);
    GeglRectangle required;
    GpuboxRect region;

    if (!gegl_rectangle_intersect(&inside, &inside, roi) ||
        !make_plan(&plan, operation, settings, &inside, NULL))
        return *roi;
    region = gpubox_job_get_input_region(plan.job, 0);
    required = gpubox_buffer_view_to_buffer(&plan.input, &region);
    return gegl_rectangle_contains(&inside, roi) ? required : get_bounding_box(operation);
}

/* A filter that looks at the whole picture runs once, and GEGL's cache serves the pieces. */
static GeglRectangle get_cached_region(GeglOperation *operation, const GeglRectangle *roi)
{
    g_autoptr(GpuboxChain) chain = make_chain(operation, NULL);
    GeglRectangle extent = get_extent(operation);
    GeglRectangle bounds = get_bounding_box(operation);

    if (chain && gpubox_chain_get_flags(chain) & GPUBOX_FILTER_GLOBAL &&
        gegl_rectangle_equal(&extent, &bounds))
        return extent;
    return *roi;
}

/* The output has the input's format. So the core's threads do the conversion that GIMP would do on
 * one, and GIMP then shares the tiles instead of copying them. */
static void prepare(GeglOperation *operation)
{
    const Babl *format = get_stored_format(operation);

    gegl_operation_set_format(operation, "input", format);
    gegl_operation_set_format(operation, "output", format);
}

static gboolean render(GeglOperation *operation, GpuboxSettings *settings, GeglBuffer *input,
                       GeglBuffer *output, const GeglRectangle *roi, GError **error)
{
    GpuboxOperation *self = (GpuboxOperation *)operation;
    g_auto(Plan) plan = {0};
    const GpuboxReport *report;
    GpuboxImage image;
    GpuboxBufferView target;
    int threads;

    g_object_get(gegl_config(), "threads", &threads, NULL);
    gpubox_settings_limit_threads(settings, threads);
    if (!make_plan(&plan, operation, settings, roi, error))
        return FALSE;

    plan.input.buffer = input;
    target = plan.input;
    target.buffer = output;
    image = gpubox_buffer_view_as_output(&target);
    if (!gpubox_job_run(plan.job, &image, 1, error))
        return FALSE;

    report = gpubox_job_get_report(plan.job);
    gpubox_buffer_view_log_run(&target, plan.job, roi);
    gpubox_status_report_device(self, report->device, (int64_t)roi->width * roi->height);
    if (report->warning)
        gpubox_status_show_message(self, report->warning);
    return TRUE;
}

static void warn_of_palette(GeglOperation *operation)
{
    const Babl *format = gegl_operation_get_source_format(operation, "input");

    if (format && babl_format_is_palette(format))
        gpubox_status_report_error((GpuboxOperation *)operation,
                                   _("The result is reduced to the image's indexed colours; "
                                     "convert the image to RGB or grayscale first"));
}

/* GIMP uses the output whatever this returns, so it is always written: as the user's settings say,
 * else by the CPU, else with the unfiltered input. */
static gboolean process(GeglOperation *operation, GeglBuffer *input, GeglBuffer *output,
                        const GeglRectangle *roi, G_GNUC_UNUSED int level)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_autoptr(GpuboxSettings) safe_settings = NULL;
    g_autoptr(GError) first_error = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *message = NULL;
    GeglRectangle inside = get_extent(operation);

    if (!gegl_rectangle_contains(&inside, roi))
        gegl_buffer_copy(input, roi, GEGL_ABYSS_NONE, output, roi);
    if (!gegl_rectangle_intersect(&inside, &inside, roi))
        return TRUE;
    if (render(operation, settings, input, output, &inside, &first_error)) {
        warn_of_palette(operation);
        return TRUE;
    }

    safe_settings = make_safe_settings();
    if (render(operation, safe_settings, input, output, &inside, &error)) {
        message = g_strdup_printf(_("The CPU did the work instead: %s"), first_error->message);
    } else {
        gegl_buffer_copy(input, &inside, GEGL_ABYSS_NONE, output, &inside);
        message = g_strdup_printf(_("The picture is not filtered: %s"), error->message);
    }
    gpubox_status_report_error((GpuboxOperation *)operation, message);
    return error == NULL;
}

void gpubox_operation_install_rendering(GpuboxOperationClass *class)
{
    GeglOperationClass *operation_class = GEGL_OPERATION_CLASS(class);

    GEGL_OPERATION_FILTER_CLASS(class)->process = process;
    operation_class->prepare = prepare;
    operation_class->get_bounding_box = get_bounding_box;
    operation_class->get_required_for_output = get_required;
    operation_class->get_invalidated_by_change = get_required;
    /* The core has its own threads, and a GPU wants pieces as large as possible. */
    operation_class->threaded = FALSE;
    operation_class->want_in_place = FALSE;
    /* This gives the node a cache, which other filters would only pay for. */
    if (class->command == &gpubox_chain_command || class->command->flags & GPUBOX_FILTER_GLOBAL)
        operation_class->get_cached_region = get_cached_region;
}
