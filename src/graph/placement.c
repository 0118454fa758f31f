/* Composing placements, and turning them back into views and reshapes. */
#include "graph/placement.h"

#include <assert.h>

#include "graph/build.h"
#include "graph/gather.h"

void placement_set(placement *p, int rank, const int64_t *shape, int64_t offset, const int64_t *strides) {
    p->rank = rank;
    p->offset = offset;
    if (!strides)
        shape_dense_strides(rank, shape, p->strides);
    for (int axis = 0; axis < rank; axis++) {
        p->shape[axis] = shape[axis];
        if (strides)
            p->strides[axis] = strides[axis];
    }
}

void placement_of_view(placement *p, const view *v, int rank, int64_t offset, const int64_t *strides) {
    placement_set(p, v->rank, v->shape, offset, NULL);
    if (shape_size(v->rank, v->shape))
        view_strides(v, rank, strides, &p->offset, p->strides);
}

bool strides_overlap(int rank, const int64_t *shape, const int64_t *strides) {
    for (int axis = 0; axis < rank; axis++) {
        int64_t step = shape[axis] > 1 ? abs64(strides[axis]) : 0, reach = 0;
        for (int other = 0; step && other < rank; other++)
            if (other != axis && shape[other] > 1 && abs64(strides[other]) <= step)
                reach += abs64(strides[other]) * (shape[other] - 1);
        if (step && step <= reach)
            return true;
    }
    return false;
}

bool placement_repeats(const placement *p) {
    for (int axis = 0; axis < p->rank; axis++)
        if (p->shape[axis] > 1 && !p->strides[axis])
            return shape_size(p->rank, p->shape) > 0;
    return shape_size(p->rank, p->shape) > 0 && strides_overlap(p->rank, p->shape, p->strides);
}

/* The same elements in the same order, on the fewest axes. */
static void merge_axes(placement *merged, const placement *p) {
    merged->rank = 0;
    merged->offset = p->offset;
    for (int axis = 0; axis < p->rank; axis++) {
        if (p->shape[axis] == 1)
            continue;
        int last = merged->rank - 1;
        if (last >= 0 && merged->strides[last] == (__int128_t)p->strides[axis] * p->shape[axis])
            merged->shape[last] *= p->shape[axis];
        else
            merged->shape[last = merged->rank++] = p->shape[axis];
        merged->strides[last] = p->strides[axis];
    }
}

/* Finds, for each axis of p, the axis of a shape that it walks; several may walk the same one. Returns false
 * if a walk would run over the end of its axis into the next. */
static bool find_walks(view *v, const placement *p, int rank, const int64_t *shape) {
    int64_t dense[TARRY_MAX_RANK], lowest[TARRY_MAX_RANK], highest[TARRY_MAX_RANK];
    shape_dense_strides(rank, shape, dense);
    for (int axis = 0; axis < rank; axis++)
        v->origins[axis] = lowest[axis] = highest[axis] = p->offset / dense[axis] % shape[axis];
    v->rank = p->rank;
    for (int axis = 0; axis < p->rank; axis++) {
        int64_t stride = p->shape[axis] > 1 ? p->strides[axis] : 0;
        v->shape[axis] = p->shape[axis];
        v->sources[axis] = VIEW_NO_SOURCE;
        v->steps[axis] = 0;
        if (!stride)
            continue;
        int source = 0;
        while (source < rank && dense[source] > abs64(stride))
            source++;
        if (source >= rank || stride % dense[source])
            return false;
        v->sources[axis] = source;
        v->steps[axis] = stride / dense[source];
        (stride < 0 ? lowest : highest)[source] += v->steps[axis] * (p->shape[axis] - 1);
        if (lowest[source] < 0 || highest[source] >= shape[source])
            return false;
    }
    return true;
}

bool placement_compose(placement *p, const placement *outer) {
    if (!shape_size(p->rank, p->shape))
        return true;
    placement merged;
    view v;
    merge_axes(&merged, outer);
    if (!find_walks(&v, p, merged.rank, merged.shape))
        return false;
    placement_of_view(p, &v, merged.rank, merged.offset, merged.strides);
    return true;
}

bool placement_as_view(view *v, const placement *p, int rank, const int64_t *shape) {
    if (!find_walks(v, p, rank, shape))
        return false;
    uint32_t walked = 0;
    for (int axis = 0; axis < v->rank; axis++) {
        uint32_t source = v->sources[axis] == VIEW_NO_SOURCE ? 0 : 1U << v->sources[axis];
        if (walked & source)
            return false;
        walked |= source;
    }
    return true;
}

/* Each of p's elements once, in ascending order, and the view of those that gives p's arrangement. */
static void sort_axes(placement *sorted, view *back, const placement *p) {
    sorted->rank = 0;
    sorted->offset = p->offset;
    view_whole(back, p->rank, p->shape);
    for (int axis = 0; axis < p->rank; axis++) {
        int64_t stride = p->strides[axis], extent = p->shape[axis];
        back->sources[axis] = VIEW_NO_SOURCE;
        if (extent == 1 || !stride)
            continue;
        int place = 0;
        for (int other = 0; other < p->rank; other++)
            place += p->shape[other] > 1 && abs64(p->strides[other]) > abs64(stride);
        sorted->rank++;
        sorted->shape[place] = extent;
        sorted->strides[place] = abs64(stride);
        sorted->offset += min64(stride, 0) * (extent - 1);
        back->sources[axis] = place;
        back->steps[axis] = stride < 0 ? -1 : 1;
        back->origins[place] = stride < 0 ? extent - 1 : 0;
    }
}

/* Looks for a reshape of x of which a sorted placement is a view. Only the shape with the longest rows that
 * its strides allow is tried, since a walk is least likely to run over the end of those. If it fits, reshapes
 * x. */
static bool reshape_for_view(node **x, view *v, const placement *sorted) {
    int rank = 0;
    int64_t shape[TARRY_MAX_RANK + 1], row = (*x)->size;
    for (int axis = 0; axis <= sorted->rank; axis++) {
        int64_t inner = axis < sorted->rank ? common_divisor(row, sorted->strides[axis]) : 1;
        if (inner < row)
            shape[rank++] = row / inner;
        row = inner;
    }
    if (rank > TARRY_MAX_RANK || !placement_as_view(v, sorted, rank, shape))
        return false;
    *x = node_reshape(*x, rank, shape);
    return true;
}

/* Cuts x down to evenly spaced elements that hold the placement, in whole rows if x is long enough. */
static node *narrow(node *x, placement *sorted) {
    assert(sorted->rank > 0); /* one element is always a view */
    int64_t size = x->size, step = sorted->strides[0];
    for (int axis = 1; axis < sorted->rank; axis++)
        step = common_divisor(step, sorted->strides[axis]);
    for (int axis = 0; axis < sorted->rank; axis++)
        sorted->strides[axis] /= step;
    int64_t first = sorted->offset % step, count = divide_up(size - first, step);
    int64_t rows = sorted->shape[0], row = sorted->strides[0];
    int64_t length = rows <= count / row ? rows * row : count;
    int64_t skipped = min64(sorted->offset / step, count - length);
    view run;
    view_whole(&run, 1, &length);
    run.origins[0] = first + skipped * step;
    run.steps[0] = step;
    sorted->offset = sorted->offset / step - skipped;
    return node_view(node_reshape(x, 1, &size), &run);
}

/* For x of rank 1. */
static node *gather(node *x, const placement *p) {
    int64_t sources[TARRY_MAX_RANK];
    for (int axis = 0; axis < p->rank; axis++)
        sources[axis] = VIEW_NO_SOURCE;
    node *indices = node_index(x->device, p->rank, p->shape, p->offset, p->strides);
    return node_gather(x, indices, 0, p->rank, p->shape, sources);
}

/* The elements in order, in any shape. The ways that disturb x's axes least come first: they fuse best. */
static node *read_sorted(node *x, const placement *sorted) {
    placement merged;
    view v;
    merge_axes(&merged, sorted);
    bool found = placement_as_view(&v, &merged, x->rank, x->shape) || reshape_for_view(&x, &v, sorted) ||
                 reshape_for_view(&x, &v, &merged);
    if (found)
        return node_view(x, &v);
    if (!(x = narrow(x, &merged)))
        return NULL;
    return reshape_for_view(&x, &v, &merged) ? node_view(x, &v) : gather(x, &merged);
}

node *placement_read(node *x, const placement *p) {
    if (!x || !shape_size(p->rank, p->shape))
        return node_empty_like(x, x ? x->dtype : DTYPE_NONE, p->rank, p->shape);
    view v;
    bool overlaps = strides_overlap(p->rank, p->shape, p->strides);
    if ((overlaps ? find_walks : placement_as_view)(&v, p, x->rank, x->shape))
        return node_view(x, &v);
    placement found = *p, own;
    if (x->kind == NODE_STORED) {
        placement_of_leaf(&own, x);
        if (placement_compose(&found, &own)) {
            node *leaf = node_stored(x->storage, x->dtype, p->rank, p->shape, found.offset, found.strides);
            node_drop(x);
            return leaf;
        }
    }
    if (overlaps) {
        int64_t size = x->size;
        find_walks(&v, p, 1, &size);
        return node_view(node_reshape(x, 1, &size), &v);
    }
    sort_axes(&found, &v, p);
    return node_view(node_reshape(read_sorted(x, &found), found.rank, found.shape), &v);
}

node *placement_invert(node *value, const placement *p, int rank, const int64_t *shape) {
    placement sorted;
    view back, forth = {0};
    sort_axes(&sorted, &back, p);
    view_whole(&forth, sorted.rank, sorted.shape);
    for (int axis = 0; axis < p->rank; axis++) {
        int64_t place = back.sources[axis];
        if (place == VIEW_NO_SOURCE)
            continue;
        forth.sources[place] = axis;
        forth.steps[place] = back.steps[axis];
        forth.origins[axis] = back.origins[place];
    }
    return node_reshape(node_view(value, &forth), rank, shape);
}
