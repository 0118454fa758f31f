/* Turning moments into events, and waiting for them. */
#include "memory/moment.h"

#include <stdlib.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"
#include "gpu/wait.h"

/* A mark made on demand also follows all that was queued since the moment. So a stream that has been waited
 * for marks its next ticks as they come, and a pipeline's streams wait for no more than they must. */
enum { WATCHED_TICKS = 32 };

static int add_mark(tarry_stream *s, uint64_t tick, mark *added) {
    if (stream_is_captured(s))
        return DRIVER_CAPTURING;
    const gpu *g = s->device->gpu;
    mark *m = &s->marks[s->oldest_mark];
    int result = m->event ? DRIVER_OK : gpu_try(g, event_create, &m->event, DRIVER_EVENT_UNTIMED);
    if (result || (result = gpu_try(g, event_record, m->event, stream_native(s))))
        return result;
    m->tick = tick;
    s->oldest_mark = (s->oldest_mark + 1) % STREAM_MARKS;
    *added = *m;
    return DRIVER_OK;
}

static int earliest_mark(moment m, mark *found) {
    for (int i = 0; i < STREAM_MARKS; i++) {
        *found = m.stream->marks[(m.stream->oldest_mark + i) % STREAM_MARKS];
        if (found->tick >= m.tick)
            return DRIVER_OK;
    }
    return add_mark(m.stream, m.stream->clock, found);
}

uint64_t stream_tick(tarry_stream *s) {
    s->clock++;
    if (s->watched) {
        s->watched--;
        add_mark(s, s->clock, &(mark){0}); /* if this fails, a later wait tries again */
    }
    return s->clock;
}

int stream_drain(tarry_stream *s) {
    int result = gpu_drain(s->device->gpu);
    if (result == DRIVER_OK && s->clock > s->passed)
        s->passed = s->clock;
    return result;
}

void stream_mark_end(tarry_stream *s) {
    if (add_mark(s, TICK_OPEN, &(mark){0}) == DRIVER_OK)
        return;
    stream_drain(s);
    s->passed = TICK_OPEN;
}

void moment_set(moment *m, tarry_stream *stream, uint64_t tick) {
    tarry_stream *old = m->stream;
    *m = (moment){stream, tick};
    if (stream)
        stream->references++;
    if (!old || --old->references || old->origin == STREAM_BUILT_IN)
        return;
    for (int i = 0; i < STREAM_MARKS; i++)
        if (old->marks[i].event)
            gpu_try(old->device->gpu, event_destroy, old->marks[i].event);
    DL_DELETE(old->device->streams, old);
    free(old);
}

/* If the event is recorded anew meanwhile, it is for a later tick. */
static int await_on_host(tarry_stream *s, mark m) {
    moment held = {0};
    moment_set(&held, s, m.tick);
    lock_drop(LOCK_ORDER);
    int result = gpu_await_event(s->device->gpu, m.event);
    lock_take(LOCK_ORDER);
    if (result == DRIVER_OK && m.tick > s->passed)
        s->passed = m.tick;
    moment_set(&held, NULL, 0);
    return result;
}

int moment_await(moment m, tarry_stream *waiter) {
    /* A forked child has queued nothing. */
    if (!m.stream || m.stream == waiter || m.tick <= m.stream->passed || !device_driver())
        return DRIVER_OK;
    mark found;
    if (earliest_mark(m, &found) != DRIVER_OK)
        return stream_drain(m.stream);
    if (m.tick != TICK_OPEN && waiter != &waiter->device->janitor)
        m.stream->watched = WATCHED_TICKS;
    const gpu *g = waiter->device->gpu;
    if (!g)
        return await_on_host(m.stream, found);
    return gpu_try(g, stream_wait, stream_native(waiter), found.event, 0) ? stream_drain(m.stream)
                                                                          : DRIVER_OK;
}

tarry_status stream_follow(tarry_stream *waiter, tarry_stream *other) {
    const gpu *g = other->device->gpu;
    if (!g || gpu_check_process(g) || stream_check_capture(waiter) || stream_check_capture(other))
        return g ? error_status() : TARRY_OK;
    lock_take(LOCK_ORDER);
    int result = moment_await((moment){other, TICK_OPEN}, waiter);
    lock_drop(LOCK_ORDER);
    return driver_check(g->driver, result, "waiting for a stream");
}
