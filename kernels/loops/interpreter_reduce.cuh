/* The interpreter's reductions. They merge in exactly the order of reduce.cuh, whose words they use, so both
 * give the same bits. A thread works out some members' totals, one after another, on a stack of states. */
#define REDUCTIONS(X)
#include "loops/states.cuh"

#define DEFINE_REDUCER(function, name, type, result_type) DEFINE_##name(type)
REDUCERS(DEFINE_REDUCER)

enum Action { SET_NONE, SET_ONE, MERGE, GIVE_RESULT, SAVE, FETCH };

/* States lie level by level, with one for each thread. */
INLINE u32 state_number(u32 level, u32 thread) { return level * blockDim.x + thread; }

/* Acts on state number `own` of each of a pass's reductions. `other` is a lane of the thread's group, the
 * state to merge in, or the number of a partial result. */
OUT_OF_LINE void act(Action action, u32 pass, u32 own, u32 other) {
    char *partials = table.header.partials;
#pragma unroll 1
    for (u32 word = table.header.first_reduction; word < table.header.first_step; word++) {
        const interpreter_reduction r = table.words[word].reduction;
        if (r.pass != pass)
            continue;
        char *const states = register_at(r.stack);
        if (action == SAVE || action == FETCH) {
            char *const state = states + own * r.state_bytes, *const saved = partials + other * r.state_bytes;
#pragma unroll 1
            for (u32 i = 0; i < r.state_bytes; i++)
                (action == SAVE ? saved : state)[i] = (action == SAVE ? state : saved)[i];
            partials += table.header.rows * table.header.splits * r.state_bytes;
            continue;
        }
        const u32 lane = threadIdx.x * GROUP + other;
        char *const values = register_at(r.value), *const results = register_at(r.result);
        const i64 *const indices = (const i64 *)register_at(r.index);
#define ACT(function, name, type, result_type)                                     \
    case function: {                                                               \
        name##_state_##type *const state = (name##_state_##type *)states;          \
        if (action == SET_NONE)                                                    \
            state[own] = name##_none_##type();                                     \
        else if (action == SET_ONE)                                                \
            state[own] = name##_one_##type(((type *)values)[lane], indices[lane]); \
        else if (action == MERGE)                                                  \
            state[own] = name##_merge_##type(state[own], state[other]);            \
        else                                                                       \
            ((result_type *)results)[lane] = name##_result_##type(state[own]);     \
        break;                                                                     \
    }
        switch (r.function) { REDUCERS(ACT) }
    }
}

/* One thread's work on one row. */
struct Worker {
    u32 row, split, number, spacing; /* the last, between the threads of a team */
    bool has_row;
    u32 pass, depth;

    __device__ __forceinline__ explicit Worker(u32 block) {
        const interpreter_header &h = table.header;
        const u32 teams = blockDim.x / h.workers, row_blocks = (h.rows + teams - 1) / teams;
        spacing = h.across ? teams : 1;
        number = threadIdx.x / spacing % h.workers;
        split = block / row_blocks;
        row = block % row_blocks * teams + (h.across ? threadIdx.x % teams : threadIdx.x / h.workers);
        has_row = row < h.rows;
        row = has_row ? row : h.rows - 1;
    }

    /* Runs the program on up to a group of the row's points. */
    __device__ __forceinline__ void run_at(u32 position, u32 count) const {
        const u32 lane = threadIdx.x * GROUP;
        run(Points{row * table.header.row_size + position - lane, lane + (count < GROUP ? count : GROUP)},
            pass);
    }

    __device__ __forceinline__ void push(Action action, u32 other = 0) {
        act(action, pass, state_number(depth++, threadIdx.x), other);
    }

    __device__ __forceinline__ void merge() {
        depth--;
        act(MERGE, pass, state_number(depth - 1, threadIdx.x), state_number(depth, threadIdx.x));
    }

    /* Called after each of `count` pushes, it leaves what merge_pairwise makes of them. */
    __device__ __forceinline__ void merge_pairwise(u32 index, u32 count) {
#pragma unroll 1
        for (int left = __popc(index + 1 == count ? index : index & ~(index + 1)); left > 0; left--)
            merge();
    }

    __device__ __forceinline__ void push_patch(u32 position, u32 lanes) {
#pragma unroll 1
        for (u32 i = 0; i < lanes; i++) {
            if (i % GROUP == 0)
                run_at(position + i, lanes - i);
            push(SET_ONE, i % GROUP);
            merge_pairwise(i, lanes);
        }
    }

    __device__ __forceinline__ void push_step(u32 step, u32 member, u32 patches) {
        const interpreter_header &h = table.header;
#pragma unroll 1
        for (u32 r = 0; r < h.repeat; r++) {
            const u32 patch = (step * h.repeat + r) * h.team + member;
            if (patch < patches)
                push_patch(patch * h.lanes, h.lanes);
            else
                push(SET_NONE);
            merge_pairwise(r, h.repeat);
        }
    }

    __device__ __forceinline__ void push_total(u32 member) {
        const interpreter_header &h = table.header;
        const u32 patches = h.row_size / h.lanes, steps = (patches - 1) / (h.team * h.repeat) + 1;
        if (h.resident)
            push_step(0, member, patches);
        else
            push(SET_NONE);
#pragma unroll 1
        for (u32 step = split; !h.resident && step < steps; merge()) {
            push(SET_NONE);
#pragma unroll 1
            for (int link = 0; link < CHAIN_STEPS && step < steps; link++, step += h.splits) {
                push_step(step, member, patches);
                merge();
            }
        }
#pragma unroll 1
        for (u32 position = patches * h.lanes + member; split == 0 && position < h.row_size;
             position += h.team) {
            push_patch(position, 1);
            merge();
        }
    }

    __device__ __forceinline__ void push_partials(u32 member) {
        push(SET_NONE);
        push(SET_NONE);
#pragma unroll 1
        for (u32 other = member; other < table.header.splits; other += table.header.team) {
            push(FETCH, other * table.header.rows + row);
            merge();
        }
        merge();
    }

    /* Leaves the row's total at the bottom of its first worker's stack. */
    __device__ __forceinline__ void reduce() {
        const u32 members = table.header.team / table.header.workers;
        depth = 0;
#pragma unroll 1
        for (u32 i = 0; i < members; i++) {
            if (table.header.merging)
                push_partials(number * members + i);
            else
                push_total(number * members + i);
            merge_pairwise(i, members);
        }
#pragma unroll 1
        for (u32 gap = 1; gap < table.header.workers; gap *= 2) {
            __syncthreads();
            if (number % (2 * gap) == 0)
                act(MERGE, pass, threadIdx.x, threadIdx.x + gap * spacing);
        }
    }

    __device__ __forceinline__ void share_results() const {
        __syncthreads();
#pragma unroll 1
        for (u32 lane = 0; lane < GROUP; lane++)
            act(GIVE_RESULT, pass, threadIdx.x - number * spacing, lane);
        __syncthreads();
    }
};

INLINE void reduce_block(u32 block) {
    const interpreter_header &h = table.header;
    Worker w(block);
#pragma unroll 1
    for (w.pass = 0; w.pass < h.passes; w.pass++) {
        w.reduce();
        w.share_results();
        if (h.splits > 1 && !h.merging) {
            if (w.has_row && w.number == 0)
                act(SAVE, w.pass, threadIdx.x, w.split * h.rows + w.row);
            return;
        }
    }
#pragma unroll 1
    for (u32 position = w.number * GROUP; h.writes_points && w.has_row && position < h.row_size;
         position += h.workers * GROUP)
        w.run_at(position, h.row_size - position);
    __syncthreads(); /* a row's result may replace a value that its points read */
    w.pass++;
    if (h.writes_rows && w.has_row && w.number == 0)
        w.run_at(0, 1);
}
