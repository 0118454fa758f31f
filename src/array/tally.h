/* Waiting for what a call must know about a mask or indices. The array keeps the last answer, so a mask that
 * selects from several arrays is counted once, and indices that a loop reuses are checked once. */
#pragma once

#include "graph/node.h"

/* The sum of bools or integers, which stay the caller's. NULL keeps the earlier failure. */
tarry_status tally_sum(node *x, int64_t *sum);

/* The greatest of index + shift, taken as unsigned. The indices have 64 bits, are not empty, and stay the
 * caller's. */
tarry_status tally_farthest(node *indices, int64_t shift, uint64_t *farthest);
