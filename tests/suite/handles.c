/* The lifetimes of handles, and how failures travel through them. */
#include <pthread.h>

#include "arrays.h"

ScopedTest(handles, queries_evaluate_nothing) {
    tarry_array *x = tarry_cast(counting(TARRY_DIMS(2, 3)), TARRY_FLOAT16);
    check_launches(0, {
        check_shape(x, TARRY_FLOAT16, TARRY_DIMS(2, 3));
        cr_assert_eq(tarry_size(x), 6);
        cr_assert_eq(tarry_device_of(x), tarry_current_device());
        check_ok(tarry_synchronize());
    });
}

ScopedTest(handles, memory_lasts_as_long_as_a_value_reads_it) {
    tarry_array *x = INTS(1, 2), *again = tarry_retain(x), *y = plus(x, 1);
    tarry_release(x);
    check_ints(again, TARRY_DIMS(2), VALUES(1, 2));
    tarry_release(again);
    cr_assert_eq(bytes_in_use(), 8);
    check_ints(y, TARRY_DIMS(2), VALUES(2, 3));
    cr_assert_eq(bytes_in_use(), 8, "a stored value lets go of its operands");
    tarry_release(y);
    tarry_release(NULL);
    cr_assert_eq(bytes_in_use(), 0);
}

ScopedTest(handles, a_scope_releases_what_was_neither_kept_nor_released) {
    tarry_array *outside = INTS(1);
    tarry_scope outer = tarry_scope_open();
    check_ok(INTS(1, 2));
    tarry_scope inner = tarry_scope_open();
    tarry_array *kept = tarry_keep(INTS(1, 2, 3, 4));
    check_ok(INTS(1, 2, 3));
    tarry_release(INTS(5));
    check_ok(tarry_scope_close(inner));
    cr_assert_eq(bytes_in_use(), 4 + 8 + 16);
    check_ok(tarry_scope_close(outer));
    cr_assert_eq(bytes_in_use(), 4 + 16);
    check_ints(outside, TARRY_DIMS(1), VALUES(1));
    check_ints(kept, TARRY_DIMS(4), VALUES(1, 2, 3, 4));
    tarry_release(kept);
}

ScopedTest(handles, closing_a_scope_closes_those_inside_it) {
    tarry_scope outer = tarry_scope_open(), inner = tarry_scope_open();
    check_ok(INTS(1));
    check_ok(tarry_scope_close(outer));
    cr_assert_eq(bytes_in_use(), 0);
    check_fails(tarry_scope_close(inner), TARRY_ERROR_ARGUMENT, "is not open");
    check_fails(tarry_scope_close(outer), TARRY_ERROR_ARGUMENT, "is not open");
    check_fails(tarry_scope_close(0), TARRY_ERROR_ARGUMENT, "the scope");
}

static void *on_new_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    void *result = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, body, argument) || pthread_join(thread, &result), 0);
    return result;
}

static void *release_and_replace(void *x) {
    tarry_release(x);
    return INTS(7, 8);
}

static void *fail_to_close(void *scope) { return tarry_scope_close(*(tarry_scope *)scope) ? scope : NULL; }

ScopedTest(handles, any_thread_releases_but_scopes_and_errors_belong_to_one) {
    tarry_scope scope = tarry_scope_open();
    tarry_array *theirs = on_new_thread(release_and_replace, INTS(1));
    cr_assert_eq(bytes_in_use(), 8);
    cr_assert_not_null(on_new_thread(fail_to_close, &scope));
    cr_assert_eq(tarry_last_status(), TARRY_OK);
    check_ok(tarry_scope_close(scope));
    check_ints(theirs, TARRY_DIMS(2), VALUES(7, 8));
    tarry_release(theirs);
}

enum { THREADS = 16, LENGTH = 1000 };

typedef struct task {
    pthread_t thread;
    const tarry_array *shared;
    int number;
    int32_t sums[LENGTH], written[LENGTH];
    bool failed;
} task;

static void *use_shared(void *argument) {
    task *t = argument;
    tarry_scope scope = tarry_scope_open();
    tarry_array *sum = plus(t->shared, t->number), *own = tarry_retain(t->shared);
    t->failed = tarry_to_host(sum, TARRY_INT32, t->sums, sizeof t->sums) || tarry_eval(t->shared) ||
                tarry_assign(own, TARRY_DIMS(t->number, t->number + 1, 1), tarry_int(-1)) ||
                tarry_to_host(own, TARRY_INT32, t->written, sizeof t->written);
    tarry_scope_close(scope);
    return NULL;
}

ScopedTest(handles, sixteen_new_threads_read_and_write_one_pending_value) {
    static task tasks[THREADS];
    for (int round = 0; round < 10; round++) {
        tarry_array *shared = tarry_square(counting(TARRY_DIMS(LENGTH)));
        for (int k = 0; k < THREADS; k++) {
            tasks[k] = (task){.shared = shared, .number = k};
            cr_assert_eq(pthread_create(&tasks[k].thread, NULL, use_shared, &tasks[k]), 0);
        }
        int wrong = 0;
        for (int k = 0; k < THREADS; k++) {
            wrong += pthread_join(tasks[k].thread, NULL) || tasks[k].failed;
            for (int i = 0; i < LENGTH; i++)
                wrong += tasks[k].sums[i] != i * i + k || tasks[k].written[i] != (i == k ? -1 : i * i);
        }
        cr_assert_eq(wrong, 0);
    }
}

ScopedTest(handles, a_pipeline_reports_its_first_cause) {
    tarry_array *bad = tarry_add(counting(TARRY_DIMS(3, 4)), counting(TARRY_DIMS(5)));
    tarry_array *end = tarry_cast(tarry_flip(tarry_multiply(INTS(1), bad), TARRY_DIMS(9)), 99);
    int32_t out = 42;
    cr_assert_eq(tarry_get_scalar(end, TARRY_INT32, &out), TARRY_ERROR_SHAPE);
    cr_assert_eq(out, 42);
    check_ints(INTS(1), TARRY_DIMS(1), VALUES(1));
    cr_assert_str_eq(tarry_last_error(), "tarry_add: shapes (3, 4) and (5,) do not broadcast");
    tarry_clear_error();
    cr_assert_eq(tarry_last_status(), TARRY_OK);
    cr_assert_str_empty(tarry_last_error());
}

/* The call names itself if nothing has failed yet, and otherwise keeps the earlier failure. */
#define check_takes_no_null(function, failure, ...)                 \
    do {                                                            \
        tarry_clear_error();                                        \
        cr_assert(function(__VA_ARGS__) == (failure));              \
        check_error(TARRY_ERROR_ARGUMENT, #function ": ");          \
        tarry_from_host(NULL, TARRY_INT8, TARRY_DIMS(1));           \
        cr_assert(function(__VA_ARGS__) == (failure));              \
        check_error(TARRY_ERROR_ARGUMENT, "tarry_from_host: data"); \
    } while (0)

ScopedTest(handles, null_fails_every_call_that_makes_an_array) {
    tarry_array *x = INTS(1), *one = tarry_int(1);
    const tarry_array *pair[] = {x, NULL};
    check_takes_no_null(tarry_retain, NULL, NULL);
    check_takes_no_null(tarry_keep, NULL, NULL);
    check_takes_no_null(tarry_full, NULL, TARRY_DIMS(1), NULL, TARRY_INT8);
    check_takes_no_null(tarry_arange, NULL, one, one, NULL, TARRY_INT8);
    check_takes_no_null(tarry_linspace, NULL, one, NULL, 2, TARRY_INT8, true);
    check_takes_no_null(tarry_copy, NULL, NULL);
    check_takes_no_null(tarry_cast, NULL, NULL, TARRY_INT8);
    check_takes_no_null(tarry_bitcast, NULL, NULL, TARRY_INT8);
    check_takes_no_null(tarry_scale, NULL, NULL, 2);
    check_takes_no_null(tarry_clip, NULL, x, one, NULL);
    check_takes_no_null(tarry_slice, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_slice_axis, NULL, NULL, 0, 0, 1, 1);
    check_takes_no_null(tarry_permute_dims, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_reshape, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_broadcast_to, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_flip, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_squeeze, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_expand_dims, NULL, NULL, 0);
    check_takes_no_null(tarry_tile, NULL, NULL, 0, NULL);
    check_takes_no_null(tarry_roll, NULL, NULL, 0, 0);
    check_takes_no_null(tarry_concat, NULL, 2, pair, 0);
    check_takes_no_null(tarry_stack, NULL, 2, pair, 0);
    check_takes_no_null(tarry_pad, NULL, x, TARRY_DIMS(1, 1), NULL);
    check_takes_no_null(tarry_fit, NULL, x, TARRY_DIMS(1), NULL);
}

ScopedTest(handles, null_fails_every_query_read_and_write) {
    tarry_array *x = INTS(1);
    const tarry_array *pair[] = {x, NULL};
    int32_t out;
    check_takes_no_null(tarry_rank, -1, NULL);
    check_takes_no_null(tarry_size, -1, NULL);
    check_takes_no_null(tarry_dtype_of, -1, NULL);
    check_takes_no_null(tarry_shape, NULL, NULL);
    check_takes_no_null(tarry_device_of, NULL, NULL);
    check_takes_no_null(tarry_explain, NULL, NULL, TARRY_EXPLAIN_PLAN);
    check_takes_no_null(tarry_eval, TARRY_ERROR_ARGUMENT, NULL);
    check_takes_no_null(tarry_eval_many, TARRY_ERROR_ARGUMENT, 2, pair);
    check_takes_no_null(tarry_get_scalar, TARRY_ERROR_ARGUMENT, NULL, TARRY_INT32, &out);
    check_takes_no_null(tarry_get_element, TARRY_ERROR_ARGUMENT, NULL, 0, NULL, TARRY_INT32, &out);
    check_takes_no_null(tarry_to_host, TARRY_ERROR_ARGUMENT, NULL, TARRY_INT32, &out, sizeof out);
    check_takes_no_null(tarry_copy_into, TARRY_ERROR_ARGUMENT, x, NULL);
    check_takes_no_null(tarry_assign, TARRY_ERROR_ARGUMENT, NULL, 0, NULL, x);
    check_takes_no_null(tarry_scale_inplace, TARRY_ERROR_ARGUMENT, NULL, 2);
}
