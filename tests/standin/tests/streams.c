/* The stand-in holds work back, so a missing wait shows; and it guards device memory. */
#include "fixture.h"

static CUstream new_stream(unsigned flags) {
    CUstream stream;
    require(cuStreamCreate(&stream, flags));
    return stream;
}

static void set_to_zero(int *pinned, CUstream stream) {
    require(cuMemsetD8Async((CUdeviceptr)pinned, 0, sizeof *pinned, stream));
}

static CUevent record(CUstream stream) {
    CUevent event;
    require(cuEventCreate(&event, CU_EVENT_DISABLE_TIMING));
    require(cuEventRecord(event, stream));
    return event;
}

Test(streams, work_runs_only_when_its_event_is_waited_for) {
    open_device(0);
    CUstream producer = new_stream(CU_STREAM_NON_BLOCKING), consumer = new_stream(CU_STREAM_NON_BLOCKING);
    int *before = allocate_pinned(1), *after = allocate_pinned(1);
    set_to_zero(before, producer);
    CUevent event = record(producer);
    set_to_zero(after, producer);
    require(cuStreamSynchronize(consumer));
    require(cuStreamSynchronize(NULL));
    cr_assert_eq(cuEventQuery(event), CUDA_ERROR_NOT_READY);
    cr_assert_eq(*before, 1);

    require(cuStreamWaitEvent(consumer, event, 0));
    require(cuEventDestroy(event));
    require(cuStreamSynchronize(consumer));
    cr_assert_eq(*before, 0);
    cr_assert_eq(*after, 1);
    require(cuMemFreeHost(before));
    require(cuMemFreeHost(after));
}

Test(streams, polling_an_event_ends) {
    open_device(0);
    int *value = allocate_pinned(1);
    set_to_zero(value, NULL);
    CUevent event = record(NULL);
    for (int i = 0; i < 1000 && cuEventQuery(event) == CUDA_ERROR_NOT_READY; i++)
        continue;
    cr_assert_eq(*value, 0);
    require(cuEventDestroy(event));
    require(cuMemFreeHost(value));
}

Test(streams, blocking_streams_take_turns_with_the_legacy_stream) {
    open_device(0);
    CUstream first = new_stream(CU_STREAM_DEFAULT), last = new_stream(CU_STREAM_DEFAULT);
    int *values[] = {allocate_pinned(1), allocate_pinned(1), allocate_pinned(1)};
    set_to_zero(values[0], first);
    require(cuStreamSynchronize(last));
    cr_assert_eq(*values[0], 1);
    set_to_zero(values[1], NULL);
    set_to_zero(values[2], last);
    require(cuStreamSynchronize(last));
    cr_assert_eq(*values[0] + *values[1] + *values[2], 0);
    for (int i = 0; i < 3; i++)
        require(cuMemFreeHost(values[i]));
}

Test(streams, pageable_memory_is_read_at_once_and_pinned_memory_later) {
    open_device(0);
    CUdeviceptr memory = allocate_ints(2);
    int pageable = 1, *pinned = allocate_pinned(1);
    require(cuMemcpyAsync(memory, (CUdeviceptr)&pageable, sizeof(int), NULL));
    require(cuMemcpyAsync(memory + sizeof(int), (CUdeviceptr)pinned, sizeof(int), NULL));
    *(volatile int *)&pageable = *pinned = 2;
    cr_assert_eq(download_int(memory, 0), 1);
    cr_assert_eq(download_int(memory, 1), 2);

    require(cuMemcpyAsync((CUdeviceptr)pinned, memory, sizeof(int), NULL));
    cr_assert_eq(*pinned, 2);
    require(cuStreamSynchronize(NULL));
    cr_assert_eq(*pinned, 1);
    require(cuMemFreeHost(pinned));
    release(memory);
}

Test(memory, is_finite_and_comes_back_as_junk) {
    setenv("TARRY_STANDIN_MEMORY", "4096", 1);
    CUmemoryPool pool = open_device(0);
    CUdeviceptr all = allocate_ints(1024), more;
    cr_assert_eq(cuMemAllocFromPoolAsync(&more, 1, pool, NULL), CUDA_ERROR_OUT_OF_MEMORY);
    require(cuMemsetD8Async(all, 0, 4096, NULL));
    release(all);
    all = allocate_ints(1024);
    cr_assert_eq(download_int(all, 1023), (int)0xa5a5a5a5);
    release(all);
}

Test(memory, copies_and_fills_need_a_context_and_a_valid_range) {
    open_device(0);
    CUdeviceptr memory = allocate_ints(1);
    int host[2] = {0};
    cr_assert_eq(cuMemcpyAsync(memory, (CUdeviceptr)host, sizeof host, NULL), CUDA_ERROR_INVALID_VALUE);
    cr_assert_eq(cuMemsetD8Async(memory + 1, 0, sizeof(int), NULL), CUDA_ERROR_INVALID_VALUE);
    cr_assert_eq(cuMemsetD8Async((CUdeviceptr)host, 0, 1, NULL), CUDA_ERROR_INVALID_VALUE);
    release(memory);
    require(cuCtxPopCurrent(NULL));
    cr_assert_eq(cuMemsetD8Async(memory, 0, 1, NULL), CUDA_ERROR_INVALID_CONTEXT);
}

FaultTest(memory, use_on_a_stream_that_did_not_wait_is_a_fault, "before its allocation") {
    open_device(0);
    CUstream other = new_stream(CU_STREAM_NON_BLOCKING);
    require(cuMemsetD8Async(allocate_ints(1), 0, 1, other));
    require(cuStreamSynchronize(other));
}

FaultTest(memory, a_release_that_did_not_wait_is_a_fault, "after its release") {
    open_device(0);
    CUstream other = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr memory = allocate_ints(1);
    require(cuStreamSynchronize(NULL));
    require(cuMemsetD8Async(memory, 0, 1, other));
    release(memory);
    require(cuStreamSynchronize(NULL));
    require(cuStreamSynchronize(other));
}

FaultTest(memory, a_second_release_is_a_fault, "freed twice") {
    open_device(0);
    CUdeviceptr memory = allocate_ints(1);
    release(memory);
    release(memory);
}

FaultTest(memory, a_leak_is_a_fault, "12 bytes leaked on device 1") {
    open_device(1);
    allocate_ints(3);
    exit(0);
}

FaultTest(memory, a_read_by_the_host_is_a_fault, "") {
    open_device(0);
    CUdeviceptr memory = allocate_ints(1);
    require(cuStreamSynchronize(NULL));
    fprintf(stderr, "%d", *(int *)memory); // NOLINT(performance-no-int-to-ptr)
}

FaultTest(streams, use_after_destruction_is_a_fault, "was destroyed") {
    open_device(0);
    CUstream stream = new_stream(CU_STREAM_DEFAULT);
    require(cuStreamDestroy(stream));
    cuStreamSynchronize(stream);
}
