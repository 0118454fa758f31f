/* Keeping room in a kernel for the rows of its reductions. A kernel that is full stores whatever comes next.
 * Beneath a reduction that is an array as large as all the rows, where the reduction itself would be small.
 */
#pragma once

#include "schedule/partition.h"

/* Whether the rows of one reduction lie along memory and those of the other across it, as in `a @ x + y @ a`.
 * One kernel could serve only one of them well. Either may be MEASURE_NONE. */
bool rows_clash(const partition *p, int reduction, int other);

/* Whether a kernel has room for a reduction and the work on its row, beside what it has reserved. */
bool rows_fit(const partition *p, const kernel *k, int reduction, bool unrolled);

/* Reserves that room, for each value until it is decided. */
void rows_reserve(partition *p, kernel *k, int reduction, bool unrolled);
void rows_release(partition *p, int number);

/* Whether a reduction's rows run across the memory of the large arrays that it reads, and along none. */
bool rows_lie_across(const partition *p, int reduction);
