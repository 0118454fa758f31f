/* Grouping a loop's steps into segments, and marking what each cut stores. */
#include "schedule/cuts.h"

#include <string.h>

#include "schedule/costs.h"
#include "schedule/loop.h"

/* A finished graph may end in a segment that is longer than the others, rather than in a very short one. */
enum { LONGEST_UNCUT = 3 * COST_SEGMENT_LENGTH / 2 };

typedef struct cutter {
    trace trace;
    cut_mode mode;
    loop loop;
    const int *next_steps; /* NULL if there is no loop */
    odd_kinds odd;
    bool has_refused; /* an odd segment, for want of room */

    /* For each entry of the segment in hand: a reduction or write that it is a function of, or NULL; and the
     * value of an earlier step that it stands on. */
    const node **obstacles;
    int *sources;
} cutter;

/* As in a softmax, a kernel that has reduced a row can go over it again. How the row will lie in memory is
 * not known before the partition. */
static bool is_row_wise(const node *reduction, const node *user) {
    const node *rows = node_operand(reduction, 0);
    return (reduction->size == 1 || reduction->rank == rows->rank) &&
           shape_equal(rows->rank, rows->shape, user->rank, user->shape) &&
           cost_allows_two_passes(reduction, false);
}

/* Whether a view or piecewise moves much of an operand, and does not just repeat it or give it another axis.
 */
static bool is_shift(const node *n, const node *x) {
    bool is_reshape = n->kind == NODE_VIEW && n->size == x->size && n->rank != x->rank;
    return !is_reshape && !node_is_broadcast(n) && n->size >= x->size / COST_MUCH_LARGER;
}

/* Whether a kernel that computes n would rather not compute this operand too. A stencil cannot see through a
 * write. */
static bool wants_whole(const node *n, int which, const node *obstacle, int shifts) {
    bool is_written = obstacle && obstacle->kind == NODE_WRITE;
    switch (n->kind) {
    case NODE_CALL:
    case NODE_SCAN:
    case NODE_SCATTER: return true;
    case NODE_GATHER: return which == 0;
    case NODE_REDUCE:
        return !is_row_wise(n, node_operand(n, 0)) && !cost_favours_fusing_steps(node_operand(n, 0), 0);
    case NODE_WRITE: return !cost_is_tiny(node_operand(n, 1)) && !cost_is_small_write(n);
    case NODE_VIEW:
    case NODE_PIECEWISE:
        if (is_shift(n, node_operand(n, which)))
            return !(is_written ? cost_is_tiny(n) : cost_favours_fusing_steps(n, shifts));
        break;
    case NODE_STORED:
    case NODE_INDEX:
    case NODE_CONSTANT:
    case NODE_COPY:
    case NODE_CAST:
    case NODE_BITCAST:
    case NODE_APPLY:
    case NODE_CUSTOM:
    case NODE_RESHAPE: break;
    }
    return obstacle && !is_written && node_operand(n, which)->size < n->size && !is_row_wise(obstacle, n);
}

enum { SOURCE_NONE = -1, SOURCE_SEVERAL = -2 };

typedef enum tie {
    TIE_APART, /* no operation stands on more than one earlier value, so kernels can share out the arrays */
    TIE_COUPLED,
    TIE_WAITS
} tie;

/* How the step from `first` to `end` depends on the earlier ones of the segment that begins at `start`. If it
 * must wait for one, the two can share no kernel, and together would only make more kinds. */
static tie find_tie(const cutter *c, int start, int first, int end) {
    const point *points = c->trace.points;
    tie found = TIE_APART;
    for (int i = points[first].entry, shifts = 0; i < points[end].entry; i++) {
        const entry *e = &c->trace.snapshot->entries[i];
        c->obstacles[i] = e->node->kind == NODE_REDUCE || e->node->kind == NODE_WRITE ? e->node : NULL;
        c->sources[i] = SOURCE_NONE;
        shifts += e->node->kind == NODE_VIEW && !node_is_broadcast(e->node);
        for (int k = 0; k < e->operand_count; k++) {
            int x = e->operands[k];
            if (x < points[start].entry || !c->trace.snapshot->entries[x].operand_count)
                continue;
            int source = x < points[first].entry ? x : c->sources[x];
            if (source != SOURCE_NONE && wants_whole(e->node, k, c->obstacles[x], shifts))
                return TIE_WAITS;
            if (source != SOURCE_NONE && source != c->sources[i])
                c->sources[i] = c->sources[i] == SOURCE_NONE ? source : SOURCE_SEVERAL;
            if (!c->obstacles[i] && node_operand(e->node, k)->size >= e->node->size)
                c->obstacles[i] = c->obstacles[x];
        }
        found = c->sources[i] == SOURCE_SEVERAL ? TIE_COUPLED : found;
    }
    return found;
}

/* Why a segment takes no further step. */
typedef enum stop {
    STOP_FULL,  /* the next does not fit, or is a usual one that must wait */
    STOP_WAITS, /* it is of another kind, and must wait */
    STOP_ODD    /* it is of another kind, or the last that has been recorded, and might share the segment */
} stop;

/* Follows the usual steps after the one from `start` to `*end`, and moves `*end` past those that share its
 * segment. Steps that update each array of a wide state by itself may go on to the horizon. */
static stop follow_run(const cutter *c, int start, int *end) {
    const trace *t = &c->trace;
    const step_kind *usual = &c->loop.usual;
    bool takes_rest =
        (t->is_finished || c->mode == CUT_TAIL) && trace_length(t, start, t->count) <= LONGEST_UNCUT;
    /* By the time that a window's segment is evaluated, its state is stored, and adds to its length. */
    const point *state = &t->points[c->loop.sample + usual->count];
    int64_t horizon = point_horizon(state) - (t->is_finished ? 0 : COST_LEAF_LENGTH * state->arrays);
    find_tie(c, start, start, *end);
    for (int steps = 1, after; (after = *end + usual->count) <= t->count; steps++, *end = after) {
        bool is_alike = trace_hash(t, *end, usual->count) == usual->hash;
        tie to_earlier = find_tie(c, start, *end, after);
        bool is_long =
            steps >= usual->most && (to_earlier != TIE_APART || trace_length(t, start, after) > horizon);
        if (!usual->most || (is_long && !takes_rest))
            return STOP_FULL;
        if (to_earlier == TIE_WAITS)
            return is_alike ? STOP_FULL : STOP_WAITS;
        if (!is_alike || c->next_steps[*end] != after || after + usual->count > t->count)
            break;
    }
    return STOP_ODD;
}

/* Whether these operations are one of the few odd segments that the loop may have. The first to come are. */
static bool admit_odd(cutter *c, int first, int end) {
    uint64_t own = trace_hash(&c->trace, first, end - first);
    for (size_t i = 0; i < sizeof c->odd.hashes / sizeof own; i++)
        if (!c->odd.hashes[i] || c->odd.hashes[i] == own)
            return (c->odd.hashes[i] = own);
    c->has_refused = true;
    return false;
}

/* Whether a step's end has been recorded, and enough after it to show its frontier. */
static bool is_in_sight(const cutter *c, int end) {
    return end && (c->trace.is_finished || end + c->loop.usual.count <= c->trace.count);
}

/* A segment takes as many usual steps as it can. So does a loop's first, if merges have made that shorter. A
 * shorter run shares one with the step that ends it, as an inner loop's does with the rest of the outer step.
 * But steps of several kinds may come in endless orders, and then a run is cut in powers of four. Returns 0
 * if the segment's end is not in sight. */
static int end_of_steps(cutter *c, int start, bool *is_steady) {
    const trace *t = &c->trace;
    int period = c->loop.usual.count, second = c->next_steps[start], end = second, power = 1;
    bool is_usual = second - start == period && trace_hash(t, start, period) == c->loop.usual.hash;
    if (!second || (!is_usual && (start || second > period)))
        return is_in_sight(c, second) ? second : 0;
    stop why = follow_run(c, start, &end);
    *is_steady = why == STOP_FULL && is_usual;
    if (why == STOP_FULL)
        return end;
    int after = c->next_steps[end];
    if (why == STOP_ODD && !is_in_sight(c, after)) {
        if (c->mode != CUT_TAIL || end + period > t->count || admit_odd(c, start, end + period))
            return 0;
    } else if (why == STOP_ODD && trace_length(t, start, after) <= LONGEST_UNCUT &&
               admit_odd(c, start, after)) {
        return after;
    }
    while (is_usual && 4 * power * period <= end - start)
        power *= 4;
    return second + (power - 1) * period;
}

/* The best point from `*from` on, up to a length. It is the first, if there is no other. */
static const point *best_point(const point **from, const point *last, int64_t length) {
    const point *best = *from;
    for (; *from <= last && (*from)->length <= length; ++*from)
        best = point_is_no_worse(*from, best) ? *from : best;
    return best;
}

/* Where nothing repeats: the smallest frontier in a segment's second half, unless one within reach is
 * clearly smaller. */
static const point *next_smallest(const point *start, const point *last) {
    const point *from = start;
    while (from->length < start->length + COST_SEGMENT_LENGTH / 2)
        from++;
    const point *best = best_point(&from, last, start->length + COST_SEGMENT_LENGTH);
    int64_t limit = point_horizon(best);
    for (int64_t reach = COST_SEGMENT_LENGTH; reach < limit && from <= last; reach *= 2) {
        const point *further = best_point(&from, last, start->length + min64(2 * reach, limit));
        best = further->bytes + further->bytes / 50 < best->bytes ? further : best;
    }
    return best;
}

/* A long step of a finished graph is cut within too, as it would be alone. Returns 0 for no cut. */
static int next_cut(cutter *c, int start, bool *is_steady) {
    const trace *t = &c->trace;
    int cut = c->next_steps ? end_of_steps(c, start, is_steady) : 0, end = cut ? cut : t->count;
    int64_t longest = t->is_finished           ? max64(LONGEST_UNCUT, point_horizon(&t->points[end]))
                      : c->mode == CUT_CROWDED ? COST_LONGEST_SEGMENT
                                               : INT64_MAX;
    if (trace_length(t, start, end) <= longest)
        return cut;
    *is_steady = false;
    cut = (int)(next_smallest(&t->points[start], &t->points[end]) - t->points);
    return cut < t->count ? cut : 0;
}

/* Of a concat, only an append: one piece is most of it. */
static bool is_mere_layout(const node *n) {
    bool has_main_piece = false;
    for (int k = 0; n->kind == NODE_PIECEWISE && k < n->operand_count; k++) {
        const node *x = node_operand(n, k);
        bool is_main = x->size > n->size / 2;
        if (x->kind == NODE_VIEW && (is_main || n->border))
            return false;
        has_main_piece |= is_main;
    }
    return n->kind == NODE_VIEW || has_main_piece;
}

/* A value that the program records again after `last` merges with it only while it is pending. Stored, it
 * would come back in some steps and not in others. */
static void look_through(const snapshot *s, int first, int end, uint64_t last, bool *marks) {
    for (int i = end - 1; i >= first; i--) {
        const entry *e = &s->entries[i];
        bool passes_on = marks[i] && e->operand_count &&
                         (is_mere_layout(e->node) || e->node->again > last ||
                          (e->node->kind == NODE_RESHAPE && marks[e->operands[0]]));
        for (int k = 0; passes_on && k < e->operand_count; k++)
            marks[e->operands[k]] = true;
        marks[i] &= e->operand_count && !passes_on && e->affordable;
    }
}

void cuts_look_through(const snapshot *s, bool *marks) {
    look_through(s, 0, s->count, s->entries[s->count - 1].node->order, marks);
}

/* A shallow value is computed again rather than stored, unless it is a loop's state, which only the next step
 * keeps. One that outlasts a step and reads only what handles hold is not: every step records it, and it is
 * merged. Beyond a window, nothing is known of a value's depth. */
static void keep_the_deep(const trace *t, int period, bool *stored) {
    const snapshot *s = t->snapshot;
    int *depths = arena_take(s->arena, s->count * sizeof(int));
    bool *varies = arena_take(s->arena, s->count);
    for (int i = 0; i < s->count; i++) {
        const entry *e = &s->entries[i];
        int depth = e->operand_count ? 1 : e->node->operand_count ? COST_SHALLOW_LENGTH : 0;
        varies[i] = entry_is_leaf(e) && !e->survives;
        for (int k = 0; k < e->operand_count; k++) {
            depth = (int)min64(depth + depths[e->operands[k]], COST_SHALLOW_LENGTH + 1);
            varies[i] |= varies[e->operands[k]] || stored[e->operands[k]];
        }
        bool is_invariant = !varies[i] && t->lives[i].dead - t->lives[i].born > period;
        bool is_state =
            period ? !is_invariant && (varies[i] || !e->survives) : !e->survives && !t->is_finished;
        stored[i] &= depth > COST_SHALLOW_LENGTH || is_state;
        depths[i] = stored[i] ? 0 : depth;
    }
}

/* A value that a step leaves unused, and that outlasts the next step, is a line of a log or an outer loop's
 * state. Later it would take the step's work again, in kernels of its own. One that is larger than the state
 * may be meant for fusing. What an earlier cut left pending for this step was state too. */
static void keep_logs(const snapshot *s, bool *stored) {
    int64_t most = 0;
    for (int i = 0; i < s->count; i++) {
        const node *n = s->entries[i].node;
        if (!s->entries[i].affordable)
            return;
        bool is_state = stored[i] || (n->operand_count && !s->entries[i].operand_count && !n->holds);
        most = max64(most, is_state ? node_bytes(n) : n->storage ? n->storage->bytes / COST_MUCH_LARGER : 0);
    }
    for (int i = 0; i < s->count; i++) {
        const node *n = s->entries[i].node;
        stored[i] |= !n->users && n->kind != NODE_VIEW && n->kind != NODE_PIECEWISE &&
                     !(n->beneath & BENEATH_HOST_FUNCTION) && node_bytes(n) <= most;
    }
}

/* A program that keeps a tiny state of every step, as a trajectory, would otherwise keep every step's nodes
 * too. */
static void keep_trajectories(const trace *t, const cuts *c) {
    const entry *entries = t->snapshot->entries;
    for (int last = 1, period = c->usual.count; last <= t->count; last++) {
        int state = trace_entry_before(t, last), first = last;
        const node *n = entries[state].node;
        bool is_kept = c->stored[state] && cost_is_smaller_than_its_graph(n, period);
        for (; is_kept && first > period; first -= period) {
            int earlier = trace_entry_before(t, first - period);
            if (c->segments[earlier] != c->segments[state])
                break;
            is_kept =
                entries[earlier].node->holds && trace_operation(entries[earlier].node) == trace_operation(n);
        }
        for (; is_kept && first < last; first += period)
            c->stored[trace_entry_before(t, first)] = true;
    }
}

/* The partition can cut beside a value that is far larger than all that the graph reads and gives. */
static void drop_the_swollen(const snapshot *s, bool *stored) {
    int64_t largest = 0;
    for (int i = 0; i < s->count; i++)
        if (snapshot_asks_for(s, i) || node_is_dense(s->entries[i].node))
            largest = max64(largest, node_bytes(s->entries[i].node));
    for (int i = 0; i < s->count; i++)
        stored[i] &= node_bytes(s->entries[i].node) / COST_MUCH_LARGER <= largest;
}

static void mark_frontiers(const trace *t, const cuts *c) {
    const snapshot *s = t->snapshot;
    for (int i = 0, segment = 0; i < s->count; i++) {
        segment += segment < c->count && i == c->ends[segment];
        c->segments[i] = segment;
        for (int k = 0; k < s->entries[i].operand_count; k++)
            c->stored[s->entries[i].operands[k]] |= c->segments[s->entries[i].operands[k]] < segment;
    }
    for (int i = c->count - 1; i >= 0; i--)
        look_through(s, i ? c->ends[i - 1] : 0, c->ends[i],
                     t->is_finished ? UINT64_MAX : s->entries[c->ends[i]].node->order, c->stored);
    keep_the_deep(t, c->usual.count, c->stored);
    if (t->is_finished) {
        drop_the_swollen(s, c->stored);
    } else if (c->usual.count) {
        keep_trajectories(t, c);
        keep_logs(s, c->stored);
    }
}

/* A cut between steps that cannot share a segment costs little, even if they are only a part of a longer one.
 */
static void find_steps(cutter *c, const window *w) {
    const step_kind *known = w ? &w->usual : &(step_kind){0};
    const snapshot *s = c->trace.snapshot;
    c->loop = w && c->mode == CUT_TAIL ? loop_resume(&c->trace, known, w->is_looping ? 0 : c->trace.count / 2)
                                       : loop_find(&c->trace, known);
    if (!c->loop.usual.count || !(c->loop.is_sure || c->mode == CUT_EAGER))
        return;
    c->next_steps = loop_next_steps(&c->trace, &c->loop);
    c->obstacles = arena_take(s->arena, s->count * sizeof(node *));
    c->sources = arena_take(s->arena, s->count * sizeof(int));
    c->odd = w && c->loop.usual.hash == known->hash ? w->odd : c->odd;
    int second = c->loop.sample + c->loop.usual.count, end = second;
    if (!c->loop.is_sure && c->loop.usual.hash != known->hash &&
        (follow_run(c, c->loop.sample, &end) != STOP_FULL || end != second))
        c->next_steps = NULL;
}

static void find_ends(cutter *c, cuts *made) {
    bool is_steady = false;
    made->count = made->steady = 0;
    for (int cut = 0; (cut = next_cut(c, cut, &is_steady)); is_steady = false) {
        made->ends[made->count++] = c->trace.points[cut].entry;
        made->steady = is_steady ? made->count : made->steady;
    }
}

/* A loop that shows too many odd segments at first sight gets none: any few would seldom repay their kernels.
 */
cuts cuts_find(const snapshot *s, cut_mode mode, const window *w) {
    cuts made = {.segments = ARENA_NEW(s->arena, int, s->count),
                 .stored = ARENA_NEW(s->arena, bool, s->count)};
    if (mode == CUT_FINISHED && s->count < COST_SEGMENT_LENGTH / 16)
        return made;
    cutter c = {.trace = trace_snapshot(s, w), .mode = mode};
    if (mode == CUT_FINISHED && trace_length(&c.trace, 0, c.trace.count) <= LONGEST_UNCUT)
        return made;
    find_steps(&c, w);
    made.usual = c.next_steps ? c.loop.usual : (step_kind){0};
    made.ends = arena_take(s->arena, c.trace.count * sizeof(int));
    bool is_first_sight = !c.odd.hashes[0];
    find_ends(&c, &made);
    if (is_first_sight && c.has_refused) {
        memset(&c.odd, 0xFF, sizeof c.odd);
        find_ends(&c, &made);
    }
    made.odd = c.odd;
    if (made.count)
        mark_frontiers(&c.trace, &made);
    return made;
}

void cuts_note_wiring(const snapshot *s, window *w) {
    uint64_t hash = 0;
    bool is_segment = false;
    for (const entry *e = s->entries; w->usual.most && e < s->entries + s->count; e++) {
        is_segment |= e->root == STORE_CUT;
        for (int k = 0; k < e->operand_count; k++)
            hash = hash * 1021 + (uint64_t)e->operands[k];
    }
    if (!is_segment)
        return;
    wirings *seen = &w->wirings;
    for (int i = 0; i < seen->count; i++)
        if (seen->hashes[i] == hash)
            seen->count = 0;
    seen->hashes[seen->count++] = hash;
    if (seen->count < MOST_WIRINGS)
        return;
    seen->count = 0;
    w->usual.most = 0;
    w->rhythm = (rhythm){0};
}
