/* Running one loop over a block's lanes, which may be ragged, or bound for distant memory. */
#pragma once

#include "cpu/loops.h"

typedef struct sweep {
    lane_loop *loop;
    int arity, operand_sizes[OP_MAX_ARITY], result_size;
    lanes operands[OP_MAX_ARITY];
    char *result;
} sweep;

/* Each of these computes `count` lanes, which are at least a group, and touches none beyond. Unless they are
 * whole groups, the result lies on no operand. */
void sweep_run(const sweep *s, int count);

/* For a result in distant memory. */
void sweep_run_fetching(const sweep *s, int count);

/* Also copies the result to `to`, past the caches. */
void sweep_run_bypassing(const sweep *s, int count, char *to);
