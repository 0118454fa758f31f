/* The width of a warp and the exchange of values between threads, which vendors spell differently. */
#pragma once

/* AMD's compilers told the width until they had a macro for the one family that is still 64 wide. */
#if defined(__AMDGCN_WAVEFRONT_SIZE)
enum { WARP = __AMDGCN_WAVEFRONT_SIZE };
#elif defined(__GFX9__)
enum { WARP = 64 };
#else
enum { WARP = 32 };
#endif

/* The value that another lane of the warp holds. Every lane must ask. */
template <class T> INLINE T shuffle(T value, int lane) {
    u32 words[(sizeof(T) + 3) / 4] = {};
    memcpy(words, &value, sizeof value);
#pragma unroll
    for (unsigned i = 0; i < sizeof words / 4; i++)
#ifdef __HIPCC_RTC__
        words[i] = __shfl(words[i], lane);
#else
        words[i] = __shfl_sync(~0U, words[i], lane);
#endif
    memcpy(&value, words, sizeof value);
    return value;
}

/* The sum of the integers of the block's earlier threads. A barrier must separate two calls. */
template <int BLOCK_THREADS, class T> INLINE T sum_before(T value) {
    /* These are read as vectors. Unaligned, one would take in a neighbour, which racecheck reports. */
    __shared__ __attribute__((aligned(16))) T totals[BLOCK_THREADS / WARP];
    const u32 lane = threadIdx.x % WARP;
    T sum = value;
#pragma unroll
    for (u32 distance = 1; distance < WARP; distance *= 2) {
        const T earlier = shuffle(sum, (int)((lane - distance) % WARP));
        sum += lane >= distance ? earlier : 0;
    }
    if (lane == WARP - 1)
        totals[threadIdx.x / WARP] = sum;
    __syncthreads();
#pragma unroll
    for (u32 warp = 0; warp < BLOCK_THREADS / WARP; warp++)
        sum += warp < threadIdx.x / WARP ? totals[warp] : 0;
    return sum - value;
}
