/* Choosing a stencil's patch, and laying its threads over the space. */
#include "jit/plan/stencil.h"

#include "jit/plan/width.h"
#include "jit/plan/window.h"

/* Measured on an H100, with `./dev bench --parts stencils`. The code of a patch may be larger than in other
 * shapes, since the compiler soon merges what its points share. */
enum {
    THREADS = 128,
    STRIP = PLAN_WARP,
    WIDE_ROWS = 4,   /* of a patch whose rows are whole vectors */
    NARROW_ROWS = 8, /* of any other */
    PATCH_COST = 4 * PLAN_KERNEL_COST,
    WORD_BYTES = 8,   /* the fewest bytes in which narrow elements are stored */
    SKEWED_LANES = 8, /* the most that are stored together at any address */
    FEWEST_TAPS = 3,
    FEWEST_POINTS = 1 << 18
};

#define EACH_ACCESS(p, a) for (program_access *a = (p)->accesses; a < (p)->accesses + (p)->access_count; a++)

/* Walks the bordered axes forwards, and puts them next after axis 0. */
static void order_axes(program *p) {
    uint64_t early = 1;
    EACH_ACCESS(p, a) {
        if (!a->rule)
            continue;
        early |= UINT64_C(1) << window_border_axis(a);
        if (a->strides[window_border_axis(a)] < 0)
            program_reverse_axis(p, window_border_axis(a));
    }
    int order[PROGRAM_MAX_RANK], count = 0;
    for (int is_early = 1; is_early >= 0; is_early--)
        for (int axis = 0; axis < p->rank; axis++)
            if ((int)(early >> axis & 1) == is_early)
                order[count++] = axis;
    program_permute_axes(p, order);
}

/* Merges a tiny axis 0 with the next, if only that one's borders keep them apart. Returns its extent, or 1.
 */
static int merge_channels(program *p) {
    int64_t channels = p->extents[0];
    if (p->rank == 1 || channels >= PLAN_TINY_EXTENT)
        return 1;
    EACH_ACCESS(p, a)
    if (a->rule ? a->strides[0] != 0 : !access_continues(p, a, 0, 1))
        return 1;
    EACH_ACCESS(p, a) {
        if (a->rule && a->strides[1]) {
            a->offset *= channels;
            a->limit *= channels;
            a->strides[0] = 1;
        }
    }
    p->extents[0] *= p->extents[1];
    int order[PROGRAM_MAX_RANK] = {0};
    for (int axis = 1; axis < p->rank; axis++)
        order[axis] = axis + 1;
    p->rank--;
    program_permute_axes(p, order);
    return (int)channels;
}

/* The outermost axis along which taps are shifted. Threads along the others share through the cache. */
static int choose_axis_1(const kernel_form *form) {
    int chosen = form->rank > 1;
    for (const access_plan *a = form->accesses; a < form->accesses + form->access_count; a++)
        for (int axis = chosen + 1; axis < PLAN_WINDOW_AXES; axis++)
            chosen = a->shifts[axis] ? axis : chosen;
    return chosen;
}

/* The lanes with which every store is one aligned vector. If that would be less than a word of narrow
 * elements, they are skewed instead: eight where they fit, so that fewer of the loads are of neighbours
 * beside the patch. */
static int choose_lanes(program *p, int ideal) {
    int lanes = ideal, narrowest = WORD_BYTES;
    while (lanes > p->extents[0] || (p->rank > 1 && p->extents[0] % lanes))
        lanes /= 2;
    EACH_ACCESS(p, a) {
        if (a->role != ACCESS_STORE)
            continue;
        if (a->strides[0] != 1)
            return 1;
        lanes = width_along(p, a, 0, lanes);
        narrowest = (int)min64(narrowest, element_size(a));
    }
    int word = narrowest < 4 ? WORD_BYTES / narrowest : 1;
    if (lanes >= ideal || lanes >= word || word > p->extents[0])
        return lanes;
    return min64(ideal, p->extents[0]) >= SKEWED_LANES ? SKEWED_LANES : word;
}

static void choose_patch(kernel_form *form, program *p, int multiprocessors) {
    int cost = plan_code_cost(p), widest = width_ideal(p, 0), ideal = widest;
    while (ideal > 1 && ideal * cost > PATCH_COST / 2)
        ideal /= 2;
    int lanes = choose_lanes(p, ideal);
    int rows = p->rank == 1 ? 1 : lanes == widest ? WIDE_ROWS : NARROW_ROWS;
    int64_t enough = 4L * THREADS * multiprocessors; /* patches to keep the card busy */
    while (rows > 1 && (rows > p->extents[form->axis_1] || rows * lanes * cost > PATCH_COST ||
                        program_size(p) < enough * rows * lanes))
        rows /= 2;
    form->lanes[0] = (int16_t)lanes;
    form->lanes[1] = (int16_t)rows;
}

static int8_t step_of(int64_t stride) {
    return (int8_t)(stride == 0 || stride == 1 ? stride : PLAN_ANY_STEP);
}

static void plan_accesses(kernel_form *form, program *p) {
    int lanes = form->lanes[0];
    bool is_aligned = true;
    EACH_ACCESS(p, a)
    is_aligned &= a->role != ACCESS_STORE || width_along(p, a, 0, lanes) == lanes;
    if (p->extents[0] % lanes)
        *(p->rank == 1 && is_aligned ? &form->ragged : &form->overlaps) = true;
    EACH_ACCESS(p, a) {
        access_plan *out = &form->accesses[a - p->accesses];
        out->steps[0] = step_of(a->strides[0]);
        out->steps[1] = (int8_t)(form->axis_1 ? step_of(a->strides[form->axis_1]) : 0);
        if (a->role != ACCESS_STORE)
            continue;
        out->width = (int8_t)(form->overlaps ? 1 : width_along(p, a, 0, lanes));
        out->shifted = (int8_t)(out->width < lanes && lanes <= SKEWED_LANES && element_size(a) < 4 &&
                                lanes * element_size(a) >= WORD_BYTES);
        form->exchanges = (int16_t)(form->exchanges || out->shifted);
    }
    window_plan_widths(form, p);
}

static bool has_whole_sectors(const program *p) {
    const program_access *store = program_first_store(p);
    return (access_phase(store) | (uint64_t)(store->strides[1] * element_size(store))) % PLAN_SECTOR_BYTES ==
           0;
}

/* A block is a strip of columns on several lines, unless that would leave too many threads idle. Strips that
 * share sectors take a quarter longer. */
static void lay_threads(plan *out, const program *p) {
    kernel_form *form = &out->form;
    int64_t lanes = form->lanes[0], extent = p->extents[0], lines = 1;
    int64_t columns = form->ragged ? extent / lanes + extent % lanes : divide_up(extent, lanes);
    out->tiles[1] = form->axis_1 ? divide_up(p->extents[form->axis_1], form->lanes[1]) : 1;
    for (int axis = 1; axis < p->rank; axis++)
        lines *= axis == form->axis_1 ? out->tiles[1] : p->extents[axis];
    out->sides[0] = columns;
    out->sides[1] = lines;
    int64_t strips = divide_up(columns, STRIP);
    bool has_strips = lines >= STRIP && 8 * (strips * STRIP - columns) <= columns && has_whole_sectors(p);
    form->threads = THREADS;
    form->tile[0] = (int16_t)(has_strips ? STRIP : 0);
    out->tiles[0] = has_strips ? strips : columns;
    out->blocks =
        has_strips ? strips * divide_up(lines, THREADS / STRIP) : divide_up(columns * lines, THREADS);
}

/* Patches overlap at the ends of the axes, where one may compute with what another has overwritten. */
static bool is_plain(program *p) {
    for (int i = 0; i < p->instruction_count; i++)
        if (p->instructions[i].code == CODE_APPLY && p->instructions[i].slot == TARRY_OP_GATHER)
            return false;
    EACH_ACCESS(p, a)
    if (a->role == ACCESS_GUARD || (a->strides[0] != 1 && (a->strides[0] || a->role == ACCESS_STORE)))
        return false;
    return !p->custom_count;
}

static int most_taps(const kernel_form *form) {
    int taps[PROGRAM_MAX_ACCESSES] = {0}, most = 0;
    for (const access_plan *a = form->accesses; a < form->accesses + form->access_count; a++)
        most = (int)max64(most, ++taps[a->window]);
    return most;
}

bool stencil_plan(plan *out, program *p, int multiprocessors) {
    kernel_form *form = &out->form;
    bool has_borders = program_has_borders(p);
    if (!has_borders && (program_size(p) < FEWEST_POINTS || p->extents[0] < 2L * PLAN_WARP || !is_plain(p)))
        return false;
    order_axes(p);
    form->channels = (int16_t)merge_channels(p);
    form->rank = (int16_t)p->rank;
    window_group(form, p);
    if (!has_borders && most_taps(form) < FEWEST_TAPS)
        return false;
    form->shape = LOOP_STENCIL;
    form->axis_1 = (int16_t)choose_axis_1(form);
    choose_patch(form, p, multiprocessors);
    plan_accesses(form, p);
    lay_threads(out, p);
    return true;
}
