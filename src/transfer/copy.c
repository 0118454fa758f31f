/* The geometry of copies: ordering their axes, and cutting them into parts. */
#include "transfer/copy.h"

void copy_set_side(const copy *c, copy_side *side, void *data, tarry_dtype dtype, tarry_stream *stream) {
    side->data = data;
    side->dtype = dtype;
    side->stream = stream;
    side->memory = TARRY_MEMORY_HOST;
    shape_dense_strides(c->rank, c->shape, side->strides);
}

static void shift(copy *c, int axis, int64_t steps) {
    c->to.data += steps * c->to.strides[axis] * dtypes[c->to.dtype].size;
    c->from.data += steps * c->from.strides[axis] * dtypes[c->from.dtype].size;
}

static void set_axis(copy *c, int axis, int64_t extent, int64_t to_stride, int64_t from_stride) {
    c->shape[axis] = extent;
    c->to.strides[axis] = to_stride;
    c->from.strides[axis] = from_stride;
}

static void move_axis(copy *c, int to, int from) {
    set_axis(c, to, c->shape[from], c->to.strides[from], c->from.strides[from]);
}

/* The key by which axes are sorted. A stride of 0 wraps to the greatest, so that its axis goes outermost. */
static uint64_t reach(int64_t stride) { return (uint64_t)stride - 1; }

static void sort_axes(copy *c, const copy_side *leader) {
    int kept = 0;
    for (int axis = 0; axis < c->rank; axis++) {
        int64_t extent = c->shape[axis], sign = leader->strides[axis] < 0 ? -1 : 1;
        if (extent == 1)
            continue;
        if (sign < 0)
            shift(c, axis, extent - 1);
        int64_t to = sign * c->to.strides[axis], from = sign * c->from.strides[axis];
        int at = kept++;
        for (; at > 0 && reach(leader->strides[at - 1]) < reach(leader == &c->to ? to : from); at--)
            move_axis(c, at, at - 1);
        set_axis(c, at, extent, to, from);
    }
    if (!kept)
        set_axis(c, kept++, 1, 1, 1);
    c->rank = kept;
}

void copy_arrange(copy *c, const copy_side *leader) {
    sort_axes(c, leader);
    int last = 0;
    for (int axis = 1; axis < c->rank; axis++) {
        bool continues = c->to.strides[last] == c->to.strides[axis] * c->shape[axis] &&
                         c->from.strides[last] == c->from.strides[axis] * c->shape[axis];
        if (continues)
            c->shape[axis] *= c->shape[last];
        move_axis(c, continues ? last : ++last, axis);
    }
    c->rank = last + 1;
}

/* Parts take all of the axes inside this one, and `*steps` along it. */
static int cut_axis(const copy *c, int64_t most, int64_t *steps) {
    int axis = c->rank - 1;
    for (*steps = most; axis > 0 && c->shape[axis] <= *steps; axis--)
        *steps /= c->shape[axis];
    return axis;
}

int64_t copy_part_count(const copy *c, int64_t most) {
    int64_t steps;
    int axis = cut_axis(c, most, &steps);
    return shape_size(axis, c->shape) * divide_up(c->shape[axis], steps);
}

void copy_part(const copy *c, int64_t most, int64_t number, copy *part) {
    int64_t steps;
    int axis = cut_axis(c, most, &steps);
    int64_t along = divide_up(c->shape[axis], steps), start = number % along * steps;
    *part = *c;
    shift(part, axis, start);
    part->shape[axis] = min64(steps, c->shape[axis] - start);
    for (number /= along; --axis >= 0; number /= c->shape[axis]) {
        shift(part, axis, number % c->shape[axis]);
        part->shape[axis] = 1;
    }
}
