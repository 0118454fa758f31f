/* Arrays as text. The expected texts are those of str() in NumPy 2.4. */
#include <math.h>
#include <string.h>

#include "support/check.h"

static void check_text(const tarry_array *x, const char *expected) {
    char *text = tarry_to_string(x);
    check_ok(text);
    cr_expect_str_eq(text, expected, "got\n%s\nbut expected\n%s", text, expected);
    tarry_free_text(text);
}

/* Arrays of rank 1 and rank 0, from elements of a C type. float16 is given by its bits. */
#define ROW(type, dtype, ...)                     \
    tarry_from_host((type[]){__VA_ARGS__}, dtype, \
                    TARRY_DIMS(sizeof((type[]){__VA_ARGS__}) / tarry_dtype_size(dtype)))
#define ALONE(type, dtype, ...) tarry_from_host((type[]){__VA_ARGS__}, dtype, 0, NULL)
#define DOUBLES(...) ROW(double, TARRY_FLOAT64, __VA_ARGS__)
#define FLOATS(...) ROW(float, TARRY_FLOAT32, __VA_ARGS__)

static tarry_array *counting(int64_t count) {
    return tarry_arange(tarry_int(0), tarry_int(count), tarry_int(1), TARRY_INT64);
}

ScopedTest(print, right_aligns_integers_and_bools) {
    check_text(ROW(uint8_t, TARRY_BOOL, 2, 0), "[ True False]");
    check_text(ROW(int8_t, TARRY_INT8, -128, 5, 127), "[-128    5  127]");
    check_text(ROW(uint64_t, TARRY_UINT64, UINT64_MAX, 0), "[18446744073709551615                    0]");
    check_text(ROW(int64_t, TARRY_INT64, INT64_MIN, 1), "[-9223372036854775808                    1]");
}

ScopedTest(print, aligns_floats_on_the_point) {
    check_text(DOUBLES(1.5, -20, 0.125, -0.0), "[  1.5   -20.      0.125  -0.   ]");
    check_text(DOUBLES(NAN, INFINITY, -INFINITY), "[ nan  inf -inf]");
    check_text(DOUBLES(-NAN, 1.5, -INFINITY), "[ nan  1.5 -inf]");
    check_text(DOUBLES(NAN, 1e10), "[   nan 1.e+10]");
    check_text(DOUBLES(1e-300, -1.25, 0), "[ 1.00e-300 -1.25e+000  0.00e+000]");
}

ScopedTest(print, shows_the_shortest_digits_of_each_dtype_up_to_eight) {
    check_text(DOUBLES(1.0 / 3, 2.0 / 3, 0.999999999), "[0.33333333 0.66666667 1.        ]");
    check_text(FLOATS(0.1F, 1.0F / 3, 100), "[  0.1          0.33333334 100.        ]");
    check_text(FLOATS(1e-5F, 1.0F / 3), "[9.9999997e-06 3.3333334e-01]");
    check_text(ROW(uint16_t, TARRY_FLOAT16, 0x2E66, 0x4248, 0x4A40), "[ 0.1   3.14 12.5 ]");
}

ScopedTest(print, shows_floats_that_numpy_lacks_as_float32) {
    check_text(ROW(uint8_t, TARRY_FLOAT8_E4M3FN, 0x7E, 0x30), "[448.    0.5]");
    check_text(ROW(uint16_t, TARRY_BFLOAT16, 0x4049), "[3.140625]");
}

ScopedTest(print, turns_scientific_for_small_large_or_spread_values) {
    check_text(DOUBLES(1, 1000), "[   1. 1000.]");
    check_text(DOUBLES(1, 1001), "[1.000e+00 1.001e+03]");
    check_text(DOUBLES(1e-4), "[0.0001]");
    check_text(DOUBLES(9e-5), "[9.e-05]");
    check_text(DOUBLES(99999999), "[99999999.]");
    check_text(DOUBLES(1e8), "[1.e+08]");
    check_text(FLOATS(1e6F, 1234567), "[1.000000e+06 1.234567e+06]");
    check_text(ROW(uint16_t, TARRY_FLOAT16, 0x63D0), "[1.e+03]");
}

ScopedTest(print, aligns_each_part_of_complex_numbers) {
    check_text(ROW(double, TARRY_COMPLEX128, 1, 2, -0.5, -0.25), "[ 1. +2.j   -0.5-0.25j]");
    check_text(ROW(float, TARRY_COMPLEX64, NAN, 1, 1e9F, -INFINITY), "[   nan +1.j 1.e+09-infj]");
}

ScopedTest(print, shows_all_digits_at_rank_zero) {
    check_text(tarry_float(1.0 / 3), "0.3333333333333333");
    check_text(tarry_float(1e15), "1000000000000000.0");
    check_text(tarry_float(1e16), "1e+16");
    check_text(tarry_float(0x1p-1074), "5e-324");
    check_text(tarry_float(-0.0), "-0.0");
    check_text(ALONE(float, TARRY_FLOAT32, 1e-4F), "1e-04");
    check_text(ALONE(float, TARRY_FLOAT32, 0x1p87F), "1.5474251e+26");
    check_text(ALONE(uint16_t, TARRY_FLOAT16, 0x7BFF), "6.55e+04");
    check_text(tarry_complex(1, -2.5), "(1-2.5j)");
    check_text(tarry_complex(0, 2), "2j");
    check_text(tarry_bool(true), "True");
}

ScopedTest(print, nests_axes_and_wraps_long_rows) {
    check_text(tarry_zeros(TARRY_DIMS(3, 0, 5), TARRY_INT8), "[]");
    check_text(tarry_reshape(counting(12), TARRY_DIMS(2, 2, 3)), "[[[ 0  1  2]\n"
                                                                 "  [ 3  4  5]]\n\n"
                                                                 " [[ 6  7  8]\n"
                                                                 "  [ 9 10 11]]]");
    check_text(tarry_multiply(counting(30), tarry_float(0.25)),
               "[0.   0.25 0.5  0.75 1.   1.25 1.5  1.75 2.   2.25 2.5  2.75 3.   3.25\n"
               " 3.5  3.75 4.   4.25 4.5  4.75 5.   5.25 5.5  5.75 6.   6.25 6.5  6.75\n"
               " 7.   7.25]");
}

ScopedTest(print, abridges_long_axes_above_a_thousand_elements) {
    char *whole = tarry_to_string(counting(1000));
    check_ok(whole);
    cr_expect_eq(strlen(whole), 4056);
    tarry_free_text(whole);
    check_text(counting(1001), "[   0    1    2 ...  998  999 1000]");
    check_text(tarry_reshape(counting(1400), TARRY_DIMS(7, 2, 100)),
               "[[[   0    1    2 ...   97   98   99]\n  [ 100  101  102 ...  197  198  199]]\n\n"
               " [[ 200  201  202 ...  297  298  299]\n  [ 300  301  302 ...  397  398  399]]\n\n"
               " [[ 400  401  402 ...  497  498  499]\n  [ 500  501  502 ...  597  598  599]]\n\n"
               " ...\n\n"
               " [[ 800  801  802 ...  897  898  899]\n  [ 900  901  902 ...  997  998  999]]\n\n"
               " [[1000 1001 1002 ... 1097 1098 1099]\n  [1100 1101 1102 ... 1197 1198 1199]]\n\n"
               " [[1200 1201 1202 ... 1297 1298 1299]\n  [1300 1301 1302 ... 1397 1398 1399]]]");
}

ScopedTest(print, computes_only_the_edges_of_a_huge_pending_array) {
    check_text(tarry_remainder(counting(1000000000000), tarry_int(10)), "[0 1 2 ... 7 8 9]");
    cr_assert_lt(tarry_stats(TARRY_STAT_PEAK_BYTES), 4096);
}

ScopedTest(print, fails_on_null_and_keeps_an_earlier_error) {
    check_fails(tarry_to_string(NULL), TARRY_ERROR_ARGUMENT, "tarry_to_string: the array is NULL");
    check_fails(tarry_print(tarry_add(counting(2), counting(3))), TARRY_ERROR_SHAPE, "tarry_add: ");
}

ScopedTest(print, separates_a_literal_with_commas_and_indents_it) {
    tarry_array *halves = tarry_scale(tarry_cast(counting(30), TARRY_FLOAT64), 0.5);
    char *text = tarry_to_literal(tarry_reshape(halves, TARRY_DIMS(2, 15)), 6);
    check_ok(text);
    cr_expect_str_eq(text, "[[ 0. ,  0.5,  1. ,  1.5,  2. ,  2.5,  3. ,  3.5,  4. ,  4.5,  5. ,\n"
                           "         5.5,  6. ,  6.5,  7. ],\n"
                           "       [ 7.5,  8. ,  8.5,  9. ,  9.5, 10. , 10.5, 11. , 11.5, 12. , 12.5,\n"
                           "        13. , 13.5, 14. , 14.5]]");
    tarry_free_text(text);
    check_fails(tarry_to_literal(halves, -1), TARRY_ERROR_ARGUMENT, "indent of -1");
}
