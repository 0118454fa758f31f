/* A snapshot: the pending graph beneath some nodes as an array, operands first, in the order of recording.
 * Memory, scalars and custom operations are numbered slots, so that graphs of one structure share a schedule.
 * It is valid while LOCK_GRAPH is held. Of a node, the scheduler reads only what the key below covers. */
#pragma once

#include "graph/walk.h"
#include "graph/window.h"

/* X(constant, what tarry_explain says) */
#define STORE_REASONS(X)                                                      \
    X(STORE_ASKED, "asked for")                                               \
    X(STORE_HELD, "a handle has it, and it is cheaper stored than pending")   \
    X(STORE_STATE, "the loop's next step will use it")                        \
    X(STORE_REUSED, "an earlier evaluation computed it too")                  \
    X(STORE_REDUCED, "a reduction that outlives this evaluation")             \
    X(STORE_CUT, "where a long graph is cut")                                 \
    X(STORE_REPEATED, "it would be computed several times")                   \
    X(STORE_GATHERED, "a gather reads it")                                    \
    X(STORE_CALLED, "a library call reads it")                                \
    X(STORE_RESULT, "a library call gives it")                                \
    X(STORE_OTHER_ROWS, "its reduction does not fit the kernel that uses it") \
    X(STORE_SCANNED, "its scan does not fit the kernel that uses it")         \
    X(STORE_SCATTERED, "a scatter")                                           \
    X(STORE_RESHAPED, "its reshape cannot be expressed as strides")           \
    X(STORE_PIECES, "it has too many pieces")                                 \
    X(STORE_SHIFTED, "a stencil reads it")                                    \
    X(STORE_FULL, "the kernel that uses it is full")                          \
    X(STORE_WRITTEN, "a write that runs in place")                            \
    X(STORE_GROUND, "a write goes over it")                                   \
    X(STORE_OVERWRITTEN, "a write goes over what it reads")

#define STORE_CONSTANT(constant, words) constant,
typedef enum store_reason { STORE_NOT, STORE_REASONS(STORE_CONSTANT) } store_reason;

/* Memory to write an array into: base[offset + sum(coordinate * stride)]. NULL strides are dense. */
typedef struct target {
    storage *storage; /* NULL for the caller's own memory, which the device can reach */
    char *base;
    int64_t offset;
    const int64_t *strides;
} target;

typedef struct entry {
    node *node;
    int operand_count; /* 0 too if the snapshot stops at it */
    int *operands;
    int user_count;    /* edges from within the snapshot */
    int slot;          /* of a leaf's memory, a constant's scalar or a custom operation */
    store_reason root; /* why it must be stored, if it must */
    bool survives;     /* a hold, or a user outside the snapshot, keeps it alive */
    bool affordable;   /* it may be stored merely to save time */
} entry;

/* The memory of one storage, whose address is that of the element at `origin`. */
typedef struct slot {
    storage *storage; /* NULL for a target in the caller's own memory */
    char *address;
    int64_t origin;
    int leaf_count; /* of those in the snapshot that do not survive it */
    int phase;
    bool whole_words; /* as in an access of a program, and so is the phase */
    bool outside;     /* outside code can write to it */

    /* Its size, if nothing beyond the snapshot reads it, so that a step may overwrite it; else 0. */
    int64_t spare_bytes;
} slot;

typedef struct snapshot {
    arena *arena;
    tarry_device *device;
    int count;
    entry *entries;
    LIST(slot) slots;
    LIST(const tarry_custom *) customs;
    int *custom_table; /* their slots plus one, hashed by address */
    LIST(scalar) scalars;
    bool has_survivors; /* pending values that are not roots, or other readers of an orphan */
    const target *into; /* or NULL. Its memory is slot 0, and it takes the value of entry `written`. */
    int written;
} snapshot;

/* A node that a snapshot starts from. Those of one snapshot are of one device, and not empty. */
typedef struct root {
    node *node;
    store_reason reason; /* STORE_NOT for one that is merely to be looked at */
} root;

typedef LIST(root) root_list;

/* If there is a target, the first root is written to it and not stored. If `within` is not NULL, the snapshot
 * stops at pending nodes that are not in that window. */
void snapshot_take(snapshot *s, arena *a, const root_list *roots, const target *into, const window *within);

/* The slot for memory that starts at `base`, and whose first use is the element at `origin`. */
slot snapshot_describe_slot(const tarry_device *device, storage *memory, char *base, int64_t origin,
                            tarry_dtype dtype);

/* All that a schedule depends on: structure, shapes, strides, alignment and aliasing. */
typedef LIST(uint64_t) snapshot_key;
void snapshot_make_key(const snapshot *s, snapshot_key *key);

/* The entries that are roots. */
void snapshot_list_roots(const snapshot *s, root_list *roots);

static inline bool slot_is_shared_orphan(const slot *own) {
    return own->storage && storage_is_orphan(own->storage) && !own->spare_bytes;
}

/* Of the last snapshot that was taken. */
static inline bool snapshot_has(const snapshot *s, const node *n) {
    return n->number < s->count && s->entries[n->number].node == n;
}

static inline bool entry_is_leaf(const entry *e) { return e->node->kind == NODE_STORED; }

static inline bool entry_has_outside_users(const entry *e) { return e->node->user_count > e->user_count; }

/* Whether an entry is a root, or the value for the target. */
static inline bool snapshot_asks_for(const snapshot *s, int number) {
    return s->entries[number].root || (s->into && number == s->written);
}

/* Where a leaf starts, from its slot's address. */
static inline int64_t snapshot_leaf_offset(const snapshot *s, const entry *leaf) {
    return leaf->node->offset - s->slots.items[leaf->slot].origin;
}
