/* Making write nodes. */
#include "graph/write.h"

#include <string.h>

#include "graph/build.h"
#include "graph/merge.h"
#include "graph/scatter.h"

/* If the placement is a box of x, finds its corner, and the view that turns the value to x's axes. */
static bool find_box(const node *x, const placement *p, int64_t *corner, view *turn) {
    view region;
    if (!placement_as_view(&region, p, x->rank, x->shape))
        return false;
    *turn = (view){.rank = x->rank};
    for (int axis = 0; axis < x->rank; axis++) {
        corner[axis] = region.origins[axis];
        turn->shape[axis] = 1;
        turn->sources[axis] = VIEW_NO_SOURCE;
    }
    for (int own = 0; own < p->rank; own++) {
        int64_t axis = region.sources[own], step = region.steps[own];
        if (axis == VIEW_NO_SOURCE)
            continue;
        if (abs64(step) != 1)
            return false;
        turn->shape[axis] = p->shape[own];
        turn->sources[axis] = own;
        turn->steps[axis] = step;
        turn->origins[own] = step < 0 ? p->shape[own] - 1 : 0;
        corner[axis] -= turn->origins[own];
    }
    return true;
}

/* What replaces all of an array shares no memory with its source, as after any other write. */
static node *replacement(node *x, const placement *p, node *value) {
    value = placement_invert(value, p, x->rank, x->shape);
    node_drop(x);
    bool could_share =
        value && (value->kind == NODE_STORED || value->kind == NODE_VIEW || value->kind == NODE_RESHAPE);
    return could_share ? node_copy(value) : value;
}

static void place_box(node *n, const int64_t *corner) {
    n->spacing = n->origins + 2 * (size_t)n->rank;
    shape_dense_strides(n->rank, n->shape, n->spacing);
    for (int axis = 0; axis < n->rank; axis++) {
        n->origins[axis] = 0;
        n->origins[n->rank + axis] = corner[axis];
        n->offset += corner[axis] * n->spacing[axis];
    }
}

static bool is_in_order(const node *x, const placement *p) {
    return shape_size(p->rank, p->shape) == x->size && shape_is_dense(p->rank, p->shape, p->strides);
}

/* Whether the value is the region itself with some elements scattered into it, as after a scatter through a
 * view; and the view is a reshape, or they are so few that it pays to find where each lies in x. */
static bool changes_region(node *x, const placement *p, const node *value) {
    enum { FEW = 8 };
    if (value->kind != NODE_SCATTER || !node_has_ground(value) || node_overwrites)
        return false;
    bool pays = is_in_order(x, p) ? !shape_equal(x->rank, x->shape, p->rank, p->shape)
                                  : node_operand(value, 1)->size <= value->size / FEW;
    if (!pays)
        return false;
    node *region = placement_read(node_hold(x), p);
    bool is_region = region && merge_are_alike(region, node_operand(value, 0));
    node_drop(region);
    return is_region;
}

/* From row-major positions in a region to those in its array. Any outside the region are still skipped. */
static node *placed_positions(node *positions, const placement *p) {
    node *rest = node_cast(positions, TARRY_UINT64), *placed = node_int64_beside(rest, p->offset);
    node *is_inside = APPLY(LESS, node_hold(rest), node_integer_like(rest, shape_size(p->rank, p->shape)));
    for (int axis = p->rank - 1; axis >= 0; axis--) {
        node *along = APPLY(REMAINDER, node_hold(rest), node_integer_like(rest, p->shape[axis]));
        along = node_cast(along, TARRY_INT64);
        placed = APPLY(ADD, placed, APPLY(MULTIPLY, along, node_integer_like(along, p->strides[axis])));
        rest = APPLY(FLOOR_DIVIDE, rest, node_integer_like(rest, p->shape[axis]));
    }
    node_drop(rest);
    return APPLY(WHERE, is_inside, placed, node_integer_like(placed, -1));
}

/* The same scatter on all of x, where it can run in place. */
static node *scatter_through(node *x, const placement *p, node *scatter) {
    node *positions = node_hold(node_operand(scatter, 1));
    positions = is_in_order(x, p) ? positions : placed_positions(positions, p);
    node *n =
        node_scatter(x, positions, node_hold(node_operand(scatter, 2)), scatter->combine, scatter->spread);
    node_drop(scatter);
    return n;
}

node *node_write(node *x, const placement *p, node *value) {
    if (x && value && changes_region(x, p, value))
        return scatter_through(x, p, value);
    if (x && value && value->size == x->size)
        return replacement(x, p, value);
    int64_t corner[TARRY_MAX_RANK] = {0};
    view turn;
    bool is_box = x && find_box(x, p, corner, &turn);
    if (is_box)
        value = node_view(value, &turn);
    node *n = x && value
                  ? node_new(NODE_WRITE, x->dtype, x->rank, x->shape, 2, is_box ? 3 * x->rank : p->rank)
                  : NULL;
    if (n && is_box) {
        place_box(n, corner);
    } else if (n) {
        n->spacing = memcpy(n->origins, p->strides, p->rank * sizeof(int64_t));
        n->origins = NULL;
        n->offset = p->offset;
    }
    return node_finish(n, 2, (node *[]){x, value});
}
