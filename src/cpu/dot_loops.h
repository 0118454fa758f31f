/* The loops for a sum of the products of two loads, which read both where they lie. */
#pragma once

#include "cpu/loops.h"

/* With fewer neighbours than this, vectors would stay empty. */
enum { DOT_SHORTEST_RUN = 8 };

/* Both factors have the same rows and points. */
typedef struct dot_loops {
    /* The sum of each row, where the points of both factors are neighbours. */
    void (*along)(void *sums, const reduce_block *a, const reduce_block *b);

    /* The sums of each REDUCE_FAN points, and of those left over, as runs with one for each row. a's rows are
     * neighbours, and b's are too, or are all one. */
    void (*across)(void *sums, const reduce_block *a, const reduce_block *b);
} dot_loops;

typedef const dot_loops dot_table[DTYPE_COUNT];

/* Those of the chosen set. They are NULL but for float32 and float64. */
static inline const dot_loops *loops_dot(tarry_dtype dtype) { return &loops_chosen()->dots[dtype]; }
