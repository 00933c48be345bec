/* Made-up pictures, and runs on them, for `gpubox check`. */
#pragma once

#include <gpubox/gpubox.h>

/* Odd sides span several blocks of every kernel and end inside one. A case has a pair of pictures,
 * or enough slices for a pair of volumes. */
enum { WIDTH = 301, HEIGHT = 139, PAIR = 2, SLICES = 6 };

typedef struct {
    GpuboxImage images[SLICES];
    size_t count;
} GpuboxTrialPictures;

static inline void gpubox_trial_clear(GpuboxTrialPictures *pictures)
{
    for (int i = 0; i < SLICES; i++)
        g_free(pictures->images[i].pixels);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GpuboxTrialPictures, gpubox_trial_clear)

size_t gpubox_trial_count_bytes(const GpuboxFormat *format);
/* The same scene at any size, moved by `shift`. */
void *gpubox_trial_paint(const GpuboxFormat *format, int shift);
/* Allocates the outputs. Returns the job that ran, or NULL. */
GpuboxJob *gpubox_trial_run(const GpuboxChain *chain, const char *backend,
                            const GpuboxTrialPictures *inputs, GpuboxTrialPictures *outputs,
                            GError **error);

/* Prints a line with the filter's time on each back end, unless it refuses the pictures. */
gboolean gpubox_trial_print_times(const GpuboxFilter *filter, GError **error);
