/* Making the nodes that scan. The rules of graph/build.h hold here too. */
#pragma once

#include "graph/node.h"

/* The running sum, product, least or greatest of x, in a dtype that the reducer accumulates. A sum may also
 * be of uint32. */
node *node_scan(reducer kind, node *x, int axis);

/* The narrowest dtype in which a scan can count to `most`. */
static inline tarry_dtype scan_counter(int64_t most) {
    return most <= UINT32_MAX ? TARRY_UINT32 : TARRY_UINT64;
}

/* For each element of a mask with one axis, how many up to and including it are true, as int64. */
node *node_running_count(node *mask);
