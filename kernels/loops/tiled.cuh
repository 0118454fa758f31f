/* The loop shape for loads whose innermost axis is not the stores'. Axes [0, AXIS_1) are the stores'
 * innermost and form side 0 of a matrix; axes [AXIS_1, BATCH_AXIS) are the loads' and form side 1. A block
 * takes a tile of TILE_0 by TILE_1 patches. Its threads read the staged loads running along side 1, exchange
 * whole patches through shared memory, and then compute and write running along side 0. */
#include "loops/patch.cuh"

/* The tile of one staged load. Rows are padded to an odd number of banks, or of words that span several. */
template <class A, bool STAGED = A::STAGED> struct Stage {
    __device__ __forceinline__ void put(int, int, Element (&)[LANES]) {}
    __device__ __forceinline__ void get(int, int, Element (&)[LANES]) {}
};

template <class A> struct Stage<A, true> {
    typedef Vector<typename A::Type, LANES> V;
    Word<V::WORD_BYTES> words[V::WORDS][TILE_0][TILE_1 + (V::BYTES < 4 ? 4 / V::BYTES : 1)];

    /* Lanes are stored in the order that the load gave them, so that only one side rearranges bytes. */
    __device__ __forceinline__ void put(int i, int j, Element (&patch)[LANES]) {
        V vector;
#pragma unroll
        for (int n = 0; n < LANES; n++)
            vector.at[n] = A::of(patch[lane_of<A, A::WIDTH>(n)]);
#pragma unroll
        for (int w = 0; w < V::WORDS; w++)
            words[w][i][j] = vector.words[w];
    }

    __device__ __forceinline__ void get(int i, int j, Element (&patch)[LANES]) {
        V vector;
#pragma unroll
        for (int w = 0; w < V::WORDS; w++)
            vector.words[w] = words[w][i][j];
#pragma unroll
        for (int n = 0; n < LANES; n++)
            A::of(patch[lane_of<A, A::WIDTH>(n)]) = vector.at[n];
    }
};

struct Tile {
    Point batch;
    Index corner[2], last[2];

    __device__ __forceinline__ explicit Tile(const Arguments &arguments) : batch() {
        Index number = block_number(arguments);
        corner[0] = divide(number, arguments.tiles[0]) * (TILE_0 * LANES_0);
        corner[1] = divide(number, arguments.tiles[1]) * (TILE_1 * LANES_1);
        last[0] = (Index)arguments.sides[0] - LANES_0;
        last[1] = (Index)arguments.sides[1] - LANES_1;
        locate<BATCH_AXIS, RANK>(batch, number, arguments);
    }

    __device__ __forceinline__ bool has(int i, int j) const {
        return corner[0] + i * LANES_0 <= last[0] && corner[1] + j * LANES_1 <= last[1];
    }

    /* A patch past the edge reads the last one again. That keeps branches from between the loads, so that all
     * are in flight at once. */
    __device__ __forceinline__ Place place(int i, int j, const Arguments &arguments) const {
        const Index along_0 = corner[0] + i * LANES_0, along_1 = corner[1] + j * LANES_1;
        Place place = {batch};
        locate<0, AXIS_1>(place.corner, along_0 < last[0] ? along_0 : last[0], arguments);
        locate<AXIS_1, BATCH_AXIS>(place.corner, along_1 < last[1] ? along_1 : last[1], arguments);
        return place;
    }
};

/* A thread's rth patch when threads run along a side of SIDE patches: its place along that side, and across.
 */
template <int SIDE> INLINE int along(int r) { return threadIdx.x % SIDE + r * THREADS % SIDE; }
template <int SIDE> INLINE int across(int r) { return threadIdx.x / SIDE + r * THREADS / SIDE; }

#define DECLARE(number, ...) __shared__ Stage<Access<number>> stage_##number;
#define PUT(number, ...) stage_##number.put(across<TILE_1>(r), along<TILE_1>(r), patches[r]);
#define GET(number, ...) stage_##number.get(i, j, patches[r]);

extern "C" __global__ void __launch_bounds__(THREADS) tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
    ACCESSES(DECLARE)
    const Tile tile(arguments);
    Element patches[REPEAT][LANES];
#pragma unroll
    for (int r = 0; r < REPEAT; r++)
        read_patch<true>(patches[r], tile.place(across<TILE_1>(r), along<TILE_1>(r), arguments), arguments);
#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        ACCESSES(PUT)
    }
#pragma unroll
    for (int r = 0; r < REPEAT; r++)
        read_patch(patches[r], tile.place(along<TILE_0>(r), across<TILE_0>(r), arguments), arguments);
    __syncthreads();
#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        const int i = along<TILE_0>(r), j = across<TILE_0>(r);
        ACCESSES(GET)
        if (tile.has(i, j))
            finish_patch(patches[r], tile.place(i, j, arguments), arguments);
    }
}
