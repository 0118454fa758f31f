/* Conversions between the floats narrower than 32 bits and float32 or float64. Each rounds once, to nearest
 * even. The portable forms compute every case and then select, so that loops over them vectorise. */
#pragma once

/* Rounds to odd: toward zero, with the last bit set if anything was lost. Rounding that again, to a type at
 * least two bits shorter, gives what rounding x directly would. */
INLINE f32 f32_rounded_to_odd(f64 x) {
    f32 nearest = (f32)x;
    u32 toward_zero = BITCAST(f32, u32, nearest) - (fabs((f64)nearest) > fabs(x));
    return BITCAST(u32, f32, toward_zero | ((f64)nearest != x));
}

#define USES_FLOAT8 (USES(e4m3) || USES(e5m2))

#if (USES(f16) && !PTX_ARCH) || (USES_FLOAT8 && PTX_ARCH < 890)
typedef struct narrow_format {
    u32 width, fraction, bias; /* the first two count bits */
    u32 largest, overflow;     /* the bits of the largest finite value, and of what anything larger becomes */
    u32 infinity;              /* its bits, or 0 if there is none */
} narrow_format;

INLINE u32 narrow_encode(f32 x, narrow_format format) {
    u32 bits = BITCAST(f32, u32, x), magnitude = bits & 0x7fffffff, dropped = 23 - format.fraction;
    u32 rounding = (1U << (dropped - 1)) - 1 + (magnitude >> dropped & 1);
    u32 normal = (magnitude - ((127 - format.bias) << 23) + rounding) >> dropped;

    /* The last place of `anchor` is the smallest subnormal, so the addition does the rounding. */
    u32 anchor = (128 - format.bias + dropped) << 23;
    u32 subnormal = BITCAST(f32, u32, fabsf(x) + BITCAST(u32, f32, anchor)) - anchor;

    u32 result = magnitude < (128 - format.bias) << 23 ? subnormal : normal;
    u32 sign = 1U << (format.width - 1);
    result = result > format.overflow ? format.overflow : result;
    return (magnitude > 0x7f800000 ? sign - 1 : result) | (bits >> (32 - format.width) & sign);
}

INLINE f32 narrow_decode(u32 bits, narrow_format format) {
    u32 sign = 1U << (format.width - 1), magnitude = bits & (sign - 1);
    u32 normal = (magnitude << (23 - format.fraction)) + ((127 - format.bias) << 23);
    f32 smallest = BITCAST(u32, f32, (128 - format.bias - format.fraction) << 23);
    u32 subnormal = BITCAST(f32, u32, (f32)(i32)magnitude * smallest);
    u32 special = magnitude == format.infinity ? 0x7f800000 : 0x7fc00000;
    u32 result = magnitude >> format.fraction ? normal : subnormal;
    result = magnitude > format.largest ? special : result;
    return BITCAST(u32, f32, result | (bits & sign) << (32 - format.width));
}
#endif

#if USES(f16) || USES_FLOAT8
#if PTX_ARCH
INLINE f16 f16_from_f32(f32 x) {
    f16 result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result) : "f"(x));
    return result;
}
INLINE f16 f16_from_f64(f64 x) {
    f16 result;
    asm("cvt.rn.f16.f64 %0, %1;" : "=h"(result) : "d"(x));
    return result;
}
INLINE f32 f32_from_f16(f16 x) {
    f32 result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(x));
    return result;
}
#else
INLINE narrow_format f16_format(void) {
    narrow_format format = {16, 10, 15, 0x7bff, 0x7c00, 0x7c00};
    return format;
}
INLINE f16 f16_from_f32(f32 x) { return (f16)narrow_encode(x, f16_format()); }
INLINE f16 f16_from_f64(f64 x) { return f16_from_f32(f32_rounded_to_odd(x)); }
INLINE f32 f32_from_f16(f16 x) { return narrow_decode(x, f16_format()); }
#endif
#endif

#if USES(bf16)
INLINE bf16 bf16_from_f32(f32 x) {
#if PTX_ARCH >= 800
    bf16 result;
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(result) : "f"(x));
    return result;
#else
    u32 bits = BITCAST(f32, u32, x);
    return (bf16)((x != x ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1)) >> 16);
#endif
}
INLINE bf16 bf16_from_f64(f64 x) { return bf16_from_f32(f32_rounded_to_odd(x)); }
INLINE f32 f32_from_bf16(bf16 x) { return BITCAST(u32, f32, (u32)x << 16); }
#endif

#if USES_FLOAT8
#if PTX_ARCH >= 890
/* These instructions convert pairs; the low half is the one wanted. */
INLINE e4m3 e4m3_from_f32(f32 x) {
    u16 pair;
    asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(0.0F), "f"(x));
    return (e4m3)pair;
}
INLINE e5m2 e5m2_from_f32(f32 x) {
    u16 pair;
    asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(0.0F), "f"(x));
    return (e5m2)pair;
}
INLINE f32 f32_from_e4m3(e4m3 x) {
    u32 pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"((u16)x));
    return f32_from_f16((f16)pair);
}
#else
INLINE narrow_format e4m3_format(void) {
    narrow_format format = {8, 3, 7, 0x7e, 0x7e, 0};
    return format;
}
INLINE e4m3 e4m3_from_f32(f32 x) { return (e4m3)narrow_encode(x, e4m3_format()); }
INLINE e5m2 e5m2_from_f32(f32 x) {
    narrow_format format = {8, 2, 15, 0x7b, 0x7b, 0x7c};
    return (e5m2)narrow_encode(x, format);
}
INLINE f32 f32_from_e4m3(e4m3 x) { return narrow_decode(x, e4m3_format()); }
#endif
INLINE f32 f32_from_e5m2(e5m2 x) { return f32_from_f16((f16)(x << 8)); }
INLINE e4m3 e4m3_from_f64(f64 x) { return e4m3_from_f32(f32_rounded_to_odd(x)); }
INLINE e5m2 e5m2_from_f64(f64 x) { return e5m2_from_f32(f32_rounded_to_odd(x)); }
#endif
