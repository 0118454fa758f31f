/* Finding where new work meets work that has been done before. */
#include "schedule/reuse.h"

#include "schedule/costs.h"
#include "schedule/cuts.h"
#include "schedule/habit.h"
#include "schedule/standing.h"

/* The orders of nodes that were computed and not stored. A newer one may take an older one's place. */
enum { REMEMBERED = 4096 };
static uint64_t computed[REMEMBERED];

bool reuse_was_computed(const node *n) { return computed[n->order % REMEMBERED] == n->order; }

/* Whether it is the first to compute some value that no handle has, and that is older than the last
 * evaluation. */
static bool catches_up(const snapshot *s, const window *w) {
    for (const entry *e = s->entries; e < s->entries + s->count && e->node->order <= w->evaluated; e++)
        if (e->operand_count && e->node->window == w && !e->node->holds && !reuse_was_computed(e->node))
            return true;
    return false;
}

void reuse_remember(const snapshot *s, bool is_asked) {
    window *w = window_of_thread();
    if (is_asked)
        w->has_caught_up = catches_up(s, w);
    for (const entry *e = s->entries; s->has_survivors && e < s->entries + s->count; e++)
        if (e->operand_count && !e->root)
            computed[e->node->order % REMEMBERED] = e->node->order;
    if (is_asked && w->nodes) {
        habit_note(w);
        w->evaluated = w->nodes->prev->order;
        w->length_evaluated = w->count;
    }
}

struct seam {
    snapshot *snapshot;
    const standing *standings;
    int64_t *growth;         /* of an entry that new work uses: the largest held value among that, or 1 */
    const measure *measures; /* NULL until one is wanted, which in a loop is seldom */
};

static bool is_written_array(const entry *e) {
    return e->node->kind == NODE_WRITE && e->node->holds && e->affordable && !e->root;
}

static bool has_old_work(const snapshot *s) {
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        if (e->operand_count && reuse_was_computed(e->node))
            return true;
    return false;
}

seam *reuse_find_seam(snapshot *s) {
    if (!has_old_work(s))
        return NULL;
    seam *found = arena_take(s->arena, sizeof *found);
    *found = (seam){s, standing_of_entries(s), ARENA_NEW(s->arena, int64_t, s->count), NULL};
    for (int i = s->count - 1; i >= 0; i--) {
        const entry *e = &s->entries[i];
        if (!e->operand_count || !found->standings[i].share || reuse_was_computed(e->node))
            continue;
        int64_t size =
            max64(found->growth[i], e->node->holds && !snapshot_asks_for(s, i) ? e->node->size : 1);
        for (int k = 0; k < e->operand_count; k++)
            found->growth[e->operands[k]] = max64(found->growth[e->operands[k]], size);
    }
    return found;
}

static const measure *measure_of(seam *at, int number) {
    const snapshot *s = at->snapshot;
    if (!at->measures) {
        store_reason *reasons = arena_take(s->arena, s->count * sizeof *reasons);
        for (int i = 0; i < s->count; i++)
            reasons[i] = s->entries[i].root;
        at->measures = measure_entries(s, reasons);
    }
    return &at->measures[number];
}

/* One that is still held may be an input that is cheap to compute again, or the state of a loop in a scope.
 */
static bool may_be_state(seam *at, int number) {
    return !at->snapshot->entries[number].node->holds ||
           measure_of(at, number)->instructions > COST_SHALLOW_LENGTH / 2.;
}

static bool is_used_again(const seam *at, int number) {
    const entry *e = &at->snapshot->entries[number];
    return at->growth[number] && e->operand_count && reuse_was_computed(e->node) &&
           at->standings[number].stays_pending;
}

static bool is_extended(seam *at, int number) {
    return is_used_again(at, number) && at->growth[number] >= at->snapshot->entries[number].node->size &&
           may_be_state(at, number);
}

bool reuse_finds_growth(seam *at) {
    for (int i = 0; i < at->snapshot->count; i++)
        if (is_extended(at, i))
            return true;
    return false;
}

static bool crosses(const node *n, uint64_t mark) {
    return n->operand_count && n->users && n->order <= mark && n->users->prev->user->order > mark;
}

void reuse_list_state(arena *a, const tarry_device *device, root_list *candidates) {
    const window *w = window_of_thread();
    const node *n = w->nodes ? w->nodes->prev : NULL;
    for (; n && n->order > w->evaluated; n = n == w->nodes ? NULL : n->prev)
        for (int k = 0; n->device == device && !(n->beneath & BENEATH_HOST_FUNCTION) && k < n->operand_count;
             k++)
            if (crosses(node_operand(n, k), w->evaluated))
                *LIST_PUSH(a, *candidates) = (root){node_operand(n, k), STORE_NOT};
}

/* A loop that has extended the held values of its last step will extend those of this one, and so compute
 * them once more. What stands on one that is stored for this reason is then cheap. */
static void foresee(seam *at, bool *reused) {
    const snapshot *s = at->snapshot;
    bool *is_cheap = ARENA_NEW(s->arena, bool, s->count);
    for (int i = 0; i < s->count; i++) {
        const entry *e = &s->entries[i];
        for (int k = 0; k < e->operand_count; k++)
            is_cheap[i] |= is_cheap[e->operands[k]];
        if (!is_cheap[i] && !reused[i] && e->operand_count && e->user_count > 1 && at->standings[i].heirs &&
            at->standings[i].share == 1 && cost_favours_foreseeing(e->node, measure_of(at, i)))
            is_cheap[i] = reused[i] = true;
    }
}

/* Where several reads follow one step, the last evaluation parts nothing, and what is extended is the state.
 */
void reuse_add_roots(seam *at, bool grows) {
    snapshot *s = at->snapshot;
    uint64_t mark = window_of_thread()->evaluated;
    bool *reused = ARENA_NEW(s->arena, bool, s->count), has_state = false;
    for (int i = 0; grows && i < s->count; i++)
        has_state |= reused[i] = crosses(s->entries[i].node, mark) && may_be_state(at, i);
    for (int i = 0; i < s->count; i++) {
        const entry *e = &s->entries[i];
        reused[i] = reused[i] || (grows && !has_state && is_extended(at, i)) ||
                    (is_written_array(e) && reuse_was_computed(e->node) && at->standings[i].share >= 0.5) ||
                    (is_used_again(at, i) && at->standings[i].share >= 0.5 && (e->survives || !grows) &&
                     cost_favours_reusing(s->device, e->node, measure_of(at, i)));
    }
    if (grows && !s->device->gpu)
        foresee(at, reused);
    cuts_look_through(s, reused);
    for (int i = 0; i < s->count; i++)
        if (reused[i] && !s->entries[i].root)
            s->entries[i].root = STORE_REUSED;
}

void reuse_keep_copied_writes(snapshot *s) {
    for (const entry *e = s->entries; e < s->entries + s->count; e++)
        if (e->root && e->node->kind == NODE_COPY && is_written_array(&s->entries[e->operands[0]]))
            s->entries[e->operands[0]].root = STORE_HELD;
}

/* Whether it is a reduction or a scan whose rounding depends on the order that its kernel takes. */
static bool rounds(const node *n) {
    return (n->kind == NODE_REDUCE || n->kind == NODE_SCAN) && dtype_is_inexact(n->dtype) &&
           n->reducer != REDUCER_LEAST && n->reducer != REDUCER_GREATEST;
}

/* A stored mask, or a whole array's extreme or count, decides something about the values beneath it. */
static bool decides(const entry *e) {
    const node *n = e->node;
    return (e->root && n->dtype == TARRY_BOOL) || (n->kind == NODE_REDUCE && n->size == 1 && !rounds(n));
}

static bool is_worth_keeping(const node *n, bool is_decided) {
    if (n->kind != NODE_REDUCE)
        return is_decided && rounds(n);
    return cost_favours_keeping(n) || reuse_was_computed(n) ||
           (is_decided && (rounds(n) || node_beneath(node_operand(n, 0)) & BENEATH_REDUCTION));
}

void reuse_keep_reductions(snapshot *s) {
    const standing *standings = NULL;
    bool *is_decided = ARENA_NEW(s->arena, bool, s->count);
    for (int i = s->count - 1; i >= 0; i--) {
        entry *e = &s->entries[i];
        if (e->affordable && is_worth_keeping(e->node, is_decided[i])) {
            standings = standings ? standings : standing_of_entries(s);
            if (standings[i].share && standings[i].stays_pending)
                e->root = STORE_REDUCED;
        }
        if (decides(e) || (is_decided[i] && !e->root))
            for (int k = 0; k < e->operand_count; k++)
                is_decided[e->operands[k]] = true;
    }
}

void reuse_list_unsettled(arena *a, node *n, node_list *unsettled) {
    snapshot s;
    snapshot_take(&s, a, &(root_list){&(root){n, STORE_ASKED}, 1, 1}, NULL, NULL);
    bool *is_reached = ARENA_NEW(a, bool, s.count);
    double bytes = 0;
    for (int i = s.count - 1; i >= 0; i--) {
        const entry *e = &s.entries[i];
        if (!is_reached[i] && !e->root)
            continue;
        if (rounds(e->node)) {
            *LIST_PUSH(a, *unsettled) = e->node;
            bytes += (double)node_bytes(e->node);
        } else {
            for (int k = 0; k < e->operand_count; k++)
                is_reached[e->operands[k]] = true;
        }
    }
    if (bytes > (double)node_bytes(n)) {
        unsettled->items[0] = n;
        unsettled->count = 1;
    }
}
