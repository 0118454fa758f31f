/* Common views and joins, made from the general ones. */
#include "graph/rearrange.h"

#include "base/error.h"
#include "graph/build.h"
#include "graph/view.h"

node *node_slice(node *x, int axis, int64_t start, int64_t extent) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    v.origins[axis] = start;
    v.shape[axis] = extent;
    return node_view(x, &v);
}

node *node_flip(node *x, uint32_t axes) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    for (int axis = 0; axis < x->rank; axis++) {
        v.origins[axis] = axes >> axis & 1 ? x->shape[axis] - 1 : 0;
        v.steps[axis] = axes >> axis & 1 ? -1 : 1;
    }
    return node_view(x, &v);
}

node *node_crop(node *x, const int64_t *shape) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    for (int axis = 0; axis < x->rank; axis++)
        v.shape[axis] = min64(shape[axis], x->shape[axis]);
    return node_view(x, &v);
}

node *node_expand(node *x, int axis) {
    if (!x)
        return NULL;
    if (x->rank == TARRY_MAX_RANK)
        error_record(TARRY_ERROR_SHAPE, "an array has at most %d axes", TARRY_MAX_RANK);
    if (x->rank == TARRY_MAX_RANK || (axis = shape_axis(axis, x->rank + 1)) < 0) {
        node_drop(x);
        return NULL;
    }
    int64_t shape[TARRY_MAX_RANK];
    for (int own = 0; own <= x->rank; own++)
        shape[own] = own == axis ? 1 : x->shape[own - (own > axis)];
    return node_reshape(x, x->rank + 1, shape);
}

node *node_extend(node *x, int count) {
    if (!x)
        return NULL;
    view longer;
    view_whole(&longer, x->rank, x->shape);
    for (; count > 0; count--) {
        longer.shape[longer.rank] = 1;
        longer.steps[longer.rank] = 0;
        longer.sources[longer.rank++] = VIEW_NO_SOURCE;
    }
    return node_view(x, &longer);
}

node *node_flatten(node *x) { return x ? node_reshape(x, 1, &(int64_t){x->size}) : NULL; }

node *node_permute_axes(node *x, const int64_t *order) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    for (int axis = 0; axis < x->rank; axis++) {
        v.sources[axis] = order[axis];
        v.shape[axis] = x->shape[order[axis]];
    }
    return node_view(x, &v);
}

node *node_move_axis(node *x, int from, int to) {
    if (!x || from == to)
        return x;
    int64_t order[TARRY_MAX_RANK];
    for (int axis = 0, next = 0; axis < x->rank; axis++) {
        next += next == from;
        order[axis] = axis == to ? from : next++;
    }
    return node_permute_axes(x, order);
}

node *node_join(node *first, node *second, int axis) {
    node *pieces[] = {first, second};
    return first && second ? node_concat(2, pieces, axis) : node_finish(NULL, 2, pieces);
}

/* The whole array is a piece, which overhangs, so that a stencil can read it through a border. */
static node *roll_slightly(node *x, int64_t shift, int axis) {
    int64_t extent = x->shape[axis], origins[2 * TARRY_MAX_RANK] = {0};
    origins[axis] = shift < 0 ? extent + shift : 0;
    origins[x->rank + axis] = shift;
    node *wrapped = node_slice(node_hold(x), axis, shift < 0 ? 0 : extent - shift, abs64(shift));
    return node_bordered(BORDER_WRAP, 2, (node *[]){wrapped, x}, origins, x->rank, x->shape);
}

node *node_roll(node *x, int64_t shift, int axis) {
    if (!x || !x->size)
        return x;
    int64_t extent = x->shape[axis], origins[2 * TARRY_MAX_RANK] = {0};
    shift %= extent;
    origins[x->rank + axis] = shift += shift < 0 ? extent : 0;
    if (shift && min64(shift, extent - shift) <= min64(BORDER_REACH, (extent - 1) / 2))
        return roll_slightly(x, shift <= BORDER_REACH && 2 * shift < extent ? shift : shift - extent, axis);
    node *wrapped = node_slice(node_hold(x), axis, extent - shift, shift);
    node *rest = node_slice(node_hold(x), axis, 0, extent - shift);
    node *rolled = node_piecewise(2, (node *[]){wrapped, rest}, origins, x->rank, x->shape);
    node_drop(x);
    return rolled;
}
