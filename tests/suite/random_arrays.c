/* Random arrays, against a plain Philox that is itself checked against the published vectors. */
#include <math.h>
#include <string.h>

#include "suite/arrays.h"
#include "support/reference.h"

#define SEED UINT64_C(0x299f31d0a4093822)
enum { COUNT = 1003 };

static void philox(uint32_t words[4], uint64_t seed) {
    uint32_t key[] = {(uint32_t)seed, (uint32_t)(seed >> 32)};
    for (int round = 0; round < 10; round++, key[0] += 0x9E3779B9, key[1] += 0xBB67AE85) {
        uint64_t first = (uint64_t)0xD2511F53 * words[0], second = (uint64_t)0xCD9E8D57 * words[2];
        uint32_t next[] = {(uint32_t)(second >> 32) ^ words[1] ^ key[0], (uint32_t)second,
                           (uint32_t)(first >> 32) ^ words[3] ^ key[1], (uint32_t)first};
        memcpy(words, next, sizeof next);
    }
}

static __uint128_t bits_at(uint64_t seed, uint64_t position) {
    uint32_t words[4] = {(uint32_t)position, (uint32_t)(position >> 32)};
    philox(words, seed);
    __uint128_t bits = 0;
    for (int i = 0; i < 4; i++)
        bits = bits << 32 | words[i];
    return bits;
}

static long double leading_fraction(__uint128_t bits, int count) {
    return ldexpl((long double)(bits >> (128 - count)), -count);
}

static tarry_array *words(uint64_t seed, int rank, const int64_t *shape) {
    return tarry_random_integers(seed, tarry_int(0), tarry_uint(UINT64_MAX), rank, shape, TARRY_UINT64, true);
}

/* The three philox4x32 vectors of 10 rounds in Random123's kat_vectors. Only the first has a counter that a
 * position can reach. */
ScopedTest(random_arrays, match_the_known_answers_of_philox) {
    static const struct {
        uint32_t counter[4];
        uint64_t key;
        uint32_t answer[4];
    } known[] = {{{0}, 0, {0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}},
                 {{~0U, ~0U, ~0U, ~0U}, UINT64_MAX, {0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}},
                 {{0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344},
                  SEED,
                  {0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}}};
    for (int i = 0; i < 3; i++) {
        uint32_t state[4];
        philox(memcpy(state, known[i].counter, sizeof state), known[i].key);
        cr_assert_arr_eq(state, known[i].answer, sizeof state);
    }
    check_array(words(0, 0, NULL), TARRY_UINT64, 0, NULL, VALUES(0x6627e8d5e169c58d));
}

static void check_each(const tarry_array *x, const long double *expected) {
    check_array(x, tarry_dtype_of(x), TARRY_DIMS(COUNT), COUNT, expected);
}

ScopedTest(random_arrays, uniform_floats_are_the_leading_bits) {
    const tarry_dtype dtypes[] = {TARRY_FLOAT64,  TARRY_FLOAT32,       TARRY_FLOAT16,
                                  TARRY_BFLOAT16, TARRY_FLOAT8_E4M3FN, TARRY_FLOAT8_E5M2};
    const int precisions[] = {53, 24, 11, 8, 4, 3};
    const tarry_array *arrays[6];
    for (int k = 0; k < 6; k++) {
        arrays[k] = tarry_random_uniform(SEED + k, TARRY_DIMS(COUNT), dtypes[k]);
        check_shape(arrays[k], dtypes[k], TARRY_DIMS(COUNT));
    }
    check_launches(1, check_ok(tarry_eval_many(6, arrays)));
    for (int k = 0; k < 6; k++) {
        long double expected[COUNT];
        for (int i = 0; i < COUNT; i++)
            expected[i] = leading_fraction(bits_at(SEED + k, i), precisions[k]);
        check_each(arrays[k], expected);
    }
}

/* bits * count / 2^128, by long multiplication in words of 32 bits. */
static __int128 scaled(__uint128_t bits, __int128 count) {
    __int128 carry = 0;
    for (int i = 0; i < 4; i++, bits >>= 32)
        carry = (carry + (uint32_t)bits * count) >> 32;
    return carry;
}

static tarry_array *weak(__int128 value) {
    return value < 0 ? tarry_int((int64_t)value) : tarry_uint((uint64_t)value);
}

ScopedTest(random_arrays, integers_scale_all_the_bits_to_their_range) {
    static const struct {
        __int128 low, high;
        tarry_dtype dtype;
        bool endpoint;
    } ranges[] = {{1, 6, TARRY_INT32, true},
                  {0, 256, TARRY_UINT8, false},
                  {-128, 128, TARRY_INT8, false},
                  {-7, -6, TARRY_INT16, false},
                  {5, UINT64_MAX / 3 * 2, TARRY_UINT64, false},
                  {INT64_MIN, (__int128)INT64_MAX + 1, TARRY_INT64, false}};
    enum { RANGES = sizeof ranges / sizeof *ranges };
    const tarry_array *arrays[RANGES];
    for (int k = 0; k < RANGES; k++) {
        arrays[k] = tarry_random_integers(SEED, weak(ranges[k].low), weak(ranges[k].high), TARRY_DIMS(COUNT),
                                          ranges[k].dtype, ranges[k].endpoint);
        check_shape(arrays[k], ranges[k].dtype, TARRY_DIMS(COUNT));
    }
    check_ok(tarry_eval_many(RANGES, arrays));
    for (int k = 0; k < RANGES; k++) {
        __int128 count = ranges[k].high + ranges[k].endpoint - ranges[k].low;
        long double expected[COUNT];
        for (int i = 0; i < COUNT; i++)
            expected[i] = (long double)(ranges[k].low + scaled(bits_at(SEED, i), count));
        check_each(arrays[k], expected);
    }
}

ScopedTest(random_arrays, normal_floats_follow_box_and_muller) {
    const tarry_dtype dtypes[] = {TARRY_FLOAT64, TARRY_FLOAT32, TARRY_FLOAT16};
    for (int k = 0; k < 3; k++) {
        number *values = numbers_of(tarry_random_normal(SEED, TARRY_DIMS(COUNT), dtypes[k]));
        for (int i = 0; i < COUNT; i++) {
            __uint128_t bits = bits_at(SEED, i);
            long double radius = sqrtl(-2 * logl(leading_fraction(bits | (__uint128_t)1 << 65, 63)));
            long double expected = radius * cosl(2 * M_PIl * leading_fraction(bits << 64, k ? 24 : 53));
            /* Rounding the angle costs a few steps of the radius, and rounding the logarithm's argument more
             * as the radius shrinks. */
            long double allowed =
                reference_ulp(1, k ? TARRY_FLOAT32 : TARRY_FLOAT64) * (8 * radius + 1 / radius);
            if (!(cabsl(values[i] - expected) <= allowed + reference_ulp(expected, dtypes[k])))
                cr_assert_fail("element %d is %Lg, not %Lg", i, creall(values[i]), expected);
        }
        free(values);
    }
}

ScopedTest(random_arrays, normal_floats_have_the_moments_and_tails_of_the_distribution) {
    enum { DRAWS = 1 << 20 };
    number *values = numbers_of(tarry_random_normal(7, TARRY_DIMS(DRAWS), TARRY_FLOAT32));
    double moments[5] = {0}, beyond_three = 0;
    for (int i = 0; i < DRAWS; i++) {
        double x = (double)creall(values[i]), power = 1.0 / DRAWS;
        for (int k = 1; k < 5; k++)
            moments[k] += power *= x;
        beyond_three += fabs(x) > 3;
    }
    free(values);
    /* Each bound is four standard errors. */
    const double expected[] = {1, 0, 1, 0, 3}, variances[] = {0, 1, 2, 15, 96},
                 tail = erfc(3 / M_SQRT2) * DRAWS;
    for (int k = 1; k < 5; k++)
        cr_assert_float_eq(moments[k], expected[k], 4 * sqrt(variances[k] / DRAWS), "moment %d", k);
    cr_assert_float_eq(beyond_three, tail, 4 * sqrt(tail));
}

ScopedTest(random_arrays, a_view_of_a_vast_array_computes_only_its_own_elements) {
    const int64_t side = INT64_C(1) << 28;
    tarry_array *corner = tarry_slice(words(SEED, TARRY_DIMS(side, side)), TARRY_DIMS(-1, -6, -2, 5, 9, 1));
    uint64_t expected[4][3];
    for (int i = 0; i < 12; i++)
        expected[i / 3][i % 3] = (uint64_t)(bits_at(SEED, (side - 1 - 2 * (i % 3)) * side + 5 + i / 3) >> 64);
    check_allocates_at_most(4096,
                            check_launches(1, check_elements(tarry_permute_dims(corner, TARRY_DIMS(1, 0)),
                                                             TARRY_UINT64, TARRY_DIMS(4, 3), expected)));
}

ScopedTest(random_arrays, may_be_empty) {
    check_launches(0, check_elements(tarry_random_normal(1, TARRY_DIMS(3, 0), TARRY_FLOAT16), TARRY_FLOAT16,
                                     TARRY_DIMS(3, 0), NULL));
    check_shape(words(1, TARRY_DIMS(0)), TARRY_UINT64, TARRY_DIMS(0));
}

static tarry_array *between(const tarry_array *low, const tarry_array *high, tarry_dtype dtype,
                            bool endpoint) {
    return tarry_random_integers(1, low, high, TARRY_DIMS(4), dtype, endpoint);
}

ScopedTest(random_arrays, bad_arguments_are_named) {
    check_fails(tarry_random_uniform(1, TARRY_DIMS(4), TARRY_INT32), TARRY_ERROR_DTYPE,
                "tarry_random_uniform: the dtype must be a real float, not int32");
    check_fails(tarry_random_normal(1, TARRY_DIMS(4), TARRY_COMPLEX64), TARRY_ERROR_DTYPE, "not complex64");
    check_fails(tarry_random_normal(1, TARRY_DIMS(4), 99), TARRY_ERROR_ARGUMENT, "99");
    check_fails(tarry_random_uniform(1, TARRY_DIMS(-4), TARRY_FLOAT32), TARRY_ERROR_SHAPE, "-4");
    tarry_array *zero = tarry_int(0), *nine = tarry_int(9);
    check_fails(between(zero, nine, TARRY_FLOAT32, false), TARRY_ERROR_DTYPE, "an integer, not float32");
    check_fails(between(zero, tarry_float(9), TARRY_INT8, false), TARRY_ERROR_ARGUMENT, "weak integers");
    check_fails(between(INTS(0), nine, TARRY_INT8, false), TARRY_ERROR_ARGUMENT, "weak integers");
    check_fails(between(NULL, nine, TARRY_INT8, false), TARRY_ERROR_ARGUMENT, "NULL");
    check_fails(between(nine, nine, TARRY_INT8, false), TARRY_ERROR_ARGUMENT, "the range [9, 9) is empty");
    check_fails(between(tarry_int(-1), nine, TARRY_UINT8, false), TARRY_ERROR_OVERFLOW,
                "the range [-1, 9) does not fit in uint8");
    check_fails(between(zero, tarry_int(128), TARRY_INT8, true), TARRY_ERROR_OVERFLOW,
                "[0, 128] does not fit in int8");
}
