/* Copies and fills on the caller's pointers. */
#include <string.h>
#include <tarry/transfer.h>

#include "base/error.h"
#include "memory/moment.h"
#include "memory/pointer.h"
#include "transfer/copy.h"

/* Managed memory is served by the processor that the stream is on. */
static tarry_status find_side(copy *c, copy_side *side, const void *data, tarry_dtype dtype,
                              tarry_stream *stream) {
    const char *what = side == &c->to ? "the destination" : "the source";
    copy_set_side(c, side, (void *)data, dtype, NULL);
    place found;
    if (pointer_find(what, stream->device, data, dtype, 1, c->shape, side->strides, &found))
        return error_status();
    side->memory = found.memory;
    tarry_device *device = found.memory == TARRY_MEMORY_MANAGED ? stream->device : found.device;
    if (!device->gpu)
        return TARRY_OK;
    side->stream = device == stream->device ? stream : stream_current(device);
    return pointer_check_alignment(what, data, dtype);
}

static tarry_status check_stream(const tarry_stream *stream, const tarry_stream *to,
                                 const tarry_stream *from) {
    if (to == stream || from == stream || (!to && !from))
        return TARRY_OK;
    return fail(TARRY_ERROR_ARGUMENT, "the stream is on %s, but the memory is on %s", stream->device->name,
                (to ? to : from)->device->name);
}

static tarry_status run_in_order(copy *c, tarry_stream *stream) {
    if (stream_check_capture(stream) || (!c->to.stream && !c->from.stream && stream_await(stream)))
        return error_status();
    /* Work on a second GPU is fenced by the caller's stream. */
    tarry_stream *other = c->to.stream == stream ? c->from.stream : c->to.stream;
    bool fenced = other && other != stream;
    if (fenced && stream_follow(other, stream))
        return error_status();
    tarry_status status;
    bool exhausted = false;
    while ((status = memory_review(copy_device(c), copy_run(c), exhausted)) == MEMORY_SHORT &&
           !(status = memory_relieve(&exhausted)))
        continue;
    return !status && fenced ? stream_follow(stream, other) : status;
}

static tarry_status copy_raw(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                             int64_t count, tarry_stream *stream, bool waits) {
    if (dtype_check(from_dtype) || dtype_check_cast(from_dtype, to_dtype) ||
        shape_check(1, &count, to_dtype) || shape_check(1, &count, from_dtype))
        return error_status();
    if (!count)
        return TARRY_OK;
    copy c;
    c.rank = 1;
    c.shape[0] = count;
    if (find_side(&c, &c.to, to, to_dtype, stream) || find_side(&c, &c.from, from, from_dtype, stream) ||
        check_stream(stream, c.to.stream, c.from.stream))
        return error_status();
    if (ranges_overlap(range_of(to, to_dtype, 1, &count, c.to.strides),
                       range_of(from, from_dtype, 1, &count, c.from.strides)))
        return fail(TARRY_ERROR_ARGUMENT, "the source and the destination overlap");
    bool complete = !c.to.stream && (!c.from.stream || c.to.memory != TARRY_MEMORY_PINNED);
    tarry_status status = run_in_order(&c, stream);
    return status || !waits || complete ? status : stream_synchronize(stream);
}

tarry_status tarry_memcpy(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                          int64_t count, tarry_stream *stream) {
    return error_enter_with(__func__, stream, "the stream")
               ? copy_raw(to, to_dtype, from, from_dtype, count, stream, true)
               : error_status();
}

tarry_status tarry_memcpy_async(void *to, tarry_dtype to_dtype, const void *from, tarry_dtype from_dtype,
                                int64_t count, tarry_stream *stream) {
    return error_enter_with(__func__, stream, "the stream")
               ? copy_raw(to, to_dtype, from, from_dtype, count, stream, false)
               : error_status();
}

static tarry_status fill_raw(void *to, int byte, size_t bytes, tarry_stream *stream, bool waits) {
    if (bytes > INT64_MAX)
        return fail_or_keep(true, TARRY_ERROR_ARGUMENT, "no memory has %zu bytes", bytes);
    if (!bytes)
        return TARRY_OK;
    copy c = {.rank = 1, .shape = {(int64_t)bytes}};
    if (find_side(&c, &c.to, to, TARRY_UINT8, stream) || check_stream(stream, c.to.stream, NULL) ||
        stream_check_capture(stream))
        return error_status();
    const gpu *g = stream->device->gpu;
    if (g && c.to.memory != TARRY_MEMORY_HOST) {
        if (c.to.memory == TARRY_MEMORY_PINNED && gpu_call(g, host_address, &to, to, 0))
            return error_status();
        tarry_status status = gpu_call(g, fill, to, (unsigned char)byte, bytes, stream_native(stream));
        return status || !waits ? status : stream_synchronize(stream);
    }
    if (stream_await(stream))
        return error_status();
    memset(to, byte, bytes);
    return TARRY_OK;
}

tarry_status tarry_memset(void *to, int byte, size_t bytes, tarry_stream *stream) {
    return error_enter_with(__func__, stream, "the stream") ? fill_raw(to, byte, bytes, stream, true)
                                                            : error_status();
}

tarry_status tarry_memset_async(void *to, int byte, size_t bytes, tarry_stream *stream) {
    return error_enter_with(__func__, stream, "the stream") ? fill_raw(to, byte, bytes, stream, false)
                                                            : error_status();
}
