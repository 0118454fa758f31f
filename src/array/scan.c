/* Recording scans, each as one reducer with casts before and after it. */
#include <math.h>

#include "array/handle.h"
#include "graph/rearrange.h"
#include "graph/scan.h"

static bool is_extreme(reducer kind) { return kind == REDUCER_LEAST || kind == REDUCER_GREATEST; }

/* Integers of either sign wrap alike, so they add and multiply as uint64. */
static tarry_dtype accumulated_dtype(reducer kind, tarry_dtype dtype) {
    if (dtype_is_inexact(dtype))
        return dtype_widened(dtype);
    return !is_extreme(kind) ? TARRY_UINT64 : dtype == TARRY_BOOL ? TARRY_UINT8 : dtype;
}

static tarry_dtype result_dtype(reducer kind, tarry_dtype dtype) {
    if (is_extreme(kind) || dtype_is_inexact(dtype))
        return dtype;
    return dtypes[dtype].kind == TARRY_KIND_UNSIGNED ? TARRY_UINT64 : TARRY_INT64;
}

/* The total of no elements goes before the scan, which then covers its kernel. Infinities saturate. */
static node *with_initial(reducer kind, node *x, int axis) {
    static const double identities[] = {
        [REDUCER_SUM] = 0, [REDUCER_PRODUCT] = 1, [REDUCER_LEAST] = INFINITY, [REDUCER_GREATEST] = -INFINITY};
    int64_t shape[TARRY_MAX_RANK];
    for (int i = 0; i < x->rank; i++)
        shape[i] = i == axis ? 1 : x->shape[i];
    node *initial =
        node_broadcast(node_scalar(x->device, x->dtype, TARRY_FLOAT64, &identities[kind]), x->rank, shape);
    return node_join(initial, x, axis);
}

static node *scan(reducer kind, const tarry_array *x, int axis, bool include_initial) {
    if (is_extreme(kind) && dtype_check_ordered(x->dtype))
        return NULL;
    if ((axis = shape_axis(axis, x->rank)) < 0)
        return NULL;
    node *value = node_cast(handle_operand(x), accumulated_dtype(kind, x->dtype));
    if (value && include_initial)
        value = with_initial(kind, value, axis);
    return node_cast(node_scan(kind, value, axis), result_dtype(kind, x->dtype));
}

tarry_array *tarry_cumulative_sum(const tarry_array *x, int axis, bool include_initial) {
    return CALL_BEGIN(x) ? call_result(scan(REDUCER_SUM, x, axis, include_initial)) : NULL;
}

tarry_array *tarry_cumulative_prod(const tarry_array *x, int axis, bool include_initial) {
    return CALL_BEGIN(x) ? call_result(scan(REDUCER_PRODUCT, x, axis, include_initial)) : NULL;
}

tarry_array *tarry_cumulative_min(const tarry_array *x, int axis, bool include_initial) {
    return CALL_BEGIN(x) ? call_result(scan(REDUCER_LEAST, x, axis, include_initial)) : NULL;
}

tarry_array *tarry_cumulative_max(const tarry_array *x, int axis, bool include_initial) {
    return CALL_BEGIN(x) ? call_result(scan(REDUCER_GREATEST, x, axis, include_initial)) : NULL;
}
