/* Elements of a matrix, T, with C's operators on both back ends. Parameters: PART, the type of their parts,
 * and IS_COMPLEX. */
#pragma once

#include "linalg/problem.h"

typedef PART R;

#define IS_SINGLE (sizeof(R) == 4)
#define EPSILON ((R)(IS_SINGLE ? 0x1p-23 : 0x1p-52))
#define NOT_A_NUMBER ((R)BITCAST(u32, f32, 0x7fc00000))

#ifdef __cplusplus
#define MATH(name, ...) name(__VA_ARGS__)
#else
#define MATH(name, ...) _Generic((R)0, f32 : name##f, f64 : name)(__VA_ARGS__)
#endif

#if !IS_COMPLEX
typedef R T;
INLINE T number(R re, R im) { return (void)im, re; }
INLINE R real_part(T x) { return x; }
INLINE R imag_part(T x) { return (void)x, (R)0; }
#elif defined(__cplusplus)
struct T {
    R re, im;
};
INLINE T number(R re, R im) { return {re, im}; }
INLINE R real_part(T z) { return z.re; }
INLINE R imag_part(T z) { return z.im; }
INLINE T operator-(T z) { return {-z.re, -z.im}; }
INLINE T operator+(T a, T b) { return {a.re + b.re, a.im + b.im}; }
INLINE T operator-(T a, T b) { return {a.re - b.re, a.im - b.im}; }
INLINE T operator*(T a, T b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
INLINE T operator*(T z, R factor) { return {z.re * factor, z.im * factor}; }
INLINE T operator/(T z, R divisor) { return {z.re / divisor, z.im / divisor}; }
#else
typedef __typeof__(__builtin_complex((R)0, (R)0)) T;
INLINE T number(R re, R im) { return __builtin_complex(re, im); }
INLINE R real_part(T z) { return __real__ z; }
INLINE R imag_part(T z) { return __imag__ z; }
#endif

INLINE T conjugate(T z) { return number(real_part(z), -imag_part(z)); }
INLINE b8 is_finite(T z) { return isfinite(real_part(z)) && isfinite(imag_part(z)); }

INLINE R squared(T z) {
    return IS_COMPLEX ? real_part(z) * real_part(z) + imag_part(z) * imag_part(z)
                      : real_part(z) * real_part(z);
}

INLINE R magnitude(T z) {
    return IS_COMPLEX ? MATH(hypot, real_part(z), imag_part(z)) : MATH(fabs, real_part(z));
}

/* Within a factor of two of the magnitude, and cheaper. It never overflows. */
INLINE R rough_magnitude(T z) {
    const R re = MATH(fabs, real_part(z)), im = MATH(fabs, imag_part(z));
    return im > re || isnan(im) ? im : re;
}

/* Smith's, which squares nothing. Equal numbers give exactly 1, so that equal rows cancel. */
INLINE T quotient(T a, T b) {
    const R re = real_part(b), im = imag_part(b);
    if (im == 0)
        return a / re;
    if (real_part(a) == re && imag_part(a) == im)
        return number(1, 0);
    if (MATH(fabs, re) >= MATH(fabs, im))
        return a * number(1, -im / re) / (re + im * (im / re));
    return a * number(re / im, -1) / (im + re * (re / im));
}

/* A power of two that brings `largest` near 1, where its square neither overflows nor underflows. */
INLINE R scale_for(R largest) {
    const int limit = IS_SINGLE ? 126 : 1022;
    int exponent = 0;
    MATH(frexp, largest, &exponent);
    return MATH(ldexp, (R)1, exponent > limit ? -limit : exponent < -limit ? limit : -exponent);
}
