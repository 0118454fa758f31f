/* Recording scatters. Where the order of the values matters, a GPU sorts the keys, and stores once for each
 * run of equal ones: its last value, or its sum. So there are no float atomics. */
#include "array/scatter.h"

#include "array/indices.h"
#include "array/sort.h"
#include "array/write.h"
#include "graph/call.h"
#include "graph/gather.h"
#include "graph/rearrange.h"
#include "graph/scatter.h"
#include "library/run_sums.h"

/* The axes of an array that keys number. */
typedef struct keyed_axes {
    const node *x;
    int first, count;
} keyed_axes;

static int axes_after(keyed_axes k) { return k.x->rank - k.first - k.count; }

static int64_t count_keys(keyed_axes k) { return shape_size(k.count, k.x->shape + k.first); }

/* The row-major position in x of each of the values. */
static node *positions_of(keyed_axes k, node *keys, const node *values) {
    int after = axes_after(k), rank = values->rank;
    int64_t own[TARRY_MAX_RANK], strides[TARRY_MAX_RANK];
    shape_dense_strides(k.x->rank, k.x->shape, own);
    for (int i = 0; i < rank; i++)
        strides[i] = i < k.first ? own[i] : i < rank - after ? 0 : own[i - rank + k.x->rank];
    if (after)
        keys = node_extend(APPLY(MULTIPLY, keys, node_integer_like(keys, own[k.first + k.count - 1])), after);
    if (k.count == k.x->rank)
        return keys;
    return APPLY(ADD, keys, node_index(k.x->device, rank, values->shape, 0, strides));
}

/* A radix sort takes a pass for each byte. */
static tarry_dtype narrowest_key(keyed_axes k) {
    int64_t greatest = count_keys(k) - 1;
    return greatest <= UINT16_MAX ? TARRY_UINT16 : greatest <= UINT32_MAX ? TARRY_UINT32 : TARRY_UINT64;
}

/* Whether the same values go to every slice, as far as their node shows. */
static bool are_alike(const node *values, int axis, int count) {
    bool alike = values->kind == NODE_VIEW || values->kind == NODE_STORED;
    for (int i = axis; alike && i < axis + count; i++)
        alike = values->shape[i] == 1 ||
                (values->kind == NODE_VIEW ? values->sources[i] == VIEW_NO_SOURCE : !values->strides[i]);
    return alike || values->kind == NODE_CONSTANT;
}

/* The values' shape, with `count` keys along one axis. Returns its rank. */
static int shape_for_keys(keyed_axes k, int64_t count, int64_t *shape) {
    int rank = k.first + 1 + axes_after(k);
    for (int i = 0; i < rank; i++)
        shape[i] = i < k.first ? k.x->shape[i] : i == k.first ? count : k.x->shape[i - 1 + k.count];
    return rank;
}

/* The keys are an int64 vector, and distinct but for those that are -1, whose values are skipped. */
static node *scatter_distinct(node *x, keyed_axes k, node *keys, node *values, tarry_combine combine) {
    node *positions = values ? positions_of(k, node_hold(keys), values) : NULL;
    node *skips = node_extend(APPLY(LESS, keys, node_integer_like(keys, 0)), axes_after(k));
    positions = APPLY(WHERE, skips, node_integer_like(positions, -1), positions);
    return node_scatter(x, positions, values, combine, SCATTER_REPEATS);
}

static node *replace_in_order(node *x, keyed_axes k, node *sorted, node *order, node *values) {
    int64_t shape[TARRY_MAX_RANK];
    int rank = shape_for_keys(k, sorted->size, shape);
    values = node_take(node_reshape(values, rank, shape), order, k.first);
    node *lasts = sort_run_bounds(sorted, true, false), *keys = node_cast(sorted, TARRY_INT64);
    keys = APPLY(WHERE, lasts, keys, node_integer_like(keys, -1));
    return scatter_distinct(x, k, keys, values, TARRY_COMBINE_REPLACE);
}

static node *add_in_order(node *x, keyed_axes k, node *sorted, node *order, node *values) {
    int64_t slots = min64(sorted->size, count_keys(k)), shape[TARRY_MAX_RANK];
    int64_t rows[] = {shape_size(k.first, x->shape), sorted->size,
                      shape_size(axes_after(k), x->shape + k.first + k.count)};
    int rank = shape_for_keys(k, slots, shape);
    int key_rank = values->rank - k.first - axes_after(k);
    if (are_alike(values, k.first, key_rank)) {
        for (int axis = k.first; axis < k.first + key_rank; axis++)
            values = node_slice(values, axis, 0, 1);
        rows[1] = 1;
    }
    values = node_reshape(values, 3, rows);
    node *owners = node_call((call_identity){LIBRARY_RUN_SUMS, RUN_OWNERS, 0}, TARRY_INT64, 1, &slots, 3,
                             (node *[]){node_hold(sorted), node_hold(order), node_hold(values)});
    rows[1] = slots;
    node *totals = node_call((call_identity){LIBRARY_RUN_SUMS, RUN_TOTALS, 0}, x->dtype, 3, rows, 3,
                             (node *[]){sorted, order, values});
    return scatter_distinct(x, k, owners, node_reshape(totals, rank, shape), TARRY_COMBINE_ADD);
}

static node *scatter_sorted(node *x, keyed_axes k, node *keys, node *values, tarry_combine combine) {
    keys = node_cast(node_flatten(keys), narrowest_key(k));
    node *sorted = sort_values(node_hold(keys), false), *order = sort_indices(keys, false);
    if (!sorted)
        return node_finish(NULL, 3, (node *[]){x, order, values});
    return (combine == TARRY_COMBINE_ADD ? add_in_order : replace_in_order)(x, k, sorted, order, values);
}

static node *scatter_words(node *x, keyed_axes k, node *keys, node *values, tarry_combine combine) {
    bool may_race = x->device->gpu && keys->size > 1, is_float = dtype_is_inexact(x->dtype);
    bool needs_order = combine == TARRY_COMBINE_REPLACE ? !are_alike(values, k.first, keys->rank)
                                                        : combine == TARRY_COMBINE_ADD && is_float;
    if (may_race && needs_order)
        return scatter_sorted(x, k, keys, values, combine);
    node *positions = positions_of(k, keys, values);
    return node_scatter(x, positions, values, combine, SCATTER_REPEATS);
}

/* Atomic operations take whole words. */
static tarry_dtype combined_dtype(tarry_dtype dtype, tarry_combine combine) {
    if (combine == TARRY_COMBINE_REPLACE || dtypes[dtype].size >= 4)
        return dtype;
    return dtype_is_narrow(dtype) ? TARRY_FLOAT32 : TARRY_INT32;
}

node *scatter_slices(node *x, int axis, int count, node *keys, node *values, tarry_combine combine) {
    tarry_dtype dtype = x ? x->dtype : TARRY_BOOL;
    if (dtype == TARRY_BOOL && combine == TARRY_COMBINE_ADD)
        combine = TARRY_COMBINE_MAXIMUM;
    bool is_empty = keys && values && !values->size;
    if (!is_empty) {
        x = node_cast(x, combined_dtype(dtype, combine));
        values = node_cast(values, combined_dtype(dtype, combine));
    }
    if (x && keys && values && !is_empty)
        return node_cast(scatter_words(x, (keyed_axes){x, axis, count}, keys, values, combine), dtype);
    node_drop(keys);
    node_drop(values);
    if (is_empty)
        return node_copy(x);
    node_drop(x);
    return NULL;
}

static tarry_status check_combine(const tarry_array *x, tarry_combine combine) {
    if (combine < TARRY_COMBINE_REPLACE || combine > TARRY_COMBINE_MAXIMUM)
        return fail(TARRY_ERROR_ARGUMENT, "%d is not a way to combine", combine);
    return combine > TARRY_COMBINE_ADD ? dtype_check_ordered(x->dtype) : TARRY_OK;
}

static node *keys_on_axis(const tarry_array *indices, const tarry_array *x, int axis, tarry_index_mode mode) {
    if (!x->shape[axis] && shape_size(indices->rank, indices->shape))
        return fail_null(TARRY_ERROR_INDEX, "axis %d of shape %s has no element to put a value at", axis,
                         shape_text(x->rank, x->shape).text);
    return node_cast(indices_inside(indices, x, axis, mode), TARRY_INT64);
}

static node *put(const tarry_array *x, int count, const tarry_array *const *indices, int axis,
                 const tarry_array *values, tarry_combine combine, tarry_index_mode mode) {
    if (check_combine(x, combine) || (axis = shape_axis(axis, x->rank)) < 0)
        return NULL;
    if (count < 1 || count > x->rank - axis)
        return fail_null(TARRY_ERROR_ARGUMENT, "%d index arrays do not fit shape %s from axis %d", count,
                         shape_text(x->rank, x->shape).text, axis);
    int key_rank = 0;
    int64_t key_shape[TARRY_MAX_RANK], shape[TARRY_MAX_RANK];
    for (int i = 0; i < count; i++)
        if (indices_check(indices[i], mode) ||
            shape_broadcast(&key_rank, key_shape, indices[i]->rank, indices[i]->shape))
            return NULL;
    int rank = indices_result_shape(x, axis, count, key_rank, key_shape, shape);
    node *keys = rank < 0 ? NULL : keys_on_axis(indices[0], x, axis, mode);
    for (int i = 1; keys && i < count; i++) {
        keys = APPLY(MULTIPLY, keys, node_integer_like(keys, x->shape[axis + i]));
        keys = APPLY(ADD, keys, keys_on_axis(indices[i], x, axis + i, mode));
    }
    node *source = keys ? write_operand(x, rank, shape, values) : NULL;
    return scatter_slices(source ? handle_operand(x) : NULL, axis, count, keys, source, combine);
}

tarry_array *tarry_put(const tarry_array *x, int count, const tarry_array *const *indices, int axis,
                       const tarry_array *values, tarry_combine combine, tarry_index_mode mode) {
    error_enter(__func__);
    if (shape_check_list("the list of index arrays", count, indices, TARRY_MAX_RANK))
        return NULL;
    const tarry_array *arrays[2 + TARRY_MAX_RANK] = {x, values};
    for (int i = 0; i < count; i++)
        arrays[2 + i] = indices[i];
    if (!call_begin(__func__, 2 + count, arrays))
        return NULL;
    return call_result(put(x, count, indices, axis, values, combine, mode));
}

static node *put_along_axis(const tarry_array *x, const tarry_array *indices, int axis,
                            const tarry_array *values, tarry_combine combine, tarry_index_mode mode) {
    int64_t shape[TARRY_MAX_RANK], sources[TARRY_MAX_RANK], strides[TARRY_MAX_RANK];
    if (check_combine(x, combine) || indices_check(indices, mode) || (axis = shape_axis(axis, x->rank)) < 0 ||
        indices_along_axis(indices, x, axis, shape, sources))
        return NULL;
    shape_dense_strides(x->rank, x->shape, strides);
    node *keys = keys_on_axis(indices, x, axis, mode);
    keys = APPLY(MULTIPLY, keys, node_integer_like(keys, strides[axis]));
    for (int i = 0; i < x->rank; i++)
        strides[i] *= sources[i] != VIEW_NO_SOURCE;
    keys = keys ? APPLY(ADD, keys, node_index(x->device, x->rank, shape, 0, strides)) : NULL;
    node *source = keys ? write_operand(x, x->rank, shape, values) : NULL;
    return scatter_slices(source ? handle_operand(x) : NULL, 0, x->rank, keys, source, combine);
}

tarry_array *tarry_put_along_axis(const tarry_array *x, const tarry_array *indices, int axis,
                                  const tarry_array *values, tarry_combine combine, tarry_index_mode mode) {
    return CALL_BEGIN(x, indices, values)
               ? call_result(put_along_axis(x, indices, axis, values, combine, mode))
               : NULL;
}
