/* Messages for words that a chain cannot take. Each names the cause and what to type instead, sets
 * the error, and returns FALSE. */
#pragma once

#include "base/base.h"
#include "chain/words.h"

/* `text` is no plain number, as `param` needs. */
gboolean gpubox_explain_number(const GpuboxFilter *filter, const GpuboxParam *param,
                               const char *text, GError **error);

/* `key` is none of the filter's parameters. `named` is FALSE where the chain has named no filter.
 */
gboolean gpubox_explain_key(const GpuboxFilter *filter, gboolean named, const char *key,
                            const char *value, GError **error);

/* `word` names no filter. `before` is the filter before it, or NULL; `next` is the word after it.
 */
gboolean gpubox_explain_word(const GpuboxFilter *before, const char *word, GpuboxWords rest,
                             GError **error);
