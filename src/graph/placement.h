/* Placements: where the elements of one array lie among those of another, or in memory. */
#pragma once

#include "graph/view.h"

/* The element at some coordinates is number offset + sum(coordinate * stride). What is numbered is memory, or
 * another array's elements in row-major order. */
typedef struct placement {
    int rank;
    int64_t offset;
    int64_t shape[TARRY_MAX_RANK], strides[TARRY_MAX_RANK];
} placement;

/* NULL strides are row-major. */
void placement_set(placement *p, int rank, const int64_t *shape, int64_t offset, const int64_t *strides);

static inline void placement_of_leaf(placement *p, const node *leaf) {
    placement_set(p, leaf->rank, leaf->shape, leaf->offset, leaf->strides);
}

/* The placement of a view of an array that has these strides and this offset. */
void placement_of_view(placement *p, const view *v, int rank, int64_t offset, const int64_t *strides);

/* `p` is among the row-major elements of an array that itself lies at `outer`. Makes it number what `outer`
 * does. If strides cannot express that, returns false and leaves it. */
bool placement_compose(placement *p, const placement *outer);

/* Finds the view of a row-major shape that has this placement, if there is one in which no two axes walk
 * the same one. */
bool placement_as_view(view *v, const placement *p, int rank, const int64_t *shape);

/* Whether one axis steps no further than those with smaller steps reach, as those of sliding windows do. Axes
 * that stand still do not count. */
bool strides_overlap(int rank, const int64_t *shape, const int64_t *strides);

/* Whether it may hold an element twice: it has an axis that stands still, or its strides overlap. */
bool placement_repeats(const placement *p);

/* The elements of x at a placement. It follows the rules of graph/build.h. */
node *placement_read(node *x, const placement *p);

/* The inverse, for a placement that holds each element of a shape once: the array whose elements there are
 * `value`. */
node *placement_invert(node *value, const placement *p, int rank, const int64_t *shape);

static inline int64_t common_divisor(int64_t a, int64_t b) { return b ? common_divisor(b, a % b) : abs64(a); }
