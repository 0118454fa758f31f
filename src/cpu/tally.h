/* Accumulating one fold for a band of rows, pairwise. Each block is folded as a tree, and the blocks are
 * merged as a binary counter carries. The whole is one tree, whether a row is taken at once or in aligned
 * pieces of a power of two blocks, so sharing a row among threads changes no bit. */
#pragma once

#include "cpu/band.h"
#include "cpu/loops.h"

/* The pieces into which a row is cut are at least this many blocks. */
enum { TALLY_LONGEST_RUN = 8 };

/* A fold's loops for one dtype. */
typedef struct folder {
    const fold_loops *loops;
    int value_size, state_size;
    bool exact; /* the order of merging changes nothing */
} folder;

typedef struct tally {
    folder fold;
    folder within; /* what a block is folded by: the same, or for a fold that gives an index, its extreme */
    char *stack;   /* for each set bit of `pieces`, highest first, a state for each row */
    int rows, depth;
    int64_t pieces;
    bool along;
    int run, taken; /* blocks that are taken one after another to make a piece, and those so far */
} tally;

size_t tally_bytes(const instruction *fold, const banding *bands);
void tally_start(tally *t, const instruction *fold, const banding *bands, char *memory);

void tally_clear(tally *t, int rows);

/* The values are neighbours along the rows or across them, as the banding has its lanes. */
void tally_add_block(tally *t, const fold_block *b);

/* Adds a piece that another tally has totalled. */
void tally_add_total(tally *t, const char *states);

/* The state of each row. Nothing more may be added. */
const char *tally_total(tally *t);
