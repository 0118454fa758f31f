/* What stamps a loop over lanes from a scalar function of kernels/. */
#pragma once

#include <math.h>

#include "cpu/loops/width.h"
#include "cpu/vector_math.h"

/* glibc declares the vector forms only under fast math, although they need none. */
#if HAS_VECTOR_MATH && defined(VECTORS)
#define VECTORISED(name) __attribute__((simd("notinbranch"), const)) __typeof__(name) name;
#define VECTORISED_IN_BOTH_TYPES(name, operands) VECTORISED(name) VECTORISED(name##f)
VECTOR_FUNCTIONS(VECTORISED_IN_BOTH_TYPES)
#endif

/* Through double's logarithm, which has vector forms and digits to spare. */
#define log10f(x) ((float)(log((double)(x)) * 0.4342944819032518))

#define USES_ALL 1
#include "scalar/scalar.h"

#define DTYPE_OF(constant, numpy_name, type, ...) DTYPE_OF_##type = (constant),
enum { DTYPES(DTYPE_OF) };

/* X(type, ...) for each type of a kind. */
#define TYPES_TRUTH(X, ...) X(b8, __VA_ARGS__)
#define TYPES_SIGNED(X, ...) X(i8, __VA_ARGS__) X(i16, __VA_ARGS__) X(i32, __VA_ARGS__) X(i64, __VA_ARGS__)
#define TYPES_UNSIGNED(X, ...) X(u8, __VA_ARGS__) X(u16, __VA_ARGS__) X(u32, __VA_ARGS__) X(u64, __VA_ARGS__)
#define TYPES_FLOAT(X, ...) X(f32, __VA_ARGS__) X(f64, __VA_ARGS__)
#define TYPES_NARROW(X, ...) \
    X(f16, __VA_ARGS__) X(bf16, __VA_ARGS__) X(e4m3, __VA_ARGS__) X(e5m2, __VA_ARGS__)
#define TYPES_COMPLEX(X, ...) X(c64, __VA_ARGS__) X(c128, __VA_ARGS__)

/* The same for the domains of TARRY_OPS. */
#define TYPES_INTEGER(...) TYPES_SIGNED(__VA_ARGS__) TYPES_UNSIGNED(__VA_ARGS__)
#define TYPES_WORD(X, ...) X(u64, __VA_ARGS__)
#define TYPES_INEXACT(...) TYPES_FLOAT(__VA_ARGS__) TYPES_COMPLEX(__VA_ARGS__)
#define TYPES_BITS(...) TYPES_TRUTH(__VA_ARGS__) TYPES_INTEGER(__VA_ARGS__)
#define TYPES_REAL(...) TYPES_INTEGER(__VA_ARGS__) TYPES_FLOAT(__VA_ARGS__)
#define TYPES_ORDERED(...) TYPES_TRUTH(__VA_ARGS__) TYPES_REAL(__VA_ARGS__)
#define TYPES_NUMBER(...) TYPES_INTEGER(__VA_ARGS__) TYPES_INEXACT(__VA_ARGS__)
#define TYPES_ALL(...) TYPES_TRUTH(__VA_ARGS__) TYPES_NUMBER(__VA_ARGS__)
#define TYPES_FLOAT_BITS(...) TYPES_FLOAT(__VA_ARGS__) TYPES_NARROW(__VA_ARGS__)
#define TYPES_ALL_BITS(...) TYPES_ALL(__VA_ARGS__) TYPES_NARROW(__VA_ARGS__)

#ifdef __clang__
#define UNROLLED
#else
#define UNROLLED _Pragma("GCC unroll 4")
#endif

#define EACH(count) INDEPENDENT for (int64_t i = 0; i < (count); i++)

/* Defines a lane_loop. In `expression`, OPERAND(k, type) is the current lane of operand k. */
#define LANE_LOOP(name, arity, result, expression)                                           \
    static void name(void *out, const lanes *operands, int groups) {                         \
        OPERAND_CURSORS_##arity;                                                             \
        for (size_t first = 0; first < (size_t)groups * GROUP_LANES; first += GROUP_LANES) { \
            INDEPENDENT UNROLLED for (size_t lane = 0; lane < GROUP_LANES;                   \
                                      lane++)((result *)out)[first + lane] = (expression);   \
        }                                                                                    \
    }
#define OPERAND(k, type) ((const type *)data_##k)[(first & moves_##k) + lane]

#define OPERAND_CURSOR(k)                    \
    const void *data_##k = operands[k].data; \
    size_t moves_##k = (size_t)operands[k].uniform - 1
#define OPERAND_CURSORS_1 OPERAND_CURSOR(0)
#define OPERAND_CURSORS_2 \
    OPERAND_CURSORS_1;    \
    OPERAND_CURSOR(1)
#define OPERAND_CURSORS_3 \
    OPERAND_CURSORS_2;    \
    OPERAND_CURSOR(2)
