/* What bool and the integers share, for a type T. */

INLINE T TYPED(bitwise_and)(T a, T b) { return (T)(a & b); }
INLINE T TYPED(bitwise_or)(T a, T b) { return (T)(a | b); }
INLINE T TYPED(bitwise_xor)(T a, T b) { return (T)(a ^ b); }
INLINE T TYPED(maximum)(T a, T b) { return (T)(a > b ? a : b); }
INLINE T TYPED(minimum)(T a, T b) { return (T)(a < b ? a : b); }
INLINE T TYPED(where)(b8 condition, T a, T b) { return (T)(condition ? a : b); }
INLINE T TYPED(ceil)(T x) { return x; }
INLINE T TYPED(floor)(T x) { return x; }
INLINE T TYPED(trunc)(T x) { return x; }
INLINE b8 TYPED(isfinite)(T x) { return (void)x, 1; }
INLINE b8 TYPED(isinf)(T x) { return (void)x, 0; }
INLINE b8 TYPED(isnan)(T x) { return (void)x, 0; }

#include "scalar/ordered.h"
