/* Recording comparisons, which use exact values where the promoted dtype would lose them. */
#include <math.h>

#include "array/handle.h"

static node *small_number(tarry_device *device, tarry_dtype dtype, int16_t value) {
    return node_scalar(device, dtype, TARRY_INT16, &value);
}

/* An integer against one that may be negative or above INT64_MAX. No dtype holds both, so the sign decides
 * first: a negative value compares with any unsigned one as 0 does with 1. */
static node *mixed_signs(tarry_op op, const tarry_array *const *arrays, int negative, tarry_device *device) {
    node *with_sign = handle_operand_as(arrays[negative], TARRY_INT64, device);
    node *without = with_sign ? handle_operand_as(arrays[!negative], TARRY_UINT64, device) : NULL;
    node *below = APPLY(LESS, node_hold(with_sign), small_number(device, TARRY_INT64, 0));
    node *sides[2];
    sides[negative] = APPLY(WHERE, node_hold(below), small_number(device, TARRY_UINT64, 0),
                            node_cast(with_sign, TARRY_UINT64));
    sides[!negative] = APPLY(WHERE, below, small_number(device, TARRY_UINT64, 1), without);
    return node_apply(op, sides);
}

static node *two_integers(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype,
                          tarry_device *device) {
    if (!dtype_is_inexact(dtype) && !handle_excess(arrays[0], dtype) && !handle_excess(arrays[1], dtype))
        return handle_apply_in(op, arrays, dtype, device);
    for (int i = 0; i < 2; i++)
        if (arrays[i]->dtype == TARRY_UINT64)
            return mixed_signs(op, arrays, !i, device);
    return handle_apply_in(op, arrays, TARRY_INT64, device);
}

/* An integer of 64 bits against an inexact number, both of which float64 may round to one value. So that
 * value is taken from each, and what is left is compared. Where it is close, neither difference rounds. */
static node *long_integer(tarry_op op, const tarry_array *const *arrays, int integer, tarry_dtype wide,
                          tarry_device *device) {
    enum { LOW_BITS = (1 << (64 - 53)) - 1 };
    tarry_dtype own = arrays[integer]->dtype;
    node *whole = handle_operand_as(arrays[integer], own, device);
    node *other = whole ? handle_operand_as(arrays[!integer], wide, device) : NULL;
    node *rounded = node_cast(node_hold(whole), TARRY_FLOAT64);
    node *low = APPLY(BITWISE_AND, node_hold(whole), small_number(device, own, LOW_BITS));
    node *high = node_cast(APPLY(SUBTRACT, whole, node_hold(low)), TARRY_FLOAT64);
    node *sides[2];
    sides[integer] =
        node_cast(APPLY(ADD, APPLY(SUBTRACT, high, node_hold(rounded)), node_cast(low, TARRY_FLOAT64)), wide);
    sides[!integer] = APPLY(SUBTRACT, other, node_cast(rounded, wide));
    return node_apply(op, sides);
}

/* Whether converting x to an inexact dtype could change how it compares with `other`. A weak float stands for
 * the nearest number of the dtype, unless it is beyond them all. */
static bool loses_value(const tarry_array *x, tarry_dtype dtype, const tarry_array *other) {
    double largest = dtypes[dtype].largest;
    if (x->device) {
        bool is_long = dtype_is_integer(x->dtype) && dtypes[x->dtype].size == 8;
        return is_long && (other->device || fabs(other->node->value.parts[0]) >= 0x1p53);
    }
    if (dtype_is_inexact(x->dtype)) {
        const double *parts = x->node->value.parts;
        return (isfinite(parts[0]) && fabs(parts[0]) > largest) ||
               (isfinite(parts[1]) && fabs(parts[1]) > largest);
    }
    __int128_t value = handle_exact_value(x);
    uint64_t size = (uint64_t)(value < 0 ? -value : value);
    return size && ((double)size > largest || size >> __builtin_ctzll(size) >> dtype_precision(dtype));
}

node *handle_compare(tarry_op op, const tarry_array *const *arrays, tarry_dtype dtype, tarry_device *device) {
    if (!dtype_is_inexact(arrays[0]->dtype) && !dtype_is_inexact(arrays[1]->dtype))
        return two_integers(op, arrays, dtype, device);
    for (int i = 0; i < 2; i++) {
        if (!loses_value(arrays[i], dtype, arrays[!i]))
            continue;
        tarry_dtype wide = dtype_is_complex(dtype) ? TARRY_COMPLEX128 : TARRY_FLOAT64;
        return loses_value(arrays[i], wide, arrays[!i]) ? long_integer(op, arrays, i, wide, device)
                                                        : handle_apply_in(op, arrays, wide, device);
    }
    return handle_apply_in(op, arrays, dtype, device);
}
