/* Wrapped memory, and addresses given out. */
#include <stdlib.h>

#include "support/streams.h"

static tarry_array *wrap_ints(int32_t *memory, int64_t count) {
    return tarry_wrap(memory, tarry_current_device(), TARRY_INT32, 1, &count, NULL, false, NULL, NULL);
}

static void free_memory(void *memory) { check_ok(tarry_free(memory)); }

/* The array frees the memory. */
static tarry_array *adopt_ints(int32_t *memory, int rank, const int64_t *shape, const int64_t *strides,
                               bool read_only) {
    return tarry_wrap(memory, tarry_current_device(), TARRY_INT32, rank, shape, strides, read_only,
                      free_memory, memory);
}

static void run_deleters(void) { tarry_synchronize(); }
TestSuite(outside, .fini = run_deleters);

static const void *address_of(const tarry_array *x) {
    const void *data = NULL;
    int64_t strides[TARRY_MAX_RANK];
    check_ok(tarry_data(x, &data, strides));
    return data;
}

ScopedTest(outside, only_the_wrapping_handle_writes_through) {
    int32_t *memory = device_ints(INTS(3, 4));
    tarry_array *x = adopt_ints(memory, TARRY_DIMS(2), NULL, false);
    tarry_array *same = tarry_retain(x), *first = tarry_slice_axis(x, 0, 0, 1, 1), *tens = tarry_scale(x, 10);
    cr_assert_eq(tarry_sharing_of(x), TARRY_SHARING_WRITE_THROUGH);
    cr_assert_eq(tarry_sharing_of(same), TARRY_SHARING_NONE);
    check_ok(tarry_scale_inplace(tarry_retain(x), 5));
    check_ok(tarry_copy_into(tarry_slice_axis(x, 0, 1, 2, 1), tarry_int(9)));
    check_memory(memory, current_stream(), INTS(3, 4));

    check_ok(tarry_assign(x, TARRY_DIMS(0, 1, 1), tarry_int(7)));
    check_memory(memory, current_stream(), INTS(7, 4));
    tarry_array *between = tarry_retain(x);
    check_ok(tarry_scale_inplace(x, 2));
    check_ok(tarry_copy_into(x, tarry_flip(x, TARRY_DIMS(0))));
    check_memory(memory, current_stream(), INTS(8, 14));
    cr_assert_eq(address_of(x), memory);
    check_array(same, TARRY_INT32, TARRY_DIMS(2), VALUES(3, 4));
    check_array(first, TARRY_INT32, TARRY_DIMS(1), VALUES(3));
    check_array(tens, TARRY_INT32, TARRY_DIMS(2), VALUES(30, 40));
    check_array(between, TARRY_INT32, TARRY_DIMS(2), VALUES(7, 4));
}

ScopedTest(outside, a_write_that_nothing_else_reads_takes_one_launch_and_no_memory) {
    int32_t *memory = device_ints(INTS(1, 2, 3, 4));
    tarry_array *x = adopt_ints(memory, TARRY_DIMS(4), NULL, false);
    tarry_reset_peak();
    check_launches(1, check_ok(tarry_scale_inplace(x, 2)));
    check_launches(1, check_ok(tarry_assign(x, TARRY_DIMS(3, 4, 1), tarry_slice_axis(x, 0, 2, 3, 1))));
    cr_assert_eq(tarry_stats(TARRY_STAT_PEAK_BYTES), 0);
    check_memory(memory, current_stream(), INTS(2, 4, 6, 6));
}

ScopedTest(outside, many_views_are_saved_by_one_copy) {
    tarry_array *x = adopt_ints(device_ints(INTS(0, 1, 2, 3, 4, 5)), TARRY_DIMS(6), NULL, false), *views[5];
    for (int i = 0; i < 5; i++)
        views[i] = tarry_slice_axis(x, 0, i + 1, i + 2, 1);
    check_launches(2, check_ok(tarry_copy_into(x, tarry_int(0))));
    for (int i = 0; i < 5; i++)
        check_array(views[i], TARRY_INT32, TARRY_DIMS(1), VALUES(i + 1));
}

ScopedTest(outside, overlap_is_judged_by_address) {
    int32_t *memory = device_ints(INTS(1, 2, 3, 4, 5));
    tarry_array *low = wrap_ints(memory, 2), *high = wrap_ints(memory + 3, 2);
    tarry_array *old_low = tarry_retain(low), *old_high = tarry_retain(high);
    tarry_array *front = wrap_ints(memory, 4), *back = wrap_ints(memory + 1, 4);
    check_ok(tarry_copy_into(back, front));
    check_memory(memory, current_stream(), INTS(1, 1, 2, 3, 4));
    check_array(old_low, TARRY_INT32, TARRY_DIMS(2), VALUES(1, 2));
    check_array(old_high, TARRY_INT32, TARRY_DIMS(2), VALUES(4, 5));
    check_array(high, TARRY_INT32, TARRY_DIMS(2), VALUES(3, 4));
    tarry_array *all[] = {low, high, front, back};
    for (int i = 0; i < 4; i++)
        tarry_release(all[i]);
    free_memory(memory);
}

ScopedTest(outside, an_array_can_be_read_into_the_memory_that_it_wraps) {
    int32_t host[] = {1, 2, 3};
    tarry_array *x = tarry_wrap(host, cpu(), TARRY_INT32, TARRY_DIMS(3), NULL, false, NULL, NULL);
    tarry_array *flipped = tarry_flip(x, TARRY_DIMS(0));
    check_ok(tarry_to_host(flipped, TARRY_INT32, host, sizeof host));
    cr_assert_arr_eq(host, ((int32_t[]){3, 2, 1}), sizeof host);
    tarry_release(x);
}

static void check_unwritable(const int64_t *strides, bool read_only, const char *words) {
    const int32_t values[16] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};
    int32_t *memory = device_ints(16, values);
    tarry_array *x = adopt_ints(memory, TARRY_DIMS(4, 4), strides, read_only);
    void *data;
    int64_t given[2];
    check_fails(tarry_scale_inplace(x, 2), TARRY_ERROR_ARGUMENT, words);
    check_fails(tarry_copy_into(x, tarry_int(0)), TARRY_ERROR_ARGUMENT, words);
    check_fails(tarry_data_mutable(x, &data, given), TARRY_ERROR_ARGUMENT, words);
    check_ok(tarry_copy_into(tarry_retain(x), tarry_int(0)));
    check_memory(memory, current_stream(), 16, values);
}

ScopedTest(outside, read_only_and_overlapping_memory_cannot_be_written) {
    check_unwritable(NULL, true, "read-only");
    check_unwritable((int64_t[]){0, 1}, false, "may overlap");
    check_unwritable((int64_t[]){1, 1}, false, "may overlap");
}

ScopedTest(outside, detached_and_evaluated_values_do_not_see_outside_writes) {
    int32_t *memory = device_ints(INTS(1, 2));
    tarry_array *x = adopt_ints(memory, TARRY_DIMS(2), NULL, true), *evaluated = tarry_retain(x);
    check_ok(tarry_eval(evaluated));
    check_ok(tarry_memcpy(memory, TARRY_INT32, (int32_t[]){5, 6}, TARRY_INT32, 2, current_stream()));
    tarry_array *doubled = tarry_scale(x, 2);
    check_ok(tarry_detach(x));
    check_ok(tarry_memset(memory, 0, 8, current_stream()));
    check_array(evaluated, TARRY_INT32, TARRY_DIMS(2), VALUES(1, 2));
    check_array(doubled, TARRY_INT32, TARRY_DIMS(2), VALUES(10, 12));
    check_array(x, TARRY_INT32, TARRY_DIMS(2), VALUES(0, 0));
}

ScopedTest(outside, memory_with_no_deleter_may_be_freed_after_the_release) {
    int32_t *memory = device_ints(INTS(1, 2));
    tarry_stream *stream = enter_new_stream();
    tarry_array *x = wrap_ints(memory, 2), *y = tarry_scale(x, 2);
    delay(stream);
    tarry_release(x);
    check_ok(tarry_memset(memory, 0, 8, tarry_default_stream(tarry_current_device())));
    free_memory(memory);
    check_array(y, TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
    tarry_stream_release(stream);
}

ScopedTest(outside, a_value_that_a_release_could_not_save_fails) {
    int32_t *memory = device_ints(INTS(1, 2)), value;
    tarry_array *x = wrap_ints(memory, 2), *y = tarry_scale(x, 2);
    check_ok(tarry_set_memory_limit(tarry_current_device(), 0));
    tarry_release(x);
    free_memory(memory);
    check_ok(tarry_set_memory_limit(tarry_current_device(), INT64_MAX));
    check_fails(tarry_get_scalar(y, TARRY_INT32, &value), TARRY_ERROR_MEMORY, "no memory for a copy");
}

static int deletions;
static tarry_array *made_by_deleter;

static void spoil_memory(void *memory) {
    deletions++;
    check_ok(tarry_memset(memory, 0x7f, 8, tarry_default_stream(tarry_current_device())));
    made_by_deleter = tarry_int(5);
    cr_assert_null(tarry_device_get("nowhere"));
}

ScopedTest(outside, a_deleter_runs_once_after_the_last_use_outside_any_scope) {
    int32_t *memory = device_ints(INTS(1, 1));
    tarry_stream *stream = enter_new_stream();
    tarry_scope scope = tarry_scope_open();
    tarry_array *x = tarry_wrap(memory, tarry_current_device(), TARRY_INT32, TARRY_DIMS(2), NULL, false,
                                spoil_memory, memory);
    tarry_array *y = tarry_keep(tarry_scale(x, 2));
    tarry_release(x);
    check_ok(tarry_synchronize());
    cr_assert_eq(deletions, 0);
    delay(stream);
    check_ok(tarry_eval(y));
    check_array(y, TARRY_INT32, TARRY_DIMS(2), VALUES(2, 2));
    check_ok(tarry_synchronize());
    cr_assert_eq(deletions, 1);
    cr_assert_str_eq(tarry_last_error(), "");
    check_ok(tarry_scope_close(scope));
    check_array(made_by_deleter, TARRY_INT64, 0, NULL, VALUES(5));
    tarry_release(made_by_deleter);
    tarry_release(y);
    tarry_stream_release(stream);
    free_memory(memory);
}

ScopedTest(outside, a_failed_wrap_names_the_fault_and_runs_no_deleter) {
    int32_t *memory = device_ints(INTS(1, 2));
    tarry_device *own = tarry_current_device();
    int calls = 0;
#define WRAP(data, extent, stride) \
    tarry_wrap(data, own, TARRY_INT32, TARRY_DIMS(extent), (int64_t[]){stride}, false, count_call, &calls)
    check_fails(WRAP(NULL, 1, 1), TARRY_ERROR_ARGUMENT, "data is NULL");
    check_fails(WRAP((char *)memory + 1, 1, 1), TARRY_ERROR_ARGUMENT, "not aligned");
    check_fails(WRAP(memory, 2, INT64_MIN), TARRY_ERROR_SHAPE, "address space");
    check_fails(WRAP(memory, -1, 1), TARRY_ERROR_SHAPE, "-1");
    tarry_array *empty = WRAP(NULL, 0, 1);
    check_ok(tarry_synchronize());
    cr_assert_eq(calls, 0);
    check_ok(tarry_scale_inplace(empty, 2));
    cr_assert_null(address_of(empty));
    tarry_release(empty);
    cr_assert_eq(calls, 1);
    free_memory(memory);
}

ScopedTest(outside, any_nonzero_bool_byte_is_true) {
    void *memory = device_ints(INTS((int32_t)0xff020100));
    tarry_array *x = tarry_wrap(memory, tarry_current_device(), TARRY_BOOL, TARRY_DIMS(4), NULL, true,
                                free_memory, memory);
    check_array(tarry_cast(x, TARRY_FLOAT32), TARRY_FLOAT32, TARRY_DIMS(4), VALUES(0, 1, 1, 1));
    check_array(tarry_bitcast(tarry_copy(x), TARRY_UINT8), TARRY_UINT8, TARRY_DIMS(4), VALUES(0, 1, 1, 1));
    uint8_t bytes[4];
    check_ok(tarry_to_host(x, TARRY_BOOL, bytes, sizeof bytes));
    cr_assert_arr_eq(bytes, ((uint8_t[]){0, 1, 1, 1}), sizeof bytes);
}

ScopedTest(outside, an_address_for_reading_copies_nothing_and_survives_writes_to_others) {
    tarry_array *x = tarry_from_host((int32_t[]){1, 2, 3, 4}, TARRY_INT32, TARRY_DIMS(4));
    tarry_array *view = tarry_slice_axis(x, 0, 3, 0, -2);
    const void *data = NULL;
    int64_t stride = 0;
    check_launches(0, check_ok(tarry_data(view, &data, &stride)));
    cr_assert_eq(data, (const int32_t *)address_of(x) + 3);
    cr_assert_eq(stride, -2);
    check_ok(tarry_assign(x, TARRY_DIMS(3, 4, 1), tarry_int(9)));
    cr_assert_eq(address_of(view), data);
    check_memory(data, current_stream(), INTS(4));
    check_array(x, TARRY_INT32, TARRY_DIMS(4), VALUES(1, 2, 3, 9));
    check_fails(tarry_data(tarry_int(1), &data, &stride), TARRY_ERROR_ARGUMENT, "weak scalar");
}

ScopedTest(outside, an_address_for_writing_is_the_handles_alone_and_stays) {
    tarry_array *x =
        tarry_broadcast_to(tarry_from_host((int32_t[]){3}, TARRY_INT32, TARRY_DIMS(1)), TARRY_DIMS(2));
    tarry_array *before = tarry_retain(x);
    void *data = NULL;
    int64_t stride = 0;
    check_ok(tarry_data_mutable(x, &data, &stride));
    cr_assert_eq(stride, 1);
    check_ok(tarry_memcpy(data, TARRY_INT32, (int32_t[]){5, 6}, TARRY_INT32, 2, current_stream()));
    tarry_array *after = tarry_retain(x);
    check_ok(tarry_copy_into(x, tarry_add(x, before)));
    check_memory(data, current_stream(), INTS(8, 9));
    tarry_release(x);
    check_array(before, TARRY_INT32, TARRY_DIMS(2), VALUES(3, 3));
    check_array(after, TARRY_INT32, TARRY_DIMS(2), VALUES(5, 6));
}

static int live_buffers, most_live_buffers;

static void free_buffer(void *memory) {
    live_buffers--;
    free(memory);
}

ScopedTest(outside, pending_values_do_not_pile_up_adopted_memory) {
    enum { BYTES = 64 << 20, STEPS = 20 };
    check_ok(tarry_set_device(cpu()));
    tarry_array *sum = tarry_zeros(TARRY_DIMS(2), TARRY_UINT8);
    for (int step = 0; step < STEPS; step++) {
        char *memory = malloc(BYTES);
        memory[0] = memory[BYTES - 1] = 1;
        most_live_buffers += ++live_buffers > most_live_buffers;
        tarry_array *x = tarry_wrap(memory, cpu(), TARRY_UINT8, TARRY_DIMS(2), (int64_t[]){BYTES - 1}, true,
                                    free_buffer, memory);
        tarry_array *next = tarry_add(sum, x);
        tarry_release(x);
        tarry_release(sum);
        sum = next;
    }
    cr_assert_leq(most_live_buffers, 8);
    check_array(sum, TARRY_UINT8, TARRY_DIMS(2), VALUES(STEPS, STEPS));
}
