/* The thread pool. A caller works on its own batch too, so no batch needs a worker to be free, or to exist.
 */
#include "base/workers.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <utlist.h>

#include "base/interrupt.h"
#include "base/lock.h"
#include "base/setting.h"
#include "base/shape.h"

enum { DEFAULT_MOST_THREADS = 16, MOST_THREADS = 1024 };

/* One call of workers_run, on its caller's stack. */
typedef struct batch {
    void (*task)(void *context, int i);
    void *context;
    interruptible *work;
    int count, begun, finished;
    struct batch *next;
} batch;

/* Under LOCK_WORKERS. */
static struct thread_pool {
    unsigned forks;
    int size, started;
    batch *waiting; /* the batches with tasks not yet begun, oldest first */
} pool;

static int wanted_size(void) {
    int64_t asked = setting_number(getenv("TARRY_THREADS"), 1, 0);
    if (asked)
        return (int)min64(asked, MOST_THREADS);
    cpu_set_t allowed;
    /* The call fails on a machine with more processors than the set holds. */
    if (sched_getaffinity(0, sizeof allowed, &allowed))
        return DEFAULT_MOST_THREADS;
    return (int)min64(CPU_COUNT(&allowed), DEFAULT_MOST_THREADS);
}

/* A forked child has none of its parent's threads, and starts afresh. */
static void take_pool(void) {
    lock_take(LOCK_WORKERS);
    if (!pool.size || pool.forks != lock_fork_count())
        pool = (struct thread_pool){.forks = lock_fork_count(), .size = wanted_size()};
}

/* Drops the lock meanwhile. Returns whether that finished the batch. */
static bool run_next_task(batch *b) {
    int i = b->begun++;
    if (b->begun == b->count)
        LL_DELETE(pool.waiting, b);
    lock_drop(LOCK_WORKERS);
    interrupt_work = b->work;
    b->task(b->context, i);
    lock_take(LOCK_WORKERS);
    return ++b->finished == b->count;
}

static void *work(void *unused) {
    lock_take(LOCK_WORKERS);
    for (;;) {
        if (!pool.waiting)
            lock_wait(LOCK_WORKERS);
        else if (run_next_task(pool.waiting))
            lock_wake(LOCK_WORKERS);
    }
    return unused;
}

/* A fault is the exception: if it were blocked, it would kill the process without calling its handler. */
bool workers_start_thread(void *(*function)(void *), const char *name) {
    sigset_t blocked, before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_t thread;
    bool started = pthread_create(&thread, NULL, function, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (started) {
        pthread_setname_np(thread, name);
        pthread_detach(thread);
    }
    return started;
}

int workers_count(void) {
    take_pool();
    int size = pool.size;
    lock_drop(LOCK_WORKERS);
    return size;
}

/* Needs LOCK_WORKERS. Only the caller can learn that the others should stop, so it keeps asking. */
static void await_others(const batch *b) {
    while (b->finished < b->count) {
        if (!b->work) {
            lock_wait(LOCK_WORKERS);
            continue;
        }
        lock_wait_at_most(LOCK_WORKERS, INTERRUPT_PERIOD_NANOSECONDS);
        if (b->finished < b->count) {
            lock_drop(LOCK_WORKERS);
            interrupt_check();
            lock_take(LOCK_WORKERS);
        }
    }
}

void workers_run(int count, void (*task)(void *context, int i), void *context) {
    if (count == 1)
        task(context, 0);
    if (count <= 1)
        return;
    batch own = {.task = task, .context = context, .work = interrupt_work, .count = count};
    take_pool();
    int wanted = (int)min64(count, pool.size) - 1;
    while (pool.started < wanted && workers_start_thread(work, "tarry-worker"))
        pool.started++;
    LL_APPEND(pool.waiting, &own);
    lock_wake(LOCK_WORKERS);
    while (own.begun < count)
        run_next_task(&own);
    await_others(&own);
    lock_drop(LOCK_WORKERS);
}
