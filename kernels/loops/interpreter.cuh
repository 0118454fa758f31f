/* The loop shape that runs any program without compiling it. A block takes some points, its lanes, through
 * one step after another, and holds their values in shared memory. A thread has the same lanes in every
 * register, in groups of consecutive points, so steps need no barrier. The generator defines
 *
 *     TYPES(X)          X(dtype, type)
 *     QUICK(X)          X(function, result type, expression), where OPERAND(k, type) is an operand's lane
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

    __device__ __forceinline__ explicit Registers(interpreter_step step) : result(register_at(step.place)) {
#pragma unroll
        for (int k = 0; k < 3; k++)
            operands[k] =
                register_at((step.operands >> k * INTERPRETER_PLACE_BITS) % (1 << INTERPRETER_PLACE_BITS));
    }
};

// clang-format off
#define OPERAND(k, type) ((const type *)r.operands[k])[lane]
#define FOR_LANE(function, type, ...) case function: ((type *)r.result)[lane] = __VA_ARGS__; break;

/* One function for each type of operand, since compile time grows faster than a function does. */
#define DEFINE_OTHERS(dtype, type)                                                \
    OUT_OF_LINE void compute_##type(interpreter_step step, const Points points) { \
        const Registers r(step);                                                  \
        EACH_GROUP(points)                                                        \
            _Pragma("unroll 1")                                                   \
            for (u32 lane = group * GROUP; lane < (group + 1) * GROUP; lane++)    \
                switch (step.function) { OTHERS_##type(FOR_LANE) }                \
    }
TYPES(DEFINE_OTHERS)
#define CALL_OTHERS(dtype, type) case dtype: return compute_##type(step, points);
#undef OPERAND

#define OPERAND(k, type) ((const Group<type> *)r.operands[k])[group].at[lane]
#define FOR_GROUPS(function, type, ...)                \
    case function:                                     \
        EACH_GROUP(points) {                           \
            Group<type> values;                        \
            _Pragma("unroll")                          \
            for (int lane = 0; lane < GROUP; lane++)   \
                values.at[lane] = __VA_ARGS__;         \
            ((Group<type> *)r.result)[group] = values; \
        }                                              \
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
