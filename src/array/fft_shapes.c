/* Recording what surrounds a Fourier transform: padding, rearranging a spectrum, and its frequencies. */
#include <inttypes.h>

#include "array/fft.h"
#include "graph/rearrange.h"
#include "graph/scale.h"

node *fft_fit(node *x, const int64_t *shape) {
    if (!x || shape_equal(x->rank, x->shape, x->rank, shape))
        return x;
    int rank = x->rank;
    node *zeros = node_empty_like(node_hold(x), x->dtype, rank, shape);
    return node_piecewise(2, (node *[]){zeros, node_crop(x, shape)}, (const int64_t[2 * TARRY_MAX_RANK]){0},
                          rank, shape);
}

int fft_list_axes(const tarry_array *x, int count, const int64_t *axes, int *listed) {
    uint32_t set;
    if (count == -1)
        count = x->rank, axes = NULL;
    if ((axes || count < 0) && shape_axis_set(count, axes, x->rank, &set))
        return -1;
    if (count > x->rank) {
        error_record(TARRY_ERROR_INDEX, "shape %s has fewer than %d axes", shape_text(x->rank, x->shape).text,
                     count);
        return -1;
    }
    for (int i = 0; i < count; i++)
        listed[i] = axes ? shape_axis(axes[i], x->rank) : x->rank - count + i;
    return count;
}

static node *shift(const tarry_array *x, int count, const int64_t *axes, bool back) {
    int listed[TARRY_MAX_RANK];
    node *n = (count = fft_list_axes(x, count, axes, listed)) < 0 ? NULL : handle_operand(x);
    for (int i = 0; i < count; i++)
        n = node_roll(n, x->shape[listed[i]] / (back ? -2 : 2), listed[i]);
    return n;
}

tarry_array *tarry_fftshift(const tarry_array *x, int count, const int64_t *axes) {
    return CALL_BEGIN(x) ? call_result(shift(x, count, axes, false)) : NULL;
}

tarry_array *tarry_ifftshift(const tarry_array *x, int count, const int64_t *axes) {
    return CALL_BEGIN(x) ? call_result(shift(x, count, axes, true)) : NULL;
}

static node *frequencies(int64_t length, double spacing, tarry_dtype dtype, bool is_real) {
    if (length < 1)
        return fail_null(TARRY_ERROR_SHAPE, "the length is %" PRId64 ", and must be at least 1", length);
    if (spacing == 0)
        return fail_null(TARRY_ERROR_ARGUMENT, "the spacing of the samples is 0");
    int64_t bins = is_real ? length / 2 + 1 : length;
    tarry_device *device = dtype_check(dtype) || shape_check(1, &bins, TARRY_INT64) ? NULL : device_current();
    if (!device)
        return NULL;
    if (dtypes[dtype].kind != TARRY_KIND_FLOAT)
        return fail_null(TARRY_ERROR_DTYPE, "frequencies are floats, not %s", dtypes[dtype].name);
    node *k = node_index(device, 1, &bins, 0, NULL);
    if (k && !is_real) {
        node *is_negative = APPLY(GREATER, node_hold(k), node_integer_like(k, (length - 1) / 2));
        k = APPLY(WHERE, is_negative, node_index(device, 1, &bins, -length, NULL), k);
    }
    return node_cast(node_scale(node_cast(k, TARRY_FLOAT64), 1 / ((double)length * spacing)), dtype);
}

tarry_array *tarry_fftfreq(int64_t length, double spacing, tarry_dtype dtype) {
    call_begin(__func__, 0, NULL);
    return call_result(frequencies(length, spacing, dtype, false));
}

tarry_array *tarry_rfftfreq(int64_t length, double spacing, tarry_dtype dtype) {
    call_begin(__func__, 0, NULL);
    return call_result(frequencies(length, spacing, dtype, true));
}
