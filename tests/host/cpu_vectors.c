/* The CPU back end's loops, at each vector width. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "support/check.h"

enum { COUNT = 1003 };

static tarry_array *vector(const void *data, tarry_dtype dtype) {
    return tarry_from_host(data, dtype, TARRY_DIMS(COUNT));
}

static void check_arithmetic_matches_c(void) {
    float a[COUNT], b[COUNT], expected[COUNT];
    for (int i = 0; i < COUNT; i++) {
        a[i] = 1 + (float)i / 4096;
        b[i] = (float)(i - 500) / 7;
        expected[i] = sqrtf(a[i]) / (a[i] * b[i] - b[i] + 0.25F);
    }
    tarry_array *x = vector(a, TARRY_FLOAT32), *y = vector(b, TARRY_FLOAT32);
    tarry_array *divisor = tarry_add(tarry_subtract(tarry_multiply(x, y), y), tarry_float(0.25));
    check_elements(tarry_divide(tarry_sqrt(x), divisor), TARRY_FLOAT32, TARRY_DIMS(COUNT), expected);
}

/* A vectoriser is tempted to fuse this multiplication and subtraction, which would leave 2^-24. */
static void check_complex_product_is_not_fused(void) {
    float parts[COUNT][2], zeros[COUNT] = {0};
    for (int i = 0; i < COUNT; i++)
        parts[i][0] = parts[i][1] = 1 + 0x1p-12F;
    tarry_array *z = vector(parts, TARRY_COMPLEX64);
    check_elements(tarry_real(tarry_multiply(z, z)), TARRY_FLOAT32, TARRY_DIMS(COUNT), zeros);
}

/* Every finite float16 that is not negative, and the ties between each and the next. */
static void check_float16_conversions(void) {
    enum { FINITE = 0x7c00 };
    static uint16_t bits[FINITE + 1], even[FINITE];
    static float exact[FINITE], ties[FINITE];
    for (int i = 0; i <= FINITE; i++)
        bits[i] = (uint16_t)i;
    for (int i = 0; i < FINITE; i++) {
        exact[i] = (float)decode_number(bits, TARRY_FLOAT16, i);
        ties[i] =
            (exact[i] + (i + 1 < FINITE ? (float)decode_number(bits, TARRY_FLOAT16, i + 1) : 65536)) / 2;
        even[i] = (uint16_t)(i + i % 2);
    }
    tarry_array *widened =
        tarry_cast(tarry_from_host(bits, TARRY_FLOAT16, TARRY_DIMS(FINITE)), TARRY_FLOAT32);
    check_elements(widened, TARRY_FLOAT32, TARRY_DIMS(FINITE), exact);
    tarry_array *rounded =
        tarry_cast(tarry_from_host(ties, TARRY_FLOAT32, TARRY_DIMS(FINITE)), TARRY_FLOAT16);
    check_elements(rounded, TARRY_FLOAT16, TARRY_DIMS(FINITE), even);
}

/* Values that all fit take a shorter way, which one that does not must close. */
static void check_one_value_saturates_among_many(void) {
    const float outliers[] = {NAN, 32768, -32769, 1e30F};
    const int16_t saturated[] = {0, INT16_MAX, INT16_MIN, INT16_MAX};
    for (int place = 0; place < COUNT; place += 59) {
        float data[COUNT];
        int16_t expected[COUNT];
        for (int i = 0; i < COUNT; i++) {
            data[i] = i == place ? outliers[place % 4] : (float)(i - 500) * 0.75F;
            expected[i] = (int16_t)(i == place ? saturated[place % 4] : (i - 500) * 3 / 4);
        }
        check_elements(tarry_cast(vector(data, TARRY_FLOAT32), TARRY_INT16), TARRY_INT16, TARRY_DIMS(COUNT),
                       expected);
    }
}

/* Whole, reversed, cut short, and one element at a time. */
static void check_position_does_not_matter(tarry_array *(*function)(const tarry_array *),
                                           double (*reference)(double)) {
    float data[COUNT], whole[COUNT];
    for (int i = 0; i < COUNT; i++)
        data[i] = (float)(i + 1) / 61;
    tarry_array *x = vector(data, TARRY_FLOAT32), *reversed = function(tarry_flip(x, TARRY_DIMS(0)));
    check_ok(tarry_to_host(function(x), TARRY_FLOAT32, whole, sizeof whole));
    check_ok(tarry_eval(reversed));
    check_elements(tarry_flip(reversed, TARRY_DIMS(0)), TARRY_FLOAT32, TARRY_DIMS(COUNT), whole);
    check_elements(function(tarry_slice(x, TARRY_DIMS(5, 42, 1))), TARRY_FLOAT32, TARRY_DIMS(37), whole + 5);
    tarry_array *pending = function(x);
    for (int i = 0; i < COUNT; i++) {
        float alone = 0;
        check_ok(tarry_get_element(pending, TARRY_DIMS(i), TARRY_FLOAT32, &alone));
        if (alone != whole[i] || fabs(alone - reference(data[i])) > 0x1p-21 * fabsf(alone))
            cr_assert_fail("at %a: %a alone and %a in an array", data[i], alone, whole[i]);
    }
}

/* Transposes a matrix that is a little more than a square in registers, or a tile, or only has a few
 * channels. */
static void check_transposition(tarry_dtype dtype, int rows, int columns) {
    size_t size = tarry_dtype_size(dtype), count = (size_t)rows * columns;
    unsigned char *data = malloc(count * size), *expected = malloc(count * size);
    for (size_t byte = 0; byte < count * size; byte++)
        data[byte] = (unsigned char)(byte % 113);
    for (size_t i = 0; i < count; i++)
        memcpy(expected + i * size, data + (i % rows * columns + i / rows) * size, size);
    tarry_array *x = tarry_from_host(data, dtype, TARRY_DIMS(rows, columns));
    check_elements(tarry_copy(tarry_permute_dims(x, TARRY_DIMS(1, 0))), dtype, TARRY_DIMS(columns, rows),
                   expected);
    free(data);
    free(expected);
}

static void check_width(const char *width) {
    setenv("TARRY_CPU_VECTORS", width, 1);
    check_arithmetic_matches_c();
    check_complex_product_is_not_fused();
    check_float16_conversions();
    check_one_value_saturates_among_many();
    check_position_does_not_matter(tarry_exp, exp);
    check_position_does_not_matter(tarry_log, log);
    check_position_does_not_matter(tarry_sin, sin);
    check_position_does_not_matter(tarry_tanh, tanh);
    const tarry_dtype each_size[] = {TARRY_UINT8, TARRY_UINT16, TARRY_UINT32, TARRY_UINT64, TARRY_COMPLEX128};
    const int extents[] = {2, 3, 4, 5, 17, 201};
    for (int t = 0; t < 5; t++) {
        for (int i = 0; i < 6 * 6; i++)
            check_transposition(each_size[t], extents[i / 6], extents[i % 6]);
        check_transposition(each_size[t], 2048, 19);
    }
}

ScopedTest(cpu_vectors, baseline_loops_keep_the_number_rules) { check_width("baseline"); }

#ifdef __x86_64__
ScopedTest(cpu_vectors, avx2_loops_keep_the_number_rules) {
    if (!__builtin_cpu_supports("avx2"))
        cr_skip_test("the processor has no AVX2");
    check_width("avx2");
}

ScopedTest(cpu_vectors, avx512_loops_keep_the_number_rules) {
    if (!__builtin_cpu_supports("avx512bw"))
        cr_skip_test("the processor has no AVX-512");
    check_width("avx512");
}

ScopedTest(cpu_vectors, the_callers_floating_point_mode_is_ignored_and_kept) {
    tarry_array *x = tarry_from_host((float[]){0x1p-140F, 1, 0}, TARRY_FLOAT32, TARRY_DIMS(3));
    tarry_array *y = tarry_from_host((float[]){2, 3, 0}, TARRY_FLOAT32, TARRY_DIMS(3));
    tarry_array *quotient = tarry_divide(x, y);
    unsigned before = _mm_getcsr();
    unsigned odd =
        (_MM_MASK_MASK & ~_MM_MASK_INVALID) | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON | _MM_ROUND_DOWN;
    _mm_setcsr(odd);
    tarry_status status = tarry_eval(quotient);
    unsigned after = _mm_getcsr();
    _mm_setcsr(before);
    check_ok(status);
    cr_assert_eq(after & ~_MM_EXCEPT_MASK, odd);
    check_array(quotient, TARRY_FLOAT32, TARRY_DIMS(3), VALUES(0x1p-141, 0x1.555556p-2, NAN));
}
#endif

ScopedTest(cpu_vectors, an_unknown_width_is_an_error_that_lists_the_known_ones) {
    setenv("TARRY_CPU_VECTORS", "wide", 1);
    tarry_array *ramp = tarry_linspace(tarry_float(0), tarry_float(1), 9, TARRY_FLOAT32, true);
    check_fails(tarry_eval(ramp), TARRY_ERROR_ARGUMENT,
                "TARRY_CPU_VECTORS is \"wide\"; use one of: baseline");
}
