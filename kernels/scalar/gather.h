/* The load at a computed place: `offset` bytes from the address `start`. A start of 0 touches no memory, and
 * gives `otherwise`. That is the start under a guard that does not hold, and in lanes that only fill a
 * vector. */

#define GATHER(T)                                                \
    INLINE T gather_##T(u64 start, u64 offset, T otherwise) {    \
        return start ? *(const T *)(start + offset) : otherwise; \
    }

/* NOLINTBEGIN(performance-no-int-to-ptr) */
// clang-format off
GATHER(i8) GATHER(i16) GATHER(i32) GATHER(i64) GATHER(u8) GATHER(u16) GATHER(u32) GATHER(u64)
GATHER(f16) GATHER(bf16) GATHER(e4m3) GATHER(e5m2) GATHER(f32) GATHER(f64) GATHER(c64) GATHER(c128)
    // clang-format on
    /* NOLINTEND(performance-no-int-to-ptr) */

    INLINE b8 gather_b8(u64 start, u64 offset, b8 otherwise) {
    return gather_u8(start, offset, otherwise) != 0;
}

#undef GATHER
