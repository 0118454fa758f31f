/* The loop shape that runs any program without compiling it. A block takes some points, its lanes, through
 * one step after another, and holds their values in shared memory. A thread has the same lanes in every
 * register, in groups of consecutive points, so steps need no barrier. The generator defines
 *
 *     TYPES(X)          X(dtype, type)
 *     QUICK(X)          X(function, result type, three operand types, expression of OPERAND(k, type))
 *     OTHERS_<type>(X)  the same, for the other functions on one type
 *     REDUCERS(X)       X(function, name, type, result type)
 *
 * A quick function is written out for a whole group. The others share one loop, which compiles far sooner. */
#include "loops/interpreter.h"

#define OUT_OF_LINE static __device__ __attribute__((noinline))

enum { GROUP = INTERPRETER_GROUP };

template <class T> struct alignas(sizeof(T) < 4 ? GROUP * sizeof(T) : 16) Group { T at[GROUP]; };
struct alignas(16) u128 {
    u64 low, high;
};

__shared__ interpreter_table table;
__shared__ u128 registers[INTERPRETER_REGISTER_BYTES / sizeof(u128)];

INLINE char *register_at(u32 place) { return (char *)registers + place * table.header.block_lanes; }

#include "loops/interpreter_access.cuh"

/* The registers of a cast or an operation. */
struct Registers {
    char *result;
    const char *operands[3];
    bool is_scalar[3];

    __device__ __forceinline__ explicit Registers(interpreter_step step) : result(register_at(step.place)) {
#pragma unroll
        for (int k = 0; k < 3; k++) {
            const u32 place = (step.operands >> k * INTERPRETER_PLACE_BITS) % (1 << INTERPRETER_PLACE_BITS);
            is_scalar[k] = step.scalars >> k & 1;
            operands[k] = is_scalar[k] ? (const char *)(table.words + place) : register_at(place);
        }
    }

    template <class T> __device__ __forceinline__ T lane_of(int k, u32 lane) const {
        return ((const T *)operands[k])[is_scalar[k] ? 0 : lane];
    }

    /* In one vector: lane by lane, four threads would meet in each bank of shared memory. */
    template <class T> __device__ __forceinline__ Group<T> group_of(int k, u32 group) const {
        if (is_scalar[k]) {
            const T one = *(const T *)operands[k];
            return {{one, one, one, one}};
        }
        return ((const Group<T> *)operands[k])[group];
    }
};

/* Threads that go lane by lane start at different ones, and so in different banks. */
INLINE u32 staggered(u32 lane) { return lane ^ (threadIdx.x / 4 + threadIdx.x / 16) % GROUP; }

// clang-format off
#define OPERAND(k, type) r.lane_of<type>(k, lane)
#define FOR_LANE(function, type, A, B, C, ...) case function: ((type *)r.result)[lane] = __VA_ARGS__; break;

/* One function for each type of operand, since compile time grows faster than a function does. */
#define DEFINE_OTHERS(dtype, type)                                                \
    OUT_OF_LINE void compute_##type(interpreter_step step, const Points points) { \
        const Registers r(step);                                                  \
        EACH_GROUP(points)                                                        \
            _Pragma("unroll 1")                                                   \
            for (u32 i = group * GROUP; i < (group + 1) * GROUP; i++) {           \
                const u32 lane = staggered(i);                                    \
                switch (step.function) { OTHERS_##type(FOR_LANE) }                \
            }                                                                     \
    }
TYPES(DEFINE_OTHERS)
#define CALL_OTHERS(dtype, type) case dtype: return compute_##type(step, points);
#undef OPERAND

#define OPERAND(k, type) group_##k.at[lane]
#define FOR_GROUPS(function, type, A, B, C, ...)              \
    case function:                                            \
        EACH_GROUP(points) {                                  \
            const Group<A> group_0 = r.group_of<A>(0, group); \
            const Group<B> group_1 = r.group_of<B>(1, group); \
            const Group<C> group_2 = r.group_of<C>(2, group); \
            Group<type> values;                               \
            _Pragma("unroll")                                 \
            for (int lane = 0; lane < GROUP; lane++)          \
                values.at[lane] = __VA_ARGS__;                \
            ((Group<type> *)r.result)[group] = values;        \
        }                                                     \
        return;
// clang-format on

INLINE void compute(interpreter_step step, const Points &points) {
    const Registers r(step);
    switch (step.function) { QUICK(FOR_GROUPS) }
    switch ((step.function - STEP_FIRST_COMPUTED) / INTERPRETER_ROWS) { TYPES(CALL_OTHERS) }
}

/* Runs the steps of one pass on the thread's points. */
OUT_OF_LINE void run(const Points points, u32 pass) {
#pragma unroll 1
    for (u32 word = table.header.first_step; word < table.header.end; word++) {
        const interpreter_step step = table.words[word].step;
        if (step.pass > pass)
            continue;
        if (step.function >= STEP_FIRST_COMPUTED)
            compute(step, points);
        else if (step.function < STEP_STORE)
            fill(step, points);
        else if (step.function >= STEP_LOAD || step.pass == pass)
            step.operands &INTERPRETER_DENSE &&points.end % GROUP == 0 ? move_dense(step, points)
                                                                       : follow_access(step, points);
    }
}

#include "loops/interpreter_reduce.cuh"

INLINE void map_block(u32 block) {
    const u32 lanes = table.header.block_lanes, first = block * lanes;
    const u32 left = table.header.size - first;
    run(Points{first, left < lanes ? left : lanes}, 0);
}

extern "C" __global__ void __launch_bounds__(INTERPRETER_THREADS, 4)
    tarry_kernel(const interpreter_table given) {
    if (threadIdx.x == 0)
        table.header = given.header;
#pragma unroll 1
    for (u32 word = threadIdx.x; word < given.header.end; word += blockDim.x)
        table.words[word].bits = given.words[word].bits;
    __syncthreads();
#pragma unroll 1
    for (u32 block = blockIdx.x; block < table.header.blocks; block += gridDim.x)
        table.header.passes ? reduce_block(block) : map_block(block);
}
