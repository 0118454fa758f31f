/* Allocation, its limits, and what is tried when memory runs out. */
#include "memory/allocate.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/error.h"
#include "library/plans.h"
#include "memory/callback.h"
#include "memory/recycle.h"
#include "memory/synchronize.h"

typedef struct shortage {
    tarry_device *device;
    int64_t bytes;
    bool by_limit;
} shortage;

static _Thread_local shortage last_shortage;

/* The bytes that this thread has reserved, less those that it has returned. */
static _Thread_local int64_t balance;

tarry_status memory_reserve(tarry_device *device, int64_t bytes) {
    int64_t now = device->bytes.now, limit = device->limit;
    while (bytes <= limit - now) {
        if (atomic_compare_exchange_weak(&device->bytes.now, &now, now + bytes)) {
            balance += bytes;
            return TARRY_OK;
        }
    }
    last_shortage = (shortage){device, bytes, limit != INT64_MAX};
    return MEMORY_SHORT;
}

void memory_return(tarry_device *device, int64_t bytes) {
    device->bytes.now -= bytes;
    balance -= bytes;
}

tarry_status memory_settle(tarry_device *device, int64_t bytes, const driver *d, int result) {
    if (result == DRIVER_OK) {
        gauge_raise_peak(&device->bytes, device->bytes.now);
        return TARRY_OK;
    }
    memory_return(device, bytes);
    last_shortage = (shortage){device, bytes, false};
    return result == DRIVER_OUT_OF_MEMORY ? MEMORY_SHORT : driver_fail(d, result, "allocation");
}

static int allocate_host(void **data, int64_t bytes) {
    return (*data = recycle_allocate(bytes)) ? DRIVER_OK : DRIVER_OUT_OF_MEMORY;
}

static int allocate_from_pool(void **data, int64_t bytes, tarry_stream *stream) {
    if ((*data = spare_take(stream, bytes)))
        return DRIVER_OK;
    if (stream_is_captured(stream))
        return DRIVER_CAPTURING;
    quarantine_flush_if_full(stream->device);
    const gpu *g = stream->device->gpu;
    return gpu_try(g, pool_allocate, data, (size_t)memory_whole_words(bytes), g->device.pool,
                   stream_native(stream));
}

tarry_status memory_allocate(void **data, int64_t bytes, tarry_stream *stream) {
    const gpu *g = stream->device->gpu;
    if (memory_reserve(stream->device, bytes))
        return MEMORY_SHORT;
    int result = g ? allocate_from_pool(data, bytes, stream) : allocate_host(data, bytes);
    return memory_settle(stream->device, bytes, g ? g->driver : NULL, result);
}

static void flush_blocks(tarry_device *device) {
    spare_flush(device);
    quarantine_flush(device);
}

/* So that a leak checker sees only what the program has kept. */
static void flush_at_exit(void) {
    device_is_exiting = true;
    for (int i = 0; i < DEVICE_MAX_GPUS; i++)
        if (device_if_open(i))
            flush_blocks(device_if_open(i));
}

static void register_flush(void) { device_is_exiting = atexit(flush_at_exit) != 0; }

static void prepare_to_keep_blocks(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, register_flush);
}

void memory_free(void *data, int64_t bytes, tarry_stream *stream) {
    if (stream->device->gpu) {
        prepare_to_keep_blocks();
        spare_give(stream, data, bytes);
    } else {
        recycle_free(data, bytes);
    }
    memory_return(stream->device, bytes);
}

void memory_free_exported(void *data, int64_t bytes, tarry_device *device) {
    prepare_to_keep_blocks();
    quarantine_add(device, data, bytes);
    memory_return(device, bytes);
}

/* The pool lets go only of memory whose release the host has seen. */
static tarry_status trim(tarry_device *device) {
    const gpu *g = device->gpu;
    flush_blocks(device);
    if (device_synchronize(device))
        return error_status();
    plans_trim(g);
    if (g)
        return gpu_call(g, pool_trim, g->device.pool, 0);
    recycle_trim();
    return TARRY_OK;
}

static tarry_status report(shortage s) {
    int64_t in_use = s.device->bytes.now;
    if (s.by_limit)
        return fail(TARRY_ERROR_MEMORY,
                    "out of memory on %s for %" PRId64 " bytes, with %" PRId64
                    " in use and a limit of %" PRId64,
                    s.device->name, s.bytes, in_use, s.device->limit);
    return fail(TARRY_ERROR_MEMORY, "out of memory on %s for %" PRId64 " bytes, with %" PRId64 " in use",
                s.device->name, s.bytes, in_use);
}

tarry_status memory_review(tarry_device *device, tarry_status status, bool exhausted) {
    if (status != TARRY_ERROR_MEMORY || exhausted || !error_take_back())
        return status;
    last_shortage = (shortage){.device = device};
    return MEMORY_SHORT;
}

tarry_status memory_relieve(bool *exhausted) {
    shortage s = last_shortage;
    if (*exhausted) {
        *exhausted = false;
        return report(s);
    }
    int64_t before = s.device->bytes.now, balance_before = balance;
    callback_run_hook(s.device, s.bytes);
    callback_run_deleters(true);
    /* The hook may have freed another library's memory, which Tarry does not count, so there is always one
     * more try. The balance shows what it freed of Tarry's, even if another thread has taken that since. */
    bool freed_nothing = s.device->bytes.now >= before && balance >= balance_before;
    tarry_status status = s.by_limit ? TARRY_OK : trim(s.device);
    *exhausted = freed_nothing && !status;
    return status;
}

tarry_status tarry_trim(tarry_device *device) {
    return error_enter_with(__func__, device, "the device") ? trim(device) : error_status();
}

tarry_status tarry_set_memory_limit(tarry_device *device, int64_t bytes) {
    if (!error_enter_with(__func__, device, "the device"))
        return error_status();
    if (bytes < 0)
        return fail(TARRY_ERROR_ARGUMENT, "the limit is %" PRId64 " bytes", bytes);
    device->limit = bytes;
    return TARRY_OK;
}
