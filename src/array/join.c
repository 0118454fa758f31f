/* Recording the views that are put together from pieces: concat, stack, roll and pad. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "array/handle.h"
#include "schedule/schedule.h"

static void drop_all(int count, node **pieces) {
    for (int i = 0; i < count; i++)
        node_drop(pieces[i]);
}

/* Lays held pieces of one rank, none NULL, end to end. Their other extents agree. */
static node *lay_out(int count, node **pieces, int axis) {
    int rank = pieces[0]->rank, laid = 0;
    int64_t shape[TARRY_MAX_RANK], end = 0, *origins = error_malloc((size_t)count * rank * sizeof(int64_t));
    for (; origins && laid < count; laid++) {
        memset(origins + (size_t)laid * rank, 0, rank * sizeof(int64_t));
        origins[(size_t)laid * rank + axis] = end;
        if (__builtin_add_overflow(end, pieces[laid]->shape[axis], &end)) {
            error_record(TARRY_ERROR_SHAPE, "the joined extent overflows 63 bits");
            break;
        }
    }
    memcpy(shape, pieces[0]->shape, rank * sizeof(int64_t));
    shape[axis] = end;
    node *joined = laid == count ? node_mosaic(count, pieces, origins, rank, shape) : NULL;
    if (laid < count)
        drop_all(count, pieces);
    free(origins);
    return joined;
}

/* Whether n is two pieces end to end along the axis. */
static bool is_pair(const node *n, int axis) {
    return n->kind == NODE_MOSAIC && n->operand_count == 2 &&
           node_operand(n, 0)->shape[axis] == n->shape[axis] - node_operand(n, 1)->shape[axis] &&
           node_operand(n, 0)->shape[axis] == n->origins[n->rank + axis] &&
           node_operand(n, 0)->size == n->size - node_operand(n, 1)->size;
}

enum { LONGEST_TAIL = 256, TAIL_GROWTH = 4 };

/* Appending makes a chain of pairs, each with the one before as operand `side`. Returns how many of the last
 * pieces to merge: all up to the deepest that is not far larger than those after it together. */
static int tail_length(const node *n, int axis, int side) {
    int length = 0;
    int64_t size = 0;
    for (int depth = 1; depth <= LONGEST_TAIL && is_pair(n, axis); depth++, n = node_operand(n, side)) {
        if (node_operand(n, !side)->size / TAIL_GROWTH <= size)
            length = depth;
        size += node_operand(n, !side)->size;
    }
    return length;
}

/* Where a chain has grown too large, stores its tail as one piece. Storing all of it would make a loop of
 * appends quadratic. Takes over the hold on n, which may be NULL. */
static node *merge_tail(node *n, int axis) {
    if (!n || !is_pair(n, axis) || !schedule_is_too_large(n) || !node_is_affordable(n))
        return n;
    int side = node_operand(n, 1)->size > node_operand(n, 0)->size, count = tail_length(n, axis, side);
    if (count < 2)
        return n;
    node *pieces[LONGEST_TAIL], *rest = n, *pair[2];
    for (int i = 0; i < count; i++, rest = node_operand(rest, side))
        pieces[side ? i : count - 1 - i] = node_hold(node_operand(rest, !side));
    pair[side] = node_hold(rest);
    node_drop(n);
    pair[!side] = lay_out(count, pieces, axis);
    if (pair[!side] && !schedule_store(pair[!side]))
        return lay_out(2, pair, axis);
    drop_all(2, pair);
    return NULL;
}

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
        if (!(pieces[made] = new_axis ? expand_node(piece, axis) : piece))
            break;
    }
    if (made == count)
        joined = merge_tail(lay_out(count, pieces, axis), axis);
    else
        drop_all(made, pieces);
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

static node *roll(const tarry_array *x, int64_t shift, int axis) {
    node *n = (axis = shape_axis(axis, x->rank)) < 0 ? NULL : handle_operand(x);
    if (!n || !n->size)
        return n;
    int64_t extent = x->shape[axis], origins[2 * TARRY_MAX_RANK] = {0};
    shift %= extent;
    origins[x->rank + axis] = shift += shift < 0 ? extent : 0;
    node *wrapped = slice_run(node_hold(n), axis, extent - shift, shift);
    return node_mosaic(2, (node *[]){wrapped, slice_run(n, axis, 0, extent - shift)}, origins, x->rank,
                       x->shape);
}

tarry_array *tarry_roll(const tarry_array *x, int64_t shift, int axis) {
    return CALL_BEGIN(x) ? call_result(roll(x, shift, axis)) : NULL;
}

/* Lays x over the fill, at the second of `origins`. */
static node *surround(node *x, const int64_t *origins, const int64_t *shape, const tarry_array *fill) {
    if (!x)
        return NULL;
    node *ground = node_broadcast(handle_scalar_as(fill, "the fill", x->dtype, x->device), x->rank, shape);
    return node_mosaic(2, (node *[]){ground, x}, origins, x->rank, shape);
}

static node *pad(const tarry_array *x, int count, const int64_t *widths, const tarry_array *fill) {
    if (count != 2 * x->rank)
        return fail_null(TARRY_ERROR_SHAPE, "shape %s needs %d widths, not %d",
                         shape_text(x->rank, x->shape).text, 2 * x->rank, count);
    if (shape_check_list("the list of widths", count, widths, count))
        return NULL;
    int64_t shape[TARRY_MAX_RANK], origins[2 * TARRY_MAX_RANK] = {0};
    for (int axis = 0; axis < x->rank; axis++, widths += 2) {
        origins[x->rank + axis] = widths[0];
        if (widths[0] < 0 || widths[1] < 0 ||
            __builtin_add_overflow(x->shape[axis], widths[0], &shape[axis]) ||
            __builtin_add_overflow(shape[axis], widths[1], &shape[axis]))
            return fail_null(TARRY_ERROR_SHAPE, "cannot pad axis %d by widths %s", axis,
                             shape_text(2, widths).text);
    }
    return shape_check(x->rank, shape, x->dtype) ? NULL : surround(handle_operand(x), origins, shape, fill);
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
    view crop;
    view_whole(&crop, rank, x->shape);
    for (int axis = 0; axis < rank; axis++)
        crop.shape[axis] = min64(shape[axis], x->shape[axis]);
    return surround(node_view(handle_operand(x), &crop), (const int64_t[2 * TARRY_MAX_RANK]){0}, shape, fill);
}

tarry_array *tarry_fit(const tarry_array *x, int rank, const int64_t *shape, const tarry_array *fill) {
    return CALL_BEGIN(x, fill) ? call_result(fit(x, rank, shape, fill)) : NULL;
}
