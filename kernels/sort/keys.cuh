/* The start of every sorting kernel. The source defines BITS and TOP_BITS, as sort/order.h describes them. */
#pragma once

#include "sort/arguments.h"

#include "sort/order.h"

INLINE BITS key_of(BITS bits, u64 flip) { return PASTE(sort_key_, BITS)(bits, TOP_BITS, (BITS)flip); }

INLINE u32 digit_of(BITS bits, u64 flip, u32 pass) {
    return (u32)(key_of(bits, flip) >> pass * SORT_DIGIT_BITS) % SORT_DIGITS;
}

enum { PASSES = 8 * sizeof(BITS) / SORT_DIGIT_BITS };

/* After a long sort's tickets: for each pass, whether some row has two keys that differ in its digit. */
INLINE u64 *digits_vary(const sort_arguments &a) { return a.tickets + PASSES; }
