/* Making gather nodes. */
#include "graph/gather.h"

#include <string.h>

#include "graph/build.h"
#include "graph/rearrange.h"
#include "graph/view.h"

node *node_gather(node *x, node *indices, int axis, int rank, const int64_t *shape, const int64_t *sources) {
    node *n = NULL;
    if (x && indices && (x->kind == NODE_CONSTANT || !shape_size(rank, shape))) {
        n = node_constant(x->device, x->dtype, &x->value, rank, shape);
    } else if (x && indices && (n = node_new(NODE_GATHER, x->dtype, rank, shape, 2, rank))) {
        n->axis = axis;
        n->sources = memcpy(n->origins, sources, rank * sizeof(int64_t));
        return node_finish(n, 2, (node *[]){x, indices});
    }
    node_drop(x);
    node_drop(indices);
    return n;
}

node *node_take(node *x, node *indices, int axis) {
    int64_t shape[TARRY_MAX_RANK], sources[TARRY_MAX_RANK];
    int rank = x && indices ? x->rank - 1 + indices->rank : 0;
    for (int i = 0; i < rank; i++) {
        sources[i] = i < axis ? i : i < axis + indices->rank ? VIEW_NO_SOURCE : i - indices->rank + 1;
        shape[i] = sources[i] == VIEW_NO_SOURCE ? indices->shape[i - axis] : x->shape[sources[i]];
    }
    return node_gather(x, node_extend(indices, x ? x->rank - 1 - axis : 0), axis, rank, shape, sources);
}

node *node_take_along_last(node *x, node *indices) {
    if (!x || !indices)
        return node_finish(NULL, 2, (node *[]){x, indices});
    int64_t sources[TARRY_MAX_RANK];
    for (int axis = 0; axis < indices->rank; axis++)
        sources[axis] = axis < x->rank - 1 && x->shape[axis] != 1 ? axis : VIEW_NO_SOURCE;
    return node_gather(x, indices, x->rank - 1, indices->rank, indices->shape, sources);
}
