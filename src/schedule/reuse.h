/* Values that are used again. This is the scheduler's only history: a handle on a value does not say that it
 * will be used again, but a second use does. */
#pragma once

#include "schedule/snapshot.h"

/* Notes what a snapshot computes and leaves pending. If the program asked for it, also notes how far the
 * thread had recorded by then. */
void reuse_remember(const snapshot *s, bool is_asked);

/* Whether a pending value is among those. */
bool reuse_was_computed(const node *n);

/* Where a snapshot's new work meets what an earlier evaluation computed. NULL if it has none of that. */
typedef struct seam seam;
seam *reuse_find_seam(snapshot *s);

/* Whether a held value extends one that an earlier evaluation computed. A loop that reads its state without
 * storing it does so, and would get a longer kernel at each step. */
bool reuse_finds_growth(seam *at);

/* Lists the pending values that were recorded before the thread's last evaluation and have been used since.
 * In a loop that reads, they are the state of the step before, whether or not this read depends on them. */
void reuse_list_state(arena *a, const tarry_device *device, root_list *candidates);

/* Makes roots of the costly values and written arrays that are being computed again, and of that state if the
 * graph `grows`. */
void reuse_add_roots(seam *at, bool grows);

/* Makes roots of the written arrays that are being copied. A program copies one so as to go on writing to it,
 * and each write would then be computed twice, and not in place. */
void reuse_keep_copied_writes(snapshot *s);

/* Makes roots of the reductions that outlive the evaluation, unless they are large and new. Even those are
 * kept, as are scans, if a mask of them is stored, or an extreme or a count is taken over all of them.
 * Another kernel might round their sums differently, and the greatest would then be none of the elements. */
void reuse_keep_reductions(snapshot *s);

/* Lists what to store so that every kernel computes the same value for a pending node: the sums of floats
 * beneath it, or the node itself if that is smaller. */
void reuse_list_unsettled(arena *a, node *n, node_list *unsettled);
