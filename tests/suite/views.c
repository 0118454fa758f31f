/* Views, against results written out in full. */
#include "arrays.h"

ScopedTest(views, slices_clamp_as_in_python) {
    tarry_array *x = counting(TARRY_DIMS(6));
    check_ints(tarry_slice_axis(x, 0, -100, 100, 4), TARRY_DIMS(2), VALUES(0, 4));
    check_ints(tarry_slice_axis(x, -1, -2, TARRY_BEGIN, -2), TARRY_DIMS(3), VALUES(4, 2, 0));
    check_ints(tarry_slice_axis(x, 0, TARRY_END, TARRY_BEGIN, INT64_MIN), TARRY_DIMS(1), VALUES(5));
    check_ints(tarry_slice_axis(x, 0, 1, TARRY_END, INT64_MAX), TARRY_DIMS(1), VALUES(1));
    check_shape(tarry_slice_axis(x, 0, 4, 2, 1), TARRY_INT32, TARRY_DIMS(0));
    check_shape(tarry_slice_axis(x, 0, 4, -1, -1), TARRY_INT32, TARRY_DIMS(0));
}

ScopedTest(views, axes_are_reordered_added_and_removed) {
    tarry_array *x = counting(TARRY_DIMS(2, 3)), *turned = tarry_permute_dims(x, TARRY_DIMS(-1, 0));
    check_ints(turned, TARRY_DIMS(3, 2), VALUES(0, 3, 1, 4, 2, 5));
    check_ints(tarry_reshape(turned, TARRY_DIMS(2, -1)), TARRY_DIMS(2, 3), VALUES(0, 3, 1, 4, 2, 5));
    check_ints(tarry_flip(x, TARRY_DIMS(0, 1)), TARRY_DIMS(2, 3), VALUES(5, 4, 3, 2, 1, 0));
    check_ints(tarry_flip(x, 0, NULL), TARRY_DIMS(2, 3), VALUES(0, 1, 2, 3, 4, 5));
    check_shape(tarry_expand_dims(x, -1), TARRY_INT32, TARRY_DIMS(2, 3, 1));
    check_ints(tarry_squeeze(INTS(8), TARRY_DIMS(0)), 0, NULL, VALUES(8));
}

ScopedTest(views, elements_are_repeated_and_rolled) {
    tarry_array *x = INTS(1, 2, 3);
    check_ints(tarry_broadcast_to(x, TARRY_DIMS(2, 3)), TARRY_DIMS(2, 3), VALUES(1, 2, 3, 1, 2, 3));
    check_ints(tarry_tile(INTS(1, 2), TARRY_DIMS(2, 2)), TARRY_DIMS(2, 4), VALUES(1, 2, 1, 2, 1, 2, 1, 2));
    check_shape(tarry_tile(counting(TARRY_DIMS(2, 3)), TARRY_DIMS(0)), TARRY_INT32, TARRY_DIMS(2, 0));
    check_ints(tarry_roll(x, 4, 0), TARRY_DIMS(3), VALUES(3, 1, 2));
    check_ints(tarry_roll(x, INT64_MIN, -1), TARRY_DIMS(3), VALUES(3, 1, 2));
}

ScopedTest(views, pieces_are_joined_and_promoted) {
    const tarry_array *pieces[] = {INTS(1, 2), tarry_zeros(TARRY_DIMS(0), TARRY_INT64), INTS(3)};
    check_array(tarry_concat(3, pieces, 0), TARRY_INT64, TARRY_DIMS(3), VALUES(1, 2, 3));
    const tarry_array *rows[] = {INTS(1, 2), INTS(3, 4)};
    check_ints(tarry_stack(2, rows, -1), TARRY_DIMS(2, 2), VALUES(1, 3, 2, 4));
    const tarry_array *scalars[] = {tarry_int(1), tarry_float(2.5)};
    check_array(tarry_stack(2, scalars, 0), TARRY_FLOAT64, TARRY_DIMS(2), VALUES(1, 2.5));
}

ScopedTest(views, a_concat_of_many_pieces_takes_only_its_own_memory) {
    enum { PIECES = 300 };
    const tarry_array *pieces[PIECES];
    int32_t expected[2][PIECES];
    for (int i = 0; i < PIECES; i++) {
        pieces[i] = plus(counting(TARRY_DIMS(2, 1)), 2 * i);
        expected[0][i] = 2 * i;
        expected[1][i] = 2 * i + 1;
    }
    check_allocates_at_most(sizeof expected, check_elements(tarry_concat(PIECES, pieces, 1), TARRY_INT32,
                                                            TARRY_DIMS(2, PIECES), expected));
}

ScopedTest(views, a_pad_is_applied_at_its_place_in_the_expression) {
    tarry_array *one = tarry_exp(tarry_cast(INTS(0), TARRY_FLOAT32));
    check_array(tarry_pad(one, TARRY_DIMS(1, 1), tarry_int(7)), TARRY_FLOAT32, TARRY_DIMS(3),
                VALUES(7, 1, 7));
    check_ints(tarry_pad(tarry_zeros(TARRY_DIMS(0), TARRY_INT32), TARRY_DIMS(1, 1), tarry_int(-1)),
               TARRY_DIMS(2), VALUES(-1, -1));
    check_ints(tarry_fit(counting(TARRY_DIMS(2, 3)), TARRY_DIMS(3, 2), tarry_reshape(INTS(9), 0, NULL)),
               TARRY_DIMS(3, 2), VALUES(0, 1, 3, 4, 9, 9));
}

ScopedTest(views, of_a_stored_array_cost_nothing) {
    tarry_array *x = counting(TARRY_DIMS(4, 6));
    x = tarry_reshape(tarry_slice_axis(tarry_flip(x, TARRY_DIMS(0)), 1, 0, 4, 1), TARRY_DIMS(2, 2, 2, 2));
    x = tarry_broadcast_to(tarry_permute_dims(x, TARRY_DIMS(3, 2, 1, 0)), TARRY_DIMS(5, 2, 2, 2, 2));
    check_launches(0, check_allocates_at_most(0, check_ok(tarry_eval(x))));
    cr_assert_eq(element(x, TARRY_DIMS(4, 1, 0, 1, 0)), 13);
}

ScopedTest(views, of_a_pending_array_fuse_with_it) {
    tarry_array *x = plus(counting(TARRY_DIMS(4, 6)), 100);
    x = tarry_slice_axis(tarry_permute_dims(tarry_reshape(x, TARRY_DIMS(6, 4)), TARRY_DIMS(1, 0)), 0, 1, 2,
                         1);
    x = tarry_pad(tarry_flip(x, TARRY_DIMS(1)), TARRY_DIMS(0, 0, 1, 0), tarry_int(0));
    cr_assert_eq(launch_count(), 0);
    check_launches(1, check_allocates_at_most(28, check_ok(tarry_eval(x))));
    check_ints(x, TARRY_DIMS(1, 7), VALUES(0, 121, 117, 113, 109, 105, 101));
}

/* Reversing 12 axes of extent 2 reverses the bits of each position. */
ScopedTest(views, work_at_the_largest_rank) {
    enum { BITS = 12 };
    int64_t shape[TARRY_MAX_RANK], axes[TARRY_MAX_RANK], reversed[TARRY_MAX_RANK];
    for (int axis = 0; axis < TARRY_MAX_RANK; axis++) {
        axes[axis] = TARRY_MAX_RANK - 1 - axis;
        shape[axis] = reversed[axes[axis]] = axis % 8 < 3 ? 2 : 1;
    }
    static int32_t expected[1 << BITS];
    for (int i = 0; i < 1 << BITS; i++)
        for (int bit = 0; bit < BITS; bit++)
            expected[i] += (i >> bit & 1) << (BITS - 1 - bit);
    tarry_array *x = tarry_permute_dims(counting(TARRY_MAX_RANK, shape), TARRY_MAX_RANK, axes);
    check_elements(x, TARRY_INT32, TARRY_MAX_RANK, reversed, expected);

    for (int axis = 0; axis < TARRY_MAX_RANK; axis++)
        shape[axis] = 2;
    x = tarry_arange(tarry_int(0), tarry_int(INT64_C(1) << 32), tarry_int(1), TARRY_INT64);
    x = tarry_permute_dims(tarry_reshape(x, TARRY_MAX_RANK, shape), TARRY_MAX_RANK, axes);
    check_array(tarry_slice_axis(tarry_reshape(x, TARRY_DIMS(-1)), 0, 0, 4, 1), TARRY_INT64, TARRY_DIMS(4),
                VALUES(0, 0x80000000, 0x40000000, 0xC0000000));
}

static void check_every_axis_order(const int64_t *shape) {
    static const int64_t orders[][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};
    const int64_t units[] = {shape[1] * shape[2], shape[2], 1};
    tarry_array *x = counting(3, shape);
    int32_t *expected = malloc(tarry_size(x) * sizeof *expected);
    for (int n = 0; n < (shape[2] == 1 ? 3 : 6); n += shape[2] == 1 ? 2 : 1) {
        const int64_t *order = orders[n];
        int32_t *next = expected;
        for (int64_t i = 0; i < shape[order[0]]; i++)
            for (int64_t j = 0; j < shape[order[1]]; j++)
                for (int64_t k = 0; k < shape[order[2]]; k++)
                    *next++ = (int32_t)(i * units[order[0]] + j * units[order[1]] + k * units[order[2]]);
        check_elements(tarry_permute_dims(x, 3, order), TARRY_INT32,
                       TARRY_DIMS(shape[order[0]], shape[order[1]], shape[order[2]]), expected);
    }
    free(expected);
}

ScopedTest(views, long_thin_arrays_are_copied_in_every_axis_order) {
    check_every_axis_order((const int64_t[]){3, 1 << 22, 1});
    check_every_axis_order((const int64_t[]){1 << 22, 3, 1});
    check_every_axis_order((const int64_t[]){70000, 2, 3});
}
