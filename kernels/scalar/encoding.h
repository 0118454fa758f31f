/* Operations on the bits of one float type, narrow or not. Parameters: T, its WIDTH in bits, and TOP_BITS,
 * which encode the largest value that is not a NaN. */

#define WORD PASTE(u, WIDTH)

INLINE T TYPED(where)(b8 condition, T a, T b) { return condition ? a : b; }

#if USES(OP_nextafter)
INLINE T TYPED(nextafter)(T from, T toward) {
    WORD a = BITCAST(T, WORD, from), b = BITCAST(T, WORD, toward), sign = (WORD)1 << (WIDTH - 1);
    WORD size_a = a & (sign - 1), size_b = b & (sign - 1);
    WORD next = (WORD)(size_b > size_a && (a ^ b) < sign ? a + 1 : a - 1);
    next = size_a == 0 ? (b & sign) | 1 : next;
    next = a == b || (size_a | size_b) == 0 || size_b > TOP_BITS ? b : next;
    return BITCAST(WORD, T, (WORD)(size_a > TOP_BITS ? a : next));
}
#endif

#undef WORD
#undef TOP_BITS
#undef WIDTH
#undef T
