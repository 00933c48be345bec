#include "progress.h"

#include "magick-module/host.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { USUAL_COLUMNS = 80, LONGEST_BAR = 40 };

GpuboxProgress gpubox_progress_start(const GpuboxWorklist *worklist)
{
    return (GpuboxProgress){
        .worklist = worklist,
        .start = g_get_monotonic_time(),
        .has_bar = !worklist->options->quiet && isatty(STDERR_FILENO) &&
                   g_strcmp0(g_getenv("TERM"), "dumb") != 0,
    };
}

static double get_seconds(const GpuboxProgress *progress)
{
    return (double)(g_get_monotonic_time() - progress->start) / G_USEC_PER_SEC;
}

static size_t count_left(const GpuboxProgress *progress)
{
    return progress->worklist->items->len - progress->filtered - progress->kept - progress->failed;
}

void gpubox_progress_say(const GpuboxProgress *progress, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *line = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    /* A file's name must not start a line of its own, or give orders to the terminal. */
    for (char *letter = line; *letter; letter++) {
        if (g_ascii_iscntrl(*letter))
            *letter = '?';
    }
    g_autofree char *valid = g_utf8_make_valid(line, -1);
    fprintf(stderr, "%sgpubox: %s\n", progress->has_bar ? ERASE_LINE : "", valid);
}

void gpubox_progress_add(GpuboxProgress *progress, const GpuboxWorkItem *item,
                         const GpuboxOutcome *outcome)
{
    progress->kept += outcome->status == GPUBOX_STATUS_KEPT;
    if (outcome->status == GPUBOX_STATUS_FAILED) {
        progress->failed++;
        gpubox_progress_say(progress, "%s: %s", item->input, outcome->error->message);
    } else if (outcome->status == GPUBOX_STATUS_FILTERED) {
        progress->filtered++;
        progress->on_gpu += g_strcmp0(outcome->backend, "cuda") == 0;
        g_auto(GStrv) warnings = g_strsplit(outcome->warnings->str, "\n", -1);
        for (char **line = warnings; *line && !progress->worklist->options->quiet; line++) {
            if (**line)
                gpubox_progress_say(progress, _("%s: warning: %s"), item->input, *line);
        }
    }
}

void gpubox_progress_draw(const GpuboxProgress *progress)
{
    size_t total = progress->worklist->items->len, left = count_left(progress);
    if (!progress->has_bar || total == 0)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%zu/%zu", total - left, total);
    /* Files that are kept take no time, and so say nothing about the rest. */
    if (progress->filtered > 0) {
        long seconds = (long)(get_seconds(progress) * (double)left / (double)progress->filtered);
        g_string_append_printf(text, _(", %ld:%02ld left"), seconds / 60, seconds % 60);
    }

    /* A line that wraps cannot be erased. */
    struct winsize window = {0};
    (void)ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    int room = (window.ws_col ? window.ws_col : USUAL_COLUMNS) - (int)text->len - (int)sizeof "[] ";
    if (room < 0)
        return;
    int length = MIN(room, LONGEST_BAR);
    g_autofree char *done = g_strnfill((size_t)length * (total - left) / total, '#');
    fprintf(stderr, ERASE_LINE "[%-*s] %s", length, done, text->str);
}

void gpubox_progress_finish(const GpuboxProgress *progress)
{
    if (progress->worklist->options->quiet)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, _("%zu filtered in %.1f s"), progress->filtered, get_seconds(progress));
    if (progress->on_gpu > 0)
        g_string_append_printf(text, _(" (%zu on the GPU)"), progress->on_gpu);
    if (progress->kept > 0)
        g_string_append_printf(text, _(", %zu done earlier"), progress->kept);
    if (progress->failed > 0)
        g_string_append_printf(text, _(", %zu failed"), progress->failed);
    if (progress->worklist->skipped > 0)
        g_string_append_printf(text, _(", %zu skipped as no picture"), progress->worklist->skipped);
    if (progress->worklist->paired > 0)
        g_string_append_printf(text, _(", %zu skipped as the RAW of a JPEG"),
                               progress->worklist->paired);
    if (count_left(progress) > 0)
        g_string_append_printf(text, _(", %zu left for --resume"), count_left(progress));
    gpubox_progress_say(progress, "%s", text->str);
}
