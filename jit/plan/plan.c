/* Chooses a loop shape from a program's strides, and the size of its patches. */
#include "jit/plan/plan.h"

#include <string.h>

#include "jit/plan/box.h"
#include "jit/plan/rows.h"
#include "jit/plan/scan.h"
#include "jit/plan/stencil.h"
#include "jit/plan/tile.h"
#include "jit/plan/width.h"
#include "jit/plan/window.h"

enum { THREADS = 256, EXCHANGED_BYTES = 32 << 10 };

const char *const loop_names[] = {"linear", "strided", "interleaved", "tiled",   "reduce", "boxed",
                                  "scan",   "scatter", "select",      "stencil", "packed"};

int plan_code_cost(const program *p) {
    int cost = 0;
    for (const instruction *i = p->instructions; i < p->instructions + p->instruction_count; i++)
        cost += (int)max64(instruction_cost(p, i), i->code != CODE_SCALAR && i->code != CODE_ARGUMENT);
    return cost;
}

/* How many copies of the instructions a kernel may hold: a power of two. */
static int unroll_budget(const program *p) {
    int cost = plan_code_cost(p), copies = PLAN_MOST_COPIES;
    while (copies > 1 && copies * cost > PLAN_KERNEL_COST)
        copies /= 2;
    return copies;
}

/* Stores decide the lanes: narrow loads meet again in the cache, but narrow stores each reach memory. */
static int row_lanes(const program *p, int most) {
    while (p->rank > 1 && p->extents[0] % most)
        most /= 2;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_STORE)
            most = width_along(p, a, 0, most);
    return most;
}

static int wrapping_lanes(const program *p, int most) {
    while (most > p->extents[0])
        most /= 2;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_STORE)
            most = width_through(p, a, most);
    return most;
}

static bool has_narrow_loads(const program *p) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_LOAD && a->strides[0] && width_along(p, a, 0, 2) == 1)
            return true;
    return false;
}

static int count_loads(const program *p) {
    int count = 0;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        count += a->role == ACCESS_LOAD && a->strides[0] && a->guard == PROGRAM_NONE;
    return count;
}

static void plan_rows(kernel_form *form, const program *p, int budget) {
    int ideal = program_size(p) == 1 ? 1 : (int)min64(width_ideal(p, 0), budget);
    /* Sixteen single bytes per thread would spread each load of a warp over too many cache lines. */
    int most = ideal > 8 && has_narrow_loads(p) ? 8 : ideal, lanes = row_lanes(p, most);
    /* Wrapping makes every load narrow, which costs more than it gains if there are many, as in a stencil. */
    int enough = count_loads(p) > 2 ? (int)max64(ideal / 4, 1) : 4;
    if (lanes < most && lanes < enough && p->rank > 1) {
        int wrapping = wrapping_lanes(p, most);
        form->wraps = (int16_t)(wrapping > lanes);
        lanes = form->wraps ? wrapping : lanes;
    }
    form->shape = p->rank == 1 ? LOOP_LINEAR : LOOP_STRIDED;
    form->lanes[0] = (int16_t)lanes;
    form->repeat = (int16_t)min64(ideal / lanes, 4);
    width_plan_accesses(form, p);
}

/* Axis 0 is the tiny one. */
static void plan_interleaved(kernel_form *form, const program *p, int budget) {
    int tiny = (int)p->extents[0], ideal = width_ideal(p, 1);
    while (ideal > 1 && ideal * tiny > min64(PLAN_MOST_LANES, budget))
        ideal /= 2;
    int lanes = ideal;
    while (p->rank > 2 && p->extents[1] % lanes)
        lanes /= 2;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_STORE && a->strides[1] == 1)
            lanes = width_along(p, a, 1, lanes);
    form->shape = LOOP_INTERLEAVED;
    form->axis_1 = 1;
    form->lanes[0] = (int16_t)tiny;
    form->lanes[1] = (int16_t)lanes;
    form->repeat = (int16_t)min64(ideal / lanes, 2);
    width_plan_accesses(form, p);
}

/* The axis along which a load would rather be read than in the stores' order, or 0. Leading axes on which the
 * two agree settle it only once they fill a sector. */
static int preferred_axis(const program *p, const program_access *a) {
    if (a->role != ACCESS_LOAD)
        return 0;
    int order[PROGRAM_MAX_RANK], count = access_axis_order(p, a, order);
    int64_t run = element_size(a);
    for (int i = 0, axis = 0; i < count && axis < p->rank && run < PLAN_SECTOR_BYTES; axis++) {
        if (a->strides[axis] && order[i++] != axis)
            return abs64(a->strides[order[i - 1]]) * element_size(a) < PLAN_SECTOR_BYTES ? order[i - 1] : 0;
        run *= p->extents[axis];
    }
    return 0;
}

static void move_axis_first(program *p, int first) {
    int order[PROGRAM_MAX_RANK] = {first};
    for (int axis = 0, place = 1; axis < p->rank; axis++)
        if (axis != first)
            order[place++] = axis;
    program_permute_axes(p, order);
}

/* Whether threads that each hold all of `tiny` read the load in runs, as they step along `other`. */
static bool interleaves(const program *p, const program_access *load, int tiny, int other) {
    return p->extents[tiny] <= PLAN_TINY_EXTENT &&
           p->extents[other] * element_size(load) >= 2 * PLAN_SECTOR_BYTES &&
           abs64(load->strides[other]) <= 2 * PLAN_TINY_EXTENT;
}

static void choose_shape(plan *out, program *p, int budget) {
    int preferred[PROGRAM_MAX_ACCESSES], lead = PROGRAM_NONE;
    int64_t most = 0;
    for (int i = 0; p->rank > 1 && i < p->access_count; i++) {
        preferred[i] = preferred_axis(p, &p->accesses[i]);
        int64_t bytes = preferred[i] ? access_bytes(p, &p->accesses[i]) : 0;
        if (bytes > most) {
            most = bytes;
            lead = i;
        }
    }
    if (lead == PROGRAM_NONE) {
        if (p->rank > 1 && p->extents[0] <= PLAN_TINY_EXTENT &&
            row_lanes(p, PLAN_TINY_EXTENT) < width_ideal(p, 0))
            plan_interleaved(&out->form, p, budget);
        else
            plan_rows(&out->form, p, budget);
    } else if (preferred[lead] == 1 && interleaves(p, &p->accesses[lead], 0, 1)) {
        plan_interleaved(&out->form, p, budget);
    } else if (interleaves(p, &p->accesses[lead], preferred[lead], 0)) {
        move_axis_first(p, preferred[lead]);
        plan_interleaved(&out->form, p, budget);
    } else {
        tile_plan(out, p, lead, preferred, budget);
    }
}

/* Threads past the end, wrapped rows and guarded positions all reach somewhat beyond the elements used. */
bool plan_needs_long_index(const program *p) {
    const int64_t limit = INT32_MAX - (1 << 20);
    bool needed = program_size(p) > limit;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        double reach = a->role == ACCESS_GUARD ? (double)abs64(a->offset) + (double)a->limit : 0;
        for (int axis = 0; axis < p->rank; axis++)
            reach += (double)abs64(a->strides[axis]) * (double)(p->extents[axis] - (axis > 0));
        for (uint64_t left = a->borders; left; left &= left - 1) {
            const program_access *border = &p->accesses[__builtin_ctzll(left)];
            reach += (double)border->limit * (double)abs64(a->strides[window_border_axis(border)]);
        }
        needed |= reach > (double)limit;
    }
    return needed;
}

static bool has_loose_complex(const program *p) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (access_is_memory(a) && access_is_loose(a))
            return true;
    return false;
}

/* Stages the packed stores of which a thread has more than one vector. */
static void plan_exchanges(kernel_form *form, const program *p) {
    int bytes = 0, lanes = form->lanes[0] * form->lanes[1];
    for (int i = 0; !form->loose && i < p->access_count; i++) {
        const program_access *a = &p->accesses[i];
        int size = element_size(a), more = THREADS * lanes * size;
        bool packed = a->role == ACCESS_STORE && width_is_flat(p, a) && access_phase(a) % VECTOR_BYTES == 0;
        if (packed && form->accesses[i].width < lanes && bytes + more <= EXCHANGED_BYTES) {
            bytes += more;
            form->accesses[i].staged = true;
            form->exchanges = form->repeat = 1;
        }
    }
}

static void plan_patches(plan *out, const program *p) {
    kernel_form *form = &out->form;
    if (form->shape == LOOP_INTERLEAVED)
        plan_exchanges(form, p);
    int64_t size = program_size(p), lanes = (int64_t)form->lanes[0] * form->lanes[1];
    out->blocks = divide_up(size, lanes * form->repeat * THREADS);
    form->ragged = (int16_t)(form->repeat > 1 || form->exchanges || size % lanes != 0);
}

/* Finds the innermost axis that blocks step through, along which the largest load repeats after too long. */
static void plan_reuse(plan *out, const program *p) {
    const program_access *load = program_heaviest_load(p);
    if (!load || out->form.split || access_bytes(p, load) <= PLAN_CACHED_BYTES)
        return;
    int64_t inner = 1, size = program_size(p);
    for (int axis = 0; axis < p->rank; inner *= p->extents[axis++]) {
        bool outer = axis >= out->form.batch_axis && axis >= p->row_rank;
        int64_t period = out->blocks / (size / inner);
        if (outer && !load->strides[axis] && period > 1 && inner * element_size(load) > PLAN_CACHED_BYTES) {
            out->reuse.repeats = p->extents[axis];
            out->reuse.period = period;
            out->form.regroups = true;
            return;
        }
    }
}

static void begin_plan(plan *out, const program *p) {
    memset(out, 0, offsetof(plan, form.accesses));
    out->form.lanes[0] = out->form.lanes[1] = 1;
    out->form.rank = (int16_t)p->rank;
    out->form.access_count = (int16_t)p->access_count;
    out->form.threads = THREADS;
    out->form.loose = has_loose_complex(p);
}

void plan_program(plan *out, program *p, int multiprocessors) {
    kernel_form *form = &out->form;
    int budget = unroll_budget(p);
    begin_plan(out, p);
    if (program_is_ordered(p)) {
        (p->scans ? scan_plan : scatter_plan)(out, p, budget);
        form->long_index = plan_needs_long_index(p);
        return;
    }
    if (!p->row_rank && stencil_plan(out, p, multiprocessors)) {
        form->long_index = plan_needs_long_index(p);
        return;
    }
    begin_plan(out, p);
    if (!p->row_rank)
        choose_shape(out, p, budget);
    if (p->row_rank ? box_takes_rows(p) : box_beats(form, p)) {
        begin_plan(out, p);
        box_plan(out, p, budget);
    } else if (p->row_rank) {
        rows_plan(out, p, budget);
    }
    form->long_index = plan_needs_long_index(p);
    if (form->shape < LOOP_TILED)
        plan_patches(out, p);
    if (p->rank > 1 && form->shape != LOOP_BOXED)
        plan_reuse(out, p);
}

size_t plan_key_size(const kernel_form *form, const program *p) {
    return plan_form_bytes(form) + p->instruction_count * sizeof(instruction) +
           (size_t)p->custom_count * CUSTOM_IDENTITY_BYTES;
}

void plan_key(const kernel_form *form, const program *p, char *key) {
    key = mempcpy(key, form, plan_form_bytes(form));
    key = mempcpy(key, p->instructions, p->instruction_count * sizeof(instruction));
    for (int slot = 0; slot < p->custom_count; slot++)
        key = mempcpy(key, p->customs[slot]->identity, CUSTOM_IDENTITY_BYTES);
}
