/* The mailboxes that are not in use. They are made a page at a time, and kept. */
#include "transfer/mailbox.h"

enum { PAGE_BYTES = 4096 };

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
        if (gpu_call(g, host_allocate, &page, PAGE_BYTES, DRIVER_HOST_PORTABLE_MAPPED))
            return NULL;
        for (size_t i = 0; i < PAGE_BYTES / sizeof(mailbox); i++)
            mailbox_return((mailbox *)page + i);
    }
    mailbox *box = spare;
    spare = box->next;
    return box;
}
