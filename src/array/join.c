/* Recording the views that are put together from pieces: concat, stack, roll and pad. */
#include <limits.h>
#include <stdlib.h>

#include "array/handle.h"
#include "array/pad.h"
#include "graph/rearrange.h"

/* All extents must agree, but for that of `free_axis`. */
static tarry_status check_shapes(int count, const tarry_array *const *arrays, int free_axis) {
    const tarry_array *first = arrays[0];
    for (int i = 1; i < count; i++) {
        bool agrees = arrays[i]->rank == first->rank;
        for (int axis = 0; agrees && axis < first->rank; axis++)
            agrees = axis == free_axis || arrays[i]->shape[axis] == first->shape[axis];
        if (!agrees)
            return fail(TARRY_ERROR_SHAPE, "array 0 has shape %s and array %d has shape %s",
                        shape_text(first->rank, first->shape).text, i,
                        shape_text(arrays[i]->rank, arrays[i]->shape).text);
    }
    return TARRY_OK;
}

static node *join(int count, const tarry_array *const *arrays, int axis, bool new_axis) {
    int rank = arrays[0]->rank + new_axis;
    if ((axis = shape_axis(axis, rank)) < 0 || check_shapes(count, arrays, new_axis ? -1 : axis))
        return NULL;
    tarry_dtype dtype = handle_promote(count, arrays);
    node **pieces = dtype == DTYPE_NONE ? NULL : error_malloc(count * sizeof(node *)), *joined = NULL;
    if (!pieces)
        return NULL;
    tarry_device *device = handle_first_device(count, arrays);
    int made = 0;
    for (; made < count; made++) {
        node *piece = handle_operand_as(arrays[made], dtype, device);
        if (!(pieces[made] = new_axis ? node_expand(piece, axis) : piece))
            break;
    }
    if (made == count)
        joined = node_concat(count, pieces, axis);
    else
        node_finish(NULL, made, pieces);
    free(pieces);
    return joined;
}

static tarry_array *record_join(const char *function, int count, const tarry_array *const *arrays, int axis,
                                bool new_axis) {
    error_enter(function);
    if (count < 1)
        return fail_null(TARRY_ERROR_ARGUMENT, "needs at least one array, but was given %d", count);
    if (shape_check_list("the list of arrays", count, arrays, INT_MAX) ||
        !call_begin(function, count, arrays))
        return NULL;
    return call_result(join(count, arrays, axis, new_axis));
}

tarry_array *tarry_concat(int count, const tarry_array *const *arrays, int axis) {
    return record_join(__func__, count, arrays, axis, false);
}

tarry_array *tarry_stack(int count, const tarry_array *const *arrays, int axis) {
    return record_join(__func__, count, arrays, axis, true);
}

tarry_array *tarry_roll(const tarry_array *x, int64_t shift, int axis) {
    if (!CALL_BEGIN(x))
        return NULL;
    axis = shape_axis(axis, x->rank);
    return call_result(axis < 0 ? NULL : node_roll(handle_operand(x), shift, axis));
}

/* Lays x over the fill, at the second of `origins`. */
static node *surround(node *x, const int64_t *origins, const int64_t *shape, const tarry_array *fill) {
    if (!x)
        return NULL;
    node *ground = node_broadcast(handle_scalar_as(fill, "the fill", x->dtype, x->device), x->rank, shape);
    return node_piecewise(2, (node *[]){ground, x}, origins, x->rank, shape);
}

tarry_status pad_shape(const tarry_array *x, int count, const int64_t *widths, int64_t *shape) {
    if (count >= 0 && count != 2 * x->rank)
        return fail(TARRY_ERROR_SHAPE, "shape %s needs %d widths, not %d", shape_text(x->rank, x->shape).text,
                    2 * x->rank, count);
    if (shape_check_list("the list of widths", count, widths, 2 * x->rank))
        return error_status();
    for (int axis = 0; axis < x->rank; axis++, widths += 2)
        if (widths[0] < 0 || widths[1] < 0 ||
            __builtin_add_overflow(x->shape[axis], widths[0], &shape[axis]) ||
            __builtin_add_overflow(shape[axis], widths[1], &shape[axis]))
            return fail(TARRY_ERROR_SHAPE, "cannot pad axis %d by widths %s: %s", axis,
                        shape_text(2, widths).text,
                        widths[0] < 0 || widths[1] < 0 ? "one is negative" : "its extent would overflow");
    return shape_check(x->rank, shape, x->dtype);
}

static node *pad(const tarry_array *x, int count, const int64_t *widths, const tarry_array *fill) {
    int64_t shape[TARRY_MAX_RANK], origins[2 * TARRY_MAX_RANK] = {0};
    if (pad_shape(x, count, widths, shape))
        return NULL;
    for (int axis = 0; axis < x->rank; axis++, widths += 2)
        origins[x->rank + axis] = widths[0];
    return surround(handle_operand(x), origins, shape, fill);
}

tarry_array *tarry_pad(const tarry_array *x, int count, const int64_t *widths, const tarry_array *fill) {
    return CALL_BEGIN(x, fill) ? call_result(pad(x, count, widths, fill)) : NULL;
}

static node *fit(const tarry_array *x, int rank, const int64_t *shape, const tarry_array *fill) {
    if (shape_check(rank, shape, x->dtype))
        return NULL;
    if (rank != x->rank)
        return fail_null(TARRY_ERROR_SHAPE, "shapes %s and %s differ in rank",
                         shape_text(x->rank, x->shape).text, shape_text(rank, shape).text);
    return surround(node_crop(handle_operand(x), shape), (const int64_t[2 * TARRY_MAX_RANK]){0}, shape, fill);
}

tarry_array *tarry_fit(const tarry_array *x, int rank, const int64_t *shape, const tarry_array *fill) {
    return CALL_BEGIN(x, fill) ? call_result(fit(x, rank, shape, fill)) : NULL;
}
