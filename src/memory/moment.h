/* Waiting for a moment in a stream. Work is numbered by ticks as it is queued, which costs no driver call; an
 * event is recorded only once some other stream, or the host, needs the order. */
#pragma once

#include "memory/device.h"

/* The end of some work in a stream. One with no stream has passed. */
typedef struct moment {
    tarry_stream *stream;
    uint64_t tick;
} moment;

/* The tick of whatever has been queued, by anyone, when the moment is waited for. */
#define TICK_OPEN UINT64_MAX

/* Later work on `waiter`, or the host if that is the CPU's, waits for what is now queued on `other`. */
tarry_status stream_follow(tarry_stream *waiter, tarry_stream *other);

/* The rest need LOCK_ORDER. Those that return an int give a driver result, and record no failure. */

/* Numbers the work that was just queued. */
uint64_t stream_tick(tarry_stream *s);

/* Sets a moment, which holds a reference to its stream. */
void moment_set(moment *m, tarry_stream *stream, uint64_t tick);

/* Makes a GPU's stream wait, which fails only if a device has, so a caller that cannot fail may ignore the
 * result. For the CPU's it waits itself, drops the lock meanwhile, and may be interrupted. */
int moment_await(moment m, tarry_stream *waiter);

/* The last resort, when an event cannot be made or queued, as during a capture: waits for all of a stream's
 * work, and keeps the lock meanwhile. */
int stream_drain(tarry_stream *s);

/* Makes the last mark of a stream that is being retired. */
void stream_mark_end(tarry_stream *s);
