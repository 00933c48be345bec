/* A progress callback that checks what it is told, counts its calls, and cancels at one of them. */
#pragma once

#include <glib.h>

typedef struct {
    int calls, cancel_at; /* from 1; 0 is never */
    double fraction;
} Progress;

static inline gboolean progress_count(void *data, double fraction)
{
    Progress *progress = data;
    g_assert_true(fraction >= progress->fraction && fraction <= 1);
    progress->fraction = fraction;
    return ++progress->calls != progress->cancel_at;
}
