/* The reference for element-wise operations. */
#include "support/reference.h"

static long double missing(tarry_op op) {
    cr_assert_fail("there is no reference for %s", tarry_op_name(op));
    return NAN;
}

/* Operations whose result is an operand or a truth value, on any real dtype. */
static long double apply_ordered(tarry_op op, long double a, long double b, long double c) {
    switch (op) {
    case TARRY_OP_ABS: return fabsl(a);
    case TARRY_OP_CEIL: return ceill(a);
    case TARRY_OP_CLIP:
        return apply_ordered(TARRY_OP_MINIMUM, apply_ordered(TARRY_OP_MAXIMUM, a, b, 0), c, 0);
    case TARRY_OP_CONJ:
    case TARRY_OP_POSITIVE:
    case TARRY_OP_REAL: return a;
    case TARRY_OP_FLOOR: return floorl(a);
    case TARRY_OP_FMAX: return isnan(a) ? b : isnan(b) ? a : apply_ordered(TARRY_OP_MAXIMUM, a, b, 0);
    case TARRY_OP_FMIN: return isnan(a) ? b : isnan(b) ? a : apply_ordered(TARRY_OP_MINIMUM, a, b, 0);
    case TARRY_OP_GREATER: return a > b;
    case TARRY_OP_GREATER_EQUAL: return a >= b;
    case TARRY_OP_IMAG: return 0;
    case TARRY_OP_LESS: return a < b;
    case TARRY_OP_LESS_EQUAL: return a <= b;
    case TARRY_OP_MAXIMUM: return isnan(a) || a > b || (a == b && signbit(b)) ? a : b;
    case TARRY_OP_MINIMUM: return isnan(a) || a < b || (a == b && signbit(a)) ? a : b;
    case TARRY_OP_ROUND: return rintl(a);
    case TARRY_OP_SIGN: return isnan(a) ? a : a == 0 ? 0 : copysignl(1, a);
    case TARRY_OP_SIGNBIT: return signbit(a) != 0;
    case TARRY_OP_TRUNC: return truncl(a);
    default: return missing(op);
    }
}

/* Only the low 64 bits of a product are ever wanted. */
static __int128 low_product(__int128 a, __int128 b) { return (uint64_t)a * (uint64_t)b; }

static __int128 integer_power(__int128 base, __int128 exponent) {
    if (exponent < 0)
        return base == 1 || base == -1 ? integer_power(base, -exponent) : 0;
    if (exponent == 0)
        return 1;
    __int128 root = integer_power(base, exponent / 2);
    return low_product(low_product(root, root), exponent % 2 ? base : 1);
}

static __int128 floor_quotient(__int128 a, __int128 b) { return (a - (a % b + b) % b) / b; }

static __int128 apply_integer(tarry_op op, tarry_dtype dtype, __int128 a, __int128 b, __int128 c) {
    __int128 shifted_one = (__int128)1 << (b >= 0 && b < 64 ? b : 64);
    switch (op) {
    case TARRY_OP_ADD: return a + b;
    case TARRY_OP_BITWISE_AND: return a & b;
    case TARRY_OP_BITWISE_INVERT: return dtype == TARRY_BOOL ? !a : ~a;
    case TARRY_OP_BITWISE_LEFT_SHIFT: return low_product(a, shifted_one);
    case TARRY_OP_BITWISE_OR: return a | b;
    case TARRY_OP_BITWISE_RIGHT_SHIFT: return floor_quotient(a, shifted_one);
    case TARRY_OP_BITWISE_XOR: return a ^ b;
    case TARRY_OP_FLOOR_DIVIDE: return b ? floor_quotient(a, b) : 0;
    case TARRY_OP_FMOD: return b ? a % b : 0;
    case TARRY_OP_MULTIPLY: return low_product(a, b);
    case TARRY_OP_NEGATIVE: return -a;
    case TARRY_OP_POW: return integer_power(a, b);
    case TARRY_OP_RECIPROCAL: return a ? 1 / a : 0;
    case TARRY_OP_REMAINDER: return b ? a - b * floor_quotient(a, b) : 0;
    case TARRY_OP_SQUARE: return low_product(a, a);
    case TARRY_OP_SUBTRACT: return a - b;
    default: return (__int128)apply_ordered(op, (long double)a, (long double)b, (long double)c);
    }
}

/* Where an operand is infinite, the Array API standard wants the plain quotient. */
static long double float_floor_quotient(long double a, long double b) {
    if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0)
        return a / b;
    long double rest = fmodl(a, b), truncated = copysignl(rintl((a - rest) / b), a / b);
    return rest != 0 && a / b < 0 ? truncated - 1 : truncated;
}

static double float_remainder(double a, double b) {
    double rest = fmod(a, b);
    return rest == 0 ? copysign(0, b) : !signbit(rest) == !signbit(b) ? rest : rest + b;
}

static long double next_toward(long double a, long double b, tarry_dtype dtype) {
    if (isnan(a) || isnan(b) || a == b)
        return isnan(a) ? a : b;
    if (isinf(a))
        return copysignl(reference_largest(dtype), a);
    long double next = a + copysignl(reference_ulp(nextafterl(a, b), dtype), b - a);
    return next == 0 ? copysignl(0, a) : next;
}

static long double log_of_sum(long double a, long double b) {
    if (isnan(a) || isnan(b) || isinf(fmaxl(a, b)))
        return isnan(a) || isnan(b) ? NAN : fmaxl(a, b);
    return fmaxl(a, b) + logl(expl(a - fmaxl(a, b)) + expl(b - fmaxl(a, b)));
}

/* Arithmetic is done in double: rounding that to float32 is the same as rounding once. */
static long double apply_float(tarry_op op, tarry_dtype dtype, double a, double b, double c) {
    switch (op) {
    case TARRY_OP_ACOS: return acosl(a);
    case TARRY_OP_ACOSH: return acoshl(a);
    case TARRY_OP_ADD: return a + b;
    case TARRY_OP_ASIN: return asinl(a);
    case TARRY_OP_ASINH: return asinhl(a);
    case TARRY_OP_ATAN: return atanl(a);
    case TARRY_OP_ATAN2: return atan2l(a, b);
    case TARRY_OP_ATANH: return atanhl(a);
    case TARRY_OP_CBRT: return cbrtl(a);
    case TARRY_OP_COPYSIGN: return copysignl(a, b);
    case TARRY_OP_COS: return cosl(a);
    case TARRY_OP_COSH: return coshl(a);
    case TARRY_OP_DIVIDE: return a / b;
    case TARRY_OP_ERF: return erfl(a);
    case TARRY_OP_ERFC: return erfcl(a);
    case TARRY_OP_EXP: return expl(a);
    case TARRY_OP_EXP2: return exp2l(a);
    case TARRY_OP_EXPM1: return expm1l(a);
    case TARRY_OP_FLOOR_DIVIDE: return float_floor_quotient(a, b);
    case TARRY_OP_FMOD: return fmodl(a, b);
    case TARRY_OP_GAMMA: return tgammal(a);
    case TARRY_OP_HYPOT: return hypotl(a, b);
    case TARRY_OP_LGAMMA: return lgammal_r(a, &(int){0});
    case TARRY_OP_LOG: return logl(a);
    case TARRY_OP_LOG10: return log10l(a);
    case TARRY_OP_LOG1P: return log1pl(a);
    case TARRY_OP_LOG2: return log2l(a);
    case TARRY_OP_LOGADDEXP: return log_of_sum(a, b);
    case TARRY_OP_MULTIPLY: return a * b;
    case TARRY_OP_NEGATIVE: return -a;
    case TARRY_OP_NEXTAFTER: return next_toward(a, b, dtype);
    case TARRY_OP_POW: return powl(a, b);
    case TARRY_OP_RECIPROCAL: return 1 / a;
    case TARRY_OP_REMAINDER: return float_remainder(a, b);
    case TARRY_OP_RSQRT: return 1 / sqrtl(a);
    case TARRY_OP_SIN: return sinl(a);
    case TARRY_OP_SINH: return sinhl(a);
    case TARRY_OP_SQRT: return sqrt(a);
    case TARRY_OP_SQUARE: return a * a;
    case TARRY_OP_SUBTRACT: return a - b;
    case TARRY_OP_TAN: return tanl(a);
    case TARRY_OP_TANH: return tanhl(a);
    default: return apply_ordered(op, a, b, c);
    }
}

static double part_product(long double a, long double b, tarry_dtype dtype) {
    return (double)creall(reference_from_float((double)a * (double)b, dtype));
}

static number complex_product(number a, number b, tarry_dtype dtype) {
    return NUMBER_OF(part_product(creall(a), creall(b), dtype) - part_product(cimagl(a), cimagl(b), dtype),
                     part_product(creall(a), cimagl(b), dtype) + part_product(cimagl(a), creall(b), dtype));
}

static number apply_complex(tarry_op op, tarry_dtype dtype, number a, number b) {
    switch (op) {
    case TARRY_OP_ABS: return cabsl(a);
    case TARRY_OP_ACOS: return cacosl(a);
    case TARRY_OP_ACOSH: return cacoshl(a);
    case TARRY_OP_ADD: return (double complex)a + (double complex)b;
    case TARRY_OP_ASIN: return casinl(a);
    case TARRY_OP_ASINH: return casinhl(a);
    case TARRY_OP_ATAN: return catanl(a);
    case TARRY_OP_ATANH: return catanhl(a);
    case TARRY_OP_CONJ: return conjl(a);
    case TARRY_OP_COS: return ccosl(a);
    case TARRY_OP_COSH: return ccoshl(a);
    case TARRY_OP_DIVIDE: return a / b;
    case TARRY_OP_EXP: return cexpl(a);
    case TARRY_OP_EXPM1:
        return fabsl(creall(a)) < 2 && isfinite(cimagl(a)) ? 2 * cexpl(a / 2) * csinhl(a / 2) : cexpl(a) - 1;
    case TARRY_OP_IMAG: return cimagl(a);
    case TARRY_OP_LOG: return clogl(a);
    case TARRY_OP_LOG10: return clogl(a) / logl(10);
    case TARRY_OP_LOG1P: /* Clang would add 1 + 0i, and lose the sign of an imaginary zero. */
        return cabsl(a) < 0.5 ? 2 * catanhl(a / (2 + a)) : clogl(a - -1);
    case TARRY_OP_LOG2: return clogl(a) / logl(2);
    case TARRY_OP_MULTIPLY: return complex_product(a, b, dtype);
    case TARRY_OP_NEGATIVE: return -a;
    case TARRY_OP_POSITIVE: return a;
    case TARRY_OP_POW: return cpowl(a, b);
    case TARRY_OP_REAL: return creall(a);
    case TARRY_OP_RECIPROCAL: return 1 / a;
    case TARRY_OP_ROUND: return NUMBER_OF(rintl(creall(a)), rintl(cimagl(a)));
    case TARRY_OP_SIGN: return a / cabsl(a);
    case TARRY_OP_SIN: return csinl(a);
    case TARRY_OP_SINH: return csinhl(a);
    case TARRY_OP_SQRT: return csqrtl(a);
    case TARRY_OP_SQUARE: return complex_product(a, a, dtype);
    case TARRY_OP_SUBTRACT: return (double complex)a - (double complex)b;
    case TARRY_OP_TAN: return ctanl(a);
    case TARRY_OP_TANH: return ctanhl(a);
    default: return missing(op);
    }
}

number reference_apply(tarry_op op, tarry_dtype dtype, const number *operands) {
    number a = operands[0], b = operands[1], c = operands[2];
    switch (op) {
    case TARRY_OP_EQUAL: return a == b;
    case TARRY_OP_ISFINITE: return isfinite(creall(a)) && isfinite(cimagl(a));
    case TARRY_OP_ISINF: return isinf(creall(a)) || isinf(cimagl(a));
    case TARRY_OP_ISNAN: return isnan(creall(a)) || isnan(cimagl(a));
    case TARRY_OP_LOGICAL_AND: return a != 0 && b != 0;
    case TARRY_OP_LOGICAL_NOT: return a == 0;
    case TARRY_OP_LOGICAL_OR: return a != 0 || b != 0;
    case TARRY_OP_LOGICAL_XOR: return (a != 0) != (b != 0);
    case TARRY_OP_MAKE_COMPLEX: return NUMBER_OF(creall(a), creall(b));
    case TARRY_OP_NOT_EQUAL: return a != b;
    case TARRY_OP_WHERE: return a != 0 ? b : c;
    default: break;
    }
    if (tarry_dtype_kind(dtype) == TARRY_KIND_COMPLEX)
        return apply_complex(op, dtype, a, b);
    if (tarry_dtype_kind(dtype) == TARRY_KIND_FLOAT)
        return apply_float(op, dtype, (double)creall(a), (double)creall(b), (double)creall(c));
    return reference_from_integer(
        apply_integer(op, dtype, (__int128)creall(a), (__int128)creall(b), (__int128)creall(c)), dtype);
}
