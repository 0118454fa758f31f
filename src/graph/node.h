/* Nodes: the values that handles refer to. A node's value never changes, but a pending node may become a
 * stored one, and a stored one may move. Everything in this folder needs LOCK_GRAPH. */
#pragma once

#include <tarry/scatter.h>

#include "base/border.h"
#include "base/custom.h"
#include "base/op.h"
#include "base/reducer.h"
#include "base/shape.h"
#include "memory/storage.h"

/* X(constant, name, whether its strides and further integers say what it is, whether equal ones merge)
 *
 * STORED     storage->data[offset + sum(coordinate * stride)]; a leaf
 * INDEX      the int64 offset + sum(coordinate * stride)
 * CONSTANT   `value` everywhere. Every empty array is one.
 * COPY       its operand, which it never shares memory with
 * APPLY      `op` on operands that broadcast to its shape
 * CUSTOM     `custom`, in the same way
 * REDUCE     `reducer` over the axes `reduced` of operand 0; axis i is its axis sources[i]
 * SCAN       `reducer` over operand 0 up to each point, along the one axis in `reduced`; see graph/scan.h
 * SCATTER    operand 0, with operand 2 at the positions in operand 1 by `combine`; see graph/scatter.h
 * GATHER     operand 0 at the indices in operand 1 along `axis`; other axes as in `sources`
 * CALL       one result of the library call `call` on its operands; see library/table.h
 * VIEW       axis i walks the operand's axis sources[i] by strides[i], from the point `origins`
 * RESHAPE    its operand's elements in row-major order
 * PIECEWISE  operand i laid at the point origins[i * rank], over those before it; pad and concat. If it
 *            has a `border`, the others are what that rule puts around the last, which may overhang.
 * WRITE      operand 0, with operand 1 at offset + sum(coordinate * spacing) among its row-major elements.
 *            If that region is a box, it has `origins` and is also two pieces. */
#define NODE_KINDS(X)                        \
    X(NODE_STORED, stored, true, false)      \
    X(NODE_INDEX, index, true, false)        \
    X(NODE_CONSTANT, constant, false, false) \
    X(NODE_COPY, copy, false, false)         \
    X(NODE_CAST, cast, false, true)          \
    X(NODE_BITCAST, bitcast, false, true)    \
    X(NODE_APPLY, apply, false, true)        \
    X(NODE_CUSTOM, custom, false, true)      \
    X(NODE_REDUCE, reduce, true, true)       \
    X(NODE_SCAN, scan, false, true)          \
    X(NODE_SCATTER, scatter, false, false)   \
    X(NODE_GATHER, gather, true, true)       \
    X(NODE_CALL, call, false, true)          \
    X(NODE_VIEW, view, true, true)           \
    X(NODE_RESHAPE, reshape, false, true)    \
    X(NODE_PIECEWISE, piecewise, true, true) \
    X(NODE_WRITE, write, true, false)

#define NODE_CONSTANT_OF(constant, ...) constant,
typedef enum node_kind { NODE_KINDS(NODE_CONSTANT_OF) } node_kind;

typedef struct node_traits {
    const char *name;
    bool has_layout, merges;
} node_traits;

extern const node_traits node_kinds[];

/* What a pending node stood on when it was recorded. One that stands on a placeholder, or on a fresh seed, is
 * part of a recorded function: it has no value, so it is in no window and is never chosen as a root. */
enum {
    BENEATH_REDUCTION = 1,
    BENEATH_HOST_FUNCTION = 2,
    BENEATH_OUTSIDE_MEMORY = 4,
    BENEATH_PLACEHOLDER = 8
};

typedef struct call_identity {
    uint8_t function, result;
    uint16_t settings;
} call_identity;

/* What is known of a scatter's positions. */
typedef enum scatter_spread {
    SCATTER_REPEATS,
    SCATTER_COVERS, /* they are distinct and reach every element, so its ground is never read */
    SCATTER_SELECTS /* nor is this one's, which has a mask in their place, and appends where that is true */
} scatter_spread;

/* A reduction of all of a node's elements, each cast to `dtype` and shifted; see array/tally.h. */
typedef struct tally {
    bool is_known;
    int8_t reducer, dtype;
    int64_t shift;
    uint64_t answer;
} tally;

typedef struct node node;

typedef struct edge {
    node *operand, *user;
    struct edge *prev, *next; /* among the operand's users */
} edge;

struct node {
    node_kind kind;
    tarry_dtype dtype;
    int rank;
    int further;          /* integers after the shape and the strides, which all lie together */
    tarry_device *device; /* NULL for a weak scalar */
    int64_t size;
    int64_t *shape, *strides, *origins, *sources, *spacing;
    int64_t offset;
    union {
        struct {
            union {
                tarry_op op;
                reducer reducer;
                border_rule border;
                tarry_combine combine;
                int axis;
                call_identity call;
            };
            union {
                uint32_t reduced;
                scatter_spread spread;
            };
        };
        uint64_t parameters; /* all of those, to compare */
    };
    tarry_custom *custom; /* counted, for as long as it has operands */
    storage *storage;
    scalar value;
    tally tally; /* the last one computed */

    /* It lives while it has a hold, from a handle or a running call, or a user. */
    int holds;
    int exposures; /* handles that gave out its address, so that it may not move */
    int operand_count, user_count;
    edge *operands, *users;
    bool anchored; /* a leaf that stands for outside memory, whatever that holds; never an operand */
    uint8_t beneath;
    int number; /* of its entry in the last snapshot that met it */

    uint64_t order; /* of recording, so greater than its operands' */
    uint64_t again; /* the order of the last equal node that was merged into it, or 0 */
    uint64_t hash;  /* of what it is; see graph/merge.h */
    node *same_hash;
    struct window *window; /* if it is recent; see graph/window.h */
    node *prev, *next;     /* among its storage's leaves, or in its window */
};

/* A held node with `further` more integers, at `origins`, and the operands not yet attached. The shape has
 * been checked. Fails with NULL. */
node *node_new(node_kind kind, tarry_dtype dtype, int rank, const int64_t *shape, int operand_count,
               size_t further);

/* The same, with all the attributes of a node that is not stored. */
node *node_like(const node *model, int operand_count);

/* Turns the caller's hold on `operand` into n's next edge. */
void node_attach(node *n, node *operand);

/* Ends the making of a held node. Returns it, or an equal one in its place. NULL stays NULL. */
node *node_record(node *n);

/* NULL stays NULL. */
node *node_hold(node *n);

/* Gives up a hold, and frees all that then dies. NULL does nothing. */
void node_drop(node *n);

/* Gives up a reference. The last one queues the operation's deleter. */
void node_release_custom(tarry_custom *c);

/* Makes n a leaf of `s`, letting go of its operands or its former storage. NULL strides are dense. */
void node_store(node *n, storage *s, int64_t offset, const int64_t *strides);

/* A new leaf. It takes its own reference to the storage. */
node *node_stored(storage *s, tarry_dtype dtype, int rank, const int64_t *shape, int64_t offset,
                  const int64_t *strides);

/* Called before a leaf's elements are changed in place, or outside code may change them. */
static inline void node_begin_change(node *leaf) { leaf->tally.is_known = false; }

/* Another leaf that reads the same elements. */
static inline node *node_clone(const node *leaf) {
    return node_stored(leaf->storage, leaf->dtype, leaf->rank, leaf->shape, leaf->offset, leaf->strides);
}

static inline node *node_operand(const node *n, int i) { return n->operands[i].operand; }
static inline int64_t node_bytes(const node *n) { return n->size * dtypes[n->dtype].size; }

/* How many integers, from `shape` on, say what it is. */
static inline int node_integer_count(const node *n) {
    return node_kinds[n->kind].has_layout ? 2 * n->rank + n->further : n->rank;
}

static inline bool node_is_dense(const node *n) {
    return n->kind == NODE_STORED && shape_is_dense(n->rank, n->shape, n->strides);
}

/* Whether it is its operand 0, its ground, with some elements changed, and would change them in place. */
static inline bool node_has_ground(const node *n) {
    return n->kind == NODE_WRITE || (n->kind == NODE_SCATTER && n->spread < SCATTER_COVERS);
}

static inline bool node_has_pieces(const node *n) {
    return n->kind == NODE_PIECEWISE || (n->kind == NODE_WRITE && n->origins);
}

static inline const int64_t *node_corner(const node *n, int piece) {
    return n->origins + (size_t)piece * n->rank;
}

/* Whether its pieces lie end to end, rather than over a ground. */
static inline bool node_is_concat(const node *n) {
    return n->kind == NODE_PIECEWISE && !n->border && node_operand(n, 0)->size < n->size;
}

static inline bool node_is_broadcast(const node *n) {
    return n->kind == NODE_VIEW && n->size > node_operand(n, 0)->size;
}

/* The BENEATH_ flags of a node, its own included. */
static inline int node_beneath(const node *n) {
    return n->kind != NODE_STORED ? n->beneath : n->storage->region ? BENEATH_OUTSIDE_MEMORY : 0;
}

static inline char *node_address(const node *leaf) {
    return leaf->storage->data + leaf->offset * dtypes[leaf->dtype].size;
}

/* Whether a leaf's elements can be read under LOCK_GRAPH, with no pin and no wait. */
static inline bool node_is_readable(const node *leaf) {
    const storage *s = leaf->storage;
    return !leaf->device->gpu && storage_is_private(s) && !s->overwriter && !storage_pins(s);
}

/* The addresses that a leaf reads. */
static inline range node_range(const node *n) {
    return range_of(node_address(n), n->dtype, n->rank, n->shape, n->strides);
}

/* Whether there is nothing to evaluate: it is stored, empty or weak. */
static inline bool node_is_ready(const node *n) { return n->kind == NODE_STORED || !n->size || !n->device; }

/* Orphans: storage that has leaves and could be freed, but of which handles refer to half at most. Pending
 * values and small views are what keep it alive. */
extern storage *node_orphans;

static inline bool storage_is_orphan(const storage *s) { return s->prev; }

/* How many evaluations are writing over leaves in place. The nodes that they are about to store still stand
 * on those leaves, so meanwhile no new node may be made from another's operands. */
extern int node_overwrites;
