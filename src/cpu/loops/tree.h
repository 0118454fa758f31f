/* Merging a few values as a tree, for any reducer. */
#pragma once

#include "cpu/loops/stamp.h"

#include "scalar/reducers.h"

#define STATE(T, name) name##_state_##T
#define MERGE(T, name, a, b) name##_merge_##T(a, b)

/* The state of 1, 2, 4 and 8 of the values `x` that lie `gap` apart, from number `at`. */
#define TREE_1(T, name, at, gap) name##_one_##T(x[at], 0)
#define TREE_2(T, name, at, gap) MERGE(T, name, TREE_1(T, name, at, gap), TREE_1(T, name, (at) + (gap), gap))
#define TREE_4(T, name, at, gap) \
    MERGE(T, name, TREE_2(T, name, at, gap), TREE_2(T, name, (at) + 2 * (gap), gap))
#define TREE_8(T, name, at, gap) \
    MERGE(T, name, TREE_4(T, name, at, gap), TREE_4(T, name, (at) + 4 * (gap), gap))
_Static_assert(REDUCE_FAN == 8, "a fan is a TREE_8");
