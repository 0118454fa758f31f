/* From nodes to a snapshot that can run, one device at a time, and trying again when memory was short. */
#include "base/error.h"
#include "execute/execute.h"
#include "execute/run.h"
#include "schedule/cuts.h"
#include "schedule/reuse.h"

typedef struct evaluation {
    root_list roots;
    const target *into; /* for the first root */
    root_search search;
    bool is_optional;

    tarry_device *device; /* whose roots are in hand */
    bool is_done, has_moved_views;
} evaluation;

/* A write runs in place only if nothing else reads its ground's storage. Small views of that move away first.
 */
static void list_views_in_the_way(const snapshot *s, node_list *leaves) {
    for (const entry *e = s->entries; e < s->entries + s->count; e++) {
        const entry *ground = node_has_ground(e->node) ? &s->entries[e->operands[0]] : NULL;
        if (!ground || !entry_is_leaf(ground) || ground->survives)
            continue;
        const slot *own = &s->slots.items[ground->slot];
        if (storage_is_private(own->storage) && own->leaf_count < own->storage->leaf_count)
            execute_list_movable(s->arena, own->storage, ground->node, node_bytes(ground->node) / 2, leaves);
    }
}

/* Lists the device's roots that are still to be computed. Returns whether a broadcast was listed as its
 * operand, which takes another attempt to turn the broadcast into a view of the result. */
static bool list_pending(const evaluation *e, arena *a, root_list *pending) {
    bool stands_in = false;
    LIST_EACH (e->roots, each) {
        bool is_written = e->into && each == e->roots.items;
        if (each->node->device != e->device || (!each->reason && !is_written && e->search != ROOTS_PRESSING))
            continue;
        node *n = each->reason                              ? roots_stand_in(each->node)
                  : is_written || each->node->operand_count ? each->node
                                                            : NULL;
        if (n)
            *LIST_PUSH(a, *pending) = (root){n, each->reason};
        stands_in |= n && n != each->node;
    }
    return stands_in;
}

static tarry_status attempt(arena *a, void *context) {
    evaluation *e = context;
    root_list pending = {0};
    bool stands_in = list_pending(e, a, &pending);
    snapshot s = {0};
    if (pending.count)
        roots_choose(&s, a, &pending, e->into, e->search);
    if ((e->is_done = !s.count))
        return TARRY_OK;
    if (run_is_in_the_way(&s))
        return run_await(&s);
    node_list views = {0};
    if (!e->has_moved_views)
        list_views_in_the_way(&s, &views);
    e->has_moved_views = true;
    if (views.count)
        return execute_move(a, &views);
    reuse_remember(&s, e->search == ROOTS_NEARBY);
    if (e->search == ROOTS_PRESSING)
        cuts_note_wiring(&s, window_of_thread());
    tarry_status status = run_snapshot(&s);
    e->is_done = !status && !stands_in;
    return status;
}

tarry_status execute_refuse_placeholder(void) {
    return fail(
        TARRY_ERROR_ARGUMENT,
        "this needs the values of an array that is a placeholder, or is computed from one, and has no value: "
        "a recorded function runs once, for all its later calls. Return the array, and do this outside");
}

static bool stands_on_pending(const node *n) {
    for (int i = 0; i < n->operand_count; i++)
        if (node_operand(n, i)->operand_count)
            return true;
    return false;
}

/* When memory is short it first stores what frees some, then does without all that is optional, and only
 * then asks the program for room. */
static tarry_status evaluate_device(evaluation e) {
    bool may_end_loop = false;
    LIST_EACH (e.roots, each) {
        if (node_beneath(each->node) & BENEATH_PLACEHOLDER)
            return execute_refuse_placeholder();
        may_end_loop = may_end_loop || stands_on_pending(each->node);
    }
    bool is_asked = e.search == ROOTS_NEARBY && !(e.into && e.into->storage);
    tarry_status status = is_asked && may_end_loop ? execute_catch_up(e.roots.items[0].node) : TARRY_OK;
    for (bool has_reclaimed = false, exhausted = false; !status && !e.is_done;) {
        if ((status = memory_review(e.device, arena_run(attempt, &e), exhausted)) != MEMORY_SHORT)
            continue;
        status = TARRY_OK;
        if (e.is_optional)
            break;
        if (!has_reclaimed)
            execute_reclaim(true);
        else if (e.search != ROOTS_ONLY)
            e.search = ROOTS_ONLY;
        else
            status = execute_relieve(&exhausted);
        has_reclaimed = true;
    }
    /* A loop that reads only some of its state leaves the rest pending, on every array that it has stored. */
    if (!status && is_asked)
        execute_reclaim(false);
    return status;
}

static tarry_status evaluate(evaluation e) {
    bool seen[DEVICE_MAX_GPUS + 1] = {0};
    LIST_EACH (e.roots, each) {
        e.device = each->node->device;
        if (!e.device || seen[e.device->slot])
            continue;
        seen[e.device->slot] = true;
        if (evaluate_device(e))
            return error_status();
    }
    return TARRY_OK;
}

tarry_status execute_store(node *n) {
    if (node_is_ready(n))
        return TARRY_OK;
    return evaluate_device(
        (evaluation){.roots = {&(root){n, STORE_ASKED}, 1, 1}, .search = ROOTS_NEARBY, .device = n->device});
}

tarry_status execute_replace(node **held, node *fresh) {
    tarry_status status = fresh ? execute_store(fresh) : error_status();
    node_drop(status ? fresh : *held);
    if (!status)
        *held = fresh;
    return status;
}

typedef struct node_array {
    int count;
    node *const *nodes;
    root_search search;
} node_array;

static tarry_status store_many(arena *a, void *context) {
    const node_array *asked = context;
    root_list roots = {0};
    for (int i = 0; i < asked->count; i++)
        *LIST_PUSH(a, roots) = (root){asked->nodes[i], STORE_ASKED};
    return evaluate((evaluation){.roots = roots, .search = asked->search});
}

tarry_status execute_store_many(int count, node *const *nodes) {
    return arena_run(store_many, &(node_array){count, nodes, ROOTS_NEARBY});
}

tarry_status execute_store_only(int count, node *const *nodes) {
    return arena_run(store_many, &(node_array){count, nodes, ROOTS_ONLY});
}

tarry_status execute_store_listed(const node_list *nodes) {
    LIST_EACH (*nodes, n)
        node_hold(*n);
    tarry_status status = execute_store_many(nodes->count, nodes->items);
    LIST_EACH (*nodes, n)
        node_drop(*n);
    return status;
}

static tarry_status settle(arena *a, void *n) {
    node_list unsettled = {0};
    reuse_list_unsettled(a, n, &unsettled);
    return execute_store_listed(&unsettled);
}

tarry_status execute_settle(node *n) {
    return node_beneath(n) & BENEATH_REDUCTION ? arena_run(settle, n) : TARRY_OK;
}

/* A host function may fail, and a long reduction on the CPU be interrupted. A target must not be left half
 * written, so such a value is stored first. */
tarry_status execute_into(node *value, const target *into) {
    int stops = BENEATH_HOST_FUNCTION | (value->device->gpu || value->size > 1 ? 0 : BENEATH_REDUCTION);
    if (into->storage && node_beneath(value) & stops && execute_store(value))
        return error_status();
    return evaluate_device((evaluation){.roots = {&(root){value, STORE_NOT}, 1, 1},
                                        .into = into,
                                        .search = ROOTS_NEARBY,
                                        .device = value->device});
}

tarry_status execute_roots(int count, const root_list *lists, bool optional) {
    tarry_status status = TARRY_OK;
    for (int i = 0; i < count; i++)
        LIST_EACH (lists[i], each)
            node_hold(each->node);
    for (int i = 0; i < count; i++) {
        if (!status)
            status =
                evaluate((evaluation){.roots = lists[i], .search = ROOTS_PRESSING, .is_optional = optional});
        LIST_EACH (lists[i], each)
            node_drop(each->node);
    }
    /* This waits for the last list. Until then the later lists' roots are held, so reclaiming would take them
     * for values of the program's, and store them all together. */
    if (!status && !optional && count)
        execute_reclaim_behind(window_of_thread());
    return status;
}
