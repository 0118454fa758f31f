/* Operations on bool. Operands and results are 0 or 1. */
#pragma once

#define T b8
#include "scalar/whole.h"
#undef T

INLINE b8 logical_and_b8(b8 a, b8 b) { return a & b; }
INLINE b8 logical_or_b8(b8 a, b8 b) { return a | b; }
INLINE b8 logical_xor_b8(b8 a, b8 b) { return a ^ b; }
INLINE b8 logical_not_b8(b8 x) { return x ^ 1; }
INLINE b8 bitwise_invert_b8(b8 x) { return logical_not_b8(x); }
INLINE b8 add_b8(b8 a, b8 b) { return logical_or_b8(a, b); }
INLINE b8 multiply_b8(b8 a, b8 b) { return logical_and_b8(a, b); }
INLINE b8 abs_b8(b8 x) { return x; }
