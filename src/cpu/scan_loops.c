/* Stamping the loops of scans and scatters from the functions of kernels/. */
#include "cpu/scan_loops.h"

#include "cpu/loops/tree.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types

#define ABSORB(T, name, state, value) ((state) = MERGE(T, name, state, name##_one_##T(value, 0)))
#define RESULT(T, name, base, state) name##_result_##T(MERGE(T, name, base, state))

#define SCAN_LOOPS(T, name)                                                                           \
    DEFINE_##name(T) static void clear_##name##_##T(void *states, int64_t count) {                    \
        for (int64_t i = 0; i < count; i++)                                                           \
            ((STATE(T, name) *)states)[i] = name##_none_##T();                                        \
    }                                                                                                 \
    static void merge_##name##_##T(void *states, const void *later, int64_t count) {                  \
        STATE(T, name) *a = states;                                                                   \
        for (int64_t i = 0; i < count; i++)                                                           \
            a[i] = name##_merge_##T(a[i], ((const STATE(T, name) *)later)[i]);                        \
    }                                                                                                 \
    static void scan_##name##_##T(void *results, const void *values, void *states, const void *bases, \
                                  scan_block b) {                                                     \
        T *restrict out = results;                                                                    \
        const T *restrict x = values;                                                                 \
        STATE(T, name) *restrict a = states;                                                          \
        const STATE(T, name) *restrict base = bases;                                                  \
        for (int outer = 0; outer < b.outer; outer++) {                                               \
            if (outer)                                                                                \
                clear_##name##_##T(a, b.inner);                                                       \
            if (b.inner == 1) {                                                                       \
                STATE(T, name) state = *a, start = *base;                                             \
                for (int point = 0; point < b.points; point++)                                        \
                    *out++ = RESULT(T, name, start, ABSORB(T, name, state, *x++));                    \
                *a = state;                                                                           \
            }                                                                                         \
            for (int point = 0; b.inner > 1 && point < b.points; point++)                             \
                for (int i = 0; i < b.inner; i++)                                                     \
                    *out++ = RESULT(T, name, base[i], ABSORB(T, name, a[i], *x++));                   \
        }                                                                                             \
    }

/* X(type, name of the reducer) */
#define SUMMED(X) X(u32, sum) X(u64, sum) TYPES_INEXACT(X, sum)
#define MULTIPLIED(X) X(u64, product) TYPES_INEXACT(X, product)
SUMMED(SCAN_LOOPS)
MULTIPLIED(SCAN_LOOPS)
TYPES_REAL(SCAN_LOOPS, least)
TYPES_REAL(SCAN_LOOPS, greatest)

#define SCAN_ENTRY(T, name) [DTYPE_OF_##T] = {clear_##name##_##T, merge_##name##_##T, scan_##name##_##T},

const scan_loops *scan_loops_for(const instruction *scan) {
    static const scan_loops table[][DTYPE_COUNT] = {[REDUCER_SUM] = {SUMMED(SCAN_ENTRY)},
                                                    [REDUCER_PRODUCT] = {MULTIPLIED(SCAN_ENTRY)},
                                                    [REDUCER_LEAST] = {TYPES_REAL(SCAN_ENTRY, least)},
                                                    [REDUCER_GREATEST] = {TYPES_REAL(SCAN_ENTRY, greatest)}};
    return &table[scan->slot][scan->from];
}

#define SCATTER_LOOP(T, name)                                                                \
    static void scatter_##name##_##T(void *target, uint64_t size, const uint64_t *positions, \
                                     const void *values, int count) {                        \
        T *restrict x = target;                                                              \
        for (int i = 0; i < count; i++)                                                      \
            if (positions[i] < size)                                                         \
                x[positions[i]] = MEET_##name(T)(x[positions[i]], ((const T *)values)[i]);   \
    }                                                                                        \
    static void row_##name##_##T(void *target, const void *values, int64_t count) {          \
        T *restrict row = target;                                                            \
        for (int64_t i = 0; i < count; i++)                                                  \
            row[i] = MEET_##name(T)(row[i], ((const T *)values)[i]);                         \
    }
// NOLINTEND(bugprone-macro-parentheses)
#define SECOND(first, second) (second)
#define MEET_replace(T) SECOND
#define MEET_add(T) add_##T
#define MEET_minimum(T) minimum_##T
#define MEET_maximum(T) maximum_##T

#define TYPES_WORDS(X, name) X(i32, name) X(i64, name) X(u32, name) X(u64, name) TYPES_FLOAT(X, name)
#define REPLACED(X) TYPES_ALL_BITS(X, replace)
#define ADDED(X) TYPES_WORDS(X, add) TYPES_COMPLEX(X, add)
REPLACED(SCATTER_LOOP)
ADDED(SCATTER_LOOP)
TYPES_WORDS(SCATTER_LOOP, minimum)
TYPES_WORDS(SCATTER_LOOP, maximum)

#define SCATTER_ENTRY(T, name) [DTYPE_OF_##T] = {scatter_##name##_##T, row_##name##_##T},

const scatter_loops *scatter_loops_for(const instruction *scatter) {
    static const scatter_loops table[][DTYPE_COUNT] = {
        [TARRY_COMBINE_REPLACE] = {REPLACED(SCATTER_ENTRY)},
        [TARRY_COMBINE_ADD] = {ADDED(SCATTER_ENTRY)},
        [TARRY_COMBINE_MINIMUM] = {TYPES_WORDS(SCATTER_ENTRY, minimum)},
        [TARRY_COMBINE_MAXIMUM] = {TYPES_WORDS(SCATTER_ENTRY, maximum)}};
    return &table[scatter->slot][scatter->dtype];
}
