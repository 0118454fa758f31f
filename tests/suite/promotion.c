/* The dtype of a result: between arrays, with weak scalars, and into an operation's domain. */
#include "support/reference.h"

enum {
    B8 = TARRY_BOOL,
    I8 = TARRY_INT8,
    I16 = TARRY_INT16,
    I32 = TARRY_INT32,
    I64 = TARRY_INT64,
    U8 = TARRY_UINT8,
    U16 = TARRY_UINT16,
    U32 = TARRY_UINT32,
    U64 = TARRY_UINT64,
    F16 = TARRY_FLOAT16,
    BF16 = TARRY_BFLOAT16,
    F32 = TARRY_FLOAT32,
    F64 = TARRY_FLOAT64,
    C64 = TARRY_COMPLEX64,
    C128 = TARRY_COMPLEX128,
    E4M3 = TARRY_FLOAT8_E4M3FN,
    E5M2 = TARRY_FLOAT8_E5M2
};

/* NumPy 2.4's result_type, with bfloat16 in the place of float16. The first row and column are the operands.
 */
// clang-format off
static const tarry_dtype promoted[][E4M3] = {
    {B8,   I8,   I16,  I32,  I64,  U8,   U16,  U32,  U64,  F16,  BF16, F32,  F64,  C64,  C128},
    {I8,   I8,   I16,  I32,  I64,  I16,  I32,  I64,  F64,  F16,  BF16, F32,  F64,  C64,  C128},
    {I16,  I16,  I16,  I32,  I64,  I16,  I32,  I64,  F64,  F32,  F32,  F32,  F64,  C64,  C128},
    {I32,  I32,  I32,  I32,  I64,  I32,  I32,  I64,  F64,  F64,  F64,  F64,  F64,  C128, C128},
    {I64,  I64,  I64,  I64,  I64,  I64,  I64,  I64,  F64,  F64,  F64,  F64,  F64,  C128, C128},
    {U8,   I16,  I16,  I32,  I64,  U8,   U16,  U32,  U64,  F16,  BF16, F32,  F64,  C64,  C128},
    {U16,  I32,  I32,  I32,  I64,  U16,  U16,  U32,  U64,  F32,  F32,  F32,  F64,  C64,  C128},
    {U32,  I64,  I64,  I64,  I64,  U32,  U32,  U32,  U64,  F64,  F64,  F64,  F64,  C128, C128},
    {U64,  F64,  F64,  F64,  F64,  U64,  U64,  U64,  U64,  F64,  F64,  F64,  F64,  C128, C128},
    {F16,  F16,  F32,  F64,  F64,  F16,  F32,  F64,  F64,  F16,  F32,  F32,  F64,  C64,  C128},
    {BF16, BF16, F32,  F64,  F64,  BF16, F32,  F64,  F64,  F32,  BF16, F32,  F64,  C64,  C128},
    {F32,  F32,  F32,  F64,  F64,  F32,  F32,  F64,  F64,  F32,  F32,  F32,  F64,  C64,  C128},
    {F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  F64,  C128, C128},
    {C64,  C64,  C64,  C128, C128, C64,  C64,  C128, C128, C64,  C64,  C64,  C128, C64,  C128},
    {C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128, C128},
};
// clang-format on

static tarry_array *one(tarry_dtype dtype) { return tarry_ones(0, NULL, dtype); }

#define check_dtype(x, dtype) check_shape(x, dtype, 0, NULL)

ScopedTest(promotion, between_arrays_is_numpys) {
    for (tarry_dtype a = 0; a < E4M3; a++)
        for (tarry_dtype b = 0; b < E4M3; b++) {
            cr_assert_eq(tarry_result_type(a, b), promoted[a][b], "%s with %s", tarry_dtype_name(a),
                         tarry_dtype_name(b));
            check_dtype(tarry_add(one(a), one(b)), promoted[a][b]);
            check_dtype(tarry_where(one(B8), one(a), one(b)), promoted[a][b]);
            check_dtype(tarry_equal(one(a), one(b)), B8);
        }
}

ScopedTest(promotion, float8_mixes_with_no_other_array) {
    for (tarry_dtype float8 = E4M3; float8 <= E5M2; float8++)
        for (tarry_dtype other = 0; other < tarry_dtype_count(); other++) {
            if (other == float8) {
                check_dtype(tarry_add(one(float8), one(other)), float8);
                continue;
            }
            check_fails(tarry_add(one(other), one(float8)), TARRY_ERROR_DTYPE, tarry_dtype_name(float8));
            cr_assert_eq(tarry_result_type(float8, other), -1);
        }
}

ScopedTest(promotion, a_weak_scalar_changes_only_the_kind) {
    /* An array's dtype, and the results with a weak integer, float and complex number. */
    static const tarry_dtype rows[][4] = {
        {B8, I64, F64, C128}, {I8, I8, F64, C128},      {U16, U16, F64, C128},  {U64, U64, F64, C128},
        {F16, F16, F16, C64}, {BF16, BF16, BF16, C64},  {F32, F32, F32, C64},   {F64, F64, F64, C128},
        {C64, C64, C64, C64}, {C128, C128, C128, C128}, {E4M3, E4M3, E4M3, C64}};
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        tarry_array *x = one(rows[i][0]);
        check_dtype(tarry_multiply(x, tarry_bool(true)), rows[i][0]);
        check_dtype(tarry_multiply(tarry_int(2), x), rows[i][1]);
        check_dtype(tarry_multiply(tarry_uint(2), x), rows[i][1]);
        check_dtype(tarry_multiply(x, tarry_float(2)), rows[i][2]);
        check_dtype(tarry_multiply(tarry_complex(2, 1), x), rows[i][3]);
    }
}

ScopedTest(promotion, weak_scalars_alone_have_the_widest_type_of_their_kind) {
    check_dtype(tarry_add(tarry_int(1), tarry_bool(true)), I64);
    check_dtype(tarry_add(tarry_bool(true), tarry_uint(1)), U64);
    check_dtype(tarry_add(tarry_int(1), tarry_float(1)), F64);
    check_dtype(tarry_add(tarry_complex(1, 0), tarry_float(1)), C128);
    check_dtype(tarry_sqrt(tarry_int(4)), F64);
}

ScopedTest(promotion, operands_move_into_the_operations_domain) {
    check_dtype(tarry_sqrt(one(B8)), F16);
    check_dtype(tarry_sqrt(one(U8)), F16);
    check_dtype(tarry_sqrt(one(I16)), F32);
    check_dtype(tarry_hypot(one(I32), one(I8)), F64);
    check_dtype(tarry_hypot(one(I8), one(U8)), F16);
    check_dtype(tarry_nextafter(one(U16), one(I16)), F32);
    check_dtype(tarry_divide(one(I8), one(I8)), F64);
    check_dtype(tarry_floor_divide(one(B8), one(B8)), I8);
    check_dtype(tarry_logical_or(one(C64), one(I8)), B8);
    check_dtype(tarry_make_complex(one(F16), one(F16)), C64);
    check_fails(tarry_subtract(one(B8), one(B8)), TARRY_ERROR_DTYPE, "bool");
    check_fails(tarry_bitwise_and(one(F32), one(I8)), TARRY_ERROR_DTYPE, "float32");
    check_fails(tarry_bitwise_or(one(I64), one(U64)), TARRY_ERROR_DTYPE, "64");
    check_fails(tarry_less(one(C64), one(F32)), TARRY_ERROR_DTYPE, "complex64");
}

ScopedTest(promotion, operands_are_converted_before_the_operation) {
    tarry_array *bytes = vector_of(U8, NUMBERS(200));
    const tarry_array *results[] = {
        tarry_add(bytes, vector_of(I8, NUMBERS(100))),
        tarry_add(bytes, tarry_int(100)),
        tarry_divide(bytes, tarry_int(-400)),
        tarry_add(vector_of(I64, NUMBERS(0)), tarry_int(9007199254740993)),
        tarry_add(vector_of(U64, NUMBERS(0)), tarry_uint(UINT64_MAX)),
        tarry_multiply(vector_of(F16, NUMBERS(1)), tarry_float(1 + 0x1p-11 + 0x1p-30)),
        tarry_logical_and(vector_of(F32, NUMBERS(0.5)), vector_of(I32, NUMBERS(256)))};
    check_ok(tarry_eval_many(7, results));
    check_array(results[0], I16, TARRY_DIMS(1), VALUES(300));
    check_array(results[1], U8, TARRY_DIMS(1), VALUES(44));
    check_array(results[2], F64, TARRY_DIMS(1), VALUES(-0.5));
    check_array(results[3], I64, TARRY_DIMS(1), VALUES(9007199254740993));
    check_array(results[4], U64, TARRY_DIMS(1), VALUES(UINT64_MAX));
    check_array(results[5], F16, TARRY_DIMS(1), VALUES(1 + 0x1p-10));
    check_array(results[6], B8, TARRY_DIMS(1), VALUES(1));
}

ScopedTest(promotion, a_weak_integer_that_does_not_fit_is_an_error) {
    check_dtype(tarry_add(one(I8), tarry_int(-128)), I8);
    check_dtype(tarry_add(one(U8), tarry_int(255)), U8);
    check_fails(tarry_add(one(I8), tarry_int(-129)), TARRY_ERROR_OVERFLOW, "-129");
    check_fails(tarry_add(one(U8), tarry_int(256)), TARRY_ERROR_OVERFLOW, "256");
    check_fails(tarry_maximum(one(U64), tarry_int(-1)), TARRY_ERROR_OVERFLOW, "uint64");
    check_fails(tarry_add(one(I64), tarry_uint(UINT64_C(1) << 63)), TARRY_ERROR_OVERFLOW,
                "9223372036854775808");
    check_fails(tarry_where(one(B8), one(I8), tarry_int(128)), TARRY_ERROR_OVERFLOW, "128");
}

ScopedTest(promotion, comparisons_and_clip_take_any_weak_integer) {
    tarry_array *x = vector_of(U8, NUMBERS(0, 44, 255));
    const tarry_array *results[] = {
        tarry_equal(x, tarry_int(300)),
        tarry_greater(x, tarry_int(-1)),
        tarry_less_equal(tarry_int(256), x),
        tarry_not_equal(vector_of(I64, NUMBERS(-1, 0, INT64_MAX)), tarry_uint(UINT64_MAX)),
        tarry_less(tarry_int(-1), vector_of(U64, NUMBERS(0, 1, UINT64_MAX))),
        tarry_clip(x, tarry_int(-5), tarry_int(100)),
        tarry_clip(x, tarry_int(10), tarry_int(1000))};
    check_ok(tarry_eval_many(7, results));
    check_array(results[0], B8, TARRY_DIMS(3), VALUES(0, 0, 0));
    check_array(results[1], B8, TARRY_DIMS(3), VALUES(1, 1, 1));
    check_array(results[2], B8, TARRY_DIMS(3), VALUES(0, 0, 0));
    check_array(results[3], B8, TARRY_DIMS(3), VALUES(1, 1, 1));
    check_array(results[4], B8, TARRY_DIMS(3), VALUES(1, 1, 1));
    check_array(results[5], U8, TARRY_DIMS(3), VALUES(0, 44, 100));
    check_array(results[6], U8, TARRY_DIMS(3), VALUES(10, 44, 255));
}

ScopedTest(promotion, int64_and_uint64_compare_exactly) {
    tarry_array *a = vector_of(I64, NUMBERS(-1, INT64_MAX, INT64_MAX, 9007199254740993, INT64_MIN));
    tarry_array *b = vector_of(U64, NUMBERS(UINT64_MAX, 0x1p63, INT64_MAX, 9007199254740992, 0x1p63));
    const tarry_array *results[] = {tarry_equal(a, b),      tarry_not_equal(b, a), tarry_less(a, b),
                                    tarry_less_equal(b, a), tarry_greater(b, a),   tarry_greater_equal(a, b)};
    check_ok(tarry_eval_many(6, results));
    check_array(results[0], B8, TARRY_DIMS(5), VALUES(0, 0, 1, 0, 0));
    check_array(results[1], B8, TARRY_DIMS(5), VALUES(1, 1, 0, 1, 1));
    check_array(results[2], B8, TARRY_DIMS(5), VALUES(1, 1, 0, 0, 1));
    check_array(results[3], B8, TARRY_DIMS(5), VALUES(0, 0, 1, 1, 0));
    check_array(results[4], B8, TARRY_DIMS(5), VALUES(1, 1, 0, 0, 1));
    check_array(results[5], B8, TARRY_DIMS(5), VALUES(0, 0, 1, 1, 0));
}

ScopedTest(promotion, an_integer_is_never_rounded_for_a_comparison) {
    tarry_array *floats = vector_of(F32, NUMBERS(0x1p24, 0x1p53, INFINITY));
    tarry_array *doubles = vector_of(F64, NUMBERS(0x1p53, 0x1p63, -0x1p63));
    tarry_array *longs = vector_of(I64, NUMBERS(9007199254740993, INT64_MAX, INT64_MIN));
    const tarry_array *results[] = {
        tarry_less(floats, tarry_int(16777217)),
        tarry_greater(tarry_int(9007199254740993), floats),
        tarry_greater_equal(vector_of(E4M3, NUMBERS(16, 18, NAN)), tarry_int(17)),
        tarry_equal(longs, doubles),
        tarry_less(doubles, longs),
        tarry_greater(longs, tarry_float(0x1p53)),
        tarry_not_equal(tarry_cast(doubles, C128), longs),
        tarry_less(vector_of(U64, NUMBERS(0, 0x1p63, UINT64_MAX)), tarry_float(0x1p64))};
    check_ok(tarry_eval_many(8, results));
    check_array(results[0], B8, TARRY_DIMS(3), VALUES(1, 0, 0));
    check_array(results[1], B8, TARRY_DIMS(3), VALUES(1, 1, 0));
    check_array(results[2], B8, TARRY_DIMS(3), VALUES(0, 1, 0));
    check_array(results[3], B8, TARRY_DIMS(3), VALUES(0, 0, 1));
    check_array(results[4], B8, TARRY_DIMS(3), VALUES(1, 0, 0));
    check_array(results[5], B8, TARRY_DIMS(3), VALUES(1, 1, 0));
    check_array(results[6], B8, TARRY_DIMS(3), VALUES(1, 1, 0));
    check_array(results[7], B8, TARRY_DIMS(3), VALUES(1, 1, 1));
}

ScopedTest(promotion, a_weak_float_is_rounded_for_a_comparison_unless_it_is_out_of_range) {
    tarry_array *x = vector_of(F32, NUMBERS(0.1F, INFINITY));
    const tarry_array *results[] = {
        tarry_equal(x, tarry_float(0.1)), tarry_greater(x, tarry_float(1e300)),
        tarry_equal(tarry_make_complex(tarry_int(0), x), tarry_complex(0, 1e300))};
    check_ok(tarry_eval_many(3, results));
    check_array(results[0], B8, TARRY_DIMS(2), VALUES(1, 0));
    check_array(results[1], B8, TARRY_DIMS(2), VALUES(0, 1));
    check_array(results[2], B8, TARRY_DIMS(2), VALUES(0, 0));
}
