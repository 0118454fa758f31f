/* Checking indices, and fitting them to the array that they index. */
#include "array/indices.h"

#include <inttypes.h>
#include <string.h>

#include "array/tally.h"

tarry_status indices_check(const tarry_array *indices, tarry_index_mode mode) {
    if (mode < TARRY_INDEX_CHECKED || mode > TARRY_INDEX_WRAP)
        return fail(TARRY_ERROR_ARGUMENT, "%d is not an index mode", mode);
    if (!dtype_is_integer(indices->dtype))
        return fail(TARRY_ERROR_DTYPE, "indices must be integers, not %s", dtypes[indices->dtype].name);
    return TARRY_OK;
}

typedef struct indexed_axis {
    int axis, rank;
    int64_t shape[TARRY_MAX_RANK];
} indexed_axis;

/* Shifted so that the least valid index is 0, those below it wrap to the top, and one reduction finds any. */
static tarry_status check_within(node *indices, const void *context) {
    const indexed_axis *x = context;
    int64_t extent = x->shape[x->axis], shift = indices->dtype == TARRY_INT64 ? extent : 0;
    uint64_t farthest = 0;
    if (tally_farthest(indices, shift, &farthest))
        return error_status();
    if (farthest < (uint64_t)extent + (uint64_t)shift)
        return TARRY_OK;
    uint64_t index = farthest - (uint64_t)shift;
    bool negative = indices->dtype == TARRY_INT64 && index > INT64_MAX;
    return fail(TARRY_ERROR_INDEX, "index %s%" PRIu64 " is out of range for axis %d of shape %s",
                negative ? "-" : "", negative ? -index : index, x->axis, shape_text(x->rank, x->shape).text);
}

static tarry_status check_range(node *indices, tarry_dtype given, const tarry_array *x, int axis) {
    if (!indices->size || dtypes[given].largest < (double)x->shape[axis])
        return TARRY_OK;
    indexed_axis indexed = {.axis = axis, .rank = x->rank};
    memcpy(indexed.shape, x->shape, x->rank * sizeof(int64_t));
    return recording_check(indices, check_within, &indexed, sizeof indexed);
}

node *indices_inside(const tarry_array *indices, const tarry_array *x, int axis, tarry_index_mode mode) {
    bool has_sign = dtypes[indices->dtype].kind == TARRY_KIND_SIGNED;
    int64_t extent = x->shape[axis];
    node *i = handle_operand_as(indices, has_sign ? TARRY_INT64 : TARRY_UINT64,
                                handle_first_device(2, (const tarry_array *[]){x, indices}));
    if (mode == TARRY_INDEX_WRAP)
        return APPLY(REMAINDER, i, node_integer_like(i, extent));
    if (i && mode == TARRY_INDEX_CHECKED && check_range(i, indices->dtype, x, axis)) {
        node_drop(i);
        return NULL;
    }
    if (mode == TARRY_INDEX_CLIP)
        return APPLY(CLIP, i, node_integer_like(i, 0), node_integer_like(i, extent - 1));
    /* Without its sign, a negative index is greater than the place that it stands for. */
    i = node_cast(i, TARRY_UINT64);
    if (has_sign)
        i = APPLY(MINIMUM, node_hold(i), APPLY(ADD, i, node_integer_like(i, extent)));
    return APPLY(MINIMUM, i, node_integer_like(i, extent - 1));
}

tarry_status indices_along_axis(const tarry_array *indices, const tarry_array *x, int axis, int64_t *shape,
                                int64_t *sources) {
    bool fits = indices->rank == x->rank;
    for (int i = 0; fits && i < x->rank; i++) {
        bool walks = i != axis && x->shape[i] != 1;
        fits = !walks || indices->shape[i] == 1 || indices->shape[i] == x->shape[i];
        shape[i] = (walks ? x : indices)->shape[i];
        sources[i] = walks ? i : VIEW_NO_SOURCE;
    }
    return fits ? shape_check(x->rank, shape, x->dtype)
                : fail(TARRY_ERROR_SHAPE, "indices of shape %s do not match shape %s apart from axis %d",
                       shape_text(indices->rank, indices->shape).text, shape_text(x->rank, x->shape).text,
                       axis);
}

int indices_result_shape(const tarry_array *x, int axis, int count, int inner_rank, const int64_t *inner,
                         int64_t *shape) {
    int rank = x->rank - count + inner_rank;
    if (shape_check_rank(rank))
        return -1;
    for (int i = 0; i < rank; i++)
        shape[i] = i < axis                ? x->shape[i]
                   : i < axis + inner_rank ? inner[i - axis]
                                           : x->shape[i - inner_rank + count];
    return shape_check(rank, shape, x->dtype) ? -1 : rank;
}
