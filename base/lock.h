/* The process's locks. A thread takes them in the order listed, and holds none while it compiles, waits for a
 * device (but for stream_drain) or calls the user's code. All are held across fork, so a child inherits
 * consistent state. */
#pragma once

typedef enum lock_id {
    LOCK_GRAPH,    /* handles, nodes, and which of them read each storage */
    LOCK_DEVICES,  /* opening a device */
    LOCK_ORDER,    /* streams, the ones each storage was used on, deleters and raw allocations */
    LOCK_KERNELS,  /* the loaded kernels, idle plans and handles, and raising a kernel's shared memory */
    LOCK_STAGING,  /* the pinned buffers that transfers borrow */
    LOCK_WORKERS,  /* the thread pool */
    LOCK_DEPUTIES, /* the calls handed to deputies */
    LOCK_RECYCLE,  /* the host blocks kept for reuse */
    LOCK_COUNT
} lock_id;

void lock_take(lock_id id);
void lock_drop(lock_id id);

/* Drops a held lock until another thread calls lock_wake on it. May return early. */
void lock_wait(lock_id id);
void lock_wait_at_most(lock_id id, long nanoseconds);
void lock_wake(lock_id id);

/* How many forks separate this process from the one that loaded the library. State that belongs to other
 * threads or to a GPU driver is void once this has changed. */
unsigned lock_fork_count(void);
