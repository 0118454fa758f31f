/* Eager evaluation: tiny work on the CPU is done node by node, which takes far less time than making a
 * schedule for shapes that will not come again. It follows the rules of execute.h. */
#pragma once

#include "cpu/tiny.h"
#include "graph/node.h"

static inline bool eager_suits(const node *n) {
    return !n->device->gpu && n->size <= TINY_MAX_SIZE && n->rank <= TINY_MAX_RANK;
}

/* If all the pending work beneath a held node is tiny, stores that node, the held values beneath it, and
 * `written`, an array of any size or NULL. Otherwise does nothing. Sets `is_tiny` to say which. A constant
 * stays one. */
tarry_status eager_store(node *n, node *written, bool *is_tiny);

/* Copies a value that is tiny and stored or constant to the CPU's private memory, which it does not read.
 * Returns false for any other value. */
bool eager_copy(const node *value, char *to, const int64_t *strides);
