/* GThreadPool is not used, as its threads are shared with the host and it hangs after a fork. */
#include "base/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct Batch {
    struct Batch *next;
    GpuboxPoolFunc func;
    void *data;
    size_t scratch;
    int64_t count;
    gboolean spin;
    atomic_int_fast64_t taken;
    /* Under the pool's lock. */
    int wanted, joined, working;
    GError *error;
} Batch;

/* Something that threads wait for. It is counted under the pool's lock. */
typedef struct {
    pthread_cond_t sleepers;
    atomic_uint count;
} Event;

static struct {
    pthread_mutex_t lock;
    Event posted, left;
    Batch *batches;
    int threads;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted.sleepers = PTHREAD_COND_INITIALIZER,
          .left.sleepers = PTHREAD_COND_INITIALIZER};

static const double SPIN_SECONDS = 1.5e-3;

/* Spinning threads all come for the lock at once, and none holds it long enough for a sleep. */
static void lock_pool(gboolean spin)
{
    enum { TRIES = 100 };
    for (int i = 0; spin && i < TRIES; i++) {
        if (pthread_mutex_trylock(&pool.lock) == 0)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pool.lock);
}

/* Like pthread_cond_wait() with the pool's lock, but it may spin before it sleeps. */
static void await(Event *event, gboolean spin)
{
    const unsigned count = atomic_load(&event->count);
    if (spin) {
        pthread_mutex_unlock(&pool.lock);
        const double end = gpubox_now() + SPIN_SECONDS;
        while (atomic_load(&event->count) == count && gpubox_now() < end)
            sched_yield();
        lock_pool(TRUE);
    }
    if (atomic_load(&event->count) == count)
        pthread_cond_wait(&event->sleepers, &pool.lock);
}

/* Gives up the pool's lock. */
static void announce(Event *event)
{
    atomic_fetch_add(&event->count, 1);
    pthread_mutex_unlock(&pool.lock);
    pthread_cond_broadcast(&event->sleepers);
}

int gpubox_pool_cores(void)
{
    cpu_set_t set;
    const int cores =
        sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : (int)g_get_num_processors();
    return CLAMP(cores, 1, GPUBOX_MAX_THREADS);
}

static void work(Batch *batch, int worker)
{
    fenv_t modes;
    fegetenv(&modes);
    fesetenv(FE_DFL_ENV);

    GError *error = NULL;
    void *scratch = NULL;
    gboolean ok = TRUE;
    for (int64_t task; ok && (task = atomic_fetch_add(&batch->taken, 1)) < batch->count;) {
        if (batch->scratch && !scratch)
            ok = (scratch = gpubox_allocate(batch->scratch, &error)) != NULL;
        ok = ok && batch->func(batch->data, task, worker, scratch, &error);
    }
    free(scratch);
    fesetenv(&modes);
    if (ok)
        return;

    g_assert(error);
    atomic_store(&batch->taken, batch->count);
    pthread_mutex_lock(&pool.lock);
    if (!batch->error)
        batch->error = g_steal_pointer(&error);
    pthread_mutex_unlock(&pool.lock);
    g_clear_error(&error);
}

static void *serve(void *unused G_GNUC_UNUSED)
{
    pthread_mutex_lock(&pool.lock);
    for (gboolean spin = FALSE;;) {
        Batch *batch = pool.batches;
        while (batch && batch->joined == batch->wanted)
            batch = batch->next;
        if (!batch) {
            await(&pool.posted, spin);
            spin = FALSE;
            continue;
        }
        spin = batch->spin;
        const int worker = ++batch->joined;
        batch->working++;
        pthread_mutex_unlock(&pool.lock);
        work(batch, worker);
        lock_pool(spin);
        if (--batch->working == 0) {
            announce(&pool.left);
            lock_pool(spin);
        }
    }
    return NULL;
}

/* A forked child has none of the threads. */
static void forget_threads(void)
{
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.posted.sleepers, NULL);
    pthread_cond_init(&pool.left.sleepers, NULL);
    pool.batches = NULL;
    pool.threads = 0;
}

static gboolean watching_forks;

static void watch_forks(void)
{
    watching_forks = pthread_atfork(NULL, NULL, forget_threads) == 0;
}

gboolean gpubox_thread_start(void *(*func)(void *), void *data)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t thread;
    const gboolean started = pthread_create(&thread, NULL, func, data) == 0;
    if (started)
        pthread_detach(thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

/* Failing to make a thread only makes the work slower. */
static void grow_pool(int threads)
{
    while (watching_forks && pool.threads < threads && gpubox_thread_start(serve, NULL))
        pool.threads++;
}

static gboolean run_batch(Batch *batch, int threads, GError **error)
{
    /* Before the lock is ever taken, since another thread may fork at any time. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    const int helpers = (int)MIN(threads, batch->count) - 1;
    if (helpers > 0) {
        pthread_mutex_lock(&pool.lock);
        grow_pool(helpers);
        batch->wanted = helpers;
        batch->next = pool.batches;
        pool.batches = batch;
        announce(&pool.posted);
    }

    work(batch, 0);

    if (helpers > 0) {
        lock_pool(batch->spin);
        Batch **link = &pool.batches;
        while (*link != batch)
            link = &(*link)->next;
        *link = batch->next;
        while (batch->working > 0)
            await(&pool.left, batch->spin);
        pthread_mutex_unlock(&pool.lock);
    }
    if (!batch->error)
        return TRUE;
    g_propagate_error(error, batch->error);
    return FALSE;
}

gboolean gpubox_pool_run(int threads, int64_t count, size_t scratch, GpuboxPoolFunc func,
                         void *data, GError **error)
{
    return run_batch(&(Batch){.func = func, .data = data, .scratch = scratch, .count = count},
                     threads, error);
}

gboolean gpubox_pool_run_spinning(int count, GpuboxPoolFunc func, void *data, GError **error)
{
    return run_batch(&(Batch){.func = func, .data = data, .count = count, .spin = TRUE}, count,
                     error);
}
