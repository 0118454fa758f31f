/* The element types. */
#ifndef TARRY_DTYPE_H
#define TARRY_DTYPE_H

#include <stddef.h>
#include <tarry/status.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A bool is one byte, and any nonzero byte reads as true. A complex number is its real part, then its
 * imaginary part. Values run from 0 to tarry_dtype_count() - 1. */
typedef int32_t tarry_dtype;
enum {
    TARRY_BOOL = 0,
    TARRY_INT8 = 1,
    TARRY_INT16 = 2,
    TARRY_INT32 = 3,
    TARRY_INT64 = 4,
    TARRY_UINT8 = 5,
    TARRY_UINT16 = 6,
    TARRY_UINT32 = 7,
    TARRY_UINT64 = 8,
    TARRY_FLOAT16 = 9,
    TARRY_BFLOAT16 = 10,
    TARRY_FLOAT32 = 11,
    TARRY_FLOAT64 = 12,
    TARRY_COMPLEX64 = 13,
    TARRY_COMPLEX128 = 14,
    TARRY_FLOAT8_E4M3FN = 15,
    TARRY_FLOAT8_E5M2 = 16
};

typedef int32_t tarry_kind;
enum {
    TARRY_KIND_BOOL = 0,
    TARRY_KIND_SIGNED = 1,
    TARRY_KIND_UNSIGNED = 2,
    TARRY_KIND_FLOAT = 3,
    TARRY_KIND_COMPLEX = 4
};

int tarry_dtype_count(void);

/* NumPy's name for the dtype, its size in bytes, and its kind. An unknown dtype fails with NULL, 0 and -1. */
const char *tarry_dtype_name(tarry_dtype dtype);
size_t tarry_dtype_size(tarry_dtype dtype);
tarry_kind tarry_dtype_kind(tarry_dtype dtype);

/* The dtype that tarry_dtype_name calls `name`. Fails with -1. */
tarry_dtype tarry_dtype_from_name(const char *name);

/* The dtype that arrays of `a` and `b` promote to. Fails with -1 if they do not mix. */
tarry_dtype tarry_result_type(tarry_dtype a, tarry_dtype b);

#ifdef __cplusplus
}
#endif
#endif
