/* Recording sorts and searches. Those of complex numbers are built from sorts of their parts. */
#include "array/sort.h"

#include "graph/call.h"
#include "graph/gather.h"
#include "graph/rearrange.h"
#include "library/sort.h"

node *sort_add_element(node *x, int64_t value, bool at_end) {
    node *element = node_reshape(node_integer_like(x, value), 1, &(int64_t){1});
    return at_end ? node_join(x, element, 0) : node_join(element, x, 0);
}

node *sort_run_bounds(node *sorted, bool last, bool equal_nan) {
    if (!sorted)
        return NULL;
    node *before = node_slice(node_hold(sorted), 0, 0, sorted->size - 1);
    node *differs =
        APPLY(NOT_EQUAL, node_hold(before), node_slice(node_hold(sorted), 0, 1, sorted->size - 1));
    if (equal_nan && dtype_is_inexact(sorted->dtype))
        differs = APPLY(LOGICAL_AND, differs, APPLY(LOGICAL_NOT, APPLY(ISNAN, node_hold(before))));
    node_drop(before);
    return sort_add_element(differs, true, last);
}

static node *call_sort(node *x, int result, bool descending) {
    return node_call((call_identity){LIBRARY_SORT, result, descending},
                     result == SORT_INDICES ? TARRY_INT64 : x->dtype, x->rank, x->shape, 1, &x);
}

/* Sorts by a key that outranks those that gave the order so far. */
static node *refine(node *order, node *key, bool descending) {
    return node_take_along_last(order, sort_indices(node_take_along_last(key, node_hold(order)), descending));
}

static node *complex_indices(node *z, bool descending) {
    node *real = APPLY(REAL, node_hold(z)), *imag = APPLY(IMAG, z);
    node *real_nan = node_cast(APPLY(ISNAN, node_hold(real)), TARRY_UINT8);
    node *imag_nan = node_cast(APPLY(ISNAN, node_hold(imag)), TARRY_UINT8);
    node *nans = APPLY(ADD, APPLY(ADD, node_hold(real_nan), real_nan), imag_nan);
    return refine(refine(sort_indices(imag, descending), real, descending), nans, descending);
}

static bool is_in_order(const node *x) { return !x->size || x->shape[x->rank - 1] == 1; }

node *sort_indices(node *x, bool descending) {
    if (!x)
        return NULL;
    if (is_in_order(x))
        return node_empty_like(x, TARRY_INT64, x->rank, x->shape);
    return dtype_is_complex(x->dtype) ? complex_indices(x, descending)
                                      : call_sort(x, SORT_INDICES, descending);
}

node *sort_values(node *x, bool descending) {
    if (!x || is_in_order(x))
        return x;
    return dtype_is_complex(x->dtype) ? node_take_along_last(x, sort_indices(node_hold(x), descending))
                                      : call_sort(x, SORT_VALUES, descending);
}

static node *ranks(node *x) { return sort_indices(sort_indices(x, false), false); }

/* A value's place is its rank when both arrays are sorted together, less its rank among the values alone. The
 * sort is stable, so the order of the two arrays settles ties. */
static node *search_by_sorting(node *sorted, node *values, bool right) {
    int64_t count = values->size, start = right ? sorted->size : 0;
    node *flat = node_reshape(node_hold(values), 1, &count), *among_values = ranks(node_hold(flat));
    node *both = right ? node_join(sorted, flat, 0) : node_join(flat, sorted, 0);
    node *places = APPLY(SUBTRACT, node_slice(ranks(both), 0, start, count), among_values);
    places = node_reshape(places, values->rank, values->shape);
    node_drop(values);
    return places;
}

node *sort_search(node *sorted, node *values, bool right) {
    if (!sorted || !values)
        return node_finish(NULL, 2, (node *[]){sorted, values});
    if (!sorted->size || !values->size) {
        node_drop(sorted);
        return node_empty_like(values, TARRY_INT64, values->rank, values->shape);
    }
    if (dtype_is_complex(sorted->dtype))
        return search_by_sorting(sorted, values, right);
    return node_call((call_identity){LIBRARY_SEARCH, 0, right}, TARRY_INT64, values->rank, values->shape, 2,
                     (node *[]){sorted, values});
}

static node *along(node *(*sort)(node *, bool), const tarry_array *x, int axis, bool descending) {
    if ((axis = shape_axis(axis, x->rank)) < 0 ||
        (sort == sort_indices && shape_check(x->rank, x->shape, TARRY_INT64)))
        return NULL;
    node *rows = node_move_axis(handle_operand(x), axis, x->rank - 1);
    return node_move_axis(sort(rows, descending), x->rank - 1, axis);
}

tarry_array *tarry_sort(const tarry_array *x, int axis, bool descending) {
    return CALL_BEGIN(x) ? call_result(along(sort_values, x, axis, descending)) : NULL;
}

tarry_array *tarry_argsort(const tarry_array *x, int axis, bool descending) {
    return CALL_BEGIN(x) ? call_result(along(sort_indices, x, axis, descending)) : NULL;
}
