/* Sorting rows of a few elements, each of which finds its place by counting those that come before it. A
 * thread holds ITEMS neighbours of one row in registers, and a block takes as many whole rows as it can. */
#include "sort/keys.cuh"

enum { TILE = SORT_THREADS * ITEMS, BANKS = 32 };

/* With a gap after each BANKS, threads that are a power of two apart meet in no bank. */
__shared__ BITS spaced[TILE + TILE / BANKS];
INLINE BITS &tile(u32 at) { return spaced[ITEMS % 2 ? at : at + at / BANKS]; }

/* A thread's part of the tile: where its row starts, its first element in that, and how many it has. */
struct Share {
    u32 row, first, count;
};

/* The tile holds keys. Those of a thread past its count are the greatest. */
INLINE void find_places(const BITS (&keys)[ITEMS], Share s, u32 length, u32 (&places)[ITEMS]) {
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        places[i] = i;
#pragma unroll
    for (u32 later = 1; later < ITEMS; later++) {
#pragma unroll
        for (u32 earlier = 0; earlier < later; earlier++) {
            const u32 swapped = keys[later] < keys[earlier];
            places[earlier] += swapped;
            places[later] -= swapped;
        }
    }
    /* An earlier key wins a tie, so it counts as one less; and if it is 0, it comes before all. */
    u32 start = s.row;
    for (u32 n = 0; s.count && n < length - s.count; n++) {
        const bool is_earlier = n < s.first;
        const BITS key = tile(s.row + (is_earlier ? n : n + s.count)), rival = key - is_earlier;
        start += is_earlier && !key;
#pragma unroll
        for (u32 i = 0; i < ITEMS; i++)
            places[i] += rival < keys[i];
    }
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        places[i] += start;
}

/* Puts a thread's values at their places in the tile, and writes that out. */
template <class T, class F>
INLINE void write(T *to, u32 count, Share s, const u32 (&places)[ITEMS], F value) {
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        if (i < s.count)
            tile(places[i]) = value(i);
    __syncthreads();
#pragma unroll
    for (u32 i = 0, at = threadIdx.x; i < ITEMS; i++, at += SORT_THREADS)
        if (const BITS bits = tile(at); at < count)
            to[at] = bits;
}

extern "C" __global__ void __launch_bounds__(SORT_THREADS, sizeof(BITS) > 4 ? 2 : 3)
    tarry_kernel(const sort_arguments a) {
    const u32 length = (u32)a.length, team = (length - 1) / ITEMS + 1, most_rows = SORT_THREADS / team;
    const u64 first_row = (a.first_block + blockIdx.x) * most_rows, start = first_row * length;
    const u32 count = (u32)min((u64)most_rows, a.rows - first_row) * length;
    const u32 row = threadIdx.x / team * length, first = threadIdx.x % team * ITEMS;
    const Share s = {row, first, row < count ? min((u32)ITEMS, length - first) : 0};

    BITS own[ITEMS], keys[ITEMS];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        own[i] = ((const BITS *)a.from + start)[min(threadIdx.x + i * SORT_THREADS, count - 1)];
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++)
        tile(threadIdx.x + i * SORT_THREADS) = own[i];
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        own[i] = tile(i < s.count ? row + first + i : 0);
        keys[i] = key_of(own[i], a.flip) | (i < s.count ? 0 : (BITS) ~(BITS)0);
    }
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS; i++) {
        if (i < s.count)
            tile(row + first + i) = keys[i];
    }
    __syncthreads();

    u32 places[ITEMS];
    find_places(keys, s, length, places);
    if (a.to)
        write((BITS *)a.to + start, count, s, places, [&](u32 i) { return own[i]; });
    if (a.to_indices)
        write((i64 *)a.to_indices + start, count, s, places, [&](u32 i) { return (BITS)(first + i); });
}
