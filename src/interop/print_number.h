/* Elements as NumPy writes them. They are given as the widest dtype of their kind. */
#pragma once

#include <stdbool.h>
#include <tarry/dtype.h>

typedef struct word {
    char text[96];
} word;

/* How the real numbers in one column line up. */
typedef struct column {
    tarry_dtype dtype; /* whose digits are shown: float16, float32 or float64 */
    bool imaginary;    /* always signed, and followed by j */
    bool scientific;
    int whole_width, fraction_width, exponent_width;
} column;

/* What the elements of one array share. */
typedef struct number_style {
    tarry_kind kind;
    int integer_width;
    column parts[2];
} number_style;

/* The dtype that elements of `dtype` are given as. */
tarry_dtype number_widest(tarry_dtype dtype);

number_style number_style_of(tarry_dtype dtype, const void *elements, int64_t count);
word number_in_style(const number_style *style, const void *elements, int64_t index);

/* An element that stands alone, with all its digits and no padding. */
word number_alone(tarry_dtype dtype, const void *element);
