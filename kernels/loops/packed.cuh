/* The loop shape that runs several small programs, its parts, in one launch. Each part has a range of the
 * blocks, and a thread takes one point of it. Parts with the same instructions share a body. All else about a
 * part is in the table that loops/pack.h describes, so the kernel depends only on its bodies. The generator
 * defines BODIES(X)  X(number), for each function body_<number>(const Part &)
 */
#include "loops/arguments.h"
#include "loops/await.cuh"
#include "loops/pack.h"

struct Arguments {
    ARGUMENT_HEAD;
    pack_table table;
};

INLINE u32 low_bits(u32 word, int count) { return word & ((1u << count) - 1); }

/* A thread's part, and its point there. It holds numbers of cells, because a pointer into the parameter may
 * make the compiler copy all of that to each thread's memory. */
struct Part {
    const pack_table &table;
    u32 origins, rank, point;
};

/* The positions of a body's accesses at the thread's point, and all that the body reads and writes. */
template <int ACCESSES, int SCALAR_CELLS> struct Point {
    const Part &part;
    i32 positions[ACCESSES];

    __device__ __forceinline__ Point(const Part &part) : part(part) {
#pragma unroll
        for (int access = 0; access < ACCESSES; access++)
            positions[access] = part.rank ? 0 : part.point;
        u32 rest = part.point, axis = part.origins + 2 * ACCESSES + SCALAR_CELLS;
#pragma unroll 1
        for (u32 left = part.rank; left > 0; left--, axis += 1 + ACCESSES) {
            const u32 extent = part.table.cells[axis], outer = left > 1 ? rest / extent : 0;
            const i32 coordinate = rest - outer * extent;
#pragma unroll
            for (int access = 0; access < ACCESSES; access++)
                positions[access] += coordinate * (i32)part.table.cells[axis + 1 + access];
            rest = outer;
        }
    }

    /* The value that starts this many cells after the first origin. */
    template <class T> __device__ __forceinline__ T value(int cell) const {
        enum { CELLS = (sizeof(T) + 3) / 4 };
        union {
            u32 cells[CELLS];
            T value;
        } both;
#pragma unroll
        for (int i = 0; i < CELLS; i++)
            both.cells[i] = part.table.cells[part.origins + cell + i];
        return both.value;
    }

    template <class T> __device__ __forceinline__ T scalar(int cell) const {
        return value<T>(2 * ACCESSES + cell);
    }

    template <class T> __device__ __forceinline__ T &element(int access) const {
        return ((T *)value<u64>(2 * access))[positions[access]];
    }

    __device__ __forceinline__ i64 index(int access) const {
        return value<u64>(2 * access) + positions[access];
    }

    __device__ __forceinline__ bool guard(int access) const {
        return value<u32>(2 * access) + positions[access] < value<u32>(2 * access + 1);
    }
};

#define DECLARE_BODY(number) INLINE void body_##number(const Part &part);
BODIES(DECLARE_BODY)

/* The entry of the last part that starts at or before a block. */
INLINE u32 find_entry(const pack_table &table, u32 block) {
    u32 low = 0;
    for (u32 end = table.part_count; end - low > 1;) {
        const u32 middle = (low + end) / 2;
        if (table.cells[PACK_CELLS - 1 - middle] >> PACK_RECORD_BITS <= block)
            low = middle;
        else
            end = middle;
    }
    return table.cells[PACK_CELLS - 1 - low];
}

extern "C" __global__ void __launch_bounds__(PACK_THREADS) tarry_kernel(const Arguments arguments) {
    const u32 block = arguments.first_block + blockIdx.x, entry = find_entry(arguments.table, block);
    const u32 record = low_bits(entry, PACK_RECORD_BITS), head = arguments.table.cells[record];
    const Part part = {arguments.table, record + 1, low_bits(head >> PACK_BODY_BITS, PACK_RANK_BITS),
                       (block - (entry >> PACK_RECORD_BITS)) * PACK_THREADS + threadIdx.x};
    await_earlier_kernels();
    if (part.point >= head >> (PACK_BODY_BITS + PACK_RANK_BITS))
        return;
    switch (low_bits(head, PACK_BODY_BITS)) {
#define RUN_BODY(number) \
    case number: return body_##number(part);
        BODIES(RUN_BODY)
    }
}
