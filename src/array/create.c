/* Making arrays from host memory, other devices, constants and ranges. */
#include <math.h>

#include "array/handle.h"
#include "transfer/transfer.h"

/* The current device, if the shape is valid. */
static tarry_device *device_for(int rank, const int64_t *shape, tarry_dtype dtype) {
    return shape_check(rank, shape, dtype) ? NULL : device_current();
}

static node *filled_on(tarry_device *device, int rank, const int64_t *shape, tarry_dtype dtype, bool one) {
    return device ? node_broadcast(node_scalar(device, dtype, TARRY_BOOL, &one), rank, shape) : NULL;
}

static node *from_host(const void *data, tarry_dtype from, int rank, const int64_t *shape,
                       const int64_t *strides, tarry_dtype as) {
    tarry_device *device =
        shape_check(rank, shape, from) || dtype_check_cast(from, as) ? NULL : device_for(rank, shape, as);
    if (!device)
        return NULL;
    if (shape_size(rank, shape) == 0)
        return filled_on(device, rank, shape, as, false);
    return transfer_upload(device, data, from, rank, shape, strides, as);
}

tarry_array *tarry_from_host(const void *data, tarry_dtype dtype, int rank, const int64_t *shape) {
    call_begin(__func__, 0, NULL);
    return call_result(from_host(data, dtype, rank, shape, NULL, dtype));
}

tarry_array *tarry_from_host_strided(const void *data, tarry_dtype from, int rank, const int64_t *shape,
                                     const int64_t *strides, tarry_dtype as) {
    call_begin(__func__, 0, NULL);
    return call_result(from_host(data, from, rank, shape, strides, as));
}

tarry_array *tarry_to_device(const tarry_array *x, tarry_device *device) {
    if (!error_enter_with(__func__, device, "the device") || !CALL_BEGIN(x))
        return NULL;
    return call_result(x->device == device ? handle_value(x) : transfer_to_device(handle_value(x), device));
}

static tarry_array *weak(const char *function, tarry_dtype dtype, scalar value) {
    call_begin(function, 0, NULL);
    return call_result(node_constant(NULL, dtype, &value, 0, NULL));
}

tarry_array *tarry_bool(bool value) { return weak(__func__, TARRY_BOOL, (scalar){.words = {value}}); }

tarry_array *tarry_int(int64_t value) {
    return weak(__func__, TARRY_INT64, (scalar){.words = {(uint64_t)value}});
}

tarry_array *tarry_uint(uint64_t value) { return weak(__func__, TARRY_UINT64, (scalar){.words = {value}}); }

tarry_array *tarry_float(double value) { return weak(__func__, TARRY_FLOAT64, (scalar){.parts = {value}}); }

tarry_array *tarry_complex(double real, double imag) {
    return weak(__func__, TARRY_COMPLEX128, (scalar){.parts = {real, imag}});
}

tarry_array *tarry_full(int rank, const int64_t *shape, const tarry_array *fill, tarry_dtype dtype) {
    if (!CALL_BEGIN(fill))
        return NULL;
    tarry_device *device = device_for(rank, shape, dtype);
    return call_result(node_broadcast(handle_scalar_as(fill, "the fill", dtype, device), rank, shape));
}

static tarry_array *constant(const char *function, int rank, const int64_t *shape, tarry_dtype dtype,
                             bool one) {
    call_begin(function, 0, NULL);
    return call_result(filled_on(device_for(rank, shape, dtype), rank, shape, dtype, one));
}

tarry_array *tarry_zeros(int rank, const int64_t *shape, tarry_dtype dtype) {
    return constant(__func__, rank, shape, dtype, false);
}

tarry_array *tarry_ones(int rank, const int64_t *shape, tarry_dtype dtype) {
    return constant(__func__, rank, shape, dtype, true);
}

tarry_array *tarry_empty(int rank, const int64_t *shape, tarry_dtype dtype) {
    return constant(__func__, rank, shape, dtype, false);
}

tarry_array *tarry_full_like(const tarry_array *x, const tarry_array *fill) {
    if (!CALL_BEGIN(x, fill))
        return NULL;
    node *value = handle_scalar_as(fill, "the fill", x->dtype, handle_first_device(1, &x));
    return call_result(node_broadcast(value, x->rank, x->shape));
}

static tarry_array *constant_like(const char *function, const tarry_array *x, bool one) {
    if (!call_begin(function, 1, &x))
        return NULL;
    return call_result(filled_on(handle_first_device(1, &x), x->rank, x->shape, x->dtype, one));
}

tarry_array *tarry_zeros_like(const tarry_array *x) { return constant_like(__func__, x, false); }

tarry_array *tarry_ones_like(const tarry_array *x) { return constant_like(__func__, x, true); }

tarry_array *tarry_empty_like(const tarry_array *x) { return constant_like(__func__, x, false); }

/* start + i * step, in the dtype of start and step. */
static node *progression(tarry_device *device, int64_t count, node *start, node *step) {
    node *i = step ? node_cast(node_index(device, 1, &count, 0, NULL), step->dtype) : NULL;
    return APPLY(ADD, start, APPLY(MULTIPLY, i, step));
}

static double real_value(const tarry_array *x) {
    return x->dtype == TARRY_FLOAT64 ? x->node->value.parts[0] : (double)handle_exact_value(x);
}

/* How many steps lie between the bounds; INT64_MAX if there are too many. */
static int64_t range_length(const tarry_array *const *bounds, bool exact) {
    if (!exact) {
        double span = real_value(bounds[1]) - real_value(bounds[0]), step = real_value(bounds[2]);
        if (step > 0 ? span <= 0 : span >= 0)
            return 0;
        /* The start is an element even if the quotient underflows. */
        double length = fmax(ceil(span / step), 1);
        return length < 0x1p63 ? (int64_t)length : INT64_MAX;
    }
    __int128_t step = handle_exact_value(bounds[2]);
    __int128_t length =
        (handle_exact_value(bounds[1]) - handle_exact_value(bounds[0]) + step - (step < 0 ? -1 : 1)) / step;
    return length <= 0 ? 0 : length < INT64_MAX ? (int64_t)length : INT64_MAX;
}

static node *arange(const tarry_array *const *bounds, tarry_dtype dtype) {
    bool exact = true;
    for (int i = 0; i < 3; i++) {
        if (bounds[i]->device || dtype_is_complex(bounds[i]->dtype))
            return fail_null(TARRY_ERROR_ARGUMENT, "start, stop and step must be real weak scalars");
        if (!isfinite(real_value(bounds[i])))
            return fail_null(TARRY_ERROR_ARGUMENT, "a bound or step is %g", real_value(bounds[i]));
        exact &= bounds[i]->dtype != TARRY_FLOAT64;
    }
    if (real_value(bounds[2]) == 0)
        return fail_null(TARRY_ERROR_ARGUMENT, "the step is 0");
    int64_t count = range_length(bounds, exact);
    tarry_device *device = dtype_check(dtype) ? NULL : device_for(1, &count, TARRY_INT64);
    if (!device)
        return NULL;
    /* Integer arithmetic wraps, so either 64-bit type is exact for the elements that it can hold. */
    bool high = handle_exact_value(bounds[0]) > INT64_MAX || handle_exact_value(bounds[1]) > INT64_MAX;
    tarry_dtype wide = !exact                                       ? TARRY_FLOAT64
                       : high && handle_exact_value(bounds[0]) >= 0 ? TARRY_UINT64
                                                                    : TARRY_INT64;
    if (exact && handle_exact_value(bounds[0]) == 0 && handle_exact_value(bounds[2]) == 1)
        return node_cast(node_index(device, 1, &count, 0, NULL), dtype);
    node *start = node_scalar(device, wide, bounds[0]->dtype, &bounds[0]->node->value);
    node *step = node_scalar(device, wide, bounds[2]->dtype, &bounds[2]->node->value);
    return node_cast(progression(device, count, start, step), dtype);
}

tarry_array *tarry_arange(const tarry_array *start, const tarry_array *stop, const tarry_array *step,
                          tarry_dtype dtype) {
    return CALL_BEGIN(start, stop, step)
               ? call_result(arange((const tarry_array *[]){start, stop, step}, dtype))
               : NULL;
}

static node *spaced(node *start, node *stop, int64_t count, bool endpoint) {
    tarry_device *device = start->device;
    int64_t last = count - 1, intervals = max64(endpoint ? last : count, 1);
    node *step = APPLY(DIVIDE, APPLY(SUBTRACT, node_hold(stop), node_hold(start)),
                       node_scalar(device, start->dtype, TARRY_INT64, &intervals));
    node *values = progression(device, count, node_hold(start), step);
    if (!endpoint || count < 2)
        return values;
    node *is_last = APPLY(EQUAL, node_index(device, 1, &count, 0, NULL),
                          node_scalar(device, TARRY_INT64, TARRY_INT64, &last));
    return APPLY(WHERE, is_last, node_hold(stop), values);
}

static node *linspace(const tarry_array *start, const tarry_array *stop, int64_t count, tarry_dtype dtype,
                      bool endpoint) {
    tarry_dtype wide =
        dtype_is_complex(start->dtype) || dtype_is_complex(stop->dtype) ? TARRY_COMPLEX128 : TARRY_FLOAT64;
    tarry_device *device = dtype_check_cast(wide, dtype) ? NULL : device_for(1, &count, wide);
    node *first = handle_scalar_as(start, "start", wide, device);
    node *last = first ? handle_scalar_as(stop, "stop", wide, device) : NULL;
    node *values = last ? node_cast(spaced(first, last, count, endpoint), dtype) : NULL;
    node_drop(first);
    node_drop(last);
    return values;
}

tarry_array *tarry_linspace(const tarry_array *start, const tarry_array *stop, int64_t count,
                            tarry_dtype dtype, bool endpoint) {
    return CALL_BEGIN(start, stop) ? call_result(linspace(start, stop, count, dtype, endpoint)) : NULL;
}

tarry_array *tarry_eye(int64_t rows, int64_t columns, int64_t diagonal, tarry_dtype dtype) {
    call_begin(__func__, 0, NULL);
    const int64_t shape[] = {rows, columns};
    tarry_device *device = device_for(2, shape, dtype);
    if (!device)
        return call_result(NULL);
    node *above = node_index(device, 2, shape, 0, (const int64_t[]){-1, 1});
    node *on_diagonal = APPLY(EQUAL, above, node_scalar(device, TARRY_INT64, TARRY_INT64, &diagonal));
    return call_result(node_cast(on_diagonal, dtype));
}
