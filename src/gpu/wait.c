/* Draining a device, and polling its streams and events. */
#include "gpu/wait.h"

#include <sched.h>
#include <time.h>

#include "base/clock.h"
#include "base/interrupt.h"

/* Any kernel may be using a block that is not from a pool, so freeing one waits for them all. That wait is no
 * part of any stream, and so a capture does not mind it. The block is large enough to be mapped by itself. */
int gpu_drain(const gpu *g) {
    enum { BLOCK_BYTES = 2 << 20 };
    void *block = NULL;
    return gpu_try(g, device_allocate, &block, BLOCK_BYTES) ? gpu_try(g, context_synchronize, )
                                                            : gpu_try(g, device_free, block);
}

/* In nanoseconds. Polling spins, as the driver's wait does, until a sleep is short beside the wait so far. */
enum { YIELD_AFTER = 200000, SLEEP_AFTER = 100000000, SLEEP = 100000 };

/* Polls the event, or if that is NULL the stream. */
static int poll_until_done(const gpu *g, native_stream stream, native_event event) {
    for (int64_t start = clock_nanoseconds();;) {
        int result = event ? gpu_try(g, event_query, event) : gpu_try(g, stream_query, stream);
        if (result != DRIVER_NOT_READY)
            return result;
        int64_t waited = clock_nanoseconds() - start;
        if (waited < YIELD_AFTER)
            continue;
        if (interrupt_ask())
            return DRIVER_INTERRUPTED;
        if (waited < SLEEP_AFTER)
            sched_yield();
        else
            nanosleep(&(struct timespec){.tv_nsec = SLEEP}, NULL);
    }
}

int gpu_await_stream(const gpu *g, native_stream stream) {
    return interrupt_has_source() ? poll_until_done(g, stream, NULL) : gpu_try(g, stream_synchronize, stream);
}

int gpu_await_event(const gpu *g, native_event event) {
    return interrupt_has_source() ? poll_until_done(g, NULL, event) : gpu_try(g, event_synchronize, event);
}
