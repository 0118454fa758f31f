/* A program's accesses, a block at a time: from memory, indices and guards into lanes, and from lanes to
 * memory. */
#pragma once

#include "cpu/block.h"
#include "cpu/loops.h"

/* The value of a load, index or guard over the block, in at least a group of initialised lanes. It is put
 * in `space`, unless it is a constant, or `in_place` allows a load to be used where it lies. */
lanes access_fetch(const block *b, const program_access *a, char *space, bool in_place);

/* Where a loop may write the block's lanes of a store directly, or NULL if they do not lie so. */
char *access_in_place(const block *b, const program_access *a);

void access_store(const block *b, const program_access *a, lanes value);

/* From a load straight to a store of the same dtype, at the points where its guard holds. With `bypass`,
 * whole lines may go past the caches. */
void access_copy(const block *b, const program_access *store, const program_access *load, bool bypass);

/* The least box of a block that is known to hold the points where an access is read, or is true if it is a
 * guard. */
typedef struct block_part {
    block_shape shape;
    int first[BLOCK_MAX_RANK];
    int points;     /* of the box, if those are exactly the points; else negative */
    int split_axis; /* in that case, along which it must be taken slice by slice */
} block_part;

void access_clip(const block *b, const program_access *a, block_part *part);

/* Copy a load, or a value where a guard holds, into those lanes of `space`. The part is what access_clip
 * gave. */
void access_lay_load(const block *b, const program_access *load, const block_part *part, char *space);
void access_lay_value(const block *b, const program_access *guard, const block_part *part, lanes value,
                      int size, char *space);

/* The access that an instruction reads, if it reads one in that role. */
static inline const program_access *access_read_by(const program *p, const instruction *in,
                                                   access_role role) {
    return in->code == CODE_READ && p->accesses[in->slot].role == role ? &p->accesses[in->slot] : NULL;
}
