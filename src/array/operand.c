/* From handles to an operation's operands: devices, promotion and weak scalars. */
#include <inttypes.h>
#include <math.h>

#include "array/handle.h"
#include "schedule/schedule.h"

tarry_device *handle_first_device(int count, const tarry_array *const *arrays) {
    for (int i = 0; i < count; i++)
        if (arrays[i]->device)
            return arrays[i]->device;
    return device_current();
}

tarry_dtype handle_promote(int count, const tarry_array *const *arrays) {
    tarry_dtype result = DTYPE_NONE;
    /* Inexact arrays go first, as in NumPy: int8, uint8 and float16 give float16, not float32 through int16.
     */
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
        bool needs_unsigned = all_weak && result == TARRY_INT64 && own == TARRY_UINT64;
        result = result == DTYPE_NONE || needs_unsigned ? own : dtype_promote_weak(result, own);
    }
    return result;
}

static int integer_excess(const node *weak, tarry_dtype dtype) {
    bool has_sign = dtypes[dtype].kind == TARRY_KIND_SIGNED;
    uint64_t largest = UINT64_MAX >> (64 - 8 * dtypes[dtype].size + has_sign);
    if (weak->dtype == TARRY_INT64 && weak->value.integer < 0)
        return has_sign && ~weak->value.words[0] <= largest ? 0 : -1;
    return weak->value.words[0] > largest;
}

int handle_excess(const tarry_array *x, tarry_dtype dtype) {
    if (x->device || x->dtype == TARRY_BOOL || dtype == TARRY_BOOL)
        return 0;
    const scalar *value = &x->node->value;
    if (dtype_is_integer(dtype))
        return dtype_is_integer(x->dtype) ? integer_excess(x->node, dtype) : 0;
    double real = x->dtype == TARRY_INT64    ? (double)value->integer
                  : x->dtype == TARRY_UINT64 ? (double)value->words[0]
                                             : value->parts[0];
    return isfinite(real) && fabs(real) > dtypes[dtype].largest ? (real < 0 ? -1 : 1) : 0;
}

node *handle_operand_as(const tarry_array *x, tarry_dtype dtype, tarry_device *device) {
    if (!device || dtype_check_cast(x->dtype, dtype))
        return NULL;
    if (x->device == device)
        return node_cast(handle_operand(x), dtype);
    if (x->device)
        return fail_null(TARRY_ERROR_ARGUMENT, "an operand is on %s and the operation on %s; move it first",
                         x->device->name, device->name);
    if (dtype_is_integer(dtype) && handle_excess(x, dtype))
        return fail_null(TARRY_ERROR_OVERFLOW,
                         x->dtype == TARRY_INT64 ? "%" PRId64 " does not fit in %s"
                                                 : "%" PRIu64 " does not fit in %s",
                         x->node->value.integer, dtypes[dtype].name);
    return node_scalar(device, dtype, x->dtype, &x->node->value);
}

node *handle_operand(const tarry_array *x) {
    if (x->device)
        return schedule_limit(x->node) ? NULL : handle_value(x);
    tarry_device *device = device_current();
    return device ? node_constant(device, x->dtype, &x->node->value, 0, NULL) : NULL;
}

node *handle_scalar_as(const tarry_array *x, const char *what, tarry_dtype dtype, tarry_device *device) {
    if (device && x->rank)
        return fail_null(TARRY_ERROR_SHAPE, "%s must be a scalar, but has shape %s", what,
                         shape_text(x->rank, x->shape).text);
    return handle_operand_as(x, dtype, device);
}
