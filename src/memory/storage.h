/* Storage: a counted block of memory on one device, and the order in which streams may use it. */
#pragma once

#include "base/lock.h"
#include "memory/allocate.h"
#include "memory/callback.h"
#include "memory/echo.h"
#include "memory/history.h"
#include "memory/pointer.h"

typedef struct storage {
    atomic_int references;
    tarry_device *device;
    char *data;
    int64_t bytes;
    bool owned;           /* Tarry allocated it */
    atomic_bool exported; /* outside code has had its address on a GPU, and may have work queued on it; see
                             quarantine.h */
    bool frozen;          /* it was exported on the promise that it keeps its value; under LOCK_GRAPH */
    tarry_memory_kind memory; /* of wrapped storage */
    _Atomic echo echo;        /* of its one element, until that is next written */
    deletion *deletion;
    history history; /* under LOCK_ORDER; unused while it has a region, which has one */

    /* Changed under both LOCK_GRAPH and LOCK_ORDER. */
    struct region *region; /* not NULL if outside code can write to it */
    struct storage *prev_alias, *next_alias;
    bool lost; /* its owner has taken it back while values still read it */

    /* The graph's, under LOCK_GRAPH. */
    struct node *leaves; /* the stored nodes that read it */
    int leaf_count;
    int64_t held_bytes;                        /* the sum of those of its held leaves */
    struct storage *prev, *next;               /* among the orphans; prev is NULL if it is not one */
    struct storage *prev_active, *next_active; /* among its region's; prev_active is NULL if it is not */
    int64_t looks; /* how often writes have passed over its leaves; see execute/copy_on_write.c */
    int pins;      /* by threads that are queueing work on it; see storage_pins */
    unsigned pins_fork_count;
    const void *overwriter; /* the thread that is computing a value in place of its leaves, or NULL */
    int slot;               /* in the last snapshot that met it */
} storage;

/* All the storage that outside code can write to and that overlaps, directly or through other storage, and so
 * has one history. */
typedef struct region {
    range range;
    storage *aliases;
    storage *active; /* the aliases that may have readers or pins; under LOCK_GRAPH */
    history history;
} region;

/* ---- storage.c ---- */

/* Storage that has no memory yet. Fails with NULL. */
storage *storage_new(tarry_device *device);

/* How many bytes from `data` a kernel may read. Tarry's own device memory ends at a whole 8-byte word. */
static inline int64_t storage_readable_bytes(const storage *s) {
    return s->owned ? memory_whole_words(s->bytes) : s->bytes;
}

static inline storage *storage_retain(storage *s) {
    s->references++;
    return s;
}

/* Whether it is Tarry's alone, so that a value there may be overwritten once nothing else reads it. */
static inline bool storage_is_private(const storage *s) { return s->owned && !s->region && !s->frozen; }

/* A forked child does not count the pins of its parent's threads, which will never finish there. */
static inline int storage_pins(const storage *s) {
    return s->pins_fork_count == lock_fork_count() ? s->pins : 0;
}

static inline int storage_add_pins(storage *s, int change) {
    s->pins = (int)max64(storage_pins(s) + change, 0);
    s->pins_fork_count = lock_fork_count();
    return s->pins;
}

/* The last release frees the memory, after the work queued on it. For outside storage it needs LOCK_GRAPH.
 * NULL does nothing. */
void storage_release(storage *s);

/* Gives wrapped storage its deleter, from when on its bytes count as adopted. Needs LOCK_GRAPH. */
void storage_adopt(storage *s, deletion *d);

/* The bytes that arrays keep alive, allocated or adopted. Needs LOCK_GRAPH. */
int64_t storage_bytes_kept(void);

/* ---- region.c ---- */

/* Put storage that outside code can write to in a region, and take it out. Both need LOCK_GRAPH. Leaving
 * needs LOCK_ORDER too, and gives the storage a copy of the region's history. */
tarry_status region_join(storage *s);
void region_leave(storage *s);

/* Put outside storage on its region's active list, and take it off. Both need LOCK_GRAPH. */
void region_activate(storage *s);
void region_deactivate(storage *s);

/* ---- storage_use.c ---- */

/* Memory that is ready for use on a stream. May return MEMORY_SHORT. */
tarry_status storage_allocate(tarry_stream *stream, int64_t bytes, storage **out);

typedef struct storage_use {
    storage *storage;
    bool writes;
} storage_use;

/* Work on a stream, or on the host if that is the CPU's, goes between these two. The first may wait for a
 * device, so LOCK_GRAPH is dropped. It fails if the stream is being captured. */
tarry_status storage_await(tarry_stream *stream, int count, const storage_use *uses);
void storage_note(tarry_stream *stream, int count, const storage_use *uses);

/* Both at once, for work that outside code has queued, or if `open` is yet to queue, which exports the
 * storage. */
tarry_status storage_hand_over(tarry_stream *stream, storage_use use, bool open);
