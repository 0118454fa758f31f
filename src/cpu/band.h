/* Cutting the space of a program that reduces into bands of whole rows, and each band into blocks. */
#pragma once

#include "cpu/block.h"
#include "cpu/loops.h"

typedef struct banding {
    block_shape tile;  /* as in a tiling */
    uint32_t row_axes; /* a set, since the axes have been reordered */
    bool along; /* a block's lanes hold row after row; otherwise neighbouring lanes are in different rows */
    distance distance;
    int lanes, rows;                  /* of a whole block */
    int64_t bands, blocks;            /* the blocks of one band */
    int64_t counts[PROGRAM_MAX_RANK]; /* of tiles on each axis */
} banding;

/* Chooses blocks of about `lanes` points, and reorders the program's axes as their lanes lie. `reused` says
 * that a band is read more than once, and `bare` that the reductions take their loads as they are. */
void banding_choose(banding *t, program *p, int lanes, bool reused, bool bare);

/* Makes `b` the block that has one lane for each row of a band, at the row's first point. */
void band_seek(block *b, const program *p, const banding *t, int64_t band);

/* Moves a block to another place in its band. */
void band_seek_block(block *b, const banding *t, int64_t number);

/* Finds how an access moves over a block. Returns false unless it does so evenly, both from row to row and
 * from point to point. A step that the block never takes is left as it is. */
bool band_steps(const block *b, const banding *t, const program_access *a, reduce_steps *steps);

/* Gives each lane of a block the value of its row. */
void band_spread(const block *b, const banding *t, int size, char *to, const char *row_values);
