/* A chain over a list of images: in one job, unless it reads differently for some of them. */
#include "run.h"

#include "animation.h"
#include "escapes.h"
#include "fields.h"
#include "monitor.h"
#include "numbers.h"
#include "settings.h"

static void print_report(const GpuboxChain *chain, const GpuboxReport *report)
{
    g_autofree char *text = gpubox_chain_to_string(chain);
    FormatLocaleFile(stderr,
                     "gpubox: %s\n"
                     "gpubox: ran on %s (%s): %s\n"
                     "gpubox: %.1f ms in %" G_GINT64_FORMAT " tile%s: start-up %.1f, read %.1f, "
                     "compute %.1f, write %.1f\n",
                     text, report->backend, report->device, report->reason, report->seconds * 1e3,
                     report->tiles, report->tiles == 1 ? "" : "s", report->startup_seconds * 1e3,
                     report->read_seconds * 1e3, report->compute_seconds * 1e3,
                     report->write_seconds * 1e3);
}

static gboolean is_verbose(const Image *image)
{
    const char *verbose = GetImageArtifact(image, "verbose");
    return verbose && ParseCommandOption(MagickBooleanOptions, MagickFalse, verbose) > 0;
}

/* The images' files. One that shares the first's is better known by its number alone. */
static GPtrArray *list_names(const GpuboxList *list)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < list->count; i++) {
        const char *file = list->images[i]->filename;
        const gboolean tells = *file && !g_str_equal(file, list->images[0]->filename);
        g_ptr_array_add(names, tells ? g_filename_display_name(file) : NULL);
    }
    return names;
}

/* All that can fail once the job is planned. `field` is where its fields go, or NULL. */
static gboolean compute(GpuboxList *list, const GpuboxChain *chain, GpuboxJob *job,
                        const char *field, GError **error)
{
    g_autoptr(GpuboxFields) fields =
        field ? gpubox_fields_plan(field, list, chain, job, error) : NULL;
    return (!field || fields) &&
           (!gpubox_list_may_fit(list, chain) || gpubox_monitor_fit(job, list->images[0], error)) &&
           gpubox_list_prepare(list, job, error) &&
           gpubox_monitor_run(job, list->images[0], list->outputs, list->count, error) &&
           gpubox_list_finish(list, error) && (!fields || gpubox_fields_write(fields, job, error));
}

/* What the jobs of one call share. */
typedef struct {
    const GpuboxScope *scope;
    gssize runs_left;
    GString *warnings;
} Run;

/* Filters the list that starts at `*first`, which then points to the first result. */
static gboolean run_job(const Run *run, const char *text, Image **first, GError **error)
{
    g_autoptr(GpuboxChain) chain = gpubox_settings_read_chain(text, *first, error);
    if (!chain)
        return FALSE;
    g_autoptr(GpuboxSettings) settings = gpubox_settings_read(*first, error);
    if (!settings)
        return FALSE;
    g_autofree char *field = gpubox_settings_get_field(*first, chain);

    g_autoptr(GpuboxList) list = gpubox_list_open(*first, chain, settings, run->scope, error);
    if (!list)
        return FALSE;
    g_autoptr(GpuboxJob) job = gpubox_job_new(chain, settings, list->inputs, list->count, error);
    if (!job)
        return FALSE;
    g_autoptr(GPtrArray) names = list_names(list);
    gpubox_job_set_names(job, (const char *const *)names->pdata);
    if (run->runs_left >= 0)
        gpubox_job_expect_more(job, (size_t)run->runs_left);
    if (!compute(list, chain, job, field, error))
        return FALSE;

    const GpuboxReport *report = gpubox_job_get_report(job);
    if (is_verbose(*first))
        print_report(chain, report);
    if (report->warning)
        g_string_append_printf(run->warnings, "%s%s", run->warnings->len ? "\n" : "",
                               report->warning);

    gpubox_list_commit(list, chain, settings);
    *first = list->images[list->references];
    for (size_t i = list->references; i < list->count; i++)
        gpubox_settings_publish(list->images[i], report->backend, gpubox_job_get_result(job, i),
                                field);
    return TRUE;
}

/* Filters a copy of each image with its own text, and returns the list of those. */
static Image *run_apart(const Run *run, const GPtrArray *texts, const Image *first, GError **error)
{
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    g_autoptr(Image) results = NULL;
    Image *last = NULL;
    guint index = 0;
    for (const Image *image = first; image; image = image->next, index++) {
        g_autoptr(Image) copy = CloneImage(image, 0, 0, MagickTrue, exception);
        if (!copy) {
            gpubox_host_fail(_("cannot make room for the result"), exception, error);
            return NULL;
        }
        if (!run_job(run, texts->pdata[MIN(index, texts->len - 1)], &copy, error))
            return NULL;
        AppendImageToList(last ? &last : &results, copy);
        last = g_steal_pointer(&copy);
    }
    return g_steal_pointer(&results);
}

/* The text for each image; or one text, if all share it. */
static GPtrArray *expand_texts(const Run *run, const char *text, Image *first, GError **error)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    if (!run->scope->expands_escapes || !gpubox_escapes_occur(text)) {
        g_ptr_array_add(texts, g_strdup(text));
        return g_steal_pointer(&texts);
    }
    gboolean differ = FALSE;
    for (Image *image = first; image; image = image->next) {
        char *own = gpubox_escapes_expand(text, image, error);
        if (!own)
            return NULL;
        g_ptr_array_add(texts, own);
        differ = differ || !g_str_equal(own, texts->pdata[0]);
    }
    if (!differ)
        g_ptr_array_set_size(texts, 1);
    return g_steal_pointer(&texts);
}

static gboolean run_list(const Run *run, const char *text, Image **first, GError **error)
{
    g_autoptr(GPtrArray) texts = expand_texts(run, text, *first, error);
    if (!texts)
        return FALSE;
    if (texts->len == 1 && gpubox_settings_share_chain(texts->pdata[0], *first))
        return run_job(run, texts->pdata[0], first, error);

    g_autoptr(GpuboxChain) chain = gpubox_settings_read_chain(texts->pdata[0], *first, error);
    if (!chain)
        return FALSE;
    if (gpubox_list_is_joined(chain)) {
        if (texts->len == 1)
            return run_job(run, texts->pdata[0], first, error);
        g_set_error_literal(
            error, GPUBOX_ERROR, GPUBOX_ERROR_IMAGE,
            _("this chain takes the images together, but a percent escape in it differs "
              "between them; write the number itself"));
        return FALSE;
    }
    Image *results = run_apart(run, texts, *first, error);
    if (!results)
        return FALSE;
    DestroyImageList(*first);
    *first = results;
    return TRUE;
}

/* If the images must change before they are filtered, `copy` receives a copy in which they have. */
static gboolean prepare(Image *first, const GpuboxScope *scope, Image **copy, GError **error)
{
    if (!gpubox_numbers_check(first, error) ||
        !gpubox_animation_coalesce(first, scope, copy, error))
        return FALSE;
    if (!gpubox_numbers_need_sorting(first))
        return TRUE;
    g_autoptr(ExceptionInfo) exception = AcquireExceptionInfo();
    if (!*copy)
        *copy = CloneImageList(first, exception);
    return *copy ? gpubox_numbers_sort(*copy, error)
                 : gpubox_host_fail(_("cannot make room for the result"), exception, error);
}

gboolean gpubox_run_chain_in_scope(const char *text, const GpuboxScope *scope, Image **images,
                                   gssize runs_left, char **warning, GError **error)
{
    Image *first = GetFirstImageInList(*images);
    size_t after = GetImageListLength(first) - 1 - (size_t)GetImageIndexInList(*images);
    g_autoptr(GString) warnings = g_string_new(NULL);
    const Run run = {scope, runs_left, warnings};
    g_autoptr(Image) copy = NULL;
    if (!prepare(first, scope, &copy, error) || !run_list(&run, text, copy ? &copy : &first, error))
        return FALSE;
    if (copy) {
        DestroyImageList(first);
        first = g_steal_pointer(&copy);
    }

    /* The caller's place in the list moves on if it was at a reference. */
    for (*images = GetLastImageInList(first); after > 0 && (*images)->previous; after--)
        *images = (*images)->previous;
    *warning = warnings->len > 0 ? g_strdup(warnings->str) : NULL;
    return TRUE;
}

gboolean gpubox_run_chain(const char *text, Image **images, gssize runs_left, char **warning,
                          GError **error)
{
    static const GpuboxScope scope = {.expands_escapes = TRUE};
    return gpubox_run_chain_in_scope(text, &scope, images, runs_left, warning, error);
}
