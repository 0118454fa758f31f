/* Philox4x32-10, from Salmon, Moraes, Dror and Shaw, "Parallel Random Numbers: As Easy as 1, 2, 3". The key's
 * words are the seed's, and the counter's are the position's and two zeros, low word first. The four words
 * that come out are read as one number of 128 bits, high word first. */

typedef struct PhiloxBits {
    u64 high, low;
} PhiloxBits;

#define PHILOX_ROUND(n)                                                    \
    {                                                                      \
        const u64 left = a * 0xD2511F53ULL, right = c * 0xCD9E8D57ULL;     \
        a = (u32)(right >> 32) ^ b ^ ((u32)seed + (n)*0x9E3779B9U);        \
        c = (u32)(left >> 32) ^ d ^ ((u32)(seed >> 32) + (n)*0xBB67AE85U); \
        b = (u32)right;                                                    \
        d = (u32)left;                                                     \
    }
#define PHILOX_TWO_ROUNDS(n) PHILOX_ROUND(n) PHILOX_ROUND((n) + 1)

/* The rounds are written out, since a loop would keep the host's compiler from vectorising over positions. */
INLINE PhiloxBits philox(u64 seed, u64 position) {
    u32 a = (u32)position, b = (u32)(position >> 32), c = 0, d = 0;
    PHILOX_TWO_ROUNDS(0) PHILOX_TWO_ROUNDS(2) PHILOX_TWO_ROUNDS(4) PHILOX_TWO_ROUNDS(6) PHILOX_TWO_ROUNDS(8);
    const PhiloxBits bits = {(u64)a << 32 | b, (u64)c << 32 | d};
    return bits;
}

INLINE u64 philox_high_u64(u64 seed, u64 position) { return philox(seed, position).high; }
INLINE u64 philox_low_u64(u64 seed, u64 position) { return philox(seed, position).low; }

INLINE u64 high_product(u64 a, u64 b) {
#ifdef __cplusplus
    return __umul64hi(a, b);
#else
    return (u64)((__uint128_t)a * b >> 64);
#endif
}

/* bits * bound / 2^128, rounded down. No value is likelier than another by more than one part in 2^64. */
INLINE u64 philox_below_u64(u64 seed, u64 position, u64 bound) {
    const PhiloxBits bits = philox(seed, position);
    const u64 fraction = bits.high * bound;
    return high_product(bits.high, bound) + (fraction + high_product(bits.low, bound) < fraction);
}

#undef PHILOX_TWO_ROUNDS
#undef PHILOX_ROUND
