/* The loop shapes in which consecutive threads take consecutive patches. Each takes REPEAT of them, a block
 * apart.
 *
 *     linear       one axis, and a patch is a vector along it
 *     strided      the same along axis 0 of several
 *     interleaved  axis 0 is tiny (RGB, xyz), and a patch is all of it by a vector along axis 1; a packed
 *                  access and a planar one see the same registers in different orders
 */
#include "loops/patch.cuh"

INLINE Place place_of(Index patch, const Arguments &arguments) {
    Place place = {};
    locate<INTERLEAVED, RANK>(place.corner, patch * (INTERLEAVED ? LANES_1 : LANES), arguments);
#if WRAPS
    place.left = (Index)arguments.extents[0].value - place.corner.at[0];
    locate<0, RANK>(place.next, patch * LANES + place.left, arguments);
    place.next.at[0] = 0;
#endif
    return place;
}

#if RAGGED
/* A thread whose patches reach past the end does what there is of them one element at a time. */
INLINE void finish_singly(Index first, const Arguments &arguments) {
#pragma unroll 1
    for (int i = 0; i < REPEAT * LANES; i++) {
        const Index position = (first + i / LANES * THREADS) * LANES + i % LANES;
        if (position >= (Index)arguments.size)
            return;
        Place place = {};
        locate<0, RANK>(place.corner, position, arguments);
        Element element[1];
        read_patch(element, place, arguments);
        finish_patch(element, place, arguments);
    }
}
#endif

#if EXCHANGES
/* A thread's part of a packed store is several vectors long, so storing it directly would write parts of
 * sectors. The block's patches are contiguous, and go out through shared memory instead. */
template <class A> INLINE void exchange(Element (&patch)[LANES], Index block, const Arguments &arguments) {
    if constexpr (A::STAGED) {
        typedef Vector<typename A::Type, A::WIDTH> V;
        enum { PARTS = LANES / A::WIDTH, LINES = THREADS * PARTS * V::BYTES / 16 };
        __shared__ union {
            Word<V::BYTES> parts[THREADS][PARTS];
            Word<16> lines[LINES];
        } image;
#pragma unroll
        for (int part = 0; part < PARTS; part++) {
            V vector;
#pragma unroll
            for (int i = 0; i < A::WIDTH; i++)
                vector.at[i] = A::of(patch[part * A::WIDTH + i]);
            image.parts[threadIdx.x][part] = vector.words[0];
        }
        __syncthreads();
        Word<16> *const out = (Word<16> *)arguments.accesses[A::NUMBER].origin + (i64)block * LINES;
#pragma unroll
        for (int line = 0; line < LINES; line += THREADS)
            if (line + THREADS <= LINES || line + threadIdx.x < LINES)
                out[line + threadIdx.x] = image.lines[line + threadIdx.x];
    }
}
#define EXCHANGE(number, ...) exchange<Access<number>>(patches[0], block, arguments);
#endif

extern "C" __global__ void __launch_bounds__(THREADS) tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
    const Index block = block_number(arguments), first = block * (THREADS * REPEAT) + threadIdx.x;
    const Index last = EXCHANGES ? block * THREADS + THREADS - 1 : first + (REPEAT - 1) * THREADS;
    if ((last + 1) * LANES > (Index)arguments.size) {
#if RAGGED
        finish_singly(first, arguments);
#endif
        return;
    }
    Place places[REPEAT];
    Element patches[REPEAT][LANES];
#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        places[r] = place_of(first + r * THREADS, arguments);
        read_patch(patches[r], places[r], arguments);
    }
#pragma unroll
    for (int r = 0; r < REPEAT; r++)
        finish_patch(patches[r], places[r], arguments);
#if EXCHANGES
    ACCESSES(EXCHANGE)
#endif
}
