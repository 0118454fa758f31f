/* Keeping spare blocks. A thread that finds a class busy does without it. */
#include "memory/device.h"

static bool claim(spare *s) { return !atomic_exchange_explicit(&s->busy, true, memory_order_acquire); }

static void unclaim(spare *s) { atomic_store_explicit(&s->busy, false, memory_order_release); }

static spare *claim_class(tarry_stream *stream, int64_t bytes) {
    int class = 63 - __builtin_clzll((uint64_t)bytes | 1);
    tarry_device *device = stream->device;
    bool eligible = stream == &device->default_stream && class < SPARE_CLASSES;
    return eligible && claim(&device->spares[class]) ? &device->spares[class] : NULL;
}

/* Freeing fails only once the device has, or at exit, and then there is nothing left to free. */
static void free_block(const gpu *g, tarry_stream *stream, spare_block block) {
    if (block.data && stream_is_captured(stream))
        quarantine_add(stream->device, block.data, block.bytes);
    else if (block.data)
        gpu_try(g, pool_free, block.data, stream_native(stream));
}

/* Both of these end the claim. */
static spare_block take_out(spare *s, int place) {
    spare_block taken = s->blocks[place];
    for (; place + 1 < SPARE_DEPTH; place++)
        s->blocks[place] = s->blocks[place + 1];
    s->blocks[place] = (spare_block){0};
    unclaim(s);
    return taken;
}

/* Gives the block that it pushes out. */
static spare_block put_in(spare *s, spare_block block) {
    int last = block.bytes >> SPARE_SMALL_CLASSES ? 0 : SPARE_DEPTH - 1;
    spare_block oldest = s->blocks[last];
    for (int place = last; place > 0; place--)
        s->blocks[place] = s->blocks[place - 1];
    s->blocks[0] = block;
    unclaim(s);
    return oldest;
}

void *spare_take(tarry_stream *stream, int64_t bytes) {
    spare *s = claim_class(stream, bytes);
    for (int place = 0; s && place < SPARE_DEPTH; place++)
        if (s->blocks[place].bytes == bytes)
            return take_out(s, place).data;
    if (s)
        unclaim(s);
    return NULL;
}

void spare_give(tarry_stream *stream, void *data, int64_t bytes) {
    const gpu *g = stream->device->gpu;
    spare *s = device_is_exiting ? NULL : claim_class(stream, bytes);
    spare_block block = {data, bytes};
    free_block(g, stream, s ? put_in(s, block) : block);
}

void spare_flush(tarry_device *device) {
    for (spare *s = device->spares; s < device->spares + SPARE_CLASSES; s++)
        for (int i = 0; i < SPARE_DEPTH && claim(s); i++)
            free_block(device->gpu, &device->default_stream, take_out(s, 0));
}

int64_t spare_bytes(tarry_device *device) {
    int64_t bytes = 0;
    for (spare *s = device->spares; s < device->spares + SPARE_CLASSES; s++) {
        if (claim(s)) {
            for (int i = 0; i < SPARE_DEPTH; i++)
                bytes += s->blocks[i].bytes;
            unclaim(s);
        }
    }
    return bytes;
}
