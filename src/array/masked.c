/* Recording a function of selections again, on the arrays that they were selected from. */
#include "array/masked.h"

#include "graph/build.h"
#include "graph/merge.h"
#include "graph/view.h"
#include "schedule/costs.h"

/* It bounds the recursion too. A value that is used twice counts twice. */
enum { MOST_NODES = 64 };

typedef struct survey {
    const node *mask;
    int nodes;
    double work;
} survey;

/* A copy is left out, since it may be a placeholder, whose operand is not its value. */
static bool is_elementwise(const node *n) {
    return n->kind == NODE_APPLY || n->kind == NODE_CAST || n->kind == NODE_BITCAST;
}

static bool follows_mask(survey *s, const node *n) {
    if (n->size == 1 || n->kind == NODE_CONSTANT)
        return true;
    if (n->kind == NODE_SCATTER && n->spread == SCATTER_SELECTS)
        return merge_are_alike(node_operand(n, 1), s->mask);
    bool follows = is_elementwise(n) && ++s->nodes <= MOST_NODES;
    s->work += cost_own_work(n);
    for (int i = 0; follows && i < n->operand_count; i++)
        follows = follows_mask(s, node_operand(n, i));
    return follows;
}

bool masked_suits(const node *values, const node *mask) {
    survey s = {.mask = mask};
    return !node_overwrites && follows_mask(&s, values) && cost_favours_unselecting(values, mask, s.work);
}

node *masked_unselect(node *values, const node *mask) {
    if (values->size == 1)
        return node_hold(values);
    if (values->kind == NODE_CONSTANT)
        return node_constant(values->device, values->dtype, &values->value, 0, NULL);
    if (values->kind == NODE_SCATTER)
        return node_reshape(node_hold(node_operand(values, 2)), mask->rank, mask->shape);
    node *operands[OP_MAX_ARITY] = {0};
    for (int i = 0; i < values->operand_count; i++)
        operands[i] = masked_unselect(node_operand(values, i), mask);
    return values->kind == NODE_APPLY     ? node_apply(values->op, operands)
           : values->kind == NODE_BITCAST ? node_bitcast(operands[0], values->dtype)
                                          : node_cast(operands[0], values->dtype);
}
