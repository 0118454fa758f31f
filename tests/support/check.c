/* Checks that all tests share. */
#include "support/check.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { GUARD_BYTES = 64, GUARD = 0xA5 };

/* Criterion reports even a passing assertion to its parent process, which is too slow per element. */
#define require(condition, format, ...)                                            \
    do {                                                                           \
        if (!(condition))                                                          \
            cr_assert_fail("%s:%d: " format, site.file, site.line, ##__VA_ARGS__); \
    } while (0)

/* A test must not depend on whether an earlier one has left an interpreter in the disk cache. */
__attribute__((constructor)) static void compile_by_default(void) { setenv("TARRY_GPU_MODE", "compile", 0); }

int64_t launch_count(void) { return tarry_stats(TARRY_STAT_LAUNCHES); }

int64_t kernel_count(void) {
    tarry_set_gpu_mode(TARRY_GPU_COMPILE);
    return tarry_stats(TARRY_STAT_COMPILES) + tarry_stats(TARRY_STAT_DISK_CACHE_HITS);
}

const char *naming_gpu(const char *words) {
    static char text[128];
    snprintf(text, sizeof text, "%s %s", words, tarry_device_name(tarry_gpu(0)));
    return text;
}

bool device_is_gpu(void) {
    tarry_device *device = tarry_current_device();
    check_ok(device);
    return device != tarry_device_get("cpu");
}

/* A float in IEEE 754's layout. One that is `finite` has no infinity, and only all ones is its NaN. */
static long double decode_float(uint64_t bits, int exponent_bits, int fraction_bits, bool finite) {
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int top = (1 << exponent_bits) - 1, exponent = (int)(bits >> fraction_bits) & top;
    long double magnitude =
        ldexpl((long double)(exponent ? one + fraction : 2 * fraction), exponent - top / 2 - fraction_bits);
    if (exponent == top && (!finite || fraction == one - 1))
        magnitude = fraction ? NAN : INFINITY;
    return bits >> (exponent_bits + fraction_bits) ? -magnitude : magnitude;
}

static size_t part_count(tarry_dtype dtype) { return tarry_dtype_kind(dtype) == TARRY_KIND_COMPLEX ? 2 : 1; }

long double decode_number(const void *elements, tarry_dtype dtype, size_t index) {
    size_t size = tarry_dtype_size(dtype) / part_count(dtype);
    uint64_t bits = 0;
    memcpy(&bits, (const char *)elements + index * size, size);
    switch (dtype) {
    case TARRY_INT8: return (int8_t)bits;
    case TARRY_INT16: return (int16_t)bits;
    case TARRY_INT32: return (int32_t)bits;
    case TARRY_INT64: return (int64_t)bits;
    case TARRY_FLOAT8_E4M3FN: return decode_float(bits, 4, 3, true);
    case TARRY_FLOAT8_E5M2: return decode_float(bits, 5, 2, false);
    case TARRY_FLOAT16: return decode_float(bits, 5, 10, false);
    case TARRY_BFLOAT16: return decode_float(bits, 8, 7, false);
    case TARRY_FLOAT32:
    case TARRY_COMPLEX64: return decode_float(bits, 8, 23, false);
    case TARRY_FLOAT64:
    case TARRY_COMPLEX128: return decode_float(bits, 11, 52, false);
    default: return bits;
    }
}

bool check_status_failed(tarry_status status) {
    if (status != TARRY_OK)
        cr_assert_eq(status, tarry_last_status(), "a call returned status %d but recorded %d: %s", status,
                     tarry_last_status(), tarry_last_error());
    return status != TARRY_OK;
}

bool check_pointer_failed(const void *pointer) { return !pointer; }

void check_in_scope_at(check_site site, void (*body)(void)) {
    tarry_scope scope = tarry_scope_open();
    check_ok_at(site, !scope);
    body();
    check_ok_at(site, tarry_scope_close(scope) || tarry_synchronize());
    int64_t bytes = tarry_stats(TARRY_STAT_BYTES_IN_USE);
    require(bytes == 0, "%" PRId64 " bytes are still in use after the test", bytes);
}

void check_ok_at(check_site site, bool failed) { require(!failed, "%s", tarry_last_error()); }

void check_fails_at(check_site site, bool failed, tarry_status status, const char *words) {
    require(failed, "the call succeeded, but should fail with \"%s\"", words);
    require(tarry_last_status() == status && strstr(tarry_last_error(), words),
            "expected status %d and \"%s\", but got %d and \"%s\"", status, words, tarry_last_status(),
            tarry_last_error());
}

void check_launches_at(check_site site, int64_t launches, int64_t expected) {
    require(launches == expected, "%" PRId64 " launches, not %" PRId64, launches, expected);
}

void check_shape_at(check_site site, const tarry_array *x, tarry_dtype dtype, int rank,
                    const int64_t *shape) {
    check_ok_at(site, !x);
    require(tarry_dtype_of(x) == dtype, "the dtype is %s, not %s", tarry_dtype_name(tarry_dtype_of(x)),
            tarry_dtype_name(dtype));
    require(tarry_rank(x) == rank, "the rank is %d, not %d", tarry_rank(x), rank);
    for (int axis = 0; axis < rank; axis++)
        require(tarry_shape(x)[axis] == shape[axis], "axis %d has extent %" PRId64 ", not %" PRId64, axis,
                tarry_shape(x)[axis], shape[axis]);
}

/* x's elements, GUARD_BYTES into a buffer that is to be freed. */
static unsigned char *read_guarded(check_site site, const tarry_array *x) {
    tarry_dtype dtype = tarry_dtype_of(x);
    size_t bytes = (size_t)tarry_size(x) * tarry_dtype_size(dtype), total = GUARD_BYTES + bytes + GUARD_BYTES;
    unsigned char *buffer = memset(malloc(total), GUARD, total);
    check_ok_at(site, tarry_to_host(x, dtype, buffer + GUARD_BYTES, bytes));
    for (size_t i = 0; i < GUARD_BYTES; i++)
        require(buffer[i] == GUARD && buffer[total - 1 - i] == GUARD,
                "tarry_to_host wrote outside its buffer");
    return buffer;
}

static void compare_number(check_site site, tarry_dtype dtype, size_t index, long double actual,
                           long double expected) {
    bool same =
        isnan(expected) ? isnan(actual) : actual == expected && !signbit(actual) == !signbit(expected);
    require(same, "%s element %zu%s is %.20Lg, not %.20Lg", tarry_dtype_name(dtype),
            index / part_count(dtype), index % part_count(dtype) ? "'s imaginary part" : "", actual,
            expected);
}

void check_array_at(check_site site, const tarry_array *x, tarry_dtype dtype, int rank, const int64_t *shape,
                    size_t count, const long double *expected) {
    check_shape_at(site, x, dtype, rank, shape);
    require(count == (size_t)tarry_size(x) * part_count(dtype), "%zu values do not fill the shape", count);
    unsigned char *buffer = read_guarded(site, x);
    for (size_t i = 0; i < count; i++)
        compare_number(site, dtype, i, decode_number(buffer + GUARD_BYTES, dtype, i), expected[i]);
    free(buffer);
}

void check_elements_at(check_site site, const tarry_array *x, tarry_dtype dtype, int rank,
                       const int64_t *shape, const void *expected) {
    check_shape_at(site, x, dtype, rank, shape);
    unsigned char *buffer = read_guarded(site, x), *actual = buffer + GUARD_BYTES;
    size_t size = (size_t)tarry_size(x);
    if (size && memcmp(actual, expected, size * tarry_dtype_size(dtype)) != 0)
        for (size_t i = 0; i < size * part_count(dtype); i++)
            compare_number(site, dtype, i, decode_number(actual, dtype, i),
                           decode_number(expected, dtype, i));
    free(buffer);
}
