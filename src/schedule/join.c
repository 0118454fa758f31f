/* Which kernels a value may join, and an estimate of what it would bring to one. */
#include "schedule/join.h"

#include "lower/row.h"
#include "schedule/costs.h"
#include "schedule/fuse.h"
#include "schedule/kernel.h"
#include "schedule/rows.h"
#include "schedule/stencil.h"

static bool is_loaded(const partition *p, int number, int top) {
    const measure *m = &p->measures[number];
    bool is_fused_reduction = number == p->measures[top].reduction;
    return entry_is_leaf(&p->snapshot->entries[number]) ||
           (number != top && (p->reasons[number] || (m->likely_stored && !is_fused_reduction)));
}

/* Lists in p->met what a kernel would probably compute and load for an entry. */
static void explore(partition *p, int top) {
    p->mark++;
    p->met.count = 0;
    *LIST_PUSH(p->arena, p->met) = top;
    for (int i = 0; i < p->met.count && p->met.count < PROGRAM_MAX_INSTRUCTIONS; i++) {
        const entry *e = &p->snapshot->entries[p->met.items[i]];
        for (int k = 0;
             k < e->operand_count && k <= TARRY_CUSTOM_MAX_OPERANDS && !is_loaded(p, p->met.items[i], top);
             k++) {
            if (p->values[e->operands[k]].mark != p->mark)
                *LIST_PUSH(p->arena, p->met) = e->operands[k];
            p->values[e->operands[k]].mark = p->mark;
        }
    }
}

static uint64_t *claims_of(const partition *p, int number) {
    const entry *e = &p->snapshot->entries[number];
    return &(entry_is_leaf(e) ? &p->slots[e->slot] : &p->values[number])->claims;
}

/* A view of what is loaded is another load, and a piece takes a guard. */
static program_room expected_room(const partition *p, int number, int top) {
    const entry *e = &p->snapshot->entries[number];
    if (is_loaded(p, number, top) || (e->node->kind == NODE_VIEW && is_loaded(p, e->operands[0], top))) {
        program_room room = lower_room_to_load();
        room.accesses += e->node->kind == NODE_VIEW && node_has_pieces(node_operand(e->node, 0));
        return room;
    }
    program_room room = lower_room_to_compute(e->node, e->operand_count);
    room.accesses += node_has_pieces(e->node) ? e->operand_count : 0;
    room.customs = 0;
    return room;
}

typedef struct estimate {
    program_room room;
    bool shares;      /* work or an input with the kernel */
    bool cannot_pack; /* it has a reduction or a custom operation */
} estimate;

/* Of the kernel with what was last explored. */
static estimate estimate_with(const partition *p, const kernel *k) {
    estimate both = {.room = k->expected};
    room_add(&both.room, (program_room){.accesses = 1, .instructions = 1}, 1);
    LIST_EACH (p->met, number) {
        const node *n = partition_node(p, *number);
        both.shares |= *claims_of(p, *number) & kernel_claim(k) && n->kind != NODE_CONSTANT;
        both.cannot_pack |= (n->kind == NODE_REDUCE || n->kind == NODE_SCAN || n->kind == NODE_CUSTOM) &&
                            !is_loaded(p, *number, p->met.items[0]);
        if (!(p->values[*number].expectations & kernel_claim(k)))
            room_add(&both.room, expected_room(p, *number, p->met.items[0]), 1);
    }
    return both;
}

static void expect(partition *p, kernel *k) {
    k->expected = estimate_with(p, k).room;
    LIST_EACH (p->met, number) {
        *claims_of(p, *number) |= kernel_claim(k);
        p->values[*number].expectations |= kernel_claim(k);
    }
    if (k->reduction == MEASURE_NONE)
        k->reduction = p->measures[p->met.items[0]].reduction;
}

static bool is_open_to(const partition *p, const kernel *k, int number) {
    return k->kind == KERNEL_VALUES && k->outputs.count < COST_MOST_OUTPUTS &&
           k->segment == p->segments[number] && k->number > p->values[number].first_reader;
}

static bool has_shape_of(const kernel *k, const node *n) {
    const node *first = k->outputs.items[0].use->visit.node;
    return shape_equal(n->rank, n->shape, first->rank, first->shape);
}

/* A kernel stores one element for each of its points, in the order of its first output, or one for each row.
 */
static bool covers_once(const partition *p, const use *u) {
    const space *s = &u->kernel->space;
    const node *n = u->visit.node;
    uint32_t still = map_still_axes(s, u->visit.map);
    if (u->visit.guard || space_points(s, ~still) != n->size || map_overlaps(s, u->visit.map, n))
        return false;
    if (!still)
        return n->size == 1 || (has_shape_of(u->kernel, n) && map_equal(s, u->visit.map, s->map));
    int reduction = p->measures[u->visit.number].reduction;
    return space_row(s) ? still == space_row(s) : reduction != MEASURE_NONE && fuse_admits(p, u, reduction);
}

use *join_find_use(const partition *p, int number) {
    use *first = NULL;
    bool is_alone = false;
    EACH_USE (p, number, u) {
        if (first && u->kernel->number < first->kernel->number)
            continue;
        is_alone = !first || u->kernel != first->kernel;
        first = u;
    }
    return is_alone && partition_node(p, number)->operand_count && is_open_to(p, first->kernel, number) &&
                   covers_once(p, first)
               ? first
               : NULL;
}

bool join_user(partition *p, int number) {
    use *u = join_find_use(p, number);
    if (!u)
        return false;
    kernel *k = u->kernel;
    explore(p, number);
    if (!kernel_fits(k, estimate_with(p, k).room, 0, 0) || !fuse_output(p, k, number, u))
        return false;
    uint32_t still = map_still_axes(&k->space, u->visit.map);
    if (still && !space_row(&k->space))
        row_mark(&k->space, still);
    expect(p, k);
    return true;
}

bool join_stencil(partition *p, int number) {
    kernel *k = NULL;
    EACH_USE (p, number, u)
        k = !k || u->kernel->number > k->number ? u->kernel : k;
    const node *n = partition_node(p, number);
    if (!k || !n->operand_count || n->kind == NODE_VIEW || n->kind == NODE_PIECEWISE ||
        !is_open_to(p, k, number) || !has_shape_of(k, n) || !stencil_recomputes(p, k, number) ||
        !fuse_shifted_output(p, k, number))
        return false;
    explore(p, number);
    expect(p, k);
    return true;
}

static bool have_same_rows(const partition *p, int reduction, int other) {
    if (reduction == MEASURE_NONE || other == MEASURE_NONE)
        return true;
    const node *a = partition_node(p, reduction), *b = partition_node(p, other);
    const node *x = node_operand(a, 0), *y = node_operand(b, 0);
    return a->reduced == b->reduced && shape_equal(x->rank, x->shape, y->rank, y->shape) &&
           !rows_clash(p, reduction, other);
}

static bool is_wanted(const partition *p, int number) {
    store_reason why = p->reasons[number];
    return why == STORE_ASKED || why == STORE_CUT || why == STORE_STATE || why == STORE_REUSED;
}

/* Unrelated values share a kernel only if both were asked for or are a loop's state, and are not better
 * packed. Otherwise every pair that met would be a kernel of its own to compile. */
static bool suits(const partition *p, const kernel *k, int number, int source) {
    const node *n = partition_node(p, source);
    int reduction = p->measures[source].reduction;
    if (k->is_closed || !is_open_to(p, k, number) || !has_shape_of(k, n) ||
        !have_same_rows(p, k->reduction, reduction))
        return false;
    estimate both = estimate_with(p, k);
    bool are_asked = is_wanted(p, number) && is_wanted(p, k->outputs.items[0].entry);
    bool packs = !both.cannot_pack && cost_favours_packing(n->size, 2 * min64(node_bytes(n), INT32_MAX));
    return (both.shares || (are_asked && !packs)) && kernel_fits(k, both.room, 0, 0);
}

bool join_sibling(partition *p, int number, int source) {
    enum { LOOKS = 16 };
    int first = (int)max64(p->kernels.count - LOOKS, 0);
    EACH_USE (p, number, u)
        first = (int)max64(first, u->kernel->number + 1);
    if (first < p->kernels.count)
        explore(p, source);
    for (int i = p->kernels.count - 1; i >= first; i--) {
        kernel *k = p->kernels.items[i];
        if (suits(p, k, number, source) && fuse_new_output(p, k, number, source)) {
            expect(p, k);
            return true;
        }
    }
    return false;
}

bool join_none(partition *p, int number, int source) {
    const node *n = partition_node(p, source);
    kernel *k = kernel_new(p, KERNEL_VALUES, n->rank, n->shape);
    k->segment = p->segments[number];
    if (!fuse_new_output(p, k, number, source)) {
        p->kernels.count--;
        return false;
    }
    explore(p, source);
    expect(p, k);
    return true;
}
