/* The loop shape for reductions. Axes [0, AXIS_1) form a row, and the others count rows, so a patch is
 * LANES_0 elements of each of LANES_1 rows. A team of TEAM threads, TEAM_STRIDE apart, shares those rows.
 * Adjacent threads read adjacent addresses: they share a row if it is contiguous, and otherwise take adjacent
 * rows, TEAM_STRIDE of them. The order of merging is fixed by the plan, so a result never depends on timing.
 * interpreter_reduce.cuh follows the same order, and must change with it.
 *
 *     PASSES    a reduction that uses another's result takes a later pass over the row
 *     RESIDENT  the team holds its rows in registers, and reads them once
 *     SPLIT     several blocks share each row, and a second launch merges their `partials`
 *     COUNTS    of the blocks that have saved theirs, if the last to arrive can be told to merge them instead
 *     RAGGED    a row ends with less than a patch
 *     OVERLAPS  axis AXIS_1 is padded to whole patches, and the last is moved back over the one before
 *     EAGER     registers are better spent on loads in flight than on more blocks
 *     KEPT(X)   X(number, type): what one pass over a resident row computes and a later one uses
 */
#include "loops/patch.cuh"
#include "loops/states.cuh"
#include "loops/warp.cuh"

enum { TEAMS = THREADS / TEAM };

template <class R, int COUNT> INLINE typename R::State merge_pairwise(typename R::State (&states)[COUNT]) {
#pragma unroll
    for (int gap = 1; gap < COUNT; gap *= 2)
#pragma unroll
        for (int i = 0; i + gap < COUNT; i += 2 * gap)
            states[i] = R::merge(states[i], states[i + gap]);
    return states[0];
}

/* Where a thread works. Teams past the last row repeat it and write nothing, so that all reach the barriers.
 */
struct Seat {
    int member;
    int shared; /* rows that the patch before has too */
    Index split, slot, patches, steps;
    bool has_rows;
    Point rows;

    __device__ __forceinline__ explicit Seat(const Arguments &arguments)
        : split(block_index(arguments)), rows() {
        member = threadIdx.x / TEAM_STRIDE % TEAM;
        const Index block = SPLIT ? divide(split, arguments.tiles[0]) : (split = 0, block_number(arguments));
        slot = block * TEAMS + threadIdx.x / (TEAM_STRIDE * TEAM) * TEAM_STRIDE + threadIdx.x % TEAM_STRIDE;
        const Index last = (Index)arguments.sides[1] - LANES_1;
        has_rows = slot * LANES_1 <= last;
        locate<AXIS_1, RANK>(rows, has_rows ? slot * LANES_1 : last, arguments);
#if OVERLAPS
        const Index end = rows.at[AXIS_1] + LANES_1;
        shared = end == (Index)arguments.extents[AXIS_1].value ? (int)arguments.overlap : 0;
        rows.at[AXIS_1] -= shared;
#endif
        patches = (Unsigned)arguments.sides[0] / LANES_0;
        steps = ((Unsigned)patches + TEAM * REPEAT - 1) / (TEAM * REPEAT);
    }

    __device__ __forceinline__ Index patch(Index step, int r) const {
        return (step * REPEAT + r) * TEAM + member;
    }

    __device__ __forceinline__ Place at(Index position, const Arguments &arguments) const {
        Place place = {rows};
        locate<0, AXIS_1>(place.corner, position, arguments);
        return place;
    }

    /* A patch past the row's end reads the last one again, which keeps branches from between the loads. */
    __device__ __forceinline__ void read(Element (&held)[REPEAT][LANES], Index step,
                                         const Arguments &arguments) const {
#pragma unroll
        for (int r = 0; r < REPEAT; r++) {
            const Index number = patch(step, r);
            read_patch(held[r], at((number < patches ? number : patches - 1) * LANES_0, arguments),
                       arguments);
        }
    }
};

/* What one thread has of one reduction, for each of its rows. */
template <class R> struct Accumulator {
    typedef typename R::State State;
    State total[LANES_1], chain[LANES_1];
    typename R::Result results[LANES_1];

    __device__ __forceinline__ Accumulator() : results() {
#pragma unroll
        for (int j = 0; j < LANES_1; j++)
            total[j] = chain[j] = R::none();
    }

    __device__ __forceinline__ void add(Element (&held)[REPEAT][LANES], const Seat &seat, Index step) {
#pragma unroll
        for (int j = 0; j < LANES_1; j++) {
            State patches[REPEAT], lanes[LANES_0];
#pragma unroll
            for (int r = 0; r < REPEAT; r++) {
#pragma unroll
                for (int i = 0; i < LANES_0; i++)
                    lanes[i] = R::one(held[r][j * LANES_0 + i]);
                patches[r] = merge_pairwise<R>(lanes);
                if (seat.patch(step, r) >= seat.patches)
                    patches[r] = R::none();
            }
            if (RESIDENT)
                total[j] = merge_pairwise<R>(patches);
            else
                chain[j] = R::merge(chain[j], merge_pairwise<R>(patches));
        }
    }

    __device__ __forceinline__ void add(const State (&states)[LANES_1]) {
#pragma unroll
        for (int j = 0; j < LANES_1; j++)
            chain[j] = R::merge(chain[j], states[j]);
    }

    __device__ __forceinline__ void end_chain() {
#pragma unroll
        for (int j = 0; !RESIDENT && j < LANES_1; j++) {
            total[j] = R::merge(total[j], chain[j]);
            chain[j] = R::none();
        }
    }

    /* Leaves the team's total, and its result, with every member. */
    __device__ __forceinline__ void merge_team() {
#if TEAM == 1
#pragma unroll
        for (int j = 0; j < LANES_1; j++)
            results[j] = R::result(total[j]);
#else
        constexpr int SPAN = TEAM_STRIDE * TEAM, NEAR = TEAM_STRIDE < WARP ? TEAM_STRIDE : WARP;
        constexpr int FAR = TEAM_STRIDE < WARP ? WARP : TEAM_STRIDE, PARTS = SPAN > FAR ? SPAN / FAR : 1;
        __shared__ State parts[LANES_1][PARTS > 1 ? THREADS / WARP : 1][NEAR];
        const int lane = threadIdx.x % WARP, leader = lane & ~(SPAN - TEAM_STRIDE);
#pragma unroll
        for (int j = 0; j < LANES_1; j++) {
#pragma unroll
            for (int gap = TEAM_STRIDE; gap < SPAN && gap < WARP; gap *= 2)
                total[j] = R::merge(total[j], shuffle(total[j], lane ^ gap));
            if (PARTS > 1 && lane == leader)
                parts[j][threadIdx.x / WARP][lane] = total[j];
        }
        if (PARTS > 1)
            __syncthreads();
#pragma unroll
        for (int j = 0; j < LANES_1; j++) {
            if constexpr (PARTS > 1) {
                State states[PARTS];
#pragma unroll
                for (int part = 0; part < PARTS; part++)
                    states[part] = parts[j][((threadIdx.x & ~(SPAN - FAR)) + part * FAR) / WARP][leader];
                total[j] = merge_pairwise<R>(states);
            } else if (PASSES > 1 || WRITES_POINTS) {
                total[j] = shuffle(total[j], leader); /* members merged in different orders */
            }
            results[j] = R::result(total[j]);
        }
#endif
    }
};

#if SPLIT
struct Partial {
#define PARTIAL(number, ...) Reduction<number>::State of##number[LANES_1];
    REDUCTIONS(PARTIAL)
};
#endif

/* Each does something for every reduction, or for those of the pass at hand. */
#define MEMBER(number, ...) Accumulator<Reduction<number>> accumulator##number;
#define GIVE_RESULT(number, ...) Reduction<number>::out(e) = accumulator##number.results[j];
#define OF_PASS(number)                  \
    if (Reduction<number>::PASS == pass) \
    accumulator##number
#define ADD_PATCHES(number, ...) OF_PASS(number).add(held, seat, step);
#define END_CHAIN(number, ...) OF_PASS(number).end_chain();
#define MERGE_TEAM(number, ...) OF_PASS(number).merge_team();
#define ADD_ONE(number, ...)       \
    accumulator##number.total[j] = \
        Reduction<number>::merge(accumulator##number.total[j], Reduction<number>::one(e[0]));
#define ADD_PARTIAL(number, ...) accumulator##number.add(partial.of##number);
#define SAVE_PARTIAL(number, ...) partial.of##number[j] = accumulator##number.total[j];

struct Accumulators {
    REDUCTIONS(MEMBER)

    /* Runs all the instructions on an element of row j. The compiler keeps those that the caller has a use
     * for. */
    __device__ __forceinline__ void run(Element &e, int j, int pass, const Arguments &arguments) {
        e.pass = pass;
        REDUCTIONS(GIVE_RESULT)
        compute(e, arguments.scalars);
    }

    __device__ __forceinline__ void run(Element (&held)[REPEAT][LANES], int pass,
                                        const Arguments &arguments) {
#pragma unroll
        for (int n = 0; n < REPEAT * LANES; n++)
            run(held[n / LANES][n % LANES], n % LANES / LANES_0, pass, arguments);
    }

    __device__ __forceinline__ void add_step(int pass, Element (&held)[REPEAT][LANES], const Seat &seat,
                                             Index step, const Arguments &arguments) {
        run(held, pass, arguments);
        REDUCTIONS(ADD_PATCHES)
    }

    __device__ __forceinline__ void add_rows(int pass, Element (&held)[REPEAT][LANES], const Seat &seat,
                                             const Arguments &arguments) {
#if RESIDENT
        add_step(pass, held, seat, 0, arguments);
#else
        const Index splits = SPLIT ? (Index)arguments.tiles[1].value : 1;
        for (Index step = seat.split; step < seat.steps;) {
#pragma unroll 1
            for (int link = 0; link < CHAIN_STEPS && step < seat.steps; link++, step += splits) {
                seat.read(held, step, arguments);
                add_step(pass, held, seat, step, arguments);
            }
            REDUCTIONS(END_CHAIN)
        }
#endif
#if RAGGED
        if (seat.split == 0)
            add_tail(seat, arguments);
#endif
    }

#if RAGGED
    /* The elements after a row's last whole patch. */
    __device__ __forceinline__ void add_tail(const Seat &seat, const Arguments &arguments) {
#pragma unroll 1
        for (Index i = seat.patches * LANES_0 + seat.member; i < (Index)arguments.sides[0]; i += TEAM) {
            Place place = seat.at(i, arguments);
#pragma unroll
            for (int j = 0; j < LANES_1; j++, place.corner.at[AXIS_1]++) {
                Element e[1];
                read_patch(e, place, arguments);
                run(e[0], j, 0, arguments);
                REDUCTIONS(ADD_ONE)
            }
        }
    }
#endif

#if SPLIT
    INLINE Partial &partial_of(Index split, const Seat &seat, const Arguments &arguments) {
        return ((Partial *)arguments.partials)[split * (Index)arguments.tiles[0].value * TEAMS + seat.slot];
    }

    __device__ __forceinline__ void add_partials(int pass, const Seat &seat, const Arguments &arguments) {
#pragma unroll 8
        for (Index split = seat.member; split < (Index)arguments.tiles[1].value; split += TEAM) {
            const Partial &partial = partial_of(split, seat, arguments);
            REDUCTIONS(ADD_PARTIAL)
        }
        REDUCTIONS(END_CHAIN)
    }

    __device__ __forceinline__ void save_partial(const Seat &seat, const Arguments &arguments) {
        Partial &partial = partial_of(seat.split, seat, arguments);
#pragma unroll
        for (int j = 0; j < LANES_1; j++) {
            REDUCTIONS(SAVE_PARTIAL)
        }
    }
#endif

    __device__ __forceinline__ void merge_team(int pass) { REDUCTIONS(MERGE_TEAM) }
};

#if WRITES_POINTS
/* The stores that move along the row. */
INLINE void write_points(Accumulators &accumulators, Element (&held)[REPEAT][LANES], const Seat &seat,
                         const Arguments &arguments) {
    Index step = 0;
    do {
        if (!RESIDENT)
            seat.read(held, step, arguments);
        accumulators.run(held, PASSES, arguments);
#pragma unroll
        for (int r = 0; r < REPEAT; r++)
            if (seat.patch(step, r) < seat.patches)
                write_patch(held[r], seat.at(seat.patch(step, r) * LANES_0, arguments), arguments);
    } while (!RESIDENT && ++step < seat.steps);
}
#endif

/* What is not read stays 0, which a gather takes for no address. */
INLINE void write_rows(Accumulators &accumulators, const Seat &seat, const Arguments &arguments) {
#if OVERLAPS
    Place place = {seat.rows};
#pragma unroll
    for (int j = 0; j < LANES_1; j++, place.corner.at[AXIS_1]++) {
        Element e[1] = {};
        read_patch<false, true>(e, place, arguments);
        accumulators.run(e[0], j, 0, arguments);
        if (j >= seat.shared)
            write_patch<true>(e, place, arguments);
    }
#else
    const Place place = {seat.rows};
    Element patch[LANES] = {};
    read_patch<false, true>(patch, place, arguments);
#pragma unroll
    for (int j = 0; j < LANES_1; j++)
        accumulators.run(patch[j * LANES_0], j, 0, arguments);
    write_patch<true>(patch, place, arguments);
#endif
}

/* Unless it is told that one block would do, the compiler saves registers by issuing loads one by one. */
#if EAGER
#define BOUNDS __launch_bounds__(THREADS, 1)
#else
#define BOUNDS __launch_bounds__(THREADS)
#endif

#if COUNTS
/* Each count is back at 0 when a launch ends, so launches that use them must take turns. */
extern "C" {
__device__ u32 arrivals[COUNTS];
}

/* Whether the other blocks of these rows have saved their partial results, which it can then read. */
INLINE bool arrives_last(const Seat &seat, const Arguments &arguments) {
    __shared__ bool is_last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        const u32 others = (u32)arguments.tiles[1].value - 1;
        is_last = atomicInc(&arrivals[seat.slot / TEAMS], others) == others;
        __threadfence();
    }
    __syncthreads();
    return is_last;
}
#endif

extern "C" __global__ void BOUNDS tarry_kernel(const Arguments arguments) {
    await_earlier_kernels();
    const Seat seat(arguments);
    Accumulators accumulators;
    Element held[REPEAT][LANES];
    if (RESIDENT)
        seat.read(held, 0, arguments);
#if SPLIT
#pragma unroll 1
    for (bool merges = arguments.merging == MERGE_ONLY;; merges = true) {
        if (merges)
            accumulators.add_partials(0, seat, arguments);
        else
            accumulators.add_rows(0, held, seat, arguments);
        accumulators.merge_team(0);
        if (merges)
            break;
        if (seat.member == 0)
            accumulators.save_partial(seat, arguments);
#if COUNTS
        if (arguments.merging == MERGE_LAST && arrives_last(seat, arguments))
            accumulators = Accumulators();
        else
#endif
            return;
    }
#else
#pragma unroll
    for (int pass = 0; pass < PASSES; pass++) {
        accumulators.add_rows(pass, held, seat, arguments);
        accumulators.merge_team(pass);
    }
#endif
    if (!seat.has_rows)
        return;
#if WRITES_POINTS
    write_points(accumulators, held, seat, arguments);
#endif
    if (WRITES_ROWS && seat.member == 0)
        write_rows(accumulators, seat, arguments);
}
