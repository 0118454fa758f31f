/* Storing a value region by region: a concat with a kernel for each piece, or a write with one for its
 * region. */
#pragma once

#include "schedule/partition.h"

/* Stores the pieces of `source` as an entry, which it is or is a copy of. */
void regions_assemble(partition *p, int number, int source);

/* Whether a concat's pieces have one shape and are computed from the same input, and one kernel should store
 * them side by side, so as to read that once; and making that kernel. */
bool regions_favour_side_by_side(const partition *p, int source);
void regions_store_side_by_side(partition *p, int number, int source);

/* Makes kernels for the elements that are read of a value that is too large to store, if they are few.
 * Returns whether it did. */
bool regions_store_parts(partition *p, int number);

/* Whether a write that is stored should go over its ground's memory, and doing so. */
bool regions_favour_in_place(const partition *p, int number);
void regions_write_in_place(partition *p, int number);

/* Makes the kernel of a scatter. */
void regions_scatter(partition *p, int number);
