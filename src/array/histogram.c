/* Recording histograms, which add ones or weights at each element's bin. */
#include <inttypes.h>

#include "array/indices.h"
#include "array/scatter.h"
#include "array/sort.h"
#include "array/tally.h"
#include "graph/gather.h"
#include "graph/rearrange.h"

/* The weights in `dtype`, or without any, int64 ones. */
static node *amounts(const tarry_array *x, const tarry_array *weights, tarry_dtype dtype, const node *bins) {
    if (!weights)
        return node_broadcast(node_integer_like(bins, 1), x->rank, x->shape);
    if (!shape_equal(x->rank, x->shape, weights->rank, weights->shape))
        return fail_null(TARRY_ERROR_SHAPE, "weights of shape %s do not match shape %s",
                         shape_text(weights->rank, weights->shape).text, shape_text(x->rank, x->shape).text);
    return handle_operand_as(weights, dtype, bins->device);
}

static node *add_up(node *bins, node *values, int64_t length) {
    node *zeros = values && !shape_check(1, &length, values->dtype)
                      ? node_empty_like(node_hold(values), values->dtype, 1, &length)
                      : NULL;
    return scatter_slices(zeros, 0, 1, bins, values, TARRY_COMBINE_ADD);
}

static tarry_status find_length(const tarry_array *x, node *bins, int64_t *length) {
    bool has_sign = dtypes[x->dtype].kind == TARRY_KIND_SIGNED;
    if (!bins->size || (!has_sign && dtypes[x->dtype].largest < (double)*length))
        return TARRY_OK;
    uint64_t greatest = 0;
    if (tally_farthest(bins, 0, &greatest))
        return error_status();
    if (greatest > INT64_MAX && has_sign)
        return fail(TARRY_ERROR_ARGUMENT, "an element is negative: %" PRId64, (int64_t)greatest);
    if (greatest >= INT64_MAX)
        return fail(TARRY_ERROR_SHAPE, "an element is too large to have a bin: %" PRIu64, greatest);
    *length = max64(*length, (int64_t)greatest + 1);
    return TARRY_OK;
}

static node *bincount(const tarry_array *x, const tarry_array *weights, int64_t length) {
    if (dtype_is_inexact(x->dtype))
        return fail_null(TARRY_ERROR_DTYPE, "only integers can be counted, not %s", dtypes[x->dtype].name);
    if (length < 0)
        return fail_null(TARRY_ERROR_ARGUMENT, "the least length is negative: %" PRId64, length);
    node *bins = node_cast(handle_operand(x), TARRY_INT64);
    node *values = bins && !find_length(x, bins, &length) ? amounts(x, weights, TARRY_FLOAT64, bins) : NULL;
    return add_up(bins, values, length);
}

tarry_array *tarry_bincount(const tarry_array *x, int64_t least_length) {
    return CALL_BEGIN(x) ? call_result(bincount(x, NULL, least_length)) : NULL;
}

tarry_array *tarry_bincount_weighted(const tarry_array *x, const tarry_array *weights, int64_t least_length) {
    return CALL_BEGIN(x, weights) ? call_result(bincount(x, weights, least_length)) : NULL;
}

/* The functions below borrow x and the edges, which have one dtype. */

static node *edge_at(node *edges, int64_t i) {
    return node_reshape(node_slice(node_hold(edges), 0, i, 1), 0, NULL);
}

static node *clipped(node *bins, const node *edges) {
    return APPLY(CLIP, bins, node_integer_like(bins, 0), node_integer_like(bins, edges->size - 2));
}

/* 1 where x has reached the edge at an index, and otherwise 0. */
static node *has_reached(node *x, node *edges, node *indices) {
    return node_cast(APPLY(GREATER_EQUAL, node_hold(x), node_take(node_hold(edges), indices, 0)),
                     TARRY_INT64);
}

/* Gives one more than each element's bin. Arithmetic may miss by one, since the edges were rounded, so the
 * guess is then compared with them. */
static node *even_bins(node *x, node *edges) {
    node *low = node_cast(edge_at(edges, 0), TARRY_FLOAT64);
    node *width = APPLY(SUBTRACT, node_cast(edge_at(edges, edges->size - 1), TARRY_FLOAT64), node_hold(low));
    node *share = APPLY(DIVIDE, APPLY(SUBTRACT, node_cast(node_hold(x), TARRY_FLOAT64), low), width);
    node *guess = clipped(
        node_cast(APPLY(MULTIPLY, share, node_integer_like(share, edges->size - 1)), TARRY_INT64), edges);
    node *next = APPLY(ADD, node_hold(guess), node_integer_like(guess, 1));
    node *reached = APPLY(ADD, has_reached(x, edges, node_hold(guess)), has_reached(x, edges, next));
    return APPLY(ADD, guess, reached);
}

/* An element that lies in no bin goes to an extra one after the last, which the caller drops. */
static node *find_bins(node *x, node *edges, bool evenly_spaced) {
    node *next = evenly_spaced ? even_bins(x, edges) : sort_search(node_hold(edges), node_hold(x), true);
    node *bins = clipped(APPLY(SUBTRACT, next, node_integer_like(next, 1)), edges);
    node *inside = APPLY(BITWISE_AND, APPLY(GREATER_EQUAL, node_hold(x), edge_at(edges, 0)),
                         APPLY(LESS_EQUAL, node_hold(x), edge_at(edges, edges->size - 1)));
    return APPLY(WHERE, inside, bins, node_integer_like(bins, edges->size - 1));
}

static node *histogram(const tarry_array *x, const tarry_array *weights, const tarry_array *edges,
                       bool evenly_spaced) {
    tarry_dtype dtype = handle_promote(2, (const tarry_array *[]){x, edges});
    if (dtype == DTYPE_NONE || dtype_check_ordered(dtype))
        return NULL;
    if (edges->rank != 1 || edges->shape[0] < 2)
        return fail_null(TARRY_ERROR_SHAPE, "edges have one axis and at least two elements, not shape %s",
                         shape_text(edges->rank, edges->shape).text);
    node *elements = handle_operand_as(x, dtype, edges->device);
    node *bounds = elements ? handle_operand_as(edges, dtype, edges->device) : NULL;
    node *bins = bounds ? find_bins(elements, bounds, evenly_spaced) : NULL;
    node_drop(elements);
    node_drop(bounds);
    node *values = bins ? amounts(x, weights, weights ? weights->dtype : TARRY_INT64, bins) : NULL;
    node *totals = add_up(bins, values, edges->shape[0]);
    return totals ? node_slice(totals, 0, 0, edges->shape[0] - 1) : NULL;
}

tarry_array *tarry_histogram(const tarry_array *x, const tarry_array *edges, bool evenly_spaced) {
    return CALL_BEGIN(x, edges) ? call_result(histogram(x, NULL, edges, evenly_spaced)) : NULL;
}

tarry_array *tarry_histogram_weighted(const tarry_array *x, const tarry_array *weights,
                                      const tarry_array *edges, bool evenly_spaced) {
    return CALL_BEGIN(x, weights, edges) ? call_result(histogram(x, weights, edges, evenly_spaced)) : NULL;
}
