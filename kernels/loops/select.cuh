/* The loop shape for selections, which append a value to the target wherever a mask holds. A block lists the
 * points of its tile where it does, learns how many the tiles before it have, and then computes those points'
 * values. So it writes one run, and reads the mask's inputs and the values' only where it needs them.
 *
 *     LOOKS_BACK  there are several tiles, and a first launch clears `partials`; see look_back.cuh
 */
#include "loops/patch.cuh"
#include "loops/warp.cuh"

typedef Unsigned Total;
INLINE Total no_total() { return 0; }
INLINE Total join(Total earlier, Total later) { return earlier + later; }
#include "loops/look_back.cuh"

enum { WORD_POINTS = 32, TILE = THREADS * WORD_POINTS };

__shared__ union {
    Vector<u8, LANES> patches[TILE / LANES];
    u8 bools[TILE];
    Vector<u32, WORD_POINTS / 4> words[THREADS];
    u16 selected[TILE];
} tile;

/* The compiler keeps only the loads and instructions that the caller has a use for. */
template <int COUNT> INLINE void run(Element (&patch)[COUNT], Index position, const Arguments &arguments) {
    Place place = {};
    locate<0, RANK>(place.corner, position, arguments);
    read_patch(patch, place, arguments);
#pragma unroll
    for (int lane = 0; lane < COUNT; lane++)
        compute(patch[lane], arguments.scalars);
}

INLINE void find_mask(Index first, const Arguments &arguments) {
#pragma unroll 1
    for (int step = threadIdx.x; step < TILE / LANES; step += THREADS * REPEAT) {
        Element held[REPEAT][LANES];
#pragma unroll
        for (int r = 0; r < REPEAT; r++)
            run(held[r], first + (step + r * THREADS) * LANES, arguments);
#pragma unroll
        for (int r = 0; r < REPEAT; r++) {
            Vector<u8, LANES> patch;
#pragma unroll
            for (int lane = 0; lane < LANES; lane++)
                patch.at[lane] = (u8)held[r][lane].position;
            tile.patches[step + r * THREADS].words[0] = patch.words[0];
        }
    }
}

INLINE void find_last_mask(Index first, const Arguments &arguments) {
    tile.words[threadIdx.x] = {};
    __syncthreads();
#pragma unroll 1
    for (int at = threadIdx.x; first + at < (Index)arguments.size; at += THREADS) {
        Element e[1];
        run(e, first + at, arguments);
        tile.bools[at] = (u8)e[0].position;
    }
}

/* Turns the tile's mask into the list of its selected points, and returns their number. */
INLINE u32 list_selected() {
    __shared__ u32 count;
    Vector<u32, WORD_POINTS / 4> own;
    own.words[0] = tile.words[threadIdx.x].words[0];
    own.words[1] = tile.words[threadIdx.x].words[1];
    u32 bits = 0;
#pragma unroll
    for (int i = 0; i < WORD_POINTS / 4; i++)
        bits |= own.at[i] * 0x01020408 >> 24 << 4 * i; /* the product gathers four bools in its top byte */
    u32 place = sum_before<THREADS>((u32)__popc(bits));
    for (; bits; bits &= bits - 1)
        tile.selected[place++] = threadIdx.x * WORD_POINTS + __ffs(bits) - 1;
    if (threadIdx.x == THREADS - 1)
        count = place;
    __syncthreads();
    return count;
}

/* Outside code may change a mask after it was counted, so the target's room is not taken on trust. */
INLINE void append(Index first, u32 count, Total filled, const Arguments &arguments) {
    enum { BATCH = REPEAT * LANES < 8 ? REPEAT * LANES : 8 };
    const i64 room = arguments.accesses[TARGET].limit - (i64)filled;
    const int end = room < count ? (room < 0 ? 0 : (int)room) : count;
    Access<TARGET>::Type *const to = (Access<TARGET>::Type *)arguments.accesses[TARGET].origin + filled;
#pragma unroll 1
    for (int at = threadIdx.x; at < end; at += THREADS * BATCH) {
        Element held[BATCH][1];
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            run(held[i], first + tile.selected[min(at + i * THREADS, end - 1)], arguments);
#pragma unroll
        for (int i = 0; i < BATCH; i++)
            if (at + i * THREADS < end)
                to[at + i * THREADS] = Access<TARGET>::of(held[i][0]);
    }
}

extern "C" __global__ void __launch_bounds__(THREADS, 4) tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
    if (LOOKS_BACK && !arguments.merging)
        return clear_words(arguments);
    const Index number = LOOKS_BACK ? take_number(arguments) : 0, first = number * TILE;
    if (first + TILE <= (Index)arguments.size)
        find_mask(first, arguments);
    else
        find_last_mask(first, arguments);
    __syncthreads();
    const u32 count = list_selected();
    append(first, count, LOOKS_BACK ? look_back(count, {0, number}, arguments) : 0, arguments);
}
