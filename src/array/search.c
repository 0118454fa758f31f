/* Recording searches of one array's elements in another's. */
#include "array/sort.h"
#include "graph/gather.h"
#include "graph/rearrange.h"

/* Two arrays in one dtype. No dtype holds both int64 and uint64, so there the values take that of the table,
 * and those that it cannot hold are `beyond` all of its elements. */
typedef struct search {
    node *table, *values, *beyond;
    bool has_mixed_signs;
} search;

static search prepare(const tarry_array *table, const tarry_array *values) {
    const tarry_array *arrays[] = {table, values};
    tarry_device *device = handle_first_device(2, arrays);
    tarry_dtype dtype = handle_promote(2, arrays);
    search s = {0};
    if (dtype == DTYPE_NONE)
        return s;
    bool are_exact = !dtype_is_inexact(table->dtype) && !dtype_is_inexact(values->dtype);
    tarry_dtype value_dtype = dtype;
    if (are_exact &&
        (dtype_is_inexact(dtype) || handle_excess(table, dtype) || handle_excess(values, dtype))) {
        dtype = table->dtype == TARRY_UINT64 ? TARRY_UINT64 : TARRY_INT64;
        value_dtype = values->dtype == TARRY_UINT64 ? TARRY_UINT64 : TARRY_INT64;
    }
    s.table = handle_operand_as(table, dtype, device);
    s.values = s.table ? node_cast(handle_operand_as(values, value_dtype, device), dtype) : NULL;
    if ((s.has_mixed_signs = value_dtype != dtype))
        s.beyond = APPLY(LESS, node_cast(node_hold(s.values), TARRY_INT64), node_int64_beside(s.values, 0));
    return s;
}

static node *searchsorted(const tarry_array *sorted, const tarry_array *values, bool right) {
    if (sorted->rank != 1)
        return fail_null(TARRY_ERROR_SHAPE, "the sorted array must be a vector, but has shape %s",
                         shape_text(sorted->rank, sorted->shape).text);
    search s = prepare(sorted, values);
    node *places = sort_search(s.table, s.values, right);
    if (!s.has_mixed_signs)
        return places;
    return APPLY(WHERE, s.beyond,
                 node_int64_beside(places, sorted->dtype == TARRY_UINT64 ? 0 : sorted->shape[0]), places);
}

tarry_array *tarry_searchsorted(const tarry_array *sorted, const tarry_array *values, bool right) {
    return CALL_BEGIN(sorted, values) ? call_result(searchsorted(sorted, values, right)) : NULL;
}

static node *isin(const tarry_array *x, const tarry_array *set) {
    int64_t count = shape_size(set->rank, set->shape);
    search s = prepare(set, x);
    if (!count) {
        node_drop(s.table);
        node_drop(s.beyond);
        return node_empty_like(s.values, TARRY_BOOL, x->rank, x->shape);
    }
    node *sorted = sort_values(node_reshape(s.table, 1, &count), false);
    node *places = sort_search(node_slice(node_hold(sorted), 0, 0, count - 1), node_hold(s.values), false);
    node *found = APPLY(EQUAL, node_take_along_last(sorted, places), s.values);
    return s.has_mixed_signs ? APPLY(LOGICAL_AND, found, APPLY(LOGICAL_NOT, s.beyond)) : found;
}

tarry_array *tarry_isin(const tarry_array *x, const tarry_array *set) {
    return CALL_BEGIN(x, set) ? call_result(isin(x, set)) : NULL;
}
