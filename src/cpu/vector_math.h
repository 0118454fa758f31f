/* The functions of <math.h> that have vector forms, which GCC calls from the loops that it vectorises. */
#pragma once

/* Only GCC can be told of such forms. */
#if defined(__x86_64__) && !defined(__clang__)
#define HAS_VECTOR_MATH 1
#else
#define HAS_VECTOR_MATH 0
#endif

/* X(name for double, operands), with a v for each operand as in the names of the forms. Those of log10
 * are left out, since they are inexact at powers of ten. */
// clang-format off
#define VECTOR_FUNCTIONS(X)                                                                 \
    X(sin, v) X(cos, v) X(tan, v) X(asin, v) X(acos, v) X(atan, v) X(atan2, vv)             \
    X(sinh, v) X(cosh, v) X(tanh, v) X(asinh, v) X(acosh, v) X(atanh, v)                    \
    X(exp, v) X(exp2, v) X(expm1, v) X(log, v) X(log2, v) X(log1p, v)                       \
    X(pow, vv) X(cbrt, v) X(hypot, vv) X(erf, v) X(erfc, v)
// clang-format on
