/* The lifetimes of nodes, and the links between them. */
#include "graph/node.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#include "base/error.h"
#include "base/lock.h"
#include "graph/merge.h"
#include "graph/window.h"

storage *node_orphans;
int node_overwrites;

node *node_new(node_kind kind, tarry_dtype dtype, int rank, const int64_t *shape, int operand_count,
               size_t further) {
    static uint64_t recorded;
    size_t integers = 2 * (size_t)rank + further;
    node *n = error_malloc(sizeof *n + operand_count * sizeof(edge) + integers * sizeof(int64_t));
    if (!n)
        return NULL;
    *n = (node){.kind = kind, .dtype = dtype, .rank = rank, .further = (int)further, .size = 1, .holds = 1};
    n->order = ++recorded;
    n->operands = (edge *)(n + 1);
    n->shape = (int64_t *)(n->operands + operand_count);
    n->strides = n->shape + rank;
    n->origins = n->strides + rank;
    for (int axis = 0; axis < rank; axis++) {
        n->size *= n->shape[axis] = shape[axis];
        n->strides[axis] = 0;
    }
    return n;
}

static int64_t *same_place(const node *n, const node *model, const int64_t *place) {
    return place ? n->shape + (place - model->shape) : NULL;
}

node *node_like(const node *model, int operand_count) {
    node *n = node_new(model->kind, model->dtype, model->rank, model->shape, operand_count, model->further);
    if (!n)
        return NULL;
    memcpy(n->strides, model->strides, ((size_t)n->rank + n->further) * sizeof(int64_t));
    n->origins = same_place(n, model, model->origins);
    n->sources = same_place(n, model, model->sources);
    n->spacing = same_place(n, model, model->spacing);
    n->device = model->device;
    n->offset = model->offset;
    n->parameters = model->parameters;
    n->custom = model->custom ? custom_retain(model->custom) : NULL;
    n->value = model->value;
    n->beneath = model->beneath;
    return n;
}

static void update_orphans(storage *s) {
    bool is_orphan = s->leaves && (s->owned || s->deletion) && s->held_bytes <= s->bytes / 2;
    if (is_orphan && !storage_is_orphan(s)) {
        DL_APPEND(node_orphans, s);
    } else if (!is_orphan && storage_is_orphan(s)) {
        DL_DELETE(node_orphans, s);
        s->prev = NULL;
    }
}

/* `change` is 1 when a leaf comes to be held, and -1 when it no longer is. */
static void count_held(const node *leaf, int change) {
    storage *s = leaf->storage;
    s->held_bytes += change * min64(node_bytes(leaf), s->bytes);
    update_orphans(s);
}

node *node_hold(node *n) {
    if (n && !n->holds++ && n->storage)
        count_held(n, 1);
    return n;
}

static void let_go(node *n) {
    if (!--n->holds && n->storage)
        count_held(n, -1);
}

void node_attach(node *n, node *operand) {
    edge *e = &n->operands[n->operand_count++];
    *e = (edge){.operand = operand, .user = n};
    DL_APPEND(operand->users, e);
    operand->user_count++;
    let_go(operand);
    if (operand->device)
        n->device = operand->device;
    n->beneath |= node_beneath(operand);
}

node *node_record(node *n) {
    if (!n)
        return NULL;
    n->hash = merge_hash(n);
    if (!n->operand_count)
        return n;
    node *equal = node_hold(merge_find_or_add(n));
    if (equal) {
        equal->again = n->order;
        node_drop(n);
    } else if (!(n->beneath & BENEATH_PLACEHOLDER)) {
        window_add(n);
    }
    return equal ? equal : n;
}

static void leave_storage(node *n) {
    storage *s = n->storage;
    if (!s)
        return;
    DL_DELETE(s->leaves, n);
    s->leaf_count--;
    count_held(n, n->holds ? -1 : 0);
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

/* Takes a node that has died off every list, and puts it on `dead`. */
static void bury(node *n, node **dead) {
    window_remove(n);
    leave_storage(n);
    LL_PREPEND(*dead, n);
}

static void leave_operands(node *n, node **dead) {
    if (n->operand_count)
        merge_remove(n);
    for (edge *e = n->operands; e < n->operands + n->operand_count; e++) {
        node *operand = e->operand;
        DL_DELETE(operand->users, e);
        if (!--operand->user_count && !operand->holds)
            bury(operand, dead);
    }
    n->operand_count = 0;
    if (n->custom)
        node_release_custom(n->custom);
    n->custom = NULL;
}

static void free_dead(node *dead) {
    while (dead) {
        node *n = dead;
        dead = n->next;
        leave_operands(n, &dead);
        free(n);
    }
}

void node_drop(node *n) {
    if (!n)
        return;
    let_go(n);
    node *dead = NULL;
    if (!n->holds && !n->users)
        bury(n, &dead);
    free_dead(dead);
}

void node_store(node *n, storage *s, int64_t offset, const int64_t *strides) {
    storage_retain(s);
    window_remove(n);
    leave_storage(n);
    if (strides)
        memmove(n->strides, strides, n->rank * sizeof(int64_t));
    else
        shape_dense_strides(n->rank, n->shape, n->strides);
    node *dead = NULL;
    leave_operands(n, &dead);
    n->kind = NODE_STORED;
    n->further = 0;
    n->parameters = 0;
    n->device = s->device;
    n->storage = s;
    n->offset = offset;
    DL_APPEND(s->leaves, n);
    s->leaf_count++;
    count_held(n, n->holds > 0);
    region_activate(s);
    free_dead(dead);
}

node *node_stored(storage *s, tarry_dtype dtype, int rank, const int64_t *shape, int64_t offset,
                  const int64_t *strides) {
    node *n = node_new(NODE_STORED, dtype, rank, shape, 0, 0);
    if (n)
        node_store(n, s, offset, strides);
    return node_record(n);
}
