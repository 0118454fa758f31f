/* The partition: a pure function from a snapshot to kernels. It sees no address and no history.
 *
 * It decides each entry once, from the last to the first, when all its uses are known. The entry is fused
 * into every kernel that uses it, or else it is stored: by one of those, by a sibling's kernel, or by a new
 * one. Either way its operands gain uses. Kernels are numbered as they are made, and run from the highest
 * number down, so a kernel may store anything whose readers all have lower numbers. */
#pragma once

#include "lower/lower.h"
#include "schedule/measure.h"

/* An entry as one kernel needs it, under one map and guard. */
typedef struct use {
    visit visit;
    struct kernel *kernel;
    struct use *next;     /* of the same entry */
    double points;        /* at which the kernel wants its value */
    bool under_reduction; /* so it varies along the row */
    bool under_reshape;   /* so its coordinates may carry from one axis into another */
    bool under_unrolled;  /* so the entry has a use for each element of a short row */
} use;

/* A kernel stores a use's value at offset + sum(coordinate * stride) of an entry. NULL strides are dense. */
typedef struct output {
    int entry;
    use *use;
    int64_t offset;
    const int64_t *strides;
} output;

typedef enum kernel_kind {
    KERNEL_VALUES,  /* stores whole entries */
    KERNEL_PIECE,   /* stores one piece of an entry, or several of one shape */
    KERNEL_PART,    /* stores only the elements of an entry that other kernels read */
    KERNEL_WRITE,   /* stores a write's region, in its ground's memory if it can */
    KERNEL_SCATTER, /* the same for a scatter; its outputs are the positions and the values */
    KERNEL_CALL,    /* is a library call, whose outputs have no uses */
    KERNEL_TARGET   /* writes to the snapshot's target */
} kernel_kind;

typedef struct kernel_state {
    program_room room;
    uint64_t customs;
    guard *guards;
    int output_count;
} kernel_state;

typedef struct kernel {
    kernel_kind kind;
    int number;
    space space;
    LIST(output) outputs;
    bool has_added_row; /* so all its outputs have one element for each row */
    location *part;     /* of a KERNEL_PART; it has a buffer once the kernel is lowered */
    bool completes;     /* it is the last of its entry's pieces to run */

    /* What it takes so far, with a load for each use that is still undecided; and what it should in the end.
     */
    program_room room, expected;
    program_room reserved; /* beyond `room`, for the rows of its reductions */
    uint64_t customs;      /* a bit for each of the first slots */

    /* For those that would join it. */
    int segment, reduction;
    bool is_closed;

    /* Its state before the attempt in progress, if that is number `attempt`. */
    int attempt;
    kernel_state earlier;

    /* The elements that it needs of entry number `counted`. */
    int counted;
    double elements;
} kernel;

enum { PARTITION_NO_READER = INT32_MAX };

typedef struct reservation {
    kernel *kernel;
    program_room room;
    struct reservation *next;
} reservation;

typedef struct value {
    use *uses;
    reservation *reservations;
    int first_reader,
        last_reader;       /* the highest and lowest numbers of the kernels that read it from memory */
    uint64_t claims;       /* the kernels that use it or expect to, by their numbers modulo 64 */
    uint64_t expectations; /* those whose `expected` counts it */
    kernel *writer;        /* of a write that runs in place */
    bool has_parts;        /* it is stored, but not whole */
    int next_write;        /* such a write that is its only user, or 0 */
    int mark;              /* of the last estimate that met it */
} value;

typedef struct partition {
    const snapshot *snapshot;
    arena *arena;
    const measure *measures;
    const int *segments;   /* of each entry; a kernel stays within one */
    store_reason *reasons; /* why each entry is stored, if it is */
    value *values;
    value *slots; /* the readers and claims of each one's leaves together */
    LIST(kernel *) kernels;

    int attempt, mark;
    LIST(use *) added; /* by the attempt in progress */
    LIST(int) met;     /* by the last estimate */
} partition;

void partition_snapshot(partition *p, const snapshot *s);

#define EACH_USE(p, number, u) for (use *u = (p)->values[number].uses; u; u = u->next)

static inline const node *partition_node(const partition *p, int number) {
    return p->snapshot->entries[number].node;
}

static inline uint64_t kernel_claim(const kernel *k) { return UINT64_C(1) << k->number % 64; }
