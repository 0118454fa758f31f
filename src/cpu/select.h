/* A `where` whose condition is a guard, as in a pad, a roll or a concat. The guard holds on a box of the
 * block, so the two sides are copied, and no lane is tested. A side that is a load comes straight from
 * memory. */
#pragma once

#include "cpu/machine.h"

/* The guard of an instruction that is such a selection, or NULL. */
const program_access *select_guard(const program *p, const instruction *in);

/* Whether the selection can do without the lanes of its operand k, which is a read. */
bool select_reads_itself(const program *p, const instruction *in, int k, const instruction *operand);

lanes select_compute(const machine *m, const block *b, int number);
