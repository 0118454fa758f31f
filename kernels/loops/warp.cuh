/* The width of a warp and the exchange of values within one, which vendors spell differently. */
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
