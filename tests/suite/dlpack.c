/* DLPack, read and written at the byte offsets that its specification gives on a 64-bit machine. */
#include <stdlib.h>

#include "support/streams.h"

enum { VERSIONED_DELETER = 16, FLAGS = 24, VERSIONED_TENSOR = 32, UNVERSIONED_DELETER = 56 };
enum {
    DATA = 0,
    DEVICE_TYPE = 8,
    RANK = 16,
    CODE = 20,
    BITS = 21,
    LANES = 22,
    SHAPE = 24,
    STRIDES = 32,
    OFFSET = 40
};

typedef void (*deleter)(void *self);
#define FIELD(type, base, offset) (*(type *)((char *)(base) + (offset)))
#define TENSOR_FIELD(type, versioned, offset) FIELD(type, versioned, VERSIONED_TENSOR + (offset))

static void delete_versioned(void *managed) { FIELD(deleter, managed, VERSIONED_DELETER)(managed); }

static void run_deleters(void) { tarry_synchronize(); }
TestSuite(dlpack, .fini = run_deleters);

static tarry_array *three_ints(void) {
    return tarry_from_host((int32_t[]){1, 2, 3}, TARRY_INT32, TARRY_DIMS(3));
}

/* kDLCPU, kDLROCM or kDLCUDA. */
static int32_t own_device_type(void) {
    return !device_is_gpu() ? 1 : strncmp(tarry_device_name(tarry_current_device()), "hip", 3) == 0 ? 10 : 2;
}

ScopedTest(dlpack, every_dtype_has_its_code_and_comes_back_with_no_copy) {
    static const uint8_t codes[] = {6, 0, 0, 0, 0, 1, 1, 1, 1, 2, 4, 2, 2, 5, 5, 10, 12};
    static const char zeros[6 * 16];
    for (tarry_dtype dtype = 0; dtype < tarry_dtype_count(); dtype++) {
        tarry_array *x =
            tarry_permute_dims(tarry_from_host(zeros, dtype, TARRY_DIMS(2, 3)), TARRY_DIMS(1, 0));
        void *managed = tarry_to_dlpack(x, true, current_stream());
        check_ok(managed);
        cr_assert_eq(FIELD(uint32_t, managed, 0), 1);
        cr_assert_eq(FIELD(uint64_t, managed, FLAGS), 1);
        cr_assert_eq(TENSOR_FIELD(int32_t, managed, DEVICE_TYPE), own_device_type());
        cr_assert_eq(TENSOR_FIELD(uint8_t, managed, CODE), codes[dtype]);
        cr_assert_eq(TENSOR_FIELD(uint8_t, managed, BITS), 8 * tarry_dtype_size(dtype));
        cr_assert_arr_eq(TENSOR_FIELD(int64_t *, managed, STRIDES), ((int64_t[]){1, 3}), 16);
        tarry_array *back = tarry_from_dlpack(managed, current_stream());
        check_shape(back, dtype, TARRY_DIMS(3, 2));
        cr_assert_eq(tarry_sharing_of(back), TARRY_SHARING_READ_ONLY);
        const void *first, *second;
        int64_t strides[2];
        check_ok(tarry_data(x, &first, strides));
        check_ok(tarry_data(back, &second, strides));
        cr_assert_eq(first, second);
        tarry_release(back);
    }
    cr_assert_eq(launch_count(), 0);
    check_ok(tarry_synchronize());
}

ScopedTest(dlpack, a_writable_export_shares_with_its_handle_alone_and_outlives_it) {
    tarry_array *x = three_ints(), *before = tarry_retain(x);
    void *managed = tarry_to_dlpack_unversioned(x, current_stream());
    check_ok(managed);
    void *data = FIELD(void *, managed, DATA);
    check_ok(tarry_memset(data, 0, 4, current_stream()));
    check_ok(tarry_scale_inplace(x, 2));
    tarry_release(x);
    check_memory(data, current_stream(), INTS(0, 4, 6));
    check_array(before, TARRY_INT32, TARRY_DIMS(3), VALUES(1, 2, 3));
    FIELD(deleter, managed, UNVERSIONED_DELETER)(managed);
}

ScopedTest(dlpack, a_read_only_export_keeps_its_value) {
    tarry_array *x = three_ints();
    void *managed = tarry_to_dlpack(x, true, current_stream());
    check_ok(tarry_assign(x, TARRY_DIMS(0, 1, 1), tarry_int(7)));
    check_memory(TENSOR_FIELD(void *, managed, DATA), current_stream(), INTS(1, 2, 3));
    delete_versioned(managed);
}

ScopedTest(dlpack, an_import_of_an_export_is_an_alias) {
    tarry_array *x = three_ints();
    tarry_array *alias =
        tarry_from_dlpack_unversioned(tarry_to_dlpack_unversioned(x, current_stream()), current_stream());
    tarry_array *before = tarry_retain(x);
    check_ok(tarry_scale_inplace(alias, 3));
    check_array(x, TARRY_INT32, TARRY_DIMS(3), VALUES(3, 6, 9));
    check_array(before, TARRY_INT32, TARRY_DIMS(3), VALUES(1, 2, 3));
    tarry_release(alias);
    check_ok(tarry_synchronize());
}

ScopedTest(dlpack, exports_have_no_negative_or_broadcast_strides) {
    for (int read_only = 0; read_only < 2; read_only++) {
        void *flipped = tarry_to_dlpack(tarry_flip(three_ints(), TARRY_DIMS(0)), read_only, current_stream());
        void *rows =
            tarry_to_dlpack(tarry_broadcast_to(three_ints(), TARRY_DIMS(2, 3)), read_only, current_stream());
        check_memory(TENSOR_FIELD(void *, flipped, DATA), current_stream(), INTS(3, 2, 1));
        check_memory(TENSOR_FIELD(void *, rows, DATA), current_stream(), INTS(1, 2, 3, 1, 2, 3));
        cr_assert_eq(FIELD(uint64_t, rows, FLAGS), read_only ? 3 : 0);
        delete_versioned(flipped);
        delete_versioned(rows);
    }
}

ScopedTest(dlpack, empty_arrays_have_null_data) {
    void *managed = tarry_to_dlpack(tarry_zeros(TARRY_DIMS(3, 0, 5), TARRY_FLOAT16), false, current_stream());
    check_ok(managed);
    cr_assert_null(TENSOR_FIELD(void *, managed, DATA));
    check_shape(tarry_from_dlpack(managed, current_stream()), TARRY_FLOAT16, TARRY_DIMS(3, 0, 5));
}

static int deletions;
static void count_deletion(void *self) { deletions += self != NULL; }

/* Four int32 elements, 16 bytes into `data`. */
static void *describe(uint64_t managed[10], void *data) {
    static int64_t four = 4;
    memset(managed, 0, 10 * sizeof *managed);
    FIELD(uint32_t, managed, 0) = 1;
    FIELD(deleter, managed, VERSIONED_DELETER) = count_deletion;
    TENSOR_FIELD(void *, managed, DATA) = data;
    TENSOR_FIELD(int32_t, managed, DEVICE_TYPE) = own_device_type();
    TENSOR_FIELD(int32_t, managed, RANK) = 1;
    TENSOR_FIELD(uint8_t, managed, BITS) = 32;
    TENSOR_FIELD(uint16_t, managed, LANES) = 1;
    TENSOR_FIELD(int64_t *, managed, SHAPE) = &four;
    TENSOR_FIELD(uint64_t, managed, OFFSET) = 16;
    return managed;
}

ScopedTest(dlpack, imports_take_offsets_and_negative_strides) {
    int32_t *memory = device_ints(INTS(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15));
    void *one = malloc(80), *other = malloc(80);
    tarry_array *forwards = tarry_from_dlpack(describe(one, memory), current_stream());
    TENSOR_FIELD(int64_t *, describe(other, memory), STRIDES) = (int64_t[]){-1};
    tarry_array *backwards = tarry_from_dlpack(other, current_stream());
    check_array(forwards, TARRY_INT32, TARRY_DIMS(4), VALUES(4, 5, 6, 7));
    check_array(backwards, TARRY_INT32, TARRY_DIMS(4), VALUES(4, 3, 2, 1));
    check_fails(tarry_to_dlpack(backwards, false, current_stream()), TARRY_ERROR_ARGUMENT, "strides, (-1,)");
    tarry_release(forwards);
    tarry_release(backwards);
    check_ok(tarry_synchronize());
    cr_assert_eq(deletions, 2);
    check_ok(tarry_free(memory));
    free(one);
    free(other);
}

ScopedTest(dlpack, managed_memory_goes_to_the_streams_gpu) {
    if (own_device_type() != 2 || tarry_gpu_count() < 2)
        cr_skip_test("this needs two CUDA devices");
    void *memory, *managed = malloc(80);
    check_ok(tarry_alloc(&memory, 32, TARRY_MEMORY_MANAGED, tarry_gpu(0)));
    memcpy(memory, (int32_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 32);
    tarry_stream *second = tarry_default_stream(tarry_gpu(1));
    check_fails(tarry_from_dlpack(describe(managed, memory), second), TARRY_ERROR_ARGUMENT, "is on cuda:0");
    TENSOR_FIELD(int32_t, managed, DEVICE_TYPE) = 13;
    tarry_array *x = tarry_from_dlpack(managed, second);
    check_array(x, TARRY_INT32, TARRY_DIMS(4), VALUES(4, 5, 6, 7));
    cr_assert_eq(tarry_device_of(x), tarry_gpu(1));
    tarry_release(x);
    check_ok(tarry_synchronize());
    check_ok(tarry_free(memory));
    free(managed);
}

ScopedTest(dlpack, a_later_minor_version_with_no_deleter_is_taken) {
    int32_t *memory = device_ints(INTS(0, 1, 2, 3, 4, 5, 6, 7));
    void *managed = describe(malloc(80), memory);
    FIELD(uint32_t, managed, 4) = 99;
    FIELD(deleter, managed, VERSIONED_DELETER) = NULL;
    tarry_array *x = tarry_from_dlpack(managed, current_stream());
    check_array(x, TARRY_INT32, TARRY_DIMS(4), VALUES(4, 5, 6, 7));
    tarry_release(x);
    check_ok(tarry_synchronize());
    check_ok(tarry_free(memory));
    free(managed);
}

ScopedTest(dlpack, a_refused_tensor_stays_the_callers) {
    void *managed = malloc(80);
    FIELD(uint32_t, describe(managed, NULL), 0) = 2;
    check_fails(tarry_from_dlpack(managed, current_stream()), TARRY_ERROR_FORMAT, "version 2.0");
    TENSOR_FIELD(uint16_t, describe(managed, NULL), LANES) = 4;
    check_fails(tarry_from_dlpack(managed, current_stream()), TARRY_ERROR_DTYPE, "4 lanes");
    TENSOR_FIELD(int32_t, describe(managed, NULL), DEVICE_TYPE) = 4;
    check_fails(tarry_from_dlpack(managed, current_stream()), TARRY_ERROR_DEVICE, "device type 4");
    TENSOR_FIELD(int32_t, describe(managed, NULL), RANK) = 33;
    check_fails(tarry_from_dlpack(managed, current_stream()), TARRY_ERROR_SHAPE, "33");
    check_fails(tarry_from_dlpack(describe(managed, NULL), current_stream()), TARRY_ERROR_ARGUMENT,
                "data is NULL");
    check_ok(tarry_synchronize());
    cr_assert_eq(deletions, 0);
    free(managed);
}

ScopedTest(dlpack, both_directions_keep_stream_order) {
    tarry_stream *consumer = tarry_stream_create(tarry_current_device()), *producer = enter_new_stream();
    tarry_array *x = three_ints();
    delay(producer);
    void *managed = tarry_to_dlpack(tarry_scale(x, 2), false, consumer);
    void *data = TENSOR_FIELD(void *, managed, DATA);
    check_memory(data, consumer, INTS(2, 4, 6));
    delay(consumer);
    check_ok(tarry_memset_async(data, 0, 4, consumer));
    tarry_array *back = tarry_from_dlpack(managed, consumer);
    tarry_stream_release(consumer);
    check_array(back, TARRY_INT32, TARRY_DIMS(3), VALUES(0, 4, 6));
    tarry_release(back);
    tarry_stream_release(producer);
    check_ok(tarry_synchronize());
}
