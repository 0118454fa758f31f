/* Recording top_k. A long row is cut into runs. Its k best elements lie in the k runs whose own best elements
 * are best, so one reduction and two short sorts find them. */
#include <inttypes.h>
#include <math.h>

#include "array/sort.h"
#include "graph/gather.h"
#include "graph/rearrange.h"
#include "graph/reduce.h"

/* A run is long enough to be read at full speed, and the runs that are kept are a small part of the row. */
enum { SHORTEST_RUN = 16, LEAST_SAVING = 4 };

typedef struct request {
    int64_t k, length, run;
    bool largest;
    int rank;                          /* of the rows */
    int64_t shape[TARRY_MAX_RANK + 1]; /* theirs, but for what is written after the leading axes */
} request;

static node *reshape_rows(request *r, node *x, int64_t outer, int64_t inner) {
    r->shape[r->rank - 1] = outer;
    r->shape[r->rank] = inner;
    return node_reshape(x, r->rank + (inner > 0), r->shape);
}

/* The best element of each run, along the last axis. A NaN counts as the greatest, so for the least it is
 * replaced by an infinity, unless the whole run is NaN. */
static node *best_elements(node *runs, bool largest) {
    if (!runs)
        return NULL;
    reduction along = {.axes = 1U << (runs->rank - 1)};
    tarry_device *device = runs->device;
    tarry_dtype dtype = runs->dtype == TARRY_BOOL ? TARRY_UINT8 : dtype_widened(runs->dtype);
    runs = node_cast(runs, dtype);
    if (largest || !dtype_is_inexact(dtype))
        return node_reduce(largest ? REDUCER_GREATEST : REDUCER_LEAST, runs, along);
    node *nans = APPLY(ISNAN, node_hold(runs));
    node *all_nans =
        node_cast(node_reduce(REDUCER_LEAST, node_cast(node_hold(nans), TARRY_UINT8), along), TARRY_BOOL);
    node *numbers = APPLY(WHERE, nans, node_scalar(device, dtype, TARRY_FLOAT64, &(double){INFINITY}), runs);
    return APPLY(WHERE, all_nans, node_scalar(device, dtype, TARRY_FLOAT64, &(double){NAN}),
                 node_reduce(REDUCER_LEAST, numbers, along));
}

/* The positions of the elements of the best runs, and of those that fill no run, in ascending order. */
static node *candidates(request *r, node *rows) {
    tarry_device *device = rows->device;
    int last = r->rank - 1;
    int64_t runs = r->length / r->run, covered = runs * r->run, rest = r->length - covered;
    node *bests =
        best_elements(reshape_rows(r, node_slice(rows, last, 0, covered), runs, r->run), r->largest);
    node *best = sort_values(node_slice(sort_indices(bests, r->largest), last, 0, r->k), false);
    node *starts = node_expand(APPLY(MULTIPLY, best, node_int64_beside(best, r->run)), -1);
    node *within =
        reshape_rows(r, APPLY(ADD, starts, node_index(device, 1, &r->run, 0, NULL)), r->k * r->run, 0);
    r->shape[last] = rest;
    return node_join(within, node_broadcast(node_index(device, 1, &rest, covered, NULL), r->rank, r->shape),
                     last);
}

static void find(request *r, node *rows, node **values, node **indices) {
    r->run = SHORTEST_RUN;
    while (r->k && r->run < r->length / r->run / r->k)
        r->run *= 2;
    bool narrows = rows && rows->size && r->k && r->k <= r->length / r->run / LEAST_SAVING &&
                   r->rank < TARRY_MAX_RANK && !dtype_is_complex(rows->dtype);
    node *positions = narrows ? candidates(r, node_hold(rows)) : NULL;
    rows = narrows ? node_take_along_last(rows, node_hold(positions)) : rows;
    *values = node_slice(sort_values(node_hold(rows), r->largest), r->rank - 1, 0, r->k);
    *indices = node_slice(sort_indices(rows, r->largest), r->rank - 1, 0, r->k);
    *indices = narrows ? node_take_along_last(positions, *indices) : *indices;
}

static tarry_status top_k(const tarry_array *x, int64_t k, int axis, bool largest,
                          tarry_array **const *results) {
    if ((axis = shape_axis(axis, x->rank)) < 0 || shape_check(x->rank, x->shape, TARRY_INT64))
        return error_status();
    if (k < 0 || k > x->shape[axis])
        return fail(TARRY_ERROR_ARGUMENT,
                    "k is %" PRId64 ", and must be from 0 to %" PRId64 " for axis %d of shape %s", k,
                    x->shape[axis], axis, shape_text(x->rank, x->shape).text);
    request r = {.k = k, .length = x->shape[axis], .largest = largest, .rank = x->rank};
    for (int own = 0; own < x->rank - 1; own++)
        r.shape[own] = x->shape[own + (own >= axis)];
    node *nodes[2];
    find(&r, node_move_axis(handle_operand(x), axis, x->rank - 1), &nodes[0], &nodes[1]);
    for (int i = 0; i < 2; i++)
        nodes[i] = node_move_axis(nodes[i], x->rank - 1, axis);
    return handle_give_results(2, nodes, results);
}

tarry_status tarry_top_k(const tarry_array *x, int64_t k, int axis, bool largest, tarry_array **values,
                         tarry_array **indices) {
    return CALL_BEGIN(x) ? call_status(top_k(x, k, axis, largest, (tarry_array * *[]){values, indices}))
                         : error_status();
}
