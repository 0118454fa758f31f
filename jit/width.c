/* Vector widths, from alignment. An integer's lowest set bit is the largest power of two that divides it, so
 * everything that must be a multiple of the width is or-ed together. */
#include "jit/width.h"

static int lowest_bit(uint64_t bits) { return (int)(bits & -bits); }

/* The strides of the axes outside [first, end). */
static uint64_t other_strides(const program *p, const program_access *a, int first, int end) {
    uint64_t bits = 0;
    for (int axis = 0; axis < p->rank; axis++)
        bits |= axis >= first && axis < end ? 0 : (uint64_t)a->strides[axis];
    return bits;
}

/* Where vectors that run along axes [first, end), forwards or backwards, may start and stay in memory. */
static uint64_t alignment(const program *p, const program_access *a, int first, int end) {
    uint64_t size = (uint64_t)dtypes[a->dtype].size, address = access_address(a);
    if (a->strides[first] < 0)
        address += size;
    uint64_t bytes = address | other_strides(p, a, first, end) * size | VECTOR_BYTES;
    return bytes & (size - 1) ? 1 : bytes >> __builtin_ctzll(size);
}

/* Where the guards of an access change along an axis. */
static uint64_t guard_edges(const program *p, const program_access *a, int axis) {
    uint64_t bits = 0;
    while (a->guard != PROGRAM_NONE) {
        a = &p->accesses[a->guard];
        int64_t step = a->strides[axis];
        if (abs64(step) > 1)
            return 1;
        if (step)
            bits |=
                (uint64_t)(a->offset + (step < 0)) | (uint64_t)a->limit | other_strides(p, a, axis, axis + 1);
    }
    return bits;
}

int width_along(const program *p, const program_access *a, int axis, int most) {
    if (!access_is_memory(a) || abs64(a->strides[axis]) != 1)
        return 1;
    return lowest_bit(alignment(p, a, axis, axis + 1) | guard_edges(p, a, axis) | (uint64_t)most);
}

int width_through(const program *p, const program_access *a, int end, int most) {
    if (!access_is_memory(a) || a->strides[0] != 1)
        return 1;
    for (int axis = 1; axis < end; axis++)
        if (!access_continues(p, a, axis - 1, axis))
            return 1;
    for (int guard = a->guard; guard != PROGRAM_NONE; guard = p->accesses[guard].guard)
        for (int axis = 0; axis < end; axis++)
            if (p->accesses[guard].strides[axis])
                return 1;
    return lowest_bit(alignment(p, a, 0, end) | (uint64_t)most);
}

static int8_t step_of(int64_t stride) { return (int8_t)(abs64(stride) <= 1 ? stride : PLAN_ANY_STEP); }

static void plan_access(access_plan *out, const kernel_form *form, const program *p,
                        const program_access *a) {
    *out = (access_plan){.role = (int8_t)a->role, .dtype = (int8_t)a->dtype, .guard = (int8_t)a->guard};
    out->steps[0] = step_of(a->strides[0]);
    if (form->wraps) {
        out->width = (int8_t)width_through(p, a, p->rank, form->lanes[0]);
        return;
    }
    int width = width_along(p, a, 0, lowest_bit((uint64_t)form->lanes[0]));
    if (form->axis_1) {
        out->steps[1] = step_of(a->strides[form->axis_1]);
        int other = width_along(p, a, form->axis_1, form->lanes[1]);
        out->along = (int8_t)(other > width);
        width = other > width ? other : width;
    }
    if (form->shape == LOOP_INTERLEAVED && a->strides[0] && abs64(a->strides[1]) == form->lanes[0]) {
        out->steps[1] = (int8_t)a->strides[1];
        width =
            (int)max64(width, width_through(p, a, 2, lowest_bit((uint64_t)form->lanes[0] * form->lanes[1])));
    }
    out->width = (int8_t)width;
}

void width_plan_accesses(kernel_form *form, const program *p) {
    for (int i = 0; i < p->access_count; i++)
        plan_access(&form->accesses[i], form, p, &p->accesses[i]);
}
