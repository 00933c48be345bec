/* GThreadPool is not used, as its threads are shared with the host and it hangs after a fork. */
#include "engine/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct Batch {
    struct Batch *next;
    GpuboxTaskFunc func;
    void *data;
    size_t scratch;
    int64_t count;
    atomic_int_fast64_t taken;
    /* Under the pool's lock. */
    int wanted, joined, working;
    GError *error;
} Batch;

static struct {
    pthread_mutex_t lock;
    pthread_cond_t posted, left;
    Batch *batches;
    int threads;
} pool = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, PTHREAD_COND_INITIALIZER, NULL, 0};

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
    for (;;) {
        Batch *batch = pool.batches;
        while (batch && batch->joined == batch->wanted)
            batch = batch->next;
        if (!batch) {
            pthread_cond_wait(&pool.posted, &pool.lock);
            continue;
        }
        const int worker = ++batch->joined;
        batch->working++;
        pthread_mutex_unlock(&pool.lock);
        work(batch, worker);
        pthread_mutex_lock(&pool.lock);
        if (--batch->working == 0)
            pthread_cond_broadcast(&pool.left);
    }
    return NULL;
}

/* A forked child has none of the threads. */
static void forget_threads(void)
{
    pthread_mutex_init(&pool.lock, NULL);
    pthread_cond_init(&pool.posted, NULL);
    pthread_cond_init(&pool.left, NULL);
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

gboolean gpubox_pool_run(int threads, int64_t count, size_t scratch, GpuboxTaskFunc func,
                         void *data, GError **error)
{
    /* Before the lock is ever taken, since another thread may fork at any time. */
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);

    Batch batch = {.func = func, .data = data, .scratch = scratch, .count = count};
    const int helpers = (int)MIN(threads, count) - 1;
    if (helpers > 0) {
        pthread_mutex_lock(&pool.lock);
        grow_pool(helpers);
        batch.wanted = helpers;
        batch.next = pool.batches;
        pool.batches = &batch;
        pthread_mutex_unlock(&pool.lock);
        pthread_cond_broadcast(&pool.posted);
    }

    work(&batch, 0);

    if (helpers > 0) {
        pthread_mutex_lock(&pool.lock);
        Batch **link = &pool.batches;
        while (*link != &batch)
            link = &(*link)->next;
        *link = batch.next;
        while (batch.working > 0)
            pthread_cond_wait(&pool.left, &pool.lock);
        pthread_mutex_unlock(&pool.lock);
    }
    if (!batch.error)
        return TRUE;
    g_propagate_error(error, batch.error);
    return FALSE;
}
