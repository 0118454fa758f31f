/* Operations and conversions for one integer type. Parameters: T, its WIDTH in bits, and IS_SIGNED. */

/* Arithmetic is done in WORD, which is unsigned and is not promoted to int, so that it wraps. */
#if WIDTH == 64
#define WORD u64
#define WORD_REGISTER "=l"
#else
#define WORD u32
#define WORD_REGISTER "=r"
#endif
#define HIGHEST ((T)(~0ULL >> (64 - WIDTH + IS_SIGNED)))
#define LOWEST ((T)~HIGHEST)

#include "scalar/whole.h"

INLINE T TYPED(add)(T a, T b) { return (T)((WORD)a + (WORD)b); }
INLINE T TYPED(subtract)(T a, T b) { return (T)((WORD)a - (WORD)b); }
#if WIDTH < 32 && PTX_ARCH
/* NVRTC would narrow this to 16 bits, and then spend an instruction on the sign of each factor. Masking the
 * first, which is usually the array, lets one instruction take it from its word. */
INLINE T TYPED(multiply)(T a, T b) {
    u32 product;
    asm("mul.lo.u32 %0, %1, %2;" : "=r"(product) : "r"((u32)a % (1 << WIDTH)), "r"((u32)b));
    return (T)product;
}
#else
INLINE T TYPED(multiply)(T a, T b) { return (T)((WORD)a * (WORD)b); }
#endif
INLINE T TYPED(square)(T x) { return TYPED(multiply)(x, x); }
INLINE T TYPED(negative)(T x) { return TYPED(subtract)(0, x); }
INLINE T TYPED(positive)(T x) { return x; }
INLINE T TYPED(conj)(T x) { return x; }
INLINE T TYPED(round)(T x) { return x; }
INLINE T TYPED(bitwise_invert)(T x) { return (T)~x; }
INLINE T TYPED(bitwise_left_shift)(T a, T b) { return (T)((WORD)b < WIDTH ? (WORD)a << b : 0); }

#if IS_SIGNED && WIDTH == 8
/* NVRTC 12.0 to 13.0 can lose the sign extension of a sum of bytes that were loaded as a vector, and then use
 * the bits of their neighbours. Every computed int8 passes through this, which the optimiser cannot see into.
 */
INLINE T TYPED(settle)(T x) {
#if PTX_ARCH
    i16 extended = x;
    asm("cvt.s16.s8 %0, %0;" : "+h"(extended));
    return (T)extended;
#else
    return x;
#endif
}
#endif

#if IS_SIGNED
#define PTX_TYPE "s" QUOTE(WIDTH)

INLINE T TYPED(abs)(T x) { return (T)(x < 0 ? TYPED(negative)(x) : x); }
INLINE T TYPED(sign)(T x) { return (T)((x > 0) - (x < 0)); }
INLINE T TYPED(reciprocal)(T x) { return (T)(x == 1 || x == -1 ? x : 0); }
INLINE T TYPED(bitwise_right_shift)(T a, T b) { return (T)(a >> ((WORD)b < WIDTH ? b : WIDTH - 1)); }

#if USES(OP_floor_divide)
/* Dividing by 0 or -1 may trap, and multiplying by them gives the quotients wanted. */
INLINE T TYPED(floor_divide)(T a, T b) {
    if (b == 0 || b == -1)
        return TYPED(multiply)(a, b);
    return (T)(a / b - (a % b != 0 && (a ^ b) < 0));
}
#endif

#if USES(OP_fmod)
INLINE T TYPED(fmod)(T a, T b) { return (T)(b == 0 || b == -1 ? 0 : a % b); }
#endif

#if USES(OP_remainder)
INLINE T TYPED(remainder)(T a, T b) {
    T rest = (T)(b == 0 || b == -1 ? 0 : a % b);
    return (T)(rest != 0 && (rest ^ b) < 0 ? rest + b : rest);
}
#endif
#else
#define PTX_TYPE "u" QUOTE(WIDTH)

INLINE T TYPED(abs)(T x) { return x; }
INLINE T TYPED(sign)(T x) { return x != 0; }
INLINE T TYPED(reciprocal)(T x) { return x == 1; }
INLINE T TYPED(bitwise_right_shift)(T a, T b) { return (T)(b < WIDTH ? a >> b : 0); }
INLINE T TYPED(floor_divide)(T a, T b) { return (T)(b ? a / b : 0); }
INLINE T TYPED(remainder)(T a, T b) { return (T)(b ? a % b : 0); }
INLINE T TYPED(fmod)(T a, T b) { return TYPED(remainder)(a, b); }
#endif

#if USES(OP_pow)
INLINE T TYPED(pow)(T base, T exponent) {
#if IS_SIGNED
    if (exponent < 0)
        return TYPED(reciprocal)((T)(exponent & 1 ? base : TYPED(abs)(base)));
#endif
    WORD result = 1, power = (WORD)base;
    for (WORD rest = (WORD)exponent; rest; rest >>= 1, power *= power)
        result *= rest & 1 ? power : 1;
    return (T)result;
}
#endif

/* From a float: truncates, saturates, and turns NaN into 0. */
#if PTX_ARCH
/* The instruction saturates, but gives 0 for NaN only if neither side has 64 bits. */
#define FROM_FLOAT(F, float_register)                                                           \
    INLINE T PASTE(T, _from_##F)(F x) {                                                         \
        WORD result;                                                                            \
        asm("cvt.rzi." PTX_TYPE "." #F " %0, %1;" : WORD_REGISTER(result) : float_register(x)); \
        return (WIDTH == 64 || sizeof(F) == 8) && x != x ? 0 : (T)result;                       \
    }
#else
/* A float no wider than T rounds HIGHEST up, out of range, so it cannot be clamped to. */
#define FROM_FLOAT(F, float_register)                              \
    INLINE T PASTE(T, _from_##F)(F x) {                            \
        F number = x == x ? x : 0;                                 \
        F raised = number > (F)LOWEST ? number : (F)LOWEST;        \
        if (sizeof(T) < sizeof(F))                                 \
            return (T)(raised < (F)HIGHEST ? raised : (F)HIGHEST); \
        T inside = (T)(raised < (F)HIGHEST ? raised : 0);          \
        return (T)(raised < (F)HIGHEST ? inside : HIGHEST);        \
    }
#endif
FROM_FLOAT(f32, "f")
FROM_FLOAT(f64, "d")

INLINE f64 TYPED(f64_from)(T x) { return (f64)x; }
INLINE f32 TYPED(f32_from)(T x) {
#if PTX_ARCH && WIDTH == 8 && !IS_SIGNED
    f32 result; /* NVRTC would convert from 16 bits, which runs at a quarter of the rate */
    asm("cvt.rn.f32.u32 %0, %1;" : "=f"(result) : "r"((u32)x));
    return result;
#else
    return (f32)x;
#endif
}

#if USES(bf16)
INLINE bf16 TYPED(bf16_from)(T x) {
#if WIDTH == 64
    /* Beyond 2^53, round to odd: the bits that float64 would lose set the one above them. */
    u64 bits = (u64)x, odd = (bits | ((bits & 0x7ff) + 0x7ff)) & ~0x7ffULL;
    x = fabs((f64)x) >= 0x1p53 ? (T)odd : x;
#endif
    return WIDTH <= 16 ? bf16_from_f32((f32)x) : bf16_from_f64((f64)x);
}
#endif

#undef FROM_FLOAT
#undef PTX_TYPE
#undef LOWEST
#undef HIGHEST
#undef WORD_REGISTER
#undef WORD
#undef IS_SIGNED
#undef WIDTH
#undef T
