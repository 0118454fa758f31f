/* Recording the views of one array that only rearrange its indices. */
#include <inttypes.h>

#include "array/handle.h"
#include "execute/eager.h"

tarry_status view_permute(view *v, int rank, const int64_t *shape, int count, const int64_t *numbers) {
    if (count != rank)
        return fail_or_keep(count < 0, TARRY_ERROR_SHAPE, "%d axes cannot order shape %s", count,
                            shape_text(rank, shape).text);
    uint32_t set;
    tarry_status status = shape_axis_set(count, numbers, rank, &set);
    view_whole(v, rank, shape);
    for (int axis = 0; !status && axis < rank; axis++) {
        v->sources[axis] = shape_axis(numbers[axis], rank);
        v->shape[axis] = shape[v->sources[axis]];
    }
    return status;
}

tarry_status view_flip(view *v, int rank, const int64_t *shape, int count, const int64_t *numbers) {
    uint32_t set;
    tarry_status status = shape_axis_set(count, numbers, rank, &set);
    view_whole(v, rank, shape);
    for (int axis = 0; !status && axis < rank; axis++)
        if (set >> axis & 1)
            view_slice_axis(v, axis, TARRY_END, TARRY_BEGIN, -1);
    return status;
}

tarry_status view_squeeze(view *v, int rank, const int64_t *shape, int count, const int64_t *numbers) {
    uint32_t set;
    tarry_status status = shape_axis_set(count, numbers, rank, &set);
    view_whole(v, rank, shape);
    v->rank = 0;
    for (int axis = 0; !status && axis < rank; axis++) {
        if (!(set >> axis & 1)) {
            v->sources[v->rank] = axis;
            v->shape[v->rank++] = shape[axis];
        } else if (shape[axis] != 1) {
            status = fail(TARRY_ERROR_SHAPE, "axis %d of shape %s does not have extent 1", axis,
                          shape_text(rank, shape).text);
        }
    }
    return status;
}

tarry_status view_windows(view *v, tarry_dtype dtype, int rank, const int64_t *shape, int count,
                          const int64_t *numbers) {
    if (count < 0 || count % 2)
        return fail_or_keep(count < 0, TARRY_ERROR_ARGUMENT,
                            "windows need an axis and a size each, but there are %d numbers", count);
    if (rank + count / 2 > TARRY_MAX_RANK)
        return fail(TARRY_ERROR_SHAPE, "the windows would have rank %d, and the most is %d", rank + count / 2,
                    TARRY_MAX_RANK);
    if (shape_check_list("the list of windows", count, numbers, count))
        return error_status();
    view_whole(v, rank, shape);
    for (; count; count -= 2, numbers += 2) {
        int axis = shape_axis(numbers[0], rank);
        if (axis < 0)
            return error_status();
        if (numbers[1] < 0 || numbers[1] > v->shape[axis] ||
            __builtin_sub_overflow(v->shape[axis], numbers[1] - 1, &v->shape[axis]))
            return fail(TARRY_ERROR_SHAPE, "a window of size %" PRId64 " does not fit axis %d of shape %s",
                        numbers[1], axis, shape_text(rank, shape).text);
        v->shape[v->rank] = numbers[1];
        v->sources[v->rank] = axis;
        v->steps[v->rank++] = 1;
    }
    return shape_check(v->rank, v->shape, dtype);
}

node *slice_run(node *x, int axis, int64_t start, int64_t extent) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    v.origins[axis] = start;
    v.shape[axis] = extent;
    return node_view(x, &v);
}

node *handle_view(node *x, const view *v) {
    if (!x || v->rank || x->kind != NODE_STORED || !eager_can_read(x))
        return node_view(x, v);
    int64_t offset = 0;
    view_strides(v, x->rank, x->strides, &offset, NULL);
    node *element =
        node_scalar(x->device, x->dtype, x->dtype, node_address(x) + offset * dtypes[x->dtype].size);
    node_drop(x);
    return element;
}

node *flip_node(node *x, uint32_t axes) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    for (int axis = 0; axis < x->rank; axis++) {
        v.origins[axis] = axes >> axis & 1 ? x->shape[axis] - 1 : 0;
        v.steps[axis] = axes >> axis & 1 ? -1 : 1;
    }
    return node_view(x, &v);
}

node *crop_node(node *x, const int64_t *shape) {
    if (!x)
        return NULL;
    view v;
    view_whole(&v, x->rank, x->shape);
    for (int axis = 0; axis < x->rank; axis++)
        v.shape[axis] = min64(shape[axis], x->shape[axis]);
    return node_view(x, &v);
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

node *expand_node(node *x, int axis) {
    if (!x)
        return NULL;
    if (x->rank == TARRY_MAX_RANK)
        error_record(TARRY_ERROR_SHAPE, "an array has at most %d axes", TARRY_MAX_RANK);
    if (x->rank == TARRY_MAX_RANK || (axis = shape_axis(axis, x->rank + 1)) < 0) {
        node_drop(x);
        return NULL;
    }
    int64_t shape[TARRY_MAX_RANK];
    for (int own = 0; own <= x->rank; own++)
        shape[own] = own == axis ? 1 : x->shape[own - (own > axis)];
    return node_reshape(x, x->rank + 1, shape);
}

tarry_array *tarry_expand_dims(const tarry_array *x, int axis) {
    return CALL_BEGIN(x) ? call_result(expand_node(handle_operand(x), axis)) : NULL;
}

tarry_status view_infer_shape(int64_t *full, tarry_dtype dtype, int own_rank, const int64_t *own_shape,
                              int rank, const int64_t *asked) {
    if (shape_check_list("the shape", rank, asked, TARRY_MAX_RANK))
        return error_status();
    int inferred = -1;
    for (int axis = 0; axis < rank; axis++) {
        if (asked[axis] == -1 && inferred >= 0)
            return fail(TARRY_ERROR_SHAPE, "only one extent of %s may be -1", shape_text(rank, asked).text);
        inferred = asked[axis] == -1 ? axis : inferred;
        full[axis] = asked[axis] == -1 ? 1 : asked[axis];
    }
    if (shape_check(rank, full, dtype))
        return error_status();
    int64_t size = shape_size(own_rank, own_shape), known = shape_size(rank, full);
    if (inferred >= 0 ? known == 0 || size % known : known != size)
        return fail(TARRY_ERROR_SHAPE, "cannot reshape %s into %s", shape_text(own_rank, own_shape).text,
                    shape_text(rank, asked).text);
    if (inferred >= 0)
        full[inferred] = size / known;
    return TARRY_OK;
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
