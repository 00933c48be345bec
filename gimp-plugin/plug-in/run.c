#include "run.h"

#include "common/i18n.h"
#include "picture.h"
#include "shapes.h"
#include "tile_writer.h"

/* Each update is a round trip to GIMP, during which no tile can be fetched. */
#define PROGRESS_INTERVAL_US 100000

typedef struct {
    GpuboxPicture *pictures;
    GpuboxImage *images; /* the job's inputs while it is made, and its outputs while it runs */
    size_t count;
    gboolean volume, aligns;
    GpuboxJob *job;
    /* Tiles and progress share one pipe to GIMP. libgimp serializes tile transfers among
     * themselves, but not against other calls. So the core's threads take this lock shared while
     * they fetch tiles, and all other traffic takes it exclusively. */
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
    g_free(run->images);
    g_free(run);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, free_run)

/* ---- Planning ---- */

/* A volume or an alignment needs one format, and an image's layers differ only in their alpha. */
static const Babl *choose_format(const Run *run, size_t index)
{
    for (size_t i = 0; (run->volume || run->aligns) && i < run->count; i++) {
        const Babl *format = gegl_buffer_get_format(run->pictures[i].input.buffer);

        if (babl_format_has_alpha(format))
            return format;
    }
    return gegl_buffer_get_format(run->pictures[index].input.buffer);
}

static void open_inputs(Run *run, const GArray *drawables, const GpuboxChain *chain)
{
    for (size_t i = 0; i < run->count; i++) {
        run->pictures[i].drawable = g_array_index(drawables, GpuboxDrawable, i);
        run->pictures[i].input.buffer = gimp_drawable_get_buffer(run->pictures[i].drawable);
    }
    for (size_t i = 0; i < run->count; i++) {
        GpuboxPicture *picture = &run->pictures[i];
        GeglBuffer *buffer = picture->input.buffer;

        picture->input =
            gpubox_buffer_view_make(choose_format(run, i), gegl_buffer_get_extent(buffer), chain,
                                    !gimp_item_is_layer(GPUBOX_AS_ITEM(picture->drawable)));
        picture->input.buffer = buffer;
        picture->input.lock = &run->pipe;
        run->images[i] = gpubox_buffer_view_as_input(&picture->input);
    }
}

static size_t count_changes(const Run *run)
{
    size_t changes = 0;

    for (size_t i = 0; i < run->count; i++)
        changes += run->pictures[i].region.width > 0;
    return changes;
}

static gboolean plan_outputs(Run *run, GpuboxDocument image, GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        const GpuboxFormat *format = gpubox_job_get_output_format(run->job, i);

        if (format && !gpubox_picture_plan_output(&run->pictures[i], image, format, error))
            return FALSE;
    }
    if (count_changes(run) == 0) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
                            _("The selection lies outside what is to be filtered"));
        return FALSE;
    }
    return TRUE;
}

/* Removes every drawable but `wanted` and, for an alignment, the reference. */
static void drop_unneeded(GArray *drawables, GpuboxDrawable wanted, gboolean aligns)
{
    guint references = aligns ? 1 : 0;

    for (guint i = drawables->len; i-- > references && drawables->len > references + 1;) {
        if (g_array_index(drawables, GpuboxDrawable, i) != wanted)
            g_array_remove_index(drawables, i);
    }
}

/* `only` is the one drawable whose result is wanted, or GPUBOX_NO_ITEM. Everything is checked
 * afresh, since the image can be changed or closed while a dialog is open. */
static Run *plan_run(const GpuboxTarget *target, const GpuboxCall *call, GpuboxDrawable only,
                     GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_call_make_chain(call, error);
    g_autoptr(GArray) drawables = chain ? gpubox_target_list(target, chain, error) : NULL;
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_autoptr(Run) run = g_new0(Run, 1);
    int threads;

    g_rw_lock_init(&run->pipe);
    if (!drawables)
        return NULL;
    run->volume = gpubox_chain_is_volume(chain);
    run->aligns = (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_COMBINES) != 0;
    if (only != GPUBOX_NO_ITEM && !run->volume)
        drop_unneeded(drawables, only, run->aligns);
    run->pictures = g_try_new0(GpuboxPicture, drawables->len);
    run->images = g_try_new0(GpuboxImage, drawables->len);
    if (!run->pictures || !run->images) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("Out of memory"));
        return NULL;
    }
    run->count = drawables->len;
    open_inputs(run, drawables, chain);

    g_object_get(gegl_config(), "threads", &threads, NULL);
    gpubox_settings_limit_threads(settings, threads);
    run->job = gpubox_job_new(chain, settings, run->images, run->count, error);
    return run->job && plan_outputs(run, target->image, error) ? g_steal_pointer(&run) : NULL;
}

static gboolean set_regions(Run *run, GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        const GpuboxPicture *picture = &run->pictures[i];
        /* A job has an output even for a drawable that the selection misses. */
        GpuboxRect region = picture->region.width > 0
                                ? gpubox_buffer_view_from_buffer(&picture->output, &picture->region)
                                : (GpuboxRect){0, 0, 1, 1};

        if (picture->output.buffer && !gpubox_job_set_region(run->job, i, &region, error))
            return FALSE;
    }
    return TRUE;
}

char *gpubox_run_describe(const GpuboxTarget *target, const GpuboxCall *call, GError **error)
{
    g_autoptr(Run) run = plan_run(target, call, GPUBOX_NO_ITEM, error);
    g_autofree char *device = NULL;

    if (!run || !set_regions(run, error))
        return NULL;
    device = gpubox_job_describe_device(run->job);
    if (run->volume || run->aligns)
        return g_strdup_printf(_("Layers to change: %d. Runs on: %s"), (int)count_changes(run),
                               device);
    return g_strdup_printf(_("Runs on: %s"), device);
}

/* ---- Running ---- */

static void open_outputs(Run *run)
{
    for (size_t i = 0; i < run->count; i++)
        run->images[i] = gpubox_buffer_view_as_output(&run->pictures[i].output);
}

static gboolean execute(Run *run, GError **error)
{
    /* References come first, so this has an output. */
    const GpuboxPicture *last = &run->pictures[run->count - 1];

    if (!set_regions(run, error) || !gpubox_job_run(run->job, run->images, run->count, error))
        return FALSE;
    gpubox_buffer_view_log_run(&last->output, run->job, &last->region);
    return TRUE;
}

static void show_warning(const Run *run)
{
    const char *warning = gpubox_job_get_report(run->job)->warning;

    if (warning)
        gimp_message(warning);
}

/* GIMP cancels a plug-in by ending its process, so this always lets the job go on. */
static gboolean show_progress(void *data, double fraction)
{
    Run *run = data;

    if (fraction >= 1 || g_get_monotonic_time() >= run->next_progress) {
        g_rw_lock_writer_lock(&run->pipe);
        gimp_progress_update(fraction);
        g_rw_lock_writer_unlock(&run->pipe);
        run->next_progress = g_get_monotonic_time() + PROGRESS_INTERVAL_US;
    }
    return TRUE;
}

/* Nothing in the image changes yet. */
static gboolean execute_and_send(Run *run, GError **error)
{
    GpuboxTileWriter *writer = NULL;
    gboolean done;

    open_outputs(run);
    if (run->count == 1 && !run->pictures[0].resized)
        writer = gpubox_tile_writer_start(run->pictures, run->images, &run->pipe);
    done = execute(run, error);
    /* GIMP 2.10 waits for the process to end, and the GPU can close down while the tiles travel. */
    gpubox_release_gpu();
    if (writer)
        gpubox_tile_writer_finish(writer, done);
    else if (done)
        gpubox_pictures_send(run->pictures, run->count);
    return done;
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
            return gpubox_target_refuse(error, drawable, gpubox_gimp_get_error());
    }
    return TRUE;
}

static char *join_results(const Run *run)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < run->count; i++) {
        const char *result = gpubox_job_get_result(run->job, i);

        if (result && text->len > 0 && text->str[text->len - 1] != '\n')
            g_string_append_c(text, '\n');
        g_string_append(text, result ? result : "");
    }
    return g_string_free(text, FALSE);
}

gboolean gpubox_run_apply(const GpuboxTarget *target, const GpuboxCall *call, char **result,
                          GError **error)
{
    g_autoptr(Run) run = plan_run(target, call, GPUBOX_NO_ITEM, error);
    gboolean done;

    if (!run)
        return FALSE;

    gimp_progress_init(_(call->command->label));
    gpubox_job_set_progress(run->job, show_progress, run);
    if (!execute_and_send(run, error))
        return FALSE;
    /* This takes the Cancel button away, and any later report of progress would bring it back. */
    gimp_progress_end();

    gimp_image_undo_group_start(target->image);
    done = gpubox_pictures_merge(run->pictures, run->count, target->image, error) &&
           add_shapes(run, target->image, call, error);
    gimp_image_undo_group_end(target->image);
    show_warning(run);
    if (done)
        *result = join_results(run);
    return done;
}

/* ---- Previews ---- */

/* The output's pixel that lies over the centre of the input's. */
static int scale_position(int at, int64_t input_side, int64_t output_side)
{
    return (int)((2 * (int64_t)at + 1) * output_side / (2 * input_side));
}

static GeglRectangle scale_rect(const GpuboxPicture *picture, const GeglRectangle *rect)
{
    const GpuboxFormat *in = &picture->input.format;
    const GpuboxFormat *out = &picture->output.format;
    int x = scale_position(rect->x, in->width, out->width);
    int y = scale_position(rect->y, in->height, out->height);

    return (GeglRectangle){
        x, y, scale_position(rect->x + rect->width - 1, in->width, out->width) - x + 1,
        scale_position(rect->y + rect->height - 1, in->height, out->height) - y + 1};
}

static void read_scaled(const GpuboxPicture *picture, const GeglRectangle *rect, const Babl *format,
                        guchar *pixels)
{
    for (int y = 0; y < rect->height; y++) {
        for (int x = 0; x < rect->width; x++) {
            GeglRectangle at = scale_rect(picture, GEGL_RECTANGLE(rect->x + x, rect->y + y, 1, 1));

            gegl_buffer_get(picture->output.buffer, &at, 1, format, pixels, GEGL_AUTO_ROWSTRIDE,
                            GEGL_ABYSS_NONE);
            pixels += babl_format_get_bytes_per_pixel(format);
        }
    }
}

gboolean gpubox_run_preview(const GpuboxTarget *target, const GpuboxCall *call,
                            GpuboxDrawable drawable, const GeglRectangle *rect, const Babl *format,
                            guchar *pixels, GError **error)
{
    g_autoptr(Run) run = plan_run(target, call, drawable, error);
    const GpuboxPicture *shown;

    if (!run)
        return FALSE;
    shown = run->pictures;
    for (size_t i = 0; i < run->count; i++) {
        GpuboxPicture *picture = &run->pictures[i];

        if (picture->drawable == drawable)
            shown = picture;
        if (picture->output.buffer) {
            GeglRectangle scaled = scale_rect(picture, rect);

            gegl_rectangle_intersect(&picture->region, &scaled,
                                     gegl_buffer_get_extent(picture->output.buffer));
        }
    }
    open_outputs(run);
    if (shown->output.buffer && !execute(run, error))
        return FALSE;

    if (shown->resized)
        read_scaled(shown, rect, format, pixels);
    else
        gegl_buffer_get(shown->output.buffer ? shown->output.buffer : shown->input.buffer, rect, 1,
                        format, pixels, GEGL_AUTO_ROWSTRIDE, GEGL_ABYSS_NONE);
    if (shown->output.buffer)
        show_warning(run);
    return TRUE;
}
