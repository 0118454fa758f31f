/* The loops of each fold, for each type that it accumulates. */
#include "cpu/loops/stamp.h"

#include "scalar/fold.h"

/* Complex numbers are left to AVX2, for the reason that operations.c gives. */
#ifdef __AVX512F__
#define TYPES_WIDE(X, ...) X(u64, __VA_ARGS__) TYPES_FLOAT(X, __VA_ARGS__)
#else
#define TYPES_WIDE(X, ...) X(u64, __VA_ARGS__) TYPES_INEXACT(X, __VA_ARGS__)
#endif

#define EACH_STATE INDEPENDENT for (int64_t i = 0; i < count; i++)

/* The state of 1, 2, 4 and 8 values that lie `count` apart, from the one in slice k. */
#define TREE_1(T, name, k) \
    name##_one_##T(((const T *)values)[i + (k)*count], indexed ? indices[i + (k)*count] : 0)
#define TREE_2(T, name, k) name##_merge_##T(TREE_1(T, name, k), TREE_1(T, name, (k) + 1))
#define TREE_4(T, name, k) name##_merge_##T(TREE_2(T, name, k), TREE_2(T, name, (k) + 2))
#define TREE_8(T, name, k) name##_merge_##T(TREE_4(T, name, k), TREE_4(T, name, (k) + 4))
_Static_assert(FOLD_FAN == 8, "lift_fan is made from TREE_8");

#define LIFT_LOOP(T, name, gives_index, fan)                                                        \
    static void lift_##fan##_##name##_##T(void *states, const void *values, const int64_t *indices, \
                                          int64_t count) {                                          \
        const bool indexed = gives_index;                                                           \
        EACH_STATE((name##_state_##T *)states)[i] = TREE_##fan(T, name, 0);                         \
    }

/* A row's state ends by meeting the empty one, with which a GPU starts, so that a sum of -0 is 0 on both. */
#define LOOP(T, name, gives_index)                                                                          \
    FOLD_##name(T) LIFT_LOOP(T, name, gives_index, 1)                                                       \
        LIFT_LOOP(T, name, gives_index, 8) static void merge_##name##_##T(void *states, const void *others, \
                                                                          int64_t count) {                  \
        name##_state_##T *a = states;                                                                       \
        const name##_state_##T *b = others;                                                                 \
        EACH_STATE a[i] = name##_merge_##T(a[i], b[i]);                                                     \
    }                                                                                                       \
    static void finish_##name##_##T(void *results, const void *states, int64_t count) {                     \
        const name##_state_##T *a = states;                                                                 \
        __typeof__(name##_result_##T(*a)) *out = results;                                                   \
        EACH_STATE out[i] = name##_result_##T(name##_merge_##T(name##_none_##T(), a[i]));                   \
    }
#define LOOPS(constant, name, domain, gives_index) TYPES_##domain(LOOP, name, gives_index)
FOLDS(LOOPS)

#define ENTRY(T, name) \
    [DTYPE_OF_##T] = {lift_1_##name##_##T, lift_8_##name##_##T, merge_##name##_##T, finish_##name##_##T},
#define ROW(constant, name, domain, gives_index) [constant] = {TYPES_##domain(ENTRY, name)},
fold_table FOR_THIS_WIDTH(folds) = {FOLDS(ROW)};
