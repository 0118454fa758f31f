/* Planning the loop shape for programs that fold. */
#pragma once

#include "jit/plan.h"

/* The instructions are unrolled at most `budget` times. */
void rows_plan(plan *out, const program *p, int budget);
