/* Using storage on a stream: ordering the uses, and allocating for the first. */
#include <stdlib.h>

#include "base/error.h"
#include "memory/capture.h"

static history *history_of(storage *s) { return s->region ? &s->region->history : &s->history; }

tarry_status storage_await(tarry_stream *stream, int count, const storage_use *uses) {
    if (stream->device->gpu && capture_is_joined())
        return capture_keep(count, uses);
    if (stream->device->gpu && stream_check_capture(stream))
        return error_status();
    int result = DRIVER_OK;
    bool lost = false;
    lock_take(LOCK_ORDER);
    for (const storage_use *use = uses; !result && use < uses + count; use++) {
        lost |= use->storage->lost;
        if (use->storage->device->gpu || use->storage->region)
            result = history_await(history_of(use->storage), stream, use->writes);
    }
    lock_drop(LOCK_ORDER);
    if (lost)
        return fail(TARRY_ERROR_MEMORY, "a value reads wrapped memory whose handle was released when there "
                                        "was no memory for a copy of it");
    return result ? driver_fail(device_driver(), result, "ordering streams") : TARRY_OK;
}

static void note(tarry_stream *stream, int count, const storage_use *uses, bool open) {
    if (!stream->device->gpu)
        return;
    /* A graph's work follows all that came before it, and is queued again whenever its owner likes. */
    bool is_for_graph = capture_is_joined();
    open |= is_for_graph;
    lock_take(LOCK_ORDER);
    moment now = {stream, open ? TICK_OPEN : stream_tick(stream)};
    for (const storage_use *use = uses; use < uses + count; use++) {
        history_add(history_of(use->storage), now, use->writes || is_for_graph);
        if (use->writes || open)
            atomic_store_explicit(&use->storage->echo, 0, memory_order_relaxed);
        if (open && use->storage->device->gpu)
            use->storage->exported = true;
    }
    lock_drop(LOCK_ORDER);
}

void storage_note(tarry_stream *stream, int count, const storage_use *uses) {
    note(stream, count, uses, false);
}

tarry_status storage_hand_over(tarry_stream *stream, storage_use use, bool open) {
    tarry_status status = storage_await(stream, 1, &use);
    if (!status)
        note(stream, 1, &use, open);
    return status;
}

tarry_status storage_allocate(tarry_stream *stream, int64_t bytes, storage **out) {
    storage *s = storage_new(stream->device);
    void *data = NULL;
    bool is_for_graph = stream->device->gpu && capture_is_joined();
    stream = is_for_graph ? &stream->device->janitor : stream;
    tarry_status status = s ? memory_allocate(&data, bytes, stream) : TARRY_ERROR_MEMORY;
    if (status) {
        free(s);
        return status;
    }
    s->data = data;
    s->bytes = bytes;
    s->owned = true;
    gauge_add(&stats_bytes, bytes);
    storage_note(stream, 1, &(storage_use){s, true});
    if (is_for_graph && (status = capture_keep(1, &(storage_use){s, true})))
        storage_release(s);
    else
        *out = s;
    return status;
}
