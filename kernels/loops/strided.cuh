/* The loop shapes that need no shared memory. Consecutive threads take consecutive patches, and each takes
 * REPEAT of them, a block apart.
 *     linear       one axis, and a patch is a vector along it
 *     strided      the same along axis 0 of several
 *     interleaved  axis 0 is tiny (RGB, xyz), and a patch is all of it by a vector along axis 1; an access
 * that is packed and one that is planar see the same registers in different orders */
#include "loops/patch.cuh"

INLINE Place place_of(Index patch, const Arguments &arguments) {
    Place place = {};
    if (INTERLEAVED) {
        locate<1, RANK>(place.corner, patch * LANES_1, arguments);
        return place;
    }
    locate<0, RANK>(place.corner, patch * LANES, arguments);
    if (WRAPS) {
        place.left = (Index)arguments.extents[0].value - place.corner.at[0];
        locate<0, RANK>(place.next, patch * LANES + place.left, arguments);
        place.next.at[0] = 0;
    }
    return place;
}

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

extern "C" __global__ void __launch_bounds__(THREADS) tarry_kernel(const Arguments arguments) {
    const Index first = (Index)blockIdx.x * (THREADS * REPEAT) + threadIdx.x;
    if ((first + (REPEAT - 1) * THREADS + 1) * LANES > (Index)arguments.size) {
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
}
