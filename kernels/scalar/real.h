/* Operations on float32 or float64. Parameters: those of encoding.h, COMPLEX_T, whose parts are of type T,
 * and LIBM(name), which is the maths library's name for a function of T. */

#define WORD PASTE(u, WIDTH)

INLINE T TYPED(add)(T a, T b) { return a + b; }
INLINE T TYPED(subtract)(T a, T b) { return a - b; }
INLINE T TYPED(multiply)(T a, T b) { return a * b; }
INLINE T TYPED(divide)(T a, T b) { return a / b; }
INLINE T TYPED(square)(T x) { return x * x; }
INLINE T TYPED(reciprocal)(T x) { return 1 / x; }
INLINE T TYPED(negative)(T x) { return -x; }
INLINE T TYPED(positive)(T x) { return x; }
INLINE T TYPED(conj)(T x) { return x; }
INLINE T TYPED(sign)(T x) { return x == x ? (T)(x > 0) - (T)(x < 0) : x; }

INLINE T TYPED(abs)(T x) { return LIBM(fabs)(x); }
INLINE T TYPED(acos)(T x) { return LIBM(acos)(x); }
INLINE T TYPED(acosh)(T x) { return LIBM(acosh)(x); }
INLINE T TYPED(asin)(T x) { return LIBM(asin)(x); }
INLINE T TYPED(asinh)(T x) { return LIBM(asinh)(x); }
INLINE T TYPED(atan)(T x) { return LIBM(atan)(x); }
INLINE T TYPED(atan2)(T a, T b) { return LIBM(atan2)(a, b); }
INLINE T TYPED(atanh)(T x) { return LIBM(atanh)(x); }
INLINE T TYPED(ceil)(T x) { return LIBM(ceil)(x); }
INLINE T TYPED(copysign)(T a, T b) { return LIBM(copysign)(a, b); }
INLINE T TYPED(cos)(T x) { return LIBM(cos)(x); }
INLINE T TYPED(cosh)(T x) { return LIBM(cosh)(x); }
INLINE T TYPED(erf)(T x) { return LIBM(erf)(x); }
INLINE T TYPED(exp)(T x) { return LIBM(exp)(x); }
INLINE T TYPED(expm1)(T x) { return LIBM(expm1)(x); }
INLINE T TYPED(floor)(T x) { return LIBM(floor)(x); }
INLINE T TYPED(hypot)(T a, T b) { return LIBM(hypot)(a, b); }
INLINE T TYPED(log)(T x) { return LIBM(log)(x); }
INLINE T TYPED(log10)(T x) { return LIBM(log10)(x); }
INLINE T TYPED(log1p)(T x) { return LIBM(log1p)(x); }
INLINE T TYPED(log2)(T x) { return LIBM(log2)(x); }
INLINE T TYPED(pow)(T a, T b) { return LIBM(pow)(a, b); }
INLINE T TYPED(round)(T x) { return LIBM(rint)(x); }
INLINE T TYPED(rsqrt)(T x) { return 1 / LIBM(sqrt)(x); }
INLINE T TYPED(sin)(T x) { return LIBM(sin)(x); }
INLINE T TYPED(sinh)(T x) { return LIBM(sinh)(x); }
INLINE T TYPED(sqrt)(T x) { return LIBM(sqrt)(x); }
INLINE T TYPED(tan)(T x) { return LIBM(tan)(x); }
INLINE T TYPED(tanh)(T x) { return LIBM(tanh)(x); }
INLINE T TYPED(trunc)(T x) { return LIBM(trunc)(x); }

INLINE b8 TYPED(isnan)(T x) { return x != x; }
INLINE b8 TYPED(isinf)(T x) { return TYPED(abs)(x) == BITCAST(WORD, T, TOP_BITS); }
INLINE b8 TYPED(isfinite)(T x) { return TYPED(abs)(x) < BITCAST(WORD, T, TOP_BITS); }
INLINE b8 TYPED(signbit)(T x) { return (b8)(BITCAST(T, WORD, x) >> (WIDTH - 1)); }

INLINE COMPLEX_T TYPED(make_complex)(T re, T im) {
    COMPLEX_T z = {re, im};
    return z;
}

/* As IEEE 754-2019 has them: a NaN wins, and -0 is less than +0. */
#if PTX_ARCH >= 800 && WIDTH == 32
INLINE T TYPED(maximum)(T a, T b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
INLINE T TYPED(minimum)(T a, T b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#else
/* The two selections differ only for a NaN or zeros of both signs, and there the or of their bits is right.
 */
INLINE T TYPED(minimum)(T a, T b) {
    return BITCAST(WORD, T, BITCAST(T, WORD, a < b ? a : b) | BITCAST(T, WORD, b < a ? b : a));
}
INLINE T TYPED(maximum)(T a, T b) { return -TYPED(minimum)(-a, -b); }
#endif

#if USES(OP_logaddexp)
INLINE T TYPED(logaddexp)(T a, T b) {
    T gap = a == b ? 0 : TYPED(abs)(a - b); /* equal infinities have no difference */
    return (a > b ? a : b) + TYPED(log1p)(TYPED(exp)(-gap));
}
#endif

#if USES(OP_remainder)
/* Has the sign of b. */
INLINE T TYPED(remainder)(T a, T b) {
    T rest = LIBM(fmod)(a, b);
    return TYPED(copysign)(rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest, b);
}
#endif

#if USES(OP_floor_divide)
/* floor(a / b) would be one too high where the division rounds up to a whole number, as in 1 / 0.1. */
INLINE T TYPED(floor_divide)(T a, T b) {
    T rest = LIBM(fmod)(a, b);
    T near = (a - rest) / b - (T)(rest != 0 && (rest < 0) != (b < 0));
    T below = TYPED(floor)(near);
    T whole = near - below > (T)0.5 ? below + 1 : below;
    return rest != rest || TYPED(isinf)(b) ? a / b : TYPED(copysign)(whole, a / b);
}
#endif

#include "scalar/ordered.h"

#undef WORD
#undef LIBM
#undef COMPLEX_T
#include "scalar/encoding.h"
