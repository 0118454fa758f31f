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

/* Of a stored array these may be no nodes, so they come and go between steps. */
static bool is_rearrangement(const node *n) { return n->kind == NODE_VIEW || n->kind == NODE_RESHAPE; }

/* Those recorded since the last evaluation, latest first. The checksum is of all the step's work. */
static void list_held(const window *w, held_values *held) {
    held->checksum = held->count = 0;
    for (node *n = w->nodes ? w->nodes->prev : NULL; n && n->order > w->evaluated;
         n = n == w->nodes ? NULL : n->prev) {
        if (is_rearrangement(n))
            continue;
        held->checksum = (held->checksum + 2 * trace_operation(n) + !n->holds) * 1021;
        if (n->holds && held->count < HABIT_MOST_VALUES)
            held->nodes[held->count++] = n;
    }
}

/* The habit of the work since the last evaluation, or NULL. */
static habit *find_habit(window *w, held_values *held) {
    list_held(w, held);
    for (habit *h = w->habits; held->count && h < w->habits + HABITS; h++)
        if (h->checksum == held->checksum && h->count == held->count)
            return h;
    return NULL;
}

void habit_note(window *w) {
    held_values held;
    habit *h = find_habit(w, &held);
    if (!h && held.count) {
        h = &w->habits[w->habits_noted++ % HABITS];
        h->checksum = held.checksum;
        h->count = held.count;
        memset(h->is_state, 0, held.count);
    }
    for (int place = 0; place < held.count; place++)
        h->orders[place] = held.nodes[place]->order;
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

root_list habit_learn(arena *a, window *w, const tarry_device *device) {
    held_values held;
    habit *h = find_habit(w, &held);
    root_list used = {0}, state = {0};
    if (h)
        reuse_list_state(a, device, &used);
    bool is_late = w->has_caught_up;
    LIST_EACH (used, each)
        is_late |= reuse_was_computed(each->node) && !each->node->holds;
    if (!is_late) /* the reads compute none of the state, so its steps may share kernels */
        return state;
    LIST_EACH (used, each) {
        int place = place_as_state(h, each->node);
        if (place >= 0 && may_store(each->node, device)) {
            h->is_state[place] = true;
            *LIST_PUSH(a, state) = (root){each->node, STORE_STATE};
        }
    }
    return state;
}

void habit_add_roots(arena *a, window *w, root_list *roots) {
    held_values held;
    const habit *h = find_habit(w, &held);
    for (int place = 0; h && place < h->count; place++)
        if (h->is_state[place] && may_store(held.nodes[place], roots->items[0].node->device))
            *LIST_PUSH(a, *roots) = (root){held.nodes[place], STORE_STATE};
}
