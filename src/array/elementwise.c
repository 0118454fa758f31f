/* Recording element-wise operations. */
#include "array/handle.h"
#include "graph/scale.h"

tarry_array *tarry_copy(const tarry_array *x) {
    return CALL_BEGIN(x) ? call_result(node_copy(handle_operand(x))) : NULL;
}

tarry_array *tarry_cast(const tarry_array *x, tarry_dtype to) {
    if (!CALL_BEGIN(x))
        return NULL;
    return call_result(dtype_check_cast(x->dtype, to) ? NULL : node_cast(handle_operand(x), to));
}

tarry_array *tarry_bitcast(const tarry_array *x, tarry_dtype to) {
    if (!CALL_BEGIN(x))
        return NULL;
    return call_result(dtype_check_bitcast(x->dtype, to) ? NULL : node_bitcast(handle_operand(x), to));
}

tarry_array *tarry_scale(const tarry_array *x, double factor) {
    return CALL_BEGIN(x) ? call_result(node_scale(handle_operand(x), factor)) : NULL;
}

static bool is_comparison(tarry_op op) { return ops[op].signature == SIGNATURE_TEST && ops[op].arity == 2; }

/* A weak bound beyond an integer dtype's range, on its own side, leaves every value alone. */
static node *clip_integers(const tarry_array *const *arrays, tarry_dtype dtype, tarry_device *device) {
    node *operands[3] = {handle_operand_as(arrays[0], dtype, device)};
    for (int i = 1; i < 3 && operands[i - 1]; i++) {
        int side = i == 1 ? -1 : 1;
        operands[i] = handle_excess(arrays[i], dtype) == side
                          ? node_scalar(device, dtype, TARRY_FLOAT64, &(double){side * 0x1p64})
                          : handle_operand_as(arrays[i], dtype, device);
    }
    return node_apply(TARRY_OP_CLIP, operands);
}

static bool is_weak_two(const tarry_array *x) {
    return !x->device &&
           (x->dtype == TARRY_FLOAT64 ? x->node->value.parts[0] == 2
                                      : dtype_is_integer(x->dtype) && x->node->value.integer == 2);
}

/* The dtype that moves into the operation's domain. As in NumPy, a float function takes two integer arrays to
 * a float that holds each, which may be narrower than one that holds their common integer type. */
static tarry_dtype promote_for(tarry_op op, const tarry_array *const *arrays) {
    if (ops[op].domain == DOMAIN_TRUTH)
        return TARRY_BOOL;
    bool is_float_function = (ops[op].domain & DOMAIN_ALL) == DOMAIN_FLOAT;
    if (is_float_function && ops[op].arity == 2 && arrays[0]->device && arrays[1]->device &&
        dtype_is_integer(arrays[0]->dtype) && dtype_is_integer(arrays[1]->dtype))
        return dtype_promote(dtype_inexact(arrays[0]->dtype), dtype_inexact(arrays[1]->dtype));
    int skipped = ops[op].signature == SIGNATURE_CHOICE;
    return handle_promote(ops[op].arity - skipped, arrays + skipped);
}

static node *apply(tarry_op op, const tarry_array *const *arrays) {
    tarry_dtype dtype = promote_for(op, arrays);
    if (dtype == DTYPE_NONE || (dtype = op_operand_dtype(op, dtype)) == DTYPE_NONE)
        return NULL;
    tarry_device *device = handle_first_device(ops[op].arity, arrays);
    if (!device)
        return NULL;
    if (is_comparison(op))
        return handle_compare(op, arrays, dtype, device);
    if (op == TARRY_OP_CLIP && dtype_is_integer(dtype))
        return clip_integers(arrays, dtype, device);
    return handle_apply_in(op == TARRY_OP_POW && is_weak_two(arrays[1]) ? TARRY_OP_SQUARE : op, arrays, dtype,
                           device);
}

static tarry_array *record(const char *function, tarry_op op, const tarry_array *const *arrays) {
    return call_begin(function, ops[op].arity, arrays) ? call_result(apply(op, arrays)) : NULL;
}

#define OPERANDS_1 const tarry_array *x
#define OPERANDS_2 const tarry_array *a, const tarry_array *b
#define OPERANDS_3 OPERANDS_2, const tarry_array *c
#define NAMES_1 x
#define NAMES_2 a, b
#define NAMES_3 a, b, c
#define DEFINE(number, constant, name, arity, ...)                                             \
    tarry_array *tarry_##name(OPERANDS_##arity) {                                              \
        return record(__func__, constant, (const tarry_array *[OP_MAX_ARITY]){NAMES_##arity}); \
    }
TARRY_OPS(DEFINE)

tarry_array *tarry_apply(tarry_op op, int count, const tarry_array *const *operands) {
#define FUNCTION_NAME(number, constant, name, ...) "tarry_" #name,
    static const char *const functions[] = {TARRY_OPS(FUNCTION_NAME)};
    error_enter(__func__);
    if (op_check(op))
        return NULL;
    if (count != ops[op].arity)
        return fail_null(TARRY_ERROR_ARGUMENT, "%s takes %d operands, not %d", ops[op].name, ops[op].arity,
                         count);
    if (!operands)
        return fail_null(TARRY_ERROR_ARGUMENT, "the list of operands is NULL");
    return record(functions[op], op, operands);
}
