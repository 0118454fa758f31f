/* Host functions of custom operations: their threads, their blocks and their failures. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/check.h"

enum { ELEMENTS = 1 << 21 };

typedef struct witness {
    pthread_t caller;
    int result;
    atomic_long calls, elements, foreign_calls;
} witness;

static int negate(void *context, int64_t count, void *results, const void *const *operands) {
    witness *w = context;
    w->calls++;
    w->elements += count;
    w->foreign_calls += !pthread_equal(pthread_self(), w->caller);
    for (int64_t i = 0; i < count; i++)
        ((int64_t *)results)[i] = -((const int64_t *)operands[0])[i];
    return w->result;
}

static tarry_array *negated_range(witness *w, bool threaded) {
    setenv("TARRY_THREADS", "4", 1);
    w->caller = pthread_self();
    tarry_custom *c =
        tarry_custom_create_with_host("negate", 1, (const char *[]){"x"}, (tarry_dtype[]){TARRY_INT64},
                                      TARRY_INT64, "return -x;", negate, threaded, NULL, w);
    const tarry_array *range = tarry_arange(tarry_int(0), tarry_int(ELEMENTS + 1), tarry_int(1), TARRY_INT64);
    tarry_array *result = tarry_custom_apply(c, 1, &range);
    tarry_custom_release(c);
    return result;
}

static void check_total(const tarry_array *x) {
    check_array(tarry_sum(x, TARRY_DIMS(0), false), TARRY_INT64, 0, NULL,
                VALUES(-0.5L * ELEMENTS * (ELEMENTS + 1)));
}

ScopedTest(custom_host, gets_each_element_once_in_whole_blocks) {
    witness w = {0};
    check_total(negated_range(&w, true));
    cr_assert_eq(w.elements, ELEMENTS + 1);
    cr_assert_leq(w.calls, ELEMENTS / 256 + 1);
}

ScopedTest(custom_host, stays_on_the_callers_thread_unless_threaded) {
    witness w = {0};
    tarry_array *x = negated_range(&w, false);
    check_ok(tarry_eval(x));
    check_total(x);
    cr_assert_eq(w.foreign_calls, 0);
}

ScopedTest(custom_host, a_failure_stops_the_evaluation_and_leaves_the_value_pending) {
    witness w = {.result = -1};
    tarry_array *x = negated_range(&w, false);
    check_fails(tarry_eval(x), TARRY_ERROR_CALLBACK, "the host function of negate returned -1");
    cr_assert_eq(w.calls, 1);
    w.result = 0;
    check_total(x);
}

ScopedTest(custom_host, a_failure_leaves_the_destination_of_a_write_or_a_read_as_it_was) {
    witness w = {.result = -1};
    const tarry_array *x = negated_range(&w, false), *source = tarry_slice(x, TARRY_DIMS(1, 4, 1));
    int64_t memory[] = {7, 8, 9};
    tarry_array *stored = tarry_from_host(memory, TARRY_INT64, TARRY_DIMS(3));
    tarry_array *wrapped =
        tarry_wrap(memory, tarry_device_of(x), TARRY_INT64, TARRY_DIMS(3), NULL, false, NULL, NULL);
    cr_assert_eq(tarry_copy_into(stored, source), TARRY_ERROR_CALLBACK);
    cr_assert_eq(tarry_assign(stored, TARRY_DIMS(1, 3, 1), tarry_slice(x, TARRY_DIMS(1, 3, 1))),
                 TARRY_ERROR_CALLBACK);
    cr_assert_eq(tarry_copy_into(wrapped, source), TARRY_ERROR_CALLBACK);
    cr_assert_eq(tarry_to_host(source, TARRY_INT64, memory, sizeof memory), TARRY_ERROR_CALLBACK);
    cr_assert_eq(tarry_to_host(source, TARRY_INT32, memory, 3 * sizeof(int32_t)), TARRY_ERROR_CALLBACK);
    cr_assert_eq(tarry_get_scalar(source, TARRY_INT64, memory), TARRY_ERROR_CALLBACK);
    check_array(stored, TARRY_INT64, TARRY_DIMS(3), VALUES(7, 8, 9));
    check_array(wrapped, TARRY_INT64, TARRY_DIMS(3), VALUES(7, 8, 9));
    w.result = 0;
    check_ok(tarry_copy_into(wrapped, source));
    cr_assert_arr_eq(memory, ((int64_t[]){-1, -2, -3}), sizeof memory);
    tarry_release(wrapped);
}

ScopedTest(custom_host, is_needed_on_the_cpu) {
    tarry_custom *c = tarry_custom_create("lonely", 1, (const char *[]){"x"}, (tarry_dtype[]){TARRY_INT64},
                                          TARRY_INT64, "return x;");
    check_fails(tarry_custom_apply(c, 1, (const tarry_array *[]){tarry_int(1)}), TARRY_ERROR_ARGUMENT,
                "lonely has no host function");
    tarry_custom_release(c);
}

Test(module_host, the_cpu_has_no_modules) {
    check_fails(tarry_module_compile(tarry_device_get("cpu"), "", 0, NULL), TARRY_ERROR_ARGUMENT,
                "needs a GPU");
}
