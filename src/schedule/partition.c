/* Deciding, for each entry, whether it is fused or stored. */
#include "schedule/partition.h"

#include "schedule/calls.h"
#include "schedule/costs.h"
#include "schedule/cuts.h"
#include "schedule/fuse.h"
#include "schedule/join.h"
#include "schedule/kernel.h"
#include "schedule/regions.h"
#include "schedule/rows.h"
#include "schedule/stencil.h"
#include "schedule/unroll.h"

static demand demand_for(const partition *p, int number) {
    double size = (double)partition_node(p, number)->size;
    demand d = {0};
    EACH_USE (p, number, u) {
        kernel *k = u->kernel;
        if (k->counted != number) {
            k->counted = number;
            k->elements = 0;
            d.kernels++;
        }
        double points = u->points / (double)unroll_sharers(u);
        double more = k->elements + points < size ? points : size - k->elements;
        k->elements += more;
        d.elements += more;
        d.points += points;
        d.is_unrolled |= u->under_unrolled;
        d.uses++;
    }
    return d;
}

/* Whether a reduction would be unrolled, were it used as an entry is. */
static bool would_unroll(const partition *p, int reduction, int number) {
    demand d = demand_for(p, number);
    return unroll_is_better(p, reduction, number, &d);
}

static bool unrolls(const partition *p, int number) {
    return partition_node(p, number)->kind == NODE_REDUCE &&
           (p->measures[number].unrolls || would_unroll(p, number, number));
}

/* A reduction that its users cannot take is stored in any case, and then better with the work that follows
 * it. */
static bool follows_unfit_reduction(const partition *p, int number) {
    int reduction = p->measures[number].reduction;
    for (use *u = reduction == MEASURE_NONE ? NULL : p->values[number].uses; u; u = u->next)
        if (u->points > (double)u->visit.node->size && !fuse_admits(p, u, reduction))
            return !would_unroll(p, reduction, number);
    return false;
}

/* Views, pads and concats are never stored for speed: what they are made of is, if anything. */
static store_reason reason_by_cost(const partition *p, int number) {
    const entry *e = &p->snapshot->entries[number];
    const measure *m = &p->measures[number];
    if (e->node->kind == NODE_CALL)
        return STORE_RESULT;
    if (e->node->kind == NODE_SCATTER)
        return STORE_SCATTERED;
    if (m->layers > COST_MOST_PIECES)
        return e->node->kind == NODE_WRITE ? STORE_WRITTEN : STORE_PIECES;
    if (e->node->kind == NODE_VIEW || e->node->kind == NODE_PIECEWISE ||
        (e->node->kind == NODE_REDUCE && !m->unrolls) || !e->affordable)
        return STORE_NOT;
    if (follows_unfit_reduction(p, number))
        return STORE_OTHER_ROWS;
    if (stencil_must_store(p, number))
        return STORE_SHIFTED;
    demand d = demand_for(p, number);
    if (d.kernels == 1 && stencil_recomputes(p, p->values[number].uses->kernel, number))
        return STORE_NOT;
    /* A kernel computes what follows its reduction once for each row, however often that is used. */
    if (d.uses == 1 && (d.points <= (double)e->node->size || m->reduction != MEASURE_NONE))
        return STORE_NOT;
    if (d.is_unrolled && d.points <= (double)e->node->size)
        return STORE_NOT;
    d.is_free = join_find_use(p, number);
    return cost_favours_storing(p->snapshot->device, e->node, m, &d) ? STORE_REPEATED : STORE_NOT;
}

/* What reads a write's ground must run before the write, or that would have to copy the ground first. So a
 * small value that is used after the write is stored before it. */
static store_reason reason_by_write(partition *p, int number) {
    int write = p->measures[number].overwriter;
    const kernel *writer = write == MEASURE_NONE ? NULL : p->values[write].writer;
    value *v = &p->values[number];
    if (!writer)
        return STORE_NOT;
    v->first_reader = (int)max64(v->first_reader, writer->number);
    bool is_used_later = false;
    EACH_USE (p, number, u)
        is_used_later |= u->kernel->number < writer->number;
    return is_used_later && node_bytes(partition_node(p, number)) <= node_bytes(partition_node(p, write)) / 2
               ? STORE_OVERWRITTEN
               : STORE_NOT;
}

/* Dense memory is the same in any shape, so a copy or reshape is computed as its operand is. */
static int dense_source(const partition *p, int number) {
    for (int source = number;; source = p->snapshot->entries[source].operands[0]) {
        node_kind kind = partition_node(p, source)->kind;
        if ((kind != NODE_COPY && kind != NODE_RESHAPE) || (source != number && p->reasons[source]))
            return source;
    }
}

static bool has_many_pieces(const partition *p, int number) {
    const node *n = partition_node(p, number);
    return n->kind == NODE_PIECEWISE &&
           (n->operand_count > COST_MOST_PIECES || p->measures[number].layers > COST_MOST_PIECES);
}

static void store(partition *p, int number) {
    if (partition_node(p, number)->kind == NODE_SCATTER) {
        regions_scatter(p, number);
        return;
    }
    int source = dense_source(p, number);
    bool is_write = partition_node(p, number)->kind == NODE_WRITE;
    bool is_pending = source == number || !p->reasons[source];
    if (is_pending && regions_favour_side_by_side(p, source)) {
        regions_store_side_by_side(p, number, source);
        return;
    }
    bool assembles = is_pending && has_many_pieces(p, source);
    bool by_regions = is_write ? regions_favour_in_place(p, number) : assembles;
    if (!by_regions && (join_user(p, number) || join_stencil(p, number) || join_sibling(p, number, source) ||
                        join_none(p, number, source)))
        return;
    if (is_write)
        regions_write_in_place(p, number);
    else
        regions_assemble(p, number, source);
}

/* Notes who reads a stored entry or a leaf. A kernel that reads a large temporary takes no more siblings,
 * since it would keep theirs alive together. */
static void note_readers(partition *p, int number, const use *first) {
    const entry *e = &p->snapshot->entries[number];
    value *v = &p->values[number];
    for (const use *u = first; u; u = u->next) {
        if (!u->visit.loads)
            continue;
        kernel_read(p, u->kernel, number, STORE_NOT);
        u->kernel->is_closed |= !entry_is_leaf(e) && !e->root && u->points <= 2 * (double)e->node->size;
    }
    if (entry_is_leaf(e)) {
        int reader = p->reasons[number] ? v->uses->kernel->number : v->last_reader;
        p->slots[e->slot].last_reader = (int)min64(p->slots[e->slot].last_reader, reader);
    }
}

static void decide(partition *p, int number) {
    const entry *e = &p->snapshot->entries[number];
    const use *users = p->values[number].uses;
    rows_release(p, number);
    if (!users && !e->root && p->values[number].last_reader == PARTITION_NO_READER) {
        p->reasons[number] = STORE_NOT; /* it lies in a piece that never shows, or within an assembly */
        return;
    }
    store_reason *reason = &p->reasons[number], by_write = reason_by_write(p, number);
    *reason = *reason ? *reason : by_write;
    if (!*reason && users && e->operand_count && !(*reason = reason_by_cost(p, number)))
        *reason = fuse_everywhere(p, number, unrolls(p, number));
    if (*reason && e->node->kind == NODE_CALL)
        calls_store(p, number);
    else if (*reason && !regions_store_parts(p, number))
        store(p, number);
    note_readers(p, number, users);
}

static value *new_values(arena *a, int count) {
    value *values = arena_take(a, count * sizeof(value));
    for (int i = 0; i < count; i++)
        values[i] = (value){.first_reader = -1, .last_reader = PARTITION_NO_READER};
    return values;
}

void partition_snapshot(partition *p, const snapshot *s) {
    cuts c = cuts_find(s, CUT_FINISHED, NULL);
    *p = (partition){.snapshot = s, .arena = s->arena, .segments = c.segments};
    p->reasons = arena_take(p->arena, s->count * sizeof *p->reasons);
    for (int i = 0; i < s->count; i++)
        p->reasons[i] = s->entries[i].root ? s->entries[i].root : c.stored[i] ? STORE_CUT : STORE_NOT;
    p->measures = measure_entries(s, p->reasons);
    p->values = new_values(p->arena, s->count);
    p->slots = new_values(p->arena, s->slots.count);
    if (s->into) {
        const node *n = partition_node(p, s->written);
        kernel *k = kernel_new(p, KERNEL_TARGET, n->rank, n->shape);
        kernel_store(p, k, s->written, s->written)->strides = s->into->strides;
    }
    /* A view of stored memory may be recorded after a write that goes over it, so leaves come last. */
    for (int i = s->count - 1; i >= 0; i--)
        if (!entry_is_leaf(&s->entries[i]))
            decide(p, i);
    for (int i = s->count - 1; i >= 0; i--)
        if (entry_is_leaf(&s->entries[i]))
            decide(p, i);
}
