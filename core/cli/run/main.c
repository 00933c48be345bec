/* The program behind `gpubox run`. Each worker takes one file after another, all the way from
 * decoding to its new name, and they share one GPU. */
#include "files.h"
#include "formats.h"
#include "magick-module/host.h"
#include "magick-module/png/writer.h"
#include "progress.h"
#include "results.h"
#include "usage.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <malloc.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    REDRAW_MICROSECONDS = 100000,
    /* One file may be too large for what is left of a disk or a GPU. So many in a row are not. */
    MOST_MISHAPS = 16,
};

typedef struct {
    GpuboxBatch batch;
    int results; /* a descriptor, or -1 */
    GMutex lock; /* for the rest */
    GCond idle;
    int working, mishaps;
    gboolean broken;
    GpuboxProgress progress;
} Run;

/* ---- Stopping ---- */

static atomic_bool stopping;
static atomic_int caught_signal;

static void stop(int number)
{
    caught_signal = number;
    stopping = TRUE;
}

/* A second Ctrl-C ends the process at once. Writes that fail are to give errors, and not end it. */
static void catch_signals(void)
{
    struct sigaction action = {.sa_handler = stop, .sa_flags = SA_RESTART | SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* nohup has set it to be ignored. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
}

/* ---- The workers ---- */

static gboolean is_mishap(const GError *error)
{
    return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOSPC) ||
           g_error_matches(error, GPUBOX_ERROR, GPUBOX_ERROR_DEVICE);
}

static void record(Run *run, const GpuboxWorkItem *item, const GpuboxOutcome *outcome)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    gpubox_progress_add(&run->progress, item, outcome);
    if (outcome->status == GPUBOX_STATUS_FILTERED)
        run->mishaps = 0;
    else if (is_mishap(outcome->error) && ++run->mishaps == MOST_MISHAPS)
        stopping = TRUE;

    if (run->results < 0 || run->broken)
        return;
    g_autoptr(GString) lines = gpubox_results_format(item, outcome);
    if (!gpubox_files_write(run->results, lines->str, lines->len)) {
        g_autoptr(GError) error = NULL;
        gpubox_files_fail_to_write(&error, run->batch.worklist->options->results);
        gpubox_progress_say(&run->progress, "%s", error->message);
        run->broken = TRUE;
        stopping = TRUE;
    }
}

static void *work(void *data)
{
    Run *run = data;
    const GArray *items = run->batch.worklist->items;
    for (size_t index; !stopping && (index = run->batch.taken++) < items->len;) {
        const GpuboxWorkItem *item = &g_array_index(items, GpuboxWorkItem, index);
        g_autoptr(GpuboxOutcome) outcome = gpubox_convert(&run->batch, item);
        run->batch.finished++;
        record(run, item, outcome);
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&run->lock);
    run->working--;
    g_cond_signal(&run->idle);
    return NULL;
}

static gboolean run_workers(Run *run, GError **error)
{
    /* Fewer threads than wanted only make the work slower. */
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    g_mutex_lock(&run->lock);
    for (; run->working < run->batch.workers; run->working++) {
        GThread *thread = g_thread_try_new("file", work, run, run->working ? NULL : error);
        if (!thread)
            break;
        g_ptr_array_add(threads, thread);
    }
    while (run->working > 0) {
        gpubox_progress_draw(&run->progress);
        g_cond_wait_until(&run->idle, &run->lock, g_get_monotonic_time() + REDRAW_MICROSECONDS);
    }
    g_mutex_unlock(&run->lock);
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    return threads->len > 0;
}

/* ---- Setting up ---- */

/* The option or else the variable; or NULL. */
static const char *get_setting(const char *option, const char *variable)
{
    return option ? option : g_getenv(variable);
}

static int count_cores(const GpuboxOptions *options)
{
    const char *setting = get_setting(options->threads, "GPUBOX_THREADS");
    int wanted = setting ? (int)g_ascii_strtoll(setting, NULL, 10) : 0;
    if (wanted > 0)
        return wanted;
    cpu_set_t set;
    return sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set)
                                                       : (int)g_get_num_processors();
}

/* Otherwise each worker would start a thread for each core, and those spin while they wait. */
static void share_magick_threads(int cores, int workers)
{
    MagickSizeType share = (MagickSizeType)MAX(cores / workers, 1);
    SetMagickResourceLimit(ThreadResource, MIN(GetMagickResourceLimit(ThreadResource), share));
}

/* Makes the output folder, and opens the results, which may lie in it. */
static gboolean open_destination(const GpuboxWorklist *worklist, int *results, GError **error)
{
    const GpuboxOptions *options = worklist->options;
    gboolean has_file = options->results && !g_str_equal(options->results, "-");
    if (has_file && !gpubox_worklist_check_extra(worklist, options->results, error))
        return FALSE;
    if (has_file && g_file_test(options->results, G_FILE_TEST_IS_REGULAR) &&
        gpubox_format_is_picture(options->results))
        return gpubox_options_refuse(error, _("%s is a picture, and would be replaced"),
                                     options->results);
    if (options->output && g_mkdir_with_parents(options->output, ACCESSPERMS) != 0)
        return gpubox_files_fail_to_write(error, options->output);
    if (!has_file) {
        *results = options->results ? STDOUT_FILENO : -1;
        return TRUE;
    }
    *results =
        open(options->results, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_CLOEXEC, DEFFILEMODE);
    return *results >= 0 || gpubox_files_fail_to_write(error, options->results);
}

static void advise(const Run *run)
{
    const GpuboxBatch *batch = &run->batch;
    if (batch->budget.set_by_magick && batch->fewest_fitting <= batch->workers / 2 &&
        !batch->worklist->options->quiet)
        gpubox_progress_say(&run->progress,
                            _("ImageMagick's limits let some files run only %d at a time; for more "
                              "speed, raise memory in the file that `identify -list policy` names"),
                            batch->fewest_fitting);
}

/* Returns FALSE without an error if the failures have been printed. */
static gboolean run_all(const GpuboxOptions *options, GError **error)
{
    int cores = count_cores(options);
    g_autoptr(GpuboxWorklist) worklist =
        gpubox_usage_check(options, error) ? gpubox_worklist_new(options, error) : NULL;
    Run run = {.batch = {.worklist = worklist, .cores = cores, .stopping = &stopping}};
    if (!worklist || !open_destination(worklist, &run.results, error))
        return FALSE;
    run.batch.workers = CLAMP((int)worklist->items->len, 1, options->jobs ? options->jobs : cores);
    run.batch.fewest_fitting = run.batch.workers;
    run.batch.unfiltered = worklist->items->len;
    share_magick_threads(cores, run.batch.workers);
    run.progress = gpubox_progress_start(worklist);
    gpubox_budget_init(&run.batch.budget, get_setting(options->memory, "GPUBOX_MEMORY"));
    g_mutex_init(&run.lock);
    g_cond_init(&run.idle);

    catch_signals();
    gboolean ran = run_workers(&run, error);
    advise(&run);
    gpubox_progress_finish(&run.progress);

    g_cond_clear(&run.idle);
    g_mutex_clear(&run.lock);
    gpubox_budget_clear(&run.batch.budget);
    if (ran && run.results >= 0 && close(run.results) != 0)
        return gpubox_files_fail_to_write(error, options->results);
    return ran && !stopping && run.progress.failed == 0;
}

int main(G_GNUC_UNUSED int argc, char **argv)
{
    /* Only the language: numbers keep the decimal point that a chain needs. */
    (void)setlocale(LC_MESSAGES, "");
#ifdef M_MMAP_THRESHOLD
    /* Otherwise each thread keeps the memory of its largest picture, beyond any budget. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif

    g_autoptr(GError) error = NULL;
    g_autoptr(GpuboxOptions) options = gpubox_options_parse(argv + 1, &error);
    gboolean succeeded = FALSE;
    if (options && options->help) {
        gpubox_options_print_help();
        return EXIT_SUCCESS;
    }
    if (options) {
        MagickCoreGenesis(argv[0], MagickFalse);
        gpubox_png_install();
        succeeded = run_all(options, &error);
        MagickCoreTerminus();
    }
    if (error)
        fprintf(stderr, "gpubox: %s\n", error->message);
    /* A shell's loop stops only if its command has died of the signal. */
    if (caught_signal)
        (void)raise(caught_signal);
    if (succeeded)
        return EXIT_SUCCESS;
    return error && error->domain == G_OPTION_ERROR ? GPUBOX_EXIT_USAGE : EXIT_FAILURE;
}
