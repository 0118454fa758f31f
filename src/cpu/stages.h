/* Dividing the instructions of a program that reduces among its passes over a row. What stands on a reduction
 * and is the same all along the row is computed once for the row, and given to the pass that needs it. */
#pragma once

#include "cpu/steps.h"

typedef struct stage {
    bool per_row; /* it has a lane for each row and is given reductions; otherwise one for each point, and is
                     given values of the stage before it */
    unsigned reductions; /* the set of those that it accumulates */
    int bare;            /* the access, if all it does is reduce one load as it is; otherwise PROGRAM_NONE */
    int factors[2];      /* the same, if all it does is sum the product of two loads */
    int given_count;
    int16_t given[PROGRAM_MAX_INSTRUCTIONS];
    step_list list;
} stage;

#define EACH_REDUCTION(reduction, s)                 \
    for (unsigned left = (s)->reductions, reduction; \
         left && (reduction = (unsigned)__builtin_ctz(left), true); left &= left - 1)

typedef struct stage_list {
    int count, passes; /* passes are the stages that are not per row */
    int reduction_count;
    int16_t reductions[PROGRAM_MAX_REDUCTIONS]; /* their instructions */
    stage stages[];                             /* in the order in which they run */
} stage_list;

/* The access that is a reduction's index, in which case no stage computes that. Otherwise NULL. */
const program_access *stages_index_access(const program *p, const instruction *reduction);

/* To be freed by the caller. Fails with NULL. */
stage_list *stages_divide(const program *p);
