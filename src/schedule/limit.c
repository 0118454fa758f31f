/* The cuts that keep laziness healthy: on graphs that grow too large, and on memory that only graphs keep. */
#include <stdlib.h>

#include "base/error.h"
#include "graph/walk.h"
#include "schedule/lower.h"
#include "schedule/schedule.h"

/* An operation joins up to three graphs of this size, and most such joins should still fit a kernel. */
enum { MOST_NODES = 192, MOST_LOADS = 24, MOST_GENERATIONS = 2 };

enum { RECLAIM_GROWTH = 256 << 20, RECLAIM_SMALLEST = 64 << 10, RECLAIM_MOST_VALUES = 256 };

static bool too_large(const node *n) { return n->weight > MOST_NODES || n->loads > MOST_LOADS; }

/* A node's counts take shared nodes once per path, and nodes that have been stored since as they were. */
static void recount(node *n) {
    walk w = walk_begin();
    walk_add(&w, n);
    n->weight = n->loads = 0;
    WALK_EACH (w, met) {
        n->weight++;
        n->loads += met->kind == NODE_STORED;
        if (too_large(n))
            return;
        walk_add_operands(&w, met);
    }
}

bool schedule_is_too_large(node *n) {
    if (too_large(n))
        recount(n);
    return too_large(n);
}

/* Another thread may store n meanwhile, which lets go of what it surrounds. */
static tarry_status store_within_borders(node *n) {
    node *inner = node_hold(lower_within_borders(n));
    tarry_status status = schedule_store(inner);
    node_drop(inner);
    return status;
}

tarry_status schedule_limit(node *n) {
    /* What would be stored in any case makes the best cut, and in a loop the same one each time. */
    if (schedule_is_too_large(n) && schedule_store_needs(n))
        return error_status();
    if (schedule_is_too_large(n) && store_within_borders(n))
        return error_status();
    /* A loop that extends a value, and uses it without storing it, would get a longer kernel at each step. */
    bool keeps_growing = n->generation >= MOST_GENERATIONS && n->computed > 0 && node_is_affordable(n);
    return schedule_is_too_large(n) || keeps_growing ? schedule_store(n) : TARRY_OK;
}

typedef struct debtor {
    node *node;
    double dead_bytes; /* its share of the memory that no handle refers to */
} debtor;

/* Shares out storage that only expressions read among the held values above it. */
static int blame(const storage *s, debtor *debtors, int count) {
    walk w = walk_begin();
    for (node *leaf = s->leaves; leaf; leaf = leaf->next) {
        if (leaf->holds)
            return count;
        walk_add(&w, leaf);
    }
    int values = 0;
    WALK_EACH (w, n) {
        if (n->holds)
            values++;
        else
            walk_add_users(&w, n);
    }
    WALK_EACH (w, n) {
        if (!n->holds)
            continue;
        int i = 0;
        while (i < count && debtors[i].node != n)
            i++;
        if (i == count && count < RECLAIM_MOST_VALUES)
            debtors[count++] = (debtor){.node = n};
        if (i < count)
            debtors[i].dead_bytes += (double)s->bytes / values;
    }
    return count;
}

void schedule_reclaim(void) {
    static int64_t low_water;
    low_water = min64(low_water, storage_bytes_kept());
    if (storage_bytes_kept() - low_water < max64(RECLAIM_GROWTH, low_water / 4))
        return;
    low_water = storage_bytes_kept();

    debtor debtors[RECLAIM_MOST_VALUES];
    int count = 0;
    for (const storage *s = node_storages; s; s = s->next)
        if (s->bytes >= RECLAIM_SMALLEST)
            count = blame(s, debtors, count);
    for (int i = 0; i < count; i++)
        node_hold(debtors[i].node);
    error_state saved;
    error_suspend(&saved);
    for (int i = 0; i < count; i++) {
        if (debtors[i].dead_bytes >= 1.5 * (double)node_bytes(debtors[i].node))
            schedule_store(debtors[i].node);
        node_drop(debtors[i].node);
    }
    error_resume(&saved);
    low_water = min64(low_water, storage_bytes_kept());
}
