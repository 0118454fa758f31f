/* Planning the tiled loop shape for a store whose rows are not aligned. */
#pragma once

#include "jit/plan.h"

/* Plans the program if that shape suits it, with threads that read load `lead` along the axis `fast`. The
 * instructions are unrolled at most `budget` times. */
bool realign_plan(plan *out, program *p, const program_access *lead, int fast, int budget);
