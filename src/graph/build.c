/* Making the nodes that compute. What is empty or constant is settled here, and never reaches a kernel. */
#include "graph/build.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "cpu/cpu.h"

node *node_finish(node *n, int count, node *const *operands) {
    for (int i = 0; i < count; i++)
        if (n && n->size && operands[i]->size)
            node_attach(n, operands[i]);
        else
            node_drop(operands[i]);
    return node_record(n);
}

node *node_constant(tarry_device *device, tarry_dtype dtype, const scalar *value, int rank,
                    const int64_t *shape) {
    node *n = node_new(NODE_CONSTANT, dtype, rank, shape, 0, 0);
    if (n) {
        n->device = device;
        n->value = *value;
    }
    return node_record(n);
}

node *node_scalar(tarry_device *device, tarry_dtype dtype, tarry_dtype from, const void *value) {
    scalar converted = {0};
    cpu_convert(&converted, dtype, value, from, 1);
    return node_constant(device, dtype, &converted, 0, NULL);
}

node *node_fetch(node *x) {
    if (!x || x->rank || x->kind != NODE_STORED || !node_is_readable(x))
        return x;
    node *n = node_scalar(x->device, x->dtype, x->dtype, node_address(x));
    node_drop(x);
    return n;
}

node *node_empty_like(node *x, tarry_dtype dtype, int rank, const int64_t *shape) {
    node *n = x ? node_constant(x->device, dtype, &(scalar){0}, rank, shape) : NULL;
    node_drop(x);
    return n;
}

node *node_index(tarry_device *device, int rank, const int64_t *shape, int64_t offset,
                 const int64_t *strides) {
    if (shape_size(rank, shape) == 0)
        return node_constant(device, TARRY_INT64, &(scalar){0}, rank, shape);
    node *n = node_new(NODE_INDEX, TARRY_INT64, rank, shape, 0, 0);
    if (!n)
        return NULL;
    n->device = device;
    n->offset = offset;
    if (strides)
        memcpy(n->strides, strides, rank * sizeof(int64_t));
    else
        shape_dense_strides(rank, shape, n->strides);
    return node_record(n);
}

static node *unary(node_kind kind, node *x, tarry_dtype dtype) {
    if (!x->size)
        return node_empty_like(x, dtype, x->rank, x->shape);
    bool wider = dtypes[dtype].size > dtypes[x->dtype].size;
    node *n = wider && shape_check(x->rank, x->shape, dtype) ? NULL
                                                             : node_new(kind, dtype, x->rank, x->shape, 1, 0);
    return node_finish(n, 1, &x);
}

node *node_copy(node *x) { return x ? unary(NODE_COPY, x, x->dtype) : NULL; }

node *node_cast(node *x, tarry_dtype to) {
    if (!x || x->dtype == to)
        return x;
    if (x->kind != NODE_CONSTANT)
        return unary(NODE_CAST, x, to);
    scalar converted = {0};
    cpu_convert(&converted, to, &x->value, x->dtype, 1);
    node *n = shape_check(x->rank, x->shape, to)
                  ? NULL
                  : node_constant(x->device, to, &converted, x->rank, x->shape);
    node_drop(x);
    return n;
}

node *node_bitcast(node *x, tarry_dtype to) { return !x || x->dtype == to ? x : unary(NODE_BITCAST, x, to); }

/* A node of the given kind, or a constant if it is empty. */
static node *combination(node_kind kind, tarry_dtype dtype, int rank, const int64_t *shape, int count,
                         node *const *operands) {
    if (shape_check(rank, shape, dtype))
        return NULL;
    if (shape_size(rank, shape))
        return node_new(kind, dtype, rank, shape, count, kind == NODE_PIECEWISE ? (size_t)count * rank : 0);
    return node_constant(operands[0]->device, dtype, &(scalar){0}, rank, shape);
}

static bool broadcast(int count, node *const *operands, int *rank, int64_t *shape) {
    for (int i = 0; i < count; i++)
        if (!operands[i] || shape_broadcast(rank, shape, operands[i]->rank, operands[i]->shape))
            return false;
    return true;
}

node *node_custom(const tarry_custom *c, node *const *operands) {
    int rank = 0;
    int64_t shape[TARRY_MAX_RANK];
    node *n = broadcast(c->arity, operands, &rank, shape)
                  ? combination(NODE_CUSTOM, custom_dtype(c->result), rank, shape, c->arity, operands)
                  : NULL;
    if (n && n->size) {
        n->custom = custom_retain(c);
        n->beneath = operands[0]->device->gpu ? 0 : BENEATH_HOST_FUNCTION;
    }
    return node_finish(n, c->arity, operands);
}

static bool is_host_scalar(const node *n) {
    return n && n->kind == NODE_CONSTANT && !n->rank && n->device && !n->device->gpu && !n->beneath;
}

/* Arithmetic on the CPU's scalars takes less time than scheduling it would. */
static node *apply_now(tarry_op op, node *const *operands, tarry_dtype dtype) {
    scalar values[OP_MAX_ARITY] = {0}, result = {0};
    for (int i = 0; i < ops[op].arity; i++)
        values[i] = operands[i]->value;
    cpu_apply(op, dtype, values, &result);
    node *n = node_constant(operands[0]->device, op_result_dtype(op, dtype), &result, 0, NULL);
    node_finish(NULL, ops[op].arity, operands);
    return n;
}

node *node_apply(tarry_op op, node *const *operands) {
    int arity = ops[op].arity, rank = 0, known = 0;
    while (known < arity && is_host_scalar(operands[known]))
        known++;
    if (known == arity && op_compute_dtype(op, operands[arity - 1]->dtype) == operands[arity - 1]->dtype)
        return apply_now(op, operands, operands[arity - 1]->dtype);
    int64_t shape[TARRY_MAX_RANK];
    if (!broadcast(arity, operands, &rank, shape))
        return node_finish(NULL, arity, operands);
    node *n = combination(NODE_APPLY, op_result_dtype(op, operands[arity - 1]->dtype), rank, shape, arity,
                          operands);
    if (n && n->size)
        n->op = op;
    return node_finish(n, arity, operands);
}

node *node_bordered(border_rule rule, int count, node *const *pieces, const int64_t *origins, int rank,
                    const int64_t *shape) {
    for (int i = 0; i < count; i++)
        if (!pieces[i])
            return node_finish(NULL, count, pieces);
    for (int i = count - 1; i >= 0; i--) {
        bool overhangs = rule && count > 1 && pieces[0]->size;
        if (!overhangs && shape_equal(rank, shape, rank, pieces[i]->shape)) {
            node *whole = node_hold(pieces[i]);
            node_finish(NULL, count, pieces);
            return whole;
        }
        if (pieces[i]->size)
            break;
    }
    node *n = combination(NODE_PIECEWISE, pieces[0]->dtype, rank, shape, count, pieces);
    for (int i = 0, kept = 0; n && n->size && i < count; i++)
        if (pieces[i]->size)
            memcpy(n->origins + (size_t)kept++ * rank, origins + (size_t)i * rank, rank * sizeof(int64_t));
        else
            n->further -= rank;
    if (n && n->size)
        n->border = rule;
    return node_finish(n, count, pieces);
}

node *node_piecewise(int count, node *const *pieces, const int64_t *origins, int rank, const int64_t *shape) {
    return node_bordered(BORDER_NONE, count, pieces, origins, rank, shape);
}

node *node_concat(int count, node *const *pieces, int axis) {
    int rank = pieces[0]->rank, laid = 0;
    int64_t shape[TARRY_MAX_RANK], end = 0, *origins = error_malloc((size_t)count * rank * sizeof(int64_t));
    for (; origins && laid < count; laid++) {
        memset(origins + (size_t)laid * rank, 0, rank * sizeof(int64_t));
        origins[(size_t)laid * rank + axis] = end;
        if (__builtin_add_overflow(end, pieces[laid]->shape[axis], &end)) {
            error_record(TARRY_ERROR_SHAPE, "the joined extent overflows 63 bits");
            break;
        }
    }
    memcpy(shape, pieces[0]->shape, rank * sizeof(int64_t));
    shape[axis] = end;
    node *joined = laid == count ? node_piecewise(count, pieces, origins, rank, shape)
                                 : node_finish(NULL, count, pieces);
    free(origins);
    return joined;
}
