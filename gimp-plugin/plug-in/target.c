#include "target.h"

#include "common/i18n.h"
#include "common/port.h"
#include "shapes.h"

/* Each update is a round trip to GIMP, during which no tile can be fetched. */
#define PROGRESS_INTERVAL_US 100000

typedef struct {
    GpuboxDrawable drawable;
    GpuboxPort input, output; /* own their buffers */
    GeglRectangle region;     /* of the output; empty if the selection misses the drawable */
    gboolean resized;
} Picture;

typedef struct {
    Picture *pictures;
    size_t count;
    GpuboxJob *job;
    /* Tiles and progress share one pipe to GIMP. libgimp keeps tiles from each other, but not from
     * other calls: the core's threads hold this for reading, and progress for writing. */
    GRWLock pipe;
    gint64 next_progress;
} Run;

static void free_run(Run *run)
{
    g_clear_pointer(&run->job, gpubox_job_free);
    for (size_t i = 0; i < run->count; i++) {
        g_clear_object(&run->pictures[i].input.buffer);
        g_clear_object(&run->pictures[i].output.buffer);
    }
    g_rw_lock_clear(&run->pipe);
    g_free(run->pictures);
    g_free(run);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, free_run)

static gboolean refuse(GError **error, const char *reason)
{
    g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, reason);
    return FALSE;
}

static gboolean refuse_drawable(GError **error, GpuboxDrawable drawable, const char *reason)
{
    /* `reason` may be libgimp's last error, which the next call to GIMP frees. */
    g_autofree char *copy = g_strdup(reason);
    g_autofree char *name = gimp_item_get_name(GPUBOX_AS_ITEM(drawable));

    g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, _("Cannot filter \"%s\": %s"), name, copy);
    return FALSE;
}

/* A lock covers the layers of a group, and a layer's mask. */
static gboolean is_locked(GpuboxItem item)
{
    while (item != GPUBOX_NO_ITEM && !gimp_item_get_lock_content(item)) {
        item = gimp_item_is_layer_mask(item)
                   ? GPUBOX_AS_ITEM(gimp_layer_from_mask(GPUBOX_AS_MASK(item)))
                   : gimp_item_get_parent(item);
    }
    return item != GPUBOX_NO_ITEM;
}

static GeglRectangle get_selected(GpuboxDrawable drawable)
{
    GeglRectangle rect;

    if (!gimp_drawable_mask_intersect(drawable, &rect.x, &rect.y, &rect.width, &rect.height))
        return (GeglRectangle){0};
    return rect;
}

static const char *find_obstacle(GpuboxDocument image, GpuboxDrawable drawable)
{
    GpuboxItem item = GPUBOX_AS_ITEM(drawable);

    if (gimp_item_get_image(item) != image)
        return _("it belongs to another image");
    if (gimp_item_is_group(item))
        return _("it is a layer group; select the layers in it");
    if (gimp_drawable_is_indexed(drawable))
        return _("it has indexed colours; convert the image to RGB or grayscale");
    if (is_locked(item))
        return _("its pixels are locked");
    /* This call fails for a drawable that has not been added to its image. */
    get_selected(drawable);
    return gpubox_gimp_get_error();
}

static gboolean all_exist(const GpuboxTarget *target)
{
    for (size_t i = 0; i < target->count; i++) {
        if (!gimp_item_is_valid(GPUBOX_AS_ITEM(target->drawables[i])))
            return FALSE;
    }
    return TRUE;
}

gboolean gpubox_target_check(const GpuboxTarget *target, GError **error)
{
    gboolean touched = FALSE;

    if (target->count == 0 || !all_exist(target))
        return refuse(error, _("Select a layer, a mask or a channel to filter"));
    for (size_t i = 0; i < target->count; i++) {
        const char *obstacle = find_obstacle(target->image, target->drawables[i]);

        for (size_t j = 0; j < i && !obstacle; j++) {
            if (target->drawables[j] == target->drawables[i])
                obstacle = _("it is listed twice");
        }
        if (obstacle)
            return refuse_drawable(error, target->drawables[i], obstacle);
        touched |= get_selected(target->drawables[i]).width > 0;
    }
    return touched || refuse(error, _("The selection lies outside what is to be filtered"));
}

static gboolean plan_output(Picture *picture, GpuboxDocument image, const GpuboxFormat *format,
                            GError **error)
{
    GeglRectangle extent = {0, 0, (int)format->width, (int)format->height};

    picture->resized = format->width != picture->input.format.width ||
                       format->height != picture->input.format.height;
    picture->region = picture->resized ? extent : get_selected(picture->drawable);
    picture->output = (GpuboxPort){
        .buffer = gegl_buffer_new(&extent, gegl_buffer_get_format(picture->input.buffer)),
        .samples = picture->input.samples,
        .format = *format,
    };

    if (picture->resized &&
        (!gimp_item_is_layer(GPUBOX_AS_ITEM(picture->drawable)) || !gimp_selection_is_empty(image)))
        return refuse_drawable(error, picture->drawable,
                               _("only a whole layer can change its size"));
    if (MAX(extent.width, extent.height) > GIMP_MAX_IMAGE_SIZE)
        return refuse_drawable(error, picture->drawable, _("the result is too large for GIMP"));
    return TRUE;
}

static Run *plan_run(const GpuboxTarget *target, const GpuboxCall *call, GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_call_make_chain(call, error);
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_autofree GpuboxImage *inputs = g_try_new0(GpuboxImage, target->count);
    g_autoptr(Run) run = g_new0(Run, 1);
    int threads;

    g_rw_lock_init(&run->pipe);
    /* The image can be changed or closed while a dialog is open. */
    if (!chain || !gpubox_target_check(target, error))
        return NULL;
    run->pictures = g_try_new0(Picture, target->count);
    if (!inputs || !run->pictures) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("Out of memory"));
        return NULL;
    }
    run->count = target->count;

    for (size_t i = 0; i < run->count; i++) {
        Picture *picture = &run->pictures[i];
        GeglBuffer *buffer = gimp_drawable_get_buffer(target->drawables[i]);

        picture->drawable = target->drawables[i];
        picture->input =
            gpubox_port_make(gegl_buffer_get_format(buffer), gegl_buffer_get_extent(buffer), chain,
                             !gimp_item_is_layer(GPUBOX_AS_ITEM(picture->drawable)));
        picture->input.buffer = buffer;
        picture->input.lock = &run->pipe;
        inputs[i] = gpubox_port_as_input(&picture->input);
    }

    g_object_get(gegl_config(), "threads", &threads, NULL);
    gpubox_settings_limit_threads(settings, threads);
    run->job = gpubox_job_new(chain, settings, inputs, run->count, error);
    if (!run->job)
        return NULL;
    for (size_t i = 0; i < run->count; i++) {
        if (!plan_output(&run->pictures[i], target->image,
                         gpubox_job_get_output_format(run->job, i), error))
            return NULL;
    }
    return g_steal_pointer(&run);
}

static gboolean set_regions(Run *run, GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        const Picture *picture = &run->pictures[i];
        /* A job has an output for every input, even for one that is only read. */
        GpuboxRect region = picture->region.width > 0
                                ? gpubox_port_from_buffer(&picture->output, &picture->region)
                                : (GpuboxRect){0, 0, 1, 1};

        if (!gpubox_job_set_region(run->job, i, &region, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean execute(Run *run, GError **error)
{
    g_autofree GpuboxImage *outputs = g_try_new0(GpuboxImage, run->count);
    const char *warning;

    if (!outputs) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("Out of memory"));
        return FALSE;
    }
    for (size_t i = 0; i < run->count; i++)
        outputs[i] = gpubox_port_as_output(&run->pictures[i].output);
    if (!set_regions(run, error) || !gpubox_job_run(run->job, outputs, run->count, error))
        return FALSE;

    gpubox_port_log_run(&run->pictures[0].output, run->job, &run->pictures[0].region);
    warning = gpubox_job_get_report(run->job)->warning;
    if (warning)
        gimp_message(warning);
    return TRUE;
}

/* GIMP cancels a plug-in by ending its process, so this never has to. */
static gboolean show_progress(void *data, double fraction)
{
    Run *run = data;

    if (g_get_monotonic_time() >= run->next_progress) {
        g_rw_lock_writer_lock(&run->pipe);
        gimp_progress_update(fraction);
        g_rw_lock_writer_unlock(&run->pipe);
        run->next_progress = g_get_monotonic_time() + PROGRESS_INTERVAL_US;
    }
    return TRUE;
}

/* Scaling takes the layer's mask along; the pixels are then replaced. */
static gboolean resize_layer(const Picture *picture)
{
    int x;
    int y;

    return gimp_drawable_get_offsets(picture->drawable, &x, &y) &&
           gimp_layer_scale(GPUBOX_AS_LAYER(picture->drawable), picture->region.width,
                            picture->region.height, TRUE) &&
           gimp_layer_set_offsets(GPUBOX_AS_LAYER(picture->drawable), x, y);
}

static void fill_shadow(const Picture *picture)
{
    g_autoptr(GeglBuffer) shadow = gimp_drawable_get_shadow_buffer(picture->drawable);
    GeglRectangle tiles;

    /* Writing part of a tile would first fetch it from GIMP. */
    gegl_rectangle_align_to_buffer(&tiles, &picture->region, shadow,
                                   GEGL_RECTANGLE_ALIGNMENT_SUPERSET);
    gegl_buffer_copy(picture->output.buffer, &tiles, GEGL_ABYSS_NONE, shadow, &tiles);
    gegl_buffer_flush(shadow);
}

static gboolean merge_shadow(const Picture *picture)
{
    const GeglRectangle *rect = &picture->region;

    return gimp_drawable_merge_shadow(picture->drawable, TRUE) &&
           gimp_drawable_update(picture->drawable, rect->x, rect->y, rect->width, rect->height);
}

/* Sends every result before it merges one, so that a cancelled run seldom changes anything. */
static gboolean commit(const Run *run, GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        const Picture *picture = &run->pictures[i];

        if (picture->resized && !resize_layer(picture))
            return refuse_drawable(error, picture->drawable, gpubox_gimp_get_error());
        if (picture->region.width > 0)
            fill_shadow(picture);
    }
    for (size_t i = 0; i < run->count; i++) {
        const Picture *picture = &run->pictures[i];

        if (picture->region.width > 0 && !merge_shadow(picture))
            return refuse_drawable(error, picture->drawable, gpubox_gimp_get_error());
    }
    return TRUE;
}

static gboolean add_shapes(const Run *run, GpuboxDocument image, const GpuboxCall *call,
                           GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        GpuboxDrawable drawable = run->pictures[i].drawable;
        size_t count;
        const GpuboxShape *shapes = gpubox_job_get_shapes(run->job, i, &count);

        /* The shapes are in the pixels of the layer as it was. */
        if (!run->pictures[i].resized &&
            !gpubox_shapes_add(image, drawable, _(call->command->label), shapes, count,
                               gpubox_call_get_shapes_use(call)))
            return refuse_drawable(error, drawable, gpubox_gimp_get_error());
    }
    return TRUE;
}

static char *join_results(const Run *run)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < run->count; i++) {
        const char *result = gpubox_job_get_result(run->job, i);

        if (text->len > 0 && text->str[text->len - 1] != '\n')
            g_string_append_c(text, '\n');
        g_string_append(text, result ? result : "");
    }
    return g_string_free(text, FALSE);
}

gboolean gpubox_target_apply(const GpuboxTarget *target, const GpuboxCall *call, char **result,
                             GError **error)
{
    g_autoptr(Run) run = plan_run(target, call, error);
    gboolean done;

    if (!run)
        return FALSE;

    gimp_progress_init(_(call->command->label));
    gpubox_job_set_progress(run->job, show_progress, run);
    if (!execute(run, error))
        return FALSE;

    gimp_image_undo_group_start(target->image);
    done = commit(run, error) && add_shapes(run, target->image, call, error);
    gimp_image_undo_group_end(target->image);
    gimp_progress_update(1);
    if (done)
        *result = join_results(run);
    return done;
}

char *gpubox_target_describe_device(const GpuboxTarget *target, const GpuboxCall *call,
                                    GError **error)
{
    g_autoptr(Run) run = plan_run(target, call, error);

    return run && set_regions(run, error) ? gpubox_job_describe_device(run->job) : NULL;
}

GeglBuffer *gpubox_target_preview(const GpuboxTarget *target, const GpuboxCall *call, size_t index,
                                  const GeglRectangle *rect, GError **error)
{
    g_autoptr(Run) run = plan_run(target, call, error);
    Picture *picture;

    if (!run)
        return NULL;
    for (size_t i = 0; i < run->count; i++)
        run->pictures[i].region = (GeglRectangle){0};
    picture = &run->pictures[index];
    gegl_rectangle_intersect(&picture->region, rect,
                             gegl_buffer_get_extent(picture->output.buffer));
    return execute(run, error) ? g_object_ref(picture->output.buffer) : NULL;
}
