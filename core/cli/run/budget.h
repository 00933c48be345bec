/* Bounds the pixels in flight. ImageMagick's limits are for the whole process, so the files that
 * are open at once must fit them together. */
#ifndef GPUBOX_RUN_BUDGET_H
#define GPUBOX_RUN_BUDGET_H

#include <glib.h>

typedef struct {
    guint64 size;
    gboolean set_by_magick; /* and not by the machine or the user */
    guint64 spent;
    guint64 next_ticket, serving;
    GMutex lock;
    GCond changed;
} GpuboxBudget;

/* `setting` is the run setting `memory`, which is valid, or NULL. */
void gpubox_budget_init(GpuboxBudget *budget, const char *setting);
void gpubox_budget_clear(GpuboxBudget *budget);

/* Waits its turn, so that small files do not starve a large one. More than the whole budget is
 * granted when nothing else is in flight. */
void gpubox_budget_take(GpuboxBudget *budget, guint64 bytes);
void gpubox_budget_give_back(GpuboxBudget *budget, guint64 bytes);

#endif
