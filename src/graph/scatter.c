/* Making scatter nodes. */
#include "graph/scatter.h"

#include "graph/build.h"
#include "graph/view.h"

node *node_scatter(node *ground, node *positions, node *values, tarry_combine combine,
                   scatter_spread spread) {
    if (positions)
        values = node_broadcast(values, positions->rank, positions->shape);
    node *n = ground && positions && values
                  ? node_new(NODE_SCATTER, ground->dtype, ground->rank, ground->shape, 3, 0)
                  : NULL;
    if (n) {
        n->combine = combine;
        n->spread = spread;
        n->beneath = BENEATH_REDUCTION;
    }
    return node_finish(n, 3, (node *[]){ground, positions, values});
}

/* An array of `count` elements, each of which gets exactly one of the values. */
static node *fill(node *values, node *positions, int64_t count, scatter_spread spread) {
    node *blank = values ? node_empty_like(node_hold(values), values->dtype, 1, &count) : NULL;
    if (count)
        return node_scatter(blank, positions, values, TARRY_COMBINE_REPLACE, spread);
    node_drop(values);
    node_drop(positions);
    return blank;
}

node *node_compact(node *x, node *mask, int64_t count) { return fill(x, mask, count, SCATTER_SELECTS); }

node *node_permute(node *values, node *positions) {
    return fill(values, positions, values ? values->size : 0, SCATTER_COVERS);
}
