/* Scans, scatters and selections through the C calls: their shapes, modes and errors. */
#include <string.h>

#include "suite/arrays.h"
#include "support/reference.h"

#define LIST_OF(...) \
    (const tarry_array *[]) { __VA_ARGS__ }
#define check_longs(x, ...) check_array(x, TARRY_INT64, __VA_ARGS__)

ScopedTest(scan, each_gives_its_running_totals) {
    tarry_array *x = INTS(3, -1, 4, -2);
    check_longs(tarry_cumulative_sum(x, 0, true), TARRY_DIMS(5), VALUES(0, 3, 2, 6, 4));
    check_longs(tarry_cumulative_prod(x, -1, false), TARRY_DIMS(4), VALUES(3, -3, -12, 24));
    check_ints(tarry_cumulative_min(x, 0, false), TARRY_DIMS(4), VALUES(3, -1, -1, -2));
    check_ints(tarry_cumulative_max(x, 0, true), TARRY_DIMS(5), VALUES(INT32_MIN, 3, 3, 4, 4));
}

ScopedTest(scan, long_rows_carry_their_totals_along_and_across_memory) {
    enum { LONG = 40003 };
    tarry_array *along = tarry_cumulative_sum(counting(TARRY_DIMS(LONG)), 0, false);
    cr_assert_eq(element(along, TARRY_DIMS(-1)), LONG * (LONG - 1.0) / 2);
    tarry_array *across = tarry_cumulative_sum(counting(TARRY_DIMS(LONG, 2)), 0, false);
    cr_assert_eq(element(across, TARRY_DIMS(-1, 1)), (double)LONG * LONG);
}

ScopedTest(scatter, values_meet_elements_in_each_way) {
    tarry_array *x = INTS(10, 20, 30), *indices = INTS(2, 0, -1), *values = INTS(35, 5, 7);
    const double expected[][3] = {{5, 20, 7}, {15, 20, 72}, {5, 20, 7}, {10, 20, 35}};
    for (tarry_combine combine = TARRY_COMBINE_REPLACE; combine <= TARRY_COMBINE_MAXIMUM; combine++) {
        const double *e = expected[combine];
        check_ints(tarry_put(x, 1, LIST_OF(indices), 0, values, combine, TARRY_INDEX_CHECKED), TARRY_DIMS(3),
                   VALUES(e[0], e[1], e[2]));
    }
    check_ints(x, TARRY_DIMS(3), VALUES(10, 20, 30));
}

ScopedTest(scatter, each_mode_keeps_writes_within_the_axis) {
    tarry_array *x = counting(TARRY_DIMS(2, 2)), *rows = INTS(0, 1), *wild = INTS(-7, 4),
                *nine = tarry_int(9);
    check_ints(tarry_put(x, 2, LIST_OF(rows, wild), 0, nine, TARRY_COMBINE_REPLACE, TARRY_INDEX_CLIP),
               TARRY_DIMS(2, 2), VALUES(9, 1, 2, 9));
    check_ints(tarry_put_along_axis(x, tarry_reshape(wild, TARRY_DIMS(2, 1)), 1, nine, TARRY_COMBINE_ADD,
                                    TARRY_INDEX_WRAP),
               TARRY_DIMS(2, 2), VALUES(0, 10, 11, 3));
    check_fails(tarry_put(x, 1, LIST_OF(INTS(2)), 1, nine, TARRY_COMBINE_ADD, TARRY_INDEX_CHECKED),
                TARRY_ERROR_INDEX, "tarry_put: index 2 is out of range for axis 1 of shape (2, 2)");
    check_fails(tarry_put(x, 2, LIST_OF(rows, rows), 1, nine, TARRY_COMBINE_ADD, TARRY_INDEX_CLIP),
                TARRY_ERROR_ARGUMENT, "2 index arrays do not fit");
    check_fails(tarry_put(x, 1, LIST_OF(rows), 0, nine, 4, TARRY_INDEX_CLIP), TARRY_ERROR_ARGUMENT,
                "4 is not a way to combine");
}

ScopedTest(scatter, histograms_count_and_weigh) {
    tarry_array *x = INTS(1, 3, 1, 7), *weights = INTS(2, 4, 8, 16), *edges = INTS(1, 2, 3);
    check_longs(tarry_bincount(INTS(1, 1), 3), TARRY_DIMS(3), VALUES(0, 2, 0));
    check_array(tarry_bincount_weighted(INTS(1, 0, 1, 1), weights, 0), TARRY_FLOAT64, TARRY_DIMS(2),
                VALUES(4, 26));
    check_longs(tarry_histogram(x, edges, true), TARRY_DIMS(2), VALUES(2, 1));
    check_ints(tarry_histogram_weighted(x, weights, edges, false), TARRY_DIMS(2), VALUES(10, 4));
    check_fails(tarry_bincount(INTS(1, -2), 0), TARRY_ERROR_ARGUMENT, "an element is negative: -2");
}

ScopedTest(select, masks_and_counts_pick_slices) {
    tarry_array *x = counting(TARRY_DIMS(2, 3)), *mask = tarry_cast(INTS(1, 0, 1), TARRY_BOOL);
    check_longs(tarry_flatnonzero(mask), TARRY_DIMS(2), VALUES(0, 2));
    check_ints(tarry_compress(x, mask, 1), TARRY_DIMS(2, 2), VALUES(0, 2, 3, 5));
    check_ints(tarry_place(x, mask, 1, INTS(8, 9)), TARRY_DIMS(2, 3), VALUES(8, 1, 9, 8, 4, 9));
    check_ints(tarry_repeat_each(x, INTS(0, 2, 1), 1), TARRY_DIMS(2, 3), VALUES(1, 1, 2, 4, 4, 5));
    check_fails(tarry_compress(x, mask, 0), TARRY_ERROR_INDEX, "a mask of shape (3,) does not fit");
    check_fails(tarry_repeat_each(x, INTS(1, -1), 0), TARRY_ERROR_ARGUMENT, "a count is negative: -1");
}

ScopedTest(select, a_long_selection_is_one_step_of_its_own_shape) {
    enum { LONG = 20003 };
    tarry_array *x = counting(TARRY_DIMS(LONG));
    tarry_array *odd = tarry_compress(x, tarry_cast(tarry_bitwise_and(x, tarry_int(1)), TARRY_BOOL), 0);
    char *plan = tarry_explain(odd, TARRY_EXPLAIN_PLAN);
    cr_assert(strstr(plan, "select over (20003,)") && !strstr(plan, "kernel 2"), "%s", plan);
    tarry_free_text(plan);
    number *found = numbers_of(odd);
    int wrong = 0;
    for (int i = 0; i < LONG / 2; i++)
        wrong += found[i] != 2 * i + 1;
    free(found);
    cr_assert_eq(wrong, 0);
}

ScopedTest(scatter, floats_are_added_in_runs_of_any_length) {
    enum { COUNT = 4500, LAST = 40 };
    tarry_array *numbers = counting(TARRY_DIMS(COUNT)), *indices = tarry_minimum(numbers, tarry_int(LAST));
    for (int64_t size = LAST + 2; size < 4L * COUNT; size *= 200) {
        tarry_array *sums =
            tarry_put(tarry_zeros(TARRY_DIMS(size), TARRY_FLOAT32), 1, LIST_OF(indices), 0,
                      tarry_cast(numbers, TARRY_FLOAT32), TARRY_COMBINE_ADD, TARRY_INDEX_CLIP);
        check_ok(tarry_eval(sums));
        for (int64_t i = 0; i < LAST; i++)
            cr_assert_eq(element(sums, TARRY_DIMS(i)), i);
        cr_assert_eq(element(sums, TARRY_DIMS(LAST)), (COUNT - LAST) * (COUNT + LAST - 1.0) / 2);
        cr_assert_eq(element(sums, TARRY_DIMS(LAST + 1)), 0);
    }
}
