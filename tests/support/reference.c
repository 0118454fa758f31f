/* Moving numbers in and out of arrays, and the reference for casts. */
#include "support/reference.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

_Static_assert(LDBL_MANT_DIG >= 64, "long double must hold every int64");

typedef struct float_format {
    int digits, lowest_exponent;
    long double largest;
} float_format;

static float_format format_of(tarry_dtype dtype) {
    switch (dtype) {
    case TARRY_FLOAT8_E4M3FN: return (float_format){4, -6, 448};
    case TARRY_FLOAT8_E5M2: return (float_format){3, -14, 57344};
    case TARRY_FLOAT16: return (float_format){11, -14, 65504};
    case TARRY_BFLOAT16: return (float_format){8, -126, 0x1.fep127};
    case TARRY_FLOAT32:
    case TARRY_COMPLEX64: return (float_format){24, -126, FLT_MAX};
    default: return (float_format){53, -1022, DBL_MAX};
    }
}

long double reference_largest(tarry_dtype dtype) { return format_of(dtype).largest; }

long double reference_ulp(long double x, tarry_dtype dtype) {
    float_format format = format_of(dtype);
    int exponent = ilogbl(x);
    return ldexpl(2, (exponent > format.lowest_exponent ? exponent : format.lowest_exponent) - format.digits);
}

static long double round_to(long double x, tarry_dtype dtype) {
    if (isfinite(x)) {
        long double ulp = reference_ulp(x, dtype);
        x = rintl(x / ulp) * ulp;
    }
    long double largest = reference_largest(dtype);
    return fabsl(x) > largest ? copysignl(tarry_dtype_size(dtype) == 1 ? largest : INFINITY, x) : x;
}

static __int128 span_of(tarry_dtype dtype) { return (__int128)1 << 8 * tarry_dtype_size(dtype); }

static __int128 lowest_of(tarry_dtype dtype) {
    return tarry_dtype_kind(dtype) == TARRY_KIND_SIGNED ? -span_of(dtype) / 2 : 0;
}

number reference_from_float(number x, tarry_dtype to) {
    switch (tarry_dtype_kind(to)) {
    case TARRY_KIND_BOOL: return x != 0;
    case TARRY_KIND_FLOAT: return round_to(creall(x), to);
    case TARRY_KIND_COMPLEX: return NUMBER_OF(round_to(creall(x), to), round_to(cimagl(x), to));
    default: break;
    }
    long double lowest = (long double)lowest_of(to), highest = lowest + (long double)(span_of(to) - 1);
    return isnan(creall(x)) ? 0 : (long double)(__int128)fminl(fmaxl(creall(x), lowest), highest);
}

number reference_from_integer(__int128 x, tarry_dtype to) {
    tarry_kind kind = tarry_dtype_kind(to);
    if (kind != TARRY_KIND_SIGNED && kind != TARRY_KIND_UNSIGNED)
        return reference_from_float((long double)x, to);
    return (long double)(((x - lowest_of(to)) & (span_of(to) - 1)) + lowest_of(to));
}

static bool same_part(long double a, long double b) {
    return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

bool same_number(number a, number b) {
    return same_part(creall(a), creall(b)) && same_part(cimagl(a), cimagl(b));
}

/* Positive floats are in the order of their bits, with the NaNs last, so a binary search finds x. */
static uint64_t encode_float(long double x, tarry_dtype dtype, size_t size) {
    uint64_t sign = UINT64_C(1) << (8 * size - 1), bits = 0;
    for (uint64_t bit = sign >> 1; bit; bit >>= 1)
        if (isnan(x) || decode_number(&(uint64_t){bits | bit}, dtype, 0) <= fabsl(x))
            bits |= bit;
    return signbit(x) ? bits | sign : bits;
}

static void encode_part(long double x, tarry_dtype dtype, size_t size, char *out) {
    if (tarry_dtype_kind(dtype) < TARRY_KIND_FLOAT)
        memcpy(out, &(uint64_t){(uint64_t)(__int128)x}, size);
    else if (size == sizeof(double))
        memcpy(out, &(double){(double)x}, size);
    else if (size == sizeof(float))
        memcpy(out, &(float){(float)x}, size);
    else
        memcpy(out, &(uint64_t){encode_float(x, dtype, size)}, size);
}

tarry_array *vector_of(tarry_dtype dtype, size_t count, const number *values) {
    size_t parts = tarry_dtype_kind(dtype) == TARRY_KIND_COMPLEX ? 2 : 1,
           size = tarry_dtype_size(dtype) / parts;
    char *bytes = calloc(count * parts, size);
    for (size_t i = 0; i < count * parts; i++) {
        number value = reference_from_float(values[i / parts], dtype);
        encode_part(i % parts ? cimagl(value) : creall(value), dtype, size, bytes + i * size);
    }
    tarry_array *vector = tarry_from_host(bytes, dtype, TARRY_DIMS(count));
    free(bytes);
    check_ok(vector);
    return vector;
}

number *numbers_of(const tarry_array *x) {
    check_ok(x);
    tarry_dtype dtype = tarry_dtype_of(x);
    size_t count = (size_t)tarry_size(x), size = tarry_dtype_size(dtype);
    void *bytes = calloc(count, size);
    check_ok(tarry_to_host(x, dtype, bytes, count * size));
    number *values = calloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++)
        values[i] =
            tarry_dtype_kind(dtype) == TARRY_KIND_COMPLEX
                ? NUMBER_OF(decode_number(bytes, dtype, 2 * i), decode_number(bytes, dtype, 2 * i + 1))
                : decode_number(bytes, dtype, i);
    free(bytes);
    return values;
}
