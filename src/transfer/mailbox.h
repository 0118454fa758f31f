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
