/* Raw allocation, what a device says of itself, limits and the out-of-memory hook. */
#include "support/streams.h"

static int64_t query(tarry_device_property which) {
    return tarry_device_query(tarry_current_device(), which);
}

ScopedTest(memory, every_kind_is_found_where_it_was_allocated) {
    tarry_device *own = tarry_current_device();
    for (tarry_memory_kind kind = TARRY_MEMORY_HOST; kind <= TARRY_MEMORY_MANAGED; kind++) {
        char *memory = allocate_on(own, kind, 1000);
        cr_assert_eq(tarry_pointer_memory(memory + 999), device_is_gpu() ? kind : TARRY_MEMORY_HOST);
        cr_assert_eq(tarry_pointer_device(memory), kind >= TARRY_MEMORY_DEVICE ? own : cpu());
        check_ok(tarry_memset(memory, 1, 8, current_stream()));
        delay(current_stream());
        check_ok(tarry_memset_async(memory, 0, 3, current_stream()));
        check_memory(memory, current_stream(), INTS(0x01000000, 0x01010101));
        check_ok(tarry_memset_async(memory, 0, 8, current_stream()));
        check_ok(tarry_free(memory));
        cr_assert_null(allocate_on(own, kind, 0));
    }
    check_ok(tarry_free(NULL));
    cr_assert_eq(query(TARRY_DEVICE_BYTES_IN_USE), 0);
}

ScopedTest(memory, either_free_takes_either_allocation) {
    tarry_stream *stream = enter_new_stream();
    for (int i = 0; i < 4; i++) {
        void *memory = NULL;
        check_ok(i & 1 ? tarry_alloc_async(&memory, 4, stream)
                       : tarry_alloc(&memory, 4, TARRY_MEMORY_DEVICE, tarry_current_device()));
        check_ok(tarry_memset_async(memory, 0xff, 4, stream));
        check_memory(memory, stream, INTS(-1));
        check_ok(tarry_memset_async(memory, 0, 4, stream));
        check_ok(i & 2 ? tarry_free_async(memory, stream) : tarry_free(memory));
        check_fails(tarry_free(memory), TARRY_ERROR_ARGUMENT, "freed already");
    }
    tarry_stream_release(stream);
}

ScopedTest(memory, a_failed_allocation_writes_nothing) {
    void *memory = &memory;
    tarry_device *own = tarry_current_device();
    check_fails(tarry_alloc(&memory, 8, 4, own), TARRY_ERROR_ARGUMENT, "4 is not a kind");
    check_fails(tarry_alloc(&memory, 8, TARRY_MEMORY_HOST, NULL), TARRY_ERROR_ARGUMENT, "device is NULL");
    check_fails(tarry_alloc(&memory, SIZE_MAX, TARRY_MEMORY_DEVICE, own), TARRY_ERROR_MEMORY, "bytes");
    check_fails(tarry_alloc(&memory, 1ULL << 50, TARRY_MEMORY_DEVICE, own), TARRY_ERROR_MEMORY,
                "out of memory");
    cr_assert_eq(memory, &memory);
    cr_assert_eq(query(TARRY_DEVICE_PEAK_BYTES), 0);
}

ScopedTest(memory, a_device_describes_itself) {
    tarry_device *own = tarry_current_device();
    bool gpu = device_is_gpu();
    cr_assert_eq(query(TARRY_DEVICE_IS_GPU), gpu);
    bool amd = strncmp(tarry_device_name(own), "hip", 3) == 0;
    bool wide = strncmp(tarry_device_architecture(own), "gfx9", 4) == 0;
    cr_assert_eq(query(TARRY_DEVICE_WARP_WIDTH), wide ? 64 : gpu ? 32 : 1);
    int oldest = amd ? 5020 : 12000;
    cr_assert(gpu ? query(TARRY_DEVICE_DRIVER_VERSION) >= oldest &&
                        query(TARRY_DEVICE_COMPILER_VERSION) >= oldest
                  : query(TARRY_DEVICE_DRIVER_VERSION) == 0);
    cr_assert(query(TARRY_DEVICE_FREE_BYTES) > 0 &&
              query(TARRY_DEVICE_FREE_BYTES) <= query(TARRY_DEVICE_TOTAL_BYTES));
    cr_assert_eq(strncmp(tarry_device_architecture(own), amd ? "gfx" : gpu ? "sm_" : "cpu", 3), 0);
    cr_assert_gt(strlen(tarry_device_model(own)), 0);
    cr_assert(!gpu || tarry_gpu(0) == own);
    check_fails(tarry_gpu(tarry_gpu_count()), TARRY_ERROR_DEVICE,
                amd ? "there is no hip:" : "there is no cuda:");
    cr_assert_eq(query(99), -1);
    check_error(TARRY_ERROR_ARGUMENT, "99");
}

enum { BYTES = 8 << 20 };

static tarry_array *stored_ones(void) {
    tarry_array *x = tarry_ones(TARRY_DIMS(BYTES), TARRY_UINT8);
    return tarry_eval(x) ? NULL : x;
}

ScopedTest(memory, freed_bytes_are_cached_until_a_trim) {
    tarry_array *x = stored_ones();
    cr_assert_eq(query(TARRY_DEVICE_BYTES_IN_USE), BYTES);
    tarry_release(x);
    check_ok(tarry_synchronize());
    cr_assert_eq(query(TARRY_DEVICE_BYTES_IN_USE), 0);
    cr_assert_eq(query(TARRY_DEVICE_PEAK_BYTES), BYTES);
    cr_assert_geq(query(TARRY_DEVICE_BYTES_CACHED), BYTES);
    check_ok(tarry_trim(tarry_current_device()));
    tarry_reset_peak();
    cr_assert_eq(query(TARRY_DEVICE_BYTES_CACHED), 0);
    cr_assert_eq(query(TARRY_DEVICE_PEAK_BYTES), 0);
}

typedef struct collector {
    tarry_array *garbage[4], *written;
    int count, calls;
} collector;

static void collect_one(tarry_device *device, int64_t bytes, void *context) {
    collector *c = context;
    c->calls++;
    cr_assert(device == tarry_current_device() && bytes >= BYTES);
    if (c->count)
        tarry_release(c->garbage[--c->count]);
    tarry_array *nine = tarry_int(9);
    if (c->written)
        check_ok(tarry_assign(c->written, TARRY_DIMS(0, 1, 1), nine));
    tarry_release(nine);
}

ScopedTest(memory, the_hook_runs_for_as_long_as_it_frees_something) {
    collector c = {.garbage = {stored_ones(), stored_ones(), stored_ones()}, .count = 3};
    check_ok(tarry_set_memory_limit(tarry_current_device(), 3L * BYTES));
    check_fails(stored_ones(), TARRY_ERROR_MEMORY, "a limit of 25165824");
    tarry_clear_error();
    tarry_set_memory_hook(collect_one, &c);
    void *raw = allocate_on(tarry_current_device(), TARRY_MEMORY_DEVICE, 2L * BYTES);
    cr_assert_eq(c.calls, 2);
    check_ok(stored_ones());
    cr_assert_eq(c.calls, 3);
    cr_assert_str_eq(tarry_last_error(), "");
    check_fails(stored_ones(), TARRY_ERROR_MEMORY, "tarry_eval: out of memory");
    cr_assert_eq(c.calls, 4);
    check_ok(tarry_free(raw));
}

ScopedTest(memory, the_hook_may_write_to_what_the_interrupted_work_reads) {
    collector c = {.garbage = {stored_ones(), stored_ones()}, .count = 2};
    tarry_array *one = tarry_from_host((uint8_t[]){1, 1}, TARRY_UINT8, TARRY_DIMS(2));
    tarry_array *many = tarry_copy(tarry_broadcast_to(one, TARRY_DIMS(BYTES / 2, 2)));
    c.written = one;
    check_ok(tarry_set_memory_limit(tarry_current_device(), 2L * BYTES + 64));
    tarry_set_memory_hook(collect_one, &c);
    check_ok(tarry_eval(many));
    cr_assert_eq(c.calls, 1);
    check_array(tarry_slice_axis(many, 0, 0, 1, 1), TARRY_UINT8, TARRY_DIMS(1, 2), VALUES(1, 1));
    check_array(one, TARRY_UINT8, TARRY_DIMS(2), VALUES(9, 1));
}

ScopedTest(memory, events_order_and_time_work) {
    tarry_device *own = tarry_current_device();
    tarry_stream *first = tarry_stream_create(own), *second = tarry_stream_create(own);
    tarry_event *start = tarry_event_create(own), *end = tarry_event_create(own);
    int32_t *memory = device_ints(INTS(1, 1));
    double seconds = -1;
    cr_assert_eq(tarry_event_query(end), 1);
    check_ok(tarry_event_record(start, first));
    check_fails(tarry_event_elapsed(start, end, &seconds), TARRY_ERROR_ARGUMENT, "end was never recorded");
    delay(first);
    check_ok(tarry_memset_async(memory, 0, 4, first));
    check_ok(tarry_event_record(end, first));
    check_ok(tarry_stream_wait_event(second, end));
    check_memory(memory, second, INTS(0, 1));
    cr_assert_eq(tarry_event_query(end), 1);
    check_ok(tarry_event_elapsed(start, end, &seconds));
    cr_assert_gt(seconds, 0);

    delay(first);
    check_ok(tarry_memset_async(memory, 0xff, 8, first));
    check_ok(tarry_stream_wait_stream(second, first));
    check_memory(memory, second, INTS(-1, -1));
    tarry_event_release(start);
    tarry_event_release(end);
    tarry_stream_release(first);
    tarry_stream_release(second);
    check_ok(tarry_free(memory));
}
