/* The order that Tarry keeps between streams and devices, and what it does not wait for. */
#include <pthread.h>
#include <stdlib.h>

#include "support/streams.h"

static tarry_array *two_ints(void) { return tarry_from_host((int32_t[]){1, 2}, TARRY_INT32, TARRY_DIMS(2)); }

/* x times 2, queued behind a delay on the current stream. */
static tarry_array *doubled_late(const tarry_array *x) {
    tarry_array *y = tarry_scale(x, 2);
    delay(current_stream());
    check_ok(tarry_eval(y));
    return y;
}

/* Loading a kernel waits for the device, so a test that looks for waits loads its own first. */
static void load_kernel(void) {
    check_array(tarry_scale(two_ints(), 2), TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
}

/* Whether work queued on the stream is still to run. A real GPU may be done at any time, so only the stand-in
 * can show that nothing has waited. */
static void check_not_waited_for(tarry_stream *stream) {
    tarry_device *device = tarry_stream_device(stream);
    tarry_event *event = tarry_event_create(device);
    check_ok(tarry_event_record(event, stream));
    if (strstr(tarry_device_model(device), "Stand-in"))
        cr_assert_eq(tarry_event_query(event), 0);
    tarry_event_release(event);
}

ScopedTest(streams, a_reader_waits_for_the_writer_and_no_other_stream) {
    load_kernel();
    tarry_stream *idle = enter_new_stream(), *writer = enter_new_stream();
    delay(idle);
    tarry_array *x = two_ints(), *y = doubled_late(x), *z = doubled_late(x);
    tarry_stream *reader = enter_new_stream();
    int32_t first = 0;
    check_ok(tarry_get_scalar(z, TARRY_INT32, &first));
    cr_assert_eq(first, 2);
    check_array(tarry_scale(y, 3), TARRY_INT32, TARRY_DIMS(2), VALUES(6, 12));
    check_not_waited_for(idle);
    tarry_stream_release(idle);
    tarry_stream_release(writer);
    tarry_stream_release(reader);
}

ScopedTest(streams, a_pipeline_waits_for_the_step_that_it_needs_and_not_the_next) {
    load_kernel();
    tarry_stream *reader = enter_new_stream(), *writer = enter_new_stream();
    tarry_array *x = two_ints();
    for (int round = 0; round < 3; round++) {
        check_ok(tarry_set_stream(writer));
        tarry_array *needed = doubled_late(x);
        doubled_late(x);
        check_ok(tarry_set_stream(reader));
        check_array(needed, TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
    }
    check_not_waited_for(writer);
    tarry_stream_release(writer);
    tarry_stream_release(reader);
}

ScopedTest(streams, an_export_and_an_import_wait_for_no_other_stream) {
    load_kernel();
    tarry_stream *idle = enter_new_stream(), *consumer = enter_new_stream(), *producer = enter_new_stream();
    tarry_array *x = two_ints();
    delay(idle);
    struct DLManagedTensorVersioned *tensor = tarry_to_dlpack(doubled_late(x), true, consumer);
    check_not_waited_for(producer);
    tarry_array *imported = tarry_from_dlpack(tensor, consumer);
    check_not_waited_for(consumer);
    tarry_stream *reader = enter_new_stream();
    check_array(imported, TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
    check_not_waited_for(idle);
    tarry_release(imported);
    tarry_stream_release(idle);
    tarry_stream_release(consumer);
    tarry_stream_release(producer);
    tarry_stream_release(reader);
    check_ok(tarry_synchronize());
}

static void check_readers_are_safe(int count, bool by_release) {
    tarry_array *x = two_ints(), *results[8];
    tarry_stream *readers[8];
    for (int i = 0; i < count; i++) {
        readers[i] = enter_new_stream();
        results[i] = doubled_late(x);
    }
    tarry_stream *writer = enter_new_stream();
    if (by_release)
        tarry_release(x);
    else
        check_ok(tarry_copy_into(x, tarry_int(0)));
    /* The last reader first, so that a free on its stream would come before the others. */
    check_ok(tarry_stream_synchronize(writer));
    for (int i = count - 1; i >= 0; i--) {
        check_ok(tarry_stream_synchronize(readers[i]));
        check_array(results[i], TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
        tarry_stream_release(readers[i]);
    }
    tarry_stream_release(writer);
}

ScopedTest(streams, a_write_or_release_waits_for_any_number_of_readers) {
    for (int count = 1; count <= 8; count *= 2) {
        check_readers_are_safe(count, false);
        check_readers_are_safe(count, true);
    }
}

ScopedTest(streams, a_wrapped_stream_is_not_touched_after_its_release) {
    tarry_device *own = tarry_current_device();
    tarry_stream *real = tarry_stream_create(own);
    void *native = NULL, *given = NULL;
    check_ok(tarry_stream_native(real, &native));
    tarry_stream *wrapped = tarry_stream_wrap(own, native);
    check_ok(tarry_stream_native(wrapped, &given));
    cr_assert(native && given == native);
    check_ok(tarry_set_stream(wrapped));
    tarry_array *y = doubled_late(two_ints());
    tarry_stream_release(tarry_stream_retain(wrapped));
    cr_assert_eq(current_stream(), wrapped);
    tarry_stream_release(wrapped);
    tarry_stream_release(real);
    cr_assert_eq(current_stream(), tarry_default_stream(own));
    check_array(y, TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
    cr_assert_eq(tarry_stream_wrap(own, NULL), tarry_default_stream(own));
    cr_assert_eq(tarry_stream_wrap(own, (void *)1), tarry_default_stream(own));
}

static tarry_stream *thread_stream;

static void *double_on_own_stream(void *x) {
    check_ok(tarry_set_stream(thread_stream = tarry_stream_wrap(tarry_current_device(), (void *)2)));
    return doubled_late(x);
}

ScopedTest(streams, work_on_another_threads_own_stream_is_waited_for) {
    tarry_stream *reader = enter_new_stream();
    pthread_t thread;
    void *y = NULL;
    cr_assert_eq(pthread_create(&thread, NULL, double_on_own_stream, two_ints()), 0);
    pthread_join(thread, &y);
    check_array(y, TARRY_INT32, TARRY_DIMS(2), VALUES(2, 4));
    tarry_release(y);
    tarry_stream_release(thread_stream);
    tarry_stream_release(reader);
}

enum { THREADS = 6, STAGED = 600000 };

static void *round_trips(void *shared) {
    tarry_stream *stream = enter_new_stream();
    double *host = malloc(STAGED * sizeof *host);
    for (int round = 0; round < 4; round++) {
        tarry_scope scope = tarry_scope_open();
        check_array(tarry_scale(shared, round), TARRY_INT32, TARRY_DIMS(2), VALUES(2 * round, 4 * round));
        double own = (double)((uintptr_t)stream % 1000 + round);
        for (int i = 0; i < STAGED; i++)
            host[i] = own + i;
        tarry_array *x =
            tarry_from_host_strided(host, TARRY_FLOAT64, TARRY_DIMS(STAGED), NULL, TARRY_FLOAT32);
        memset(host, 0, STAGED * sizeof *host);
        check_ok(tarry_to_host(x, TARRY_FLOAT64, host, STAGED * sizeof *host));
        for (int i = 0; i < STAGED; i++)
            if (host[i] != own + i)
                cr_assert_fail("element %d is %g", i, host[i]);
        tarry_scope_close(scope);
    }
    free(host);
    tarry_stream_release(stream);
    return NULL;
}

ScopedTest(streams, threads_share_arrays_and_staging_buffers) {
    setenv("TARRY_THREADS", "20", 1);
    tarry_array *shared = tarry_scale(two_ints(), 2);
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, round_trips, shared), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

ScopedTest(streams, outside_work_on_a_lent_address_is_waited_for) {
    tarry_stream *other = enter_new_stream(), *lender = enter_new_stream();
    tarry_array *x = two_ints();
    void *data;
    int64_t stride;
    check_ok(tarry_data_mutable(x, &data, &stride));
    check_ok(tarry_set_stream(other));
    check_array(x, TARRY_INT32, TARRY_DIMS(2), VALUES(1, 2));
    delay(lender);
    check_ok(tarry_memset_async(data, 0, 4, lender));
    check_array(x, TARRY_INT32, TARRY_DIMS(2), VALUES(0, 2));
    tarry_stream_release(other);
    tarry_stream_release(lender);
}

ScopedTest(streams, an_upload_from_wrapped_pinned_memory_is_queued_and_guarded) {
    tarry_device *own = tarry_current_device();
    int32_t *pinned = allocate_on(own, TARRY_MEMORY_PINNED, 8);
    pinned[0] = pinned[1] = 3;
    tarry_array *host = tarry_wrap(pinned, cpu(), TARRY_INT32, TARRY_DIMS(2), NULL, false, NULL, NULL);
    tarry_stream *stream = enter_new_stream();
    delay(stream);
    tarry_array *first = tarry_to_device(host, own);
    check_not_waited_for(stream);
    check_ok(tarry_scale_inplace(host, 2));
    delay(stream);
    tarry_array *second = tarry_to_device(host, own);
    check_ok(tarry_detach(host));
    pinned[0] = 0;
    delay(stream);
    tarry_array *third = tarry_from_host(pinned, TARRY_INT32, TARRY_DIMS(2));
    pinned[1] = 0;
    check_array(first, TARRY_INT32, TARRY_DIMS(2), VALUES(3, 3));
    check_array(second, TARRY_INT32, TARRY_DIMS(2), VALUES(6, 6));
    check_array(third, TARRY_INT32, TARRY_DIMS(2), VALUES(0, 6));
    tarry_release(host);
    tarry_stream_release(stream);
    check_ok(tarry_free(pinned));
}

ScopedTest(streams, only_a_widening_upload_takes_a_kernel_and_a_pending_source_takes_no_second) {
    tarry_device *own = tarry_current_device();
    tarry_array *host = tarry_to_device(two_ints(), cpu()), *narrow, *wide, *fused;
    check_launches(0, narrow = tarry_to_device(tarry_cast(host, TARRY_INT8), own));
    check_launches(1, wide = tarry_to_device(tarry_cast(host, TARRY_FLOAT64), own));
    check_launches(1, fused = tarry_to_device(tarry_cast(tarry_scale(wide, 1.5), TARRY_FLOAT16), cpu()));
    check_array(narrow, TARRY_INT8, TARRY_DIMS(2), VALUES(1, 2));
    check_array(fused, TARRY_FLOAT16, TARRY_DIMS(2), VALUES(1.5, 3));
}

ScopedTest(streams, a_conversion_on_the_device_takes_bounded_scratch) {
    enum { COUNT = 17 << 20 };
    tarry_device *own = tarry_current_device();
    double *pinned = allocate_on(own, TARRY_MEMORY_PINNED, COUNT * sizeof *pinned);
    int32_t *memory = allocate_on(own, TARRY_MEMORY_DEVICE, COUNT * sizeof *memory);
    for (int i = 0; i < COUNT; i++)
        pinned[i] = i;
    check_ok(tarry_memcpy(memory, TARRY_INT32, pinned, TARRY_FLOAT64, COUNT, current_stream()));
    cr_assert_leq(tarry_device_query(own, TARRY_DEVICE_PEAK_BYTES), COUNT * sizeof *memory + (128 << 20));
    check_memory(memory + (16 << 20) - 1, current_stream(), INTS((16 << 20) - 1, 16 << 20));
    check_memory(memory + COUNT - 1, current_stream(), INTS(COUNT - 1));
    check_ok(tarry_free(pinned));
    check_ok(tarry_free(memory));
}

ScopedTest(streams, a_pointer_of_the_wrong_kind_size_or_device_is_refused) {
    tarry_device *own = tarry_current_device();
    int32_t *memory = device_ints(INTS(1, 2)), host[4096] = {0};
    void *pinned = allocate_on(own, TARRY_MEMORY_PINNED, 8);
    tarry_stream *s = current_stream();
    const tarry_status bad = TARRY_ERROR_ARGUMENT;
    check_fails(tarry_memcpy(memory, TARRY_INT32, host, TARRY_INT32, 4096, s), bad,
                "needs 16384 bytes at offset 0");
    check_fails(tarry_memset(memory + 1, 0, 4096, s), bad, "offset 4");
    check_fails(tarry_memcpy((char *)memory + 1, TARRY_INT32, host, TARRY_INT32, 1, s), bad, "not aligned");
    check_fails(tarry_memset(memory, 0, 4, tarry_default_stream(cpu())), bad, "the stream is on cpu");
    check_fails(tarry_wrap(host, own, TARRY_INT32, 0, NULL, NULL, false, NULL, NULL), bad,
                "host memory of cpu");
    check_fails(tarry_wrap(memory, cpu(), TARRY_INT32, 0, NULL, NULL, false, NULL, NULL), bad,
                naming_gpu("device memory of"));
    check_fails(tarry_from_host(memory, TARRY_INT32, 0, NULL), bad, "not the host");
    check_fails(tarry_to_host(two_ints(), TARRY_INT32, memory, 8), bad, "not the host");
    check_fails(tarry_free_async(pinned, s), bad, "pinned memory");
    check_memory(memory, s, INTS(1, 2));
    check_ok(tarry_free(memory));
    check_ok(tarry_free(pinned));
}

static void check_peer_copies(void) {
    if (tarry_gpu_count() < 2)
        cr_skip_test("there is one GPU");
    tarry_stream *near = enter_new_stream(), *far = tarry_stream_create(tarry_gpu(1));
    check_ok(tarry_set_stream(far));
    tarry_array *y = doubled_late(two_ints());
    tarry_array *moved = tarry_to_device(tarry_cast(tarry_flip(y, TARRY_DIMS(0)), TARRY_INT64), tarry_gpu(1));
    check_not_waited_for(near);
    check_ok(tarry_copy_into(y, tarry_int(0)));
    check_ok(tarry_stream_synchronize(near));
    check_array(moved, TARRY_INT64, TARRY_DIMS(2), VALUES(4, 2));
    check_ok(tarry_assign(y, TARRY_DIMS(1, 2, 1), tarry_slice_axis(moved, 0, 0, 1, 1)));
    check_array(y, TARRY_INT32, TARRY_DIMS(2), VALUES(0, 4));
    void *native = NULL;
    check_ok(tarry_stream_native(far, &native));
    check_fails(tarry_stream_wrap(tarry_gpu(0), native), TARRY_ERROR_ARGUMENT, naming_gpu("context of"));
    tarry_stream_release(near);
    tarry_stream_release(far);
}

ScopedTest(streams, a_copy_to_a_peer_is_queued_in_the_order_of_both) { check_peer_copies(); }

ScopedTest(streams, a_copy_to_a_peer_needs_no_peer_access) {
    setenv("TARRY_STANDIN_PEER_ACCESS", "0", 1);
    check_peer_copies();
}
