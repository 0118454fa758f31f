/* Recording element-wise operations. */
#include "array/handle.h"

tarry_array *tarry_copy(const tarry_array *x) {
    return CALL_BEGIN(x) ? call_result(node_copy(handle_operand(x))) : NULL;
}

tarry_array *tarry_cast(const tarry_array *x, tarry_dtype to) {
    if (!CALL_BEGIN(x))
        return NULL;
    return call_result(dtype_check_cast(x->dtype, to) ? NULL : node_cast(handle_operand(x), to));
}

static node *bitcast(const tarry_array *x, tarry_dtype to) {
    if (dtype_check(to))
        return NULL;
    if (dtypes[to].size != dtypes[x->dtype].size)
        return fail_null(TARRY_ERROR_DTYPE, "%s has %d bytes and %s has %d", dtypes[x->dtype].name,
                         dtypes[x->dtype].size, dtypes[to].name, dtypes[to].size);
    return node_bitcast(handle_operand(x), to);
}

tarry_array *tarry_bitcast(const tarry_array *x, tarry_dtype to) {
    return CALL_BEGIN(x) ? call_result(bitcast(x, to)) : NULL;
}

static node *scale_real(node *x, double factor) {
    if (!x)
        return NULL;
    tarry_dtype dtype = x->dtype;
    tarry_dtype wide = dtype_is_integer(dtype) || dtype == TARRY_FLOAT64 ? TARRY_FLOAT64 : TARRY_FLOAT32;
    node *constant = node_scalar(x->device, wide, TARRY_FLOAT64, &factor);
    return node_cast(APPLY(MULTIPLY, node_cast(x, wide), constant), dtype);
}

node *scale_node(node *x, double factor) {
    if (!x || (dtype_is_integer(x->dtype) && factor == 1))
        return x;
    if (x->dtype == TARRY_BOOL) {
        error_record(TARRY_ERROR_DTYPE, "bool cannot be scaled; cast it first");
        node_drop(x);
        return NULL;
    }
    if (!dtype_is_complex(x->dtype))
        return scale_real(x, factor);
    node *real = scale_real(APPLY(REAL, node_hold(x)), factor);
    return APPLY(MAKE_COMPLEX, real, scale_real(APPLY(IMAG, x), factor));
}

tarry_array *tarry_scale(const tarry_array *x, double factor) {
    return CALL_BEGIN(x) ? call_result(scale_node(handle_operand(x), factor)) : NULL;
}

static bool is_comparison(tarry_op op) { return ops[op].signature == SIGNATURE_TEST && ops[op].arity == 2; }

/* An integer against one that may be negative or above INT64_MAX. No dtype holds both, so the sign decides
 * first: a negative value compares with any unsigned one as 0 does with 1. */
static node *compare_mixed(tarry_op op, const tarry_array *const *arrays, int negative,
                           tarry_device *device) {
    node *with_sign = handle_operand_as(arrays[negative], TARRY_INT64, device);
    node *without = with_sign ? handle_operand_as(arrays[!negative], TARRY_UINT64, device) : NULL;
    node *below = APPLY(LESS, node_hold(with_sign), node_scalar(device, TARRY_INT64, TARRY_BOOL, &(bool){0}));
    node *sides[2];
    sides[negative] =
        APPLY(WHERE, node_hold(below), node_scalar(device, TARRY_UINT64, TARRY_BOOL, &(bool){0}),
              node_cast(with_sign, TARRY_UINT64));
    sides[!negative] =
        APPLY(WHERE, below, node_scalar(device, TARRY_UINT64, TARRY_BOOL, &(bool){1}), without);
    return node_apply(op, sides);
}

static node *apply_in(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype,
                      tarry_device *device) {
    node *operands[OP_MAX_ARITY] = {0};
    for (int i = 0; i < ops[op].arity && (i == 0 || operands[i - 1]); i++) {
        bool condition = i == 0 && ops[op].signature == SIGNATURE_CHOICE;
        operands[i] = handle_operand_as(arrays[i], condition ? TARRY_BOOL : dtype, device);
    }
    return node_apply(op, operands);
}

/* Comparisons use exact values where the promoted dtype would lose them. */
static node *compare(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype, tarry_device *device) {
    bool beyond = handle_excess(arrays[0], dtype) || handle_excess(arrays[1], dtype);
    if (dtype_is_inexact(arrays[0]->dtype) || dtype_is_inexact(arrays[1]->dtype))
        return apply_in(op, arrays,
                        beyond ? (dtype_is_complex(dtype) ? TARRY_COMPLEX128 : TARRY_FLOAT64) : dtype,
                        device);
    if (!beyond && !dtype_is_inexact(dtype))
        return apply_in(op, arrays, dtype, device);
    for (int i = 0; i < 2; i++)
        if (arrays[i]->dtype == TARRY_UINT64)
            return compare_mixed(op, arrays, !i, device);
    return apply_in(op, arrays, TARRY_INT64, device);
}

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
    return !x->device && (x->dtype == TARRY_FLOAT64 ? x->node->value.parts[0] == 2
                                                    : x->dtype == TARRY_INT64 && x->node->value.integer == 2);
}

static node *apply(tarry_op op, const tarry_array *const *arrays) {
    int arity = ops[op].arity, skipped = ops[op].signature == SIGNATURE_CHOICE;
    tarry_dtype dtype =
        ops[op].domain == DOMAIN_TRUTH ? TARRY_BOOL : handle_promote(arity - skipped, arrays + skipped);
    if (dtype == DTYPE_NONE || (dtype = op_operand_dtype(op, dtype)) == DTYPE_NONE)
        return NULL;
    tarry_device *device = handle_first_device(arity, arrays);
    if (!device)
        return NULL;
    if (is_comparison(op))
        return compare(op, arrays, dtype, device);
    if (op == TARRY_OP_CLIP && dtype_is_integer(dtype))
        return clip_integers(arrays, dtype, device);
    return apply_in(op == TARRY_OP_POW && is_weak_two(arrays[1]) ? TARRY_OP_SQUARE : op, arrays, dtype,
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
