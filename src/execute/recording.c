/* Bounding the work that a thread has recorded, by evaluating the segments that are cut from its window. */
#include "base/error.h"
#include "execute/execute.h"
#include "schedule/costs.h"
#include "schedule/cuts.h"
#include "schedule/habit.h"
#include "schedule/trace.h"

static uint64_t add_to_checksum(uint64_t sum, const node *n) {
    return (sum * 31 + (trace_operation(n) << 16) + (uint64_t)n->user_count) * 1021;
}

/* Of a node that comes after `i` operations. */
static bool rhythm_stores(const rhythm *r, const node *n, int i) {
    return n->kind != NODE_VIEW && r->stored[i / 64] >> i % 64 & 1;
}

/* A loop's state may take the place of an earlier one that nothing holds, which may lie beneath a pending
 * pad. */
static bool has_room_for(const window *w, const node *state) {
    if (!state->device || node_bytes(state) <= cost_affordable_bytes(state->device))
        return true;
    for (const node *n = w->nodes; n != state->next; n = n->next) {
        for (int k = 0; k < n->operand_count; k++) {
            const node *x = node_operand(n, k);
            bool is_earlier = x->kind == NODE_STORED || (x->operand_count && x->window != w);
            if (is_earlier && !x->holds && node_bytes(x) >= node_bytes(state))
                return true;
        }
    }
    return false;
}

/* Whether the window begins with the rhythm's operations, and each is used as often. A loop that runs again
 * must also still have room for what the rhythm stores. */
static bool is_in_rhythm(const window *w) {
    uint64_t sum = 0;
    int i = 0;
    for (const node *n = w->nodes; n && i < w->rhythm.count; n = n->next) {
        if (!w->is_looping && rhythm_stores(&w->rhythm, n, i) && !has_room_for(w, n))
            return false;
        sum = n->kind == NODE_VIEW ? sum : add_to_checksum(sum, n);
        i += n->kind != NODE_VIEW;
    }
    return w->rhythm.count && sum == w->rhythm.checksum;
}

/* Takes a node out of its window, and lists it if it is to be stored or is held. A concat that is left
 * pending may stand on all that was ever appended to it, so it is not looked at again. */
static void take(arena *a, node *n, bool is_stored, root_list *roots) {
    if (is_stored || (n->holds && n->kind != NODE_PIECEWISE))
        *LIST_PUSH(a, *roots) = (root){n, is_stored ? STORE_CUT : STORE_NOT};
    window_remove(n);
}

/* A loop's next segment is the same as its last, and needs no search. */
static tarry_status cut_in_rhythm(arena *a, void *context) {
    window *w = context;
    root_list roots = {0};
    for (int i = 0; i < w->rhythm.count && w->nodes;) {
        bool is_operation = w->nodes->kind != NODE_VIEW;
        take(a, w->nodes, rhythm_stores(&w->rhythm, w->nodes, i), &roots);
        i += is_operation;
    }
    w->is_looping = true;
    return execute_roots(1, &roots, false);
}

/* The entries that compute are the window's nodes, in the same order. */
static root_list take_segment(const snapshot *s, const cuts *c, int segment) {
    root_list roots = {0};
    for (int i = segment ? c->ends[segment - 1] : 0; i < c->ends[segment]; i++)
        if (s->entries[i].operand_count)
            take(s->arena, s->entries[i].node, c->stored[i], &roots);
    return roots;
}

/* A segment is cut once the next step has been recorded, which shows what is left to that step and drops the
 * temporaries. Of many short steps, a few more are waited for. */
static void learn_rhythm(window *w, const snapshot *s, const cuts *c, int segment) {
    rhythm r = {0};
    bool stores = false;
    for (int i = segment ? c->ends[segment - 1] : 0; i < c->ends[segment]; i++) {
        const entry *e = &s->entries[i];
        r.wanted += e->operand_count > 0;
        if (!e->operand_count || e->node->kind == NODE_VIEW)
            continue;
        if (r.count == RHYTHM_MOST_OPERATIONS)
            return;
        r.checksum = add_to_checksum(r.checksum, e->node);
        r.stored[r.count / 64] |= (uint64_t)c->stored[i] << r.count % 64;
        r.count++;
        stores |= c->stored[i];
    }
    r.soonest = r.wanted + COST_FEW_NODES;
    r.wanted += (int)max64((int64_t)r.wanted * c->usual.count / max64(r.count, 1), r.wanted / 4);
    w->rhythm = stores ? r : (rhythm){0}; /* if it stores nothing, the loop is longer than it seems */
}

/* Each segment is evaluated apart, so that its schedule is the same however many have gathered. */
static tarry_status search_and_cut(arena *a, void *mode) {
    window *w = window_of_thread();
    root_list ends = {0};
    for (node *n = w->nodes; n; n = n->next)
        if (!n->users || n->users->prev->user->window != w)
            *LIST_PUSH(a, ends) = (root){n, STORE_NOT};
    snapshot s;
    snapshot_take(&s, a, &ends, NULL, w);
    cuts c = cuts_find(&s, *(const cut_mode *)mode, w);
    root_list *segments = arena_take(a, c.count * sizeof *segments);
    for (int i = 0; i < c.count; i++)
        segments[i] = take_segment(&s, &c, i);
    for (int i = c.count ? c.ends[c.count - 1] : 0; i < s.count; i++)
        if (s.entries[i].operand_count > COST_SEGMENT_LENGTH) /* too wide to look at again and again */
            window_remove(s.entries[i].node);
    if (c.steady)
        learn_rhythm(w, &s, &c, c.steady - 1);
    if (c.count || *(const cut_mode *)mode == CUT_TAIL) {
        w->wirings.count = c.usual.hash == w->usual.hash ? w->wirings.count : 0;
        w->odd = c.odd;
        w->usual = c.usual;
    }
    w->is_looping |= c.count > 0;
    return execute_roots(c.count, segments, false);
}

static tarry_status keep_rhythm(window *w) {
    tarry_status status = TARRY_OK;
    while (!status && w->count >= w->rhythm.wanted && is_in_rhythm(w))
        status = arena_run(cut_in_rhythm, w);
    return status;
}

/* Whether a handle is on a value that the rhythm does not store. */
static bool holds_temporaries(const window *w) {
    int i = 0;
    for (const node *n = w->nodes; n && i < w->rhythm.count; n = n->next) {
        if (n->holds && !rhythm_stores(&w->rhythm, n, i))
            return true;
        i += n->kind != NODE_VIEW;
    }
    return false;
}

/* When a loop of heavy steps runs again, its GPU is idle until the first cut. That need not wait for the next
 * step, if the step would change nothing. */
static bool can_start_early(window *w) {
    if (w->is_looping || w->has_looked_early || !w->rhythm.count || w->count < w->rhythm.soonest)
        return false;
    w->has_looked_early = true;
    const tarry_device *device = w->nodes->device;
    return device && device->gpu && w->nodes->order > w->evaluated &&
           cost_is_worth_starting(device, w->elements) && is_in_rhythm(w) && !holds_temporaries(w);
}

static bool has_grown(const window *w) { return w->count > w->length_evaluated + w->length_evaluated / 4; }

/* A loop that evaluates each step by itself is left to do so. */
static bool is_due(const window *w) {
    if (!has_grown(w) && w->count < COST_LONGEST_SEGMENT)
        return false;
    if (w->count < w->rhythm.wanted ? w->is_looping : w->examined < w->rhythm.wanted)
        return w->count >= w->rhythm.wanted;
    int64_t next = w->examined + max64(COST_FEW_NODES, w->examined / 2);
    return w->count >= (w->examined < COST_SEGMENT_LENGTH ? min64(next, COST_SEGMENT_LENGTH) : next);
}

/* Only a loop's first cut may come early, for heavy steps. If its rhythm then breaks, what was cut may have
 * been the inner loop of a longer step, and the search must see all of that. */
tarry_status execute_bound_recording(void) {
    window *w = window_of_thread();
    if (can_start_early(w))
        return arena_run(cut_in_rhythm, w);
    if (!is_due(w))
        return TARRY_OK;
    w->examined = w->count;
    w->length_evaluated = 0;
    if (w->count >= w->rhythm.wanted && is_in_rhythm(w))
        return arena_run(cut_in_rhythm, w) ? error_status() : keep_rhythm(w);
    const tarry_device *device = w->nodes->prev->device;
    bool is_eager = !w->is_looping && device && cost_is_worth_starting(device, w->elements);
    cut_mode mode = w->count >= COST_FULL_WINDOW ? CUT_CROWDED : is_eager ? CUT_EAGER : CUT_GROWING;
    return is_eager || w->count >= COST_SEGMENT_LENGTH ? arena_run(search_and_cut, &mode) : TARRY_OK;
}

static bool is_logged(const node *n) {
    return n->size == 1 && n->holds && !n->users && n->kind != NODE_VIEW &&
           !(n->beneath & BENEATH_HOST_FUNCTION);
}

/* Read one by one, each of a log's last values would take its steps' work again, in a kernel of its own. */
static tarry_status finish_log(arena *a, void *context) {
    root_list logged = {0};
    for (node *n = ((window *)context)->nodes; n; n = n->next)
        if (is_logged(n))
            *LIST_PUSH(a, logged) = (root){n, STORE_HELD};
    return execute_roots(logged.count > 1, &logged, true);
}

static tarry_status store_late_state(arena *a, void *device) {
    root_list state = habit_learn(a, window_of_thread(), device);
    return execute_roots(state.count > 0, &state, true);
}

/* Many reads may follow a loop, and a long window is not searched again for each. */
static bool has_tail(const window *w) {
    bool is_new = w->count < 2 * COST_SEGMENT_LENGTH || has_grown(w);
    return is_new && w->usual.count && w->count >= (w->is_looping ? 2 : 3) * w->usual.count;
}

/* Steps that share a segment are left to the search, which lets the last one take a few more. */
tarry_status execute_catch_up(const node *asked) {
    window *w = window_of_thread();
    tarry_status status = w->usual.count == w->rhythm.count ? keep_rhythm(w) : TARRY_OK;
    if (!status && has_tail(w))
        status = arena_run(search_and_cut, &(cut_mode){CUT_TAIL});
    if (!status)
        status = arena_run(store_late_state, asked->device);
    bool reads_log = w->is_looping && asked->window == w && is_logged(asked);
    w->is_looping = w->has_looked_early = false;
    return !status && reads_log ? arena_run(finish_log, w) : status;
}
