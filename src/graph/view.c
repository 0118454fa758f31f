/* Views as index arithmetic. */
#include "graph/view.h"

#include <string.h>

#include "base/error.h"
#include "graph/build.h"

void view_whole(view *v, int rank, const int64_t *shape) {
    v->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        v->shape[axis] = shape[axis];
        v->sources[axis] = axis;
        v->steps[axis] = 1;
        v->origins[axis] = 0;
    }
}

void view_strides(const view *v, int rank, const int64_t *strides, int64_t *offset, int64_t *viewed) {
    for (int axis = 0; axis < rank; axis++)
        *offset += v->origins[axis] * strides[axis];
    for (int axis = 0; axis < v->rank; axis++)
        viewed[axis] = v->sources[axis] == VIEW_NO_SOURCE ? 0 : strides[v->sources[axis]] * v->steps[axis];
}

void view_of_node(view *v, const node *n) {
    v->rank = n->rank;
    memcpy(v->shape, n->shape, n->rank * sizeof(int64_t));
    memcpy(v->sources, n->sources, n->rank * sizeof(int64_t));
    memcpy(v->steps, n->strides, n->rank * sizeof(int64_t));
    memcpy(v->origins, n->origins, (size_t)(n->sources - n->origins) * sizeof(int64_t));
}

static bool is_whole(const view *v, const node *x) {
    if (!shape_equal(v->rank, v->shape, x->rank, x->shape))
        return false;
    for (int axis = 0; axis < v->rank; axis++)
        if (v->shape[axis] > 1 && (v->sources[axis] != axis || v->steps[axis] != 1))
            return false;
    return true;
}

/* The view of inner's operand that `outer` of `inner` is. */
static void compose(view *both, const view *outer, const node *inner) {
    both->rank = outer->rank;
    memcpy(both->origins, inner->origins, node_operand(inner, 0)->rank * sizeof(int64_t));
    for (int axis = 0; axis < inner->rank; axis++)
        if (inner->sources[axis] != VIEW_NO_SOURCE)
            both->origins[inner->sources[axis]] += outer->origins[axis] * inner->strides[axis];
    for (int axis = 0; axis < outer->rank; axis++) {
        int64_t middle = outer->sources[axis];
        both->shape[axis] = outer->shape[axis];
        both->sources[axis] = middle == VIEW_NO_SOURCE ? middle : inner->sources[middle];
        both->steps[axis] = middle == VIEW_NO_SOURCE ? 0 : inner->strides[middle] * outer->steps[axis];
    }
}

static node *pending_view(node *x, const view *v) {
    if (is_whole(v, x))
        return node_hold(x);
    node *n = node_new(NODE_VIEW, x->dtype, v->rank, v->shape, 1, (size_t)x->rank + v->rank);
    if (!n)
        return NULL;
    n->sources = n->origins + x->rank;
    memcpy(n->origins, v->origins, x->rank * sizeof(int64_t));
    for (int axis = 0; axis < v->rank; axis++) {
        n->sources[axis] = v->sources[axis];
        n->strides[axis] = v->sources[axis] == VIEW_NO_SOURCE ? 0 : v->steps[axis];
    }
    return node_finish(n, 1, (node *[]){node_hold(x)});
}

/* The last of a concat's pieces that starts at or before a coordinate. */
static int piece_at(const node *x, int axis, int64_t coordinate) {
    int low = 0, high = x->operand_count - 1;
    while (low < high) {
        int middle = high - (high - low) / 2;
        if (node_corner(x, middle)[axis] <= coordinate)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

enum { FEW_PIECES = 8 };

/* A view that meets few of a long concat's pieces stands on those alone, so that evaluating it does not cost
 * a look at all the others. */
static node *view_of_long_concat(node *x, const view *v) {
    int axis = 0;
    while (!node_corner(x, 1)[axis])
        axis++;
    span reach = {v->origins[axis], v->origins[axis]};
    for (int own = 0; own < v->rank; own++)
        if (v->sources[own] == axis)
            *(v->steps[own] < 0 ? &reach.low : &reach.high) += v->steps[own] * (v->shape[own] - 1);
    int first = piece_at(x, axis, reach.low), count = piece_at(x, axis, reach.high) - first + 1;
    if (count > FEW_PIECES)
        return pending_view(x, v);
    node *pieces[FEW_PIECES];
    for (int i = 0; i < count; i++)
        pieces[i] = node_hold(node_operand(x, first + i));
    view within = *v;
    within.origins[axis] -= node_corner(x, first)[axis];
    node *part = node_concat(count, pieces, axis), *n = part ? pending_view(part, &within) : NULL;
    node_drop(part);
    return n;
}

static bool has_strides(const node *n) { return n->kind == NODE_STORED || n->kind == NODE_INDEX; }

static node *restrided(const node *x, int rank, const int64_t *shape, int64_t offset,
                       const int64_t *strides) {
    return x->kind == NODE_INDEX ? node_index(x->device, rank, shape, offset, strides)
                                 : node_stored(x->storage, x->dtype, rank, shape, offset, strides);
}

node *node_view(node *x, const view *v) {
    if (!x || (x->size && is_whole(v, x)))
        return x;
    node *n;
    if (x->kind == NODE_CONSTANT || shape_size(v->rank, v->shape) == 0) {
        n = node_constant(x->device, x->dtype, &x->value, v->rank, v->shape);
    } else if (has_strides(x)) {
        int64_t offset = x->offset, strides[TARRY_MAX_RANK];
        view_strides(v, x->rank, x->strides, &offset, strides);
        n = restrided(x, v->rank, v->shape, offset, strides);
    } else if (x->kind == NODE_VIEW && !node_overwrites) {
        view both;
        compose(&both, v, x);
        n = pending_view(node_operand(x, 0), &both);
    } else if (node_is_concat(x) && x->operand_count > FEW_PIECES && !node_overwrites) {
        n = view_of_long_concat(x, v);
    } else {
        n = pending_view(x, v);
    }
    node_drop(x);
    return n;
}

node *node_broadcast(node *x, int rank, const int64_t *shape) {
    if (!x || shape_equal(x->rank, x->shape, rank, shape))
        return x;
    view v = {0};
    view_whole(&v, rank, shape);
    bool fits = x->rank <= rank;
    for (int axis = 0; fits && axis < rank; axis++) {
        int source = axis - (rank - x->rank);
        bool repeats = source < 0 || x->shape[source] == 1;
        v.sources[axis] = repeats ? VIEW_NO_SOURCE : source;
        fits = repeats || x->shape[source] == shape[axis];
    }
    if (fits)
        return node_view(x, &v);
    error_record(TARRY_ERROR_SHAPE, "shape %s does not broadcast to %s", shape_text(x->rank, x->shape).text,
                 shape_text(rank, shape).text);
    node_drop(x);
    return NULL;
}

/* Finds strides for the new shape, if there are any. From the innermost, x's axes join a run for as long as
 * each continues the one before, and each new axis takes its extent from that run. */
static bool reshape_strides(const node *x, int rank, const int64_t *shape, int64_t *strides) {
    int64_t left = 1, stride = 1; /* of the run that the new axes are taken from */
    int source = x->rank;
    for (int axis = rank - 1; axis >= 0; axis--) {
        while (left % shape[axis]) {
            if (x->shape[--source] == 1)
                continue;
            if (left == 1)
                stride = x->strides[source];
            else if (x->strides[source] != stride * left)
                return false;
            left *= x->shape[source];
        }
        strides[axis] = stride;
        stride *= shape[axis];
        left /= shape[axis];
    }
    return true;
}

node *node_reshape(node *x, int rank, const int64_t *shape) {
    if (!x)
        return NULL;
    node *base = x->kind == NODE_RESHAPE && !node_overwrites ? node_operand(x, 0) : x, *n;
    int64_t strides[TARRY_MAX_RANK];
    if (shape_equal(base->rank, base->shape, rank, shape))
        n = node_hold(base);
    else if (base->kind == NODE_CONSTANT)
        n = node_constant(x->device, x->dtype, &base->value, rank, shape);
    else if (has_strides(base) && reshape_strides(base, rank, shape, strides))
        n = restrided(base, rank, shape, base->offset, strides);
    else
        n = node_finish(node_new(NODE_RESHAPE, x->dtype, rank, shape, 1, 0), 1, (node *[]){node_hold(base)});
    node_drop(x);
    return n;
}

bool node_become_leaf(node *n) {
    if ((n->kind != NODE_VIEW && n->kind != NODE_RESHAPE) || node_operand(n, 0)->kind != NODE_STORED)
        return false;
    const node *x = node_operand(n, 0);
    if (x->storage->overwriter)
        return false;
    int64_t offset = x->offset, strides[TARRY_MAX_RANK];
    if (n->kind == NODE_VIEW) {
        view v;
        view_of_node(&v, n);
        view_strides(&v, x->rank, x->strides, &offset, strides);
    } else if (!reshape_strides(x, n->rank, n->shape, strides)) {
        return false;
    }
    node_store(n, x->storage, offset, strides);
    return true;
}
