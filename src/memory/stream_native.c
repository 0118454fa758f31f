/* A stream as the driver knows it: its handle, whether it is being captured, and waiting for it. */
#include "base/interrupt.h"
#include "gpu/wait.h"
#include "memory/device.h"

uint64_t stream_thread_number(void) {
    static _Atomic uint64_t threads;
    static _Thread_local uint64_t own;
    return own ? own : (own = ++threads);
}

/* No other thread can name a per-thread stream, but the legacy stream takes turns with it. */
native_stream stream_native(const tarry_stream *s) {
    return s->thread && s->thread != stream_thread_number() ? NULL : s->native;
}

bool stream_is_captured(const tarry_stream *s) {
    const gpu *g = s->device->gpu;
    int capturing = 0, result = g ? gpu_try(g, stream_capturing, stream_native(s), &capturing) : DRIVER_OK;
    return result == DRIVER_OK ? capturing : driver_blames_capture(result);
}

tarry_status stream_check_capture(const tarry_stream *s) {
    return stream_is_captured(s) ? driver_fail(s->device->gpu->driver, DRIVER_CAPTURING, "") : TARRY_OK;
}

tarry_status stream_synchronize(tarry_stream *s) {
    return s->device->gpu ? gpu_call(s->device->gpu, stream_synchronize, stream_native(s)) : TARRY_OK;
}

tarry_status stream_await(tarry_stream *s) {
    const gpu *g = s->device->gpu;
    return g ? driver_check(g->driver, gpu_await_stream(g, stream_native(s)), "stream_synchronize")
             : TARRY_OK;
}

tarry_status stream_watch(tarry_stream *s) { return interrupt_has_source() ? stream_await(s) : TARRY_OK; }
