/* What is fused with a reduction, as the counters of launches and bytes show it. */
#include "suite/reductions.h"

enum { ROWS = 24, COLUMNS = 1000, SIZE = ROWS * COLUMNS };

/* Stored float32, and the same on the host. */
typedef struct matrix {
    tarry_array *array;
    int64_t size;
    number *values;
} matrix;

static matrix matrix_of(int64_t rows, int64_t columns) {
    matrix m = {.size = rows * columns, .values = varied_numbers(TARRY_FLOAT32, rows * columns)};
    m.array = tarry_reshape(vector_of(TARRY_FLOAT32, m.size, m.values), TARRY_DIMS(rows, columns));
    return m;
}

/* x is within `allowed` of what the host worked out, which is then freed. */
static void check_close(const tarry_array *x, number *expected, long double allowed) {
    number *actual = numbers_of(x);
    for (int64_t i = 0; i < tarry_size(x); i++)
        if (!(cabsl(actual[i] - expected[i]) <= allowed))
            cr_assert_fail("element %d is %.10Lg, not %.10Lg", (int)i, creall(actual[i]),
                           creall(expected[i]));
    free(actual);
    free(expected);
}

ScopedTest(reductions_fusion, the_work_before_and_after_is_one_kernel_that_stores_only_the_result) {
    matrix a = matrix_of(ROWS, COLUMNS), b = matrix_of(ROWS, COLUMNS);
    tarry_array *squares = tarry_square(tarry_subtract(a.array, b.array));
    tarry_array *distances = plus(tarry_sqrt(tarry_sum(squares, TARRY_DIMS(1), false)), 1);
    check_allocates_at_most(1024, check_launches(1, check_ok(tarry_eval(distances))));
    number *expected = calloc(ROWS, sizeof *expected);
    for (int i = 0; i < SIZE; i++)
        expected[i / COLUMNS] += (a.values[i] - b.values[i]) * (a.values[i] - b.values[i]);
    for (int row = 0; row < ROWS; row++)
        expected[row] = csqrtl(expected[row]) + 1;
    check_close(distances, expected, 3e-5);
    free(a.values);
    free(b.values);
}

ScopedTest(reductions_fusion, reductions_of_one_input_read_it_once) {
    tarry_array *x = counting(TARRY_DIMS(ROWS, COLUMNS));
    tarry_array *range =
        tarry_subtract(tarry_max(x, TARRY_ALL_AXES, false), tarry_min(x, TARRY_ALL_AXES, false));
    check_launches(1, cr_assert_eq(element(range, 0, NULL), SIZE - 1));
    const tarry_array *results[] = {tarry_mean(x, TARRY_DIMS(0), false),
                                    tarry_argmax(x, TARRY_DIMS(0), false),
                                    tarry_count_nonzero(x, TARRY_DIMS(0), false)};
    check_launches(1, check_ok(tarry_eval_many(3, results)));
    cr_assert_eq(element(results[0], TARRY_DIMS(7)), 11507);
    cr_assert_eq(element(results[1], TARRY_DIMS(7)), ROWS - 1);
    cr_assert_eq(element(results[2], TARRY_DIMS(0)), ROWS - 1);
}

ScopedTest(reductions_fusion, reading_one_element_keeps_the_whole_reduction) {
    tarry_array *tops = tarry_max(counting(TARRY_DIMS(3, 4)), TARRY_DIMS(1), false);
    cr_assert_eq(element(plus(tops, 1), TARRY_DIMS(0)), 4);
    check_launches(0, check_ints(tops, TARRY_DIMS(3), VALUES(3, 7, 11)));
    tarry_array *top = tarry_max(tops, TARRY_ALL_AXES, false);
    check_launches(1, cr_assert_eq(element(plus(top, 1), 0, NULL), 12));
    check_launches(0, cr_assert_eq(element(top, 0, NULL), 11));
}

ScopedTest(reductions_fusion, a_reduction_of_a_reduction_over_other_axes_takes_two_kernels) {
    tarry_array *sums = tarry_sum(counting(TARRY_DIMS(3, 100)), TARRY_DIMS(1), false);
    check_launches(2,
                   check_array(tarry_max(sums, TARRY_ALL_AXES, false), TARRY_INT64, 0, NULL, VALUES(24950)));
}

ScopedTest(reductions_fusion, a_reduction_of_a_short_one_is_one_kernel) {
    tarry_array *sums = tarry_sum(counting(TARRY_DIMS(3, 4)), TARRY_DIMS(1), false);
    check_launches(1, check_array(tarry_max(sums, TARRY_ALL_AXES, false), TARRY_INT64, 0, NULL, VALUES(38)));
}

ScopedTest(reductions_fusion, long_rows_across_memory_are_not_read_twice_by_one_kernel) {
    tarry_array *x = counting(TARRY_DIMS(1025, 1025));
    for (int is_turned = 0; is_turned < 2; is_turned++) {
        tarry_array *rows = is_turned ? tarry_permute_dims(x, TARRY_DIMS(1, 0)) : x;
        tarry_array *above = tarry_subtract(rows, tarry_min(rows, TARRY_DIMS(1), true));
        check_launches(1 + is_turned, check_ok(tarry_eval(above)));
        cr_assert_eq(element(above, TARRY_DIMS(5, 7)), is_turned ? 7 * 1025 : 7);
    }
}

static void check_softmax(int64_t rows, int64_t columns, int axis, int launches) {
    matrix m = matrix_of(rows, columns);
    tarry_array *raised = tarry_exp(tarry_subtract(m.array, tarry_max(m.array, TARRY_DIMS(axis), true)));
    tarry_array *shares = tarry_divide(raised, tarry_sum(raised, TARRY_DIMS(axis), true));
    check_allocates_at_most(m.size * 4 + 8192, check_launches(launches, check_ok(tarry_eval(shares))));
    number *totals = calloc(m.size, sizeof *totals);
    for (int64_t i = 0; i < m.size; i++)
        totals[axis ? i / columns : i % columns] += m.values[i] = expl(creall(m.values[i]));
    for (int64_t i = 0; i < m.size; i++)
        m.values[i] /= totals[axis ? i / columns : i % columns];
    free(totals);
    check_close(shares, m.values, 4e-6L / (axis ? columns : rows));
}

ScopedTest(reductions_fusion, softmax_of_tiny_rows_is_one_kernel) { check_softmax(500, 3, 1, 1); }
ScopedTest(reductions_fusion, softmax_of_odd_rows_is_one_kernel) { check_softmax(70, 129, 1, 1); }
ScopedTest(reductions_fusion, softmax_of_rows_held_in_registers_is_one_kernel) {
    check_softmax(5, 4096, 1, 1);
}
ScopedTest(reductions_fusion, softmax_of_rows_read_again_is_one_kernel) { check_softmax(2, 50257, 1, 1); }
ScopedTest(reductions_fusion, softmax_of_columns_is_one_kernel) { check_softmax(200, 52, 0, 1); }
ScopedTest(reductions_fusion, softmax_of_rows_too_long_to_fuse_stores_only_the_reductions) {
    check_softmax(2, 70000, 1, 3);
}
ScopedTest(reductions_fusion, softmax_of_columns_too_long_to_fuse_stores_only_the_reductions) {
    check_softmax(1500, 8, 0, 3);
}

ScopedTest(reductions_fusion, layer_norm_is_one_kernel) {
    matrix m = matrix_of(ROWS, COLUMNS), gain = matrix_of(1, COLUMNS);
    tarry_array *centred = tarry_subtract(m.array, tarry_mean(m.array, TARRY_DIMS(-1), true));
    tarry_array *factor =
        tarry_rsqrt(tarry_add(tarry_var(m.array, TARRY_DIMS(-1), 0, true), tarry_float(1e-5)));
    tarry_array *normal = tarry_multiply(tarry_multiply(centred, factor), gain.array);
    check_allocates_at_most(SIZE * 4 + 512, check_launches(1, check_ok(tarry_eval(normal))));
    for (number *row = m.values; row < m.values + SIZE; row += COLUMNS) {
        number mean = 0, variance = 0;
        for (int i = 0; i < COLUMNS; i++)
            mean += row[i] / COLUMNS;
        for (int i = 0; i < COLUMNS; i++)
            variance += (row[i] - mean) * (row[i] - mean) / COLUMNS;
        for (int i = 0; i < COLUMNS; i++)
            row[i] = (row[i] - mean) / csqrtl(variance + 1e-5L) * gain.values[i];
    }
    check_close(normal, m.values, 2e-6);
    free(gain.values);
}

ScopedTest(reductions_fusion, float8_values_and_their_scales_come_from_one_kernel) {
    for (int scales_first = 0; scales_first < 2; scales_first++) {
        matrix m = matrix_of(ROWS, COLUMNS);
        tarry_array *scales =
            tarry_divide(tarry_max(tarry_abs(m.array), TARRY_DIMS(1), true), tarry_int(448));
        const tarry_array *both[2] = {scales, scales};
        both[scales_first] = tarry_cast(tarry_divide(m.array, scales), TARRY_FLOAT8_E4M3FN);
        check_allocates_at_most(SIZE + 1024, check_launches(1, check_ok(tarry_eval_many(2, both))));
        number *expected = calloc(ROWS, sizeof *expected);
        for (int i = 0; i < SIZE; i++)
            expected[i / COLUMNS] = fmaxl(creall(expected[i / COLUMNS]), (float)cabsl(m.values[i]) / 448);
        for (int i = 0; i < SIZE; i++)
            m.values[i] =
                reference_from_float((float)m.values[i] / (float)expected[i / COLUMNS], TARRY_FLOAT8_E4M3FN);
        check_close(scales, expected, 0);
        check_close(both[scales_first], m.values, 0);
    }
}

ScopedTest(reductions_fusion, random_points_are_never_stored) { check_estimate_of_pi(4000000); }

ScopedTest(reductions_fusion, a_loop_that_tests_a_reduction_settles_on_a_few_kernels) {
    tarry_array *x = tarry_cast(counting(TARRY_DIMS(SIZE)), TARRY_FLOAT64);
    int64_t before = kernel_count();
    for (int step = 1; step <= 200; step++) {
        advance(&x, tarry_scale(x, 0.5));
        tarry_scope scope = tarry_scope_open();
        cr_assert_eq(element(tarry_max(x, TARRY_ALL_AXES, false), 0, NULL), ldexp(SIZE - 1, -step));
        tarry_scope_close(scope);
    }
    cr_assert_leq(kernel_count() - before, 10);
    tarry_release(x);
}
