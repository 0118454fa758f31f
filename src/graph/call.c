/* Making the nodes of library calls, and telling which belong to one call. */
#include "graph/call.h"

#include "base/error.h"
#include "graph/build.h"

static bool can_take(const node *x) {
    if (x && x->size > INT64_C(1) << CALL_MOST_ELEMENT_BITS)
        return fail_null(TARRY_ERROR_SHAPE, "shape %s has more than 2^%d elements, which no memory holds",
                         shape_text(x->rank, x->shape).text, CALL_MOST_ELEMENT_BITS);
    return x;
}

node *node_call(call_identity call, tarry_dtype dtype, int rank, const int64_t *shape, int count,
                node *const *operands) {
    for (int i = 0; i < count; i++)
        if (!can_take(operands[i]))
            return node_finish(NULL, count, operands);
    node *n = shape_check(rank, shape, dtype) ? NULL
              : shape_size(rank, shape)
                  ? node_new(NODE_CALL, dtype, rank, shape, count, 0)
                  : node_constant(operands[0]->device, dtype, &(scalar){0}, rank, shape);
    if (n && n->size) {
        n->call = call;
        n->beneath = BENEATH_REDUCTION; /* it may take as long, for as small a result */
    }
    return node_finish(n, count, operands);
}

bool node_are_siblings(const node *a, const node *b) {
    bool are = a->kind == NODE_CALL && b->kind == NODE_CALL && a->call.function == b->call.function &&
               a->call.settings == b->call.settings && a->call.result != b->call.result;
    for (int i = 0; are && i < a->operand_count; i++)
        are = node_operand(a, i) == node_operand(b, i);
    return are;
}
