/* Recorded functions. Small arrays take the direct way, and a function of few nodes is played. */
#include <dlfcn.h>

#include "arrays.h"

#define RESULTS(...)                                                                                      \
    sizeof((const tarry_array *[]){__VA_ARGS__}) / sizeof(const tarry_array *), (const tarry_array *[]) { \
        __VA_ARGS__                                                                                       \
    }

/* x, by way of enough nodes that a call runs at once. */
static tarry_array *padded_out(tarry_array *x) {
    for (int i = 0; i < 6; i++)
        x = plus(x, i % 2 ? -1 : 1);
    return x;
}

static tarry_array *call_one(tarry_function *f, tarry_array *x) {
    tarry_array *result;
    return tarry_function_call(f, 1, &x, 1, &result) ? NULL : result;
}

ScopedTest(functions, a_call_takes_arguments_of_any_layout) {
    for (int is_long = 0; is_long < 2; is_long++) {
        check_ok(tarry_function_begin());
        tarry_array *x = tarry_placeholder(tarry_zeros(TARRY_DIMS(3), TARRY_INT32));
        tarry_array *sum = tarry_add(x, tarry_flip(x, TARRY_DIMS(0)));
        tarry_function *f = tarry_function_end(RESULTS(is_long ? padded_out(sum) : sum));
        check_ints(call_one(f, INTS(1, 2, 4)), TARRY_DIMS(3), VALUES(5, 4, 5));
        check_ints(call_one(f, plus(INTS(1, 2, 4), 1)), TARRY_DIMS(3), VALUES(7, 6, 7));
        check_ints(call_one(f, tarry_slice(INTS(0, 1, 0, 3, 0, 7), TARRY_DIMS(1, 6, 2))), TARRY_DIMS(3),
                   VALUES(8, 6, 8));
        check_ints(call_one(f, tarry_ones(TARRY_DIMS(3), TARRY_INT32)), TARRY_DIMS(3), VALUES(2, 2, 2));
        tarry_function_release(f);
    }
}

ScopedTest(functions, a_small_call_launches_at_once_and_large_ones_share_a_kernel) {
    tarry_array *small = INTS(1, 2), *large = counting(TARRY_DIMS(1 << 21));
    for (int is_large = 0; is_large < 2; is_large++) {
        tarry_array *x = tarry_retain(is_large ? large : small);
        check_ok(tarry_function_begin());
        tarry_function *f = tarry_function_end(RESULTS(padded_out(plus(tarry_placeholder(x), 1))));
        check_launches(is_large ? 0 : 2, for (int i = 0; i < 2; i++) advance(&x, call_one(f, x)));
        check_launches(is_large, check_ok(tarry_eval(x)));
        cr_assert_eq(element(x, TARRY_DIMS(1)), is_large ? 3 : 4);
        tarry_release(x);
        tarry_function_release(f);
    }
}

/* Each round is a reduction that is split over blocks, and a kernel that must wait for it. */
static tarry_array *reflected(tarry_array *x, const tarry_array *amount, int rounds) {
    for (int i = 0; i < rounds; i++)
        x = tarry_add(tarry_subtract(tarry_max(x, TARRY_ALL_AXES, false), x), amount);
    return x;
}

/* -1 unless the device is the stand-in for CUDA. */
static int graph_launches(void) {
    const char *path = getenv("TARRY_CUDA_DRIVER");
    bool is_cuda = strncmp(tarry_device_name(tarry_current_device()), "cuda", 4) == 0;
    const int *count = path && is_cuda ? dlsym(dlopen(path, RTLD_NOW), "standin_graph_launches") : NULL;
    return count ? *count : -1;
}

ScopedTest(functions, many_calls_of_many_small_kernels_become_a_graph_with_the_same_values) {
    enum { SIZE = 1 << 16, CALLS = 24, ROUNDS = 9 };
    tarry_array *x = counting(TARRY_DIMS(SIZE)), *results[CALLS];
    check_ok(tarry_function_begin());
    tarry_array *start = tarry_placeholder(x), *amount = tarry_placeholder(tarry_zeros(0, NULL, TARRY_INT32));
    tarry_function *f =
        tarry_function_end(RESULTS(padded_out(padded_out(padded_out(reflected(start, amount, ROUNDS))))));
    tarry_stream *other = tarry_stream_create(tarry_current_device());
    int before = graph_launches();
    for (int i = 0; i < CALLS; i++) {
        check_ok(tarry_set_stream(i == CALLS - 3 ? other : tarry_default_stream(tarry_current_device())));
        check_ok(tarry_function_call(f, 2, (tarry_array *[]){i ? results[i - 1] : x, tarry_int(i)}, 1,
                                     &results[i]));
    }
    tarry_function_release(f);
    int graphs = tarry_current_gpu_mode() == TARRY_GPU_INTERPRET ? 0 : 7; /* a graph has compiled kernels */
    cr_assert(before < 0 || graph_launches() == before + graphs);
    for (int i = 0; i < CALLS; i++) {
        cr_assert_eq(element(results[i], TARRY_DIMS(7)), i + (i % 2 ? 7 : SIZE - 1 - 7));
        cr_assert_eq(element(results[i], TARRY_DIMS(SIZE - 1)), i + (i % 2 ? SIZE - 1 : 0));
    }
    tarry_stream_release(other);
}

/* A GPU also writes such a result to one of a few words on the host, where a read finds it. */
ScopedTest(functions, a_scalar_result_reads_true_after_many_others_and_after_a_write) {
    enum { CALLS = 150 };
    tarry_array *x = INTS(1, 2, 4), *totals[CALLS];
    check_ok(tarry_function_begin());
    tarry_function *f = tarry_function_end(
        RESULTS(tarry_max(padded_out(padded_out(tarry_placeholder(x))), TARRY_ALL_AXES, false)));
    for (int i = 0; i < CALLS; i++) {
        totals[i] = call_one(f, plus(x, i));
        if (i % 70 == 69 || i == CALLS - 1)
            check_ok(tarry_synchronize());
    }
    for (int i = 0; i < CALLS; i++)
        cr_assert_eq(element(totals[i], 0, NULL), 4 + i);
    tarry_array *reused = tarry_retain(totals[CALLS - 1]), *shared = totals[CALLS - 2];
    tarry_release(totals[CALLS - 1]);
    advance(&reused, plus(reused, 1000));
    check_ok(tarry_eval(reused));
    cr_assert_eq(element(reused, 0, NULL), 1003 + CALLS);
    check_ok(tarry_data_mutable(shared, &(void *){NULL}, NULL));
    check_ok(tarry_copy_into(shared, tarry_int(-1)));
    cr_assert_eq(element(shared, 0, NULL), -1);
    tarry_release(reused);
    tarry_function_release(f);
}

ScopedTest(functions, a_call_writes_its_arguments_and_earlier_values_stay) {
    tarry_array *counts = INTS(1, 2, 3), *before = plus(counts, 0);
    check_ok(tarry_function_begin());
    tarry_array *x = tarry_placeholder(counts),
                *amount = tarry_placeholder(tarry_zeros(0, NULL, TARRY_INT32));
    check_ok(tarry_assign(x, TARRY_DIMS(1, 3, 1), tarry_add(tarry_slice(x, TARRY_DIMS(0, 2, 1)), amount)));
    tarry_function *f = tarry_function_end(0, NULL);
    cr_assert(tarry_function_writes(f, 0) == 1 && tarry_function_writes(f, 1) == 0);
    check_ok(tarry_function_call(f, 2, (tarry_array *[]){counts, tarry_int(10)}, 0, NULL));
    check_ok(tarry_function_call(f, 2, (tarry_array *[]){counts, tarry_int(100)}, 0, NULL));
    check_ints(counts, TARRY_DIMS(3), VALUES(1, 101, 111));
    check_ints(before, TARRY_DIMS(3), VALUES(1, 2, 3));
    tarry_function_release(f);
}

ScopedTest(functions, an_earlier_array_is_read_afresh_until_it_is_released) {
    tarry_array *offsets = INTS(10, 20), *x = INTS(1, 2);
    check_ok(tarry_function_begin());
    tarry_array *sum = tarry_add(tarry_placeholder(x), offsets);
    check_fails(tarry_copy_into(offsets, sum), TARRY_ERROR_ARGUMENT, "from before the recording");
    tarry_function *f = tarry_function_end(RESULTS(sum));
    check_ints(call_one(f, x), TARRY_DIMS(2), VALUES(11, 22));
    check_ok(tarry_scale_inplace(offsets, 10));
    check_ints(call_one(f, x), TARRY_DIMS(2), VALUES(101, 202));
    tarry_release(offsets);
    check_ints(call_one(f, x), TARRY_DIMS(2), VALUES(101, 202));
    tarry_function_release(f);
}

ScopedTest(functions, released_shared_memory_is_not_read) {
    tarry_array *shared = INTS(10, 20), *x = INTS(1, 2);
    check_ok(tarry_data_mutable(shared, &(void *){NULL}, (int64_t[1]){0}));
    check_ok(tarry_function_begin());
    tarry_function *f = tarry_function_end(RESULTS(tarry_add(tarry_placeholder(x), shared)));
    check_ints(call_one(f, x), TARRY_DIMS(2), VALUES(11, 22));
    tarry_release(shared);
    check_fails(call_one(f, x), TARRY_ERROR_ARGUMENT, "has been released");
    tarry_function_release(f);
}

ScopedTest(functions, only_a_fresh_seed_is_drawn_again) {
    uint64_t seed;
    check_ok(tarry_function_begin());
    check_ok(tarry_fresh_seed(&seed));
    tarry_function *f = tarry_function_end(RESULTS(tarry_random_uniform(seed, 0, NULL, TARRY_FLOAT64),
                                                   tarry_random_uniform(7, 0, NULL, TARRY_FLOAT64),
                                                   tarry_random_uniform(seed + 1, 0, NULL, TARRY_FLOAT64)));
    tarry_array *first[3], *second[3];
    check_ok(tarry_function_call(f, 0, NULL, 3, first));
    check_ok(tarry_function_call(f, 0, NULL, 3, second));
    cr_assert_neq(element(first[2], 0, NULL), element(second[2], 0, NULL));
    cr_assert_neq(element(second[2], 0, NULL), element(second[0], 0, NULL));
    cr_assert_neq(element(first[0], 0, NULL), element(second[0], 0, NULL));
    cr_assert_eq(element(second[1], 0, NULL),
                 element(tarry_random_uniform(7, 0, NULL, TARRY_FLOAT64), 0, NULL));
    tarry_function_release(f);
}

ScopedTest(functions, a_placeholder_has_no_value) {
    tarry_array *like = INTS(1, 2);
    double value;
    check_fails(tarry_placeholder(like), TARRY_ERROR_ARGUMENT, "not recording");
    check_ok(tarry_function_begin());
    check_fails(tarry_function_begin(), TARRY_ERROR_ARGUMENT, "already");
    tarry_array *y = plus(tarry_placeholder(like), 1);
    check_launches(0, check_ok(tarry_eval(y)));
    check_fails(tarry_get_scalar(y, TARRY_FLOAT64, &value), TARRY_ERROR_ARGUMENT, "placeholder");
    check_fails(tarry_get_scalar(like, TARRY_FLOAT64, &value), TARRY_ERROR_ARGUMENT, "placeholder");
    tarry_function *f = tarry_function_end(RESULTS(y));
    check_fails(tarry_eval(y), TARRY_ERROR_ARGUMENT, "placeholder");
    check_fails(call_one(f, y), TARRY_ERROR_ARGUMENT, "placeholder");
    tarry_function_release(f);
}

ScopedTest(functions, a_call_that_does_not_fit_is_refused) {
    tarry_array *x = INTS(1, 2);
    check_ok(tarry_function_begin());
    tarry_array *a = tarry_placeholder(x), *b = tarry_placeholder(x);
    check_ok(tarry_copy_into(a, tarry_take(a, b, 0, TARRY_INDEX_CHECKED)));
    tarry_function *f = tarry_function_end(0, NULL);
#define CALL(...) tarry_function_call(f, 2, (tarry_array *[]){__VA_ARGS__}, 0, NULL)
    check_fails(CALL(x, INTS(1)), TARRY_ERROR_SHAPE, "argument 1 has shape (1,)");
    check_fails(CALL(x, tarry_cast(x, TARRY_INT8)), TARRY_ERROR_DTYPE, "argument 1 is int8");
    check_fails(CALL(x, x), TARRY_ERROR_ARGUMENT, "overlaps");
    check_fails(CALL(x, INTS(0, 2)), TARRY_ERROR_INDEX, "index 2 is out of range");
    check_fails(call_one(f, x), TARRY_ERROR_ARGUMENT, "2 arguments and 0 results");
    check_ok(CALL(x, INTS(1, 0)));
    check_ints(x, TARRY_DIMS(2), VALUES(2, 1));
    tarry_function_release(f);
}

ScopedTest(functions, a_failed_recording_ends_and_keeps_its_first_error) {
    check_ok(tarry_function_begin());
    tarry_array *x = tarry_placeholder(tarry_zeros(TARRY_DIMS(2), TARRY_INT32));
    check_fails(tarry_function_end(RESULTS(tarry_reshape(x, TARRY_DIMS(3)))), TARRY_ERROR_SHAPE, "reshape");
    check_fails(tarry_function_end(0, NULL), TARRY_ERROR_ARGUMENT, "not recording");
}
