#include "run/settings.h"

#include <math.h>
#include <string.h>

#include "base/pool.h"
#include "base/text.h"
#include "cpu/backend.h"
#include "cpu/isa.h"

enum { KEY_BACKEND, KEY_DEVICE, KEY_THREADS, KEY_MEMORY, KEY_COUNT };

static const char *const keys[] = {"backend", "device", "threads", "memory", NULL};
static const char *const variables[] = {"GPUBOX_BACKEND", "GPUBOX_DEVICE", "GPUBOX_THREADS",
                                        "GPUBOX_MEMORY"};
static const char *const backends[] = {"auto", "cpu", "cuda", NULL};
static const char *const preferences[] = {"nothing", "cuda", "hand-over", NULL};

struct GpuboxSettings {
    int64_t values[KEY_COUNT];
    gboolean given[KEY_COUNT];
    int thread_limit;
};

GpuboxSettings *gpubox_settings_new(void)
{
    return g_new0(GpuboxSettings, 1);
}

void gpubox_settings_free(GpuboxSettings *settings)
{
    g_free(settings);
}

/* The index of `word`; or -1, with a hint for the message. */
static int find_word(const char *const *words, const char *word, char **hint)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (int i = 0; words[i]; i++) {
        if (gpubox_name_equal(word, words[i]))
            return i;
        g_ptr_array_add(names, (void *)words[i]);
    }
    /* By its letters, the nearest would be the opposite. */
    *hint = gpubox_text_suggest(gpubox_name_equal(word, "gpu") ? "cuda" : word, names);
    return -1;
}

static gboolean parse_word(const char *name, const char *const *words, const char *text,
                           int64_t *value, GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(text);
    g_autofree char *hint = NULL;
    *value = find_word(words, text, &hint);
    return *value >= 0 ||
           gpubox_fail(error, GPUBOX_ERROR_SETTING, _("%s cannot be '%s'; %s"), name, typed, hint);
}

static gboolean parse_count(const char *name, int max, const char *text, int64_t *value,
                            GError **error)
{
    g_autofree char *typed = gpubox_text_excerpt(text);
    return g_ascii_string_to_signed(text, 10, 0, max, value, NULL) ||
           gpubox_fail(error, GPUBOX_ERROR_SETTING,
                       _("%s must be a whole number from 0 to %d, not '%s'"), name, max, typed);
}

static gboolean parse_size(const char *name, const char *text, int64_t *value, GError **error)
{
    static const char prefixes[] = "kmgt";
    double bytes = 0;
    const char *rest = gpubox_number_scan(text, &bytes);
    const char *prefix = rest && *rest ? strchr(prefixes, g_ascii_tolower(*rest)) : NULL;
    if (prefix) {
        bytes = ldexp(bytes, 10 * (int)(prefix - prefixes + 1));
        rest += g_ascii_strcasecmp(rest + 1, "ib") == 0 ? 2 : 1;
    }
    if (rest && (!*rest || g_ascii_strcasecmp(rest, "b") == 0) && bytes >= 0 && bytes < 0x1p62) {
        *value = (int64_t)ceil(bytes);
        return TRUE;
    }
    g_autofree char *typed = gpubox_text_excerpt(text);
    return gpubox_fail(error, GPUBOX_ERROR_SETTING,
                       _("%s must be a size such as 512M or 2G, not '%s'"), name, typed);
}

/* `name` is what the user called the key, for messages. */
static gboolean parse_value(int key, const char *name, const char *raw, int64_t *value,
                            GError **error)
{
    g_autofree char *text = g_strstrip(g_strdup(raw ? raw : ""));
    switch (key) {
    case KEY_BACKEND:
        return parse_word(name, backends, text, value, error);
    case KEY_DEVICE:
        return parse_count(name, GPUBOX_MAX_DEVICES - 1, text, value, error);
    case KEY_THREADS:
        return parse_count(name, GPUBOX_MAX_THREADS, text, value, error);
    default:
        return parse_size(name, text, value, error);
    }
}

gboolean gpubox_settings_set(GpuboxSettings *settings, const char *key, const char *value,
                             GError **error)
{
    g_return_val_if_fail(settings && key && value, FALSE);
    g_autofree char *hint = NULL;
    const int index = find_word(keys, key, &hint);
    if (index < 0) {
        g_autofree char *typed = gpubox_text_excerpt(key);
        return gpubox_fail(error, GPUBOX_ERROR_SETTING, _("unknown setting '%s'; %s"), typed, hint);
    }
    int64_t parsed = 0;
    if (!parse_value(index, keys[index], value, &parsed, error))
        return FALSE;
    settings->values[index] = parsed;
    settings->given[index] = TRUE;
    return TRUE;
}

void gpubox_settings_limit_threads(GpuboxSettings *settings, int threads)
{
    g_return_if_fail(settings);
    settings->thread_limit = threads;
}

gboolean gpubox_settings_resolve(const GpuboxSettings *settings, GpuboxConfig *config,
                                 GError **error)
{
    GpuboxSettings all = settings ? *settings : (GpuboxSettings){0};
    for (int key = 0; key < KEY_COUNT; key++) {
        const char *text = g_getenv(variables[key]);
        if (!all.given[key] && text && *text &&
            !parse_value(key, variables[key], text, &all.values[key], error))
            return FALSE;
    }

    int64_t isa = gpubox_isa_best();
    const char *cap = g_getenv("GPUBOX_ISA");
    if (cap && *cap && !parse_word("GPUBOX_ISA", gpubox_isa_keys, cap, &isa, error))
        return FALSE;

    int64_t preference = GPUBOX_PREFER_NOTHING;
    const char *wish = g_getenv("GPUBOX_AUTO_PREFERS");
    if (wish && *wish && !parse_word("GPUBOX_AUTO_PREFERS", preferences, wish, &preference, error))
        return FALSE;

    const int cores = gpubox_pool_cores();
    const int threads = all.thread_limit > 0 ? MIN(cores, all.thread_limit) : cores;
    *config = (GpuboxConfig){
        .backend = (GpuboxBackendChoice)all.values[KEY_BACKEND],
        .device = (int)all.values[KEY_DEVICE],
        .threads = all.values[KEY_THREADS] ? (int)all.values[KEY_THREADS] : threads,
        .memory = (size_t)MIN((uint64_t)all.values[KEY_MEMORY], SIZE_MAX),
        .isa = MIN((int)isa, gpubox_isa_best()),
        .preference = (GpuboxPreference)preference,
    };
    return TRUE;
}

char *gpubox_describe_cpu(void)
{
    GpuboxConfig config = {.isa = gpubox_isa_best(), .threads = gpubox_pool_cores()};
    /* Bad settings are a job's to report; they leave the defaults here. */
    (void)gpubox_settings_resolve(NULL, &config, NULL);
    return gpubox_cpu_describe(config.isa, config.threads);
}
