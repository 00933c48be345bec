#include "run.h"

#include "common/defaults.h"
#include "common/i18n.h"
#include "findings.h"
#include "mask.h"
#include "picture.h"
#include "shapes.h"
#include "tile_writer.h"

/* Each update is a round trip to GIMP, during which no tile can be fetched. */
#define PROGRESS_INTERVAL_US 100000

typedef struct {
    GpuboxPicture *pictures;
    GpuboxImage *images; /* the outputs */
    size_t count;
    GpuboxFilterFlags flags;
    gboolean volume, aligns;
    gboolean moves;        /* a filter may turn or warp the pictures */
    gboolean reframes;     /* a filter that does so may change their size too */
    gboolean keeps_pixels; /* the filters only find shapes */
    GpuboxPipeline *pipeline;
    /* Tiles and progress share one pipe to GIMP. libgimp serializes tile transfers among
     * themselves, but not against other calls. So the core's threads take this lock shared while
     * they fetch tiles, and all other traffic takes it exclusively. */
    GRWLock pipe;
    gint64 next_progress;
} Run;

static void free_run(Run *run)
{
    g_clear_pointer(&run->pipeline, gpubox_pipeline_free);
    for (size_t i = 0; i < run->count; i++) {
        g_clear_object(&run->pictures[i].input.buffer);
        g_clear_object(&run->pictures[i].output.buffer);
        g_clear_object(&run->pictures[i].moved_mask);
        g_free(run->pictures[i].selected);
    }
    g_rw_lock_clear(&run->pipe);
    g_free(run->pictures);
    g_free(run->images);
    g_free(run);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, free_run)

/* ---- Planning ---- */

static gboolean refuse(GError **error, const char *message)
{
    g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE, message);
    return FALSE;
}

/* A path would no longer fit a layer that a later filter has resized or moved. */
static gboolean check_paths(const GpuboxCall *call, GError **error)
{
    g_autofree char *text = gpubox_call_to_string(call);
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, error);
    const GpuboxFilter *finder = NULL;

    for (size_t i = 0; chain && i < gpubox_chain_get_length(chain); i++) {
        const GpuboxFilter *filter = gpubox_chain_get_filter(chain, i);

        if (gpubox_step_needs_path(chain, i)) {
            finder = filter;
        } else if (finder && !(filter->flags & GPUBOX_FILTER_TRACES) &&
                   filter->flags & (GPUBOX_FILTER_RESIZES | GPUBOX_FILTER_MOVES)) {
            g_set_error(error, GPUBOX_ERROR, GPUBOX_ERROR_CHAIN,
                        _("Put %s after %s, so that its path fits the layer"), finder->name,
                        filter->name);
            return FALSE;
        }
    }
    return chain != NULL;
}

static void open_inputs(Run *run, const GArray *drawables)
{
    for (size_t i = 0; i < run->count; i++) {
        GpuboxDrawable drawable = g_array_index(drawables, GpuboxDrawable, i);
        GeglBuffer *buffer = gimp_drawable_get_buffer(drawable);

        run->pictures[i].drawable = drawable;
        run->pictures[i].input = (GpuboxSource){
            .buffer = buffer,
            .format = gegl_buffer_get_format(buffer),
            .extent = *gegl_buffer_get_extent(buffer),
            .coverage = !gimp_item_is_layer(GPUBOX_AS_ITEM(drawable)),
            .lock = &run->pipe,
        };
    }
    /* Aligned layers end where their reference is. What only bends them sees them through that
     * frame, and takes what they do not cover for transparent. */
    for (size_t i = 1; run->aligns && i < run->count; i++) {
        GpuboxPicture *picture = &run->pictures[i];
        GeglRectangle own = gpubox_target_get_bounds(picture->drawable);
        GeglRectangle frame = gpubox_target_get_bounds(run->pictures[0].drawable);

        if (gegl_rectangle_equal(&own, &frame))
            continue;
        picture->placed_like = &run->pictures[0];
        if (run->reframes)
            continue;
        picture->input.extent =
            (GeglRectangle){frame.x - own.x, frame.y - own.y, frame.width, frame.height};
        picture->input.format = gpubox_format_add_alpha(picture->input.format);
    }
}

static gboolean check_alignment(const Run *run, GError **error)
{
    for (size_t i = 1; run->aligns && i < run->count; i++) {
        const GpuboxPicture *picture = &run->pictures[i];

        if (!gegl_rectangle_contains(&picture->input.extent,
                                     gegl_buffer_get_extent(picture->input.buffer)))
            return gpubox_target_refuse(
                error, picture->drawable,
                _("it reaches beyond the reference; use Align Layers first"));
        if (run->flags & GPUBOX_FILTER_MERGES && i + 1 == run->count &&
            gpubox_mask_find(picture->drawable) != GPUBOX_NO_ITEM)
            return gpubox_target_refuse(
                error, picture->drawable,
                _("its mask would not fit the merged picture; align and stack in two steps"));
    }
    return TRUE;
}

static gboolean make_pipeline(Run *run, const GpuboxChain *chain, GpuboxPipelineFlags flags,
                              GError **error)
{
    g_autoptr(GpuboxSettings) settings = gpubox_settings_new();
    g_autofree GpuboxSource *sources = g_new(GpuboxSource, run->count);
    int threads;

    if (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_TRACES)
        flags |= GPUBOX_PIPELINE_KEEP_SHAPES;
    for (size_t i = 0; i < run->count; i++) {
        sources[i] = run->pictures[i].input;
        /* A layer without alpha borrows it for an alignment, and must lose it straight afterwards.
         */
        if (run->moves && (gpubox_mask_find(run->pictures[i].drawable) != GPUBOX_NO_ITEM ||
                           sources[i].format != sources[0].format))
            flags |= GPUBOX_PIPELINE_KEEP_MOVES;
    }
    g_object_get(gegl_config(), "threads", &threads, NULL);
    gpubox_settings_limit_threads(settings, threads);
    run->pipeline = gpubox_pipeline_new(chain, settings, sources, run->count, flags, error);
    return run->pipeline != NULL;
}

static size_t count_changes(const Run *run)
{
    size_t changes = 0;

    for (size_t i = 0; i < run->count; i++)
        changes += run->pictures[i].region.width > 0;
    return changes;
}

static gboolean plan_outputs(Run *run, GpuboxDocument image, gboolean writes, GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        const GpuboxBufferView *output = gpubox_pipeline_get_output(run->pipeline, i);

        if (!output)
            continue;
        const gboolean keeps_border = run->aligns &&
                                      !gpubox_pipeline_get_output(run->pipeline, 0) &&
                                      (run->reframes ? (run->flags & GPUBOX_FILTER_MERGES) != 0
                                                     : !run->pictures[i].placed_like);

        run->pictures[i].gains_alpha =
            run->moves && !keeps_border && output->format.alpha &&
            gimp_item_is_layer(GPUBOX_AS_ITEM(run->pictures[i].drawable)) &&
            !gimp_drawable_has_alpha(run->pictures[i].drawable);
        gpubox_picture_plan_output(&run->pictures[i], output);
        run->pictures[i].moved = run->moves;
        run->pictures[i].reframed = run->reframes || run->pictures[i].placed_like;
        if (run->aligns && run->reframes && run->pictures[i].resized)
            run->pictures[i].placed_like = &run->pictures[0];
        /* A reference that has an output stays as it is, and a merged picture covers it. */
        if (run->aligns && i == 0)
            run->pictures[i].region = (GeglRectangle){0};
        if (writes && !(run->aligns && i == 0) &&
            !gpubox_picture_check_output(&run->pictures[i], image, error))
            return FALSE;
    }
    return count_changes(run) > 0 ||
           refuse(error, _("The selection lies outside what is to be filtered"));
}

static gboolean keep_to_selection(Run *run, size_t index, GpuboxDocument image, GError **error)
{
    GpuboxPicture *picture = &run->pictures[index];
    GeglRectangle area = picture->input.extent;
    g_autoptr(GeglBuffer) selection =
        gimp_drawable_get_buffer(GPUBOX_AS_DRAWABLE(gimp_image_get_selection(image)));
    GpuboxImage mask = {
        .format = {area.width, area.height, GPUBOX_SAMPLE_U8, GPUBOX_MODEL_GRAY, 1}};

    mask.pixels = picture->selected = g_try_malloc_n(area.width, area.height);
    if (!mask.pixels) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("Out of memory"));
        return FALSE;
    }
    gimp_drawable_get_offsets(picture->drawable, &area.x, &area.y);
    gegl_buffer_get(selection, &area, 1, babl_format("Y u8"), mask.pixels, GEGL_AUTO_ROWSTRIDE,
                    GEGL_ABYSS_NONE);
    return gpubox_pipeline_set_mask(run->pipeline, index, &mask, error);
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

/* `only` is the one drawable that is previewed, or GPUBOX_NO_ITEM. Everything is checked
 * afresh, since the image can be changed or closed while a dialog is open. */
static Run *plan_run(const GpuboxTarget *target, const GpuboxCall *call, GpuboxDrawable only,
                     GpuboxPipelineFlags flags, GError **error)
{
    gboolean previews = only != GPUBOX_NO_ITEM;
    g_autoptr(GpuboxChain) chain = previews ? gpubox_call_make_preview_chain(call, error)
                                            : gpubox_call_make_chain(call, error);
    g_autoptr(GArray) drawables = chain ? gpubox_target_list(target, chain, error) : NULL;
    g_autoptr(Run) run = g_new0(Run, 1);

    g_rw_lock_init(&run->pipe);
    if (!drawables || !check_paths(call, error))
        return NULL;
    run->flags = gpubox_chain_get_flags(chain);
    run->volume = gpubox_chain_is_volume(chain) || run->flags & GPUBOX_FILTER_MERGES;
    run->aligns = (run->flags & GPUBOX_FILTER_COMBINES) != 0;
    run->moves = (run->flags & GPUBOX_FILTER_MOVES) != 0;
    run->reframes = gpubox_chain_reframes(chain);
    run->keeps_pixels = gpubox_chain_keeps_pixels(chain);
    if (previews && !run->volume)
        drop_unneeded(drawables, only, run->aligns);
    run->pictures = g_try_new0(GpuboxPicture, drawables->len);
    run->images = g_try_new0(GpuboxImage, drawables->len);
    if (!run->pictures || !run->images) {
        g_set_error_literal(error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY, _("Out of memory"));
        return NULL;
    }
    run->count = drawables->len;
    open_inputs(run, drawables);
    if (!check_alignment(run, error) || !make_pipeline(run, chain, flags, error) ||
        !plan_outputs(run, target->image, !previews && !run->keeps_pixels, error))
        return NULL;
    if (gpubox_chain_get_flags(chain) & GPUBOX_FILTER_TRACES &&
        !gimp_selection_is_empty(target->image)) {
        for (size_t i = 0; i < run->count; i++) {
            if (run->pictures[i].output.buffer && !keep_to_selection(run, i, target->image, error))
                return NULL;
        }
    }
    return g_steal_pointer(&run);
}

static gboolean set_regions(Run *run, GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        const GpuboxPicture *picture = &run->pictures[i];
        /* A job has an output even where none is wanted, so that is made as small as can be. */
        GpuboxRect region = picture->region.width > 0 && !run->keeps_pixels
                                ? gpubox_buffer_view_from_buffer(&picture->output, &picture->region)
                                : (GpuboxRect){0, 0, 1, 1};

        if (picture->output.buffer && !gpubox_pipeline_set_region(run->pipeline, i, &region, error))
            return FALSE;
    }
    return TRUE;
}

char *gpubox_run_describe(const GpuboxTarget *target, const GpuboxCall *call, GError **error)
{
    g_autoptr(Run) run = NULL;
    g_autofree char *device = NULL;

    if (gpubox_call_is_empty(call))
        return g_strdup(_(gpubox_chain_param.help));
    run = plan_run(target, call, GPUBOX_NO_ITEM, 0, error);
    if (!run || !set_regions(run, error))
        return NULL;
    device = gpubox_pipeline_describe_device(run->pipeline);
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
    return set_regions(run, error) && gpubox_pipeline_run(run->pipeline, run->images, error);
}

static void show_warning(const Run *run)
{
    g_autofree char *warning = gpubox_pipeline_format_warnings(run->pipeline);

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
    if (run->count == 1 && !gpubox_picture_is_reshaped(run->pictures) && !run->keeps_pixels)
        writer = gpubox_tile_writer_start(run->pictures, run->images, &run->pipe);
    done = execute(run, error);
    /* GIMP 2.10 waits for the process to end, and the GPU can close down while the tiles travel. */
    gpubox_release_gpu();
    if (writer)
        gpubox_tile_writer_finish(writer, done);
    else if (done && !run->keeps_pixels)
        gpubox_pictures_send(run->pictures, run->count);
    if (done && run->moves)
        gpubox_masks_move(run->pictures, run->count, run->pipeline);
    return done;
}

static gboolean add_shapes(const Run *run, GpuboxDocument image, const GpuboxCall *call,
                           GError **error)
{
    for (size_t i = 0; i < run->count; i++) {
        GpuboxDrawable drawable = run->pictures[i].drawable;
        g_autoptr(GArray) shapes = gpubox_pipeline_list_shapes(run->pipeline, i);

        if (!gpubox_shapes_add(image, drawable, _(call->command->label),
                               &g_array_index(shapes, GpuboxShape, 0), shapes->len,
                               gpubox_call_get_shapes_use(call)))
            return gpubox_target_refuse(error, drawable, gpubox_gimp_get_error());
    }
    return TRUE;
}

static char *join_results(const Run *run)
{
    GString *text = g_string_new(NULL);

    for (size_t i = 0; i < run->count; i++) {
        const char *result = gpubox_pipeline_get_result(run->pipeline, i);

        if (result && text->len > 0 && text->str[text->len - 1] != '\n')
            g_string_append_c(text, '\n');
        g_string_append(text, result ? result : "");
    }
    return g_string_free(text, FALSE);
}

gboolean gpubox_run_apply(const GpuboxTarget *target, const GpuboxCall *call, char **result,
                          GError **error)
{
    g_autoptr(Run) run = NULL;
    gboolean done;

    if (gpubox_call_is_empty(call)) {
        *result = g_strdup("");
        return TRUE;
    }
    run = plan_run(target, call, GPUBOX_NO_ITEM, GPUBOX_PIPELINE_FIT, error);
    if (!run)
        return FALSE;

    gimp_progress_init(_(call->command->label));
    gpubox_pipeline_set_progress(run->pipeline, show_progress, run);
    if (!execute_and_send(run, error))
        return FALSE;
    /* This takes the Cancel button away, and any later report of progress would bring it back. */
    gimp_progress_end();

    gimp_image_undo_group_start(target->image);
    done = (run->keeps_pixels ||
            gpubox_pictures_merge(run->pictures, run->count, target->image, error)) &&
           add_shapes(run, target->image, call, error);
    gimp_image_undo_group_end(target->image);
    show_warning(run);
    if (done)
        *result = join_results(run);
    return done;
}

/* ---- Previews ---- */

gboolean gpubox_run_preview(const GpuboxTarget *target, GpuboxCall *call, GpuboxDrawable drawable,
                            const GpuboxView *view, GpuboxOutcome *outcome, GError **error)
{
    g_autoptr(Run) run = NULL;
    const GpuboxPicture *shown;
    GeglRectangle before;
    GeglRectangle frame;
    size_t index = 0;

    if (gpubox_call_is_empty(call))
        return refuse(error, _(gpubox_chain_param.help));
    run = plan_run(target, call, drawable, GPUBOX_PIPELINE_FIT, error);
    if (!run)
        return FALSE;
    outcome->is_whole = (run->flags & GPUBOX_FILTER_GLOBAL) != 0;
    for (size_t i = 0; i < run->count; i++) {
        GpuboxPicture *picture = &run->pictures[i];

        if (picture->drawable == drawable)
            index = i;
        if (picture->output.buffer) {
            const GeglRectangle *extent = gegl_buffer_get_extent(picture->output.buffer);

            picture->region = outcome->is_whole ? *extent : gpubox_view_get_source(view, extent);
        }
    }
    /* Where several become one, that is the last. */
    index = run->pictures[index].output.buffer ? index : run->count - 1;
    shown = &run->pictures[index];
    open_outputs(run);
    if (!execute(run, error))
        return FALSE;

    outcome->pixels = run->keeps_pixels ? NULL : g_object_ref(shown->output.buffer);
    before = gpubox_target_get_bounds(shown->drawable);
    frame = shown->placed_like ? gpubox_target_get_bounds(shown->placed_like->drawable) : before;
    before.x -= frame.x;
    before.y -= frame.y;
    outcome->findings = gpubox_findings_describe(run->pipeline, index, run->flags, &before);
    gpubox_pipeline_note_chosen(run->pipeline, index, call);
    return TRUE;
}
