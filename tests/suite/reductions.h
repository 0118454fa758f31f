/* What reductions should give, worked out element by element in long double and 128-bit integers. */
#pragma once

#include "suite/arrays.h"
#include "support/reference.h"

/* tarry_reduction, with the two that take a correction. Theirs is 0 here. */
enum { REDUCE_VAR = TARRY_REDUCE_ARGMAX + 1, REDUCE_STD, REDUCE_COUNT };

/* An array to reduce over a set of axes, and its elements in row-major order. */
typedef struct reducible {
    const tarry_array *array;
    const number *values;
    uint32_t axes;
    bool keepdims;
} reducible;

/* Whether the reduction is defined for the dtype, and a product of floats is short enough to stay in range.
 */
bool can_reduce(int reduction, reducible x);
tarry_array *record_reduction(int reduction, reducible x);

/* The result has the right dtype and shape. It is exact, or as close as pairwise summation would be. */
void check_reduction(const tarry_array *result, int reduction, reducible x);

/* The number of the row that an element is in, and its place in that row. */
typedef struct row_place {
    int64_t row, index;
} row_place;
row_place place_in_rows(const tarry_array *x, uint32_t axes, int64_t position);

/* Values with many ties and a few zeros, to be freed. Floats lie near 1 or -1, and integers take any bits. */
number *varied_numbers(tarry_dtype dtype, int64_t count);

/* Counts the random points of a square that fall in its quarter circle, in one kernel and under 16 MiB. The
 * estimate must be within four standard errors. */
static inline void check_estimate_of_pi(int64_t points) {
    tarry_array *x = tarry_random_uniform(1, 1, &points, TARRY_FLOAT32);
    tarry_array *y = tarry_random_uniform(2, 1, &points, TARRY_FLOAT32);
    tarry_array *inside = tarry_less(tarry_add(tarry_square(x), tarry_square(y)), tarry_int(1));
    double hits;
    check_allocates_at_most(
        (16 << 20) - 1, check_launches(1, hits = element(tarry_sum(inside, TARRY_ALL_AXES, false), 0, NULL)));
    cr_assert_float_eq(4 * hits / (double)points, M_PI, 4 * sqrt(M_PI * (4 - M_PI) / (double)points));
}
