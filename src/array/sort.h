/* Sorting, for the calls that are built on it. The rules of graph/build.h hold here too. */
#pragma once

#include "array/handle.h"

/* x sorted along its last axis, and the int64 indices that sort it. Both of one x run as one step. */
node *sort_values(node *x, bool descending);
node *sort_indices(node *x, bool descending);

/* As tarry_searchsorted, for two nodes of one dtype. */
node *sort_search(node *sorted, node *values, bool right);

/* A vector with one more element, at its start or its end. */
node *sort_add_element(node *x, int64_t value, bool at_end);

/* Whether each element of a sorted vector is the first, or the last, of a run of equal ones. It borrows the
 * vector, which is not empty. */
node *sort_run_bounds(node *sorted, bool last, bool equal_nan);
