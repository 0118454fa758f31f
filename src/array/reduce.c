/* Recording reductions, each as one reducer with element-wise work before and after it. */
#include "graph/reduce.h"

#include <string.h>

#include "array/handle.h"

/* A reduction of one array, checked. */
typedef struct request {
    const tarry_array *x;
    reduction along;
    int64_t row; /* elements per result */
} request;

static tarry_status prepare(request *r, const tarry_array *x, int count, const int64_t *axes, bool keepdims) {
    *r = (request){.x = x, .along = {UINT32_MAX, keepdims}, .row = 1};
    if (count != -1 && shape_axis_set(count, axes, x->rank, &r->along.axes))
        return error_status();
    for (int axis = 0; axis < x->rank; axis++)
        r->row *= r->along.axes >> axis & 1 ? x->shape[axis] : 1;
    return TARRY_OK;
}

/* Reduces `value`, which has x's shape. Rows of no elements give `identity`. */
static node *reduce_rows(const request *r, reducer kind, node *value, bool identity) {
    if (!value || r->row)
        return node_reduce(kind, value, r->along);
    int64_t shape[TARRY_MAX_RANK];
    int rank = reduction_shape(r->along, value->rank, value->shape, shape);
    node *result =
        node_broadcast(node_scalar(value->device, value->dtype, TARRY_BOOL, &identity), rank, shape);
    node_drop(value);
    return result;
}

/* Integers of either sign wrap alike, so they accumulate as uint64. */
static node *accumulate(const request *r, reducer kind, node *value) {
    if (!value)
        return NULL;
    tarry_dtype dtype = value->dtype;
    bool exact = !dtype_is_inexact(dtype);
    node *total = reduce_rows(r, kind, node_cast(value, exact ? TARRY_UINT64 : dtype_widened(dtype)),
                              kind == REDUCER_PRODUCT);
    return node_cast(total, !exact                                      ? dtype
                            : dtypes[dtype].kind == TARRY_KIND_UNSIGNED ? TARRY_UINT64
                                                                        : TARRY_INT64);
}

static node *extreme(const request *r, reducer kind) {
    tarry_dtype dtype = r->x->dtype;
    if (dtype_check_ordered(dtype))
        return NULL;
    if (!r->row)
        return fail_null(TARRY_ERROR_SHAPE,
                         "shape %s is empty along the reduced axes, which leaves no result",
                         shape_text(r->x->rank, r->x->shape).text);
    if (reducers[kind].gives_index && shape_check(r->x->rank, r->x->shape, TARRY_INT64))
        return NULL;
    node *value = node_cast(handle_operand(r->x), dtype == TARRY_BOOL ? TARRY_UINT8 : dtype_widened(dtype));
    return node_cast(node_reduce(kind, value, r->along), reducers[kind].gives_index ? TARRY_INT64 : dtype);
}

static node *truth(const request *r, reducer kind) {
    node *bits = node_cast(node_cast(handle_operand(r->x), TARRY_BOOL), TARRY_UINT8);
    return node_cast(reduce_rows(r, kind, bits, kind == REDUCER_LEAST), TARRY_BOOL);
}

static node *divided(node *total, double divisor) {
    return total ? APPLY(DIVIDE, total, node_scalar(total->device, total->dtype, TARRY_FLOAT64, &divisor))
                 : NULL;
}

static tarry_dtype mean_dtype(const request *r) {
    return dtype_is_inexact(r->x->dtype) ? r->x->dtype : TARRY_FLOAT64;
}

static node *mean(const request *r) {
    tarry_dtype dtype = mean_dtype(r);
    node *total = reduce_rows(r, REDUCER_SUM, node_cast(handle_operand(r->x), dtype_widened(dtype)), false);
    if (!dtype_is_complex(dtype))
        return node_cast(divided(total, (double)r->row), dtype);
    node *real = divided(APPLY(REAL, node_hold(total)), (double)r->row);
    return APPLY(MAKE_COMPLEX, real, divided(APPLY(IMAG, total), (double)r->row));
}

/* In the dtype that it was accumulated in. */
static node *variance(const request *r, double correction) {
    node *value = node_cast(handle_operand(r->x), dtype_widened(mean_dtype(r))), *spread;
    if (dtype_is_complex(r->x->dtype)) {
        node *real = reduce_rows(r, REDUCER_SPREAD, APPLY(REAL, node_hold(value)), false);
        spread = APPLY(ADD, real, reduce_rows(r, REDUCER_SPREAD, APPLY(IMAG, value), false));
    } else {
        spread = reduce_rows(r, REDUCER_SPREAD, value, false);
    }
    double freedom = (double)r->row - correction;
    return divided(spread, freedom > 0 && r->row ? freedom : __builtin_nan(""));
}

static node *reduce(const request *r, tarry_reduction reduction) {
    switch (reduction) {
    case TARRY_REDUCE_SUM: return accumulate(r, REDUCER_SUM, handle_operand(r->x));
    case TARRY_REDUCE_PROD: return accumulate(r, REDUCER_PRODUCT, handle_operand(r->x));
    case TARRY_REDUCE_COUNT_NONZERO:
        return accumulate(r, REDUCER_SUM, node_cast(handle_operand(r->x), TARRY_BOOL));
    case TARRY_REDUCE_MIN: return extreme(r, REDUCER_LEAST);
    case TARRY_REDUCE_MAX: return extreme(r, REDUCER_GREATEST);
    case TARRY_REDUCE_ARGMIN: return extreme(r, REDUCER_WHERE_LEAST);
    case TARRY_REDUCE_ARGMAX: return extreme(r, REDUCER_WHERE_GREATEST);
    case TARRY_REDUCE_ANY: return truth(r, REDUCER_GREATEST);
    case TARRY_REDUCE_ALL: return truth(r, REDUCER_LEAST);
    default: return mean(r);
    }
}

#define FUNCTION_NAME(number, constant, name) [number] = "tarry_" #name,
static const char *const functions[] = {TARRY_REDUCTIONS(FUNCTION_NAME)};

int tarry_reduction_count(void) { return sizeof functions / sizeof *functions; }

static const char *function_of(const char *caller, tarry_reduction reduction) {
    error_enter(caller);
    if (reduction >= 0 && reduction < tarry_reduction_count())
        return functions[reduction];
    (void)fail_or_keep(reduction == -1, TARRY_ERROR_ARGUMENT, "%d is not a reduction", reduction);
    return NULL;
}

const char *tarry_reduction_name(tarry_reduction reduction) {
    const char *function = function_of(__func__, reduction);
    return function ? function + sizeof "tarry_" - 1 : NULL;
}

tarry_reduction tarry_reduction_from_name(const char *name) {
    if (!error_enter_with(__func__, name, "the name"))
        return -1;
    for (tarry_reduction reduction = 0; reduction < tarry_reduction_count(); reduction++)
        if (strcmp(name, functions[reduction] + sizeof "tarry_" - 1) == 0)
            return reduction;
    error_record(TARRY_ERROR_ARGUMENT, "no reduction is called \"%.64s\"", name);
    error_give_sentinel();
    return -1;
}

tarry_array *tarry_reduce(tarry_reduction reduction, const tarry_array *x, int count, const int64_t *axes,
                          bool keepdims) {
    const char *function = function_of(__func__, reduction);
    if (!function || !call_begin(function, 1, &x))
        return NULL;
    request r;
    return call_result(prepare(&r, x, count, axes, keepdims) ? NULL : reduce(&r, reduction));
}

#define DEFINE(number, constant, name)                                                               \
    tarry_array *tarry_##name(const tarry_array *x, int count, const int64_t *axes, bool keepdims) { \
        return tarry_reduce(constant, x, count, axes, keepdims);                                     \
    }
TARRY_REDUCTIONS(DEFINE)

static tarry_array *record_spread(const char *function, const tarry_array *x, int count, const int64_t *axes,
                                  double correction, bool keepdims, bool root) {
    if (!call_begin(function, 1, &x))
        return NULL;
    request r;
    node *n = prepare(&r, x, count, axes, keepdims) ? NULL : variance(&r, correction);
    return call_result(node_cast(root ? APPLY(SQRT, n) : n, dtype_part(mean_dtype(&r))));
}

tarry_array *tarry_var(const tarry_array *x, int count, const int64_t *axes, double correction,
                       bool keepdims) {
    return record_spread(__func__, x, count, axes, correction, keepdims, false);
}

tarry_array *tarry_std(const tarry_array *x, int count, const int64_t *axes, double correction,
                       bool keepdims) {
    return record_spread(__func__, x, count, axes, correction, keepdims, true);
}
