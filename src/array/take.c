/* Recording gathers. */
#include "array/indices.h"
#include "graph/gather.h"

/* The indices for a result of this shape. */
static node *indices_for(const tarry_array *x, const tarry_array *indices, int axis, tarry_index_mode mode,
                         int rank, const int64_t *shape) {
    if (!x->shape[axis] && shape_size(rank, shape))
        return fail_null(TARRY_ERROR_INDEX, "axis %d of shape %s has no element to take", axis,
                         shape_text(x->rank, x->shape).text);
    return indices_inside(indices, x, axis, mode);
}

static node *take_slices(const tarry_array *x, const tarry_array *indices, int axis, tarry_index_mode mode) {
    if (indices_check(indices, mode) || (axis = shape_axis(axis, x->rank)) < 0)
        return NULL;
    int64_t shape[TARRY_MAX_RANK];
    int rank = indices_result_shape(x, axis, 1, indices->rank, indices->shape, shape);
    node *inside = rank < 0 ? NULL : indices_for(x, indices, axis, mode, rank, shape);
    return inside ? node_take(handle_operand(x), inside, axis) : NULL;
}

static node *take_elements(const tarry_array *x, const tarry_array *indices, int axis,
                           tarry_index_mode mode) {
    int64_t shape[TARRY_MAX_RANK], sources[TARRY_MAX_RANK];
    if (indices_check(indices, mode) || (axis = shape_axis(axis, x->rank)) < 0 ||
        indices_along_axis(indices, x, axis, shape, sources))
        return NULL;
    node *inside = indices_for(x, indices, axis, mode, x->rank, shape);
    return inside ? node_gather(handle_operand(x), inside, axis, x->rank, shape, sources) : NULL;
}

tarry_array *tarry_take(const tarry_array *x, const tarry_array *indices, int axis, tarry_index_mode mode) {
    return CALL_BEGIN(x, indices) ? call_result(take_slices(x, indices, axis, mode)) : NULL;
}

tarry_array *tarry_take_along_axis(const tarry_array *x, const tarry_array *indices, int axis,
                                   tarry_index_mode mode) {
    return CALL_BEGIN(x, indices) ? call_result(take_elements(x, indices, axis, mode)) : NULL;
}
