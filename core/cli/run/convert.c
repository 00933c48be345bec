#include "convert.h"

#include "coder.h"
#include "formats.h"
#include "magick-module/run.h"
#include "metadata.h"
#include "publish.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    GpuboxBatch *batch;
    const GpuboxOptions *options;
    const GpuboxWorkItem *item;
    struct stat input;
    GpuboxOrigin origin;        /* unless in place */
    guint64 bytes;              /* its share of the budget */
    gboolean has_other_options; /* than the stamp that --resume has found */
    gboolean is_past_filter;
    GpuboxOutcome *outcome;
} Work;

static const char *get_quality(const GpuboxOptions *options)
{
    return options->quality ? options->quality : "";
}

/* The options that change a file, beside the chain and the quality. */
static char *spell_options(const GpuboxOptions *options)
{
    return g_strdup_printf("%s/%d/%d", options->compress ? options->compress : "",
                           options->auto_orient, options->strip);
}

/* ---- Resuming ---- */

static gboolean is_input(Work *work, const GpuboxOrigin *origin)
{
    return g_str_equal(origin->version, work->origin.version) ||
           (gpubox_origin_read(&work->origin, work->item->input, &work->input, NULL) &&
            g_str_equal(origin->contents, work->origin.contents));
}

/* Adds `path` to the outputs if it is finished, and returns how many files its input gave; or 0. */
static guint keep(Work *work, const char *path)
{
    g_autoptr(GpuboxStamp) stamp = gpubox_stamp_read(path);
    if (!stamp || !gpubox_stamp_has_chain(stamp, work->batch->worklist->chain))
        return 0;
    g_autofree char *options = spell_options(work->options);
    work->has_other_options = !g_str_equal(stamp->options, options);
    /* In place, the original is gone, and filtering twice is worse than any other option. */
    if (!work->options->in_place &&
        (work->has_other_options || !g_str_equal(stamp->quality, get_quality(work->options)) ||
         !is_input(work, &stamp->origin)))
        return 0;
    /* The input has been moved or touched. A later edit must still count as the same picture's. */
    if (!work->options->in_place && !g_str_equal(stamp->origin.version, work->origin.version)) {
        GpuboxStamp moved = *stamp;
        moved.origin = work->origin;
        gpubox_stamp_renew(&moved, path);
    }
    GpuboxOutput output = {.path = g_strdup(path), .results = g_steal_pointer(&stamp->results)};
    g_array_append_val(work->outcome->outputs, output);
    return stamp->files;
}

/* In place, a finished file is not filtered again. Another quality hardly matters then, but the
 * file must not pass for one that is stripped, upright or compressed. */
static gboolean check_kept(const Work *work, GError **error)
{
    return !work->has_other_options ||
           gpubox_files_refuse(error,
                               _("was filtered earlier, with another --strip, --auto-orient or "
                                 "--compress; to apply only those, give 'add 0' as the chain"));
}

static gboolean is_finished(Work *work)
{
    if (keep(work, work->item->output))
        return TRUE;
    for (guint page = 0; !work->options->in_place; page++) {
        g_autofree char *path = gpubox_files_name_page(work->item->output, page);
        guint files = keep(work, path);
        if (files < 2)
            break;
        if (page + 1 == files)
            return TRUE;
    }
    return FALSE;
}

/* ---- Filtering ---- */

static MagickBooleanType go_on(G_GNUC_UNUSED const char *label, G_GNUC_UNUSED MagickOffsetType done,
                               G_GNUC_UNUSED MagickSizeType total, void *batch)
{
    return *((GpuboxBatch *)batch)->stopping ? MagickFalse : MagickTrue;
}

/* How many files like this one are in flight. */
static size_t count_peers(const Work *work)
{
    GpuboxBatch *batch = work->batch;
    size_t unfinished = batch->worklist->items->len - batch->finished;
    size_t wanted = MIN((size_t)batch->workers, unfinished);
    size_t fitting = MAX(batch->budget.size / work->bytes, 1);
    if (fitting < wanted && (int)fitting < batch->fewest_fitting)
        batch->fewest_fitting = (int)fitting;
    return CLAMP(wanted, 1, fitting);
}

/* Sets what `magick` would for -define, -quality and -compress. */
static void apply_options(const GpuboxOptions *options, int threads, ImageInfo *info, Image *images)
{
    g_autofree char *count = g_strdup_printf("%d", threads);
    const char *const given[][2] = {{"gpubox:backend", options->backend},
                                    {"gpubox:device", options->device},
                                    {"gpubox:memory", options->memory},
                                    {"gpubox:threads", count},
                                    {"quality", options->quality},
                                    {"compress", options->compress},
                                    /* Or else it depends on the memory that other files leave. */
                                    {"jpeg:optimize-coding", "true"}};
    for (size_t i = 0; i < G_N_ELEMENTS(given); i++) {
        if (given[i][1])
            SetImageOption(info, given[i][0], given[i][1]);
    }
    if (options->quality)
        info->quality = g_ascii_strtoull(options->quality, NULL, 10);
    if (options->compress)
        info->compression = (CompressionType)ParseCommandOption(MagickCompressOptions, MagickFalse,
                                                                options->compress);
    g_autoptr(ExceptionInfo) ignored = AcquireExceptionInfo();
    SyncImagesSettings(info, images GPUBOX_AND_IN_7(ignored));
}

static gboolean combines_pictures(const char *text)
{
    g_autoptr(GpuboxChain) chain = gpubox_chain_parse(text, NULL);
    return chain &&
           (gpubox_chain_get_flags(chain) & (GPUBOX_FILTER_COMBINES | GPUBOX_FILTER_MERGES)) != 0;
}

/* The GPU then closes while the last files are encoded, and not when the process exits. */
static void pass_filter(Work *work)
{
    if (!work->is_past_filter && --work->batch->unfiltered == 0)
        gpubox_release_gpu();
    work->is_past_filter = TRUE;
}

static gboolean filter(Work *work, ImageInfo *info, Image **images, GError **error)
{
    const GpuboxOptions *options = work->options;
    size_t pages = GetImageListLength(*images);
    if (pages == 1 && combines_pictures(options->chain))
        return gpubox_files_refuse(error, _("has one page, and this chain combines a file's pages; "
                                            "for separate files, use magick A B -process"));

    if (options->auto_orient && !gpubox_metadata_orient(images, work->item->input, error))
        return FALSE;

    /* The files in flight share the cores, and only one in so many follows this one in time. */
    size_t peers = count_peers(work), total = work->batch->worklist->items->len;
    size_t waiting = total - MIN(work->batch->taken, total);
    apply_options(options, MAX(work->batch->cores / (int)peers, 1), info, *images);
    g_autofree char *warning = NULL;
    if (!gpubox_run_chain(options->chain, images, (gssize)((waiting + peers - 1) / peers), &warning,
                          error))
        return FALSE;
    pass_filter(work);
    *images = GetFirstImageInList(*images);
    if (options->strip)
        gpubox_metadata_strip(*images);
    if (warning)
        g_string_append_printf(work->outcome->warnings, "%s\n", warning);
    work->outcome->backend = g_strdup(GetImageArtifact(*images, "gpubox:backend"));
    return !options->in_place || GetImageListLength(*images) >= pages ||
           gpubox_files_refuse(error, _("would lose pages to this chain; use --output"));
}

/* ---- Encoding ---- */

static gboolean add_output(const Work *work, const ImageInfo *info, Image *images,
                           const MagickInfo *format, const char *path, GError **error)
{
    g_autoptr(GStrvBuilder) results = g_strv_builder_new();
    for (const Image *image = images; image; image = GetNextImageInList(image)) {
        const char *result = GetImageArtifact(image, "gpubox:result");
        g_strv_builder_add(results, result ? result : "");
    }
    GpuboxOutput output = {
        .path = g_strdup(path),
        .contents = gpubox_coder_encode(info, images, format, path, work->outcome->warnings, error),
        .results = g_strv_builder_end(results),
    };
    g_array_append_val(work->outcome->outputs, output);
    return output.contents != NULL;
}

static gboolean check_format(const MagickInfo *format, const char *name, GError **error)
{
    return gpubox_format_is_writable(format) ||
           gpubox_files_refuse(
               error, _("ImageMagick cannot write %s; give --output and a --format, such as tif"),
               name);
}

static gboolean encode(const Work *work, const ImageInfo *info, Image **images, GError **error)
{
    const char *path = work->item->output;
    const MagickInfo *format = gpubox_format_of_name(path);
    if (!format) {
        format = gpubox_format_find((*images)->magick);
        if (!check_format(format, (*images)->magick, error))
            return FALSE;
    }
    if (GetImageListLength(*images) == 1 || GetMagickAdjoin(format))
        return add_output(work, info, *images, format, path, error);
    if (work->options->in_place)
        return gpubox_files_refuse(
            error, _("has several pages, and a %s file holds only one; use --output"),
            format->name);

    for (size_t page = 0; *images; page++) {
        g_autoptr(Image) image = RemoveFirstImageFromList(images);
        g_autofree char *name = gpubox_files_name_page(path, page);
        if (!gpubox_worklist_check_extra(work->batch->worklist, name, error) ||
            !add_output(work, info, image, format, name, error))
            return FALSE;
    }
    return TRUE;
}

/* ---- The whole way ---- */

static gboolean compute(Work *work, GError **error)
{
    g_autoptr(ImageInfo) info = AcquireImageInfo();
    SetImageInfoProgressMonitor(info, go_on, work->batch);
    g_autoptr(Image) images =
        gpubox_coder_read(info, work->item->input, work->outcome->warnings, error);
    /* A coder that is told to stop may call its half a success. */
    const atomic_bool *stopping = work->batch->stopping;
    return images && !*stopping && filter(work, info, &images, error) &&
           encode(work, info, &images, error) && !*stopping;
}

/* Returns whether `path` was an unchanged result of this input. */
static gboolean remove_result(const Work *work, const char *path)
{
    g_autoptr(GpuboxStamp) stamp = gpubox_stamp_read(path);
    return stamp && !gpubox_stamp_is_in_place(stamp) &&
           g_str_equal(stamp->origin.place, work->origin.place) && unlink(path) == 0;
}

/* An input may have had more pages in an earlier run, or only one. */
static void remove_stale_pages(const Work *work)
{
    const guint count = work->outcome->outputs->len;
    if (count > 1)
        remove_result(work, work->item->output);
    for (guint page = count > 1 ? count : 0;; page++) {
        g_autofree char *path = gpubox_files_name_page(work->item->output, page);
        if (!gpubox_worklist_check_extra(work->batch->worklist, path, NULL) ||
            !remove_result(work, path))
            return;
    }
}

static gboolean publish(const Work *work, GError **error)
{
    g_autofree char *options = spell_options(work->options);
    GpuboxStamp stamp = {
        .chain = work->batch->worklist->chain,
        .quality = (char *)get_quality(work->options),
        .options = options,
        .origin = work->options->in_place ? (GpuboxOrigin){"", "", ""} : work->origin,
        .files = work->outcome->outputs->len,
    };
    if (!gpubox_outputs_publish(work->outcome->outputs, &stamp, &work->input, error))
        return FALSE;
    if (!work->options->in_place)
        remove_stale_pages(work);
    return TRUE;
}

static gboolean attempt(Work *work, GError **error)
{
    GpuboxOutcome *outcome = work->outcome;
    g_array_set_size(outcome->outputs, 0);
    g_string_truncate(outcome->warnings, 0);
    g_clear_pointer(&outcome->backend, g_free);

    gpubox_budget_take(&work->batch->budget, work->bytes);
    gboolean done = !*work->batch->stopping && compute(work, error) && publish(work, error);
    gpubox_budget_give_back(&work->batch->budget, work->bytes);
    return done;
}

static gboolean check_input(Work *work, GError **error)
{
    const GpuboxWorkItem *item = work->item;
    if (!item->output || stat(item->input, &work->input) != 0 || access(item->input, R_OK) != 0)
        return gpubox_files_refuse(error, "%s",
                                   g_strerror(item->output ? errno : item->error_number));
    if (!S_ISREG(work->input.st_mode))
        return gpubox_files_refuse(error, _("is no regular file"));
    return work->options->in_place ||
           gpubox_origin_locate(&work->origin, item->input, &work->input, error);
}

/* What can be known before the work. */
static gboolean check_output(const Work *work, GError **error)
{
    const char *path = work->item->output;
    const MagickInfo *format = gpubox_format_of_name(path);
    if (format && !check_format(format, format->name, error))
        return FALSE;
    if (!work->options->in_place)
        return TRUE;
    if (!gpubox_format_is_picture(path))
        return gpubox_files_refuse(error, _("is no raster picture, so it is not replaced by one"));
    /* Renaming asks only for rights to the folder. */
    return access(path, W_OK) == 0 || gpubox_files_fail_to_write(error, path);
}

static GpuboxStatus convert(Work *work, GError **error)
{
    if (!check_input(work, error))
        return GPUBOX_STATUS_FAILED;
    if (work->options->resume && is_finished(work))
        return check_kept(work, error) ? GPUBOX_STATUS_KEPT : GPUBOX_STATUS_FAILED;
    if (!check_output(work, error))
        return GPUBOX_STATUS_FAILED;

    /* Before decoding, so that an edit in between leaves the output out of date. */
    if (!work->options->in_place &&
        !gpubox_origin_read(&work->origin, work->item->input, &work->input, error))
        return GPUBOX_STATUS_FAILED;

    /* The pictures, and their results. */
    work->bytes = MAX(2 * gpubox_coder_measure(work->item->input), 1);
    gboolean done = attempt(work, error);
    /* That was an estimate, and a file must not fail for the memory that others hold. */
    guint64 all = work->batch->budget.size;
    if (g_error_matches(*error, GPUBOX_ERROR, GPUBOX_ERROR_MEMORY) && work->bytes < all &&
        work->batch->workers > 1) {
        g_clear_error(error);
        work->bytes = all;
        done = attempt(work, error);
    }
    if (done)
        return GPUBOX_STATUS_FILTERED;
    return *work->batch->stopping ? GPUBOX_STATUS_STOPPED : GPUBOX_STATUS_FAILED;
}

GpuboxOutcome *gpubox_convert(GpuboxBatch *batch, const GpuboxWorkItem *item)
{
    GpuboxOutcome *outcome = g_new(GpuboxOutcome, 1);
    *outcome = (GpuboxOutcome){.outputs = gpubox_outputs_new(), .warnings = g_string_new(NULL)};
    Work work = {
        .batch = batch, .options = batch->worklist->options, .item = item, .outcome = outcome};
    outcome->status = convert(&work, &outcome->error);
    pass_filter(&work);
    gpubox_origin_clear(&work.origin);
    return outcome;
}

void gpubox_outcome_free(GpuboxOutcome *outcome)
{
    g_array_unref(outcome->outputs);
    g_free(outcome->backend);
    g_string_free(outcome->warnings, TRUE);
    g_clear_error(&outcome->error);
    g_free(outcome);
}
