/* The dtype table, and promotion between its rows. */
#pragma once

#include <stdbool.h>
#include <tarry/dtype.h>

/* X(constant, NumPy's name, the type's name in kernels/, bytes, kind, largest finite value of a part) */
#define DTYPES(X)                                                 \
    X(TARRY_BOOL, "bool", b8, 1, BOOL, 1)                         \
    X(TARRY_INT8, "int8", i8, 1, SIGNED, INT8_MAX)                \
    X(TARRY_INT16, "int16", i16, 2, SIGNED, INT16_MAX)            \
    X(TARRY_INT32, "int32", i32, 4, SIGNED, INT32_MAX)            \
    X(TARRY_INT64, "int64", i64, 8, SIGNED, INT64_MAX)            \
    X(TARRY_UINT8, "uint8", u8, 1, UNSIGNED, UINT8_MAX)           \
    X(TARRY_UINT16, "uint16", u16, 2, UNSIGNED, UINT16_MAX)       \
    X(TARRY_UINT32, "uint32", u32, 4, UNSIGNED, UINT32_MAX)       \
    X(TARRY_UINT64, "uint64", u64, 8, UNSIGNED, UINT64_MAX)       \
    X(TARRY_FLOAT16, "float16", f16, 2, FLOAT, 65504)             \
    X(TARRY_BFLOAT16, "bfloat16", bf16, 2, FLOAT, 0x1.fep127)     \
    X(TARRY_FLOAT32, "float32", f32, 4, FLOAT, FLT_MAX)           \
    X(TARRY_FLOAT64, "float64", f64, 8, FLOAT, DBL_MAX)           \
    X(TARRY_COMPLEX64, "complex64", c64, 8, COMPLEX, FLT_MAX)     \
    X(TARRY_COMPLEX128, "complex128", c128, 16, COMPLEX, DBL_MAX) \
    X(TARRY_FLOAT8_E4M3FN, "float8_e4m3fn", e4m3, 1, FLOAT, 448)  \
    X(TARRY_FLOAT8_E5M2, "float8_e5m2", e5m2, 1, FLOAT, 57344)

enum { DTYPE_COUNT = TARRY_FLOAT8_E5M2 + 1, DTYPE_NONE = -1 };

typedef struct dtype_traits {
    const char *name;
    const char *kernel_name;
    int size;
    tarry_kind kind;
    double largest;
} dtype_traits;

extern const dtype_traits dtypes[DTYPE_COUNT];

/* One element of any dtype, in its first bytes. */
typedef union scalar {
    uint64_t words[2];
    int64_t integer;
    double parts[2];
} scalar;

static inline bool dtype_is_integer(tarry_dtype t) {
    return dtypes[t].kind == TARRY_KIND_SIGNED || dtypes[t].kind == TARRY_KIND_UNSIGNED;
}
static inline bool dtype_is_complex(tarry_dtype t) { return dtypes[t].kind == TARRY_KIND_COMPLEX; }
static inline bool dtype_is_inexact(tarry_dtype t) { return dtypes[t].kind >= TARRY_KIND_FLOAT; }
static inline bool dtype_is_narrow(tarry_dtype t) { return dtype_is_inexact(t) && dtypes[t].size < 4; }

/* The dtype that arithmetic on t is done in: float32 for the narrow floats. */
static inline tarry_dtype dtype_widened(tarry_dtype t) { return dtype_is_narrow(t) ? TARRY_FLOAT32 : t; }

/* Complex numbers are aligned as their parts are. */
static inline int dtype_alignment(tarry_dtype t) { return dtypes[t].size >> dtype_is_complex(t); }

/* The type of a complex type's parts, and the complex type that holds a float type. */
tarry_dtype dtype_part(tarry_dtype t);
tarry_dtype dtype_complex(tarry_dtype t);

/* The smallest float type that NumPy casts t to safely; t itself if it is inexact. */
tarry_dtype dtype_inexact(tarry_dtype t);

/* The bits in the significand of an inexact type, its implied one included. */
int dtype_precision(tarry_dtype t);

/* These record a failure, and return its status or DTYPE_NONE. */
tarry_status dtype_check(tarry_dtype t);
tarry_status dtype_check_cast(tarry_dtype from, tarry_dtype to);
tarry_status dtype_check_bitcast(tarry_dtype from, tarry_dtype to);
tarry_status dtype_check_ordered(tarry_dtype t);
tarry_dtype dtype_promote(tarry_dtype a, tarry_dtype b);

/* The result for an array of `strong` and a weak scalar, which has the widest dtype of its kind. */
tarry_dtype dtype_promote_weak(tarry_dtype strong, tarry_dtype weak);
