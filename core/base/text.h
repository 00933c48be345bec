/* Words and numbers as users type them, whatever the locale. */
#pragma once

#include "base/base.h"

/* Ignores letter case, and takes `_` for `-`. */
gboolean gpubox_name_equal(const char *typed, const char *name);

/* Reads a plain decimal number from the start of `text`, and returns what follows it, or NULL.
 * Unlike strtod() it takes no hexadecimal, which would misread ImageMagick's `0x10`. */
const char *gpubox_number_scan(const char *text, double *value);

/* The shortest text that reads back as `value`. */
char *gpubox_number_format(double value);

/* `typed` made safe to quote in a message: short, printable UTF-8. */
char *gpubox_text_excerpt(const char *typed);

/* Ends a message about an unknown word: "did you mean ...?", or else the list of `names`. */
char *gpubox_text_suggest(const char *typed, const GPtrArray *names);
