/* A rival holds a shared lock on one byte of a file, at the offset of its process ID. Shared locks
 * never block each other and need no right to write, and the kernel drops them with the process. */
#include "cuda/rivals.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <stdint.h>
#include <unistd.h>

/* Any file would do that everyone can read, nobody writes, and no other machine shares. */
#ifndef GPUBOX_RIVALS_FILE
#define GPUBOX_RIVALS_FILE "/proc/version"
#endif

enum { MAX_RIVALS = 256 };

/* The process ID above the descriptor. A forked child has no lock, and may have given the number to
 * a file of its own, so it leaves that alone. */
static _Atomic uint64_t held;

static int own_file(uint64_t holding)
{
    return holding >> 32 == (uint64_t)getpid() ? (int)(uint32_t)holding : -1;
}

static int open_file(void)
{
    return open(GPUBOX_RIVALS_FILE, O_RDONLY | O_CLOEXEC);
}

/* Closing the file anywhere in the process drops the lock. If the host or a race does that, the
 * others merely count one too few. */
static void hold(int file)
{
    const int earlier = own_file(atomic_exchange(&held, (uint64_t)getpid() << 32 | (uint32_t)file));
    if (earlier >= 0)
        close(earlier);
}

void gpubox_rivals_join(void)
{
    const int file = own_file(held) < 0 ? open_file() : -1;
    if (file < 0)
        return;
    hold(file);
    fcntl(file, F_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = getpid(), .l_len = 1});
}

void gpubox_rivals_leave(void)
{
    hold(-1);
}

/* Adds others' locks from `start` up to `end`. The kernel names any one of them, not the first. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than MAX_RIVALS */
static void count_locks(int file, off_t start, off_t end, int *count)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = start, .l_len = end - start};
    if (start >= end || *count == MAX_RIVALS || fcntl(file, F_GETLK, &lock) != 0 ||
        lock.l_type == F_UNLCK || lock.l_len != 1)
        return;
    ++*count;
    count_locks(file, start, lock.l_start, count);
    count_locks(file, lock.l_start + 1, end, count);
}

int gpubox_rivals_count(void)
{
    const int ours = own_file(held), file = ours >= 0 ? ours : open_file();
    int count = 0;
    if (file >= 0)
        count_locks(file, 0, INT32_MAX, &count);
    if (file != ours)
        close(file);
    return count;
}
