/* Custom element-wise operations: fusion, types, guards, lifetimes and errors. */
#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/check.h"

#define NAMES(...) ((const char *[]){__VA_ARGS__})
#define TYPES(...) ((tarry_dtype[]){__VA_ARGS__})
#define CALL(custom, ...)                                                                            \
    tarry_custom_apply(custom, sizeof((const tarry_array *[]){__VA_ARGS__}) / sizeof(tarry_array *), \
                       (const tarry_array *[]){__VA_ARGS__})

/* A host function whose result i is `expression`, in which IN(k, type) is element i of operand k. */
#define HOST(name, type, expression)                                                            \
    static int name(void *context, int64_t count, void *results, const void *const *operands) { \
        for (int64_t i = 0; i < count; i++)                                                     \
            ((type *)results)[i] = (expression);                                                \
        return (void)context, 0;                                                                \
    }
#define IN(k, type) ((const type *)operands[k])[i]

HOST(host_mix, float, IN(0, float) * 3 + IN(1, float))
HOST(host_plus_one, float, IN(0, float) + 1)
HOST(host_plus_two, float, IN(0, float) + 2)

static tarry_custom *make_mix(tarry_dtype dtype) {
    return tarry_custom_create_with_host("mix", 2, NAMES("x", "y"), TYPES(dtype, dtype), dtype,
                                         "return x * 3 + y;", host_mix, true, NULL, NULL);
}

/* Applies a new operation of one operand, and leaves it to the expression. */
static tarry_array *apply_once(const char *name, const char *body, tarry_host_function host, void *context,
                               const tarry_array *x) {
    tarry_custom *c = tarry_custom_create_with_host(name, 1, NAMES("x"), TYPES(tarry_dtype_of(x)),
                                                    tarry_dtype_of(x), body, host, false, NULL, context);
    tarry_array *result = CALL(c, x);
    tarry_custom_release(c);
    return result;
}

static float element(int64_t position) { return (float)(position * 7 % 23); }

static tarry_array *matrix(int64_t rows, int64_t columns) {
    float *elements = malloc(rows * columns * sizeof *elements);
    for (int64_t i = 0; i < rows * columns; i++)
        elements[i] = element(i);
    tarry_array *x = tarry_from_host(elements, TARRY_FLOAT32, TARRY_DIMS(rows, columns));
    free(elements);
    return x;
}

static bool explains(const tarry_array *x, tarry_explanation what, const char *words) {
    char *text = tarry_explain(x, what);
    check_ok(text);
    bool found = strstr(text, words);
    tarry_free_text(text);
    return found;
}

ScopedTest(custom, fuses_in_every_loop_shape) {
    const struct {
        const char *loop;
        int64_t rows, columns, step;
        bool transposed;
    } cases[] = {{"linear", 37, 129, 1, false},
                 {"strided", 38, 128, 2, false},
                 {"tiled", 131, 130, 1, true},
                 {"interleaved", 1024, 3, 1, true}};
    static float expected[131 * 130];
    tarry_custom *mix = make_mix(TARRY_FLOAT32);
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        int64_t rows = cases[n].rows / cases[n].step, columns = cases[n].columns;
        tarry_array *x = tarry_slice_axis(matrix(cases[n].rows, columns), 0, 0, cases[n].rows, cases[n].step);
        tarry_array *y = tarry_negative(CALL(mix, tarry_square(x), tarry_int(5)));
        if (cases[n].transposed)
            y = tarry_copy(tarry_permute_dims(y, TARRY_DIMS(1, 0)));
        for (int64_t row = 0; row < rows; row++) {
            for (int64_t column = 0; column < columns; column++) {
                float value = element(row * cases[n].step * columns + column);
                expected[cases[n].transposed ? column * rows + row : row * columns + column] =
                    -(value * value * 3 + 5);
            }
        }
        cr_assert(explains(y, TARRY_EXPLAIN_PLAN, cases[n].loop), "%s", cases[n].loop);
        check_launches(1, check_ok(tarry_eval(y)));
        check_elements(y, TARRY_FLOAT32, 2, tarry_shape(y), expected);
    }
    tarry_custom_release(mix);
}

ScopedTest(custom, fuses_before_between_and_after_reductions) {
    enum { ROWS = 9, COLUMNS = 70 };
    tarry_custom *mix = make_mix(TARRY_FLOAT32);
    tarry_array *x = matrix(ROWS, COLUMNS);
    tarry_array *top = tarry_max(CALL(mix, x, x), TARRY_DIMS(1), true);
    tarry_array *y = CALL(mix, tarry_sum(CALL(mix, top, x), TARRY_DIMS(1), true), top);
    tarry_custom_release(mix);
    float expected[ROWS] = {0};
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            expected[row] += 88 * 3 + element(row * COLUMNS + column);
        expected[row] = expected[row] * 3 + 88;
    }
    check_launches(1, check_ok(tarry_eval(y)));
    check_elements(y, TARRY_FLOAT32, TARRY_DIMS(ROWS, 1), expected);
}

HOST(host_divide, int32_t, 60 / IN(0, int32_t))

ScopedTest(custom, is_not_run_on_padding) {
    tarry_array *x = tarry_from_host((int32_t[]){1, 2, 3, 4}, TARRY_INT32, TARRY_DIMS(2, 2));
    tarry_array *y = tarry_pad(apply_once("divide", "return 60 / x;", host_divide, NULL, x),
                               TARRY_DIMS(1, 0, 1, 1), tarry_int(-1));
    check_launches(1, check_ok(tarry_eval(y)));
    check_array(y, TARRY_INT32, TARRY_DIMS(3, 4), VALUES(-1, -1, -1, -1, -1, 60, 30, -1, -1, 20, 15, -1));
}

HOST(host_above, uint8_t, IN(0, uint8_t) && IN(1, int64_t) > IN(2, double) ? 200 : 0)
HOST(host_turn, float complex, I *IN(0, float complex))

ScopedTest(custom, sees_bool_narrow_floats_and_complex_as_documented) {
    tarry_custom *mix = make_mix(TARRY_FLOAT16);
    tarry_custom *above = tarry_custom_create_with_host(
        "above", 3, NAMES("on", "T", "RANK"), TYPES(TARRY_BOOL, TARRY_INT64, TARRY_FLOAT64), TARRY_BOOL,
        "int64_t copy = T; return on && copy > RANK ? 256 : 0;", host_above, true, NULL, NULL);
    tarry_array *x =
        tarry_cast(tarry_from_host((int16_t[]){683, 1, 2}, TARRY_INT16, TARRY_DIMS(3)), TARRY_FLOAT16);
    tarry_array *on = tarry_from_host((uint8_t[]){7, 0, 1}, TARRY_BOOL, TARRY_DIMS(3));
    const tarry_array *results[] = {
        CALL(mix, x, tarry_float(1)), tarry_cast(CALL(above, on, tarry_int(2), x), TARRY_INT8),
        tarry_cast(CALL(above, on, tarry_int(3), x), TARRY_INT8),
        apply_once("turn", "return complex64{-x.im, x.re};", host_turn, NULL,
                   tarry_from_host((float[]){1, 2, 3, 4, 5, 6}, TARRY_COMPLEX64, TARRY_DIMS(3)))};
    tarry_custom_release(mix);
    tarry_custom_release(above);
    check_ok(tarry_eval_many(4, results));
    /* Rounding 683 * 3 to float16 first would give 2048. */
    check_array(results[0], TARRY_FLOAT16, TARRY_DIMS(3), VALUES(2050, 4, 7));
    check_array(results[1], TARRY_INT8, TARRY_DIMS(3), VALUES(0, 0, 0));
    check_array(results[2], TARRY_INT8, TARRY_DIMS(3), VALUES(0, 0, 1));
    check_array(results[3], TARRY_COMPLEX64, TARRY_DIMS(3), VALUES(-2, 1, -4, 3, -6, 5));
}

static int host_digits(void *context, int64_t count, void *results, const void *const *operands) {
    for (int64_t i = 0; i < count; i++)
        for (int k = 0; k < TARRY_CUSTOM_MAX_OPERANDS; k++)
            ((int64_t *)results)[i] = (k ? ((int64_t *)results)[i] * 10 : 0) + IN(k, int64_t);
    return (void)context, 0;
}

ScopedTest(custom, takes_sixteen_operands_in_order) {
    tarry_dtype types[TARRY_CUSTOM_MAX_OPERANDS];
    const tarry_array *operands[TARRY_CUSTOM_MAX_OPERANDS];
    for (int k = 0; k < TARRY_CUSTOM_MAX_OPERANDS; k++) {
        types[k] = TARRY_INT64;
        int8_t digits[] = {(int8_t)(k % 9), 0};
        operands[k] = tarry_add(tarry_from_host(digits, TARRY_INT8, TARRY_DIMS(1 + k % 2)), tarry_int(1));
    }
    tarry_custom *c = tarry_custom_create_with_host(
        "digits", 16, NAMES("a", "b", "c", "d", "e", "f", "g", "h", "i", "j", "k", "l", "m", "n", "o", "p"),
        types, TARRY_INT64,
        "int64_t all[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p}, number = 0;\n"
        "for (int64_t digit : all) number = number * 10 + digit;\n"
        "return number; // a comment to the end",
        host_digits, true, NULL, NULL);
    check_array(tarry_custom_apply(c, 16, operands), TARRY_INT64, TARRY_DIMS(2),
                VALUES(1234567891234567, 1131517191214161));
    tarry_custom_release(c);
}

ScopedTest(custom, bodies_share_a_kernel_by_their_text_and_not_their_name) {
    tarry_array *x = matrix(1, 2);
    check_array(apply_once("f", "return x + 1;", host_plus_one, NULL, x), TARRY_FLOAT32, TARRY_DIMS(1, 2),
                VALUES(1, 8));
    check_array(apply_once("f", "return x + 2;", host_plus_two, NULL, x), TARRY_FLOAT32, TARRY_DIMS(1, 2),
                VALUES(2, 9));
    int64_t kernels = kernel_count();
    check_array(apply_once("g", "return x + 1;", host_plus_one, NULL, x), TARRY_FLOAT32, TARRY_DIMS(1, 2),
                VALUES(1, 8));
    cr_assert_eq(kernel_count(), kernels);
}

ScopedTest(custom, more_operations_than_a_kernel_holds_are_cut) {
    tarry_array *x = matrix(1, 2);
    for (int i = 0; i < 20; i++)
        x = apply_once("f", "return x + 1;", host_plus_one, NULL, x);
    check_array(x, TARRY_FLOAT32, TARRY_DIMS(1, 2), VALUES(20, 27));
}

ScopedTest(custom, a_name_is_only_text) {
    tarry_array *y = apply_once("a\"];\n#error */ \\", "return x + 1;", host_plus_one, NULL, matrix(1, 2));
    cr_assert(explains(y, TARRY_EXPLAIN_GRAPHVIZ, "custom a_];_#error */ _\"];"));
    check_array(y, TARRY_FLOAT32, TARRY_DIMS(1, 2), VALUES(1, 8));
}

static void count_deletion(void *count) {
    tarry_release(tarry_int(0)); /* which would hang if a lock were held */
    ++*(int *)count;
}

ScopedTest(custom, lives_until_its_last_expression_is_stored_or_released) {
    int deletions = 0;
    tarry_custom *c =
        tarry_custom_create_with_host("f", 1, NAMES("x"), TYPES(TARRY_FLOAT32), TARRY_FLOAT32,
                                      "return x + 1;", host_plus_one, true, count_deletion, &deletions);
    tarry_array *x = matrix(1, 2), *stored = CALL(c, x), *unused = CALL(c, x);
    check_shape(CALL(c, matrix(0, 2)), TARRY_FLOAT32, TARRY_DIMS(0, 2));
    tarry_custom_release(c);
    cr_assert(explains(unused, TARRY_EXPLAIN_PLAN, "custom f"));
    tarry_release(unused);
    check_ok(tarry_synchronize());
    cr_assert_eq(deletions, 0);
    check_ok(tarry_eval(stored));
    check_ok(tarry_synchronize());
    cr_assert_eq(deletions, 1);
    check_array(stored, TARRY_FLOAT32, TARRY_DIMS(1, 2), VALUES(1, 8));
}

ScopedTest(custom, writes_in_place) {
    tarry_array *x = matrix(1, 3);
    tarry_array *y = apply_once("f", "return x + 1;", host_plus_one, NULL, x);
    check_ok(tarry_copy_into(x, y));
    check_array(x, TARRY_FLOAT32, TARRY_DIMS(1, 3), VALUES(1, 8, 15));
    check_array(y, TARRY_FLOAT32, TARRY_DIMS(1, 3), VALUES(1, 8, 15));
}

ScopedTest(custom, bad_definitions_and_operands_are_errors) {
    const tarry_dtype f32 = TARRY_FLOAT32;
    check_fails(tarry_custom_create("f", 0, NULL, NULL, f32, ""), TARRY_ERROR_ARGUMENT,
                "1 to 16 operands, not 0");
    check_fails(tarry_custom_create("f", 1, NAMES("x) {"), &f32, f32, ""), TARRY_ERROR_ARGUMENT,
                "not an identifier");
    check_fails(tarry_custom_create("f", 2, NAMES("x", "x"), TYPES(f32, f32), f32, ""), TARRY_ERROR_ARGUMENT,
                "two operands are called x");
    check_fails(tarry_custom_create("f", 1, NAMES("x"), &f32, 99, ""), TARRY_ERROR_ARGUMENT, "99");
    check_fails(tarry_custom_create("f", 1, NAMES("x"), &f32, f32, NULL), TARRY_ERROR_ARGUMENT,
                "body is NULL");
    check_fails(CALL(NULL, matrix(1, 1)), TARRY_ERROR_ARGUMENT, "operation is NULL");

    tarry_custom *mix = make_mix(f32);
    tarry_array *x = matrix(2, 3);
    check_fails(CALL(mix, x), TARRY_ERROR_ARGUMENT, "mix takes 2 operands, not 1");
    check_fails(CALL(mix, x, matrix(2, 2)), TARRY_ERROR_SHAPE, "do not broadcast");
    check_fails(CALL(mix, x, tarry_cast(x, TARRY_FLOAT64)), TARRY_ERROR_DTYPE,
                "operand 1 of mix is float64, which does not promote to float32");
    tarry_custom_release(mix);
}
