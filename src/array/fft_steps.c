/* Breaking a Fourier transform into the steps that its device has: library calls over a few axes each, and
 * programs for the rest. */
#include "array/fft.h"
#include "graph/call.h"
#include "graph/rearrange.h"
#include "graph/scale.h"
#include "library/fft.h"

static uint32_t bit(int axis) { return UINT32_C(1) << axis; }
static int highest(uint32_t axes) { return 31 - __builtin_clz(axes); }

/* Of the axes that need transforming, the highest `count`. */
static uint32_t choose(const node *x, uint32_t axes, int count) {
    uint32_t chosen = 0;
    for (int axis = x->rank - 1; axis >= 0 && count; axis--)
        if (axes & bit(axis) && x->shape[axis] > 1)
            chosen |= bit(axis), count--;
    return chosen;
}

/* x with `others` and then `last` moved to its end, or moved back from there. */
static node *move_to_end(node *x, uint32_t others, int last, bool back) {
    if (!x)
        return NULL;
    int64_t order[TARRY_MAX_RANK];
    for (int axis = 0, kept = 0, moved = x->rank - 1 - __builtin_popcount(others); axis < x->rank; axis++) {
        int place = axis == last ? x->rank - 1 : others & bit(axis) ? moved++ : kept++;
        order[back ? axis : place] = back ? place : axis;
    }
    return node_permute_axes(x, order);
}

/* `extent` is the result's along the last of the axes. */
static node *call(node *x, fft_kind kind, int first, int count, int64_t extent) {
    if (!x)
        return NULL;
    int64_t shape[TARRY_MAX_RANK];
    for (int axis = 0; axis < x->rank; axis++)
        shape[axis] = axis == first + count - 1 ? extent : x->shape[axis];
    tarry_dtype real = dtype_part(x->dtype);
    return node_call((call_identity){LIBRARY_FFT, fft_result(kind), fft_settings(kind, first, count)},
                     kind == FFT_TO_REAL ? real : dtype_complex(real), x->rank, shape, 1, &x);
}

static node *call_at_end(node *x, fft_kind kind, uint32_t others, int last, int64_t extent) {
    int count = __builtin_popcount(others) + 1, first = x ? x->rank - count : 0;
    return move_to_end(call(move_to_end(x, others, last, false), kind, first, count, extent), others, last,
                       true);
}

static node *call_complex(node *z, uint32_t axes, bool inverse) {
    fft_kind kind = inverse ? FFT_INVERSE : FFT_FORWARD;
    int first = __builtin_ctz(axes), last = highest(axes), count = __builtin_popcount(axes);
    int64_t outer = shape_size(first, z->shape), inner = shape_size(z->rank - last - 1, z->shape + last + 1);
    if (last - first + 1 == count &&
        (inner == 1 || fft_takes_columns(z->device->gpu, outer, z->size / outer / inner, inner)))
        return call(z, kind, first, count, z->shape[last]);
    return call_at_end(z, kind, axes & ~bit(last), last, z->shape[last]);
}

static bool has_call(const node *x, int axis, int64_t length, bool is_real) {
    return fft_takes_length(x->device->gpu, length, x->size / x->shape[axis], is_real);
}

static node *by_programs(node *z, int axis, bool inverse) {
    node *(*method)(node *, bool) = fft_is_smooth(z->shape[axis]) ? fft_by_passes : fft_by_convolution;
    z = move_to_end(z, 0, axis, false);
    return z ? move_to_end(method(z, inverse), 0, axis, true) : NULL;
}

node *fft_complex(node *z, uint32_t axes, bool inverse) {
    for (uint32_t next; z && (next = choose(z, axes, 1)); axes &= ~next) {
        int axis = highest(next);
        if (has_call(z, axis, z->shape[axis], false))
            z = call_complex(z, next = choose(z, axes, fft_most_axes(z->device->gpu)), inverse);
        else
            z = by_programs(z, axis, inverse);
    }
    return z;
}

node *fft_from_real(node *x, int halved, uint32_t others) {
    if (!x)
        return NULL;
    const gpu *g = x->device->gpu;
    int64_t length = x->shape[halved], bins = length / 2 + 1;
    if (has_call(x, halved, length, true)) {
        uint32_t along = choose(x, others, fft_most_axes(g) - 1);
        return fft_complex(call_at_end(x, FFT_FROM_REAL, along, halved, bins), others & ~along, false);
    }
    node *whole = fft_complex(node_cast(x, dtype_complex(x->dtype)), bit(halved), false);
    return fft_complex(node_slice(whole, halved, 0, bins), others, false);
}

/* The nearest to z that is the spectrum of real numbers over some axes: its mean with its conjugate at the
 * negated frequencies. */
static node *symmetric_part(node *z, uint32_t axes) {
    if (!z)
        return NULL;
    tarry_dtype dtype = z->dtype;
    if (!axes)
        return node_cast(APPLY(REAL, z), dtype);
    node *negated = node_hold(z);
    for (int axis = 0; negated && axis < z->rank; axis++) {
        if (axes & bit(axis)) {
            node *zero = node_slice(node_hold(negated), axis, 0, 1);
            negated =
                node_join(zero, node_flip(node_slice(negated, axis, 1, z->shape[axis] - 1), bit(axis)), axis);
        }
    }
    return node_scale(APPLY(ADD, z, APPLY(CONJ, negated)), 0.5);
}

/* Half a spectrum, with symmetric_part applied to the bins along `halved` that are their own negatives. */
static node *make_symmetric(node *z, int halved, uint32_t others, int64_t length) {
    if (!z)
        return NULL;
    int64_t strides[TARRY_MAX_RANK] = {0};
    strides[halved] = 1;
    node *bin = node_index(z->device, z->rank, z->shape, 0, strides), *result = node_hold(z);
    for (int64_t i = 0; bin && i < 2 - length % 2; i++) {
        node *there = APPLY(EQUAL, node_hold(bin), node_integer_like(bin, i * length / 2));
        node *plane = others ? node_slice(node_hold(z), halved, i * length / 2, 1) : node_hold(z);
        result = APPLY(WHERE, there, symmetric_part(plane, others), result);
    }
    node_drop(z);
    node_drop(bin);
    return bin ? result : node_finish(NULL, 1, &result);
}

static node *half_of_real_part(node *z, tarry_dtype dtype) {
    return node_cast(node_scale(APPLY(REAL, z), 0.5), dtype);
}

/* Real numbers are twice the real part of the sum over half of their spectrum, in which the bins that are
 * their own negatives count half. */
static node *to_real_by_complex(node *z, int halved, int64_t length, double factor) {
    int64_t shape[TARRY_MAX_RANK], inner_bins = (length - 1) / 2;
    for (int axis = 0; axis < z->rank; axis++)
        shape[axis] = axis == halved ? length : z->shape[axis];
    node *first = half_of_real_part(node_slice(node_hold(z), halved, 0, 1), z->dtype);
    node *last = half_of_real_part(node_slice(node_hold(z), halved, length / 2, 1 - length % 2), z->dtype);
    z = node_join(node_join(first, node_slice(z, halved, 1, inner_bins), halved), last, halved);
    return node_scale(APPLY(REAL, fft_complex(fft_fit(z, shape), bit(halved), true)), 2 * factor);
}

node *fft_to_real(node *z, int halved, uint32_t others, int64_t length, double factor) {
    if (!z)
        return NULL;
    const gpu *g = z->device->gpu;
    bool is_called = has_call(z, halved, length, true);
    uint32_t along = is_called ? choose(z, others, fft_most_axes(g) - 1) : 0;
    if (!(z = fft_complex(z, others & ~along, true)))
        return NULL;
    if (!is_called)
        return to_real_by_complex(z, halved, length, factor);
    if (!g)
        return fft_scale(call_at_end(z, FFT_TO_REAL, along, halved, length), factor);
    z = fft_scale(make_symmetric(z, halved, along, length), factor);
    return call_at_end(z, FFT_TO_REAL, along, halved, length);
}
