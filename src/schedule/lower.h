/* Lowering: from nodes to the one program that computes them. Needs LOCK_GRAPH. */
#pragma once

#include "schedule/job.h"

enum { LOWER_MAX_NEEDS = 64 };

typedef enum lower_outcome {
    LOWER_DONE,
    LOWER_NEEDS,    /* some nodes must be stored first */
    LOWER_TOO_LARGE /* it does not fit one kernel */
} lower_outcome;

/* In the order in which to store them. They are not held. */
typedef struct needs {
    int count;
    node *nodes[LOWER_MAX_NEEDS];
} needs;

/* Fills in a job that writes `values`: one of them to `into`, or if that is NULL each to new, dense memory.
 * The others broadcast to the first. */
lower_outcome lower(job *j, int count, node *const *values, const target *into, needs *first);

/* Says that the job just lowered is about to run. Later evaluations decide by this whether to store a node
 * rather than compute it yet again. */
void lower_note_work(void);

/* The pending value that n is a pad or concat around, if it makes up most of n; else n. It is the better one
 * to store: the border then costs little, and a stencil reads the value itself too. */
node *lower_within_borders(node *n);
