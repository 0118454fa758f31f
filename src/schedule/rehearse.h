/* Rehearsals: evaluating a copy of a graph without memory or launches, to learn what the real thing would
 * run. Both need LOCK_GRAPH. */
#pragma once

#include "schedule/job.h"

/* Shows the audience each job that storing the nodes would run. Keeps the lock. */
tarry_status rehearse(int count, node *const *nodes, job_audience *audience, void *context);

/* Compiles side by side the new kernels that storing the nodes would need, with the lock dropped. It only
 * saves time, so a failure is left for the evaluation to meet. */
void rehearse_and_compile(int count, node *const *nodes);
