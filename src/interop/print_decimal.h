/* The decimal digits of a float, whatever the locale. */
#pragma once

#include <tarry/dtype.h>

enum { DECIMAL_MOST_DIGITS = 17 };

/* The number d.ddd x 10^exponent. */
typedef struct decimal {
    char digits[DECIMAL_MOST_DIGITS + 7];
    int exponent;
} decimal;

/* Below, `dtype` is float16, float32 or float64, and `magnitude` is finite and not negative. */

/* The nearest value of the dtype; one beyond its range stays beyond it. */
double decimal_round_to(double magnitude, tarry_dtype dtype);

/* The fewest digits that read back as `magnitude`, with no trailing zeros. If that takes more than `most`, it
 * is rounded to that many. */
decimal decimal_shortest(double magnitude, tarry_dtype dtype, int most);

/* Exactly `count` digits. */
decimal decimal_fixed(double magnitude, tarry_dtype dtype, int count);
