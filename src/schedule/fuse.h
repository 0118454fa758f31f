/* Fusing: making a kernel compute a value that it uses, from uses of the value's operands. */
#pragma once

#include "schedule/partition.h"

/* Fuses an entry into every kernel that uses it, or else into none. Returns why it could not, or STORE_NOT.
 * If `unrolls`, it is a reduction, and is first tried unrolled. */
store_reason fuse_everywhere(partition *p, int number, bool unrolls);

/* Make a kernel compute an entry and store it too, or change nothing: through a use that it has, or at each
 * point of its shape. There the value is that of `source`, which is left undecided if it is another entry. */
bool fuse_output(partition *p, kernel *k, int number, use *u);
bool fuse_new_output(partition *p, kernel *k, int number, int source);

/* Whether an entry, which is a reduction, could run over the row of the use's kernel, were it used in the
 * same way. */
bool fuse_admits(const partition *p, const use *u, int number);

/* Has a kernel of an entry's shape store it, and compute it for each of its own uses too. */
bool fuse_shifted_output(partition *p, kernel *k, int number);
