/* Recording quantiles, as one or two elements of each sorted row. */
#include <math.h>

#include "array/sort.h"
#include "graph/rearrange.h"
#include "graph/reduce.h"
#include "graph/scale.h"

/* x with the axes to reduce made into one, its last. */
static node *as_rows(const tarry_array *x, uint32_t axes, int64_t length) {
    int64_t order[TARRY_MAX_RANK], shape[TARRY_MAX_RANK + 1];
    int kept = 0;
    for (int axis = 0; axis < x->rank; axis++)
        if (!(axes >> axis & 1))
            shape[kept] = x->shape[axis], order[kept++] = axis;
    for (int axis = 0, next = kept; axis < x->rank; axis++)
        if (axes >> axis & 1)
            order[next++] = axis;
    shape[kept] = length;
    return node_reshape(node_permute_axes(handle_operand(x), order), kept + 1, shape);
}

static node *element(node *sorted, double place, tarry_dtype dtype) {
    return node_cast(node_slice(node_hold(sorted), sorted->rank - 1, (int64_t)place, 1), dtype);
}

/* As in NumPy, it starts from the nearer element. Where that overflows or meets an infinity, each element is
 * weighted apart. The result is a float of at least 32 bits. */
static node *between(node *sorted, double place, tarry_quantile_method method, tarry_dtype dtype) {
    double part = method == TARRY_QUANTILE_MIDPOINT ? 0.5 : place - floor(place);
    node *low = element(sorted, floor(place), dtype), *high = element(sorted, ceil(place), dtype);
    node *weighted = APPLY(ADD, node_scale(node_hold(low), 1 - part), node_scale(node_hold(high), part));
    node *value;
    if (method == TARRY_QUANTILE_MIDPOINT) {
        value = node_scale(APPLY(ADD, low, high), 0.5);
    } else {
        node *nearer = node_hold(part < 0.5 ? low : high);
        value = APPLY(ADD, nearer, node_scale(APPLY(SUBTRACT, high, low), part < 0.5 ? part : part - 1));
    }
    return APPLY(WHERE, APPLY(ISFINITE, node_hold(value)), value, weighted);
}

static node *pick(node *sorted, double q, tarry_quantile_method method, tarry_dtype dtype) {
    if (!sorted)
        return NULL;
    double end = (double)(sorted->shape[sorted->rank - 1] - 1), place = q * end;
    place = method == TARRY_QUANTILE_LOWER     ? floor(place)
            : method == TARRY_QUANTILE_HIGHER  ? ceil(place)
            : method == TARRY_QUANTILE_NEAREST ? nearbyint(place)
                                               : place;
    node *value = place == floor(place)
                      ? element(sorted, place, dtype)
                      : node_cast(between(sorted, place, method, dtype_widened(dtype)), dtype);
    if (dtype_is_inexact(sorted->dtype)) {
        node *last = element(sorted, end, dtype);
        value = APPLY(WHERE, APPLY(ISNAN, node_hold(last)), last, value);
    }
    node_drop(sorted);
    return value;
}

static node *quantile(const tarry_array *x, double q, tarry_quantile_method method, int count,
                      const int64_t *axes, bool keepdims) {
    reduction along = {UINT32_MAX, keepdims};
    if (!(q >= 0 && q <= 1))
        return fail_null(TARRY_ERROR_ARGUMENT, "q is %g, and must be from 0 to 1", q);
    if (method < TARRY_QUANTILE_LINEAR || method > TARRY_QUANTILE_NEAREST)
        return fail_null(TARRY_ERROR_ARGUMENT, "%d is not a quantile method", method);
    if (count != -1 && shape_axis_set(count, axes, x->rank, &along.axes))
        return NULL;
    bool interpolates = method <= TARRY_QUANTILE_MIDPOINT;
    tarry_dtype dtype = interpolates && !dtype_is_inexact(x->dtype) ? TARRY_FLOAT64 : x->dtype;
    int64_t shape[TARRY_MAX_RANK], length = 1;
    int rank = reduction_shape(along, x->rank, x->shape, shape);
    for (int axis = 0; axis < x->rank; axis++)
        length *= along.axes >> axis & 1 ? x->shape[axis] : 1;
    if (length == 1)
        return node_reshape(node_cast(handle_operand(x), dtype), rank, shape);
    if (length)
        return node_reshape(pick(sort_values(as_rows(x, along.axes, length), false), q, method, dtype), rank,
                            shape);
    if (!interpolates)
        return fail_null(TARRY_ERROR_SHAPE,
                         "shape %s is empty along the reduced axes, which leaves no result",
                         shape_text(x->rank, x->shape).text);
    return node_broadcast(node_scalar(x->device, dtype, TARRY_FLOAT64, &(double){NAN}), rank, shape);
}

tarry_array *tarry_quantile(const tarry_array *x, double q, tarry_quantile_method method, int count,
                            const int64_t *axes, bool keepdims) {
    return CALL_BEGIN(x) ? call_result(quantile(x, q, method, count, axes, keepdims)) : NULL;
}

tarry_array *tarry_median(const tarry_array *x, int count, const int64_t *axes, bool keepdims) {
    return CALL_BEGIN(x) ? call_result(quantile(x, 0.5, TARRY_QUANTILE_MIDPOINT, count, axes, keepdims))
                         : NULL;
}
