/* The loop shape for scatters that do not scan. A fixed number of blocks take turns at the patches.
 *
 * Atomic operations on one address take turns too. So a thread first combines a run of values that have the
 * same position, and a block may add up in bins of shared memory.
 *
 *     BINS    how many, or 0
 *     COPIES  of each bin, which neighbouring threads use so that they meet in no bank
 *     CLAIMS  the target is larger, so a bin belongs to the first position that comes to it. The others go to
 *             memory, and are seldom frequent ones.
 *     AMOUNT  if it is defined, every value is the scalar at this word, and the bins only count
 */
#include "loops/patch.cuh"

#include "loops/combine.cuh"

#if BINS
#ifdef AMOUNT
typedef u32 Tally;
#else
typedef Bits Tally;
#endif

/* In halves, since shared memory has no 64-bit addition of its own. An owner is a position plus 1. */
__shared__ u32 lows[BINS * COPIES], highs[sizeof(Tally) == 8 ? BINS * COPIES : 1], owners[CLAIMS ? BINS : 1];

INLINE Value value_of(Tally tally, const Arguments &arguments) {
#ifdef AMOUNT
    return (Value)((Bits)tally * (Bits)scalar<Value>(arguments.scalars + AMOUNT));
#else
    return (Value)tally;
#endif
}

INLINE void deposit(i64 position, Tally tally, const Arguments &arguments) {
    if (!is_in_target(position, arguments))
        return;
    const u32 bin = CLAIMS ? __umulhi((u32)position * 0x9e3779b1, BINS) : (u32)position;
    if (const u32 owner = CLAIMS ? atomicCAS(&owners[bin], 0U, (u32)position + 1) : 0;
        owner && owner != (u32)position + 1)
        return scatter(position, value_of(tally, arguments), arguments);
    const u32 copy = bin * COPIES + threadIdx.x % COPIES, low = (u32)tally;
    const u32 before = atomicAdd(&lows[copy], low);
    if (const u32 high = (u32)((u64)tally >> 32) + (before + low < before); sizeof(Tally) == 8 && high)
        atomicAdd(&highs[copy], high);
}

INLINE void clear_bins() {
    for (int i = threadIdx.x; i < BINS * COPIES; i += THREADS) {
        lows[i] = 0;
        if (sizeof(Tally) == 8)
            highs[i] = 0;
        if (CLAIMS && i < BINS)
            owners[i] = 0;
    }
    __syncthreads();
}

INLINE void empty_bins(const Arguments &arguments) {
    __syncthreads();
    for (int bin = threadIdx.x; bin < BINS; bin += THREADS) {
        Tally total = 0;
#pragma unroll
        for (int i = 0; i < COPIES; i++) {
            const int copy = bin * COPIES + (bin + i) % COPIES;
            total += (Tally)(sizeof(Tally) == 8 ? (u64)highs[copy] << 32 | lows[copy] : lows[copy]);
        }
        if (total)
            scatter(CLAIMS ? owners[bin] - 1 : bin, value_of(total, arguments), arguments);
    }
}
#else
typedef Value Tally;

INLINE void deposit(i64 position, Value value, const Arguments &arguments) {
    scatter(position, value, arguments);
}
#endif

struct Run {
    i64 position = -1;
    Tally tally = {};

    __device__ __forceinline__ void end(const Arguments &arguments) { deposit(position, tally, arguments); }

    __device__ __forceinline__ void add(Element &e, const Arguments &arguments) {
        compute(e, arguments.scalars);
#ifdef AMOUNT
        /* Counting in bins of its own costs a thread less than to look for runs. */
        if (!CLAIMS)
            return deposit(e.position, 1, arguments);
        const Tally next = 1;
#else
        const Tally next = Access<TARGET>::of(e);
#endif
        const bool continues = e.position == position;
        if (!continues)
            end(arguments);
        tally = continues ? MEET(tally, next) : next;
        position = e.position;
    }
};

INLINE Place place_at(Index position, const Arguments &arguments) {
    Place place = {};
    locate<0, RANK>(place.corner, position, arguments);
    return place;
}

extern "C" __global__ void __launch_bounds__(THREADS) tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
#if BINS
    clear_bins();
#endif
    const Unsigned patches = (Unsigned)arguments.size / LANES, block = block_index(arguments);
    const Unsigned turn = (Unsigned)arguments.tiles[0].value * (THREADS * REPEAT);
    Run run;
    for (Unsigned first = block * (THREADS * REPEAT) + threadIdx.x; first < patches; first += turn) {
        Element held[REPEAT][LANES];
        /* A patch past the end reads the last one again, which keeps branches from between the loads. */
#pragma unroll
        for (int r = 0; r < REPEAT; r++) {
            const Unsigned patch = first + r * THREADS;
            read_patch(held[r], place_at((patch < patches ? patch : patches - 1) * LANES, arguments),
                       arguments);
        }
#pragma unroll
        for (int n = 0; n < REPEAT * LANES; n++)
            if (first + n / LANES * THREADS < patches)
                run.add(held[n / LANES][n % LANES], arguments);
    }
#if RAGGED
    if (block == 0 && threadIdx.x < (Unsigned)arguments.size % LANES) {
        Element e[1];
        read_patch(e, place_at(patches * LANES + threadIdx.x, arguments), arguments);
        run.add(e[0], arguments);
    }
#endif
    run.end(arguments);
#if BINS
    empty_bins(arguments);
#endif
}
