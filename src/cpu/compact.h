/* Selections by a mask, which append the values where it holds. */
#pragma once

#include "cpu/block.h"

/* Whether the selection's values are just the points' numbers, as for `nonzero`. */
bool compact_takes_positions(const program *p);

int compact_count(const char *mask, int count);

/* Appends the selected ones of `count` values to the `filled` elements of a target, as far as it has room,
 * and gives how many it appended. With NULL, the values are the int64 numbers from `first`. */
int compact_append(const program_access *target, int64_t filled, const char *mask, const char *values,
                   int64_t first, int count);
