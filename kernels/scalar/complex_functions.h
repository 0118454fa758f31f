/* Complex division and the elementary functions, computed in complex128 for both complex types. Infinities,
 * NaNs, signed zeros and branch cuts are the Array API standard's. The inverse functions and tanh use the
 * formulas of W. Kahan, "Branch Cuts for Complex Elementary Functions". */
#pragma once

#define LN_2 0.6931471805599453
#define HALF_PI 1.5707963267948966
#define NOT_A_NUMBER BITCAST(u64, f64, 0x7ff8000000000000)

/* exp overflows a little above this. */
#define EXP_LIMIT 709
#define EXP_AT_LIMIT 8.218407461554972e307

/* Beyond this a square may overflow, and 1 is lost beside the number. */
#define SQUARE_LIMIT 0x1p500

INLINE c128 complex_of(f64 re, f64 im) { return make_complex_f64(re, im); }
INLINE c128 complex_times(c128 z, f64 factor) { return complex_of(z.re * factor, z.im * factor); }
INLINE c128 complex_times_i(c128 z) { return complex_of(-z.im, z.re); }
INLINE c128 complex_over_i(c128 z) { return complex_of(z.im, -z.re); }
INLINE b8 complex_exceeds(c128 z, f64 limit) { return fabs(z.re) > limit || fabs(z.im) > limit; }

INLINE c128 c128_from_c64(c64 z) { return complex_of(z.re, z.im); }
INLINE c64 c64_from_c128(c128 z) { return make_complex_f32((f32)z.re, (f32)z.im); }

/* A power of four that moves z away from overflow and from the subnormals. */
INLINE f64 complex_rescaling(c128 z) {
    if (complex_exceeds(z, 0x1p1020))
        return 0.25;
    return complex_exceeds(z, 0x1p-960) ? 1 : 0x1p120;
}

/* Smith's method: dividing through by the larger part of b avoids its square. */
INLINE c128 divide_c128(c128 a, c128 b) {
    if (!nonzero_c128(b))
        return complex_of(a.re / fabs(b.re), a.im / fabs(b.im));
    f64 scale_a = complex_rescaling(a), scale_b = complex_rescaling(b);
    a = complex_times(a, scale_a);
    b = complex_times(b, scale_b);
    if (fabs(b.re) < fabs(b.im)) {
        a = complex_over_i(a);
        b = complex_over_i(b);
    }
    f64 ratio = b.im / b.re, divisor = b.re + b.im * ratio;
    c128 quotient = complex_of((a.re + a.im * ratio) / divisor, (a.im - a.re * ratio) / divisor);
    return complex_times(quotient, scale_b / scale_a);
}

INLINE c128 reciprocal_c128(c128 z) { return divide_c128(complex_of(1, 0), z); }

INLINE c128 sign_c128(c128 z) {
    if (isnan_c128(z) || (isinf_f64(z.re) && isinf_f64(z.im)))
        return complex_of(NOT_A_NUMBER, NOT_A_NUMBER);
    if (isinf_c128(z) || !nonzero_c128(z))
        return complex_of(isinf_f64(z.re) ? sign_f64(z.re) : 0, isinf_f64(z.im) ? sign_f64(z.im) : 0);
    z = complex_times(z, complex_rescaling(z));
    f64 size = abs_c128(z);
    return complex_of(z.re / size, z.im / size);
}

INLINE c128 sqrt_c128(c128 z) {
    if (isinf_f64(z.im))
        return complex_of(fabs(z.im), z.im);
    if (!nonzero_c128(z))
        return complex_of(0, z.im);
    f64 scale = complex_rescaling(z);
    c128 scaled = complex_times(z, scale);
    f64 larger = sqrt((fabs(scaled.re) + abs_c128(scaled)) / 2) / sqrt(scale);
    f64 smaller = fabs(z.im) / (2 * larger);
    return z.re < 0 ? complex_of(smaller, copysign(larger, z.im))
                    : complex_of(larger, copysign(smaller, z.im));
}

/* Exponentials and logarithms */

/* z times exp(x), which may be finite although exp(x) is not. */
INLINE c128 complex_times_exp(c128 z, f64 x) {
    for (int step = 0; step < 2 && x > EXP_LIMIT; step++, x -= EXP_LIMIT)
        z = complex_times(z, EXP_AT_LIMIT);
    return complex_times(z, exp(x));
}

INLINE c128 exp_c128(c128 z) {
    if (z.im == 0)
        return complex_of(exp(z.re), z.im);
    if (isinf_f64(z.re) && !isfinite_f64(z.im))
        return z.re < 0 ? complex_of(0, copysign(0.0, z.im)) : complex_of(z.re, NOT_A_NUMBER);
    return complex_times_exp(complex_of(cos(z.im), sin(z.im)), z.re);
}

INLINE c128 expm1_c128(c128 z) {
    if (z.im == 0)
        return complex_of(z.re == 0 ? 0 : expm1(z.re), z.im);
    c128 power = exp_c128(z);
    if (fabs(z.re) > 1)
        return complex_of(power.re - 1, power.im);
    f64 half_sine = sin(z.im / 2);
    return complex_of(expm1(z.re) * cos(z.im) - 2 * half_sine * half_sine, power.im);
}

/* log |z|. Near the unit circle, |z| itself would round the answer away. */
INLINE f64 complex_log_abs(c128 z) {
    f64 scale = complex_rescaling(z), size = abs_c128(complex_times(z, scale));
    if (size > 0.5 && size < 2) {
        f64 larger = maximum_f64(fabs(z.re), fabs(z.im)), smaller = minimum_f64(fabs(z.re), fabs(z.im));
        return log1p((larger - 1) * (larger + 1) + smaller * smaller) / 2;
    }
    return scale == 1 ? log(size) : log(size) - log(scale);
}

INLINE c128 log_c128(c128 z) { return complex_of(complex_log_abs(z), atan2(z.im, z.re)); }
INLINE c128 log2_c128(c128 z) { return complex_times(log_c128(z), 1.4426950408889634); }
INLINE c128 log10_c128(c128 z) { return complex_times(log_c128(z), 0.4342944819032518); }

INLINE c128 log1p_c128(c128 z) {
    if (complex_exceeds(z, 0.5))
        return log_c128(complex_of(1 + z.re, z.im));
    return complex_of(log1p(z.re * (2 + z.re) + z.im * z.im) / 2, atan2(z.im, 1 + z.re));
}

/* Small whole powers are multiplied out, so that i squared is exactly -1. */
INLINE c128 pow_c128(c128 base, c128 exponent) {
    if (!nonzero_c128(exponent))
        return complex_of(1, 0);
    if (!nonzero_c128(base))
        return exponent.re > 0 ? complex_of(0, 0) : complex_of(NOT_A_NUMBER, NOT_A_NUMBER);
    if (exponent.im == 0 && fabs(exponent.re) < 100 && exponent.re == trunc(exponent.re)) {
        c128 result = complex_of(1, 0), power = base;
        for (int rest = (int)fabs(exponent.re); rest; rest >>= 1, power = square_c128(power))
            result = rest & 1 ? multiply_c128(result, power) : result;
        if (isfinite_c128(result) && complex_exceeds(result, 0x1p-1022))
            return exponent.re < 0 ? reciprocal_c128(result) : result;
    }
    return exp_c128(multiply_c128(exponent, log_c128(base)));
}

/* Hyperbolic functions, and the circular ones as their rotations */

/* (a cosh x, b sinh x), without overflow on the way. */
INLINE c128 complex_hyperbolic(f64 x, f64 a, f64 b) {
    if (fabs(x) > EXP_LIMIT)
        return complex_times_exp(complex_times(complex_of(a, x < 0 ? -b : b), EXP_AT_LIMIT / 2),
                                 fabs(x) - EXP_LIMIT);
    return complex_of(a * cosh(x), b * sinh(x));
}

INLINE c128 sinh_c128(c128 z) {
    if (z.im == 0)
        return complex_of(sinh(z.re), z.im);
    if (!isfinite_f64(z.im) && (z.re == 0 || isinf_f64(z.re)))
        return complex_of(z.re, NOT_A_NUMBER);
    c128 swapped = complex_hyperbolic(z.re, sin(z.im), cos(z.im));
    return complex_of(swapped.im, swapped.re);
}

INLINE c128 cosh_c128(c128 z) {
    if (z.im == 0)
        return complex_of(cosh(z.re), z.im * copysign(1.0, z.re));
    if (!isfinite_f64(z.im) && (z.re == 0 || isinf_f64(z.re)))
        return z.re == 0 ? complex_of(NOT_A_NUMBER, 0) : complex_of(fabs(z.re), NOT_A_NUMBER);
    return complex_hyperbolic(z.re, cos(z.im), sin(z.im));
}

INLINE c128 tanh_c128(c128 z) {
    if (z.im == 0 || isinf_f64(z.re))
        return complex_of(tanh(z.re), copysign(0.0, z.im));
    if (!isfinite_f64(z.im))
        return complex_of(z.re == 0 ? z.re : NOT_A_NUMBER, NOT_A_NUMBER);
    f64 tangent = tan(z.im), secant_squared = 1 + tangent * tangent;
    if (fabs(z.re) > 22) /* the real part has rounded to 1 */
        return complex_of(copysign(1.0, z.re), 4 * tangent / secant_squared * exp(-2 * fabs(z.re)));
    f64 sine = sinh(z.re), divisor = 1 + secant_squared * sine * sine;
    return complex_of(secant_squared * sqrt(1 + sine * sine) * sine / divisor, tangent / divisor);
}

INLINE c128 sin_c128(c128 z) { return complex_over_i(sinh_c128(complex_times_i(z))); }
INLINE c128 cos_c128(c128 z) { return cosh_c128(complex_times_i(z)); }
INLINE c128 tan_c128(c128 z) { return complex_over_i(tanh_c128(complex_times_i(z))); }

/* Their inverses */

/* The arc sine and arc cosine share an imaginary part, but for its sign. */
typedef struct complex_arcs {
    f64 sine, cosine, im;
} complex_arcs;

INLINE complex_arcs complex_arcs_of(c128 z) {
    if (complex_exceeds(z, SQUARE_LIMIT)) {
        complex_arcs far = {atan2(z.re, fabs(z.im)), atan2(fabs(z.im), z.re),
                            copysign(complex_log_abs(z) + LN_2, z.im)};
        return far;
    }
    if (z.re == 0) {
        complex_arcs on_axis = {z.re, HALF_PI, asinh(z.im)};
        return on_axis;
    }
    c128 minus = sqrt_c128(complex_of(1 - z.re, -z.im)), plus = sqrt_c128(complex_of(1 + z.re, z.im));
    complex_arcs arcs = {atan2(z.re, minus.re * plus.re - minus.im * plus.im), 2 * atan2(minus.re, plus.re),
                         asinh(minus.re * plus.im - minus.im * plus.re)};
    return arcs;
}

INLINE c128 asin_c128(c128 z) {
    complex_arcs arcs = complex_arcs_of(z);
    return complex_of(arcs.sine, arcs.im);
}

INLINE c128 acos_c128(c128 z) {
    complex_arcs arcs = complex_arcs_of(z);
    return complex_of(arcs.cosine, -arcs.im);
}

INLINE c128 acosh_c128(c128 z) {
    complex_arcs arcs = complex_arcs_of(z);
    return complex_of(fabs(arcs.im), copysign(arcs.cosine, z.im));
}

INLINE c128 asinh_c128(c128 z) { return complex_times_i(asin_c128(complex_over_i(z))); }

INLINE c128 atanh_c128(c128 z) {
    f64 x = fabs(z.re), y = z.im;
    if (complex_exceeds(z, SQUARE_LIMIT)) {
        f64 re = isinf_c128(z) ? 0 : reciprocal_c128(z).re;
        return complex_of(copysign(re, z.re),
                          isnan_f64(y) || isnan_f64(re) ? NOT_A_NUMBER : copysign(HALF_PI, y));
    }
    if (x == 0)
        return complex_of(z.re, atan(y));
    b8 near_pole = x == 1 && fabs(y) < 1 / SQUARE_LIMIT;
    f64 re = near_pole ? (LN_2 - log(fabs(y))) / 2 : log1p(4 * x / ((1 - x) * (1 - x) + y * y)) / 4;
    return complex_of(copysign(re, z.re), atan2(2 * y, (1 - x) * (1 + x) - y * y) / 2);
}

INLINE c128 atan_c128(c128 z) { return complex_over_i(atanh_c128(complex_times_i(z))); }

/* complex64 */

#define THROUGH_C128(name) \
    INLINE c64 name##_c64(c64 z) { return c64_from_c128(name##_c128(c128_from_c64(z))); }
THROUGH_C128(acos)
THROUGH_C128(acosh)
THROUGH_C128(asin)
THROUGH_C128(asinh)
THROUGH_C128(atan)
THROUGH_C128(atanh)
THROUGH_C128(cos)
THROUGH_C128(cosh)
THROUGH_C128(exp)
THROUGH_C128(expm1)
THROUGH_C128(log)
THROUGH_C128(log10)
THROUGH_C128(log1p)
THROUGH_C128(log2)
THROUGH_C128(reciprocal)
THROUGH_C128(sign)
THROUGH_C128(sin)
THROUGH_C128(sinh)
THROUGH_C128(sqrt)
THROUGH_C128(tan)
THROUGH_C128(tanh)

INLINE c64 divide_c64(c64 a, c64 b) { return c64_from_c128(divide_c128(c128_from_c64(a), c128_from_c64(b))); }
INLINE c64 pow_c64(c64 a, c64 b) { return c64_from_c128(pow_c128(c128_from_c64(a), c128_from_c64(b))); }
