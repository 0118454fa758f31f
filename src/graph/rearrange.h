/* Common ways to rearrange a node. The rules of graph/build.h hold here too. */
#pragma once

#include "graph/node.h"

/* x's elements from `start`, `extent` of them, along one axis. */
node *node_slice(node *x, int axis, int64_t start, int64_t extent);

/* x reversed along a set of axes, and cut down to at most a shape. */
node *node_flip(node *x, uint32_t axes);
node *node_crop(node *x, const int64_t *shape);

/* x with a new axis of extent 1, which may count from the end. Fails if the axis or the rank is too large. */
node *node_expand(node *x, int axis);

/* x with `count` more axes of extent 1, after its own. */
node *node_extend(node *x, int count);

/* x along one axis. */
node *node_flatten(node *x);

/* x with its axis order[i] at place i, and with one axis moved to another place. */
node *node_permute_axes(node *x, const int64_t *order);
node *node_move_axis(node *x, int from, int to);

/* Two arrays end to end along an axis. */
node *node_join(node *first, node *second, int axis);

node *node_roll(node *x, int64_t shift, int axis);
