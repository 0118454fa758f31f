/* Breadth-first walks that neither recurse nor allocate. The queue runs through the nodes, so only one walk
 * is in progress at a time, and the graph must not change during it. */
#pragma once

#include "graph/node.h"

typedef struct walk {
    uint64_t mark;
    node *first, *last; /* all that was added, linked by `queued` */
} walk;

walk walk_begin(void);

/* Each adds only nodes that the walk has not met. */
void walk_add(walk *w, node *n);
void walk_add_operands(walk *w, const node *n);
void walk_add_users(walk *w, const node *n);

/* Visits the nodes in the order added, those added meanwhile included. */
#define WALK_EACH(w, n) for (node *n = (w).first; n; n = n->queued)
