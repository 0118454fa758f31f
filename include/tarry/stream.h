/* Streams and events. Work goes on the thread's current stream for its device. An array that is made on one
 * stream and used or released on another is ordered by Tarry, with no device-wide wait.
 * The CPU has streams too, so one program runs anywhere; work on them is complete when its call returns. */
#ifndef TARRY_STREAM_H
#define TARRY_STREAM_H

#include <tarry/device.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tarry_stream tarry_stream;
typedef struct tarry_event tarry_event;

/* A new stream, which does not take turns with the legacy default stream. */
tarry_stream *tarry_stream_create(tarry_device *device);

/* A handle on the caller's cudaStream_t, which must outlive the handle and is never touched afterwards.
 * NULL and cudaStreamLegacy (1) give the default stream; cudaStreamPerThread (2) is the calling thread's. */
tarry_stream *tarry_stream_wrap(tarry_device *device, void *native);

/* Creating, wrapping and retaining are each matched by a release, which does not wait. After the last one, a
 * thread whose current stream this was is back on the default stream. Releasing NULL does nothing. */
tarry_stream *tarry_stream_retain(tarry_stream *stream);
void tarry_stream_release(tarry_stream *stream);

/* The legacy default stream, which lasts as long as the process, and this thread's current stream, which at
 * first is that one. Neither call retains its result. */
tarry_stream *tarry_default_stream(tarry_device *device);
tarry_stream *tarry_current_stream(tarry_device *device);

/* Makes this the thread's current stream for its device. The current device stays as it is. */
tarry_status tarry_set_stream(tarry_stream *stream);

tarry_device *tarry_stream_device(const tarry_stream *stream);

/* Writes the cudaStream_t, which lasts as long as the handle. It is NULL for the default stream. */
tarry_status tarry_stream_native(const tarry_stream *stream, void **native);

/* Waits for the work queued on one stream. */
tarry_status tarry_stream_synchronize(tarry_stream *stream);

/* Later work on `stream` waits for the event as last recorded, or for all that is now queued on `other`.
 * The devices may differ. These block only if `stream` is the CPU's. */
tarry_status tarry_stream_wait_event(tarry_stream *stream, const tarry_event *event);
tarry_status tarry_stream_wait_stream(tarry_stream *stream, tarry_stream *other);

/* An event marks a point in a stream of its device. Releasing it does not wait; NULL does nothing. */
tarry_event *tarry_event_create(tarry_device *device);
void tarry_event_release(tarry_event *event);
tarry_status tarry_event_record(tarry_event *event, tarry_stream *stream);

/* 1 if the work before the event is complete or it was never recorded, else 0. Fails with -1. */
int tarry_event_query(const tarry_event *event);
tarry_status tarry_event_synchronize(const tarry_event *event);

/* Waits for two recorded events of one device, and writes the time from the first to the second. */
tarry_status tarry_event_elapsed(const tarry_event *start, const tarry_event *end, double *seconds);

#ifdef __cplusplus
}
#endif
#endif
