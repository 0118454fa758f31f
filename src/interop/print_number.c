/* Elements as NumPy 2.3 and later write them: the notation, the digits and the padding. */
#include "interop/print_number.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/dtype.h"
#include "base/shape.h"
#include "interop/print_decimal.h"

enum { MOST_FRACTION_DIGITS = 8, LEAST_EXPONENT_DIGITS = 2 };

/* Scientific notation is used below SMALL, and in an array whose magnitudes differ by over WIDE_RATIO. */
static const double SMALL = 1e-4, WIDE_RATIO = 1000;

__attribute__((format(printf, 1, 2))) static word word_of(const char *format, ...) {
    word result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

static int length_of(word w) { return (int)strlen(w.text); }

static void widen(int *width, int needed) { *width = (int)max64(*width, needed); }

/* Floats that NumPy lacks are shown as float32, as their own shortest digits mislead: 448 reads 450. */
static tarry_dtype shown_dtype(tarry_dtype dtype) {
    return dtype_is_narrow(dtype) && dtype != TARRY_FLOAT16 ? TARRY_FLOAT32 : dtype_part(dtype);
}

/* The magnitude from which scientific notation is used. */
static double large(tarry_dtype dtype, bool alone) {
    if (dtype == TARRY_FLOAT64)
        return alone ? 1e16 : 1e8;
    return dtype == TARRY_FLOAT32 ? 1e6 : 1e3;
}

static const char *sign_of(double value, bool always) {
    if (signbit(value) && !isnan(value))
        return "-";
    return always ? "+" : "";
}

static word not_finite(double value, bool imaginary) {
    return word_of("%s%s", sign_of(value, imaginary), isnan(value) ? "nan" : "inf");
}

/* A finite number's text, on each side of the decimal point. */
typedef struct pieces {
    word whole, fraction;
    int exponent;
} pieces;

static pieces split(decimal d, const char *sign, bool scientific) {
    static const char zeros[] = "0000000000000000";
    int count = (int)strlen(d.digits), before = scientific ? 1 : d.exponent + 1;
    if (before <= 0)
        return (pieces){word_of("%s0", sign), word_of("%.*s%s", -before, zeros, d.digits), 0};
    int present = (int)min64(before, count);
    return (pieces){word_of("%s%.*s%.*s", sign, present, d.digits, before - present, zeros),
                    word_of("%s", d.digits + present), d.exponent};
}

static pieces split_shortest(const column *c, double value) {
    int most = 1 + MOST_FRACTION_DIGITS;
    if (!c->scientific)
        most += decimal_fixed(fabs(value), c->dtype, DECIMAL_MOST_DIGITS).exponent;
    return split(decimal_shortest(fabs(value), c->dtype, most), sign_of(value, c->imaginary), c->scientific);
}

static word exponent_text(int exponent, int width) {
    return word_of("e%c%0*d", exponent < 0 ? '-' : '+', width, abs(exponent));
}

/* The columns from the decimal point on. */
static int right_width(const column *c) {
    return 1 + c->fraction_width + (c->scientific ? 2 + c->exponent_width : 0);
}

/* The column is every `step`th of `count` numbers. NumPy compares in the dtype itself. */
static bool needs_scientific(tarry_dtype dtype, const double *values, int64_t count, int step) {
    double least = INFINITY, most = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(values[i * step]) && values[i * step] != 0) {
            least = fmin(least, fabs(values[i * step]));
            most = fmax(most, fabs(values[i * step]));
        }
    return most >= large(dtype, false) || least < decimal_round_to(SMALL, dtype) ||
           decimal_round_to(most / least, dtype) > WIDE_RATIO;
}

static column measure_column(tarry_dtype dtype, bool imaginary, const double *values, int64_t count,
                             int step) {
    column c = {dtype, imaginary, needs_scientific(dtype, values, count, step), 0, 0, LEAST_EXPONENT_DIGITS};
    int not_finite_width = 0;
    for (int64_t i = 0; i < count; i++) {
        double value = values[i * step];
        if (!isfinite(value)) {
            widen(&not_finite_width, length_of(not_finite(value, imaginary)));
            continue;
        }
        pieces p = split_shortest(&c, value);
        widen(&c.whole_width, length_of(p.whole));
        widen(&c.fraction_width, length_of(p.fraction));
        widen(&c.exponent_width, length_of(word_of("%d", abs(p.exponent))));
    }
    widen(&c.whole_width, not_finite_width - right_width(&c));
    return c;
}

static word in_column(const column *c, double value) {
    const char *unit = c->imaginary ? "j" : "";
    if (!isfinite(value))
        return word_of("%*s%s", c->whole_width + right_width(c), not_finite(value, c->imaginary).text, unit);
    if (c->scientific) {
        decimal d = decimal_fixed(fabs(value), c->dtype, 1 + c->fraction_width);
        pieces p = split(d, sign_of(value, c->imaginary), true);
        return word_of("%*s.%s%s%s", c->whole_width, p.whole.text, p.fraction.text,
                       exponent_text(p.exponent, c->exponent_width).text, unit);
    }
    pieces p = split_shortest(c, value);
    return word_of("%*s.%s%s%*s", c->whole_width, p.whole.text, p.fraction.text, unit,
                   c->fraction_width - length_of(p.fraction), "");
}

/* `ending` follows a whole number in positional notation. */
static word real_alone(tarry_dtype dtype, double value, bool always_signed, const char *ending) {
    if (!isfinite(value))
        return not_finite(value, always_signed);
    double magnitude = fabs(value);
    bool scientific = magnitude != 0 && (magnitude < SMALL || magnitude >= large(dtype, true));
    decimal d = decimal_shortest(magnitude, dtype, DECIMAL_MOST_DIGITS);
    pieces p = split(d, sign_of(value, always_signed), scientific);
    word number = length_of(p.fraction) ? word_of("%s.%s", p.whole.text, p.fraction.text)
                                        : word_of("%s%s", p.whole.text, scientific ? "" : ending);
    return scientific ? word_of("%s%s", number.text, exponent_text(p.exponent, LEAST_EXPONENT_DIGITS).text)
                      : number;
}

static word integer_text(tarry_kind kind, const void *elements, int64_t index) {
    int64_t value = ((const int64_t *)elements)[index];
    if (kind == TARRY_KIND_BOOL)
        return word_of("%s", value ? "True" : "False");
    return kind == TARRY_KIND_SIGNED ? word_of("%" PRId64, value) : word_of("%" PRIu64, (uint64_t)value);
}

tarry_dtype number_widest(tarry_dtype dtype) {
    switch (dtypes[dtype].kind) {
    case TARRY_KIND_UNSIGNED: return TARRY_UINT64;
    case TARRY_KIND_FLOAT: return TARRY_FLOAT64;
    case TARRY_KIND_COMPLEX: return TARRY_COMPLEX128;
    default: return TARRY_INT64;
    }
}

number_style number_style_of(tarry_dtype dtype, const void *elements, int64_t count) {
    number_style style = {.kind = dtypes[dtype].kind};
    if (dtype_is_inexact(dtype)) {
        int parts = 1 + dtype_is_complex(dtype);
        for (int part = 0; part < parts; part++)
            style.parts[part] =
                measure_column(shown_dtype(dtype), part, (const double *)elements + part, count, parts);
    } else if (style.kind == TARRY_KIND_BOOL) {
        style.integer_width = (int)strlen("False");
    } else {
        for (int64_t i = 0; i < count; i++)
            widen(&style.integer_width, length_of(integer_text(style.kind, elements, i)));
    }
    return style;
}

word number_in_style(const number_style *style, const void *elements, int64_t index) {
    const double *values = elements;
    switch (style->kind) {
    case TARRY_KIND_FLOAT: return in_column(&style->parts[0], values[index]);
    case TARRY_KIND_COMPLEX:
        return word_of("%s%s", in_column(&style->parts[0], values[2 * index]).text,
                       in_column(&style->parts[1], values[2 * index + 1]).text);
    default: return word_of("%*s", style->integer_width, integer_text(style->kind, elements, index).text);
    }
}

word number_alone(tarry_dtype dtype, const void *element) {
    if (!dtype_is_inexact(dtype))
        return integer_text(dtypes[dtype].kind, element, 0);
    const double *parts = element;
    tarry_dtype shown = shown_dtype(dtype);
    if (!dtype_is_complex(dtype))
        return real_alone(shown, parts[0], false, ".0");
    if (parts[0] == 0 && !signbit(parts[0]))
        return word_of("%sj", real_alone(shown, parts[1], false, "").text);
    return word_of("(%s%sj)", real_alone(shown, parts[0], false, "").text,
                   real_alone(shown, parts[1], true, "").text);
}
