/* Recording a convolution, as a contraction of sliding windows. Along each axis the shorter operand gives the
 * taps and the longer one slides past them, so the order of the two does not change the work. Long
 * vectors on the CPU are a library call. */
#include "array/contract.h"
#include "array/view_rules.h"
#include "graph/call.h"
#include "graph/rearrange.h"
#include "library/convolution.h"
#include "transfer/transfer.h"

/* The run of the full convolution that is wanted along each axis. */
typedef struct section {
    int64_t starts[TARRY_MAX_RANK], shape[TARRY_MAX_RANK];
} section;

static tarry_status check_shapes(const tarry_array *x, const tarry_array *weights,
                                 tarry_convolution_mode mode) {
    const char *fault = x->rank != weights->rank ? "differ in rank" : NULL;
    bool is_longer = false, is_shorter = false;
    for (int axis = 0; !fault && axis < x->rank; axis++) {
        is_longer |= x->shape[axis] > weights->shape[axis];
        is_shorter |= x->shape[axis] < weights->shape[axis];
        if (!x->shape[axis] || !weights->shape[axis])
            fault = "must both have elements";
        else if (mode == TARRY_CONVOLUTION_VALID && is_longer && is_shorter)
            fault = "have no valid part, since neither fits within the other";
        else if (x->shape[axis] / 4 + weights->shape[axis] / 4 > INT64_MAX / 16)
            fault = "are too long to convolve";
    }
    return fault ? fail(TARRY_ERROR_SHAPE, "shapes %s and %s %s", shape_text(x->rank, x->shape).text,
                        shape_text(weights->rank, weights->shape).text, fault)
                 : TARRY_OK;
}

static section section_of(const tarry_array *x, const tarry_array *weights, tarry_convolution_mode mode) {
    section s = {0};
    for (int axis = 0; axis < x->rank; axis++) {
        int64_t n = x->shape[axis], m = weights->shape[axis];
        s.starts[axis] = mode == TARRY_CONVOLUTION_FULL   ? 0
                         : mode == TARRY_CONVOLUTION_SAME ? (m - 1) / 2
                                                          : min64(n, m) - 1;
        s.shape[axis] = mode == TARRY_CONVOLUTION_FULL   ? n + m - 1
                        : mode == TARRY_CONVOLUTION_SAME ? n
                                                         : abs64(n - m) + 1;
    }
    return s;
}

/* The box of x that starts at `corner`, with zeros where that lies outside. */
static node *cut_out(node *x, const int64_t *corner, const int64_t *shape) {
    if (!x || shape_check(x->rank, shape, x->dtype))
        return node_finish(NULL, 1, &x);
    int rank = x->rank;
    int64_t origins[2 * TARRY_MAX_RANK] = {0};
    view inside;
    view_whole(&inside, rank, x->shape);
    for (int axis = 0; axis < rank; axis++) {
        origins[rank + axis] = max64(-corner[axis], 0);
        inside.origins[axis] = max64(corner[axis], 0);
        inside.shape[axis] = min64(x->shape[axis], corner[axis] + shape[axis]) - inside.origins[axis];
    }
    node *zeros = node_constant(x->device, x->dtype, &(scalar){0}, rank, shape);
    return node_piecewise(2, (node *[]){zeros, node_view(x, &inside)}, origins, rank, shape);
}

/* An operand that slides along some axes, and gives the taps along the others. A result's axis has its number
 * as its label, and its taps have TARRY_MAX_RANK more. */
static factor windowed(node *x, uint32_t slides, const int64_t *taps, const section *s) {
    int rank = x ? x->rank : 0;
    int64_t corner[TARRY_MAX_RANK] = {0}, shape[TARRY_MAX_RANK] = {0}, windows[2 * TARRY_MAX_RANK];
    factor f = {0};
    for (int axis = 0; axis < rank; axis++) {
        corner[axis] = slides >> axis & 1 ? s->starts[axis] - (taps[axis] - 1) : 0;
        shape[axis] = slides >> axis & 1 ? s->shape[axis] + (taps[axis] - 1) : taps[axis];
        label_append(&f.axes, slides >> axis & 1 ? axis : TARRY_MAX_RANK + axis);
    }
    int count = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (slides >> axis & 1 && taps[axis] > 1) {
            windows[count++] = axis;
            windows[count++] = taps[axis];
            label_append(&f.axes, TARRY_MAX_RANK + axis);
        }
    }
    view v;
    x = cut_out(node_flip(x, ~slides), corner, shape);
    bool fits = x && !view_windows(&v, x->dtype, rank, shape, count, windows);
    f.value = fits ? node_view(x, &v) : node_finish(NULL, 1, &x);
    return f;
}

/* The two operands, which stay held until the end, and the axes along which each slides. */
typedef struct convolution {
    node *operands[2];
    uint32_t slides[2];
    int rank;
    int64_t taps[TARRY_MAX_RANK];
} convolution;

static convolution convolution_of(node *a, node *b) {
    convolution c = {.operands = {a, b}, .rank = a->rank};
    for (int axis = 0; axis < c.rank; axis++) {
        c.taps[axis] = min64(a->shape[axis], b->shape[axis]);
        c.slides[a->shape[axis] < b->shape[axis]] |= 1U << axis;
    }
    return c;
}

/* Whether an operand is multiplied by the zeros that pad the other. */
static bool meets_padding(const convolution *c, int operand, const section *s) {
    bool meets = false;
    for (int axis = 0; axis < c->rank; axis++)
        meets |= c->slides[!operand] >> axis & 1 &&
                 (s->starts[axis] < c->taps[axis] - 1 ||
                  s->starts[axis] + s->shape[axis] > c->operands[!operand]->shape[axis]);
    return meets;
}

static node *all_true_like(const node *x) {
    return node_constant(x->device, TARRY_BOOL, &(scalar){.integer = 1}, x->rank, x->shape);
}

/* Zero times an infinity is a NaN. With `masks`, what meets the padding counts as zero too. */
static node *by_windows(const convolution *c, const section *s, bool masks) {
    factor factors[2];
    for (int i = 0; i < 2; i++) {
        factors[i] = windowed(node_hold(c->operands[i]), c->slides[i], c->taps, s);
        if (masks && meets_padding(c, i, s))
            factors[i] = contract_mask(factors[i],
                                       windowed(all_true_like(c->operands[!i]), c->slides[!i], c->taps, s));
    }
    label_list result = {0};
    label_append_run(&result, 0, c->rank);
    return contract(factors[0], factors[1], &result, c->operands[0]->dtype);
}

/* Cuts off the borders along the axes from one on, so that the middle needs no mask. */
static node *by_pieces(const convolution *c, section s, int axis) {
    if (axis == c->rank)
        return by_windows(c, &s, true);
    int64_t start = s.starts[axis], end = start + s.shape[axis];
    int64_t longer = max64(c->operands[0]->shape[axis], c->operands[1]->shape[axis]);
    int64_t first = min64(max64(start, c->taps[axis] - 1), end);
    int64_t cuts[] = {start, first, min64(longer, end), end};
    node *pieces[3];
    int count = 0;
    for (int i = 0; i < 3; i++) {
        s.starts[axis] = cuts[i];
        s.shape[axis] = cuts[i + 1] - cuts[i];
        if (s.shape[axis] && !(pieces[count++] = by_pieces(c, s, i == 1 ? axis + 1 : c->rank)))
            return node_finish(NULL, count, pieces);
    }
    return node_concat(count, pieces, axis);
}

/* Clears `is_finite` unless all of x is. That waits for x, which a placeholder does not allow. */
static tarry_status check_finite(node *x, bool *is_finite) {
    *is_finite &= !(node_beneath(x) & BENEATH_PLACEHOLDER);
    if (!*is_finite)
        return TARRY_OK;
    node *each = node_cast(APPLY(ISFINITE, node_hold(x)), TARRY_UINT8);
    return transfer_reduced(REDUCER_LEAST, each, TARRY_BOOL, is_finite);
}

/* A mask leaves a stencil of a few taps whole, but makes a wider one up to 15 times slower on the CPU, and
 * pieces up to 6 times. So it is worth finding out that neither is needed, unless a GPU's wait costs more. */
static node *of_floats(const convolution *c, const section *s) {
    enum { FEW_TAPS = 9, FEW_TERMS = 1 << 20 };
    int64_t taps = shape_size(c->rank, c->taps);
    bool mask_is_cheap = taps <= FEW_TAPS || shape_size(c->rank, s->shape) <= FEW_TERMS / taps;
    bool is_finite = !(mask_is_cheap && c->operands[0]->device->gpu);
    for (int i = 0; i < 2; i++)
        if (meets_padding(c, i, s) && check_finite(c->operands[i], &is_finite))
            return NULL;
    return is_finite || mask_is_cheap ? by_windows(c, s, !is_finite) : by_pieces(c, *s, 0);
}

/* The library's dot products run forwards along both, so it takes the weights reversed. */
static node *by_library(const convolution *c, const section *s) {
    node *x = c->operands[0], *weights = c->operands[1];
    tarry_dtype dtype = dtype_widened(x->dtype);
    node *operands[] = {node_cast(node_hold(x), dtype),
                        node_cast(node_flip(node_hold(weights), UINT32_MAX), dtype)};
    return node_cast(
        node_call((call_identity){LIBRARY_CONVOLUTION, 0, 0}, dtype, c->rank, s->shape, 2, operands),
        x->dtype);
}

static node *record(const convolution *c, const section *s) {
    const node *x = c->operands[0], *weights = c->operands[1];
    int last = c->rank - 1;
    if (shape_check(c->rank, s->shape, x->dtype))
        return NULL;
    int64_t results = shape_size(c->rank, s->shape);
    if (results > INT64_MAX / shape_size(c->rank, c->taps))
        return fail_null(TARRY_ERROR_SHAPE, "a convolution of shapes %s and %s is too large",
                         shape_text(c->rank, x->shape).text, shape_text(c->rank, weights->shape).text);
    if (!dtype_is_inexact(x->dtype) || last < 0)
        return by_windows(c, s, false);
    bool is_called = weights->size == weights->shape[last] &&
                     convolution_is_worth_a_call(x->device->gpu, results, c->taps[last]);
    return is_called ? by_library(c, s) : of_floats(c, s);
}

static node *convolve(const tarry_array *x, const tarry_array *weights, tarry_convolution_mode mode,
                      bool correlates) {
    if (mode < TARRY_CONVOLUTION_FULL || mode > TARRY_CONVOLUTION_VALID)
        return fail_null(TARRY_ERROR_ARGUMENT, "%d is not a mode of convolution", mode);
    node *a, *b;
    if (check_shapes(x, weights, mode) || contract_operands(x, weights, &a, &b))
        return NULL;
    if (correlates && !(b = node_flip(contract_conjugate(b), UINT32_MAX)))
        return node_finish(NULL, 1, &a);
    convolution c = convolution_of(a, b);
    section s = section_of(x, weights, mode);
    node *result = record(&c, &s);
    node_finish(NULL, 2, c.operands);
    return result;
}

tarry_array *tarry_convolve(const tarry_array *x, const tarry_array *weights, tarry_convolution_mode mode) {
    return CALL_BEGIN(x, weights) ? call_result(convolve(x, weights, mode, false)) : NULL;
}

tarry_array *tarry_correlate(const tarry_array *x, const tarry_array *weights, tarry_convolution_mode mode) {
    return CALL_BEGIN(x, weights) ? call_result(convolve(x, weights, mode, true)) : NULL;
}
