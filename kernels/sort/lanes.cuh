/* Votes within a warp, which vendors spell differently. */
#pragma once

#include "loops/warp.cuh"

/* A set of a warp's lanes, as bits. `vote` gives those for which a condition holds, and `await_lanes` orders
 * their uses of volatile shared memory. Every lane must ask. */
#ifdef __HIPCC_RTC__
typedef u64 Lanes;
INLINE Lanes vote(bool holds) { return __ballot(holds); }
INLINE u32 count_lanes(Lanes lanes) { return __popcll(lanes); }
INLINE void await_lanes() { vote(true); }
#else
typedef u32 Lanes;
INLINE Lanes vote(bool holds) { return __ballot_sync(~0U, holds); }
INLINE u32 count_lanes(Lanes lanes) { return __popc(lanes); }
INLINE void await_lanes() { __syncwarp(); }
#endif

/* The lanes whose word has a bit as this lane's does. */
INLINE Lanes lanes_that_agree(u32 word, u32 bit) {
#if PTX_ARCH /* NVRTC would test the bit twice over, in seven instructions for these three */
    Lanes lanes;
    asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0;"
                 "  vote.sync.ballot.b32 %0, set, -1; @!set not.b32 %0, %0; }"
                 : "=r"(lanes)
                 : "r"(word & bit));
    return lanes;
#else
    const Lanes set = vote(word & bit);
    return word & bit ? set : ~set;
#endif
}
