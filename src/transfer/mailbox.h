/* Mailboxes: pinned host memory that a kernel writes one element to, which saves a copy after the kernel. */
#pragma once

#include "gpu/gpu.h"

typedef struct mailbox {
    _Alignas(64) scalar value;
    struct mailbox *next;
} mailbox;

/* Both need LOCK_GRAPH. Every device can write to every mailbox. Borrowing fails with NULL. */
mailbox *mailbox_borrow(const gpu *g);
void mailbox_return(mailbox *box);

/* Watches a borrowed mailbox briefly, and says whether an element of up to a word has arrived. It shows there
 * microseconds before the driver learns that the kernel is done. If not, the caller waits for the stream. */
bool mailbox_watch(const mailbox *box);
