/* Measuring entries, operands first. */
#include "schedule/measure.h"

#include "graph/placement.h"
#include "lower/row.h"
#include "schedule/costs.h"
#include "schedule/stencil.h"

typedef struct survey {
    const snapshot *snapshot;
    const store_reason *reasons;
    measure *measures;
    int *first_writes, *slot_writes; /* the first write whose ground is each entry, or lies in each slot */
} survey;

static int *first_write(const survey *v, int number) {
    const entry *e = &v->snapshot->entries[number];
    return entry_is_leaf(e) ? &v->slot_writes[e->slot] : &v->first_writes[number];
}

/* A value that several read, some of them shifted, is what a stencil reads. */
static void note_users(survey *v) {
    const snapshot *s = v->snapshot;
    for (int i = s->count - 1; i >= 0; i--) {
        const entry *e = &s->entries[i];
        node_kind kind = e->node->kind;
        v->measures[i].likely_stored |= e->operand_count && (v->reasons[i] || kind == NODE_CALL ||
                                                             kind == NODE_REDUCE || kind == NODE_SCATTER);
        if (node_has_ground(e->node) && e->operand_count)
            *first_write(v, e->operands[0]) = i;
        for (int k = 0; k < e->operand_count; k++) {
            const entry *x = &s->entries[e->operands[k]];
            bool shifts = kind == NODE_VIEW || kind == NODE_PIECEWISE || kind == NODE_WRITE;
            v->measures[e->operands[k]].likely_stored |=
                x->operand_count &&
                ((shifts && x->user_count > 1) || kind == NODE_CALL || (kind == NODE_GATHER && k == 0));
        }
    }
}

static void add_operand(const survey *v, int number, int operand) {
    const entry *x = &v->snapshot->entries[operand];
    measure *m = &v->measures[number];
    const measure *beneath = &v->measures[operand];
    bool is_loaded = entry_is_leaf(x) || beneath->likely_stored;
    m->work += is_loaded ? COST_LOAD_WORK : beneath->work / x->user_count;
    m->instructions += is_loaded ? 1 : beneath->instructions / x->user_count;
    if (x->node->size < v->snapshot->entries[number].node->size / 2)
        return;
    m->inputs |= entry_is_leaf(x) || !is_loaded ? beneath->inputs : UINT64_C(1) << (63 - operand % 61);
    m->input_bytes =
        (int)max64(m->input_bytes, is_loaded ? dtypes[x->node->dtype].size : beneath->input_bytes);
}

static bool is_element_wise(node_kind kind) {
    switch (kind) {
    case NODE_COPY:
    case NODE_CAST:
    case NODE_BITCAST:
    case NODE_APPLY:
    case NODE_CUSTOM:
    case NODE_RESHAPE: return true;
    case NODE_STORED:
    case NODE_INDEX:
    case NODE_CONSTANT:
    case NODE_REDUCE:
    case NODE_SCAN:
    case NODE_SCATTER:
    case NODE_GATHER:
    case NODE_CALL:
    case NODE_VIEW:
    case NODE_PIECEWISE:
    case NODE_WRITE: break;
    }
    return false;
}

static void follow_shape(const survey *v, int number) {
    const entry *e = &v->snapshot->entries[number];
    const node *n = e->node;
    measure *m = &v->measures[number];
    m->reduction = n->kind == NODE_REDUCE ? number : MEASURE_NONE;
    m->flat = n->kind == NODE_STORED || n->kind == NODE_INDEX
                  ? shape_is_dense(n->rank, n->shape, n->strides)
                  : is_element_wise(n->kind) || n->kind == NODE_CALL;
    for (int k = 0; is_element_wise(n->kind) && k < e->operand_count; k++) {
        const node *x = node_operand(n, k);
        const measure *beneath = &v->measures[e->operands[k]];
        m->flat &= x->size == 1 || x->kind == NODE_CONSTANT || (beneath->flat && x->size == n->size);
        if (m->reduction == MEASURE_NONE && x->size == n->size)
            m->reduction = beneath->reduction;
    }
}

static void follow_memory(const survey *v, int number) {
    const entry *e = &v->snapshot->entries[number];
    const node *n = e->node;
    uint32_t *axes = &v->measures[number].contiguous_axes;
    for (int axis = 0; entry_is_leaf(e) && cost_outgrows_cache(n) && axis < n->rank; axis++)
        *axes |= (uint32_t)(n->shape[axis] > 1 && abs64(n->strides[axis]) == 1) << axis;
    for (int k = 0; k < e->operand_count; k++) {
        const node *x = node_operand(n, k);
        if (n->kind == NODE_REDUCE || (is_element_wise(n->kind) && x->kind != NODE_REDUCE &&
                                       shape_equal(n->rank, n->shape, x->rank, x->shape)))
            *axes |= v->measures[e->operands[k]].contiguous_axes;
    }
}

static bool is_windows(const node *n) {
    if (n->kind != NODE_VIEW)
        return n->kind == NODE_STORED && strides_overlap(n->rank, n->shape, n->strides);
    uint32_t walked = 0, twice = 0;
    for (int axis = 0; axis < n->rank; axis++) {
        uint32_t source =
            n->sources[axis] == VIEW_NO_SOURCE || n->shape[axis] == 1 ? 0 : 1U << n->sources[axis];
        twice |= walked & source;
        walked |= source;
    }
    return twice;
}

/* Unrolled, the loads of a reduction over windows are a stencil. */
static void follow_windows(const survey *v, int number) {
    const entry *e = &v->snapshot->entries[number];
    const node *n = e->node;
    measure *m = &v->measures[number];
    m->overlaps = is_windows(n);
    for (int k = 0; (is_element_wise(n->kind) || n->kind == NODE_VIEW) && k < e->operand_count; k++)
        m->overlaps |= v->measures[e->operands[k]].overlaps && !v->reasons[e->operands[k]];
    if (n->kind != NODE_REDUCE || !e->operand_count || !v->measures[e->operands[0]].overlaps ||
        !cost_may_unroll(n))
        return;
    m->unrolls = true;
    m->likely_stored = v->reasons[number] || e->user_count > 1;
    m->reduction = MEASURE_NONE;
    m->work *= (double)row_size(n);
    m->instructions *= (double)row_size(n);
}

/* The earlier of two writes, counting only those from `first` on. */
static int sooner(int a, int b, int first) {
    return a < first ? (b < first ? MEASURE_NONE : b) : b < first || a < b ? a : b;
}

static void follow_writes(const survey *v, int number) {
    const entry *e = &v->snapshot->entries[number];
    measure *m = &v->measures[number];
    m->overwriter = entry_is_leaf(e) ? *first_write(v, number) : MEASURE_NONE;
    for (int k = 0; k < e->operand_count; k++) {
        int x = e->operands[k], beneath = v->reasons[x] ? MEASURE_NONE : v->measures[x].overwriter;
        m->overwriter = sooner(m->overwriter, sooner(*first_write(v, x), beneath, number + 1), number + 1);
    }
}

static void count_layers(const survey *v, int number) {
    const entry *e = &v->snapshot->entries[number];
    measure *m = &v->measures[number];
    if (e->node->kind == NODE_PIECEWISE) {
        for (int k = 0; k < e->operand_count; k++)
            if (node_operand(e->node, k)->kind == NODE_PIECEWISE && !v->reasons[e->operands[k]] &&
                v->snapshot->entries[e->operands[k]].user_count == 1)
                m->layers = (int)max64(m->layers, v->measures[e->operands[k]].layers);
        m->layers++;
    } else if (e->node->kind == NODE_WRITE && e->operand_count) {
        int ground = e->operands[0];
        const node *beneath = node_operand(e->node, 0);
        bool continues = beneath->kind == NODE_WRITE && !v->reasons[ground] && cost_is_small_write(e->node) &&
                         cost_is_small_write(beneath);
        m->layers = continues ? v->measures[ground].layers + 1 : 1;
        m->ground = continues ? v->measures[ground].ground : ground;
        m->reads_ground = v->measures[e->operands[1]].overwriter == number ||
                          (continues && v->measures[ground].reads_ground);
    }
}

static int *new_numbers(arena *a, int count) {
    return memset(arena_take(a, count * sizeof(int)), MEASURE_NONE, count * sizeof(int));
}

measure *measure_entries(const snapshot *s, const store_reason *reasons) {
    survey v = {s, reasons, ARENA_NEW(s->arena, measure, s->count), new_numbers(s->arena, s->count),
                new_numbers(s->arena, s->slots.count)};
    note_users(&v);
    for (int i = 0; i < s->count; i++) {
        const entry *e = &s->entries[i];
        measure *m = &v.measures[i];
        m->work = cost_own_work(e->node);
        m->instructions = m->work > 0 || e->node->kind == NODE_CONSTANT;
        if (entry_is_leaf(e)) {
            m->inputs = UINT64_C(1) << e->slot % 64;
            m->input_bytes = dtypes[e->node->dtype].size;
        }
        for (int k = 0; k < e->operand_count; k++)
            add_operand(&v, i, e->operands[k]);
        follow_shape(&v, i);
        follow_memory(&v, i);
        follow_windows(&v, i);
        follow_writes(&v, i);
        count_layers(&v, i);
        stencil_measure(s, reasons, v.measures, i);
    }
    return v.measures;
}
