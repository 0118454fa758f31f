/* The tiled loop shape for one store whose rows do not start at multiples of a sector. Memory takes a partly
 * written sector far more slowly than a whole one, so results go to an image of the output in shared memory,
 * and from there to the output in aligned windows. The axes fall into three sides and a batch:
 *
 *     0  [0, AXIS_1)           the depth: the store's innermost axes
 *     1  [AXIS_1, AXIS_2)      those that continue them in the store, if a tile holds the whole depth
 *     2  [AXIS_2, BATCH_AXIS)  the load's other innermost axes
 *
 * A tile has spans[s] elements of side s. Each point of sides 1 and 2 is a column, and threads read running
 * across the columns. Each point of side 2 is a segment, which is contiguous in the store, and threads write
 * running along those. */
#include "loops/patch.cuh"

typedef Access<OUTPUT> Output;
typedef Output::Type Result;
enum { SIZE = sizeof(Result), PER_SECTOR = 32 / SIZE, PER_WORD = SIZE < 4 ? 4 / SIZE : 1 };
typedef Word<SIZE * PER_WORD> ImageWord;

struct Tile {
    Point batch;
    Index corner[3];
    int count[3];
    int halo;  /* depth before the tile's own, so that its segments can start at a sector */
    bool last; /* along the depth */
    int pitch; /* elements from one segment of the image to the next: an odd number of words */

    __device__ __forceinline__ explicit Tile(const Arguments &arguments) : batch() {
        Index number = block_number(arguments);
#pragma unroll
        for (int turn = 0; turn < 3; turn++) {
            const int side = (turn + FIRST_SIDE) % 3;
            const Index span = (Index)arguments.spans[side].value;
            corner[side] = divide(number, arguments.tiles[side]) * span;
            const Index left = (Index)arguments.sides[side] - corner[side];
            count[side] = left < span ? left : span;
        }
        locate<BATCH_AXIS, RANK>(batch, number, arguments);
        last = corner[0] + count[0] == (Index)arguments.sides[0];
        halo = corner[0] ? PER_SECTOR : 0;
        corner[0] -= halo;
        count[0] += halo;
        pitch = ((count[0] * count[1] + 2 * (PER_WORD - 1)) / PER_WORD | 1) * PER_WORD;
    }

    __device__ __forceinline__ Place column(Index link, Index segment, const Arguments &arguments) const {
        Place place = {batch};

        locate<AXIS_1, AXIS_2>(place.corner, corner[1] + link, arguments);
        locate<AXIS_2, BATCH_AXIS>(place.corner, corner[2] + segment, arguments);
        return place;
    }

    __device__ __forceinline__ Result *start(Index segment, const Arguments &arguments) const {
        return Cursor<Output, Result *>(column(0, segment, arguments), arguments).at(0) + corner[0];
    }
};

/* How many elements an address lies past a multiple of `count` of them. */
INLINE int skew(const Result *address, int count) { return (u32)(u64)address / SIZE % count; }

/* Where each access that reads is at each depth, which saves every column the divisions. */
typedef Index Depths[OUTPUT][DEPTHS];

INLINE void tabulate(Depths &depths, const Tile &tile, const Arguments &arguments) {
#pragma unroll 1
    for (int depth = threadIdx.x; depth < DEPTHS; depth += THREADS) {
        Point point;
        locate<0, AXIS_1>(point, tile.corner[0] + (depth < tile.count[0] ? depth : tile.count[0] - 1),
                          arguments);
#pragma unroll
        for (int number = 0; number < OUTPUT; number++) {
            Index position = 0;
#pragma unroll
            for (int axis = 0; axis < AXIS_1; axis++)
                position += point.at[axis] * (Index)arguments.accesses[number].strides[axis];
            depths[number][depth] = position;
        }
    }
}

/* A segment lies in the image as far into a word as it does in the output. Columns and depths past the tile's
 * edge read the last one again, which keeps branches from between the loads. */
INLINE void fill(Result *image, const Depths &depths, const Tile &tile, const Arguments &arguments) {
    enum { DOWN = THREADS / ACROSS };
    Index links[COLUMNS], segments[COLUMNS];
    int slots[COLUMNS];
#pragma unroll
    for (int c = 0; c < COLUMNS; c++) {
        Index column = threadIdx.x % ACROSS + c * ACROSS, link = 0, segment = column;
        if (AXIS_2 == BATCH_AXIS)
            link = column, segment = 0;
        else if (AXIS_1 < AXIS_2)
            link = divide(segment, arguments.spans[1]);
        links[c] = link < tile.count[1] ? link : tile.count[1] - 1;
        segments[c] = segment < tile.count[2] ? segment : tile.count[2] - 1;
        const int slot = segments[c] * tile.pitch + skew(tile.start(segments[c], arguments), PER_WORD);
        slots[c] = link == links[c] && segment == segments[c] ? slot + link * tile.count[0] : NONE;
    }
#pragma unroll 1
    for (int top = threadIdx.x / ACROSS; top < tile.count[0]; top += REPEAT * DOWN) {
        Element elements[REPEAT * COLUMNS][1];
#pragma unroll
        for (int n = 0; n < REPEAT * COLUMNS; n++) {
            Place place = tile.column(links[n % COLUMNS], segments[n % COLUMNS], arguments);
#pragma unroll
            for (int number = 0; number < OUTPUT; number++)
                place.beyond[number] = depths[number][top + n / COLUMNS * DOWN];
            read_patch(elements[n], place, arguments);
        }
#pragma unroll
        for (int n = 0; n < REPEAT * COLUMNS; n++) {
            const int depth = top + n / COLUMNS * DOWN, slot = slots[n % COLUMNS];
            compute(elements[n][0], arguments.scalars);
            if (depth < tile.count[0] && slot != NONE)
                image[slot + depth] = Output::of(elements[n][0]);
        }
    }
}

/* TEAM threads share a segment. Its positions count from the start of the sector that it begins in. */
INLINE void drain(const Result *image, const Tile &tile, const Arguments &arguments) {
#pragma unroll 1
    for (int segment = threadIdx.x / TEAM; segment < tile.count[2]; segment += THREADS / TEAM) {
        Result *const start = tile.start(segment, arguments);
        const int lead = skew(start, PER_SECTOR), end = lead + tile.count[0] * tile.count[1];
        const int low = tile.halo ? tile.halo : lead, high = tile.last ? end : end & -PER_SECTOR;
        const int origin = segment * tile.pitch - (lead & -PER_WORD);
        const int member = threadIdx.x % TEAM;
#pragma unroll 2
        for (int at = tile.halo + member * PER_WORD; at + PER_WORD <= high; at += TEAM * PER_WORD)
            if (at >= low)
                *(ImageWord *)(start - lead + at) = *(const ImageWord *)(image + (origin + at));
        /* What is left of a word at either end. */
        const int at =
            member < PER_WORD ? (low & -PER_WORD) + member : (high & -PER_WORD) + member - PER_WORD;
        const bool ragged = member < PER_WORD ? low % PER_WORD : high >= ((low + PER_WORD - 1) & -PER_WORD);
        if (PER_WORD > 1 && member < 2 * PER_WORD && ragged && at >= low && at < high)
            start[at - lead] = image[origin + at];
    }
}

extern "C" __global__ void __launch_bounds__(THREADS) tarry_kernel(const Arguments arguments) {
    __shared__ union {
        ImageWord words[IMAGE_BYTES / sizeof(ImageWord)];
        Result elements[IMAGE_BYTES / SIZE];
    } image;
    __shared__ Depths depths;
    const Tile tile(arguments);
    tabulate(depths, tile, arguments);
    __syncthreads();
    fill(image.elements, depths, tile, arguments);
    __syncthreads();
    drain(image.elements, tile, arguments);
}
