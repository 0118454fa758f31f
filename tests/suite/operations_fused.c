/* Fusing operations changes no bit of their result. */
#include "support/reference.h"

ScopedTest(fused, float16_rounds_after_each_operation) {
    tarry_array *a = vector_of(TARRY_FLOAT16, NUMBERS(2048)), *b = vector_of(TARRY_FLOAT16, NUMBERS(1));
    check_array(tarry_subtract(tarry_add(a, b), a), TARRY_FLOAT16, TARRY_DIMS(1), VALUES(0));
}

/* (1 + e)^2 - (1 + 2e) is 0 if the product is rounded, and e^2 if it is not. */
static tarry_array *square_minus_its_rounding(tarry_dtype dtype, long double e) {
    tarry_array *a = vector_of(dtype, NUMBERS(1 + e)), *b = vector_of(dtype, NUMBERS(1 + e));
    return tarry_subtract(tarry_multiply(a, b), vector_of(dtype, NUMBERS(1 + 2 * e)));
}

ScopedTest(fused, a_product_and_a_sum_are_not_contracted) {
    const tarry_array *results[] = {square_minus_its_rounding(TARRY_FLOAT32, 0x1p-12),
                                    square_minus_its_rounding(TARRY_FLOAT64, 0x1p-27)};
    check_ok(tarry_eval_many(2, results));
    check_array(results[0], TARRY_FLOAT32, TARRY_DIMS(1), VALUES(0));
    check_array(results[1], TARRY_FLOAT64, TARRY_DIMS(1), VALUES(0));
}

ScopedTest(fused, graphs_that_differ_only_in_their_wiring_differ_in_value) {
    tarry_array *a = vector_of(TARRY_INT32, NUMBERS(2));
    tarry_array *p = tarry_add(a, vector_of(TARRY_INT32, NUMBERS(3)));
    tarry_array *q = tarry_add(a, vector_of(TARRY_INT32, NUMBERS(7)));
    check_array(tarry_subtract(tarry_multiply(p, q), p), TARRY_INT32, TARRY_DIMS(1), VALUES(40));
    check_array(tarry_subtract(tarry_multiply(p, q), q), TARRY_INT32, TARRY_DIMS(1), VALUES(36));
    check_array(tarry_subtract(p, q), TARRY_INT32, TARRY_DIMS(1), VALUES(-4));
    check_array(tarry_subtract(q, p), TARRY_INT32, TARRY_DIMS(1), VALUES(4));
}

enum { LENGTH = 1001, DTYPE_COUNT = 6 };

/* Runs one chain of operations on each input. `stepwise` stores every intermediate. */
static void run_chains(const tarry_array *const *inputs, bool stepwise, const tarry_array **results) {
    static const tarry_op chain[] = {TARRY_OP_MULTIPLY, TARRY_OP_ADD, TARRY_OP_SIN, TARRY_OP_DIVIDE};
    for (size_t step = 0; step < sizeof chain / sizeof *chain; step++) {
        for (int i = 0; i < DTYPE_COUNT; i++) {
            const tarry_array *operands[] = {step ? results[i] : inputs[i], inputs[i]};
            results[i] = tarry_apply(chain[step], tarry_op_arity(chain[step]), operands);
        }
        if (stepwise)
            check_ok(tarry_eval_many(DTYPE_COUNT, results));
    }
    check_ok(tarry_eval_many(DTYPE_COUNT, results));
}

ScopedTest(fused, a_chain_gives_the_bits_of_its_separate_steps) {
    static const tarry_dtype dtypes[DTYPE_COUNT] = {TARRY_FLOAT8_E4M3FN, TARRY_FLOAT16, TARRY_BFLOAT16,
                                                    TARRY_FLOAT32,       TARRY_FLOAT64, TARRY_COMPLEX64};
    number values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = NUMBER_OF((i - 500) / 77.0L, i / 999.0L);
    const tarry_array *inputs[DTYPE_COUNT], *fused[DTYPE_COUNT], *stepped[DTYPE_COUNT];
    for (int i = 0; i < DTYPE_COUNT; i++)
        inputs[i] = vector_of(dtypes[i], LENGTH, values);
    run_chains(inputs, false, fused);
    run_chains(inputs, true, stepped);
    for (int i = 0; i < DTYPE_COUNT; i++) {
        static char expected[LENGTH * sizeof(double)];
        check_ok(tarry_to_host(stepped[i], dtypes[i], expected, sizeof expected));
        check_elements(fused[i], dtypes[i], TARRY_DIMS(LENGTH), expected);
    }
}

ScopedTest(fused, one_element_alone_has_the_bits_that_it_has_in_the_array) {
    number values[LENGTH];
    for (int i = 0; i < LENGTH; i++)
        values[i] = i / 77.0L;
    tarry_array *x = vector_of(TARRY_FLOAT32, LENGTH, values);
    float alone[LENGTH];
    for (int i = 0; i < LENGTH; i++) {
        tarry_array *element = tarry_slice_axis(x, 0, i, i + 1, 1);
        check_ok(tarry_get_scalar(tarry_tan(tarry_exp(element)), TARRY_FLOAT32, &alone[i]));
    }
    check_elements(tarry_tan(tarry_exp(x)), TARRY_FLOAT32, TARRY_DIMS(LENGTH), alone);
}
