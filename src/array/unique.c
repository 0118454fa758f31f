/* Recording the distinct elements of an array: those of its sort that differ from the one before, or for
 * integers that lie close together, those whose bins are not empty. */
#include "array/sort.h"
#include "array/tally.h"
#include "execute/execute.h"
#include "graph/call.h"
#include "graph/gather.h"
#include "graph/rearrange.h"
#include "graph/reduce.h"
#include "graph/scan.h"
#include "graph/scatter.h"
#include "transfer/transfer.h"

/* Counting must repay the wait for the extremes. Its bins must stay in a GPU's cache, or be few enough for
 * each of the CPU's threads to have its own. */
enum { FEWEST_COUNTED = 1 << 15, ELEMENTS_PER_BIN = 4, MOST_GPU_BINS = 1 << 21, MOST_CPU_BINS = 1 << 16 };

/* The order of the results. A sort gives the first two from its values, and needs its indices for the others.
 * Counting gives all but INDICES. */
enum { VALUES, COUNTS, INVERSE, INDICES };

/* It borrows a sorted vector, and the order that gave it if indices or the inverse are wanted. */
static tarry_status find_runs(const tarry_array *x, node *sorted, node *order, bool equal_nan,
                              node **results) {
    int64_t count, size = sorted->size;
    node *heads = sort_run_bounds(sorted, false, equal_nan);
    if (tally_sum(heads, &count)) {
        node_drop(heads);
        return error_status();
    }
    node *starts = node_compact(node_index(sorted->device, 1, &size, 0, NULL), node_hold(heads), count);
    node *ends = sort_add_element(node_slice(node_hold(starts), 0, 1, count - 1), size, true);
    results[VALUES] = node_take_along_last(node_hold(sorted), node_hold(starts));
    if (order) {
        node *numbers = APPLY(SUBTRACT, node_running_count(node_hold(heads)), node_int64_beside(sorted, 1));
        results[INDICES] = node_take_along_last(node_hold(order), node_hold(starts));
        results[INVERSE] = node_reshape(node_permute(numbers, node_hold(order)), x->rank, x->shape);
    }
    results[COUNTS] = APPLY(SUBTRACT, ends, starts);
    node_drop(heads);
    return TARRY_OK;
}

static tarry_status by_sorting(const tarry_array *x, node *flat, bool needs_order, bool equal_nan,
                               node **results) {
    node *order = needs_order ? sort_indices(node_hold(flat), false) : NULL,
         *sorted = sort_values(flat, false);
    tarry_status status =
        !sorted || (needs_order && !order) || execute_store_many(1 + needs_order, (node *[]){sorted, order})
            ? error_status()
            : find_runs(x, sorted, order, equal_nan, results);
    node_drop(sorted);
    node_drop(order);
    return status;
}

/* The integers from `least` on, which wraps for a uint64. There are none if sorting is better. */
typedef struct bin_range {
    int64_t least, count;
} bin_range;

/* Too many elements are left to the sort, which refuses them without reading one. */
static tarry_status find_bins(node *flat, bin_range *bins) {
    if (dtype_is_inexact(flat->dtype) || flat->size < FEWEST_COUNTED ||
        flat->size > INT64_C(1) << CALL_MOST_ELEMENT_BITS)
        return TARRY_OK;
    node *numbers = node_cast(node_hold(flat), flat->dtype == TARRY_BOOL ? TARRY_UINT8 : flat->dtype);
    reduction all = {.axes = UINT32_MAX};
    node *ends[] = {node_reduce(REDUCER_LEAST, node_hold(numbers), all),
                    node_reduce(REDUCER_GREATEST, numbers, all)};
    int64_t greatest = 0;
    bool failed = !ends[0] || !ends[1] || execute_store_many(2, ends) ||
                  transfer_element(ends[0], TARRY_INT64, &bins->least) ||
                  transfer_element(ends[1], TARRY_INT64, &greatest);
    node_drop(ends[0]);
    node_drop(ends[1]);
    uint64_t span = (uint64_t)greatest - (uint64_t)bins->least;
    int64_t most = min64(flat->size / ELEMENTS_PER_BIN, flat->device->gpu ? MOST_GPU_BINS : MOST_CPU_BINS);
    bins->count = span < (uint64_t)most ? (int64_t)span + 1 : 0;
    return failed ? error_status() : TARRY_OK;
}

/* Gives no indices. Outside code may have changed the elements since their extremes were found. */
static tarry_status by_counting(const tarry_array *x, node *flat, bin_range range, node **results) {
    node *bins = node_cast(flat, TARRY_INT64);
    bins = APPLY(SUBTRACT, bins, node_integer_like(bins, range.least));
    bins = APPLY(CLIP, bins, node_integer_like(bins, 0), node_integer_like(bins, range.count - 1));
    if (!bins)
        return error_status();
    node *counts = node_empty_like(node_hold(bins), scan_counter(bins->size), 1, &range.count);
    counts = node_scatter(counts, node_hold(bins), node_integer_like(counts, 1), TARRY_COMBINE_ADD,
                          SCATTER_REPEATS);
    node *filled = node_cast(node_hold(counts), TARRY_BOOL);
    int64_t count;
    tarry_status status =
        !counts || execute_store_many(1, &counts) ? error_status() : tally_sum(filled, &count);
    if (!status) {
        node *places =
            node_compact(node_index(bins->device, 1, &range.count, 0, NULL), node_hold(filled), count);
        node *numbers = APPLY(SUBTRACT, node_running_count(node_hold(filled)), node_integer_like(bins, 1));
        results[COUNTS] = node_cast(node_take_along_last(node_hold(counts), node_hold(places)), TARRY_INT64);
        results[VALUES] = node_cast(APPLY(ADD, places, node_integer_like(bins, range.least)), x->dtype);
        results[INVERSE] = node_reshape(node_take_along_last(numbers, node_hold(bins)), x->rank, x->shape);
    }
    node_drop(bins);
    node_drop(counts);
    node_drop(filled);
    return status;
}

static tarry_status unique(const tarry_array *x, bool equal_nan, tarry_array **const *places) {
    int64_t size = shape_size(x->rank, x->shape);
    node *results[HANDLE_MOST_RESULTS] = {0};
    if (shape_check(x->rank, x->shape, TARRY_INT64))
        return error_status();
    node *flat = node_reshape(handle_operand(x), 1, &size);
    if (!size) {
        results[INDICES] = node_empty_like(node_hold(flat), TARRY_INT64, 1, &size);
        results[INVERSE] = node_empty_like(node_hold(flat), TARRY_INT64, x->rank, x->shape);
        results[COUNTS] = node_hold(results[INDICES]);
        results[VALUES] = flat;
        return handle_give_results(HANDLE_MOST_RESULTS, results, places);
    }
    bin_range bins = {0};
    if (!flat || (!places[INDICES] && find_bins(flat, &bins))) {
        node_drop(flat);
        return error_status();
    }
    bool needs_order = places[INDICES] || places[INVERSE];
    tarry_status status = bins.count ? by_counting(x, flat, bins, results)
                                     : by_sorting(x, flat, needs_order, equal_nan, results);
    int count = bins.count ? INDICES : needs_order ? HANDLE_MOST_RESULTS : INVERSE;
    return status ? status : handle_give_results(count, results, places);
}

tarry_status tarry_unique(const tarry_array *x, bool equal_nan, tarry_array **values, tarry_array **indices,
                          tarry_array **inverse, tarry_array **counts) {
    return CALL_BEGIN(x)
               ? call_status(unique(x, equal_nan, (tarry_array * *[]){values, counts, inverse, indices}))
               : error_status();
}
