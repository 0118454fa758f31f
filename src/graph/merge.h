/* Merging equal nodes as they are recorded, so that a repeated subexpression is computed once.
 *
 * Leaves, constants and indices stay apart, and are compared by value where they are operands. Were equal
 * constants one node, a kernel would depend on which of its scalars happen to be equal. */
#pragma once

#include "graph/node.h"

/* From a finished node's attributes and the hashes of its operands. */
uint64_t merge_hash(const node *n);

/* Whether they are one node, or equal leaves, constants or indices. */
bool merge_are_alike(const node *a, const node *b);

/* A pending node equal to n. If there is none, n joins the table, where its kind allows. */
node *merge_find_or_add(node *n);

/* Does nothing if n is not in the table. */
void merge_remove(node *n);
