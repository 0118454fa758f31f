/* Making nodes. Each function takes over the caller's hold on its operands and returns a held node. Given
 * NULL, or on failure, it drops the others and returns NULL, so calls nest. Arguments have been checked
 * already. */
#pragma once

#include "graph/node.h"

/* Gives a new node its operands, but for those that are empty, and records it. */
node *node_finish(node *n, int count, node *const *operands);

node *node_constant(tarry_device *device, tarry_dtype dtype, const scalar *value, int rank,
                    const int64_t *shape);

/* A constant of rank 0: `value`, of dtype `from`, cast to `dtype`. */
node *node_scalar(tarry_device *device, tarry_dtype dtype, tarry_dtype from, const void *value);

/* The same, for an integer in the dtype of x, which stays the caller's. NULL gives NULL. */
static inline node *node_integer_like(const node *x, int64_t value) {
    return x ? node_scalar(x->device, x->dtype, TARRY_INT64, &value) : NULL;
}

/* An int64 on x's device, in the same way. */
static inline node *node_int64_beside(const node *x, int64_t value) {
    return x ? node_scalar(x->device, TARRY_INT64, TARRY_INT64, &value) : NULL;
}

/* x, or if it is one element in the CPU's private memory, its value as a constant. That is in no write's way,
 * and arithmetic on it needs no schedule. */
node *node_fetch(node *x);

/* NULL strides are dense. */
node *node_index(tarry_device *device, int rank, const int64_t *shape, int64_t offset,
                 const int64_t *strides);

node *node_copy(node *x);
node *node_cast(node *x, tarry_dtype to);
node *node_bitcast(node *x, tarry_dtype to);

/* The operands have the operation's operand dtype. Fails if their shapes do not broadcast. */
node *node_apply(tarry_op op, node *const *operands);
#define APPLY(op, ...) node_apply(TARRY_OP_##op, (node *[OP_MAX_ARITY]){__VA_ARGS__})

/* The same for a custom operation, in the dtypes that its body sees. */
node *node_custom(const tarry_custom *c, node *const *operands);

/* Lays piece i at the point origins[i * rank]. The pieces have one dtype, and together cover the shape.
 * They lie end to end along one axis, in order, or are a ground and one piece over it. */
node *node_piecewise(int count, node *const *pieces, const int64_t *origins, int rank, const int64_t *shape);

/* The same, where the pieces before the last are what `rule` puts around that one. A roll's last piece
 * overhangs the shape. */
node *node_bordered(border_rule rule, int count, node *const *pieces, const int64_t *origins, int rank,
                    const int64_t *shape);

/* Lays pieces of one rank, none NULL, end to end. Their other extents agree. */
node *node_concat(int count, node *const *pieces, int axis);

/* A constant zero on x's device, which stands for any empty result of x too. */
node *node_empty_like(node *x, tarry_dtype dtype, int rank, const int64_t *shape);
