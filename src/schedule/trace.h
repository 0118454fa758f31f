/* A trace: a snapshot's operations in their order of recording, with the frontier between each two.
 *
 * The frontier is the set of earlier values that later ones use. Views are no operations here. They take no
 * memory, and those of a stored array are not recorded, so a loop's first step would differ from the rest. */
#pragma once

#include "schedule/snapshot.h"

/* Point i lies just before operation i. */
typedef struct point {
    int entry;      /* the first after it */
    int64_t length; /* of the graph before it */
    uint64_t hash;  /* of all the operations before it */

    /* The frontier, and the operations that read it. */
    __int128_t bytes;
    int arrays, edges;
} point;

/* An entry is on the frontier from the point `born` to the one before `dead`. */
typedef struct life {
    int born, dead;
    bool is_used;
} life;

typedef struct trace {
    const snapshot *snapshot;
    bool is_finished; /* no more will be recorded */
    int count;        /* of operations; there is one point more */
    int evaluated;    /* the point of the last evaluation; those before it are what that left pending */
    point *points;
    life *lives;
} trace;

/* The snapshot is of a window, or of a finished graph if that is NULL. */
trace trace_snapshot(const snapshot *s, const window *w);

/* What an operation is known by. It leaves out what changes from step to step: offsets, scalars, and the
 * size of a concat. */
static inline uint64_t trace_operation(const node *n) {
    uint64_t bytes = n->kind == NODE_PIECEWISE ? 0 : (uint64_t)node_bytes(n);
    return (bytes * 1021 + n->parameters) * 1021 + n->kind;
}

/* A hash of `count` operations, which is the same wherever they lie. */
uint64_t trace_hash(const trace *t, int first, int count);

/* The entry of the operation that ends at a point. */
static inline int trace_entry_before(const trace *t, int at) { return t->points[at].entry - 1; }

static inline int64_t trace_length(const trace *t, int from, int to) {
    return t->points[to].length - t->points[from].length;
}

/* For each point, the next at which the same `opening` operations follow, or 0. */
int *trace_repeats(const trace *t, int opening, bool with_same_frontier);

/* The best to cut at of the points from `first` to `last`, and whether another's frontier is about as small.
 */
const point *trace_smallest(const trace *t, int first, int last);
bool point_is_near(const point *p, const point *smallest);

/* How far a step may reach, by the size of its state. */
int64_t point_horizon(const point *p);

/* Whether `a` is at least as good a point to cut as `b`. */
bool point_is_no_worse(const point *a, const point *b);
