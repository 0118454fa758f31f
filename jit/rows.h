/* Planning the loop shape for programs that fold. */
#pragma once

#include "jit/plan.h"

/* The instructions are unrolled at most `budget` times. */
void rows_plan(plan *out, const program *p, int budget);

/* Whether a program has many short rows, and its one result per row lies in another order than they do.
 * Writing those in the rows' order, and then rearranging them, is several times faster. */
bool rows_are_scattered(const program *p);
