/* The operations that a complex type computes in its own precision. Parameters: T, and PART_T, the type of
 * its parts. */

#define OF_PART(name) PASTE(name##_, PART_T)
#define MAKE OF_PART(make_complex)

INLINE T TYPED(add)(T a, T b) { return MAKE(a.re + b.re, a.im + b.im); }
INLINE T TYPED(subtract)(T a, T b) { return MAKE(a.re - b.re, a.im - b.im); }
INLINE T TYPED(multiply)(T a, T b) { return MAKE(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re); }
INLINE T TYPED(square)(T z) { return TYPED(multiply)(z, z); }
INLINE T TYPED(negative)(T z) { return MAKE(-z.re, -z.im); }
INLINE T TYPED(positive)(T z) { return z; }
INLINE T TYPED(conj)(T z) { return MAKE(z.re, -z.im); }
INLINE T TYPED(round)(T z) { return MAKE(OF_PART(round)(z.re), OF_PART(round)(z.im)); }
INLINE T TYPED(where)(b8 condition, T a, T b) {
    return MAKE(condition ? a.re : b.re, condition ? a.im : b.im);
}

INLINE PART_T TYPED(real)(T z) { return z.re; }
INLINE PART_T TYPED(imag)(T z) { return z.im; }
INLINE PART_T TYPED(abs)(T z) { return OF_PART(hypot)(z.re, z.im); }

INLINE b8 TYPED(equal)(T a, T b) { return (a.re == b.re) & (a.im == b.im); }
INLINE b8 TYPED(not_equal)(T a, T b) { return !TYPED(equal)(a, b); }
INLINE b8 TYPED(nonzero)(T z) { return (z.re != 0) | (z.im != 0); }
INLINE b8 TYPED(isnan)(T z) { return OF_PART(isnan)(z.re) | OF_PART(isnan)(z.im); }
INLINE b8 TYPED(isinf)(T z) { return OF_PART(isinf)(z.re) | OF_PART(isinf)(z.im); }
INLINE b8 TYPED(isfinite)(T z) { return OF_PART(isfinite)(z.re) & OF_PART(isfinite)(z.im); }

#undef MAKE
#undef OF_PART
#undef PART_T
#undef T
