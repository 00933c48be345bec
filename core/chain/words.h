/* Reads a chain's words from text as it is typed or pasted. Only the parser knows whether a name, a
 * number or a user's own text comes next, so it asks for one word at a time. To look ahead, read
 * from a copy of the struct. */
#pragma once

#include "base/base.h"

typedef struct {
    const char *text; /* valid UTF-8 */
    int length, position;
} GpuboxWords;

/* Starts at the first word, or after it if that is `gpubox`. */
GpuboxWords gpubox_words_begin(const char *text);

/* The next name or number, with typographic characters made plain; empty at the end of the text.
 * A parameter's name keeps its `=`, and its value is the word after it. */
char *gpubox_words_read(GpuboxWords *words);

/* The next word exactly as it was typed, but for the quotation marks round it. */
char *gpubox_words_read_text(GpuboxWords *words, GError **error);

/* What gpubox_words_read_text() reads back as `text`. */
char *gpubox_words_quote(const char *text);
