/* Arrays of gigabytes, which are tested only when TARRY_TEST_BIG=1. */
#include <string.h>

#include "suite/reductions.h"

#define HALF (INT64_C(1) << 31)
#define LENGTH (2 * HALF + 5)

static void need_big(void) {
    const char *setting = getenv("TARRY_TEST_BIG");
    if (!setting || strcmp(setting, "1") != 0)
        cr_skip_test("needs 9 GiB on the device; set TARRY_TEST_BIG=1");
}

TestSuite(big, .init = need_big);

/* Stored bytes, of which byte i is i mod 251. */
static tarry_array *residues(void) {
    tarry_array *positions = tarry_arange(tarry_int(0), tarry_int(LENGTH), tarry_int(1), TARRY_INT64);
    tarry_array *x = tarry_cast(tarry_remainder(positions, tarry_int(251)), TARRY_UINT8);
    check_ok(tarry_eval(x));
    return x;
}

ScopedTest(big, more_than_2_to_the_32_elements_are_evaluated_whole) {
    tarry_array *y = plus(residues(), 1);
    check_launches(1, check_ok(tarry_eval(y)));
    cr_assert_eq(element(y, TARRY_DIMS(HALF)), 188);
    cr_assert_eq(element(y, TARRY_DIMS(LENGTH - 1)), 128);
}

ScopedTest(big, a_stride_of_2_to_the_31_reaches_its_elements) {
    check_array(tarry_slice_axis(residues(), 0, 0, TARRY_END, HALF), TARRY_UINT8, TARRY_DIMS(3),
                VALUES(0, 187, 123));
}

ScopedTest(big, transpositions_reach_past_32_bits) {
    static const int64_t widths[] = {4, 7, 65521, 65536};
    tarry_array *all = residues();
    for (int i = 0; i < 4; i++) {
        int64_t columns = widths[i], rows = 2 * HALF / columns;
        tarry_array *x = tarry_slice_axis(all, 0, 0, rows * columns, 1);
        tarry_array *turned =
            tarry_copy(tarry_permute_dims(tarry_reshape(x, TARRY_DIMS(rows, columns)), TARRY_DIMS(1, 0)));
        check_ok(tarry_eval(turned));
        for (int64_t column = 1; column < columns; column = 2 * column + 1)
            cr_assert_eq(element(turned, TARRY_DIMS(column, rows - 2)),
                         ((rows - 2) * columns + column) % 251);
        tarry_release(turned);
    }
}

ScopedTest(big, five_hundred_dropped_uploads_take_bounded_memory) { check_accumulation(500); }

ScopedTest(big, pi_from_ten_billion_points_takes_under_16_mib) { check_estimate_of_pi(10000000000); }

ScopedTest(big, reductions_and_gathers_reach_past_32_bits) {
    tarry_array *x = residues();
    check_ok(tarry_assign(x, TARRY_DIMS(LENGTH - 2, LENGTH - 1, 1), tarry_int(255)));
    cr_assert_eq(element(tarry_argmax(x, TARRY_ALL_AXES, false), 0, NULL), LENGTH - 2);
    const int64_t zeros = (LENGTH + 250) / 251;
    cr_assert_eq(element(tarry_count_nonzero(x, TARRY_ALL_AXES, false), 0, NULL), LENGTH - zeros);
    tarry_array *indices = vector_of(TARRY_INT64, NUMBERS(HALF, 2 * HALF, -2));
    check_array(tarry_take(x, indices, 0, TARRY_INDEX_CHECKED), TARRY_UINT8, TARRY_DIMS(3),
                VALUES(187, 123, 255));
}
