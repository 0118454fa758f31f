/* The mailboxes that are not in use. They are made a page at a time, and kept. */
#include "transfer/mailbox.h"

#include <time.h>

enum { PAGE_BYTES = 4096, WATCH_NANOSECONDS = 20000 };

/* An element that happens to equal this is merely waited for. */
static const uint64_t vacant = 0xa5a5a5a5a5a5a5a5;

static mailbox *spare;

void mailbox_return(mailbox *box) {
    box->next = spare;
    spare = box;
}

mailbox *mailbox_borrow(const gpu *g) {
    /* A forked child does not even have the pages. */
    if (gpu_check_process(g))
        return NULL;
    if (!spare) {
        void *page = NULL;
        if (gpu_call(g, host_allocate, &page, PAGE_BYTES, DRIVER_HOST_PORTABLE_MAPPED) || !page)
            return NULL;
        for (size_t i = 0; i < PAGE_BYTES / sizeof(mailbox); i++)
            mailbox_return((mailbox *)page + i);
    }
    mailbox *box = spare;
    spare = box->next;
    box->value.words[0] = vacant;
    return box;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

bool mailbox_watch(const mailbox *box) {
    for (int64_t end = nanoseconds() + WATCH_NANOSECONDS; nanoseconds() < end;)
        if (__atomic_load_n(&box->value.words[0], __ATOMIC_ACQUIRE) != vacant)
            return true;
    return false;
}
