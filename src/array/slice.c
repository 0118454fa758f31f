/* The view that a list of subscripts selects: ranges, single indices, new axes and an ellipsis. */
#include <inttypes.h>
#include <string.h>
#include <tarry/view.h>

#include "array/view_rules.h"
#include "base/error.h"

/* Python's rule for a slice bound. */
static int64_t clamp_bound(int64_t bound, int64_t extent, bool backwards) {
    if (bound < 0)
        return max64(bound + extent, -backwards);
    return min64(bound, extent - backwards);
}

tarry_status view_slice_axis(view *v, int axis, int64_t start, int64_t stop, int64_t step) {
    if (step == 0)
        return fail(TARRY_ERROR_ARGUMENT, "the step for axis %d is 0", (int)v->sources[axis]);
    step = max64(step, -INT64_MAX);
    start = clamp_bound(start, v->shape[axis], step < 0);
    stop = clamp_bound(stop, v->shape[axis], step < 0);
    v->shape[axis] = divide_up(max64(step < 0 ? start - stop : stop - start, 0), abs64(step));
    v->origins[v->sources[axis]] = start;
    /* A step that is never taken may be large enough to overflow a stride. */
    v->steps[axis] = v->shape[axis] > 1 ? step : 1;
    return TARRY_OK;
}

typedef enum subscript_kind { RANGE, INDEX, NEW_AXIS, ELLIPSIS, KIND_COUNT } subscript_kind;

static subscript_kind kind_of(const int64_t *subscript) {
    static const int64_t examples[][3] = {
        [INDEX] = {TARRY_AT(0)}, [NEW_AXIS] = {TARRY_NEW_AXIS}, [ELLIPSIS] = {TARRY_ELLIPSIS}};
    for (subscript_kind kind = INDEX; !subscript[2] && kind < KIND_COUNT; kind++)
        if (subscript[1] == examples[kind][1])
            return kind;
    return RANGE;
}

/* Returns how many axes the subscripts leave whole. Fails with -1. */
static int count_whole_axes(int rank, const int64_t *shape, int count, const int64_t *numbers) {
    int counts[KIND_COUNT] = {0};
    for (int i = 0; i < count; i += 3)
        counts[kind_of(numbers + i)]++;
    int named = counts[RANGE] + counts[INDEX], result_rank = rank - counts[INDEX] + counts[NEW_AXIS];
    if (named > rank)
        error_record(TARRY_ERROR_INDEX, "%d %s are too many for shape %s", named,
                     counts[INDEX] ? "subscripts" : "ranges", shape_text(rank, shape).text);
    else if (counts[ELLIPSIS] > 1)
        error_record(TARRY_ERROR_INDEX, "there are %d ellipses, and the most is 1", counts[ELLIPSIS]);
    else if (!shape_check_rank(result_rank))
        return rank - named;
    return -1;
}

static void add_axis(view *v, int source, int64_t extent) {
    v->shape[v->rank] = extent;
    v->sources[v->rank] = source;
    v->steps[v->rank++] = 1;
}

/* Returns whether the index is in range. */
static bool pick(view *v, int axis, int64_t extent, int64_t index) {
    v->origins[axis] = index < 0 ? index + extent : index;
    return v->origins[axis] >= 0 && v->origins[axis] < extent;
}

tarry_status view_slice(view *v, int rank, const int64_t *shape, int count, const int64_t *numbers) {
    if (count < 0 || count % 3)
        return fail_or_keep(count < 0, TARRY_ERROR_ARGUMENT,
                            "ranges need a start, a stop and a step each, but there are %d numbers", count);
    if (shape_check_list("the list of ranges", count, numbers, count))
        return error_status();
    int whole = count_whole_axes(rank, shape, count, numbers), axis = 0;
    if (whole < 0)
        return error_status();
    memset(v->origins, 0, (size_t)rank * sizeof *v->origins);
    for (v->rank = 0; count; count -= 3, numbers += 3) {
        switch (kind_of(numbers)) {
        case NEW_AXIS: add_axis(v, VIEW_NO_SOURCE, 1); break;
        case ELLIPSIS:
            for (int end = axis + whole; axis < end; axis++)
                add_axis(v, axis, shape[axis]);
            break;
        case INDEX:
            if (!pick(v, axis, shape[axis], numbers[0]))
                return fail(TARRY_ERROR_INDEX, "index %" PRId64 " is out of range for axis %d of shape %s",
                            numbers[0], axis, shape_text(rank, shape).text);
            axis++;
            break;
        default:
            add_axis(v, axis, shape[axis]);
            if (view_slice_axis(v, v->rank - 1, numbers[0], numbers[1], numbers[2]))
                return error_status();
            axis++;
        }
    }
    for (; axis < rank; axis++)
        add_axis(v, axis, shape[axis]);
    return TARRY_OK;
}

tarry_status view_element(view *v, int rank, const int64_t *shape, int count, const int64_t *index) {
    if (shape_check_list("the index", count, index, TARRY_MAX_RANK))
        return error_status();
    if (count != rank)
        return fail(TARRY_ERROR_INDEX,
                    "index %s is out of range for shape %s: it needs an entry for each axis",
                    shape_text(count, index).text, shape_text(rank, shape).text);
    v->rank = 0;
    bool inside = true;
    for (int axis = 0; inside && axis < rank; axis++)
        inside = pick(v, axis, shape[axis], index[axis]);
    return inside ? TARRY_OK
                  : fail(TARRY_ERROR_INDEX, "index %s is out of range for shape %s",
                         shape_text(count, index).text, shape_text(rank, shape).text);
}
