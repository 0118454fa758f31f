/* The queue of a walk. */
#include "graph/walk.h"

walk walk_begin(void) {
    static uint64_t marks;
    return (walk){.mark = ++marks};
}

void walk_add(walk *w, node *n) {
    if (n->mark == w->mark)
        return;
    n->mark = w->mark;
    n->queued = NULL;
    n->note = NULL;
    *(w->last ? &w->last->queued : &w->first) = n;
    w->last = n;
}

void walk_add_operands(walk *w, const node *n) {
    for (int i = 0; i < n->operand_count; i++)
        walk_add(w, node_operand(n, i));
}

void walk_add_users(walk *w, const node *n) {
    for (const edge *e = n->users; e; e = e->next)
        walk_add(w, e->user);
}
