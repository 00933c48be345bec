/* What analyses keep from one region's run for the next. */
#include <string.h>

#include "plan/analysis.h"

struct GpuboxMemo {
    GHashTable *results; /* by key_of() */
};

GpuboxMemo *gpubox_memo_new(void)
{
    GpuboxMemo *memo = g_new(GpuboxMemo, 1);
    memo->results = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return memo;
}

void gpubox_memo_free(GpuboxMemo *memo)
{
    if (memo)
        g_hash_table_unref(memo->results);
    g_free(memo);
}

/* With the size in it, even a memo of another chain cannot lead a copy astray. */
static char *key_of(const GpuboxAnalysis *analysis, size_t bytes)
{
    return g_strdup_printf("%zu %zu %zu", analysis->picture, analysis->turn, bytes);
}

gboolean gpubox_analysis_recall(const GpuboxAnalysis *analysis, void *result, size_t bytes)
{
    g_autofree char *key = key_of(analysis, bytes);
    const void *kept = analysis->memo ? g_hash_table_lookup(analysis->memo->results, key) : NULL;
    if (kept)
        memcpy(result, kept, bytes);
    return kept != NULL;
}

void gpubox_analysis_remember(const GpuboxAnalysis *analysis, const void *result, size_t bytes)
{
    /* Without the memory, the next run measures again. */
    void *copy = analysis->memo ? g_try_malloc(bytes) : NULL;
    if (copy)
        g_hash_table_insert(analysis->memo->results, key_of(analysis, bytes),
                            memcpy(copy, result, bytes));
}
