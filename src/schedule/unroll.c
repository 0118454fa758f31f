/* Where unrolling is possible. schedule/costs.c says where it pays. */
#include "schedule/unroll.h"

#include "jit/plan/plan.h"
#include "jit/program/unroll.h"
#include "lower/row.h"
#include "schedule/fuse.h"
#include "schedule/kernel.h"
#include "schedule/rows.h"

bool unroll_fits(const partition *p, const use *u, int reduction) {
    return !kernel_is_for_reading(p, u->kernel) && rows_fit(p, u->kernel, reduction, true);
}

bool unroll_is_preferred(const partition *p, const use *u, int reduction) {
    return p->measures[reduction].unrolls ||
           (cost_prefers_unrolled(p->snapshot->device, partition_node(p, reduction)) &&
            !map_still_axes(&u->kernel->space, u->visit.map));
}

/* A reduction of which only a part is wanted is stored whole, so that all its views agree to the last bit. */
bool unroll_is_better(const partition *p, int reduction, int number, const demand *d) {
    const node *n = partition_node(p, reduction);
    const use *only = p->values[number].uses->next ? NULL : p->values[number].uses;
    if (!cost_may_unroll(n) || d->elements < (double)n->size)
        return false;
    if (only && fuse_admits(p, only, reduction))
        return unroll_is_preferred(p, only, reduction);
    EACH_USE (p, number, u)
        if (!unroll_fits(p, u, reduction))
            return false;
    return cost_favours_unrolling(p->snapshot->device, n, &p->measures[reduction], d);
}

/* The innermost axis of a result that has one element for each row, if it is tiny; else MAP_NO_AXIS. */
static int tiny_axis(const space *s) {
    uint32_t row = space_row(s);
    int innermost = MAP_NO_AXIS;
    for (int j = 0; j < s->rank; j++)
        if (!(row >> j & 1) && (innermost == MAP_NO_AXIS || s->map->axes[j] > s->map->axes[innermost]))
            innermost = j;
    return innermost != MAP_NO_AXIS && row && map_still_axes(s, s->map) == row &&
                   cost_is_tiny_axis(s->extents[innermost], space_points(s, row))
               ? innermost
               : MAP_NO_AXIS;
}

int64_t unroll_sharers(const use *u) {
    const space *s = &u->kernel->space;
    int axis = tiny_axis(s);
    return axis != MAP_NO_AXIS && u->visit.map->axes[axis] == MAP_NO_AXIS ? s->extents[axis] : 1;
}

static int work_of(const program *p) {
    int work = 0;
    for (int i = 0; i < p->instruction_count; i++)
        work += instruction_cost(p, &p->instructions[i]);
    return work;
}

void unroll_tiny_axis(lowering *l) {
    program *p = &l->program;
    int axis = tiny_axis(l->space);
    if (axis == MAP_NO_AXIS || p->custom_count)
        return;
    program *unrolled = arena_take(l->space->arena, sizeof *unrolled);
    if (unroll_axis(unrolled, p, axis) &&
        plan_arguments_fit(p->rank, unrolled->access_count, p->scalar_words) &&
        cost_favours_sharing((int)p->extents[axis] * work_of(p), work_of(unrolled)))
        *p = *unrolled;
}
