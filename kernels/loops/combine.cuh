/* A scatter's store: an element's value meets the one at its position in access TARGET.
 *
 *     COMBINE  how; REPLACE, ADD, MINIMUM or MAXIMUM
 *     MEET     the function that combines two values
 *     ATOMIC   other threads may come to the same element, so the result must not depend on their order
 */
enum { REPLACE, ADD, MINIMUM, MAXIMUM };

typedef Access<TARGET>::Type Value;

template <bool WIDE> struct AtomicWord { typedef u32 Type; };
template <> struct AtomicWord<true> { typedef u64 Type; };
typedef AtomicWord<sizeof(Value) == 8>::Type Bits;

template <class T> INLINE void combine(T *place, T value) {
    if constexpr (!ATOMIC) {
        *place = MEET(*place, value);
    } else if constexpr (COMBINE == ADD) {
        atomicAdd((Bits *)place, (Bits)value);
    } else {
        /* An element only moves one way, so a value that would not change what it was need not look again. */
        for (Bits seen = *(volatile Bits *)place;;) {
            const T old = BITCAST(Bits, T, seen);
            const Bits nan = ~(Bits)0 >> 1, expected = seen; /* the first NaN stays, so all are the same */
            const Bits wanted = value != value ? nan : BITCAST(T, Bits, MEET(old, value));
            if (old != old || wanted == seen || (seen = atomicCAS((Bits *)place, seen, wanted)) == expected)
                return;
        }
    }
}

INLINE bool is_in_target(i64 position, const Arguments &arguments) {
    return (u64)position < (u64)arguments.accesses[TARGET].limit;
}

INLINE void scatter(i64 position, Value value, const Arguments &arguments) {
    if (is_in_target(position, arguments))
        combine((Value *)arguments.accesses[TARGET].origin + position, value);
}
