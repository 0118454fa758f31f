/* Casts, bitcasts and scale. */
#include <stdlib.h>
#include <string.h>

#include "support/reference.h"

enum { SAMPLE_COUNT = 1 << 16 };

/* Every bit pattern of a dtype of one or two bytes. */
static tarry_array *all_patterns(tarry_dtype dtype) {
    size_t size = tarry_dtype_size(dtype);
    char *bytes = calloc(SAMPLE_COUNT, size);
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        memcpy(bytes + i * size, &i, size);
    tarry_array *x = tarry_from_host(bytes, dtype, TARRY_DIMS(SAMPLE_COUNT));
    free(bytes);
    return x;
}

/* Powers of two, and the ties of every float type beside them, each with its two neighbours in `dtype`.
 * A cast that rounds twice gets the neighbours of ties wrong. */
static tarry_array *ties_and_limits(tarry_dtype dtype) {
    static number values[SAMPLE_COUNT] = {0,     -0.0,    NAN,    INFINITY, -INFINITY,
                                          1e300, -1e-300, 5e-324, 464,      0.99};
    static const int precisions[] = {1, 2, 3, 4, 8, 11, 24, 53};
    bool is_integer = tarry_dtype_kind(dtype) < TARRY_KIND_FLOAT;
    size_t count = 10;
    for (int exponent = -151; exponent <= 128; exponent++)
        for (int i = 0; i < 8 * 4 * 3; i++) {
            long double half_ulp = ldexpl(1, -precisions[i % 8]);
            long double fractions[] = {1, 1 + half_ulp, 1 + 3 * half_ulp, 2 - half_ulp};
            long double x = ldexpl(fractions[i / 8 % 4], exponent);
            int side = i / 32 - 1;
            x += side * (is_integer ? 1 : reference_ulp(x, dtype));
            values[count++] = x;
            values[count++] = -x;
        }
    for (size_t i = 0; i < count; i++)
        values[count - 1 - i] = NUMBER_OF(creall(values[count - 1 - i]), i % 2 ? creall(values[i / 2]) : 0);
    return vector_of(dtype, SAMPLE_COUNT, values);
}

static void check_cast(const number *sources, tarry_dtype from, const tarry_array *result) {
    tarry_dtype to = tarry_dtype_of(result);
    number *actual = numbers_of(result);
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        number x = from == TARRY_BOOL ? sources[i] != 0 : sources[i];
        number expected = tarry_dtype_kind(from) < TARRY_KIND_FLOAT
                              ? reference_from_integer((__int128)creall(x), to)
                              : reference_from_float(x, to);
        if (!same_number(actual[i], expected))
            cr_assert_fail("%s %La%+Laj to %s is %La%+Laj, not %La%+Laj", tarry_dtype_name(from), creall(x),
                           cimagl(x), tarry_dtype_name(to), creall(actual[i]), cimagl(actual[i]),
                           creall(expected), cimagl(expected));
    }
    free(actual);
}

static void check_casts_from(tarry_dtype from) {
    tarry_array *x = tarry_dtype_size(from) <= 2 ? all_patterns(from) : ties_and_limits(from);
    const tarry_array *results[32];
    int count = 0;
    for (tarry_dtype to = 0; to < tarry_dtype_count(); to++) {
        if (tarry_dtype_kind(from) == TARRY_KIND_COMPLEX && tarry_dtype_kind(to) != TARRY_KIND_COMPLEX &&
            to != TARRY_BOOL) {
            check_fails(tarry_cast(x, to), TARRY_ERROR_DTYPE, "real or abs");
        } else if (to != from) {
            results[count] = tarry_cast(x, to);
            check_shape(results[count++], to, TARRY_DIMS(SAMPLE_COUNT));
        }
    }
    check_ok(tarry_eval_many(count, results));
    number *sources = numbers_of(x);
    for (int i = 0; i < count; i++)
        check_cast(sources, from, results[i]);
    free(sources);
}

#define CAST_TEST(name, dtype) \
    ScopedTest(casts, from_##name##_match_the_reference) { check_casts_from(dtype); }
EACH_DTYPE(CAST_TEST)

static tarry_array *round_trip(tarry_dtype dtype, number value, tarry_dtype through) {
    return tarry_cast(tarry_cast(vector_of(dtype, 1, &value), through), dtype);
}

ScopedTest(casts, a_lossy_cast_in_a_chain_is_kept) {
    const tarry_array *trips[] = {round_trip(TARRY_FLOAT32, 1 + 0x1p-12, TARRY_FLOAT16),
                                  round_trip(TARRY_FLOAT32, -2.75, TARRY_INT32),
                                  round_trip(TARRY_INT32, 300, TARRY_UINT8)};
    check_ok(tarry_eval_many(3, trips));
    check_array(trips[0], TARRY_FLOAT32, TARRY_DIMS(1), VALUES(1));
    check_array(trips[1], TARRY_FLOAT32, TARRY_DIMS(1), VALUES(-2));
    check_array(trips[2], TARRY_INT32, TARRY_DIMS(1), VALUES(44));
}

ScopedTest(casts, chains_that_differ_only_in_the_middle_do_not_share_a_kernel) {
    check_array(round_trip(TARRY_FLOAT32, 300.5, TARRY_INT32), TARRY_FLOAT32, TARRY_DIMS(1), VALUES(300));
    check_array(round_trip(TARRY_FLOAT32, 300.5, TARRY_UINT8), TARRY_FLOAT32, TARRY_DIMS(1), VALUES(255));
}

ScopedTest(casts, float64_to_float16_rounds_once_on_every_path) {
    tarry_array *x = vector_of(TARRY_FLOAT64, NUMBERS(1 + 0x1p-11 + 0x1p-30));
    uint16_t transferred = 0, scalar = 0;
    check_ok(tarry_to_host(x, TARRY_FLOAT16, &transferred, sizeof transferred));
    check_ok(tarry_get_scalar(x, TARRY_FLOAT16, &scalar));
    cr_assert_eq(transferred, 0x3C01);
    cr_assert_eq(scalar, 0x3C01);
    tarry_array *half = tarry_cast(x, TARRY_FLOAT16);
    check_ok(tarry_eval(half));
    check_elements(half, TARRY_FLOAT16, TARRY_DIMS(1), &(uint16_t){0x3C01});
}

ScopedTest(casts, floats_saturate_to_integers_and_to_float8) {
    tarry_array *x = vector_of(TARRY_FLOAT32, NUMBERS(NAN, -1, 300, INFINITY, -INFINITY));
    const tarry_array *casts[] = {tarry_cast(x, TARRY_UINT8), tarry_cast(x, TARRY_INT32),
                                  tarry_cast(x, TARRY_FLOAT8_E4M3FN), tarry_cast(x, TARRY_FLOAT8_E5M2)};
    check_ok(tarry_eval_many(4, casts));
    check_array(casts[0], TARRY_UINT8, TARRY_DIMS(5), VALUES(0, 0, 255, 255, 0));
    check_array(casts[1], TARRY_INT32, TARRY_DIMS(5), VALUES(0, -1, 300, INT32_MAX, INT32_MIN));
    check_array(casts[2], TARRY_FLOAT8_E4M3FN, TARRY_DIMS(5), VALUES(NAN, -1, 288, 448, -448));
    check_array(casts[3], TARRY_FLOAT8_E5M2, TARRY_DIMS(5), VALUES(NAN, -1, 320, 57344, -57344));
}

ScopedTest(casts, any_nonzero_byte_is_true_and_true_is_stored_as_one) {
    tarry_array *flags = tarry_from_host((uint8_t[]){0, 1, 2, 255}, TARRY_BOOL, TARRY_DIMS(4));
    const tarry_array *casts[] = {tarry_cast(flags, TARRY_FLOAT32),
                                  tarry_cast(vector_of(TARRY_INT32, NUMBERS(256, 0, -1, 2)), TARRY_BOOL),
                                  tarry_bitcast(vector_of(TARRY_UINT8, NUMBERS(0, 1, 2, 255)), TARRY_BOOL)};
    check_ok(tarry_eval_many(3, casts));
    check_array(casts[0], TARRY_FLOAT32, TARRY_DIMS(4), VALUES(0, 1, 1, 1));
    check_array(casts[1], TARRY_BOOL, TARRY_DIMS(4), VALUES(1, 0, 1, 1));
    check_array(casts[2], TARRY_BOOL, TARRY_DIMS(4), VALUES(0, 1, 1, 1));
}

ScopedTest(casts, bitcast_keeps_the_bytes) {
    tarry_array *z = vector_of(TARRY_COMPLEX64, NUMBERS(1 - 2 * I));
    const tarry_array *casts[] = {
        tarry_bitcast(tarry_negative(vector_of(TARRY_FLOAT32, NUMBERS(1))), TARRY_UINT32),
        tarry_bitcast(vector_of(TARRY_FLOAT16, NUMBERS(1)), TARRY_BFLOAT16),
        tarry_bitcast(tarry_conj(z), TARRY_INT64),
        tarry_conj(tarry_bitcast(vector_of(TARRY_INT64, NUMBERS(0x400000003f800000)), TARRY_COMPLEX64))};
    check_ok(tarry_eval_many(4, casts));
    check_array(casts[0], TARRY_UINT32, TARRY_DIMS(1), VALUES(0xbf800000));
    check_array(casts[1], TARRY_BFLOAT16, TARRY_DIMS(1), VALUES(0x1p-7));
    check_array(casts[2], TARRY_INT64, TARRY_DIMS(1), VALUES(0x400000003f800000));
    check_array(casts[3], TARRY_COMPLEX64, TARRY_DIMS(1), VALUES(1, -2));
    check_fails(tarry_bitcast(z, TARRY_FLOAT32), TARRY_ERROR_DTYPE, "complex64");
}

ScopedTest(scale, float32_takes_any_factor) {
    tarry_array *one = vector_of(TARRY_FLOAT32, NUMBERS(1));
    check_elements(tarry_scale(one, 1.0 / 3), TARRY_FLOAT32, TARRY_DIMS(1), &(uint32_t){0x3EAAAAAB});
    check_array(tarry_scale(one, INFINITY), TARRY_FLOAT32, TARRY_DIMS(1), VALUES(INFINITY));
    check_array(tarry_scale(one, NAN), TARRY_FLOAT32, TARRY_DIMS(1), VALUES(NAN));
    check_array(tarry_scale(one, -0.0), TARRY_FLOAT32, TARRY_DIMS(1), VALUES(-0.0));
}

ScopedTest(scale, each_dtype_multiplies_in_its_own_precision) {
    tarry_array *halves = vector_of(TARRY_FLOAT16, NUMBERS(0x1p-10, 0));
    const tarry_array *scaled[] = {
        tarry_scale(halves, 0x1p20),
        tarry_multiply(halves, tarry_float(0x1p20)),
        tarry_scale(vector_of(TARRY_FLOAT32, NUMBERS(9, 13)), 0.1),
        tarry_scale(vector_of(TARRY_FLOAT64, NUMBERS(9, 13)), 0.1),
        tarry_scale(vector_of(TARRY_FLOAT8_E4M3FN, NUMBERS(0x1p-6, -2)), 1024),
        tarry_scale(vector_of(TARRY_COMPLEX64, NUMBERS(NUMBER_OF(INFINITY, 9), NUMBER_OF(-0.0, -13))), 0.1),
        tarry_scale(vector_of(TARRY_COMPLEX128, NUMBERS(NUMBER_OF(9, NAN), 13)), 0.1),
        tarry_scale(vector_of(TARRY_INT8, NUMBERS(-3, 100)), 1.5),
        tarry_scale(vector_of(TARRY_INT32, NUMBERS(16777217, INT32_MIN)), -3)};
    check_ok(tarry_eval_many(9, scaled));
    check_array(scaled[0], TARRY_FLOAT16, TARRY_DIMS(2), VALUES(1024, 0));
    check_array(scaled[1], TARRY_FLOAT16, TARRY_DIMS(2), VALUES(INFINITY, NAN));
    check_array(scaled[2], TARRY_FLOAT32, TARRY_DIMS(2), VALUES(9 * 0.1F, 13 * 0.1F));
    check_array(scaled[3], TARRY_FLOAT64, TARRY_DIMS(2), VALUES(9 * 0.1, 13 * 0.1));
    check_array(scaled[4], TARRY_FLOAT8_E4M3FN, TARRY_DIMS(2), VALUES(16, -448));
    check_array(scaled[5], TARRY_COMPLEX64, TARRY_DIMS(2), VALUES(INFINITY, 9 * 0.1F, -0.0, -13 * 0.1F));
    check_array(scaled[6], TARRY_COMPLEX128, TARRY_DIMS(2), VALUES(9 * 0.1, NAN, 13 * 0.1, 0));
    check_array(scaled[7], TARRY_INT8, TARRY_DIMS(2), VALUES(-4, 127));
    check_array(scaled[8], TARRY_INT32, TARRY_DIMS(2), VALUES(-50331651, INT32_MAX));
}

ScopedTest(scale, a_factor_of_one_keeps_every_bit_of_an_integer) {
    check_array(tarry_scale(vector_of(TARRY_INT64, NUMBERS(INT64_MAX - 1)), 1), TARRY_INT64, TARRY_DIMS(1),
                VALUES(INT64_MAX - 1));
}

ScopedTest(scale, bool_is_an_error) {
    check_fails(tarry_scale(vector_of(TARRY_BOOL, NUMBERS(1)), 2), TARRY_ERROR_DTYPE, "bool");
}
