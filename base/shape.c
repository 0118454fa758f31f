/* Arithmetic on shapes, and the checks that keep it from overflowing. */
#include "base/shape.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/dtype.h"
#include "base/error.h"

tarry_status shape_check_list(const char *what, int count, const void *list, int most) {
    if (count < 0 || count > most)
        return fail_or_keep(count < 0, TARRY_ERROR_SHAPE, "%s has %d entries; it may have 0 to %d", what,
                            count, most);
    if (count && !list)
        return fail_or_keep(true, TARRY_ERROR_ARGUMENT, "%s is NULL", what);
    return TARRY_OK;
}

tarry_status shape_check(int rank, const int64_t *shape, tarry_dtype dtype) {
    if (dtype_check(dtype) || shape_check_list("the shape", rank, shape, TARRY_MAX_RANK))
        return error_status();
    /* An empty array's other extents still multiply into its strides, so they are counted too. */
    int64_t bytes = dtypes[dtype].size;
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0)
            return fail_or_keep(true, TARRY_ERROR_SHAPE, "shape %s has a negative extent",
                                shape_text(rank, shape).text);
        if (__builtin_mul_overflow(bytes, max64(shape[axis], 1), &bytes))
            return fail(TARRY_ERROR_SHAPE, "shape %s of %s is too large: its size in bytes overflows 63 bits",
                        shape_text(rank, shape).text, dtypes[dtype].name);
    }
    return TARRY_OK;
}

tarry_status shape_check_rank(int rank) {
    return rank > TARRY_MAX_RANK
               ? fail(TARRY_ERROR_SHAPE, "the result would have rank %d, and the most is %d", rank,
                      TARRY_MAX_RANK)
               : TARRY_OK;
}

int shape_axis(int64_t axis, int rank) {
    if (axis >= -rank && axis < rank)
        return (int)(axis < 0 ? axis + rank : axis);
    (void)fail_or_keep(axis < 0, TARRY_ERROR_INDEX, "axis %" PRId64 " is out of range for rank %d", axis,
                       rank);
    return -1;
}

tarry_status shape_axis_set(int count, const int64_t *axes, int rank, uint32_t *set) {
    if (shape_check_list("the list of axes", count, axes, TARRY_MAX_RANK))
        return error_status();
    *set = 0;
    for (int i = 0; i < count; i++) {
        int axis = shape_axis(axes[i], rank);
        if (axis < 0)
            return error_status();
        if (*set >> axis & 1)
            return fail(TARRY_ERROR_ARGUMENT, "axis %d is repeated in %s", axis,
                        shape_text(count, axes).text);
        *set |= 1U << axis;
    }
    return TARRY_OK;
}

tarry_status shape_broadcast(int *rank, int64_t *shape, int other_rank, const int64_t *other) {
    for (int back = 1; back <= *rank && back <= other_rank; back++) {
        int64_t mine = shape[*rank - back], theirs = other[other_rank - back];
        if (mine != theirs && mine != 1 && theirs != 1)
            return fail(TARRY_ERROR_SHAPE, "shapes %s and %s do not broadcast", shape_text(*rank, shape).text,
                        shape_text(other_rank, other).text);
    }
    int result_rank = *rank > other_rank ? *rank : other_rank;
    for (int back = 1; back <= result_rank; back++) {
        int64_t mine = back <= *rank ? shape[*rank - back] : 1;
        shape[result_rank - back] = mine == 1 && back <= other_rank ? other[other_rank - back] : mine;
    }
    *rank = result_rank;
    return TARRY_OK;
}

int64_t shape_size(int rank, const int64_t *shape) {
    int64_t size = 1;
    for (int axis = 0; axis < rank; axis++)
        size *= shape[axis];
    return size;
}

bool shape_equal(int rank, const int64_t *shape, int other_rank, const int64_t *other) {
    if (rank != other_rank)
        return false;
    for (int axis = 0; axis < rank; axis++)
        if (shape[axis] != other[axis])
            return false;
    return true;
}

void shape_dense_strides(int rank, const int64_t *shape, int64_t *strides) {
    int64_t stride = 1;
    for (int axis = rank - 1; axis >= 0; axis--) {
        strides[axis] = stride;
        stride *= max64(shape[axis], 1);
    }
}

bool shape_is_dense(int rank, const int64_t *shape, const int64_t *strides) {
    int64_t stride = 1;
    bool dense = true;
    for (int axis = rank - 1; axis >= 0; axis--) {
        dense &= shape[axis] == 1 || strides[axis] == stride;
        stride *= shape[axis];
    }
    return dense || stride == 0;
}

bool shape_may_overlap(int rank, const int64_t *shape, const int64_t *strides) {
    if (shape_size(rank, shape) == 0)
        return false;
    /* Each axis must step over all that the axes with no larger steps reach. */
    for (int axis = 0; axis < rank; axis++) {
        int64_t reach = 0;
        for (int other = 0; other < rank; other++)
            if (other != axis && abs64(strides[other]) <= abs64(strides[axis]))
                reach += abs64(strides[other]) * (shape[other] - 1);
        if (shape[axis] > 1 && abs64(strides[axis]) <= reach)
            return true;
    }
    return false;
}

span shape_span(int rank, const int64_t *shape, const int64_t *strides) {
    span reach = {0, 0};
    for (int axis = 0; axis < rank; axis++)
        *(strides[axis] < 0 ? &reach.low : &reach.high) += strides[axis] * (shape[axis] - 1);
    return reach;
}

shape_string shape_text(int rank, const int64_t *shape) {
    shape_string string = {"("};
    size_t used = 1;
    for (int axis = 0; axis < rank; axis++)
        used += (size_t)snprintf(string.text + used, sizeof string.text - used, "%s%" PRId64,
                                 axis ? ", " : "", shape[axis]);
    snprintf(string.text + used, sizeof string.text - used, rank == 1 ? ",)" : ")");
    return string;
}
