/* The lifetimes of nodes, and the links between them. */
#include "graph/node.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"

/* Counts stop here, far above any limit, so that sharing cannot overflow them. */
enum { SATURATED = 1 << 20 };

storage *node_storages;

node *node_new(node_kind kind, tarry_dtype dtype, int rank, const int64_t *shape, int operand_count,
               size_t extra) {
    size_t integers = 2 * (size_t)rank + extra;
    node *n = error_malloc(sizeof *n + operand_count * sizeof(edge) + integers * sizeof(int64_t));
    if (!n)
        return NULL;
    *n = (node){.kind = kind, .dtype = dtype, .rank = rank, .size = 1, .holds = 1, .weight = 1};
    n->flat = kind != NODE_VIEW && kind != NODE_MOSAIC;
    n->operands = (edge *)(n + 1);
    n->shape = (int64_t *)(n->operands + operand_count);
    n->strides = n->shape + rank;
    n->origins = n->strides + rank;
    for (int axis = 0; axis < rank; axis++)
        n->size *= n->shape[axis] = shape[axis];
    return n;
}

void node_attach(node *n, node *operand) {
    edge *e = &n->operands[n->operand_count++];
    *e = (edge){.operand = operand, .user = n};
    DL_APPEND(operand->users, e);
    operand->holds--;

    if (operand->device)
        n->device = operand->device;
    n->flat &=
        operand->size == 1 || operand->kind == NODE_CONSTANT || (operand->flat && operand->size == n->size);
    n->folds |= operand->folds;
    n->weight = (int)min64(n->weight + operand->weight, SATURATED);
    n->loads = (int)min64(n->loads + operand->loads, SATURATED);
    n->generation = (int)max64(n->generation, operand->generation + (operand->computed > 0));
}

static void leave_storage(node *n) {
    storage *s = n->storage;
    if (!s)
        return;
    DL_DELETE(s->leaves, n);
    if (!s->leaves)
        DL_DELETE(node_storages, s);
    storage_release(s);
}

void node_release_custom(tarry_custom *c) {
    if (--c->references)
        return;
    if (c->deletion) {
        lock_take(LOCK_ORDER);
        callback_queue(c->deletion, NULL);
        lock_drop(LOCK_ORDER);
    }
    free(c->source);
    free(c);
}

/* Pushes the operands that die with their edges onto `dead`. */
static void leave_operands(node *n, node **dead) {
    for (edge *e = n->operands; e < n->operands + n->operand_count; e++) {
        node *operand = e->operand;
        DL_DELETE(operand->users, e);
        if (!operand->users && !operand->holds)
            LL_PREPEND2(*dead, operand, queued);
    }
    n->operand_count = 0;
    if (n->custom)
        node_release_custom(n->custom);
    n->custom = NULL;
}

static void free_dead(node *dead) {
    while (dead) {
        node *n = dead;
        dead = n->queued;
        leave_operands(n, &dead);
        leave_storage(n);
        free(n);
    }
}

void node_drop(node *n) {
    if (!n || --n->holds || n->users)
        return;
    n->queued = NULL;
    free_dead(n);
}

void node_store(node *n, storage *s, int64_t offset, const int64_t *strides) {
    storage_retain(s);
    leave_storage(n);
    if (!s->leaves)
        DL_APPEND(node_storages, s);
    DL_APPEND(s->leaves, n);
    region_activate(s);
    n->kind = NODE_STORED;
    n->device = s->device;
    n->storage = s;
    n->offset = offset;
    if (strides)
        memmove(n->strides, strides, n->rank * sizeof(int64_t));
    else
        shape_dense_strides(n->rank, n->shape, n->strides);
    n->flat = !strides || shape_is_dense(n->rank, n->shape, n->strides);
    n->folds = false;
    n->weight = n->loads = 1;
    n->computed = n->generation = 0;

    node *dead = NULL;
    leave_operands(n, &dead);
    free_dead(dead);
}

node *node_stored(storage *s, tarry_dtype dtype, int rank, const int64_t *shape, int64_t offset,
                  const int64_t *strides) {
    node *n = node_new(NODE_STORED, dtype, rank, shape, 0, 0);
    if (n)
        node_store(n, s, offset, strides);
    return n;
}

node *node_clone(const node *n) {
    if (n->kind == NODE_STORED)
        return node_stored(n->storage, n->dtype, n->rank, n->shape, n->offset, n->strides);
    size_t extra = n->kind == NODE_VIEW     ? (size_t)n->rank + node_operand(n, 0)->rank
                   : n->sources             ? (size_t)n->rank
                   : n->kind == NODE_MOSAIC ? (size_t)n->rank * n->operand_count
                                            : 0;
    node *clone = node_new(n->kind, n->dtype, n->rank, n->shape, n->operand_count, extra);
    if (!clone)
        return NULL;
    memcpy(clone->strides, n->strides, (n->rank + extra) * sizeof(int64_t));
    clone->sources = n->sources ? clone->origins + (n->sources - n->origins) : NULL;
    clone->op = n->op;
    clone->custom = n->custom ? custom_retain(n->custom) : NULL;
    clone->reduced = n->reduced;
    clone->folds = n->folds;
    clone->device = n->device;
    clone->offset = n->offset;
    clone->value = n->value;
    clone->flat = n->flat;
    clone->cost = n->cost;
    clone->computed = n->computed;
    return clone;
}
