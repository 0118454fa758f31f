/* The caller's events. On the CPU an event is a reading of the clock. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/error.h"
#include "gpu/wait.h"
#include "memory/device.h"

struct tarry_event {
    tarry_device *device;
    native_event native;
    atomic_bool recorded;
    _Atomic double seconds;
};

tarry_event *tarry_event_create(tarry_device *device) {
    tarry_event *event =
        error_enter_with(__func__, device, "the device") ? error_malloc(sizeof *event) : NULL;
    if (!event)
        return NULL;
    *event = (tarry_event){.device = device};
    if (!device->gpu || !gpu_call(device->gpu, event_create, &event->native, 0))
        return event;
    free(event);
    return NULL;
}

void tarry_event_release(tarry_event *event) {
    if (event && event->native)
        gpu_try(event->device->gpu, event_destroy, event->native);
    free(event);
}

tarry_status tarry_event_record(tarry_event *event, tarry_stream *stream) {
    if (!error_enter_with(__func__, event, "the event") || !error_enter_with(__func__, stream, "the stream"))
        return error_status();
    if (event->device != stream->device)
        return fail(TARRY_ERROR_ARGUMENT, "the event is on %s and the stream on %s", event->device->name,
                    stream->device->name);
    if (!event->native) {
        event->seconds = 1e-9 * (double)clock_nanoseconds();
    } else if (stream_check_capture(stream) ||
               gpu_call(event->device->gpu, event_record, event->native, stream_native(stream))) {
        return error_status();
    }
    event->recorded = true;
    return TARRY_OK;
}

int tarry_event_query(const tarry_event *event) {
    if (!error_enter_with(__func__, event, "the event"))
        return -1;
    if (!event->native)
        return 1;
    const gpu *g = event->device->gpu;
    int result = gpu_try(g, event_query, event->native);
    return result == DRIVER_NOT_READY ? 0 : driver_check(g->driver, result, "event_query") ? -1 : 1;
}

static tarry_status await(const tarry_event *event) {
    const gpu *g = event->device->gpu;
    return g ? driver_check(g->driver, gpu_await_event(g, event->native), "event_synchronize") : TARRY_OK;
}

tarry_status tarry_event_synchronize(const tarry_event *event) {
    return error_enter_with(__func__, event, "the event") ? await(event) : error_status();
}

tarry_status tarry_stream_wait_event(tarry_stream *stream, const tarry_event *event) {
    if (!error_enter_with(__func__, stream, "the stream") ||
        !error_enter_with(__func__, event, "the event") || stream_check_capture(stream))
        return error_status();
    const gpu *g = stream->device->gpu;
    return g && event->native ? gpu_call(g, stream_wait, stream_native(stream), event->native, 0)
                              : await(event);
}

tarry_status tarry_event_elapsed(const tarry_event *start, const tarry_event *end, double *seconds) {
    if (!error_enter_with(__func__, start, "the start") || !error_enter_with(__func__, end, "the end"))
        return error_status();
    if (!seconds)
        return fail(TARRY_ERROR_ARGUMENT, "seconds is NULL");
    if (start->device != end->device)
        return fail(TARRY_ERROR_ARGUMENT, "the events are on %s and %s", start->device->name,
                    end->device->name);
    if (!start->recorded || !end->recorded)
        return fail(TARRY_ERROR_ARGUMENT, "the %s was never recorded", start->recorded ? "end" : "start");
    const gpu *g = start->device->gpu;
    float milliseconds = 0;
    if (g &&
        (await(start) || await(end) || gpu_call(g, event_elapsed, &milliseconds, start->native, end->native)))
        return error_status();
    *seconds = g ? 1e-3 * milliseconds : end->seconds - start->seconds;
    return TARRY_OK;
}
