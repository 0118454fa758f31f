/* Accumulating one fold for a band of rows, pairwise. Each block is folded as a tree, and the blocks are
 * merged as a binary counter carries. The whole is one tree, whether a row is taken at once or in aligned
 * pieces of a power of two blocks, so sharing a row among threads changes no bit. */
#pragma once

#include "cpu/loops.h"
#include "jit/program.h"

typedef struct tally {
    const fold_loops *loops;
    int value_size, state_size;
    char *stack; /* for each set bit of `pieces`, highest first, a state for each row */
    int rows, depth;
    int64_t pieces;
} tally;

/* The memory for up to `rows` rows, of `blocks` blocks that have up to `block_lanes`. */
size_t tally_bytes(const instruction *fold, int rows, int64_t blocks, int block_lanes);
void tally_start(tally *t, const instruction *fold, char *memory);

void tally_clear(tally *t, int rows);

/* Adds `points` more of each row. They lie row after row if `along`, and otherwise point after point. */
void tally_add_block(tally *t, const char *values, const int64_t *indices, int points, bool along);

/* Adds a piece that another tally has totalled. */
void tally_add_total(tally *t, const char *states);

/* The state of each row. Nothing more may be added. */
const char *tally_total(tally *t);
