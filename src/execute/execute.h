/* Evaluation: the one place that runs steps. Each function needs LOCK_GRAPH and may drop it meanwhile; the
 * caller holds the nodes that it passes. A failure leaves every value as it was. */
#pragma once

#include "schedule/roots.h"

/* ---- evaluate.c ---- */

/* Store the nodes, unless they are empty or weak. */
tarry_status execute_store(node *n);
tarry_status execute_store_many(int count, node *const *nodes);

/* The same, with none of the held values near them. */
tarry_status execute_store_only(int count, node *const *nodes);

/* As execute_store_many, for nodes that the caller need not hold. */
tarry_status execute_store_listed(const node_list *nodes);

/* Stores as little as makes every later kernel compute the same value for a node, whatever it is fused with.
 */
tarry_status execute_settle(node *n);

/* Stores `fresh`, and puts it in the place of a held node. Takes over the hold on it, and fails if it is
 * NULL. */
tarry_status execute_replace(node **held, node *fresh);

/* Writes a value that is not empty to memory on its device, wholly or not at all, without storing it. Other
 * than through the same element at each point, the value does not read that memory. */
tarry_status execute_into(node *value, const target *into);

/* For each list in turn, stores the roots that have a reason, and any others that free memory. They need not
 * be held. If the work is `optional`, a shortage of memory ends it at once. */
tarry_status execute_roots(int count, const root_list *lists, bool optional);

/* The failure of all those for a value that stands on a placeholder. */
tarry_status execute_refuse_placeholder(void);

/* ---- recording.c ---- */

/* Called before an operation is recorded. If the thread's pending work has grown long, cuts it. */
tarry_status execute_bound_recording(void);

/* Called before an evaluation. If the window holds more steps of the loop that was cut last, cuts them as the
 * earlier ones were, all but the last. If `asked` is in the loop's log, stores the rest of that log too. */
tarry_status execute_catch_up(const node *asked);

/* ---- reclaim.c ---- */

/* Called around taking memory. Once the bytes in use have grown enough, or in any case if they are `short`,
 * stores the values that keep far more memory alive than they would take. Failures are not reported: the
 * values just stay as they are. */
void execute_reclaim(bool is_short);

/* The same after a cut. It passes over the values that are still in the window, since their cut is coming. */
void execute_reclaim_behind(window *coming);

/* Memory that is ready on the current stream, after reclaiming if need be. Fails with NULL. */
storage *execute_allocate(tarry_device *device, int64_t bytes);

/* ---- copy_on_write.c ---- */

/* Gives the held leaf at `*leaf` memory that it alone reads, in a layout that can be written, with the same
 * value. It may replace the node, or move what else reads its memory, whichever costs less. */
tarry_status execute_make_exclusive(node **leaf);

/* Whether that would copy nothing. */
bool execute_is_exclusive(const node *n);

/* Gives every value that reads these addresses of outside storage, or of its aliases, a copy of its own, and
 * waits until no work is being queued there. Anchored leaves stay. */
tarry_status execute_detach(storage *s, range addresses);

/* If a held node is a leaf on outside memory, and not anchored, gives it a copy of its own. */
tarry_status execute_take_inside(node *n);

/* Lists a storage's leaves other than `kept`, if all can move and together they take at most `most` bytes. */
void execute_list_movable(arena *a, const storage *s, const node *kept, int64_t most, node_list *leaves);

/* Moves each leaf, which need not be held, to a copy of its elements. */
tarry_status execute_move(arena *a, const node_list *leaves);

/* ---- pin.c ---- */

/* Runs a task without LOCK_GRAPH. Meanwhile each storage that is not NULL stays alive, and writers wait for
 * it. */
tarry_status execute_pinned(int count, const storage_use *uses, tarry_status (*task)(void *), void *context);

/* memory_relieve, for a caller that has LOCK_GRAPH and nothing pinned. */
tarry_status execute_relieve(bool *exhausted);
