/* Streams. */
#pragma once

#include <stdatomic.h>
#include <tarry/stream.h>

#include "gpu/gpu.h"

enum { STREAM_MARKS = 16 };

typedef enum stream_origin { STREAM_BUILT_IN, STREAM_CREATED, STREAM_WRAPPED } stream_origin;

/* An event that follows a stream's work up to this tick. */
typedef struct mark {
    native_event event;
    uint64_t tick;
} mark;

struct tarry_stream {
    tarry_device *device;
    native_stream native;
    stream_origin origin;
    uint64_t thread;     /* for a per-thread stream, whose it is; else 0 */
    atomic_bool retired; /* its last handle is gone, and `native` with it */

    /* Under LOCK_ORDER; see memory/moment.h. */
    int handles, references; /* each handle is a reference too */
    uint64_t clock, passed;  /* the latest tick, and one that is known to be complete */
    int watched;             /* how many more ticks get a mark at once */
    int oldest_mark;
    mark marks[STREAM_MARKS];
    tarry_stream *prev, *next; /* among its device's, unless it is built in */
};

/* ---- stream.c ---- */

/* The stream on which this thread queues work for a device. */
tarry_stream *stream_current(tarry_device *device);

/* Go around work that must not fail. If the current stream is being captured, the janitor takes its place. */
void stream_avoid_capture(bool begins);

/* ---- stream_native.c ---- */

/* A number for the calling thread, which is never 0 and is not given out again. */
uint64_t stream_thread_number(void);

/* What this thread gives the driver for a stream that is not retired. */
native_stream stream_native(const tarry_stream *s);

/* Whether another library is capturing the stream into a graph, or one that the stream takes turns with.
 * Nothing may then be queued on it, nor may it be waited for. The second fails if so. */
bool stream_is_captured(const tarry_stream *s);
tarry_status stream_check_capture(const tarry_stream *s);

/* Wait for the stream's work. The second may be interrupted, so that work must not use the caller's memory.
 */
tarry_status stream_synchronize(tarry_stream *s);
tarry_status stream_await(tarry_stream *s);

/* Goes before a call that blocks and cannot be interrupted: if there is an interrupt hook, it waits first. */
tarry_status stream_watch(tarry_stream *s);
