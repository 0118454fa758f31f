/* Converting copies, on raw pointers and on arrays. */
#include <stdio.h>
#include <stdlib.h>

#include "support/reference.h"
#include "support/streams.h"

enum { COUNT = 67, GUARD = 16, ROOM = COUNT * 16 + GUARD, GUARD_BYTE = 0x5a };

typedef struct location {
    const char *name;
    tarry_device *device;
    tarry_memory_kind kind;
} location;

static int list_locations(location *all) {
    tarry_device *own = tarry_current_device();
    int count = 0;
    all[count++] = (location){"host", own, TARRY_MEMORY_HOST};
    if (!device_is_gpu())
        return count;
    all[count++] = (location){"pinned", own, TARRY_MEMORY_PINNED};
    all[count++] = (location){"device", own, TARRY_MEMORY_DEVICE};
    all[count++] = (location){"managed", own, TARRY_MEMORY_MANAGED};
    if (tarry_gpu_count() > 1)
        all[count++] = (location){"peer", tarry_gpu(1), TARRY_MEMORY_DEVICE};
    return count;
}

static void move_bytes(void *to, const void *from, tarry_device *device) {
    check_ok(tarry_memcpy(to, TARRY_UINT8, from, TARRY_UINT8, ROOM, tarry_default_stream(device)));
}

static void check_converted(const unsigned char *out, tarry_dtype to, const void *in, tarry_dtype from,
                            const char *route) {
    bool complex_in = tarry_dtype_kind(from) == TARRY_KIND_COMPLEX,
         complex_out = tarry_dtype_kind(to) == TARRY_KIND_COMPLEX;
    for (size_t i = 0; i < COUNT; i++) {
        number x = complex_in ? NUMBER_OF(decode_number(in, from, 2 * i), decode_number(in, from, 2 * i + 1))
                   : from == TARRY_BOOL ? ((const char *)in)[i] != 0
                                        : decode_number(in, from, i);
        number y = complex_out ? NUMBER_OF(decode_number(out, to, 2 * i), decode_number(out, to, 2 * i + 1))
                   : to == TARRY_BOOL ? out[i]
                                      : decode_number(out, to, i);
        number expected = tarry_dtype_kind(from) < TARRY_KIND_FLOAT
                              ? reference_from_integer((__int128)creall(x), to)
                              : reference_from_float(x, to);
        expected = from == to ? x : expected; /* no cast, so float8 keeps its infinities */
        if (!same_number(y, expected))
            cr_assert_fail("%s, %s %Lg to %s: %Lg, not %Lg", route, tarry_dtype_name(from), creall(x),
                           tarry_dtype_name(to), creall(y), creall(expected));
    }
    for (size_t i = COUNT * tarry_dtype_size(to); i < ROOM; i++)
        if (out[i] != GUARD_BYTE)
            cr_assert_fail("%s: byte %zu, past the end, was written", route, i);
}

static void check_route(location source, location target, const unsigned char *in, tarry_dtype from) {
    char route[32];
    snprintf(route, sizeof route, "%s to %s", source.name, target.name);
    void *a = allocate_on(source.device, source.kind, ROOM),
         *b = allocate_on(target.device, target.kind, ROOM);
    move_bytes(a, in, source.device);
    tarry_stream *stream =
        tarry_stream_create(target.kind == TARRY_MEMORY_DEVICE ? target.device : source.device);
    for (tarry_dtype to = 0; to < tarry_dtype_count(); to++) {
        if (tarry_dtype_kind(from) == TARRY_KIND_COMPLEX && tarry_dtype_kind(to) != TARRY_KIND_COMPLEX &&
            to != TARRY_BOOL) {
            check_fails(tarry_memcpy(b, to, a, from, COUNT, stream), TARRY_ERROR_DTYPE, "imaginary");
            continue;
        }
        _Alignas(16) unsigned char out[ROOM];
        check_ok(tarry_memset(b, GUARD_BYTE, ROOM, tarry_default_stream(target.device)));
        check_ok(tarry_memcpy(b, to, a, from, COUNT, stream));
        move_bytes(out, b, target.device);
        check_converted(out, to, in, from, route);
    }
    tarry_stream_release(stream);
    check_ok(tarry_free(a));
    check_ok(tarry_free(b));
}

/* Arbitrary bytes, which for a wide float are mostly out of range, and then small numbers. */
static void check_every_route_from(tarry_dtype from) {
    _Alignas(16) unsigned char in[ROOM];
    for (size_t i = 0; i < ROOM; i++)
        in[i] = i % 5 ? (unsigned char)(i * i * 37 + i * 11) : 0;
    for (int i = 0; i < COUNT / 2; i++) {
        if (from == TARRY_FLOAT32 || from == TARRY_COMPLEX64)
            ((float *)in)[i] = (float)(i - 9) * 13.3f;
        if (from == TARRY_FLOAT64 || from == TARRY_COMPLEX128)
            ((double *)in)[i] = i ? (i - 9) * 13.3 : 1 + 0x1p-11 + 0x1p-30;
    }
    location all[5];
    int count = list_locations(all);
    for (int source = 0; source < count; source++)
        for (int target = 0; target < count; target++)
            check_route(all[source], all[target], in, from);
}

#define ROUTE_TEST(name, dtype) \
    ScopedTest(routes, name##_converts_to_every_dtype_in_every_direction) { check_every_route_from(dtype); }
EACH_DTYPE(ROUTE_TEST)

ScopedTest(transfers, a_cast_to_float16_rounds_once) {
    double x = 1 + 0x1p-11 + 0x1p-30;
    tarry_array *half = tarry_from_host_strided(&x, TARRY_FLOAT64, 0, NULL, NULL, TARRY_FLOAT16);
    uint16_t bits = 0;
    check_ok(tarry_to_host(half, TARRY_FLOAT16, &bits, sizeof bits));
    cr_assert_eq(bits, 0x3c01);
}

/* Large enough for many parts on several threads, and for no whole number of them. */
enum { ROWS = 1531, COLUMNS = 1777, LARGE = ROWS * COLUMNS };

static double *counting_doubles(void) {
    double *values = malloc(LARGE * sizeof *values);
    for (int i = 0; i < LARGE; i++)
        values[i] = i;
    return values;
}

ScopedTest(transfers, a_large_upload_is_independent_of_its_buffer_at_once) {
    double *host = counting_doubles();
    delay(current_stream());
    tarry_array *x = tarry_from_host_strided(host, TARRY_FLOAT64, TARRY_DIMS(LARGE), NULL, TARRY_FLOAT32);
    memset(host, 0xff, LARGE * sizeof *host);
    check_launches(0, check_ok(tarry_to_host(x, TARRY_FLOAT64, host, LARGE * sizeof *host)));
    for (int i = 0; i < LARGE; i++)
        if (host[i] != i)
            cr_assert_fail("element %d is %g", i, host[i]);
    free(host);
}

ScopedTest(transfers, a_small_queued_upload_is_independent_of_its_buffer_at_once) {
    int32_t host[] = {1, 2, 3}, *memory = device_ints(INTS(0, 0, 0));
    delay(current_stream());
    check_ok(tarry_memcpy_async(memory, TARRY_INT32, host, TARRY_INT32, 3, current_stream()));
    memset(host, 0, sizeof host);
    check_memory(memory, current_stream(), INTS(1, 2, 3));
    check_ok(tarry_free(memory));
}

static void check_strided_upload(const double *host, int64_t first, const int64_t *shape,
                                 const int64_t *strides) {
    float *expected = malloc(shape[0] * shape[1] * sizeof *expected);
    for (int64_t row = 0; row < shape[0]; row++)
        for (int64_t column = 0; column < shape[1]; column++)
            expected[row * shape[1] + column] = (float)(first + row * strides[0] + column * strides[1]);
    check_elements(tarry_from_host_strided(host + first, TARRY_FLOAT64, 2, shape, strides, TARRY_FLOAT32),
                   TARRY_FLOAT32, 2, shape, expected);
    free(expected);
}

ScopedTest(transfers, uploads_take_any_strides) {
    double *host = counting_doubles();
    check_strided_upload(host, 0, (int64_t[]){LARGE / 2, 1}, (int64_t[]){2, 0});
    check_strided_upload(host, 0, (int64_t[]){COLUMNS, 300}, (int64_t[]){1, COLUMNS});
    check_strided_upload(host, LARGE - 1, (int64_t[]){300, 501}, (int64_t[]){-COLUMNS, -3});
    check_strided_upload(host, 5, (int64_t[]){7, 3}, (int64_t[]){4, 0});
    free(host);
}

ScopedTest(transfers, one_column_of_two_is_uploaded_exactly) {
    enum { LENGTH = 1 << 22 };
    float(*pairs)[2] = malloc(LENGTH * sizeof *pairs), *column = malloc(LENGTH * sizeof *column);
    for (int i = 0; i < LENGTH; i++) {
        pairs[i][0] = column[i] = (float)i;
        pairs[i][1] = -1;
    }
    check_elements(
        tarry_from_host_strided(pairs, TARRY_FLOAT32, TARRY_DIMS(LENGTH), (int64_t[]){2}, TARRY_FLOAT32),
        TARRY_FLOAT32, TARRY_DIMS(LENGTH), column);
    free(pairs);
    free(column);
}

ScopedTest(transfers, a_misaligned_dense_buffer_is_read_and_written) {
    char in[1 + 3 * sizeof(double)], out[1 + 3 * sizeof(double)];
    memcpy(in + 1, (double[]){1, 2, 3}, 3 * sizeof(double));
    tarry_array *x = tarry_from_host(in + 1, TARRY_FLOAT64, TARRY_DIMS(3));
    check_ok(tarry_to_host(tarry_flip(x, TARRY_DIMS(0)), TARRY_FLOAT64, out + 1, sizeof out - 1));
    cr_assert_arr_eq(out + 1, ((double[]){3, 2, 1}), sizeof out - 1);
}

static tarry_array *wrap_host(void *data, tarry_dtype dtype, int64_t count, int64_t stride) {
    return tarry_wrap(data, cpu(), dtype, 1, &count, &stride, false, NULL, NULL);
}

ScopedTest(transfers, both_sides_of_a_copy_between_devices_may_be_strided) {
    for (tarry_memory_kind kind = TARRY_MEMORY_HOST; kind <= TARRY_MEMORY_PINNED; kind++) {
        double *host = allocate_on(tarry_current_device(), kind, 6 * sizeof *host);
        memcpy(host, (double[]){1.5, -1, 2.5, -1, 3.5, -1}, 6 * sizeof *host);
        tarry_array *even = wrap_host(host, TARRY_FLOAT64, 3, 2),
                    *odd = wrap_host(host + 5, TARRY_FLOAT64, 3, -2);
        tarry_array *x = tarry_zeros(TARRY_DIMS(7), TARRY_FLOAT32);
        check_ok(tarry_assign(x, TARRY_DIMS(0, 7, 3), even));
        check_ok(tarry_copy_into(odd, tarry_slice_axis(x, 0, 0, 7, 3)));
        cr_assert_arr_eq(host, ((double[]){1.5, 3.5, 2.5, 2.5, 3.5, 1.5}), 6 * sizeof *host);
        check_array(x, TARRY_FLOAT32, TARRY_DIMS(7), VALUES(1.5, 0, 0, 2.5, 0, 0, 3.5));
        tarry_release(even);
        tarry_release(odd);
        check_ok(tarry_free(host));
    }
}

ScopedTest(transfers, arrays_move_and_keep_their_values) {
    tarry_device *own = tarry_current_device();
    tarry_array *x = tarry_from_host((int32_t[]){1, 300, -3}, TARRY_INT32, TARRY_DIMS(3));
    tarry_array *moved = tarry_to_device(tarry_cast(tarry_cast(x, TARRY_UINT8), TARRY_INT64), cpu());
    cr_assert_eq(tarry_device_of(moved), cpu());
    tarry_array *back = tarry_to_device(moved, own), *rows = tarry_zeros(TARRY_DIMS(2, 3), TARRY_FLOAT32);
    cr_assert_eq(tarry_device_of(back), own);
    check_ok(tarry_copy_into(rows, moved));
    check_array(back, TARRY_INT64, TARRY_DIMS(3), VALUES(1, 44, 253));
    check_array(rows, TARRY_FLOAT32, TARRY_DIMS(2, 3), VALUES(1, 44, 253, 1, 44, 253));
    check_array(tarry_to_device(tarry_float(2.5), own), TARRY_FLOAT64, 0, NULL, VALUES(2.5));
    check_shape(tarry_to_device(tarry_zeros(TARRY_DIMS(3, 0), TARRY_INT8), cpu()), TARRY_INT8,
                TARRY_DIMS(3, 0));
}

ScopedTest(transfers, copies_in_one_stream_see_each_other) {
    tarry_device *own = tarry_current_device();
    tarry_stream *stream = tarry_stream_create(own);
    float *floats = allocate_on(own, TARRY_MEMORY_DEVICE, 8);
    double *pinned = allocate_on(own, TARRY_MEMORY_PINNED, 16), host[2];
    int64_t *integers = allocate_on(own, TARRY_MEMORY_DEVICE, 16);
    check_ok(tarry_memcpy(floats, TARRY_FLOAT32, (float[]){7.5f, -2.5f}, TARRY_FLOAT32, 2, stream));
    delay(stream);
    check_ok(tarry_memcpy_async(pinned, TARRY_FLOAT64, floats, TARRY_FLOAT32, 2, stream));
    check_ok(tarry_memcpy_async(integers, TARRY_INT64, pinned, TARRY_FLOAT64, 2, stream));
    check_ok(tarry_memcpy_async(host, TARRY_FLOAT64, pinned, TARRY_FLOAT64, 2, stream));
    cr_assert(host[0] == 7.5 && host[1] == -2.5);
    check_ok(tarry_memcpy(host, TARRY_FLOAT64, integers, TARRY_INT64, 2, stream));
    cr_assert(host[0] == 7 && host[1] == -2);
    check_ok(tarry_free(floats));
    check_ok(tarry_free(pinned));
    check_ok(tarry_free(integers));
    tarry_stream_release(stream);
}

ScopedTest(transfers, bad_arguments_are_named_and_write_nothing) {
    int32_t *memory = device_ints(INTS(1, 2, 3, 4)), host[4] = {0};
    tarry_stream *s = current_stream();
    check_ok(tarry_memcpy(NULL, TARRY_INT32, NULL, TARRY_INT8, 0, s));
    check_ok(tarry_memset(NULL, 0, 0, s));
    check_fails(tarry_memcpy(memory, TARRY_INT32, NULL, TARRY_INT32, 1, s), TARRY_ERROR_ARGUMENT,
                "source is NULL");
    check_fails(tarry_memcpy(memory, TARRY_INT32, host, TARRY_INT32, -1, s), TARRY_ERROR_SHAPE, "-1");
    check_fails(tarry_memcpy(memory, TARRY_INT32, host, TARRY_INT8, INT64_MAX, s), TARRY_ERROR_SHAPE,
                "tarry_memcpy");
    check_fails(tarry_memcpy(memory, 99, host, TARRY_INT32, 1, s), TARRY_ERROR_ARGUMENT, "99");
    check_fails(tarry_memcpy(memory, TARRY_INT32, host, TARRY_INT32, 1, NULL), TARRY_ERROR_ARGUMENT,
                "stream is NULL");
    check_fails(tarry_memcpy(memory, TARRY_INT32, memory + 1, TARRY_INT32, 2, s), TARRY_ERROR_ARGUMENT,
                "overlap");
    check_fails(tarry_memset(NULL, 0, 1, s), TARRY_ERROR_ARGUMENT, "destination is NULL");
    check_fails(
        tarry_from_host_strided(host, TARRY_INT32, TARRY_DIMS(3), (int64_t[]){INT64_MAX}, TARRY_INT32),
        TARRY_ERROR_SHAPE, "address space");
    check_memory(memory, s, INTS(1, 2, 3, 4));
    check_ok(tarry_free(memory));
}
