#include "results.h"

#include "publish.h"

/* A byte that is no UTF-8 becomes a lone surrogate, from which Python's os.fsencode() gets it back.
 */
static void append_string(GString *line, const char *text)
{
    const gunichar surrogates = 0xdc00;
    g_string_append_c(line, '"');
    while (*text) {
        gunichar letter = g_utf8_get_char_validated(text, -1);
        gboolean valid = g_unichar_validate(letter);
        if (!valid || letter < ' ')
            g_string_append_printf(line, "\\u%04x", valid ? letter : surrogates + (guchar)*text);
        else if (letter == '"' || letter == '\\')
            g_string_append_printf(line, "\\%c", *text);
        else
            g_string_append_unichar(line, letter);
        text = valid ? g_utf8_next_char(text) : text + 1;
    }
    g_string_append_c(line, '"');
}

static void append_field(GString *line, const char *name, const char *text)
{
    g_string_append_printf(line, ", \"%s\": ", name);
    append_string(line, text);
}

static void begin_line(GString *line, const GpuboxWorkItem *item, const char *status)
{
    g_string_append(line, "{\"input\": ");
    append_string(line, item->input);
    append_field(line, "status", status);
}

/* A result is JSON, unless the chain asks for another format. */
static void append_result(GString *line, const char *result)
{
    if (*result == '{' || *result == '[') {
        g_autofree char *joined = g_strchomp(g_strdelimit(g_strdup(result), "\n", ' '));
        g_string_append_printf(line, ", \"result\": %s", joined);
    } else if (*result) {
        append_field(line, "result", result);
    }
}

GString *gpubox_results_format(const GpuboxWorkItem *item, const GpuboxOutcome *outcome)
{
    GString *lines = g_string_new(NULL);
    if (outcome->status == GPUBOX_STATUS_STOPPED)
        return lines;
    if (outcome->status == GPUBOX_STATUS_FAILED) {
        begin_line(lines, item, "failed");
        append_field(lines, "error", outcome->error->message);
        return g_string_append(lines, "}\n");
    }

    size_t page = 0;
    for (guint i = 0; i < outcome->outputs->len; i++) {
        const GpuboxOutput *output = &g_array_index(outcome->outputs, GpuboxOutput, i);
        for (char **result = output->results; *result; result++) {
            begin_line(lines, item, outcome->status == GPUBOX_STATUS_KEPT ? "kept" : "filtered");
            append_field(lines, "output", output->path);
            g_string_append_printf(lines, ", \"page\": %zu", page++);
            if (outcome->backend)
                append_field(lines, "backend", outcome->backend);
            append_result(lines, *result);
            g_string_append(lines, "}\n");
        }
    }
    return lines;
}
