/* ImageMagick's options in a chain. The table that translates them names filters, so it lies beside
 * the registry. */
#pragma once

#include "chain/words.h"

/* A dash or a plus sign, and then a letter. */
gboolean gpubox_option_is_named(const char *word);

/* Reads an option and its arguments, and returns the same in our own words. A setting gives an
 * empty text, and goes into `settings`: see gpubox_chain_parse_with(). */
char *gpubox_option_translate(GpuboxWords *words, GHashTable *settings, GError **error);

/* What `settings` give a parameter of one of our own filters, or NULL. */
const char *gpubox_option_get_default(GHashTable *settings, const GpuboxFilter *filter,
                                      const GpuboxParam *param);

/* The option that the name of a filter, ours or not, stands for if ImageMagick's `argument` follows
 * it: "-blur 0x3" for "blur" and "0x3". NULL if there is none. `next` is the word after that. */
char *gpubox_option_suggest(const char *name, const char *argument, const char *next);

/* The options' names, with spaces between them. */
char *gpubox_option_list(void);
