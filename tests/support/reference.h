/* What casts and element-wise operations should give, worked out without the engine: in long double, which
 * holds every value of every real dtype exactly, and in 128-bit integers. */
#pragma once

#include <complex.h>
#include <math.h>

#include "support/check.h"

typedef long double complex number;
#define NUMBER_OF(re, im) __builtin_complex((long double)(re), (long double)(im))

/* X(name, constant), to make one test for each dtype. */
#define EACH_DTYPE(X)                     \
    X(boolean, TARRY_BOOL)                \
    X(int8, TARRY_INT8)                   \
    X(int16, TARRY_INT16)                 \
    X(int32, TARRY_INT32)                 \
    X(int64, TARRY_INT64)                 \
    X(uint8, TARRY_UINT8)                 \
    X(uint16, TARRY_UINT16)               \
    X(uint32, TARRY_UINT32)               \
    X(uint64, TARRY_UINT64)               \
    X(float16, TARRY_FLOAT16)             \
    X(bfloat16, TARRY_BFLOAT16)           \
    X(float32, TARRY_FLOAT32)             \
    X(float64, TARRY_FLOAT64)             \
    X(complex64, TARRY_COMPLEX64)         \
    X(complex128, TARRY_COMPLEX128)       \
    X(float8_e4m3fn, TARRY_FLOAT8_E4M3FN) \
    X(float8_e5m2, TARRY_FLOAT8_E5M2)

/* A vector of these values, rounded to the dtype.
 *     vector_of(TARRY_FLOAT16, NUMBERS(1, NAN)) */
tarry_array *vector_of(tarry_dtype dtype, size_t count, const number *values);
#define NUMBERS(...) sizeof((number[]){__VA_ARGS__}) / sizeof(number), ((const number[]){__VA_ARGS__})

/* The elements of x, to be freed. */
number *numbers_of(const tarry_array *x);

/* Equal, signs of zero included, or both NaN; part by part. */
bool same_number(number a, number b);

/* The value of a float, cast to any dtype; and of an integer, which wraps where a float saturates. */
number reference_from_float(number x, tarry_dtype to);
number reference_from_integer(__int128 x, tarry_dtype to);

/* Of a float or complex dtype: its largest finite value, and the step from x to the next larger magnitude. */
long double reference_largest(tarry_dtype dtype);
long double reference_ulp(long double x, tarry_dtype dtype);

/* An operation on operands of one dtype. Results of real + - * / and square root, and of complex + - *, are
 * rounded as IEEE 754 has it; other results are left as precise as long double makes them. */
number reference_apply(tarry_op op, tarry_dtype dtype, const number *operands);
