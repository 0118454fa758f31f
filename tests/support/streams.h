/* What the tests of streams and shared memory have in common. */
#pragma once

#include <string.h>

#include "support/check.h"
#include "support/ints.h"

static inline tarry_device *cpu(void) { return tarry_device_get("cpu"); }
static inline tarry_stream *current_stream(void) { return tarry_current_stream(tarry_current_device()); }

static inline void *allocate_on(tarry_device *device, tarry_memory_kind kind, size_t bytes) {
    void *memory = NULL;
    check_ok(tarry_alloc(&memory, bytes, kind, device));
    return memory;
}

/* Memory of the current device that holds these values; free it with tarry_free. */
static inline int32_t *device_ints(int count, const int32_t *values) {
    int32_t *memory = allocate_on(tarry_current_device(), TARRY_MEMORY_DEVICE, count * sizeof *values);
    check_ok(tarry_memcpy(memory, TARRY_INT32, values, TARRY_INT32, count, current_stream()));
    return memory;
}

/* Reads up to 16 values in the order of a stream. */
#define check_memory(...) check_memory_at(__LINE__, __VA_ARGS__)
static inline void check_memory_at(int line, const void *memory, tarry_stream *stream, int count,
                                   const int32_t *expected) {
    int32_t actual[16];
    check_ok(tarry_memcpy(actual, TARRY_INT32, memory, TARRY_INT32, count, stream));
    for (int i = 0; i < count; i++)
        cr_assert_eq(actual[i], expected[i], "line %d: element %d is %d, not %d", line, i, actual[i],
                     expected[i]);
}

/* Holds back a stream's later work. The stand-in runs nothing until it must; a real GPU is kept busy for some
 * tens of milliseconds. */
static inline void delay(tarry_stream *stream) {
    if (!device_is_gpu())
        return;
    size_t bytes = strstr(tarry_device_model(tarry_stream_device(stream)), "Stand-in") ? 256 : 1 << 29;
    void *scratch = NULL;
    check_ok(tarry_alloc_async(&scratch, bytes, stream));
    for (int i = 0; i < 200; i++)
        check_ok(tarry_memset_async(scratch, i, bytes, stream));
    check_ok(tarry_free_async(scratch, stream));
}

/* A new stream of the current device, which is made current. */
static inline tarry_stream *enter_new_stream(void) {
    tarry_stream *stream = tarry_stream_create(tarry_current_device());
    check_ok(tarry_set_stream(stream));
    return stream;
}

static inline void count_call(void *counter) { ++*(int *)counter; }
