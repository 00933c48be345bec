/* Regions and pixels. Planning a job is cheap, so each question from GEGL plans its own, and no
 * answer can be stale. */
#include <string.h>

#include "common/defaults.h"
#include "common/gpu.h"
#include "common/i18n.h"
#include "common/migrate.h"
#include "common/pipeline.h"
#include "operation.h"

/* An endless source, such as a pattern, is treated as a picture that ends this far from the origin.
 */
#define ENDLESS_LIMIT (GPUBOX_MAX_SIDE / 4)
/* A filter that reads most of the picture for any piece renders squares of this side at least:
 * four of GIMP's least chunks, and the pixel that it adds all round. */
#define PIECE_SIDE 514
/* A picture of this many pixels is worth starting the GPU for, in a program that stays open. */
#define LARGE_PIXELS 4e6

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

static char *get_chain_text(GeglOperation *operation)
{
    GpuboxOperation *self = (GpuboxOperation *)operation;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    return gpubox_migrate_call(self->call,
                               self->is_from_first ? GPUBOX_FIRST_CHAIN_VERSION : self->version);
}

static gboolean is_empty(GeglOperation *operation)
{
    g_autofree char *text = get_chain_text(operation);

    return gpubox_chain_text_is_empty(text);
}

static void *refuse(GError **error, const char *message)
{
    g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, message);
    return NULL;
}

static GpuboxChain *make_chain(GeglOperation *operation, GError **error)
{
    g_autofree char *text = get_chain_text(operation);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);

    if (!chain)
        return NULL;
    if (gpubox_chain_is_volume(chain) ||
        gpubox_chain_get_flags(chain) & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES))
        return refuse(error, _("An operation sees only one layer; use the plug-in for this chain"));
    for (size_t i = 0; i < gpubox_chain_get_length(chain); i++) {
        if (gpubox_step_needs_path(chain, i))
            return refuse(error, _("An operation cannot add a path; use the plug-in for this "
                                   "chain, or write output=overlay to paint what is found"));
    }
    return gpubox_defaults_apply(chain, error) ? g_steal_pointer(&chain) : NULL;
}

static gboolean grows(GeglOperation *operation)
{
    GpuboxOperation *self = (GpuboxOperation *)operation;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    return self->grows;
}

/* All that the chain spreads `bounds` to, on a picture without edges. */
static GeglRectangle spread(const GpuboxChain *chain, GeglRectangle bounds)
{
    enum { MARGIN = 1 << 15 };
    static guint8 unread;
    g_autoptr(GpuboxSettings) settings = make_safe_settings();
    const GpuboxImage room = {.format = {(int64_t)bounds.width + 2L * MARGIN,
                                         (int64_t)bounds.height + 2L * MARGIN, GPUBOX_SAMPLE_U8,
                                         GPUBOX_MODEL_GRAY, 1},
                              .pixels = &unread};
    g_autoptr(GpuboxJob) job = chain ? gpubox_job_new(chain, settings, &room, 1, NULL) : NULL;
    GpuboxRect rect = {MARGIN, MARGIN, bounds.width, bounds.height};

    if (job)
        rect = gpubox_job_get_affected_region(job, 0, &rect);
    return (GeglRectangle){(int)(bounds.x + rect.x - MARGIN), (int)(bounds.y + rect.y - MARGIN),
                           (int)rect.width, (int)rect.height};
}

static GeglRectangle get_bounding_box(GeglOperation *operation)
{
    const GeglRectangle *source = gegl_operation_source_get_bounding_box(operation, "input");
    g_autoptr(GpuboxChain) chain = NULL;

    if (!source || gegl_rectangle_is_empty(source) || !grows(operation))
        return source ? *source : (GeglRectangle){0};
    chain = make_chain(operation, NULL);
    return spread(chain, *source);
}

static GeglRectangle get_extent(GeglOperation *operation)
{
    GeglRectangle extent = get_bounding_box(operation);

    gegl_rectangle_intersect(
        &extent, &extent,
        GEGL_RECTANGLE(-ENDLESS_LIMIT, -ENDLESS_LIMIT, 2 * ENDLESS_LIMIT, 2 * ENDLESS_LIMIT));
    return extent;
}

static const Babl *get_stored_format(GeglOperation *operation)
{
    const Babl *format = gegl_operation_get_source_format(operation, "input");

    if (!format || babl_format_is_palette(format))
        return babl_format("R'G'B'A float");
    return grows(operation) ? gpubox_format_add_alpha(format) : format;
}

/* `input` is NULL unless the pipeline is to run. */
static GpuboxPipeline *plan(GeglOperation *operation, const GpuboxSettings *settings,
                            GeglBuffer *input, GError **error)
{
    g_autoptr(GpuboxChain) chain = make_chain(operation, error);
    g_autoptr(GpuboxPipeline) pipeline = NULL;
    GpuboxSource source = {
        .buffer = input, .format = get_stored_format(operation), .extent = get_extent(operation)};
    GeglRectangle bounds = get_bounding_box(operation);
    const GpuboxFormat *output;

    if (!chain)
        return NULL;
    if (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_GLOBAL &&
        !gegl_rectangle_equal(&source.extent, &bounds))
        return refuse(error, _("This filter needs the whole picture; crop an endless one first"));

    pipeline = gpubox_pipeline_new(chain, settings, &source, 1, 0, error);
    if (!pipeline)
        return NULL;
    output = &gpubox_pipeline_get_output(pipeline, 0)->format;
    if (output->width != source.extent.width || output->height != source.extent.height)
        return refuse(
            error,
            _("An operation cannot change the picture's size; use the plug-in for this chain"));
    return g_steal_pointer(&pipeline);
}

/* The pipeline's output, placed over the input. */
static GpuboxBufferView place_output(GeglOperation *operation, const GpuboxPipeline *pipeline)
{
    GpuboxBufferView view = *gpubox_pipeline_get_output(pipeline, 0);
    GeglRectangle extent = get_extent(operation);

    view.x = extent.x;
    view.y = extent.y;
    return view;
}

typedef GpuboxRect (*RegionMap)(GpuboxPipeline *pipeline, const GpuboxRect *region);

static GeglRectangle map_region(GeglOperation *operation, const GeglRectangle *roi, RegionMap map)
{
    g_autoptr(GpuboxSettings) settings = make_safe_settings();
    g_autoptr(GpuboxPipeline) pipeline = NULL;
    GeglRectangle inside = get_extent(operation);
    GeglRectangle mapped;
    GpuboxBufferView view;
    GpuboxRect region;

    /* What is not filtered is copied. */
    if (is_empty(operation) || !gegl_rectangle_intersect(&inside, &inside, roi) ||
        !(pipeline = plan(operation, settings, NULL, NULL)))
        return *roi;
    if (!gegl_rectangle_contains(&inside, roi))
        return get_bounding_box(operation);
    view = place_output(operation, pipeline);
    region = gpubox_buffer_view_from_buffer(&view, roi);
    region = map(pipeline, &region);
    mapped = gpubox_buffer_view_to_buffer(&view, &region);
    /* A run that fails copies its input, so each pixel may also depend on itself. */
    gegl_rectangle_bounding_box(&mapped, &mapped, roi);
    return mapped;
}

static GpuboxRect map_to_input(GpuboxPipeline *pipeline, const GpuboxRect *output)
{
    /* The region is inside the picture, so this cannot fail. */
    gpubox_pipeline_set_region(pipeline, 0, output, NULL);
    return gpubox_pipeline_get_input_region(pipeline, 0);
}

static GpuboxRect map_to_output(GpuboxPipeline *pipeline, const GpuboxRect *input)
{
    return gpubox_pipeline_get_affected_region(pipeline, 0, input);
}

static GeglRectangle get_required(GeglOperation *operation, G_GNUC_UNUSED const char *pad,
                                  const GeglRectangle *roi)
{
    return map_region(operation, roi, map_to_input);
}

static GeglRectangle get_invalidated(GeglOperation *operation, G_GNUC_UNUSED const char *pad,
                                     const GeglRectangle *roi)
{
    return map_region(operation, roi, map_to_output);
}

static double get_area(const GeglRectangle *rect)
{
    return (double)rect->width * rect->height;
}

/* A filter that looks at the whole picture runs once, and GEGL's cache serves the pieces. One that
 * reads most of it for any piece runs on large pieces, since GIMP answers a slow piece with a
 * smaller one. */
static GeglRectangle get_cached_region(GeglOperation *operation, const GeglRectangle *roi)
{
    g_autoptr(GpuboxChain) chain = make_chain(operation, NULL);
    GeglRectangle extent = get_extent(operation);
    GeglRectangle bounds = get_bounding_box(operation);
    GeglRectangle required;

    if (chain && gpubox_chain_get_flags(chain) & GPUBOX_FILTER_GLOBAL &&
        gegl_rectangle_equal(&extent, &bounds))
        return extent;
    required = get_required(operation, NULL, roi);
    if (get_area(&required) < get_area(&extent) / 2 || !gegl_rectangle_contains(&extent, roi))
        return *roi;
    /* GIMP goes right and down. A grid would repeat a square for each chunk that crosses its
     * border. */
    gegl_rectangle_bounding_box(&required, roi,
                                GEGL_RECTANGLE(roi->x, roi->y, PIECE_SIDE, PIECE_SIDE));
    gegl_rectangle_intersect(&required, &required, &extent);
    return required;
}

/* The output has the input's format. So the core's threads do the conversion that GIMP would do on
 * one, and GIMP then shares the tiles instead of copying them. */
static void prepare(GeglOperation *operation)
{
    const Babl *format = get_stored_format(operation);

    gegl_operation_set_format(operation, "input", format);
    gegl_operation_set_format(operation, "output", format);
}

static void note_chosen(GpuboxOperation *self, const GpuboxPipeline *pipeline)
{
    g_mutex_lock(&self->mutex);
    gpubox_pipeline_note_chosen(pipeline, 0, self->call);
    g_mutex_unlock(&self->mutex);
    gpubox_status_report_chosen(self);
}

/* More runs will follow this one, unlike under the `gegl` command. */
static gboolean is_in_use(GeglOperation *operation)
{
    GeglRectangle extent = get_extent(operation);
    const char *program = g_get_prgname();

    return gpubox_status_has_dialog((GpuboxOperation *)operation) ||
           (get_area(&extent) >= LARGE_PIXELS && program && strstr(program, "gimp"));
}

/* Whatever outdates the node's pixels, a property or the input, outdates what was measured. */
static void forget(GpuboxOperation *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->mutex);

    g_clear_pointer(&self->memo, gpubox_memo_free);
    self->changes++;
}

static void attach(GeglOperation *operation)
{
    GEGL_OPERATION_CLASS(g_type_class_peek(GEGL_TYPE_OPERATION_AREA_FILTER))->attach(operation);
    g_signal_connect_object(operation->node, "invalidated", G_CALLBACK(forget), operation,
                            G_CONNECT_SWAPPED);
}

/* The memo leaves the operation for the run, since another thread may render too. */
static gboolean run_with_memo(GpuboxOperation *self, GpuboxPipeline *pipeline,
                              const GpuboxImage *output, GError **error)
{
    g_autoptr(GpuboxMemo) memo = NULL;
    guint changes;
    gboolean ok;

    g_mutex_lock(&self->mutex);
    memo = self->memo ? g_steal_pointer(&self->memo) : gpubox_memo_new();
    changes = self->changes;
    g_mutex_unlock(&self->mutex);

    gpubox_pipeline_set_memo(pipeline, memo);
    ok = gpubox_pipeline_run(pipeline, output, error);

    g_mutex_lock(&self->mutex);
    if (changes == self->changes && !self->memo)
        self->memo = g_steal_pointer(&memo);
    g_mutex_unlock(&self->mutex);
    return ok;
}

static gboolean render(GeglOperation *operation, GpuboxSettings *settings, GeglBuffer *input,
                       GeglBuffer *output, const GeglRectangle *roi, GError **error)
{
    GpuboxOperation *self = (GpuboxOperation *)operation;
    g_autoptr(GpuboxPipeline) pipeline = NULL;
    g_autofree char *device = NULL;
    g_autofree char *warnings = NULL;
    GpuboxBufferView target;
    GpuboxImage image;
    GpuboxRect region;
    int threads;

    g_object_get(gegl_config(), "threads", &threads, NULL);
    gpubox_settings_limit_threads(settings, threads);
    pipeline = plan(operation, settings, input, error);
    if (!pipeline)
        return FALSE;

    target = place_output(operation, pipeline);
    target.buffer = output;
    image = gpubox_buffer_view_as_output(&target);
    region = gpubox_buffer_view_from_buffer(&target, roi);
    if (!gpubox_pipeline_set_region(pipeline, 0, &region, error) ||
        !run_with_memo(self, pipeline, &image, error))
        return FALSE;

    note_chosen(self, pipeline);
    device = gpubox_pipeline_format_device(pipeline);
    gpubox_status_report_device(self, device, (int64_t)roi->width * roi->height);
    warnings = gpubox_pipeline_format_warnings(pipeline);
    if (warnings)
        gpubox_status_show_message(self, warnings);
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
    gboolean empty = is_empty(operation);

    if (empty || !gegl_rectangle_contains(&inside, roi))
        gegl_buffer_copy(input, roi, GEGL_ABYSS_NONE, output, roi);
    if (empty || !gegl_rectangle_intersect(&inside, &inside, roi)) {
        /* This takes the last error out of the dialog. */
        gpubox_status_report_device((GpuboxOperation *)operation, NULL, 0);
        return TRUE;
    }
    gpubox_gpu_touch(is_in_use(operation));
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

static gboolean may_read_all(const GpuboxFilter *command)
{
    for (size_t i = 0; command->params[i]; i++) {
        if (command->params[i]->automatic && command->params[i]->tier == GPUBOX_TIER_MAIN)
            return TRUE;
    }
    return command == &gpubox_chain_command || command->flags & GPUBOX_FILTER_GLOBAL;
}

void gpubox_operation_install_rendering(GpuboxOperationClass *class)
{
    GeglOperationClass *operation_class = GEGL_OPERATION_CLASS(class);

    GEGL_OPERATION_FILTER_CLASS(class)->process = process;
    operation_class->attach = attach;
    operation_class->prepare = prepare;
    operation_class->get_bounding_box = get_bounding_box;
    operation_class->get_required_for_output = get_required;
    operation_class->get_invalidated_by_change = get_invalidated;
    /* The core has its own threads, and a GPU wants pieces as large as possible. */
    operation_class->threaded = FALSE;
    operation_class->want_in_place = FALSE;
    /* This gives the node a cache, which other filters would only pay for. */
    if (may_read_all(class->command))
        operation_class->get_cached_region = get_cached_region;
}
