/* One pass of a radix sort of long rows, after Adinets and Merrill, "Onesweep" (2022). A block ranks a tile,
 * learns from the tiles before it where each digit's keys go, and writes them there in runs.
 *
 * Tiles are handed out by ticket, so a block waits only for blocks that have already started, and those
 * announce their counts without waiting for any. COUNT is an unsigned type that holds a row's length with two
 * bits to spare. Between passes, indices have that type too. */
#include "sort/rank.cuh"

/* A word of progress has a count, and beneath it a stage: one more than the last pass left there when the
 * count is the tile's own, and two more when it is where the next tile's keys go. So no pass clears the
 * words. */
enum { STAGES = 4, WAITING = 0, OWN_COUNT = 1, RUNNING_TOTAL = 2 };

INLINE COUNT progress_word(COUNT count, u32 stage, u32 pass) {
    return count * STAGES + (2 * pass + stage) % STAGES;
}

/* Where the keys of a digit go, from the progress of the `earlier` tiles of the row before this one. Several
 * are read at once, so that their latencies overlap. */
INLINE COUNT look_back(const volatile COUNT *progress, u32 earlier, u32 pass) {
    enum { WINDOW = 4 };
    COUNT total = 0;
    for (u32 back = 1;;) {
        COUNT words[WINDOW];
#pragma unroll
        for (u32 i = 0; i < WINDOW; i++)
            words[i] = *(progress - (u64)min(back + i, earlier) * SORT_DIGITS);
#pragma unroll
        for (u32 i = 0; i < WINDOW; i++, back++) {
            const u32 stage = ((u32)words[i] - 2 * pass) % STAGES;
            if (stage == WAITING)
                break;
            total += words[i] / STAGES;
            if (stage == RUNNING_TOTAL)
                return total;
        }
    }
}

/* A block's part of a row. Only a row's last tile has padding, and no tile reads its counts. */
struct Tile {
    u64 row, start; /* of the row */
    COUNT first;
    u32 count;
    volatile COUNT *progress; /* of this thread's digit */

    /* Calls f(item, place in the tile) for each of a thread's keys, as they lie BY_WARPS or else in rank. A
     * full tile is spared the branches, which would keep each item waiting for the one before. */
    template <bool BY_WARPS, class F> __device__ __forceinline__ void each(F f) const {
        const u32 own = BY_WARPS ? position(0) : threadIdx.x, step = BY_WARPS ? (u32)WARP : (u32)SORT_THREADS;
        if (count == TILE) {
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++)
                f(i, own + i * step);
        } else {
#pragma unroll
            for (u32 i = 0; i < ITEMS; i++)
                if (own + i * step < count)
                    f(i, own + i * step);
        }
    }
};

INLINE void read_indices(COUNT (&indices)[ITEMS], const Tile &t, const sort_arguments &a) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        indices[i] = t.first + position(i);
    if (a.from_indices) {
        const COUNT *from = (const COUNT *)a.from_indices + t.start + t.first;
        t.each<true>([&](u32 i, u32 at) { indices[i] = from[at]; });
    }
}

INLINE void write_index(COUNT place, COUNT index, const Tile &t, const sort_arguments &a) {
    if (a.pass == PASSES - 1)
        ((i64 *)a.to_indices + t.start)[place] = (i64)index;
    else
        ((COUNT *)a.to_indices + t.start)[place] = index;
}

INLINE void copy_tile(const BITS (&own)[ITEMS], const Tile &t, const sort_arguments &a) {
    COUNT indices[ITEMS];
    if (WITH_INDICES)
        read_indices(indices, t, a);
    *t.progress = progress_word(0, RUNNING_TOTAL, a.pass);
    t.each<true>([&](u32 i, u32 at) {
        if (!WITH_INDICES || a.to)
            ((BITS *)a.to + t.start + t.first)[at] = own[i];
        if (WITH_INDICES)
            write_index(t.first + at, indices[i], t, a);
    });
}

INLINE void sort_tile(const BITS (&own)[ITEMS], const Tile &t, const sort_arguments &a) {
    __shared__ union {
        BITS keys[TILE];
        COUNT indices[WITH_INDICES ? TILE : 1];
    } ranked;
    __shared__ COUNT shifts[SORT_DIGITS]; /* from a place in the tile to one in the row */
    u32 places[ITEMS];
    const Bin bin = rank_keys(own, a.flip, a.pass, places, [&](u32 own_count) {
        if (t.first)
            *t.progress = progress_word(own_count, OWN_COUNT, a.pass);
    });
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        ranked.keys[places[i]] = own[i];
    COUNT indices[ITEMS], targets[ITEMS];
    if (WITH_INDICES)
        read_indices(indices, t, a);

    const COUNT *row_counts = (const COUNT *)a.counts + (t.row * PASSES + a.pass) * SORT_DIGITS;
    const COUNT destination = t.first ? look_back(t.progress, (u32)(t.first / TILE), a.pass)
                                      : sum_before<SORT_THREADS>(row_counts[threadIdx.x]);
    *t.progress = progress_word(destination + bin.count, RUNNING_TOTAL, a.pass);
    shifts[threadIdx.x] = destination - bin.start;
    __syncthreads();

    BITS *const to = (BITS *)a.to + t.start;
    t.each<false>([&](u32 i, u32 at) {
        const BITS bits = ranked.keys[at];
        targets[i] = shifts[digit_of(bits, a.flip, a.pass)] + at;
        if (!WITH_INDICES || a.to)
            to[targets[i]] = bits;
    });
    if (!WITH_INDICES)
        return;
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        ranked.indices[places[i]] = indices[i];
    __syncthreads();
    t.each<false>([&](u32 i, u32 at) { write_index(targets[i], ranked.indices[at], t, a); });
}

/* A pass whose digit never varies only copies. Two such between the first and the last would put the keys
 * back where they were, and leave the words of progress at the same stage, so neither does anything. */
extern "C" __global__ void __launch_bounds__(SORT_THREADS, 3) tarry_kernel(const sort_arguments a) {
    __shared__ u64 ticket;
    if (!threadIdx.x)
        ticket = atomicAdd(a.tickets + a.pass, (u64)1);
    const u64 *const varies = digits_vary(a);
    const bool copies = !varies[a.pass];
    if (copies && a.pass && a.pass < PASSES - 1 && !varies[a.pass % 2 ? a.pass + 1 : a.pass - 1])
        return;
    __syncthreads();
    const u64 tiles = (a.length - 1) / TILE + 1, row = a.rows > 1 ? ticket / tiles : 0;
    const COUNT first = (COUNT)(ticket - row * tiles) * TILE;
    const Tile t = {row, row * a.length, first, (u32)min((u64)TILE, a.length - first),
                    (COUNT *)a.progress + ticket * SORT_DIGITS + threadIdx.x};

    const BITS *from = (const BITS *)a.from + t.start + first;
    BITS own[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        own[i] = padding(a.flip);
    t.each<true>([&](u32 i, u32 at) { own[i] = from[at]; });
    if (copies)
        copy_tile(own, t, a);
    else
        sort_tile(own, t, a);
}
