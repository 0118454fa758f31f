/* Deciding what runs, and when. Each function needs LOCK_GRAPH and may drop it meanwhile; the caller holds
 * the nodes that it passes. A failure leaves every value as it was. */
#pragma once

#include <tarry/inspect.h>

#include "graph/view.h"
#include "schedule/job.h"

/* Makes the nodes ready. Those of one shape and device share kernels. */
tarry_status schedule_store(node *n);
tarry_status schedule_store_many(int count, node *const *nodes);

/* Stores only what n's kernel would ask for first. */
tarry_status schedule_store_needs(node *n);

/* Stores a node of one element, and in the same kernel the folds of one element that it stands on. */
tarry_status schedule_store_with_folds(node *n);

/* Writes a value that is not empty to memory on its device, without storing it. */
tarry_status schedule_into(node *value, const target *into);

/* Whether n's graph should grow no further. */
bool schedule_is_too_large(node *n);

/* Called before a node becomes an operand: stores it if it is too large, or keeps growing. */
tarry_status schedule_limit(node *n);

/* Called before memory is taken. Once the bytes in use have grown enough, stores the values that keep far
 * more dead memory alive than they would take. Failures are not reported: the values just stay pending. */
void schedule_reclaim(void);

/* Gives the held leaf at `*leaf` memory that it alone reads, in a layout that can be written, with the same
 * value. It may replace the node, or move what else reads its memory, whichever costs less. */
tarry_status schedule_make_exclusive(node **leaf);

/* Whether that would copy nothing. */
bool schedule_is_exclusive(const node *n);

/* Parts every value that reads these addresses of outside storage, or of its aliases, from them, and waits
 * until no job is being queued there. Anchored leaves stay. */
tarry_status schedule_detach(storage *s, range addresses);

/* If a held node is a leaf on outside memory, and not anchored, gives it a copy of its own. */
tarry_status schedule_take_inside(node *n);

/* The text of tarry_explain, to be freed. Keeps the lock. Fails with NULL. */
char *schedule_explain(node *n, tarry_explanation what);
