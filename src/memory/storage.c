/* Allocating and freeing storage. */
#include "memory/storage.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/stats.h"
#include "memory/recycle.h"

static tarry_status out_of_memory(const tarry_device *device, int64_t bytes) {
    return fail(TARRY_ERROR_MEMORY, "out of memory on %s for %" PRId64 " bytes, with %" PRId64 " in use",
                device->name, bytes, stats_bytes.now);
}

static tarry_status allocate_host(void **data, int64_t bytes) {
    return (*data = recycle_allocate(bytes)) ? TARRY_OK : out_of_memory(&device_cpu, bytes);
}

static tarry_status allocate_device(void **data, int64_t bytes, tarry_stream *stream) {
    gpu *g = stream->device->gpu;
    int result = gpu_try(g, pool_allocate, data, (size_t)bytes, g->device.pool, stream->native);
    return result == DRIVER_OUT_OF_MEMORY ? out_of_memory(stream->device, bytes)
                                          : driver_check(g->driver, result, "allocation");
}

storage *storage_placeholder(tarry_device *device) {
    storage *s = error_malloc(sizeof *s);
    /* Aligned as memory would be, and unique, since programs tell their accesses apart by address. */
    char *nowhere = (char *)((uintptr_t)s << 8); // NOLINT(performance-no-int-to-ptr)
    if (s)
        *s = (storage){.references = 1, .device = device, .data = nowhere};
    return s;
}

storage *storage_allocate(tarry_device *device, int64_t bytes) {
    storage *s = storage_placeholder(device);
    if (!s)
        return NULL;
    s->stream = stream_current(device);
    void *data = NULL;
    if (s->stream ? allocate_device(&data, bytes, s->stream) : allocate_host(&data, bytes)) {
        free(s);
        return NULL;
    }
    s->data = data;
    s->bytes = bytes;
    gauge_add(&stats_bytes, bytes);
    return s;
}

void storage_release(storage *s) {
    if (!s || --s->references > 0)
        return;
    /* Freeing fails only once the device has, or at exit, and then there is nothing left to free. */
    if (s->stream)
        gpu_try(s->device->gpu, pool_free, s->data, s->stream->native);
    else if (s->bytes)
        recycle_free(s->data, s->bytes);
    gauge_add(&stats_bytes, -s->bytes);
    free(s);
}
