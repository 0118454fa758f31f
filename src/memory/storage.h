/* Storage: a counted block of memory on one device, and the order in which streams may use it. */
#pragma once

#include <stdatomic.h>

#include "memory/device.h"

typedef struct storage {
    atomic_int references;
    tarry_device *device;
    char *data;
    int64_t bytes;
    tarry_stream *stream; /* where it was last used, and where it will be freed; NULL on the CPU */

    /* The graph's, under LOCK_GRAPH. */
    struct node *leaves;         /* the stored nodes that read it */
    int jobs;                    /* programs that read it and are being queued */
    struct storage *prev, *next; /* among all storage that has leaves */
} storage;

/* Memory that is ready for use on the thread's current stream. Fails with NULL. */
storage *storage_allocate(tarry_device *device, int64_t bytes);

/* Storage that stands in for memory in a rehearsal, and has none. */
storage *storage_placeholder(tarry_device *device);

static inline storage *storage_retain(storage *s) {
    s->references++;
    return s;
}

/* The last release frees the memory, after the work queued on it. NULL does nothing. */
void storage_release(storage *s);
