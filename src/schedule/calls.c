/* Giving the results of a library call one kernel. */
#include "schedule/calls.h"

#include "graph/call.h"
#include "graph/view.h"
#include "schedule/kernel.h"

static int beneath(const snapshot *s, int number, node_kind kind) {
    const entry *e = &s->entries[number];
    return e->node->kind == kind && e->operand_count ? e->operands[0] : number;
}

/* A view or reshape of a value that is stored in any case needs no memory of its own. */
int calls_source(const snapshot *s, const entry *call, int which) {
    int operand = call->operands[which], viewed = beneath(s, operand, NODE_VIEW),
        source = beneath(s, viewed, NODE_RESHAPE);
    const entry *e = &s->entries[source];
    if (entry_is_leaf(e))
        return source == viewed ? source : operand;
    bool is_stored = e->node->kind == NODE_CALL || e->root;
    for (int i = 0; i < call->operand_count; i++)
        is_stored |= call->operands[i] == source && source == viewed;
    return is_stored ? source : operand;
}

location calls_locate(const snapshot *s, const entry *call, int which, location where) {
    int operand = call->operands[which];
    const node *n = s->entries[operand].node;
    if (n->kind != NODE_VIEW || calls_source(s, call, which) == operand)
        return where;
    const node *viewed = s->entries[s->entries[operand].operands[0]].node;
    int64_t dense[TARRY_MAX_RANK], *strides = ARENA_NEW(s->arena, int64_t, n->rank);
    view v;
    view_of_node(&v, n);
    shape_dense_strides(viewed->rank, viewed->shape, dense);
    view_strides(&v, viewed->rank, where.strides ? where.strides : dense, &where.offset, strides);
    where.strides = shape_is_dense(n->rank, n->shape, strides) ? NULL : strides;
    return where;
}

static bool can_join(const partition *p, const kernel *k, int number) {
    bool can = k->kind == KERNEL_CALL && k->number > p->values[number].first_reader;
    for (int i = 0; can && i < k->outputs.count; i++)
        can = node_are_siblings(partition_node(p, k->outputs.items[i].entry), partition_node(p, number));
    EACH_USE (p, number, u)
        can &= k->number > u->kernel->number;
    return can;
}

void calls_store(partition *p, int number) {
    enum { LOOKS = 16 };
    const entry *e = &p->snapshot->entries[number];
    kernel *k = NULL;
    for (int i = p->kernels.count - 1; !k && i >= 0 && i >= p->kernels.count - LOOKS; i--)
        k = can_join(p, p->kernels.items[i], number) ? p->kernels.items[i] : NULL;
    k = k ? k : kernel_new(p, KERNEL_CALL, 0, NULL);
    *LIST_PUSH(p->arena, k->outputs) = (output){.entry = number};
    for (int i = 0; i < e->operand_count; i++)
        kernel_read(p, k, calls_source(p->snapshot, e, i), STORE_CALLED);
}
