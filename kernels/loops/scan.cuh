/* The loop shape for scans. Rows, patches and teams are those of reduce.cuh. A team walks its rows in steps,
 * and carries their totals from each to the next. Within a step, the NEAR members that share a warp take one
 * *part* of it, REPEAT patches each, so warps meet only once. The plan fixes the order of merging.
 *
 *     SCAN        the number of the scan's instruction
 *     SPLIT       several blocks share each row. A first launch leaves their totals in `partials`, and the
 *                 second starts each from those before it.
 *     LOOKS_BACK  instead, the first launch only clears `partials`. A block takes one step of one row, and
 *                 waits for the totals before it; see look_back.cuh.
 *     RAGGED      a row ends with less than a patch
 */
#include "loops/patch.cuh"
#include "loops/states.cuh"
#include "loops/warp.cuh"
#ifdef TARGET
#include "loops/combine.cuh"
#endif

enum {
    TEAMS = THREADS / TEAM,
    NEAR = TEAM_STRIDE >= WARP         ? 1
           : TEAM * TEAM_STRIDE < WARP ? TEAM
                                       : WARP / TEAM_STRIDE,
    PARTS = TEAM / NEAR
};

typedef Reduction<SCAN> Reducer;
typedef Reducer::State Total; /* what a stretch of a row adds up to */

INLINE Total no_total() { return Reducer::none(); }
INLINE Total join(Total earlier, Total later) { return Reducer::merge(earlier, later); }

INLINE void clear(Total (&totals)[LANES_1]) {
#pragma unroll
    for (int j = 0; j < LANES_1; j++)
        totals[j] = no_total();
}

/* Runs all the instructions, given the scan's value. The compiler keeps those that the caller has a use for.
 */
INLINE void run(Element &e, Total total, const Arguments &arguments) {
    Reducer::out(e) = Reducer::result(total);
    compute(e, arguments.scalars);
}

/* Where a thread works. Teams past the last row repeat it and write nothing, so that all reach the barriers.
 */
struct Seat {
    int team, member;
    Index split, slot, patches;
    bool has_rows;
    Point rows;

    __device__ __forceinline__ Seat(Index block, const Arguments &arguments) : split(block), rows() {
        team = TEAM_STRIDE > 1 ? threadIdx.x % TEAM_STRIDE : threadIdx.x / TEAM;
        member = threadIdx.x / TEAM_STRIDE % TEAM;
        slot = divide(split, arguments.tiles[0]) * TEAMS + team;
        const Index last = (Index)arguments.sides[1] - LANES_1;
        has_rows = slot * LANES_1 <= last;
        locate<AXIS_1, RANK>(rows, has_rows ? slot * LANES_1 : last, arguments);
        patches = (Unsigned)arguments.sides[0] / LANES_0;
    }

    __device__ __forceinline__ Index patch(Index step, int r) const {
        return ((step * PARTS + member / NEAR) * REPEAT + r) * NEAR + member % NEAR;
    }

    __device__ __forceinline__ Place at(Index position, const Arguments &arguments) const {
        Place place = {rows};
        locate<0, AXIS_1>(place.corner, position, arguments);
        return place;
    }
};

/* Adds the near members' totals to `part`, in their order. Returns what that was before this member's. */
INLINE Total scan_near(Total own, Total &part, const Seat &seat) {
    Total before = part;
    if constexpr (NEAR > 1) {
        const int lane = threadIdx.x % WARP, place = seat.member % NEAR;
#pragma unroll
        for (int gap = 1; gap < NEAR; gap *= 2) {
            const Total earlier = shuffle(own, (lane - gap * TEAM_STRIDE) & (WARP - 1));
            own = place >= gap ? join(earlier, own) : own;
        }
        const Total earlier = shuffle(own, (lane - TEAM_STRIDE) & (WARP - 1));
        before = place ? join(part, earlier) : part;
        own = shuffle(own, lane | (NEAR - 1) * TEAM_STRIDE);
    }
    part = join(part, own);
    return before;
}

#if LOOKS_BACK
#include "loops/look_back.cuh"
#endif

/* Adds all the parts to `carry`, and replaces this member's by the total of the row before it. */
INLINE void scan_parts(Total (&part)[LANES_1], Total (&carry)[LANES_1], const Seat &seat) {
#if TEAM > 1
    __shared__ Total parts[LANES_1][PARTS][PARTS > 1 ? TEAMS : 1];
    if constexpr (PARTS > 1) {
#pragma unroll
        for (int j = 0; j < LANES_1 && seat.member % NEAR == 0; j++)
            parts[j][seat.member / NEAR][seat.team] = part[j];
        __syncthreads();
    }
#endif
#pragma unroll
    for (int j = 0; j < LANES_1; j++) {
        Total before = no_total(), all = PARTS > 1 ? no_total() : part[j];
#if TEAM > 1
#pragma unroll
        for (int i = 0; PARTS > 1 && i < PARTS; i++) {
            before = i == seat.member / NEAR ? all : before;
            all = join(all, parts[j][i][seat.team]);
        }
#endif
        part[j] = join(carry[j], before);
        carry[j] = join(carry[j], all);
    }
    if constexpr (PARTS > 1)
        __syncthreads();
}

template <int COUNT>
INLINE void store(Element (&patch)[COUNT], const Place &place, const Arguments &arguments) {
#ifdef TARGET
#pragma unroll
    for (int lane = 0; lane < COUNT; lane++)
        scatter(patch[lane].position, Access<TARGET>::of(patch[lane]), arguments);
#else
    write_patch(patch, place, arguments);
#endif
}

INLINE void take_step(Index step, Total (&carry)[LANES_1], bool stores, const Seat &seat,
                      const Arguments &arguments) {
    Element held[REPEAT][LANES];
    /* A patch past the row's end reads the last one again, which keeps branches from between the loads. */
#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        const Index patch = seat.patch(step, r) < seat.patches ? seat.patch(step, r) : seat.patches - 1;
        read_patch(held[r], seat.at(patch * LANES_0, arguments), arguments);
    }
#pragma unroll
    for (int n = 0; n < REPEAT * LANES; n++)
        run(held[n / LANES][n % LANES], no_total(), arguments);

    Total part[LANES_1], before[REPEAT][LANES_1];
#pragma unroll
    for (int j = 0; j < LANES_1; j++) {
        part[j] = no_total();
#pragma unroll
        for (int r = 0; r < REPEAT; r++) {
            Total own = Reducer::one(held[r][j * LANES_0]);
#pragma unroll
            for (int i = 1; i < LANES_0; i++)
                own = join(own, Reducer::one(held[r][j * LANES_0 + i]));
            before[r][j] = scan_near(seat.patch(step, r) < seat.patches ? own : no_total(), part[j], seat);
        }
    }
    scan_parts(part, carry, seat);
#if LOOKS_BACK
    const Total earlier = look_back(carry[0], {seat.slot, seat.split}, arguments);
    part[0] = join(earlier, part[0]);
    carry[0] = join(earlier, carry[0]);
#endif

#pragma unroll
    for (int r = 0; r < REPEAT; r++) {
        if (!stores || seat.patch(step, r) >= seat.patches)
            continue;
#pragma unroll
        for (int lane = 0; lane < LANES; lane++) {
            Total &within = before[r][lane / LANES_0];
            within = join(within, Reducer::one(held[r][lane]));
            run(held[r][lane], join(part[lane / LANES_0], within), arguments);
        }
        store(held[r], seat.at(seat.patch(step, r) * LANES_0, arguments), arguments);
    }
}

#if RAGGED
/* The elements after a row's last whole patch. */
INLINE void finish_tail(Total carry, const Seat &seat, const Arguments &arguments) {
#pragma unroll 1
    for (Index i = seat.patches * LANES_0; i < (Index)arguments.sides[0]; i++) {
        Element e[1];
        read_patch(e, seat.at(i, arguments), arguments);
        run(e[0], no_total(), arguments);
        carry = join(carry, Reducer::one(e[0]));
        run(e[0], carry, arguments);
        store(e, seat.at(i, arguments), arguments);
    }
}
#endif

#if SPLIT
INLINE Total *partials_of(Index split, const Seat &seat, const Arguments &arguments) {
    return (Total *)arguments.partials +
           (split * (Index)arguments.tiles[0].value * TEAMS + seat.slot) * LANES_1;
}

/* Each member adds up a stretch of the earlier blocks' totals. */
INLINE void add_partials(Total (&carry)[LANES_1], const Seat &seat, const Arguments &arguments) {
    const int each = ((int)seat.split + TEAM - 1) / TEAM, first = seat.member * each;
    const int end = first + each < seat.split ? first + each : (int)seat.split;
    Total own[LANES_1], part[LANES_1];
    clear(own);
    clear(part);
#pragma unroll 4
    for (int split = first; split < end; split++)
#pragma unroll
        for (int j = 0; j < LANES_1; j++)
            own[j] = join(own[j], partials_of(split, seat, arguments)[j]);
#pragma unroll
    for (int j = 0; j < LANES_1; j++)
        scan_near(own[j], part[j], seat);
    scan_parts(part, carry, seat);
}
#endif

/* A block's steps, of which the first launch of a split scan needs only the total. */
INLINE void take_steps(Total (&carry)[LANES_1], bool stores, const Seat &seat, const Arguments &arguments) {
    const Unsigned steps = ((Unsigned)seat.patches + TEAM * REPEAT - 1) / (TEAM * REPEAT);
    const Unsigned splits = SPLIT ? (Unsigned)arguments.tiles[1].value : 1,
                   each = (steps + splits - 1) / splits;
    const Index first = seat.split * each, end = first + each < steps ? first + each : steps;
#pragma unroll 1
    for (Index step = first; step < end; step++)
        take_step(step, carry, stores, seat, arguments);
}

/* Left alone, the compiler keeps every position of a scatter in registers, and too few blocks fit. */
#ifdef TARGET
#define BOUNDS __launch_bounds__(THREADS, 4)
#else
#define BOUNDS __launch_bounds__(THREADS)
#endif

extern "C" __global__ void BOUNDS tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
    Total carry[LANES_1];
    clear(carry);
#if LOOKS_BACK
    if (!arguments.merging)
        return clear_words(arguments);
    const Seat seat(take_number(arguments), arguments);
    const bool stores = true;
    take_step(seat.split, carry, stores, seat, arguments);
#else
    const Seat seat(block_index(arguments), arguments);
    const bool stores = seat.has_rows && (!SPLIT || arguments.merging);
#if SPLIT
    if (arguments.merging)
        add_partials(carry, seat, arguments);
#endif
    take_steps(carry, stores, seat, arguments);
#endif

#if SPLIT
#pragma unroll
    for (int j = 0; j < LANES_1 && !arguments.merging && seat.member == 0; j++)
        partials_of(seat.split, seat, arguments)[j] = carry[j];
#endif
#if RAGGED
    if (stores && seat.member == 0 && seat.split + 1 == (Index)arguments.tiles[1].value)
        finish_tail(carry[0], seat, arguments);
#endif
}
