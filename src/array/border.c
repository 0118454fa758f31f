/* Recording pads whose border is made of the array's own elements. */
#include <string.h>

#include "array/handle.h"
#include "array/pad.h"
#include "graph/gather.h"

/* A border that is wider than the array goes over it more than once, which no view does. */
static node *wide_side(node *x, border_rule rule, int axis, int64_t first, int64_t count) {
    int64_t extent = x->shape[axis], shape[TARRY_MAX_RANK], sources[TARRY_MAX_RANK], along[TARRY_MAX_RANK];
    int64_t period = rule == BORDER_WRAP ? extent : rule == BORDER_SYMMETRIC ? 2 * extent : 2 * extent - 2;
    for (int own = 0; own < x->rank; own++) {
        shape[own] = own == axis ? count : x->shape[own];
        sources[own] = own == axis ? VIEW_NO_SOURCE : own;
        along[own] = own == axis ? count : 1;
    }
    node *places = node_index(x->device, x->rank, along, first, NULL);
    places = APPLY(REMAINDER, places, node_integer_like(places, period));
    if (rule != BORDER_WRAP) {
        node *last = node_integer_like(places, period - (rule == BORDER_SYMMETRIC));
        places = APPLY(MINIMUM, places, APPLY(SUBTRACT, last, node_hold(places)));
    }
    return node_gather(node_hold(x), places, axis, x->rank, shape, sources);
}

/* The `count` elements before x along an axis, or after it. It leaves the hold on x. */
static node *side(node *x, border_rule rule, int axis, bool after, int64_t count) {
    int64_t extent = x->shape[axis], skipped = rule == BORDER_REFLECT;
    view v;
    view_whole(&v, x->rank, x->shape);
    v.shape[axis] = count;
    if (rule == BORDER_EDGE) {
        v.sources[axis] = VIEW_NO_SOURCE;
        v.origins[axis] = after ? extent - 1 : 0;
    } else if (count + skipped > extent) {
        return wide_side(x, rule, axis, after ? extent : -count, count);
    } else if (rule == BORDER_WRAP) {
        v.origins[axis] = after ? 0 : extent - count;
    } else {
        v.steps[axis] = -1;
        v.origins[axis] = after ? extent - 1 - skipped : count - 1 + skipped;
    }
    return node_view(node_hold(x), &v);
}

/* Takes over the hold on x. Every rule repeats a single element. */
static node *pad_axis(node *x, border_rule rule, int axis, int64_t before, int64_t after) {
    if (!x || !(before || after))
        return x;
    int rank = x->rank;
    int64_t extent = x->shape[axis], shape[TARRY_MAX_RANK], origins[3 * TARRY_MAX_RANK] = {0};
    memcpy(shape, x->shape, rank * sizeof(int64_t));
    shape[axis] += before + after;
    origins[rank + axis] = before + extent;
    origins[2 * rank + axis] = before;
    rule = extent == 1 ? BORDER_EDGE : rule;
    node *pieces[3] = {side(x, rule, axis, false, before), side(x, rule, axis, true, after), x};
    return node_bordered(rule, 3, pieces, origins, rank, shape);
}

static node *pad(const tarry_array *x, int count, const int64_t *widths, tarry_border mode) {
    static const border_rule rules[] = {[TARRY_BORDER_EDGE] = BORDER_EDGE,
                                        [TARRY_BORDER_REFLECT] = BORDER_REFLECT,
                                        [TARRY_BORDER_SYMMETRIC] = BORDER_SYMMETRIC,
                                        [TARRY_BORDER_WRAP] = BORDER_WRAP};
    if (mode < 0 || mode >= (int)(sizeof rules / sizeof *rules))
        return fail_null(TARRY_ERROR_ARGUMENT, "%d is not a kind of border", mode);
    int64_t shape[TARRY_MAX_RANK];
    if (pad_shape(x, count, widths, shape))
        return NULL;
    for (int axis = 0; axis < x->rank; axis++)
        if (shape[axis] && !x->shape[axis])
            return fail_null(TARRY_ERROR_SHAPE, "axis %d of shape %s has no element to pad it with", axis,
                             shape_text(x->rank, x->shape).text);
    node *padded = handle_operand(x);
    if (!shape_size(x->rank, shape))
        return node_empty_like(padded, x->dtype, x->rank, shape);
    for (int axis = 0; axis < x->rank; axis++, widths += 2)
        padded = pad_axis(padded, rules[mode], axis, widths[0], widths[1]);
    return padded;
}

tarry_array *tarry_pad_border(const tarry_array *x, int count, const int64_t *widths, tarry_border border) {
    return CALL_BEGIN(x) ? call_result(pad(x, count, widths, border)) : NULL;
}
