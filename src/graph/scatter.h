/* Making the nodes that scatter. The rules of graph/build.h hold here too. */
#pragma once

#include "graph/node.h"

/* `ground`, with each of `values` combined into the element at its row-major position. `positions` are int64
 * and not empty, `values` broadcast to them, and one outside the ground is skipped. Unless it replaces, the
 * dtype has at least 4 bytes.
 *
 * The CPU takes the values in order. A GPU does not, so there the caller sees to it that order cannot matter:
 * floats are added at distinct positions, and values that replace one element are equal. */
node *node_scatter(node *ground, node *positions, node *values, tarry_combine combine, scatter_spread spread);

/* The `count` elements of x for which a mask is true. Both have one axis. It is a scatter that selects. */
node *node_compact(node *x, node *mask, int64_t count);

/* The array that has values[i] at positions[i], which are a permutation. Both have one axis. */
node *node_permute(node *values, node *positions);
