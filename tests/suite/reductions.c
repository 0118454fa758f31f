/* The rules of reductions at their edges: shapes, empty arrays, NaN, ties, corrections and bad arguments. */
#include "suite/arrays.h"
#include "support/reference.h"

static tarry_array *rows_of(int64_t length, tarry_dtype dtype, size_t count, const number *values) {
    return tarry_reshape(vector_of(dtype, count, values), TARRY_DIMS(-1, length));
}

ScopedTest(reductions, axes_are_dropped_or_kept_at_extent_one) {
    tarry_array *x = counting(TARRY_DIMS(2, 3, 2));
    check_array(tarry_sum(x, TARRY_DIMS(-1, 0), false), TARRY_INT64, TARRY_DIMS(3), VALUES(14, 22, 30));
    check_array(tarry_sum(x, TARRY_DIMS(0, 2), true), TARRY_INT64, TARRY_DIMS(1, 3, 1), VALUES(14, 22, 30));
    check_array(tarry_sum(x, TARRY_ALL_AXES, false), TARRY_INT64, 0, NULL, VALUES(66));
    check_array(tarry_sum(x, TARRY_ALL_AXES, true), TARRY_INT64, TARRY_DIMS(1, 1, 1), VALUES(66));
    check_array(tarry_sum(INTS(4, 5), 0, NULL, false), TARRY_INT64, TARRY_DIMS(2), VALUES(4, 5));
    check_array(tarry_max(tarry_float(2.5), TARRY_ALL_AXES, false), TARRY_FLOAT64, 0, NULL, VALUES(2.5));
}

ScopedTest(reductions, an_array_of_the_highest_rank_reduces) {
    int64_t shape[TARRY_MAX_RANK];
    for (int axis = 0; axis < TARRY_MAX_RANK; axis++)
        shape[axis] = axis % 10 == 1 ? 2 : 1;
    tarry_array *halves = tarry_sum(counting(TARRY_MAX_RANK, shape), TARRY_DIMS(31, 11, 21), false);
    check_array(tarry_reshape(halves, TARRY_DIMS(2)), TARRY_INT64, TARRY_DIMS(2), VALUES(28, 92));
}

ScopedTest(reductions, no_elements_give_the_identity) {
    tarry_array *x = tarry_zeros(TARRY_DIMS(2, 0), TARRY_FLOAT32);
    check_array(tarry_sum(x, TARRY_DIMS(1), false), TARRY_FLOAT32, TARRY_DIMS(2), VALUES(0, 0));
    check_array(tarry_prod(x, TARRY_DIMS(1), true), TARRY_FLOAT32, TARRY_DIMS(2, 1), VALUES(1, 1));
    check_array(tarry_any(x, TARRY_ALL_AXES, false), TARRY_BOOL, 0, NULL, VALUES(0));
    check_array(tarry_all(x, TARRY_ALL_AXES, false), TARRY_BOOL, 0, NULL, VALUES(1));
    check_array(tarry_count_nonzero(x, TARRY_ALL_AXES, false), TARRY_INT64, 0, NULL, VALUES(0));
    check_array(tarry_mean(x, TARRY_ALL_AXES, false), TARRY_FLOAT32, 0, NULL, VALUES(NAN));
    check_array(tarry_var(x, TARRY_ALL_AXES, -1, false), TARRY_FLOAT32, 0, NULL, VALUES(NAN));
}

ScopedTest(reductions, no_elements_have_no_extreme) {
    tarry_array *x = tarry_zeros(TARRY_DIMS(2, 0), TARRY_FLOAT32);
    check_fails(tarry_min(x, TARRY_DIMS(1), false), TARRY_ERROR_SHAPE, "tarry_min: shape (2, 0) is empty");
    check_fails(tarry_argmax(x, TARRY_ALL_AXES, false), TARRY_ERROR_SHAPE, "tarry_argmax");
    check_launches(0, {
        check_elements(tarry_max(x, TARRY_DIMS(0), false), TARRY_FLOAT32, TARRY_DIMS(0), NULL);
        check_elements(tarry_argmin(x, TARRY_DIMS(0), true), TARRY_INT64, TARRY_DIMS(1, 0), NULL);
        check_elements(tarry_std(x, TARRY_DIMS(0), 1, false), TARRY_FLOAT32, TARRY_DIMS(0), NULL);
    });
}

ScopedTest(reductions, nan_wins_and_infinities_are_numbers) {
    const long double big = INFINITY;
    tarry_array *x =
        rows_of(3, TARRY_FLOAT32, NUMBERS(1, NAN, NAN, -big, -big, -big, big, big, big, 0, big, -big));
    const tarry_array *results[] = {
        tarry_min(x, TARRY_DIMS(1), false),    tarry_max(x, TARRY_DIMS(1), false),
        tarry_argmin(x, TARRY_DIMS(1), false), tarry_argmax(x, TARRY_DIMS(1), false),
        tarry_sum(x, TARRY_DIMS(1), false),    tarry_var(x, TARRY_DIMS(1), 0, false),
        tarry_all(x, TARRY_DIMS(1), false)};
    check_ok(tarry_eval_many(7, results));
    check_array(results[0], TARRY_FLOAT32, TARRY_DIMS(4), VALUES(NAN, -big, big, -big));
    check_array(results[1], TARRY_FLOAT32, TARRY_DIMS(4), VALUES(NAN, -big, big, big));
    check_array(results[2], TARRY_INT64, TARRY_DIMS(4), VALUES(1, 0, 0, 2));
    check_array(results[3], TARRY_INT64, TARRY_DIMS(4), VALUES(1, 0, 0, 1));
    check_array(results[4], TARRY_FLOAT32, TARRY_DIMS(4), VALUES(NAN, -big, big, NAN));
    check_array(results[5], TARRY_FLOAT32, TARRY_DIMS(4), VALUES(NAN, NAN, NAN, NAN));
    check_array(results[6], TARRY_BOOL, TARRY_DIMS(4), VALUES(1, 1, 1, 0));
}

ScopedTest(reductions, the_first_of_ties_and_of_nans_wins_across_a_long_row) {
    enum { COUNT = 400001, FIRST = 123457 };
    static float values[COUNT];
    const float winners[] = {1, NAN};
    for (int k = 0; k < 2; k++) {
        for (int i = FIRST; i < COUNT; i += 1009)
            values[i] = winners[k];
        tarry_array *x = tarry_from_host(values, TARRY_FLOAT32, TARRY_DIMS(COUNT));
        const tarry_array *results[] = {tarry_argmax(x, TARRY_ALL_AXES, false),
                                        tarry_argmin(x, TARRY_ALL_AXES, false),
                                        tarry_max(x, TARRY_ALL_AXES, false)};
        check_ok(tarry_eval_many(3, results));
        check_array(results[0], TARRY_INT64, 0, NULL, VALUES(FIRST));
        check_array(results[1], TARRY_INT64, 0, NULL, VALUES(k ? FIRST : 0));
        check_array(results[2], TARRY_FLOAT32, 0, NULL, VALUES(winners[k]));
    }
}

/* On a GPU's default stream the last block merges the others' sums, and on any other a second launch does. */
ScopedTest(reductions, long_rows_have_the_same_sums_on_every_stream_and_at_every_run) {
    enum { ROWS = 3, LENGTH = 40001 };
    static float values[ROWS][LENGTH];
    for (int i = 0; i < ROWS * LENGTH; i++)
        values[i / LENGTH][i % LENGTH] = 1.0F / (float)(1 + i % 7);
    tarry_stream *streams[] = {tarry_default_stream(tarry_current_device()),
                               tarry_stream_create(tarry_current_device())};
    float sums[3][ROWS];
    for (int run = 0; run < 3; run++) {
        check_ok(tarry_set_stream(streams[run % 2]));
        tarry_array *x = tarry_from_host(values, TARRY_FLOAT32, TARRY_DIMS(ROWS, LENGTH));
        check_ok(tarry_to_host(tarry_sum(x, TARRY_DIMS(1), false), TARRY_FLOAT32, sums[run], sizeof *sums));
        cr_assert_arr_eq(sums[run], sums[0], sizeof *sums);
    }
    for (int row = 0; row < ROWS; row++)
        cr_assert_float_eq(sums[0][row], LENGTH * 363.0 / 980, 1);
    tarry_stream_release(streams[1]);
}

ScopedTest(reductions, the_limits_of_an_integer_type_can_be_extremes) {
    tarry_array *x = rows_of(2, TARRY_INT64, NUMBERS(INT64_MIN, INT64_MIN, INT64_MAX, INT64_MAX));
    const tarry_array *results[] = {tarry_max(x, TARRY_DIMS(1), false), tarry_argmin(x, TARRY_DIMS(1), false),
                                    tarry_sum(x, TARRY_DIMS(1), false)};
    check_ok(tarry_eval_many(3, results));
    check_array(results[0], TARRY_INT64, TARRY_DIMS(2), VALUES(INT64_MIN, INT64_MAX));
    check_array(results[1], TARRY_INT64, TARRY_DIMS(2), VALUES(0, 0));
    check_array(results[2], TARRY_INT64, TARRY_DIMS(2), VALUES(0, -2));
}

ScopedTest(reductions, narrow_floats_accumulate_in_float32) {
    tarry_array *x = vector_of(TARRY_FLOAT16, NUMBERS(60000, 60000, 60000, 60000));
    check_array(tarry_mean(x, TARRY_ALL_AXES, false), TARRY_FLOAT16, 0, NULL, VALUES(60000));
    check_array(tarry_sum(vector_of(TARRY_FLOAT16, NUMBERS(2048, 1, 1, 0)), TARRY_ALL_AXES, false),
                TARRY_FLOAT16, 0, NULL, VALUES(2050));
}

ScopedTest(reductions, the_correction_is_taken_from_the_count) {
    tarry_array *x = INTS(2, 4, 4, 4, 5, 5, 7, 9);
    const double corrections[] = {0, 4, 7.5, -8, 8, 9}, variances[] = {4, 8, 64, 2, NAN, NAN};
    for (int i = 0; i < 6; i++) {
        double variance = element(tarry_var(x, TARRY_ALL_AXES, corrections[i], false), 0, NULL);
        cr_assert(isnan(variances[i]) ? isnan(variance) : fabs(variance / variances[i] - 1) < 1e-15,
                  "correction %g", corrections[i]);
    }
    check_array(tarry_std(INTS(3), TARRY_ALL_AXES, 0, false), TARRY_FLOAT64, 0, NULL, VALUES(0));
}

ScopedTest(reductions, equal_values_have_no_variance_however_large) {
    tarry_array *x =
        rows_of(5, TARRY_FLOAT32, NUMBERS(3e38, 3e38, 3e38, 3e38, 3e38, 0.1, 0.1, 0.1, 0.1, 0.1));
    check_array(tarry_var(x, TARRY_DIMS(1), 0, false), TARRY_FLOAT32, TARRY_DIMS(2), VALUES(0, 0));
}

ScopedTest(reductions, a_variance_that_overflows_is_infinite) {
    const struct {
        tarry_dtype dtype;
        double large;
    } cases[] = {{TARRY_FLOAT32, 3e38}, {TARRY_FLOAT64, 1.7e308}};
    for (int i = 0; i < 2; i++) {
        double large = cases[i].large;
        tarry_array *pairs =
            rows_of(2, cases[i].dtype, NUMBERS(large, -large, -large, large, large, INFINITY));
        tarry_array *rows = tarry_tile(pairs, TARRY_DIMS(1, 500));
        check_array(tarry_var(pairs, TARRY_DIMS(1), 0, false), cases[i].dtype, TARRY_DIMS(3),
                    VALUES(INFINITY, INFINITY, NAN));
        check_array(tarry_var(rows, TARRY_DIMS(1), 0, false), cases[i].dtype, TARRY_DIMS(3),
                    VALUES(INFINITY, INFINITY, NAN));
    }
}

ScopedTest(reductions, see_their_operand_as_it_was) {
    tarry_array *x = INTS(1, 2, 3), *total = tarry_sum(x, TARRY_ALL_AXES, false);
    check_ok(tarry_assign(x, TARRY_DIMS(0, 1, 1), total));
    check_ok(tarry_copy_into(x, tarry_subtract(x, tarry_min(x, TARRY_ALL_AXES, false))));
    check_array(total, TARRY_INT64, 0, NULL, VALUES(6));
    check_ints(x, TARRY_DIMS(3), VALUES(4, 0, 1));
}

ScopedTest(reductions, can_be_listed_by_number) {
    cr_assert_eq(tarry_reduction_count(), 10);
    cr_assert_str_eq(tarry_reduction_name(TARRY_REDUCE_COUNT_NONZERO), "count_nonzero");
    check_fails(tarry_reduction_name(10), TARRY_ERROR_ARGUMENT, "10 is not a reduction");
    check_fails(tarry_reduce(-1, INTS(1), TARRY_ALL_AXES, false), TARRY_ERROR_ARGUMENT,
                "-1 is not a reduction");
}

ScopedTest(reductions, bad_arguments_are_named) {
    tarry_array *x = counting(TARRY_DIMS(2, 3));
    check_fails(tarry_sum(x, TARRY_DIMS(2), false), TARRY_ERROR_INDEX, "tarry_sum: axis 2");
    check_fails(tarry_std(x, TARRY_DIMS(-3), 0, false), TARRY_ERROR_INDEX, "tarry_std: axis -3");
    check_fails(tarry_mean(x, TARRY_DIMS(1, -1), false), TARRY_ERROR_ARGUMENT, "repeated");
    check_fails(tarry_any(x, 1, NULL, false), TARRY_ERROR_ARGUMENT, "NULL");
    check_fails(tarry_all(x, -2, NULL, false), TARRY_ERROR_SHAPE, "-2");
    check_fails(tarry_var(NULL, TARRY_ALL_AXES, 0, false), TARRY_ERROR_ARGUMENT, "NULL");
    check_fails(tarry_max(tarry_cast(x, TARRY_COMPLEX64), TARRY_ALL_AXES, false), TARRY_ERROR_DTYPE,
                "complex64 has no order");
}
