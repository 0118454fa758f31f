/* Recording the views of one array that only rearrange its indices. */
#include <inttypes.h>

#include "array/handle.h"
#include "array/view_rules.h"
#include "graph/rearrange.h"

node *handle_view(node *x, const view *v) {
    if (!x || v->rank || x->kind != NODE_STORED || !node_is_readable(x))
        return node_view(x, v);
    int64_t offset = 0;
    view_strides(v, x->rank, x->strides, &offset, NULL);
    node *element =
        node_scalar(x->device, x->dtype, x->dtype, node_address(x) + offset * dtypes[x->dtype].size);
    node_drop(x);
    return element;
}

/* Ends a call with a view of x, unless working it out has failed. */
static tarry_array *finish_view(const tarry_array *x, const view *v, tarry_status status) {
    return call_result(status ? NULL : handle_view(handle_operand(x), v));
}

static tarry_array *record_view(const char *function, const tarry_array *x, view_rule *rule, int count,
                                const int64_t *numbers) {
    view v;
    return call_begin(function, 1, &x) ? finish_view(x, &v, rule(&v, x->rank, x->shape, count, numbers))
                                       : NULL;
}

tarry_array *tarry_slice(const tarry_array *x, int count, const int64_t *ranges) {
    return record_view(__func__, x, view_slice, count, ranges);
}

tarry_array *tarry_index(const tarry_array *x, const char *notation) {
    view v;
    return CALL_BEGIN(x) ? finish_view(x, &v, view_notation(&v, x->rank, x->shape, notation)) : NULL;
}

tarry_array *tarry_slice_axis(const tarry_array *x, int axis, int64_t start, int64_t stop, int64_t step) {
    if (!CALL_BEGIN(x))
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    axis = shape_axis(axis, x->rank);
    return finish_view(x, &v, axis < 0 ? TARRY_ERROR_INDEX : view_slice_axis(&v, axis, start, stop, step));
}

tarry_array *tarry_permute_dims(const tarry_array *x, int rank, const int64_t *axes) {
    return record_view(__func__, x, view_permute, rank, axes);
}

tarry_array *tarry_flip(const tarry_array *x, int count, const int64_t *axes) {
    return record_view(__func__, x, view_flip, count, axes);
}

tarry_array *tarry_squeeze(const tarry_array *x, int count, const int64_t *axes) {
    return record_view(__func__, x, view_squeeze, count, axes);
}

tarry_array *tarry_windows(const tarry_array *x, int count, const int64_t *windows) {
    view v;
    return CALL_BEGIN(x) ? finish_view(x, &v, view_windows(&v, x->dtype, x->rank, x->shape, count, windows))
                         : NULL;
}

tarry_array *tarry_expand_dims(const tarry_array *x, int axis) {
    return CALL_BEGIN(x) ? call_result(node_expand(handle_operand(x), axis)) : NULL;
}

tarry_array *tarry_reshape(const tarry_array *x, int rank, const int64_t *shape) {
    if (!CALL_BEGIN(x))
        return NULL;
    int64_t full[TARRY_MAX_RANK];
    return call_result(view_infer_shape(full, x->dtype, x->rank, x->shape, rank, shape)
                           ? NULL
                           : node_reshape(handle_operand(x), rank, full));
}

tarry_array *tarry_broadcast_to(const tarry_array *x, int rank, const int64_t *shape) {
    if (!CALL_BEGIN(x))
        return NULL;
    return call_result(shape_check(rank, shape, x->dtype) ? NULL
                                                          : node_broadcast(handle_operand(x), rank, shape));
}

/* Each axis is split into its repetitions, which are a broadcast, and itself. Leaving out extents of 1 keeps
 * that within the largest rank for any array that memory could hold. */
static node *tile(const tarry_array *x, int count, const int64_t *repetitions) {
    if (shape_check_list("the list of repetitions", count, repetitions, TARRY_MAX_RANK))
        return NULL;
    int rank = (int)max64(count, x->rank), parts = 0;
    int64_t shape[TARRY_MAX_RANK], own[2 * TARRY_MAX_RANK], repeated[2 * TARRY_MAX_RANK];
    for (int axis = 0; axis < rank; axis++) {
        int64_t extent = axis < rank - x->rank ? 1 : x->shape[axis - (rank - x->rank)];
        int64_t times = axis < rank - count ? 1 : repetitions[axis - (rank - count)];
        if (times < 0 || __builtin_mul_overflow(extent, times, &shape[axis])) {
            (void)fail_or_keep(times < 0, TARRY_ERROR_SHAPE,
                               "cannot repeat an extent of %" PRId64 " %" PRId64 " times", extent, times);
            return NULL;
        }
        own[parts] = 1;
        repeated[parts] = times;
        parts += times != 1;
        own[parts] = repeated[parts] = extent;
        parts += extent != 1;
    }
    if (shape_check(rank, shape, x->dtype))
        return NULL;
    if (shape_size(rank, shape) == 0)
        return node_empty_like(handle_operand(x), x->dtype, rank, shape);
    if (parts > TARRY_MAX_RANK)
        return fail_null(TARRY_ERROR_SHAPE, "the axes and their repetitions number more than %d",
                         TARRY_MAX_RANK);
    return node_reshape(node_broadcast(node_reshape(handle_operand(x), parts, own), parts, repeated), rank,
                        shape);
}

tarry_array *tarry_tile(const tarry_array *x, int count, const int64_t *repetitions) {
    return CALL_BEGIN(x) ? call_result(tile(x, count, repetitions)) : NULL;
}
