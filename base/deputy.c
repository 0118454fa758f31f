/* The deputies, which are as many as have been needed at once, and handing a call to one. */
#include "base/deputy.h"

#include <stdatomic.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"
#include "base/stack.h"
#include "base/workers.h"

/* One call, on its caller's stack. */
typedef struct errand {
    tarry_status (*function)(void *context);
    void *context;
    tarry_status status;
    error_state error;
    bool done;
    struct errand *next;
} errand;

/* Under LOCK_DEPUTIES. */
static struct deputies {
    unsigned forks;
    int started, unfinished;
    errand *waiting;
} deputies;

/* Drops the lock meanwhile. */
static void run(errand *e) {
    LL_DELETE(deputies.waiting, e);
    lock_drop(LOCK_DEPUTIES);
    error_resume(&e->error);
    e->status = stack_run(e->function, e->context);
    error_suspend(&e->error);
    lock_take(LOCK_DEPUTIES);
    e->done = true;
    deputies.unfinished--;
    lock_wake(LOCK_DEPUTIES);
}

static void *serve(void *unused) {
    lock_take(LOCK_DEPUTIES);
    for (;;) {
        if (deputies.waiting)
            run(deputies.waiting);
        else
            lock_wait(LOCK_DEPUTIES);
    }
    return unused;
}

/* Needs LOCK_DEPUTIES. A forked child has none of its parent's threads, and starts afresh. */
static bool has_deputy(void) {
    if (deputies.forks != lock_fork_count())
        deputies = (struct deputies){.forks = lock_fork_count()};
    if (deputies.unfinished >= deputies.started)
        deputies.started += workers_start_thread(serve, "tarry-deputy");
    return deputies.started;
}

/* False if no thread can be started. */
static bool hand_over(errand *e) {
    lock_take(LOCK_DEPUTIES);
    if (has_deputy()) {
        error_suspend(&e->error);
        deputies.unfinished++;
        LL_APPEND(deputies.waiting, e);
        lock_wake(LOCK_DEPUTIES);
        while (!e->done)
            lock_wait(LOCK_DEPUTIES);
        error_resume(&e->error);
    }
    lock_drop(LOCK_DEPUTIES);
    return e->done;
}

static bool is_among_first(duty which) {
    static atomic_llong threads[DUTY_COUNT];
    static _Thread_local long long places[DUTY_COUNT];
    if (!places[which])
        places[which] = ++threads[which];
    return places[which] <= DEPUTY_FIRST_THREADS;
}

tarry_status deputy_run(duty which, tarry_status (*function)(void *context), void *context) {
    errand e = {.function = function, .context = context};
    return !is_among_first(which) && hand_over(&e) ? e.status : stack_run(function, context);
}
