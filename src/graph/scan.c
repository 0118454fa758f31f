/* Making scan nodes. */
#include "graph/scan.h"

#include "graph/build.h"

static node *new_scan(reducer kind, const node *x, int axis) {
    node *n = node_new(NODE_SCAN, x->dtype, x->rank, x->shape, 1, 0);
    if (n) {
        n->reducer = kind;
        n->reduced = UINT32_C(1) << axis;
        n->beneath = BENEATH_REDUCTION;
    }
    return n;
}

node *node_scan(reducer kind, node *x, int axis) {
    return !x || !x->size || x->shape[axis] == 1 ? x : node_finish(new_scan(kind, x, axis), 1, &x);
}

node *node_running_count(node *mask) {
    tarry_dtype counter = scan_counter(mask ? mask->size : 0);
    return node_cast(node_scan(REDUCER_SUM, node_cast(mask, counter), 0), TARRY_INT64);
}
