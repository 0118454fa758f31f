/* The mailboxes that are not in use. They are made a page at a time, and kept. */
#include "transfer/mailbox.h"

#include <string.h>
#include <utlist.h>

#include "base/clock.h"
#include "base/error.h"
#include "memory/device.h"

enum { PAGE_BYTES = 4096, WATCH_NANOSECONDS = 20000 };

/* An element that happens to equal this is merely waited for. */
static const uint64_t vacant = 0xa5a5a5a5a5a5a5a5;

static mailbox *idle, *abandoned;

void mailbox_return(mailbox *box) {
    mailbox **list = box->abandoned ? &abandoned : &idle;
    LL_PREPEND(*list, box);
}

static void reclaim_abandoned(void) {
    mailbox *box = abandoned;
    abandoned = NULL;
    for (mailbox *next; box; box = next) {
        next = box->next;
        if (gpu_try(box->gpu, event_query, box->abandoned) != DRIVER_NOT_READY) {
            gpu_try(box->gpu, event_destroy, box->abandoned);
            box->abandoned = NULL;
        }
        mailbox_return(box);
    }
}

mailbox *mailbox_borrow(const gpu *g) {
    /* A forked child does not even have the pages. */
    if (gpu_check_process(g))
        return NULL;
    reclaim_abandoned();
    if (!idle) {
        void *page = NULL;
        if (gpu_call(g, host_allocate, &page, PAGE_BYTES, DRIVER_HOST_PORTABLE_MAPPED) || !page)
            return NULL;
        memset(page, 0, PAGE_BYTES);
        for (size_t i = 0; i < PAGE_BYTES / sizeof(mailbox); i++)
            mailbox_return((mailbox *)page + i);
    }
    mailbox *box = idle;
    idle = box->next;
    box->value.words[0] = vacant;
    return box;
}

static bool watch(const mailbox *box) {
    for (int64_t end = clock_nanoseconds() + WATCH_NANOSECONDS; clock_nanoseconds() < end;)
        if (__atomic_load_n(&box->value.words[0], __ATOMIC_ACQUIRE) != vacant)
            return true;
    return false;
}

/* The write is still to come, so the mailbox's next user must follow it. */
static void abandon(mailbox *box, tarry_stream *stream) {
    const gpu *g = box->gpu = stream->device->gpu;
    if (gpu_try(g, event_create, &box->abandoned, DRIVER_EVENT_UNTIMED) ||
        gpu_try(g, event_record, box->abandoned, stream_native(stream)))
        gpu_try(g, stream_synchronize, stream_native(stream));
}

tarry_status mailbox_await(mailbox *box, tarry_stream *stream, bool arrives_whole) {
    if (arrives_whole && watch(box))
        return TARRY_OK;
    tarry_status status = stream_await(stream);
    if (status == TARRY_ERROR_INTERRUPTED)
        abandon(box, stream);
    return status;
}
