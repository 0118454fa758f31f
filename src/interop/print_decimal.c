/* The decimal digits of a float. The C library rounds and parses; the locale's decimal point is skipped in
 * what it writes and absent from what it reads. */
#include "interop/print_decimal.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { HALF_FRACTION_BITS = 10, HALF_LEAST_EXPONENT = -14 };

/* The number integer x 10^power. */
typedef struct scaled {
    uint64_t integer;
    int power;
} scaled;

double decimal_round_to(double magnitude, tarry_dtype dtype) {
    if (dtype != TARRY_FLOAT16)
        return dtype == TARRY_FLOAT32 ? (float)magnitude : magnitude;
    double spacing = exp2(fmax(logb(magnitude), HALF_LEAST_EXPONENT) - HALF_FRACTION_BITS);
    return nearbyint(magnitude / spacing) * spacing;
}

static scaled nearest(double magnitude, int count) {
    char text[48];
    snprintf(text, sizeof text, "%.*e", count - 1, magnitude);
    const char *exponent = strrchr(text, 'e');
    scaled result = {0, (int)strtol(exponent + 1, NULL, 10) - (count - 1)};
    for (const char *c = text; c < exponent; c++)
        if (*c >= '0' && *c <= '9')
            result.integer = result.integer * 10 + (uint64_t)(*c - '0');
    return result;
}

static bool reads_back(scaled number, double magnitude, tarry_dtype dtype) {
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", number.integer, number.power);
    /* Going through a double would round a float32 twice. A float16 has too few digits for that to matter. */
    return magnitude ==
           (dtype == TARRY_FLOAT32 ? strtof(text, NULL) : decimal_round_to(strtod(text, NULL), dtype));
}

/* Rounds to `count` digits, and tells whether they read back. Floats are spaced twice as widely above a power
 * of two as below it, so there the next number up may do so when the nearest does not. */
static bool round_to_digits(double magnitude, tarry_dtype dtype, int count, scaled *out) {
    *out = nearest(magnitude, count);
    if (reads_back(*out, magnitude, dtype))
        return true;
    scaled above = {out->integer + 1, out->power};
    if (!reads_back(above, magnitude, dtype))
        return false;
    *out = above;
    return true;
}

static decimal spell(scaled number) {
    decimal result;
    int count = snprintf(result.digits, sizeof result.digits, "%" PRIu64, number.integer);
    result.exponent = number.integer ? number.power + count - 1 : 0;
    return result;
}

decimal decimal_shortest(double magnitude, tarry_dtype dtype, int most) {
    scaled number;
    int count = 1;
    while (!round_to_digits(magnitude, dtype, count, &number) && count < most)
        count++;
    for (; number.integer && number.integer % 10 == 0; number.power++)
        number.integer /= 10;
    return spell(number);
}

decimal decimal_fixed(double magnitude, tarry_dtype dtype, int count) {
    scaled number;
    round_to_digits(magnitude, dtype, count, &number);
    decimal result = spell(number);
    for (size_t i = strlen(result.digits); i < (size_t)count; i++)
        result.digits[i] = '0';
    result.digits[count] = '\0';
    return result;
}
