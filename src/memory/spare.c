/* Keeping spare blocks. A thread that finds a class busy does without it. */
#include <pthread.h>
#include <stdlib.h>

#include "memory/device.h"

static atomic_bool exiting;

static bool claim(spare *s) { return !atomic_exchange_explicit(&s->busy, true, memory_order_acquire); }

static void unclaim(spare *s) { atomic_store_explicit(&s->busy, false, memory_order_release); }

static spare *claim_class(tarry_stream *stream, int64_t bytes) {
    int class = 63 - __builtin_clzll((uint64_t)bytes | 1);
    tarry_device *device = stream->device;
    bool eligible = stream == &device->default_stream && class < SPARE_CLASSES && !exiting;
    return eligible && claim(&device->spares[class]) ? &device->spares[class] : NULL;
}

/* Freeing fails only once the device has, or at exit, and then there is nothing left to free. */
static void free_block(const gpu *g, tarry_stream *stream, void *data) {
    if (g && data)
        gpu_try(g, pool_free, data, stream_native(stream));
}

static void *exchange(spare *s, void *data, int64_t bytes) {
    void *old = s->data;
    s->data = data;
    s->bytes = bytes;
    unclaim(s);
    return old;
}

void *spare_take(tarry_stream *stream, int64_t bytes) {
    spare *s = claim_class(stream, bytes);
    if (s && s->bytes == bytes)
        return exchange(s, NULL, 0);
    if (s)
        unclaim(s);
    return NULL;
}

/* So that a leak checker sees only what the program has kept. */
static void flush_all(void) {
    exiting = true;
    device_flush_spares();
}

static void flush_at_exit(void) { exiting = atexit(flush_all) != 0; }

void spare_give(tarry_stream *stream, void *data, int64_t bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, flush_at_exit);
    spare *s = claim_class(stream, bytes);
    free_block(stream->device->gpu, stream, s ? exchange(s, data, bytes) : data);
}

void spare_flush(tarry_device *device) {
    for (spare *s = device->spares; s < device->spares + SPARE_CLASSES; s++)
        if (claim(s))
            free_block(device->gpu, &device->default_stream, exchange(s, NULL, 0));
}

int64_t spare_bytes(tarry_device *device) {
    int64_t bytes = 0;
    for (spare *s = device->spares; s < device->spares + SPARE_CLASSES; s++) {
        if (claim(s)) {
            bytes += s->bytes;
            unclaim(s);
        }
    }
    return bytes;
}
