/* Accumulating one reduction for a band of rows, pairwise. Each block is reduced as a tree, and the blocks
 * are merged as a binary counter carries. The whole is one tree, whether a row is taken at once or in aligned
 * pieces of a power of two blocks, so sharing a row among threads changes no bit. */
#pragma once

#include "cpu/band.h"
#include "cpu/loops.h"

/* The pieces into which a row is cut are at least this many blocks. */
enum { ACCUMULATOR_LONGEST_RUN = 8 };

/* A reduction's loops for one dtype. */
typedef struct typed_reducer {
    const reducer_loops *loops;
    int value_size, state_size;
    bool any_order; /* merging in sequence is as accurate as merging pairwise */
} typed_reducer;

typedef struct accumulator {
    typed_reducer reducer;
    typed_reducer within; /* what a block is reduced by: the same, or for a reduction that gives an index, its
                             extreme */
    char *stack;          /* for each set bit of `pieces`, highest first, a state for each row */
    int rows, depth;
    int64_t pieces;
    bool along;
    int run, taken; /* blocks that are taken one after another to make a piece, and those so far */
} accumulator;

size_t accumulator_bytes(const instruction *reduction, const banding *bands);
void accumulator_start(accumulator *a, const instruction *reduction, const banding *bands, char *memory);

void accumulator_clear(accumulator *a, int rows);

/* The values are neighbours along the rows or across them, as the banding has its lanes. */
void accumulator_add_block(accumulator *a, const reduce_block *b);

/* Adds the products of two blocks to a sum of floats, if they lie as its loops need. Returns whether they do.
 */
bool accumulator_add_products(accumulator *a, tarry_dtype dtype, const reduce_block *x,
                              const reduce_block *y);

/* Adds a piece that another accumulator has totalled. */
void accumulator_add_total(accumulator *a, const char *states);

/* The state of each row. Nothing more may be added. */
const char *accumulator_total(accumulator *a);
