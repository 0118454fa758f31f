/* Making the nodes that gather. The rules of graph/build.h hold here too. */
#pragma once

#include "graph/node.h"

/* Reads x where `indices` says along `axis`. They are uint64 or int64, within that axis, and broadcast to the
 * shape. Axis i of the result also walks x's axis sources[i], unless that is VIEW_NO_SOURCE. */
node *node_gather(node *x, node *indices, int axis, int rank, const int64_t *shape, const int64_t *sources);

/* The slices of x at indices within an axis, whose shape takes the place of that axis. The rank is not too
 * large. */
node *node_take(node *x, node *indices, int axis);

/* The elements of x at indices within its last axis. Their other axes are x's, unless x is a vector. */
node *node_take_along_last(node *x, node *indices);
