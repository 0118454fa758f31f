/* The lifetime of storage. */
#include "memory/storage.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/lock.h"

static int64_t adopted_bytes;

storage *storage_new(tarry_device *device) {
    storage *s = error_malloc(sizeof *s);
    if (s)
        *s = (storage){.references = 1, .device = device};
    return s;
}

void storage_adopt(storage *s, deletion *d) {
    s->deletion = d;
    adopted_bytes += s->bytes;
}

int64_t storage_bytes_kept(void) { return stats_bytes.now + adopted_bytes; }

static void free_memory(storage *s) {
    if (s->exported) {
        memory_free_exported(s->data, s->bytes, s->device);
    } else {
        tarry_stream *last = history_close(&s->history, s->device, true);
        memory_free(s->data, s->bytes, last && s->device->gpu ? last : &s->device->default_stream);
    }
    gauge_add(&stats_bytes, -s->bytes);
}

void storage_release(storage *s) {
    if (!s || --s->references > 0)
        return;
    bool ordered = s->device->gpu || s->region || s->deletion;
    if (ordered)
        lock_take(LOCK_ORDER);
    if (s->region)
        region_leave(s);
    if (s->deletion) {
        adopted_bytes -= s->bytes;
        callback_queue(s->deletion, history_close(&s->history, s->device, false));
    } else if (s->owned) {
        free_memory(s);
    }
    history_clear(&s->history);
    if (ordered)
        lock_drop(LOCK_ORDER);
    free(s);
}
