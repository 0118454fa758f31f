/* A history: the streams that have used some memory, which its next user must follow. Everything here needs
 * LOCK_ORDER; an int is a driver result. */
#pragma once

#include "memory/moment.h"

enum { HISTORY_READERS = 3 };

/* Each reader has waited for the writer. The oldest comes first. */
typedef struct history {
    moment writer, readers[HISTORY_READERS];
} history;

void history_copy(history *to, const history *from);
void history_clear(history *h);

/* Makes a stream wait until it may read, or write. For the CPU's, the lock is dropped meanwhile. */
int history_await(const history *h, tarry_stream *waiter, bool writes);

/* Notes a use by a stream that has waited. */
void history_add(history *h, moment use, bool writes);

/* Empties it. Returns a stream whose later work follows all the uses, or NULL if there were none: the one
 * stream that they were on, if `reuse` allows, and otherwise a janitor of `device` or of theirs. */
tarry_stream *history_close(history *h, tarry_device *device, bool reuse);
