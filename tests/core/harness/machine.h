/* Start-up of a test program, and the GPU or stand-in that it finds. */
#pragma once

#include "counters.h"

#include <glib.h>

/* Replaces g_test_init(). Hides the user's own gpubox settings, and adds a test that says whether
 * CUDA takes part. */
void machine_init(int *argc, char ***argv);
void machine_hide_settings(void);

gboolean machine_has_cuda(void);
/* "cpu", then "cuda" if there is one, then NULL. */
const char *const *machine_get_backends(void);
#define FOR_EACH_BACKEND(name)                                                                     \
    for (const char *const *rest_ = machine_get_backends(), *(name); ((name) = *rest_); rest_++)

/* Each marks the test as skipped when it returns FALSE. */
gboolean machine_require_cuda(void);
gboolean machine_require_standin(void);

/* All zero unless the driver is the stand-in. */
StandinCounters machine_get_counters(void);
