/* Reducing a mask or indices to one integer on the host, unless their node has the answer. */
#include "array/tally.h"

#include "array/handle.h"
#include "transfer/transfer.h"

static tarry_status compute(node *x, tally *t) {
    node *terms = t->shift ? APPLY(ADD, node_hold(x), node_integer_like(x, t->shift)) : node_hold(x);
    return transfer_reduced((reducer)t->reducer, node_cast(terms, TARRY_UINT64), TARRY_UINT64, &t->answer);
}

static bool may_change_unseen(const node *n) {
    return node_beneath(n) & BENEATH_OUTSIDE_MEMORY || (n->storage && n->storage->exported);
}

/* A cast often lasts for just one call, so its operand keeps the answer, if something holds that. */
static tarry_status ask(node *x, reducer kind, int64_t shift, uint64_t *answer) {
    node *keeper = x->kind == NODE_CAST && node_operand(x, 0)->holds ? node_operand(x, 0) : x;
    tally t = keeper->tally;
    bool keeps = !may_change_unseen(keeper);
    tarry_status status = TARRY_OK;
    if (!keeps || !t.is_known || t.reducer != (int8_t)kind || t.dtype != x->dtype || t.shift != shift) {
        t = (tally){.is_known = keeps, .reducer = (int8_t)kind, .dtype = (int8_t)x->dtype, .shift = shift};
        node_hold(keeper);
        if (!(status = compute(x, &t)))
            keeper->tally = t;
        node_drop(keeper);
    }
    *answer = t.answer;
    return status;
}

tarry_status tally_sum(node *x, int64_t *sum) {
    *sum = 0;
    if (!x)
        return error_status();
    return x->size ? ask(x, REDUCER_SUM, 0, (uint64_t *)sum) : TARRY_OK;
}

tarry_status tally_farthest(node *indices, int64_t shift, uint64_t *farthest) {
    if (indices->kind != NODE_CONSTANT)
        return ask(indices, REDUCER_GREATEST, shift, farthest);
    *farthest = indices->value.words[0] + (uint64_t)shift;
    return TARRY_OK;
}
