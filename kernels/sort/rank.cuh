/* Ranking a tile of keys by one digit, stably: the heart of a radix sort. Each thread holds ITEMS keys. */
#pragma once

#include "sort/keys.cuh"

#include "sort/lanes.cuh"

enum { WARPS = SORT_THREADS / WARP, TILE = SORT_THREADS * ITEMS };

/* Where in the tile a thread's key is from. Each warp has a run of its own. */
INLINE u32 position(u32 item) { return (threadIdx.x / WARP * ITEMS + item) * WARP + threadIdx.x % WARP; }

/* An element whose key is all ones, to fill a tile. Under a descending order that is a float's -infinity. */
INLINE BITS padding(u64 flip) {
    const BITS ones = (BITS) ~(BITS)0, sign = ones ^ ones >> 1;
    return !TOP_BITS ? (BITS)~flip : flip ? sign | TOP_BITS : ones;
}

/* Votes take the same time whatever the digits are, so skewed keys cost no more than random ones. */
INLINE Lanes lanes_with_digit(u32 digit) {
    Lanes same = ~(Lanes)0;
#pragma unroll
    for (u32 bit = 1; bit < SORT_DIGITS; bit *= 2)
        same &= lanes_that_agree(digit, bit);
    return same;
}

/* The keys of the tile whose digit is this thread's number: where they start once ranked, and how many. */
struct Bin {
    u32 start, count;
};

/* Gives each key its place in the tile. `announce` is told the bin's count as soon as that is known. A
 * barrier must separate two calls. */
template <class Announce>
INLINE Bin rank_keys(const BITS (&own)[ITEMS], u64 flip, u32 pass, u32 (&places)[ITEMS], Announce announce) {
    __shared__ u32 counts[WARPS][SORT_DIGITS];
    volatile u32 *const warp_counts = counts[threadIdx.x / WARP];
    const Lanes lower = ((Lanes)1 << threadIdx.x % WARP) - 1, higher = ~lower << 1;
#pragma unroll
    for (u32 warp = 0; warp < WARPS; warp++)
        counts[warp][threadIdx.x] = 0;
    __syncthreads();

    /* Until the end, a place counts within its warp and digit, and has the digit above it. */
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        const u32 digit = digit_of(own[i], flip, pass);
        const Lanes same = lanes_with_digit(digit);
        const u32 place = warp_counts[digit] + count_lanes(same & lower);
        await_lanes();
        if (!(same & higher))
            warp_counts[digit] = place + 1;
        await_lanes();
        places[i] = (digit << 16) + place;
    }
    __syncthreads();

    Bin bin = {};
#pragma unroll
    for (u32 warp = 0; warp < WARPS; warp++)
        bin.count += counts[warp][threadIdx.x];
    announce(bin.count);
    u32 next = bin.start = sum_before<SORT_THREADS>(bin.count);
#pragma unroll
    for (u32 warp = 0; warp < WARPS; warp++) {
        const u32 count = counts[warp][threadIdx.x];
        counts[warp][threadIdx.x] = next;
        next += count;
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        places[i] = (places[i] & 0xffff) + warp_counts[places[i] >> 16];
    return bin;
}
