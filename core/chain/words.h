/* A chain's words, out of text as it is typed or pasted. */
#pragma once

#include "base/base.h"

/* The words, with typographic characters made plain and without a leading `gpubox`; or NULL. */
GPtrArray *gpubox_words_split(const char *text, GError **error);
