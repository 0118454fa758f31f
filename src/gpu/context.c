/* Calling a driver from any thread, and turning its results into failures. */
#include "base/error.h"
#include "base/lock.h"
#include "gpu/gpu.h"

enum { RESULT_FORKED = -1 };

/* What gpu_enter found, for the gpu_leave that follows it. */
static _Thread_local struct {
    int result;
    bool pushed;
} entry;

tarry_status gpu_check_process(const gpu *g) {
    return g->fork_count == lock_fork_count() ? TARRY_OK : driver_fail(g->driver, RESULT_FORKED, "");
}

int gpu_enter(const gpu *g) {
    native_context current = NULL;
    int result = g->fork_count == lock_fork_count() ? g->driver->context_current(&current) : RESULT_FORKED;
    bool foreign = result == DRIVER_OK && current != g->device.context;
    if (foreign)
        result = g->driver->context_push(g->device.context);
    entry.pushed = foreign && result == DRIVER_OK;
    return entry.result = result;
}

int gpu_leave(const gpu *g, int result) {
    native_context ours;
    if (entry.pushed)
        g->driver->context_pop(&ours);
    return entry.result ? entry.result : result;
}

tarry_status driver_fail(const driver *d, int result, const char *what) {
    if (result == RESULT_FORKED)
        return fail(TARRY_ERROR_DEVICE, "the GPU was in use before this process was forked, and its driver "
                                        "does not survive a fork; start workers with exec or spawn");
    const char *text = NULL;
    d->error_text(result, &text);
    return fail(result == DRIVER_OUT_OF_MEMORY ? TARRY_ERROR_MEMORY : TARRY_ERROR_DEVICE,
                "%s %s failed: %s (error %d)", d->name, what, text ? text : "unknown error", result);
}
