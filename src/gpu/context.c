/* Calling a driver from any thread, and turning its results into failures. */
#include "base/error.h"
#include "base/interrupt.h"
#include "base/lock.h"
#include "gpu/gpu.h"

/* What gpu_enter found, for the gpu_leave that follows it. */
static _Thread_local struct {
    int result;
    bool pushed;
    int capture_mode;
} entry;

tarry_status gpu_check_process(const gpu *g) {
    return g->fork_count == lock_fork_count() ? TARRY_OK : driver_fail(g->driver, DRIVER_FORKED, "");
}

int gpu_enter(const gpu *g) {
    native_context current = NULL;
    int result = g->fork_count == lock_fork_count() ? g->driver->context_current(&current) : DRIVER_FORKED;
    bool foreign = result == DRIVER_OK && current != g->device.context;
    if (foreign)
        result = g->driver->context_push(g->device.context);
    entry.pushed = foreign && result == DRIVER_OK;
    /* Otherwise a call such as a free or a query invalidates a graph capture, even on another thread. */
    entry.capture_mode = DRIVER_CAPTURE_RELAXED;
    if (result == DRIVER_OK)
        g->driver->capture_mode_exchange(&entry.capture_mode);
    return entry.result = result;
}

int gpu_leave(const gpu *g, int result) {
    native_context ours;
    if (entry.capture_mode != DRIVER_CAPTURE_RELAXED)
        g->driver->capture_mode_exchange(&entry.capture_mode);
    if (entry.pushed)
        g->driver->context_pop(&ours);
    return entry.result ? entry.result : result;
}

tarry_status driver_fail(const driver *d, int result, const char *what) {
    if (result == DRIVER_FORKED)
        return fail(TARRY_ERROR_DEVICE, "the GPU was in use before this process was forked, and its driver "
                                        "does not survive a fork; start workers with exec or spawn");
    if (result == DRIVER_INTERRUPTED)
        return interrupt_fail();
    if (driver_blames_capture(result))
        return fail(TARRY_ERROR_DEVICE,
                    "a stream is being captured into a %s graph, which Tarry's work cannot join or wait for; "
                    "make this call before or after the capture, or on a stream of its own",
                    d->title);
    const char *text = NULL;
    d->error_text(result, &text);
    text = text ? text : "unknown error";
    if (result == DRIVER_OUT_OF_MEMORY)
        return error_fail_for_now("%s %s failed: %s (error %d)", d->name, what, text, result);
    return fail(TARRY_ERROR_DEVICE, "%s %s failed: %s (error %d)", d->name, what, text, result);
}
