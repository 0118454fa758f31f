/* Register allocation for the interpreters. A register holds one value for each lane of a block, so its size
 * and its place are counted in bytes for each lane. It is reused only for values of the same size. */
#pragma once

#include "jit/program/program.h"

enum { REGISTER_SIZES = 5 }; /* from 1 byte to 16 */

/* The dead registers are a stack for each size, linked through the instructions that last had them. */
typedef struct register_pool {
    int lane_bytes; /* of all the registers */
    int16_t top[REGISTER_SIZES];
    int16_t below[PROGRAM_MAX_INSTRUCTIONS], places[PROGRAM_MAX_INSTRUCTIONS];
} register_pool;

static inline void registers_begin(register_pool *pool) {
    pool->lane_bytes = 0;
    for (int i = 0; i < REGISTER_SIZES; i++)
        pool->top[i] = PROGRAM_NONE;
}

/* The place of a register that no other value has had. */
static inline int16_t registers_add(register_pool *pool, int size) {
    pool->lane_bytes += size;
    return (int16_t)(pool->lane_bytes - size);
}

/* Gives an instruction a register until it is released, and returns its place. */
static inline int16_t registers_take(register_pool *pool, int number, int size) {
    int16_t *top = &pool->top[__builtin_ctz((unsigned)size)], last = *top;
    if (last == PROGRAM_NONE)
        return pool->places[number] = registers_add(pool, size);
    *top = pool->below[last];
    return pool->places[number] = pool->places[last];
}

static inline void registers_release(register_pool *pool, int number, int size) {
    int16_t *top = &pool->top[__builtin_ctz((unsigned)size)];
    pool->below[number] = *top;
    *top = (int16_t)number;
}
