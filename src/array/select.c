/* Recording selections, and their inverses, which are scans with a gather after them. */
#include <inttypes.h>

#include "array/indices.h"
#include "array/masked.h"
#include "array/tally.h"
#include "array/write.h"
#include "execute/execute.h"
#include "graph/gather.h"
#include "graph/rearrange.h"
#include "graph/scan.h"
#include "graph/scatter.h"

/* The sum of a mask, or of counts. The kernel that selects must find as many. */
static tarry_status count_selected(node *counts, int64_t *sum) {
    return counts && execute_settle(counts) ? error_status() : tally_sum(counts, sum);
}

/* The row-major positions at which a mask is true. */
static node *true_positions(node *mask, int64_t count) {
    node *positions = node_index(mask->device, 1, &(int64_t){mask->size}, 0, NULL);
    return node_compact(positions, node_flatten(mask), count);
}

static node *flatnonzero(const tarry_array *x) {
    node *mask = node_cast(handle_operand(x), TARRY_BOOL);
    int64_t count;
    if (!count_selected(mask, &count))
        return true_positions(mask, count);
    node_drop(mask);
    return NULL;
}

tarry_array *tarry_flatnonzero(const tarry_array *x) {
    return CALL_BEGIN(x) ? call_result(flatnonzero(x)) : NULL;
}

static node *mask_for(const tarry_array *x, const tarry_array *mask, int axis) {
    if (mask->dtype != TARRY_BOOL)
        return fail_null(TARRY_ERROR_DTYPE, "a mask must be bool, not %s", dtypes[mask->dtype].name);
    if (axis < 0 || axis > x->rank - mask->rank ||
        !shape_equal(mask->rank, mask->shape, mask->rank, x->shape + axis))
        return fail_null(TARRY_ERROR_INDEX, "a mask of shape %s does not fit shape %s from axis %d",
                         shape_text(mask->rank, mask->shape).text, shape_text(x->rank, x->shape).text, axis);
    return handle_operand_as(mask, TARRY_BOOL, handle_first_device(2, (const tarry_array *[]){x, mask}));
}

/* This and the other functions of a mask leave the hold on the mask to their caller. */
static node *compress(const tarry_array *x, node *mask, int axis) {
    int64_t count, merged[TARRY_MAX_RANK];
    int rank = indices_result_shape(x, axis, mask->rank, 1, &mask->size, merged);
    if (rank < 0 || count_selected(mask, &count))
        return NULL;
    node *slices = node_reshape(handle_operand(x), rank, merged);
    if (rank == 1)
        return node_compact(slices, node_flatten(node_hold(mask)), count);
    /* Outside code may change the mask once it has been counted, and so leave some positions unwritten. */
    node *positions = true_positions(node_hold(mask), count);
    positions =
        APPLY(CLIP, positions, node_integer_like(positions, 0), node_integer_like(positions, mask->size - 1));
    return node_take(slices, positions, axis);
}

tarry_array *tarry_compress(const tarry_array *x, const tarry_array *mask, int axis) {
    if (!CALL_BEGIN(x, mask))
        return NULL;
    node *selects = mask_for(x, mask, axis), *result = selects ? compress(x, selects, axis) : NULL;
    node_drop(selects);
    return call_result(result);
}

/* `values` has the shape of x's selected slices. Each goes to its place in x's shape. */
static node *expand(node *values, const tarry_array *x, node *mask, int axis) {
    if (!values)
        return NULL;
    int64_t sources[TARRY_MAX_RANK], count = values->shape[axis];
    for (int i = 0; i < x->rank; i++)
        sources[i] = i < axis ? i : i < axis + mask->rank ? VIEW_NO_SOURCE : i - mask->rank + 1;
    node *ordinals = node_reshape(node_running_count(node_flatten(node_hold(mask))), mask->rank, mask->shape);
    node *i = APPLY(SUBTRACT, ordinals, node_integer_like(ordinals, 1));
    i = APPLY(CLIP, i, node_integer_like(i, 0), node_integer_like(i, count - 1));
    return node_gather(values, node_extend(i, x->rank - axis - mask->rank), axis, x->rank, x->shape, sources);
}

/* `values` has an element for each that the mask selects. Takes over the hold on them. */
static node *replace_elements(const tarry_array *x, node *mask, node *values) {
    node *old = handle_operand(x), *flat = node_flatten(node_hold(mask)), *spread;
    bool unselects = flat && masked_suits(values, flat);
    node_drop(flat);
    if (unselects) {
        spread = masked_unselect(values, mask);
        node_drop(values);
    } else if (x->device->gpu) {
        spread = expand(values, x, mask, 0);
    } else {
        /* The CPU lists the positions faster than it numbers every element, and then touches only those. */
        return node_scatter(old, true_positions(node_hold(mask), values->size), values, TARRY_COMBINE_REPLACE,
                            SCATTER_REPEATS);
    }
    return APPLY(WHERE, node_hold(mask), spread, old);
}

static node *replace_slices(const tarry_array *x, node *mask, int axis, const tarry_array *values) {
    int after = x->rank - axis - mask->rank, own_axis = values->rank - after - 1;
    bool varies = own_axis >= 0 && values->shape[own_axis] != 1;
    int64_t count = 1, shape[TARRY_MAX_RANK];
    if (varies && count_selected(mask, &count))
        return NULL;
    int rank = indices_result_shape(x, axis, mask->rank, 1, &count, shape);
    node *source = rank < 0 ? NULL : write_operand(x, rank, shape, values);
    if (source && !source->size) {
        node_drop(source);
        return node_copy(handle_operand(x));
    }
    if (source && varies && rank == 1)
        return replace_elements(x, mask, source);
    for (int i = 0; !varies && i < x->rank; i++)
        shape[i] = i < axis || i >= axis + mask->rank ? x->shape[i] : 1;
    source = varies ? expand(source, x, mask, axis) : node_reshape(source, x->rank, shape);
    return source ? APPLY(WHERE, node_extend(node_hold(mask), after), source, handle_operand(x)) : NULL;
}

tarry_array *tarry_place(const tarry_array *x, const tarry_array *mask, int axis, const tarry_array *values) {
    if (!CALL_BEGIN(x, mask, values))
        return NULL;
    node *selects = mask_for(x, mask, axis),
         *result = selects ? replace_slices(x, selects, axis, values) : NULL;
    node_drop(selects);
    return call_result(result);
}

/* Waits for the sum of int64 counts. Fails if one is negative, or so large that the sum could wrap. */
static tarry_status add_up_counts(node *counts, int64_t *total) {
    uint64_t greatest = 0;
    if (counts->size && tally_farthest(counts, 0, &greatest))
        return error_status();
    if (greatest > INT64_MAX)
        return fail(TARRY_ERROR_ARGUMENT, "a count is negative: %" PRId64, (int64_t)greatest);
    if (greatest > (uint64_t)(INT64_MAX / max64(counts->size, 1)))
        return fail(TARRY_ERROR_SHAPE, "a count is too large: %" PRIu64, greatest);
    return count_selected(counts, total);
}

/* The source index of each repeated slice. A mark goes where each slice's repeats end, and the number of
 * marks up to a place is the index there. */
static node *repeated_indices(node *counts, int64_t total) {
    if (!total)
        return node_empty_like(counts, TARRY_INT64, 1, &total);
    int64_t last = counts->size - 1;
    node *marks = node_empty_like(node_hold(counts), scan_counter(counts->size), 1, &total);
    node *ends = node_cast(node_scan(REDUCER_SUM, node_cast(counts, TARRY_UINT64), 0), TARRY_INT64);
    marks = node_scatter(marks, ends, node_integer_like(marks, 1), TARRY_COMBINE_ADD, SCATTER_REPEATS);
    node *indices = node_scan(REDUCER_SUM, marks, 0);
    return node_cast(APPLY(MINIMUM, indices, node_integer_like(indices, last)), TARRY_INT64);
}

static node *repeat_each(const tarry_array *x, const tarry_array *counts, int axis) {
    if ((axis = shape_axis(axis, x->rank)) < 0)
        return NULL;
    if (dtype_is_inexact(counts->dtype))
        return fail_null(TARRY_ERROR_DTYPE, "counts must be integers, not %s", dtypes[counts->dtype].name);
    if (!shape_equal(counts->rank, counts->shape, 1, x->shape + axis))
        return fail_null(TARRY_ERROR_SHAPE, "an extent of %" PRId64 " needs that many counts, not shape %s",
                         x->shape[axis], shape_text(counts->rank, counts->shape).text);
    node *each = handle_operand_as(counts, TARRY_INT64, x->device);
    int64_t total = 0, shape[TARRY_MAX_RANK];
    if (!each || add_up_counts(each, &total) || shape_check(1, &total, TARRY_INT64) ||
        indices_result_shape(x, axis, 1, 1, &total, shape) < 0) {
        node_drop(each);
        return NULL;
    }
    node *indices = repeated_indices(each, total);
    return indices ? node_take(handle_operand(x), indices, axis) : NULL;
}

tarry_array *tarry_repeat_each(const tarry_array *x, const tarry_array *counts, int axis) {
    return CALL_BEGIN(x, counts) ? call_result(repeat_each(x, counts, axis)) : NULL;
}
