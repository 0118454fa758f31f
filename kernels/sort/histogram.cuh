/* Counting the digits of long rows, for all the passes of sort/onesweep.cuh at once. COUNT is an unsigned
 * type. */
#include "sort/keys.cuh"

extern "C" __global__ void __launch_bounds__(SORT_THREADS) tarry_kernel(const sort_arguments a) {
    enum { BATCH = 16 };
    __shared__ u32 counts[PASSES][SORT_DIGITS];
    const u64 block = a.first_block + blockIdx.x, blocks = (a.length - 1) / SORT_COUNTED_KEYS + 1;
    const u64 row = block / blocks, first = block % blocks * SORT_COUNTED_KEYS;
    const BITS *from = (const BITS *)a.from + row * a.length + first;
    const u32 count = (u32)min((u64)SORT_COUNTED_KEYS, a.length - first);
    for (u32 pass = 0; pass < PASSES; pass++)
        counts[pass][threadIdx.x] = 0;
    __syncthreads();
    const auto tally = [&](BITS bits) {
#pragma unroll
        for (u32 pass = 0; pass < PASSES; pass++)
            atomicAdd(&counts[pass][digit_of(bits, a.flip, pass)], 1U);
    };
    u32 at = threadIdx.x;
    for (; at + (BATCH - 1) * SORT_THREADS < count; at += BATCH * SORT_THREADS) {
        BITS own[BATCH];
#pragma unroll
        for (u32 i = 0; i < BATCH; i++)
            own[i] = from[at + i * SORT_THREADS];
#pragma unroll
        for (u32 i = 0; i < BATCH; i++)
            tally(own[i]);
    }
    for (; at < count; at += SORT_THREADS)
        tally(from[at]);
    __syncthreads();
    for (u32 pass = 0; pass < PASSES; pass++) {
        const u32 own = counts[pass][threadIdx.x];
        atomicAdd((COUNT *)a.counts + (row * PASSES + pass) * SORT_DIGITS + threadIdx.x, (COUNT)own);
        if (threadIdx.x == digit_of(*(from - first), a.flip, pass) && own != count)
            digits_vary(a)[pass] = true;
    }
}
