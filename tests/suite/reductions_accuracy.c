/* Long reductions: their rounding errors, and that their bits repeat. */
#include "suite/reductions.h"

ScopedTest(reductions_accuracy, the_float32_sum_of_2_to_the_28_ones_is_exact) {
    tarry_array *ones = tarry_ones(TARRY_DIMS(1 << 28), TARRY_FLOAT32);
    check_allocates_at_most(16 << 20,
                            cr_assert_eq(element(tarry_sum(ones, TARRY_ALL_AXES, false), 0, NULL), 1 << 28));
}

/* Adding a constant rounds the same way again and again, so a running total of these is off by over 1e-3. */
static void check_tenths(int rank, const int64_t *shape, int axis) {
    tarry_array *x = tarry_copy(tarry_full(rank, shape, tarry_float(0.1), TARRY_FLOAT32));
    check_ok(tarry_eval(x));
    tarry_array *sums = tarry_sum(x, TARRY_DIMS(axis), false);
    number *actual = numbers_of(sums);
    long double expected = (long double)0.1F * shape[axis];
    for (int64_t i = 0; i < tarry_size(sums); i++)
        if (!(cabsl(actual[i] / expected - 1) <= log2l(shape[axis]) * 0x1p-24L))
            cr_assert_fail("sum %d is %.10Lg, not %.10Lg", (int)i, creall(actual[i]), expected);
    free(actual);
}

ScopedTest(reductions_accuracy, a_long_row_is_as_good_as_pairwise) { check_tenths(TARRY_DIMS(10000019), 0); }
ScopedTest(reductions_accuracy, long_channels_are_as_good_as_pairwise) {
    check_tenths(TARRY_DIMS(3000000, 3), 0);
}
ScopedTest(reductions_accuracy, long_columns_are_as_good_as_pairwise) {
    check_tenths(TARRY_DIMS(300000, 40), 0);
}

/* Summing squares would leave no correct digit of these. */
static void check_variance_about(tarry_dtype dtype, long double mean, long double allowed) {
    enum { SIDE = 600, COUNT = SIDE * SIDE };
    number *values = calloc(COUNT, sizeof *values);
    for (int i = 0; i < COUNT; i++)
        values[i] = mean + (i + i / SIDE) % 3 - 1;
    tarry_array *x = tarry_reshape(vector_of(dtype, COUNT, values), TARRY_DIMS(SIDE, SIDE));
    free(values);
    for (int axis = -1; axis < 2; axis++) {
        tarry_array *variances = tarry_var(x, axis < 0 ? -1 : 1, (int64_t[]){axis}, 0, false);
        number *actual = numbers_of(variances);
        for (int64_t i = 0; i < tarry_size(variances); i++)
            if (!(cabsl(actual[i] - 2.0L / 3) <= allowed))
                cr_assert_fail("a variance along axis %d is %.17Lg", axis, creall(actual[i]));
        free(actual);
    }
}

ScopedTest(reductions_accuracy, float32_variance_survives_a_large_mean) {
    check_variance_about(TARRY_FLOAT32, 1e4, 1e-3);
}
ScopedTest(reductions_accuracy, integer_variance_survives_a_large_mean) {
    check_variance_about(TARRY_INT64, 1e9, 1e-7);
}

ScopedTest(reductions_accuracy, a_hundred_runs_give_the_same_bits) {
    enum { SIDE = 512, RESULTS = 2 };
    tarry_array *x =
        tarry_random_normal(3, TARRY_DIMS(device_is_gpu() ? SIDE / 2 : 4 * SIDE, SIDE), TARRY_FLOAT32);
    check_ok(tarry_eval(x));
    float first[RESULTS][SIDE] = {0}, again[RESULTS][SIDE] = {0};
    for (int run = 0; run < 100; run++) {
        const tarry_array *results[] = {tarry_sum(x, TARRY_ALL_AXES, false),
                                        tarry_sum(x, TARRY_DIMS(0), false)};
        for (int i = 0; i < RESULTS; i++)
            check_ok(tarry_to_host(results[i], TARRY_FLOAT32, (run ? again : first)[i], sizeof first[i]));
        if (run)
            cr_assert_arr_eq(again, first, sizeof first, "run %d differs", run);
    }
}

/* Fused with a cast, the same sum may be added up in another order. */
ScopedTest(reductions_accuracy, one_handle_reads_the_same_bits_however_it_is_read) {
    enum { ROWS = 3000, COLUMNS = 40 };
    tarry_array *x = tarry_random_normal(4, TARRY_DIMS(ROWS, COLUMNS), TARRY_FLOAT32);
    check_ok(tarry_eval(x));
    for (int axis = 0; axis < 2; axis++) {
        tarry_array *means = tarry_mean(x, TARRY_DIMS(axis), false);
        static double wide[ROWS][2];
        static float own[ROWS];
        check_ok(tarry_to_host(means, TARRY_COMPLEX128, wide, sizeof wide));
        cr_assert_eq(element(means, TARRY_DIMS(1)), wide[1][0]);
        for (int64_t i = 0; i < tarry_size(means); i++)
            own[i] = (float)wide[i][0];
        check_elements(means, TARRY_FLOAT32, 1, tarry_shape(means), own);
    }
}

/* The GPU's compiler has got the first byte of each word wrong in these. */
ScopedTest(reductions_accuracy, signed_bytes_wrap_before_they_are_used) {
    enum { COUNT = 56 };
    int8_t left[COUNT], right[COUNT];
    double expected[4] = {0};
    for (int i = 0; i < COUNT; i++) {
        left[i] = (int8_t)(i * 37 + 11);
        right[i] = (int8_t)(i * 101 + 70);
        expected[0] += (int8_t)(left[i] - right[i]);
        expected[1] += (int8_t)(left[i] + right[i]);
        expected[2] += (int8_t)-left[i] < 5;
        expected[3] += (int8_t)(left[i] + 100);
    }
    tarry_array *a = tarry_from_host(left, TARRY_INT8, TARRY_DIMS(COUNT));
    tarry_array *b = tarry_from_host(right, TARRY_INT8, TARRY_DIMS(COUNT));
    tarry_array *u = tarry_from_host(left, TARRY_UINT8, TARRY_DIMS(COUNT));
    const tarry_array *values[] = {tarry_subtract(a, b), tarry_add(a, b),
                                   tarry_less(tarry_negative(a), tarry_int(5)),
                                   tarry_cast(tarry_add(u, tarry_int(100)), TARRY_INT8)};
    for (int k = 0; k < 4; k++) {
        tarry_array *sum = tarry_sum(tarry_cast(values[k], TARRY_FLOAT64), TARRY_ALL_AXES, false);
        cr_expect_eq(element(sum, 0, NULL), expected[k], "expression %d", k);
    }
}
