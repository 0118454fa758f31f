/* Knowing a step's state by its place among the values that the program holds. */
#include "schedule/habit.h"

#include <string.h>

#include "schedule/costs.h"
#include "schedule/reuse.h"
#include "schedule/trace.h"

typedef struct held_values {
    int count;
    uint64_t checksum;
    node *nodes[HABIT_MOST_VALUES];
} held_values;

/* Those recorded since the last evaluation, latest first. A view is a node only while its base is pending. */
static void list_held(const window *w, held_values *held) {
    held->checksum = held->count = 0;
    node *n = w->nodes ? w->nodes->prev : NULL;
    for (; n && n->order > w->evaluated && held->count < HABIT_MOST_VALUES;
         n = n == w->nodes ? NULL : n->prev) {
        if (n->holds && n->kind != NODE_VIEW) {
            held->nodes[held->count++] = n;
            held->checksum = (held->checksum + trace_operation(n)) * 1021;
        }
    }
}

void habit_note(window *w) {
    held_values held;
    list_held(w, &held);
    w->habit.count = held.count;
    w->habit.checksum = held.checksum;
    for (int place = 0; place < held.count; place++)
        w->habit.orders[place] = held.nodes[place]->order;
}

static bool may_store(const node *n, const tarry_device *device) {
    return n->device == device && !(n->beneath & BENEATH_HOST_FUNCTION) &&
           node_bytes(n) <= cost_affordable_bytes(device);
}

/* The place of a value that was held and has been replaced, or -1. A pad, an append or a value that is
 * recorded again is better left pending, as at a cut. */
static int place_as_state(const habit *h, const node *n) {
    for (int place = 0; !n->holds && !n->again && n->kind != NODE_PIECEWISE && place < h->count; place++)
        if (h->orders[place] == n->order)
            return place;
    return -1;
}

/* Where the reads compute none of the state, its steps are left to share kernels. */
root_list habit_learn(arena *a, window *w, const tarry_device *device) {
    habit *h = &w->habit;
    held_values held;
    list_held(w, &held);
    root_list used = {0}, state = {0};
    if (held.count && held.checksum == h->checksum)
        reuse_list_state(a, device, &used);
    bool is_late = false;
    LIST_EACH (used, each)
        is_late |= reuse_was_computed(each->node) && !each->node->holds;
    if (!is_late)
        return state;
    if (h->known != h->checksum)
        memset(h->is_state, 0, sizeof h->is_state);
    h->known = h->checksum;
    LIST_EACH (used, each) {
        int place = place_as_state(h, each->node);
        if (place >= 0 && may_store(each->node, device)) {
            h->is_state[place] = true;
            *LIST_PUSH(a, state) = (root){each->node, STORE_STATE};
        }
    }
    return state;
}

void habit_add_roots(arena *a, const window *w, root_list *roots) {
    if (!w->habit.known)
        return;
    held_values held;
    list_held(w, &held);
    for (int place = 0; held.checksum == w->habit.known && place < held.count; place++)
        if (w->habit.is_state[place] && may_store(held.nodes[place], roots->items[0].node->device))
            *LIST_PUSH(a, *roots) = (root){held.nodes[place], STORE_STATE};
}
