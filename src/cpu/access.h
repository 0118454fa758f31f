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

/* The access that an instruction reads, if it reads one in that role. */
static inline const program_access *access_read_by(const program *p, const instruction *in,
                                                   access_role role) {
    return in->code == CODE_READ && p->accesses[in->slot].role == role ? &p->accesses[in->slot] : NULL;
}

/* Whether some load of the program may read the memory that a store writes. */
bool access_may_be_loaded(const program *p, const program_access *store);
