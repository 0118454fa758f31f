/* Special values, written out: those of the Array API standard for complex numbers, NumPy's for integers, and
 * the points where a shorter formula goes wrong. */
#include <stdlib.h>

#include "support/reference.h"

#define Z NUMBER_OF
#define INF INFINITY
#define PI 3.14159265358979323846L
#define CHECK_CASES(dtype, cases) check_cases(dtype, sizeof(cases) / sizeof *(cases), cases)

enum { MAX_CASES = 160 };

/* A sign that the standard leaves open. */
enum { ANY_REAL_SIGN = 1, ANY_IMAGINARY_SIGN = 2 };

typedef struct special_case {
    tarry_op op;
    int open_signs;
    number a, b, expected;
} special_case;

#define UNARY(op, a, expected) \
    { TARRY_OP_##op, 0, a, 0, expected }
#define BINARY(op, a, b, expected) \
    { TARRY_OP_##op, 0, a, b, expected }
#define OPEN(op, a, expected, signs) \
    { TARRY_OP_##op, signs, a, 0, expected }

static void check_case(tarry_dtype dtype, const special_case *row, number actual) {
    number settled = Z(row->open_signs & ANY_REAL_SIGN ? fabsl(creall(actual)) : creall(actual),
                       row->open_signs & ANY_IMAGINARY_SIGN ? fabsl(cimagl(actual)) : cimagl(actual));
    number expected = reference_from_float(row->expected, dtype);
    cr_expect(same_number(settled, expected),
              "%s %s(%Lg%+Lgj, %Lg%+Lgj) is %.17Lg%+.17Lgj, not %.17Lg%+.17Lgj", tarry_dtype_name(dtype),
              tarry_op_name(row->op), creall(row->a), cimagl(row->a), creall(row->b), cimagl(row->b),
              creall(actual), cimagl(actual), creall(expected), cimagl(expected));
}

/* Each operation runs on the operands of all cases, so that the operations share kernels. */
static void check_cases(tarry_dtype dtype, size_t count, const special_case *cases) {
    number a[MAX_CASES], b[MAX_CASES];
    cr_assert_leq(count, MAX_CASES);
    for (size_t i = 0; i < count; i++)
        a[i] = cases[i].a, b[i] = cases[i].b;
    const tarry_array *operands[] = {vector_of(dtype, count, a), vector_of(dtype, count, b)};
    const tarry_array *results[MAX_CASES];
    int result_of_case[MAX_CASES], result_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || cases[i].op != cases[i - 1].op)
            results[result_count++] = tarry_apply(cases[i].op, tarry_op_arity(cases[i].op), operands);
        result_of_case[i] = result_count - 1;
    }
    check_ok(tarry_eval_many(result_count, results));
    for (size_t i = 0; i < count; i++) {
        number *actual = numbers_of(results[result_of_case[i]]);
        check_case(dtype, &cases[i], actual[i]);
        free(actual);
    }
}

static const special_case integer_cases[] = {
    UNARY(ABS, INT32_MIN, INT32_MIN),
    BINARY(ADD, INT32_MAX, 1, INT32_MIN),
    BINARY(BITWISE_LEFT_SHIFT, 1, 32, 0),
    BINARY(BITWISE_LEFT_SHIFT, 1, -1, 0),
    BINARY(BITWISE_RIGHT_SHIFT, -8, 32, -1),
    BINARY(BITWISE_RIGHT_SHIFT, 8, -1, 0),
    BINARY(FLOOR_DIVIDE, -7, 2, -4),
    BINARY(FLOOR_DIVIDE, 7, 0, 0),
    BINARY(FLOOR_DIVIDE, INT32_MIN, -1, INT32_MIN),
    BINARY(POW, 0, 0, 1),
    BINARY(POW, 2, -1, 0),
    BINARY(POW, -1, -3, -1),
    BINARY(POW, -1, -4, 1),
    BINARY(POW, 3, 21, 1870418611),
    UNARY(RECIPROCAL, 0, 0),
    UNARY(RECIPROCAL, -1, -1),
    BINARY(REMAINDER, -7, 2, 1),
    BINARY(REMAINDER, 7, -2, -1),
    BINARY(REMAINDER, 7, 0, 0),
    BINARY(REMAINDER, INT32_MIN, -1, 0),
};

ScopedTest(special_values, integers_wrap_and_never_trap) { CHECK_CASES(TARRY_INT32, integer_cases); }

static const special_case real_cases[] = {
    BINARY(COPYSIGN, 1, -NAN, -1),
    BINARY(FLOOR_DIVIDE, 1, 0.1, 9),
    BINARY(FLOOR_DIVIDE, INF, -2, -INF),
    BINARY(FLOOR_DIVIDE, 1, -INF, -0.0),
    BINARY(FLOOR_DIVIDE, -0.0, 2, -0.0),
    BINARY(FLOOR_DIVIDE, -1, 0, -INF),
    BINARY(HYPOT, NAN, -INF, INF),
    BINARY(LOGADDEXP, -INF, -INF, -INF),
    BINARY(LOGADDEXP, INF, INF, INF),
    BINARY(LOGADDEXP, INF, NAN, NAN),
    BINARY(LOGADDEXP, 1000, -1000, 1000),
    BINARY(MAXIMUM, NAN, 1, NAN),
    BINARY(MAXIMUM, 1, NAN, NAN),
    BINARY(MAXIMUM, -0.0, 0, 0),
    BINARY(MINIMUM, 0, -0.0, -0.0),
    BINARY(NEXTAFTER, -0.0, 0, 0),
    BINARY(POW, NAN, 0, 1),
    BINARY(POW, -1, INF, 1),
    BINARY(POW, -0.0, -3, -INF),
    BINARY(REMAINDER, 1, -INF, -INF),
    BINARY(REMAINDER, 4, -2, -0.0),
    BINARY(REMAINDER, 1, 0, NAN),
    UNARY(ROUND, 2.5, 2),
    UNARY(ROUND, -0.5, -0.0),
    UNARY(RSQRT, -0.0, -INF),
    UNARY(SIGN, -0.0, 0),
    UNARY(SIGN, NAN, NAN),
    UNARY(SIGNBIT, -NAN, 1),
};

ScopedTest(special_values, of_float32_are_the_standards) { CHECK_CASES(TARRY_FLOAT32, real_cases); }
ScopedTest(special_values, of_float64_are_the_standards) { CHECK_CASES(TARRY_FLOAT64, real_cases); }

ScopedTest(special_values, clip_propagates_nan_from_any_operand) {
    tarry_array *clipped = tarry_clip(vector_of(TARRY_FLOAT32, NUMBERS(NAN, 0.5, 0.5, 0.5)),
                                      vector_of(TARRY_FLOAT32, NUMBERS(0, NAN, 0, 2)),
                                      vector_of(TARRY_FLOAT32, NUMBERS(1, 1, NAN, 1)));
    check_array(clipped, TARRY_FLOAT32, TARRY_DIMS(4), VALUES(NAN, NAN, NAN, 1));
}

ScopedTest(special_values, logaddexp_keeps_a_tiny_term) {
    double sum = 0;
    check_ok(tarry_get_scalar(tarry_logaddexp(vector_of(TARRY_FLOAT64, NUMBERS(0)), tarry_float(-50)),
                              TARRY_FLOAT64, &sum));
    cr_assert_float_eq(sum, 1.9287498479639178e-22, 1e-36);
}

static const special_case complex_cases[] = {
    UNARY(ABS, Z(NAN, -INF), INF),
    UNARY(ACOS, Z(-0.0, 0), Z(PI / 2, -0.0)),
    UNARY(ACOS, Z(0, NAN), Z(PI / 2, NAN)),
    UNARY(ACOS, Z(1, INF), Z(PI / 2, -INF)),
    UNARY(ACOS, Z(-INF, 1), Z(PI, -INF)),
    UNARY(ACOS, Z(INF, -1), Z(0, INF)),
    UNARY(ACOS, Z(-INF, INF), Z(3 * PI / 4, -INF)),
    OPEN(ACOS, Z(INF, NAN), Z(NAN, INF), ANY_IMAGINARY_SIGN),
    UNARY(ACOS, Z(NAN, INF), Z(NAN, -INF)),
    UNARY(ACOSH, Z(-0.0, 0), Z(0, PI / 2)),
    OPEN(ACOSH, Z(0, NAN), Z(NAN, PI / 2), ANY_IMAGINARY_SIGN),
    UNARY(ACOSH, Z(1, -INF), Z(INF, -PI / 2)),
    UNARY(ACOSH, Z(-INF, 1), Z(INF, PI)),
    UNARY(ACOSH, Z(INF, 1), Z(INF, 0)),
    UNARY(ACOSH, Z(INF, INF), Z(INF, PI / 4)),
    UNARY(ACOSH, Z(-INF, NAN), Z(INF, NAN)),
    UNARY(ACOSH, Z(NAN, INF), Z(INF, NAN)),
    UNARY(ASINH, Z(0, 0), Z(0, 0)),
    UNARY(ASINH, Z(1, INF), Z(INF, PI / 2)),
    UNARY(ASINH, Z(-INF, -1), Z(-INF, -0.0)),
    UNARY(ASINH, Z(INF, INF), Z(INF, PI / 4)),
    UNARY(ASINH, Z(INF, NAN), Z(INF, NAN)),
    UNARY(ASINH, Z(NAN, 0), Z(NAN, 0)),
    OPEN(ASINH, Z(NAN, INF), Z(INF, NAN), ANY_REAL_SIGN),
    UNARY(ATANH, Z(0, NAN), Z(0, NAN)),
    UNARY(ATANH, Z(1, 0), Z(INF, 0)),
    UNARY(ATANH, Z(1, INF), Z(0, PI / 2)),
    UNARY(ATANH, Z(-INF, -1), Z(-0.0, -PI / 2)),
    UNARY(ATANH, Z(INF, INF), Z(0, PI / 2)),
    UNARY(ATANH, Z(INF, NAN), Z(0, NAN)),
    OPEN(ATANH, Z(NAN, INF), Z(0, PI / 2), ANY_REAL_SIGN),
    UNARY(COSH, Z(0, 0), Z(1, 0)),
    OPEN(COSH, Z(0, INF), Z(NAN, 0), ANY_IMAGINARY_SIGN),
    UNARY(COSH, Z(-INF, 0), Z(INF, -0.0)),
    UNARY(COSH, Z(INF, 2), Z(-INF, INF)),
    UNARY(COSH, Z(INF, NAN), Z(INF, NAN)),
    OPEN(COSH, Z(NAN, 0), Z(NAN, 0), ANY_IMAGINARY_SIGN),
    BINARY(DIVIDE, Z(1, -1), Z(0, 0), Z(INF, -INF)),
    BINARY(DIVIDE, Z(1, 1), Z(INF, 0), Z(0, 0)),
    BINARY(DIVIDE, Z(NAN, NAN), Z(NAN, NAN), Z(NAN, NAN)),
    BINARY(DIVIDE, Z(6, 9), Z(3, 0), Z(2, 3)),
    UNARY(EXP, Z(INF, 0), Z(INF, 0)),
    UNARY(EXP, Z(-INF, 2), Z(-0.0, 0)),
    UNARY(EXP, Z(INF, 4), Z(-INF, -INF)),
    OPEN(EXP, Z(-INF, INF), Z(0, 0), ANY_REAL_SIGN | ANY_IMAGINARY_SIGN),
    OPEN(EXP, Z(INF, NAN), Z(INF, NAN), ANY_REAL_SIGN),
    UNARY(EXP, Z(NAN, 0), Z(NAN, 0)),
    UNARY(EXPM1, Z(-0.0, 0), Z(0, 0)),
    UNARY(EXPM1, Z(0, -0.0), Z(0, -0.0)),
    UNARY(EXPM1, Z(-INF, 2), Z(-1, 0)),
    OPEN(EXPM1, Z(-INF, NAN), Z(-1, 0), ANY_IMAGINARY_SIGN),
    UNARY(EXPM1, Z(INF, 0), Z(INF, 0)),
    UNARY(EXPM1, Z(NAN, 0), Z(NAN, 0)),
    UNARY(LOG, Z(-0.0, 0), Z(-INF, PI)),
    UNARY(LOG, Z(-1, -0.0), Z(0, -PI)),
    UNARY(LOG, Z(-INF, INF), Z(INF, 3 * PI / 4)),
    UNARY(LOG, Z(NAN, INF), Z(INF, NAN)),
    UNARY(LOG1P, Z(-1, 0), Z(-INF, 0)),
    UNARY(LOG1P, Z(-2, -0.0), Z(0, -PI)),
    UNARY(LOG1P, Z(-INF, 1), Z(INF, PI)),
    UNARY(LOG1P, Z(INF, NAN), Z(INF, NAN)),
    BINARY(POW, Z(0, 1), 2, Z(-1, 0)),
    BINARY(POW, Z(1, 1), -2, Z(0, -0.5)),
    BINARY(POW, Z(NAN, NAN), 0, Z(1, 0)),
    BINARY(POW, 0, Z(2, 1), Z(0, 0)),
    BINARY(POW, 0, -1, Z(NAN, NAN)),
    UNARY(SIGN, Z(-0.0, -0.0), Z(0, 0)),
    UNARY(SIGN, Z(2, -INF), Z(0, -1)),
    UNARY(SIGN, Z(INF, NAN), Z(NAN, NAN)),
    OPEN(SINH, Z(0, INF), Z(0, NAN), ANY_REAL_SIGN),
    UNARY(SINH, Z(-INF, 0), Z(-INF, 0)),
    UNARY(SINH, Z(INF, 2), Z(-INF, INF)),
    OPEN(SINH, Z(INF, INF), Z(INF, NAN), ANY_REAL_SIGN),
    UNARY(SINH, Z(NAN, 0), Z(NAN, 0)),
    UNARY(SQRT, Z(-0.0, 0), Z(0, 0)),
    UNARY(SQRT, Z(-4, -0.0), Z(0, -2)),
    UNARY(SQRT, Z(NAN, INF), Z(INF, INF)),
    UNARY(SQRT, Z(-INF, 1), Z(0, INF)),
    UNARY(SQRT, Z(INF, -1), Z(INF, -0.0)),
    OPEN(SQRT, Z(-INF, NAN), Z(NAN, INF), ANY_IMAGINARY_SIGN),
    UNARY(SQRT, Z(INF, NAN), Z(INF, NAN)),
    UNARY(TANH, Z(0, INF), Z(0, NAN)),
    UNARY(TANH, Z(1, INF), Z(NAN, NAN)),
    UNARY(TANH, Z(INF, 2), Z(1, 0)),
    UNARY(TANH, Z(-INF, -2), Z(-1, -0.0)),
    OPEN(TANH, Z(INF, NAN), Z(1, 0), ANY_IMAGINARY_SIGN),
    UNARY(TANH, Z(NAN, 0), Z(NAN, 0)),
};

ScopedTest(special_values, of_complex64_are_the_standards) { CHECK_CASES(TARRY_COMPLEX64, complex_cases); }
ScopedTest(special_values, of_complex128_are_the_standards) { CHECK_CASES(TARRY_COMPLEX128, complex_cases); }

ScopedTest(special_values, lgamma_leaves_the_c_librarys_signgam_alone) {
    tarry_set_device(tarry_device_get("cpu"));
    signgam = 7;
    for (tarry_dtype dtype = TARRY_FLOAT32; dtype <= TARRY_FLOAT64; dtype++)
        check_array(tarry_lgamma(vector_of(dtype, 3, (number[]){1, 2, -1})), dtype, TARRY_DIMS(3),
                    VALUES(0, 0, INF));
    cr_assert_eq(signgam, 7);
}

ScopedTest(special_values, small_cubes_and_powers_of_two_and_ten_are_exact_on_the_cpu) {
    tarry_set_device(tarry_device_get("cpu"));
    for (tarry_dtype dtype = TARRY_FLOAT32; dtype <= TARRY_FLOAT64; dtype++) {
        tarry_array *n = tarry_arange(tarry_int(-120), tarry_int(120), tarry_int(1), dtype);
        tarry_array *roots = tarry_cbrt(tarry_multiply(n, tarry_square(n)));
        check_array(tarry_all(tarry_equal(roots, n), TARRY_ALL_AXES, false), TARRY_BOOL, 0, NULL, VALUES(1));
        check_array(tarry_exp2(vector_of(dtype, 3, (number[]){-20, 0, 27})), dtype, TARRY_DIMS(3),
                    VALUES(0x1p-20, 1, 0x1p27));
        check_array(tarry_log10(vector_of(dtype, 4, (number[]){1e-7, 0.1, 1e3, 1e7})), dtype, TARRY_DIMS(4),
                    VALUES(-7, -1, 3, 7));
    }
}
