/* Keeping a history, and waiting for it. */
#include "memory/history.h"

#include <string.h>

static int reader_place(const history *h, const tarry_stream *s) {
    int i = 0;
    while (i < HISTORY_READERS && h->readers[i].stream && h->readers[i].stream != s)
        i++;
    return i;
}

static void clear_readers(history *h) {
    for (int i = 0; i < HISTORY_READERS && h->readers[i].stream; i++)
        moment_set(&h->readers[i], NULL, 0);
}

void history_clear(history *h) {
    moment_set(&h->writer, NULL, 0);
    clear_readers(h);
}

void history_copy(history *to, const history *from) {
    moment_set(&to->writer, from->writer.stream, from->writer.tick);
    for (int i = 0; i < HISTORY_READERS; i++)
        moment_set(&to->readers[i], from->readers[i].stream, from->readers[i].tick);
}

static int await_all(const history *h, tarry_stream *waiter, bool writes) {
    int place = reader_place(h, waiter);
    bool has_waited = place < HISTORY_READERS && h->readers[place].stream && h->writer.tick != TICK_OPEN;
    int result = has_waited ? DRIVER_OK : moment_await(h->writer, waiter);
    for (int i = 0; !result && writes && i < HISTORY_READERS && h->readers[i].stream; i++)
        result = moment_await(h->readers[i], waiter);
    return result;
}

int history_await(const history *h, tarry_stream *waiter, bool writes) {
    if (waiter->device->gpu)
        return await_all(h, waiter, writes);
    /* The history may change, or be freed, while the host waits. */
    history copy = {0};
    history_copy(&copy, h);
    int result = await_all(&copy, waiter, writes);
    history_clear(&copy);
    return result;
}

/* A use by outside code stays open, whatever follows it in its stream. */
static void advance(moment *m, moment use) {
    if (m->stream != use.stream)
        moment_set(m, use.stream, use.tick);
    else if (use.tick > m->tick)
        m->tick = use.tick;
}

void history_add(history *h, moment use, bool writes) {
    if (writes) {
        advance(&h->writer, use);
        clear_readers(h);
        return;
    }
    int place = reader_place(h, use.stream);
    if (place == HISTORY_READERS) {
        /* The list is full. The new reader waits for the oldest, and so can take its place. */
        moment oldest = h->readers[0];
        moment_await(oldest, use.stream);
        if (use.tick != TICK_OPEN)
            use.tick = stream_tick(use.stream);
        memmove(h->readers, h->readers + 1, --place * sizeof(moment));
        h->readers[place] = oldest;
    }
    advance(&h->readers[place], use);
}

tarry_stream *history_close(history *h, tarry_device *device, bool reuse) {
    tarry_stream *last = h->readers[0].stream ? h->readers[0].stream : h->writer.stream;
    if (!last)
        return NULL;
    /* A sole reader has waited for the writer. */
    bool alone = !h->readers[1].stream && (h->writer.stream == last || h->writer.tick != TICK_OPEN);
    if (!reuse || !alone || last->retired) {
        last = &(device->gpu ? device : last->device)->janitor;
        await_all(h, last, true);
    }
    history_clear(h);
    return last;
}
