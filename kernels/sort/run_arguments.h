/* What the host and sort/run_sums.cuh agree on. */
#pragma once

#include "scalar/types.h"

enum { RUN_THREADS = 256 };

/* The entries of one level are `layers` x `count` x `width` values. `totals` and `owners` may be null. */
typedef struct run_arguments {
    u64 first_block;
    const void *keys, *values;
    const i64 *order;
    void *totals, *carries;
    i64 *owners;
    u64 layers, count, width, teams, stretches;
    i64 strides[3];
    u64 key_count, slots;
    u64 span; /* the keys that a pair of entries stands for, or 0 at the first level */
} run_arguments;
