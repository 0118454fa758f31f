/* What bool, the integers and the real floats share, for a type T that has maximum and minimum. */

INLINE b8 TYPED(equal)(T a, T b) { return a == b; }
INLINE b8 TYPED(not_equal)(T a, T b) { return a != b; }
INLINE b8 TYPED(less)(T a, T b) { return a < b; }
INLINE b8 TYPED(less_equal)(T a, T b) { return a <= b; }
INLINE b8 TYPED(greater)(T a, T b) { return a > b; }
INLINE b8 TYPED(greater_equal)(T a, T b) { return a >= b; }
INLINE T TYPED(clip)(T x, T low, T high) { return TYPED(minimum)(TYPED(maximum)(x, low), high); }
INLINE T TYPED(real)(T x) { return x; }
INLINE T TYPED(imag)(T x) { return (void)x, (T)0; }
