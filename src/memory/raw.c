/* The caller's own allocations. Each is remembered, so that it is counted and a bad free is an error. */
#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#include "base/error.h"
#include "base/lock.h"
#include "memory/allocate.h"
#include "memory/pointer.h"
#include "memory/synchronize.h"

typedef struct block {
    void *data;
    int64_t bytes;
    tarry_memory_kind kind;
    tarry_device *device; /* whose driver made it */
    bool pooled;
    UT_hash_handle hh;
} block;

static block *blocks; /* under LOCK_ORDER */

static tarry_device *payer(const block *b) {
    return b->kind == TARRY_MEMORY_PINNED ? &device_cpu : b->device;
}

static tarry_status take_from_driver(block *b) {
    const gpu *g = b->device->gpu;
    size_t bytes = (size_t)b->bytes;
    if (memory_reserve(payer(b), b->bytes))
        return MEMORY_SHORT;
    int result = b->kind == TARRY_MEMORY_DEVICE ? gpu_try(g, device_allocate, &b->data, bytes)
                 : b->kind == TARRY_MEMORY_PINNED
                     ? gpu_try(g, host_allocate, &b->data, bytes, DRIVER_HOST_PORTABLE_MAPPED)
                     : gpu_try(g, managed_allocate, &b->data, bytes, DRIVER_MANAGED_GLOBAL);
    return memory_settle(payer(b), b->bytes, g->driver, result);
}

/* With a stream, in its order. */
static tarry_status give_back(block *b, tarry_stream *stream) {
    const gpu *g = b->device->gpu;
    tarry_status status = TARRY_OK;
    if (stream) {
        memory_free(b->data, b->bytes, stream);
    } else {
        status = b->kind == TARRY_MEMORY_PINNED ? gpu_call(g, host_free, b->data)
                                                : gpu_call(g, device_free, b->data);
        memory_return(payer(b), b->bytes);
    }
    free(b);
    return status;
}

static bool remember(block *b) {
    lock_take(LOCK_ORDER);
    HASH_ADD_PTR(blocks, data, b);
    bool added = b->hh.tbl;
    lock_drop(LOCK_ORDER);
    return added;
}

static tarry_status allocate(void **pointer, size_t bytes, tarry_memory_kind kind, tarry_device *device,
                             tarry_stream *stream) {
    if (!pointer)
        return fail(TARRY_ERROR_ARGUMENT, "the place for the pointer is NULL");
    if (bytes > INT64_MAX)
        return fail_or_keep(true, TARRY_ERROR_MEMORY, "no device has %zu bytes", bytes);
    if (!bytes) {
        *pointer = NULL;
        return TARRY_OK;
    }
    block *b = error_malloc(sizeof *b);
    if (!b)
        return TARRY_ERROR_MEMORY;
    *b = (block){.bytes = (int64_t)bytes,
                 .kind = device->gpu ? kind : TARRY_MEMORY_HOST,
                 .device = device,
                 .pooled = stream};
    tarry_status status;
    bool exhausted = false;
    do
        status = stream ? memory_allocate(&b->data, b->bytes, stream) : take_from_driver(b);
    while (status == MEMORY_SHORT && !(status = memory_relieve(&exhausted)));
    if (status) {
        free(b);
        return status;
    }
    if (!remember(b)) {
        give_back(b, stream);
        return fail(TARRY_ERROR_MEMORY, "out of host memory for the list of allocations");
    }
    *pointer = b->data;
    return TARRY_OK;
}

tarry_status tarry_alloc(void **pointer, size_t bytes, tarry_memory_kind kind, tarry_device *device) {
    if (!error_enter_with(__func__, device, "the device"))
        return error_status();
    if (kind < TARRY_MEMORY_HOST || kind > TARRY_MEMORY_MANAGED)
        return fail(TARRY_ERROR_ARGUMENT, "%d is not a kind of memory", kind);
    if (kind == TARRY_MEMORY_HOST || !device->gpu)
        return allocate(pointer, bytes, kind, &device_cpu, &device_cpu.default_stream);
    return allocate(pointer, bytes, kind, device, NULL);
}

tarry_status tarry_alloc_async(void **pointer, size_t bytes, tarry_stream *stream) {
    return error_enter_with(__func__, stream, "the stream")
               ? allocate(pointer, bytes, TARRY_MEMORY_DEVICE, stream->device, stream)
               : error_status();
}

/* Takes a block off the list, if `stream` is NULL or can free it. Fails with NULL. */
static block *forget(void *pointer, const tarry_stream *stream) {
    block *b;
    lock_take(LOCK_ORDER);
    HASH_FIND_PTR(blocks, &pointer, b);
    if (!b)
        error_record(TARRY_ERROR_ARGUMENT,
                     "%p is not from tarry_alloc or tarry_alloc_async, or was freed already", pointer);
    else if (stream && (b->device != stream->device || (b->device->gpu && b->kind != TARRY_MEMORY_DEVICE)))
        b = fail_null(TARRY_ERROR_ARGUMENT, "a stream on %s cannot free %s memory of %s; use tarry_free",
                      stream->device->name, pointer_memory_name(b->kind), b->device->name);
    else
        HASH_DEL(blocks, b);
    lock_drop(LOCK_ORDER);
    return b;
}

tarry_status tarry_free(void *pointer) {
    error_enter(__func__);
    block *b = pointer ? forget(pointer, NULL) : NULL;
    if (!b)
        return pointer ? error_status() : TARRY_OK;
    if (!b->device->gpu)
        return give_back(b, &device_cpu.default_stream);
    /* A peer may be copying device memory too. The driver waits for a block's own device, unless it is from a
     * pool. */
    bool shared = b->kind != TARRY_MEMORY_DEVICE || b->device->peers;
    bool failed = (shared && device_drain_others(b->device)) || (b->pooled && device_drain(b->device));
    return give_back(b, NULL) || failed ? error_status() : TARRY_OK;
}

tarry_status tarry_free_async(void *pointer, tarry_stream *stream) {
    if (!error_enter_with(__func__, stream, "the stream"))
        return error_status();
    block *b = pointer ? forget(pointer, stream) : NULL;
    return b ? give_back(b, stream) : pointer ? error_status() : TARRY_OK;
}
