/* Programs that only rearrange: copies, fills, and pads and concats of stored arrays. They need no registers,
 * as each source can be laid straight over the destination wherever its guard holds. */
#pragma once

#include "cpu/block.h"

typedef struct layer_list {
    int count;
    const program_access *store;
    const program_access *sources[PROGRAM_MAX_ACCESSES]; /* loads, topmost first */
    program_access fill;                                 /* a scalar at the bottom, as a load */
} layer_list;

/* Finds none in a program that computes or is better run through registers. */
void layers_find(layer_list *layers, const program *p);

void layers_copy(const layer_list *layers, const block *b);
