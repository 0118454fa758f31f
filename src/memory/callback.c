/* The queue of deleters, the hooks, and the thread's state around them. */
#include "memory/callback.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "base/interrupt.h"
#include "base/lock.h"
#include "memory/moment.h"

struct deletion {
    tarry_deleter deleter;
    void *context;
    const gpu *gpu;
    native_event event; /* NULL if it is due */
    deletion *prev, *next;
};

_Thread_local struct scope *scope_innermost;
static _Thread_local bool in_deleter, in_hook;

/* Under LOCK_ORDER. Each GPU's deletions become due in order, since one janitor marks them. */
static deletion *queues[1 + DEVICE_MAX_GPUS];
static atomic_int queued;
static tarry_memory_hook hook;
static void *hook_context;
static tarry_interrupt_hook interrupt_hook;
static void *interrupt_context;

typedef struct thread_state {
    error_state error;
    struct scope *scope;
    bool was_inside;
} thread_state;

static void set_aside(thread_state *saved, bool *inside) {
    error_suspend(&saved->error);
    saved->scope = scope_innermost;
    saved->was_inside = *inside;
    scope_innermost = NULL;
    *inside = true;
}

static void put_back(const thread_state *saved, bool *inside) {
    error_resume(&saved->error);
    scope_innermost = saved->scope;
    *inside = saved->was_inside;
}

deletion *callback_new_deletion(tarry_deleter deleter, void *context) {
    deletion *d = error_malloc(sizeof *d);
    if (d)
        *d = (deletion){.deleter = deleter, .context = context};
    return d;
}

void callback_queue(deletion *d, tarry_stream *janitor) {
    d->gpu = janitor ? janitor->device->gpu : NULL;
    if (janitor && (gpu_try(d->gpu, event_create, &d->event, DRIVER_EVENT_UNTIMED) ||
                    gpu_try(d->gpu, event_record, d->event, janitor->native)))
        stream_drain(janitor);
    DL_APPEND(queues[janitor ? janitor->device->slot : 0], d);
    queued++;
}

static deletion *take_next(bool due_or_not) {
    deletion *taken = NULL;
    lock_take(LOCK_ORDER);
    for (int slot = 0; !taken && slot <= DEVICE_MAX_GPUS; slot++) {
        deletion *d = queues[slot];
        if (d && (due_or_not || !d->event || gpu_try(d->gpu, event_query, d->event) != DRIVER_NOT_READY)) {
            DL_DELETE(queues[slot], d);
            queued--;
            taken = d;
        }
    }
    lock_drop(LOCK_ORDER);
    return taken;
}

void callback_run_deleters(bool all) {
    for (deletion *d; queued && (d = take_next(all)); free(d)) {
        if (d->event) {
            gpu_try(d->gpu, event_synchronize, d->event);
            gpu_try(d->gpu, event_destroy, d->event);
        }
        thread_state saved;
        set_aside(&saved, &in_deleter);
        d->deleter(d->context);
        put_back(&saved, &in_deleter);
    }
}

/* Deleters that release arrays would otherwise nest as deep as the queue is long. */
void callback_poll(void) {
    if (atomic_load_explicit(&queued, memory_order_relaxed) && !in_deleter)
        callback_run_deleters(false);
}

void callback_run_hook(tarry_device *device, int64_t bytes) {
    lock_take(LOCK_ORDER);
    tarry_memory_hook function = hook;
    void *context = hook_context;
    lock_drop(LOCK_ORDER);
    if (!function || in_hook)
        return;
    thread_state saved;
    set_aside(&saved, &in_hook);
    function(device, bytes, context);
    put_back(&saved, &in_hook);
}

void tarry_set_memory_hook(tarry_memory_hook function, void *context) {
    lock_take(LOCK_ORDER);
    hook = function;
    hook_context = context;
    lock_drop(LOCK_ORDER);
}

static bool run_interrupt_hook(void) {
    lock_take(LOCK_ORDER);
    tarry_interrupt_hook function = interrupt_hook;
    void *context = interrupt_context;
    lock_drop(LOCK_ORDER);
    thread_state saved;
    bool inside = false; /* nothing asks again while the thread's failures are set aside */
    set_aside(&saved, &inside);
    bool stops = function && function(context);
    put_back(&saved, &inside);
    return stops;
}

void tarry_set_interrupt_hook(tarry_interrupt_hook function, void *context) {
    lock_take(LOCK_ORDER);
    interrupt_hook = function;
    interrupt_context = context;
    interrupt_set_source(function ? run_interrupt_hook : NULL);
    lock_drop(LOCK_ORDER);
}
