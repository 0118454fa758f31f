/* The loops of each fold, for each type that it accumulates. */
#include "cpu/loops/stamp.h"

#include "scalar/fold.h"

/* Complex numbers are left to AVX2, for the reason that operations.c gives. */
#ifdef __AVX512F__
#define TYPES_WIDE(X, ...) X(u64, __VA_ARGS__) TYPES_FLOAT(X, __VA_ARGS__)
#else
#define TYPES_WIDE(X, ...) X(u64, __VA_ARGS__) TYPES_INEXACT(X, __VA_ARGS__)
#endif

#define STATE(T, name) name##_state_##T
#define MERGE(T, name, a, b) name##_merge_##T(a, b)
#define EACH(count) INDEPENDENT for (int64_t i = 0; i < (count); i++)

/* The state of 1, 2, 4 and 8 of the values `x` that lie `gap` apart, from number `at`. */
#define TREE_1(T, name, at, gap) name##_one_##T(x[at], indexed ? indices[at] : 0)
#define TREE_2(T, name, at, gap) MERGE(T, name, TREE_1(T, name, at, gap), TREE_1(T, name, (at) + (gap), gap))
#define TREE_4(T, name, at, gap) \
    MERGE(T, name, TREE_2(T, name, at, gap), TREE_2(T, name, (at) + 2 * (gap), gap))
#define TREE_8(T, name, at, gap) \
    MERGE(T, name, TREE_4(T, name, at, gap), TREE_4(T, name, (at) + 4 * (gap), gap))
_Static_assert(FOLD_FAN == 8, "a fan is a TREE_8");

#define LIFT_LOOP(T, name, gives_index, fan)                                                        \
    static void lift_##fan##_##name##_##T(void *states, const void *values, const int64_t *indices, \
                                          int64_t count) {                                          \
        const bool indexed = gives_index;                                                           \
        const T *x = values;                                                                        \
        EACH(count)((STATE(T, name) *)states)[i] = TREE_##fan(T, name, i, count);                   \
    }

#define ABSORB_LOOP(T, name, gives_index)                                                     \
    static void absorb_##name##_##T(void *states, const void *values, const int64_t *indices, \
                                    int64_t count) {                                          \
        const bool indexed = gives_index;                                                     \
        const T *x = values;                                                                  \
        STATE(T, name) *a = states;                                                           \
        EACH(count) a[i] = MERGE(T, name, a[i], TREE_1(T, name, i, 0));                       \
    }

#define MERGE_LOOP(T, name)                                                           \
    static void merge_##name##_##T(void *states, const void *others, int64_t count) { \
        STATE(T, name) *a = states;                                                   \
        const STATE(T, name) *b = others;                                             \
        EACH(count) a[i] = MERGE(T, name, a[i], b[i]);                                \
    }

/* A row's state ends by meeting the empty one, with which a GPU starts, so that a sum of -0 is 0 on both. */
#define FINISH_LOOP(T, name)                                                             \
    static void finish_##name##_##T(void *results, const void *states, int64_t count) {  \
        const STATE(T, name) *a = states;                                                \
        __typeof__(name##_result_##T(*a)) *out = results;                                \
        EACH(count) out[i] = name##_result_##T(MERGE(T, name, name##_none_##T(), a[i])); \
    }

/* A row goes through a few vectors of states, which stay in registers. They start with the row's ragged end,
 * without the values that whole steps will reach. */
#define PLAIN_LOOPS(T, name)                                                                         \
    LIFT_LOOP(T, name, false, 8)                                                                     \
    static STATE(T, name) row_##name##_##T(const T *x, const int64_t *indices, int64_t points) {     \
        enum { indexed = false, WIDTH = sizeof(T) < 4 ? FOLD_SHORTEST_ROW : FOLD_SHORTEST_ROW / 2 }; \
        STATE(T, name) a[WIDTH], none = name##_none_##T();                                           \
        int taken = (int)(-points & (WIDTH - 1));                                                    \
        EACH(WIDTH) {                                                                                \
            STATE(T, name) last = TREE_1(T, name, points - WIDTH + i, 0);                            \
            a[i] = (int)i < taken ? none : last;                                                     \
        }                                                                                            \
        const T *end = x + points + taken - WIDTH;                                                   \
        for (; end - x >= FOLD_FAN * WIDTH; x += FOLD_FAN * WIDTH)                                   \
            EACH(WIDTH) a[i] = MERGE(T, name, a[i], TREE_8(T, name, i, WIDTH));                      \
        for (; x < end; x += WIDTH)                                                                  \
            EACH(WIDTH) a[i] = MERGE(T, name, a[i], TREE_1(T, name, i, 0));                          \
        HALVE(T, name, 16);                                                                          \
        HALVE(T, name, 8);                                                                           \
        HALVE(T, name, 4);                                                                           \
        HALVE(T, name, 2);                                                                           \
        return MERGE(T, name, a[0], a[1]);                                                           \
    }
#define HALVE(T, name, half) EACH((half) < WIDTH ? (half) : 0) a[i] = MERGE(T, name, a[i], a[i + (half)])

/* States that hold an index do not fill vectors. So they have no fan, and in a row the extreme is found
 * first, and then where it is. */
#define INDEXED_LOOPS(T, name)                                                                   \
    static STATE(T, name) row_##name##_##T(const T *x, const int64_t *indices, int64_t points) { \
        T extreme = EXTREME_OF_##name(T)(x, NULL, points);                                       \
        i64 first = HIGHEST_i64;                                                                 \
        EACH(points) {                                                                           \
            bool matches = (x[i] == extreme) | isnan_##T(x[i]);                                  \
            first = minimum_i64(first, indices[i] | (matches ? 0 : HIGHEST_i64));                \
        }                                                                                        \
        return name##_one_##T(extreme, first);                                                   \
    }
#define EXTREME_OF_where_least(T) row_least_##T
#define EXTREME_OF_where_greatest(T) row_greatest_##T

/* By the value of `gives_index`. */
#define LOOPS_0 PLAIN_LOOPS
#define LOOPS_1 INDEXED_LOOPS
#define FAN_0(T, name) lift_8_##name##_##T
#define FAN_1(T, name) NULL

#define ROWS_LOOP(T, name, gives_index)                                                                    \
    static void rows_##name##_##T(void *states, const void *values, const int64_t *indices, int64_t count, \
                                  int64_t points) {                                                        \
        for (int64_t row = 0; row < count; row++)                                                          \
            ((STATE(T, name) *)states)[row] = row_##name##_##T(                                            \
                (const T *)values + row * points, (gives_index) ? indices + row * points : NULL, points);  \
    }

// clang-format off
#define LOOP(T, name, gives_index)     \
    FOLD_##name(T)                     \
    LIFT_LOOP(T, name, gives_index, 1) \
    ABSORB_LOOP(T, name, gives_index)  \
    LOOPS_##gives_index(T, name)       \
    ROWS_LOOP(T, name, gives_index)    \
    MERGE_LOOP(T, name)                \
    FINISH_LOOP(T, name)
// clang-format on
#define LOOPS(constant, name, domain, gives_index) TYPES_##domain(LOOP, name, gives_index)
FOLDS(LOOPS)

#define ENTRY(T, name, gives_index)                                                         \
    [DTYPE_OF_##T] = {lift_1_##name##_##T, FAN_##gives_index(T, name), absorb_##name##_##T, \
                      rows_##name##_##T,   merge_##name##_##T,         finish_##name##_##T},
#define ROW(constant, name, domain, gives_index) [constant] = {TYPES_##domain(ENTRY, name, gives_index)},
fold_table FOR_THIS_WIDTH(folds) = {FOLDS(ROW)};
