/* Sums of products. Every width adds in the same order. */
#include "cpu/dot_loops.h"
#include "cpu/loops/stamp.h"

/* Longer rows are halved, so that few products are added one after another. */
enum { VECTOR_BYTES = 32, LONGEST_LEAF = 1024 };

#define VECTOR_AT(T, x, at) (*(const vector_##T *)((x) + (at)))
#define VECTOR_PRODUCT(T, at) (VECTOR_AT(T, x, at) * VECTOR_AT(T, y, at))

#define ALONG_LOOP(T)                                                                                      \
    typedef T vector_##T __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(T)), may_alias));        \
    INLINE T leaf_##T(const T *x, const T *y, int64_t points) {                                            \
        const int64_t width = VECTOR_BYTES / sizeof(T);                                                    \
        vector_##T even = {0}, odd = {0};                                                                  \
        int64_t at = 0;                                                                                    \
        for (; at + 4 * width <= points; at += 4 * width) {                                                \
            even += VECTOR_PRODUCT(T, at) + VECTOR_PRODUCT(T, at + width);                                 \
            odd += VECTOR_PRODUCT(T, at + 2 * width) + VECTOR_PRODUCT(T, at + 3 * width);                  \
        }                                                                                                  \
        for (even += odd; at + width <= points; at += width)                                               \
            even += VECTOR_PRODUCT(T, at);                                                                 \
        T rest = 0, sum = (even[0] + even[2]) + (even[1] + even[3]);                                       \
        if (width > 4)                                                                                     \
            sum += (even[width - 4] + even[width - 2]) + (even[width - 3] + even[width - 1]);              \
        for (; at < points; at++)                                                                          \
            rest += x[at] * y[at];                                                                         \
        return sum + rest;                                                                                 \
    }                                                                                                      \
    static T halves_##T(const T *x, const T *y, int64_t points) {                                          \
        int64_t half = points / 2 & -GROUP_LANES;                                                          \
        if (points <= LONGEST_LEAF)                                                                        \
            return leaf_##T(x, y, points);                                                                 \
        T first = halves_##T(x, y, half);                                                                  \
        return first + halves_##T(x + half, y + half, points - half);                                      \
    }                                                                                                      \
    static void along_##T(void *sums, const reduce_block *a, const reduce_block *b) {                      \
        const reduce_block left = *a, right = *b;                                                          \
        for (int64_t row = 0; row < left.rows; row++) {                                                    \
            const T *x = (const T *)left.values + row * left.value_steps.row;                              \
            const T *y = (const T *)right.values + row * right.value_steps.row;                            \
            ((T *)sums)[row] =                                                                             \
                left.points <= LONGEST_LEAF ? leaf_##T(x, y, left.points) : halves_##T(x, y, left.points); \
        }                                                                                                  \
    }

/* Of 1, 2, 4 and 8 points from number k, in row i of x and row j of y. */
#define SUM_1(k, j) (x[(k)*x_gap + i] * y[(k)*y_gap + (j)])
#define SUM_2(k, j) (SUM_1(k, j) + SUM_1((k) + 1, j))
#define SUM_4(k, j) (SUM_2(k, j) + SUM_2((k) + 2, j))
#define SUM_8(k, j) (SUM_4(k, j) + SUM_4((k) + 4, j))
_Static_assert(REDUCE_FAN == 8, "a fan is a SUM_8");

#define ACROSS_LOOP(T, name, j)                                                              \
    INLINE void name##_##T(T *restrict sums, const reduce_block *a, const reduce_block *b) { \
        const T *restrict x = (const T *)a->values, *restrict y = (const T *)b->values;      \
        const int64_t rows = a->rows, points = a->points;                                    \
        const int64_t x_gap = a->value_steps.point, y_gap = b->value_steps.point;            \
        int64_t point = 0;                                                                   \
        for (; point + REDUCE_FAN <= points; point += REDUCE_FAN, sums += rows)              \
            EACH(rows) sums[i] = SUM_8(point, j);                                            \
        if (point < points)                                                                  \
            EACH(rows) sums[i] = SUM_1(point, j);                                            \
        while (++point < points)                                                             \
            EACH(rows) sums[i] += SUM_1(point, j);                                           \
    }

#define LOOPS(T, ...)                                                                  \
    ALONG_LOOP(T)                                                                      \
    ACROSS_LOOP(T, across_pairs, i)                                                    \
    ACROSS_LOOP(T, across_weighted, 0)                                                 \
    static void across_##T(void *sums, const reduce_block *a, const reduce_block *b) { \
        if (b->value_steps.row)                                                        \
            across_pairs_##T(sums, a, b);                                              \
        else                                                                           \
            across_weighted_##T(sums, a, b);                                           \
    }
TYPES_FLOAT(LOOPS, )

#define ROW(T, ...) [DTYPE_OF_##T] = {along_##T, across_##T},
dot_table FOR_THIS_WIDTH(dots) = {TYPES_FLOAT(ROW, )};
