#include "budget.h"

#include "magick-module/host.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

static guint64 parse_size(const char *text)
{
    static const char prefixes[] = "kmgt";
    char *rest = NULL;
    double number = g_ascii_strtod(text, &rest);
    const char *prefix = *rest ? strchr(prefixes, g_ascii_tolower(*rest)) : NULL;
    return (guint64)ldexp(number, prefix ? 10 * (int)(prefix - prefixes + 1) : 0);
}

/* Past its memory limit, ImageMagick maps temporary files, which is nearly as fast. Past that, it
 * reads and writes them row by row. Twice the memory is its own default for the maps. */
static guint64 find_magick_room(void)
{
    guint64 memory = MIN(GetMagickResourceLimit(MemoryResource), G_MAXUINT64 / 4);
    guint64 mapped = MIN(GetMagickResourceLimit(MapResource), GetMagickResourceLimit(DiskResource));
    return memory + MIN(mapped, 2 * memory);
}

void gpubox_budget_init(GpuboxBudget *budget, const char *setting)
{
    guint64 wanted = setting ? parse_size(setting) : 0;
    if (wanted == 0)
        wanted = (guint64)sysconf(_SC_PHYS_PAGES) * (guint64)sysconf(_SC_PAGESIZE) / 2;
    guint64 room = find_magick_room();
    *budget = (GpuboxBudget){.size = MAX(MIN(wanted, room), 1), .set_by_magick = room < wanted};
    g_mutex_init(&budget->lock);
    g_cond_init(&budget->changed);
}

void gpubox_budget_clear(GpuboxBudget *budget)
{
    g_mutex_clear(&budget->lock);
    g_cond_clear(&budget->changed);
}

void gpubox_budget_take(GpuboxBudget *budget, guint64 bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    guint64 ticket = budget->next_ticket++;
    while (ticket != budget->serving || (budget->spent > 0 && budget->spent + bytes > budget->size))
        g_cond_wait(&budget->changed, &budget->lock);
    budget->spent += bytes;
    budget->serving++;
    g_cond_broadcast(&budget->changed);
}

void gpubox_budget_give_back(GpuboxBudget *budget, guint64 bytes)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&budget->lock);
    budget->spent -= bytes;
    g_cond_broadcast(&budget->changed);
}
