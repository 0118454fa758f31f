/* Widening a snapshot to the values that might be roots, and narrowing it to those that are. */
#include "schedule/roots.h"

#include "graph/call.h"
#include "graph/view.h"
#include "schedule/habit.h"
#include "schedule/heirs.h"
#include "schedule/reuse.h"

node *roots_stand_in(node *n) {
    if (node_is_ready(n) || node_become_leaf(n))
        return NULL;
    return node_is_broadcast(n) && !node_is_ready(node_operand(n, 0)) ? node_operand(n, 0) : n;
}

/* Whether some entry is of no use to the roots. */
static bool has_bystanders(const snapshot *s) {
    for (int i = 0; i < s->count; i++)
        if (!s->entries[i].user_count && !snapshot_asks_for(s, i))
            return true;
    return false;
}

/* A loop's state is chosen first, since storing it lets go of most that its heirs would keep alive. What
 * follows a reduction is better kept than the reduction, so reductions come last. */
static void add_roots(snapshot *s, root_search search) {
    seam *at = reuse_find_seam(s);
    bool grows = at && search == ROOTS_NEARBY && reuse_finds_growth(at);
    root_list wider;
    snapshot_list_roots(s, &wider);
    int asked = wider.count;
    bool heirs_matter = search != ROOTS_NEARBY || heirs_list(s, grows, &wider);
    if (grows)
        reuse_list_state(s->arena, s->device, &wider);
    if (wider.count > asked) {
        snapshot_take(s, s->arena, &wider, s->into, NULL);
        at = reuse_find_seam(s);
    }
    if (at)
        reuse_add_roots(at, grows);
    reuse_keep_copied_writes(s);
    if (heirs_matter)
        heirs_add_roots(s, search == ROOTS_PRESSING);
    reuse_keep_reductions(s);
}

/* A call gives all its results at once, so those that are alive and lie beyond the snapshot become roots. */
static void add_siblings(snapshot *s) {
    enum { LOOKS = 16 };
    root_list chosen = {0};
    for (const entry *e = s->entries; e < s->entries + s->count; e++) {
        const edge *user = e->node->kind == NODE_CALL ? e->node->operands[0].operand->users : NULL;
        for (int looks = 0; user && looks < LOOKS; looks++) {
            user = user->prev; /* from the latest, round the ring */
            if (!node_are_siblings(e->node, user->user) || snapshot_has(s, user->user))
                continue;
            if (!chosen.count)
                snapshot_list_roots(s, &chosen);
            *LIST_PUSH(s->arena, chosen) = (root){user->user, STORE_RESULT};
        }
    }
    if (chosen.count)
        snapshot_take(s, s->arena, &chosen, s->into, NULL);
}

static void choose(snapshot *s, arena *a, const root_list *roots, const target *into, root_search search) {
    root_list first = {roots->items, roots->count, roots->count};
    if (search == ROOTS_NEARBY)
        habit_add_roots(a, window_of_thread(), &first);
    snapshot_take(s, a, &first, into, NULL);
    for (int i = 0; search == ROOTS_ONLY && i < s->count; i++)
        s->entries[i].affordable = false;
    if (search != ROOTS_ONLY && s->has_survivors)
        add_roots(s, search);
    if (!has_bystanders(s))
        return;
    root_list chosen;
    snapshot_list_roots(s, &chosen);
    s->count = 0;
    if (chosen.count)
        snapshot_take(s, a, &chosen, into, NULL);
}

void roots_choose(snapshot *s, arena *a, const root_list *roots, const target *into, root_search search) {
    choose(s, a, roots, into, search);
    if (search != ROOTS_ONLY)
        add_siblings(s);
}
