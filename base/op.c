/* The operation table, and the choice of the type that an operation computes in. */
#include "base/op.h"

#include <string.h>

#include "base/error.h"

#define TRAITS(number, constant, name, arity, domain, signature) \
    [number] = {#name, arity, DOMAIN_##domain, SIGNATURE_##signature},
const op_traits ops[OP_COUNT] = {EVERY_OP(TRAITS)};

#define IN_ORDER(number, constant, ...) \
    _Static_assert(ROW_OF_##constant == (number), #constant " is out of order");
TARRY_OPS(IN_ORDER)

tarry_status op_check(tarry_op op) {
    return op >= 0 && op < OP_PUBLIC_COUNT
               ? TARRY_OK
               : fail_or_keep(op == -1, TARRY_ERROR_ARGUMENT, "%d is not an operation", op);
}

/* NumPy refuses these for bool, where it would otherwise count in int8. */
static bool refuses_bool(tarry_op op) {
    return op == TARRY_OP_SUBTRACT || op == TARRY_OP_NEGATIVE || op == TARRY_OP_POSITIVE ||
           op == TARRY_OP_SIGN;
}

tarry_dtype op_operand_dtype(tarry_op op, tarry_dtype promoted) {
    int domain = ops[op].domain;
    if (domain & 1 << dtypes[promoted].kind)
        return promoted;
    if (domain == DOMAIN_TRUTH)
        return TARRY_BOOL;
    if (promoted == TARRY_BOOL && domain & DOMAIN_INTEGER && !refuses_bool(op))
        return TARRY_INT8;
    if (!dtype_is_inexact(promoted) && !(domain & DOMAIN_INTEGER))
        return op == TARRY_OP_DIVIDE ? TARRY_FLOAT64 : dtype_inexact(promoted);
    error_record(TARRY_ERROR_DTYPE, "%s is not defined for %s", ops[op].name, dtypes[promoted].name);
    return DTYPE_NONE;
}

tarry_dtype op_result_dtype(tarry_op op, tarry_dtype operand) {
    switch (ops[op].signature) {
    case SIGNATURE_TEST: return TARRY_BOOL;
    case SIGNATURE_PART: return dtype_part(operand);
    case SIGNATURE_JOIN: return dtype_complex(operand);
    default: return operand;
    }
}

int op_cost(tarry_op op, tarry_dtype operand) {
    bool only_inexact = !(ops[op].domain & DOMAIN_BITS) && ops[op].signature == SIGNATURE_SAME;
    bool long_sequence = only_inexact || op == TARRY_OP_POW || op == TARRY_OP_FLOOR_DIVIDE ||
                         op == TARRY_OP_REMAINDER || op == TARRY_OP_FMOD || ops[op].domain == DOMAIN_WORD;
    return (long_sequence ? 12 : 1) * (dtype_is_complex(operand) ? 4 : 1);
}

int tarry_op_count(void) { return OP_PUBLIC_COUNT; }

const char *tarry_op_name(tarry_op op) {
    error_enter(__func__);
    return op_check(op) ? NULL : ops[op].name;
}

int tarry_op_arity(tarry_op op) {
    error_enter(__func__);
    return op_check(op) ? -1 : ops[op].arity;
}

tarry_op tarry_op_from_name(const char *name) {
    if (!error_enter_with(__func__, name, "the name"))
        return -1;
    for (tarry_op op = 0; op < OP_PUBLIC_COUNT; op++)
        if (strcmp(name, ops[op].name) == 0)
            return op;
    error_record(TARRY_ERROR_ARGUMENT, "no operation is called \"%.64s\"", name);
    error_give_sentinel();
    return -1;
}
