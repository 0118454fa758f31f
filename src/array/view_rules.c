/* The views that lists of axes ask for, and the shape of a reshape. slice.c and notation.c read subscripts.
 */
#include "array/view_rules.h"

#include <inttypes.h>
#include <tarry/view.h>

#include "base/error.h"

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
