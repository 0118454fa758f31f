/* From handles to an operation's operands: devices, promotion and weak scalars. */
#include <inttypes.h>

#include "array/handle.h"
#include "execute/execute.h"

tarry_device *handle_first_device(int count, const tarry_array *const *arrays) {
    for (int i = 0; i < count; i++)
        if (arrays[i]->device)
            return arrays[i]->device;
    return device_current();
}

tarry_dtype handle_promote(int count, const tarry_array *const *arrays) {
    tarry_dtype result = DTYPE_NONE;
    /* Inexact arrays go first, as in NumPy: int8, uint8 and float16 give float16, not float32 by int16. */
    for (int exact = 0; exact < 2; exact++) {
        for (int i = 0; i < count; i++) {
            if (!arrays[i]->device || dtype_is_inexact(arrays[i]->dtype) == exact)
                continue;
            result = result == DTYPE_NONE ? arrays[i]->dtype : dtype_promote(result, arrays[i]->dtype);
            if (result == DTYPE_NONE)
                return DTYPE_NONE;
        }
    }
    bool all_weak = result == DTYPE_NONE;
    for (int i = 0; i < count; i++) {
        tarry_dtype own = arrays[i]->dtype;
        if (arrays[i]->device)
            continue;
        bool needs_unsigned =
            all_weak && own == TARRY_UINT64 && (result == TARRY_BOOL || result == TARRY_INT64);
        result = result == DTYPE_NONE || needs_unsigned ? own : dtype_promote_weak(result, own);
    }
    return result;
}

int handle_excess(const tarry_array *x, tarry_dtype dtype) {
    if (x->device || !dtype_is_integer(x->dtype) || !dtype_is_integer(dtype))
        return 0;
    bool has_sign = dtypes[dtype].kind == TARRY_KIND_SIGNED;
    __int128_t value = handle_exact_value(x),
               largest = UINT64_MAX >> (64 - 8 * dtypes[dtype].size + has_sign);
    return value > largest ? 1 : -(value < (has_sign ? ~largest : 0));
}

node *handle_operand_as(const tarry_array *x, tarry_dtype dtype, tarry_device *device) {
    if (!device || dtype_check_cast(x->dtype, dtype))
        return NULL;
    if (x->device == device)
        return node_cast(handle_operand(x), dtype);
    if (x->device)
        return fail_null(TARRY_ERROR_ARGUMENT, "an operand is on %s and the operation on %s; move it first",
                         x->device->name, device->name);
    if (handle_excess(x, dtype))
        return fail_null(TARRY_ERROR_OVERFLOW,
                         x->dtype == TARRY_INT64 ? "%" PRId64 " does not fit in %s"
                                                 : "%" PRIu64 " does not fit in %s",
                         x->node->value.integer, dtypes[dtype].name);
    return node_scalar(device, dtype, x->dtype, &x->node->value);
}

_Thread_local uint32_t handle_operands_taken;

node *handle_operand(const tarry_array *x) {
    handle_operands_taken++;
    if (x->device)
        return execute_bound_recording() ? NULL : handle_value(x);
    tarry_device *device = device_current();
    return device ? node_constant(device, x->dtype, &x->node->value, 0, NULL) : NULL;
}

node *handle_apply_in(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype,
                      tarry_device *device) {
    node *operands[OP_MAX_ARITY] = {0};
    for (int i = 0; i < ops[op].arity && (i == 0 || operands[i - 1]); i++) {
        bool condition = i == 0 && ops[op].signature == SIGNATURE_CHOICE;
        operands[i] = handle_operand_as(arrays[i], condition ? TARRY_BOOL : dtype, device);
    }
    return node_apply(op, operands);
}

node *handle_scalar_as(const tarry_array *x, const char *what, tarry_dtype dtype, tarry_device *device) {
    if (device && x->rank)
        return fail_null(TARRY_ERROR_SHAPE, "%s must be a scalar, but has shape %s", what,
                         shape_text(x->rank, x->shape).text);
    return handle_operand_as(x, dtype, device);
}
