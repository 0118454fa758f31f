/* Reordering, reversing and merging the axes of a program. */
#include "jit/program/program.h"

static void permute(int64_t *values, int count, const int *order) {
    int64_t permuted[PROGRAM_MAX_RANK];
    for (int i = 0; i < count; i++)
        permuted[i] = values[order[i]];
    for (int i = 0; i < count; i++)
        values[i] = permuted[i];
}

void program_permute_axes(program *p, const int *order) {
    permute(p->extents, p->rank, order);
    for (int i = 0; i < p->access_count; i++)
        permute(p->accesses[i].strides, p->rank, order);
}

int access_axis_order(const program *p, const program_access *a, int *order) {
    int count = 0;
    for (int axis = 0; axis < p->rank; axis++) {
        if (p->extents[axis] == 1 || a->strides[axis] == 0)
            continue;
        int place = count++;
        for (; place > 0 && abs64(a->strides[order[place - 1]]) > abs64(a->strides[axis]); place--)
            order[place] = order[place - 1];
        order[place] = axis;
    }
    return count;
}

void program_reverse_axis(program *p, int axis) {
    for (program_access *a = p->accesses; a < p->accesses + p->access_count; a++) {
        a->offset += a->strides[axis] * (p->extents[axis] - 1);
        a->strides[axis] = -a->strides[axis];
    }
}

static bool continues(const program *p, int inner, int outer) {
    for (int i = 0; i < p->access_count; i++)
        if (!access_continues(p, &p->accesses[i], inner, outer))
            return false;
    return true;
}

/* Walks the listed axes forwards for `lead`, and merges what it can. Returns how many are left in the list.
 */
static int merge_axes(program *p, const program_access *lead, int count, int *order) {
    int kept = 0;
    for (int i = 0; i < count; i++) {
        int axis = order[i];
        if (lead->strides[axis] < 0)
            program_reverse_axis(p, axis);
        if (kept && continues(p, order[kept - 1], axis))
            p->extents[order[kept - 1]] *= p->extents[axis];
        else
            order[kept++] = axis;
    }
    return kept;
}

static void append_unit_axis(program *p, int64_t stride) {
    for (int i = 0; i < p->access_count; i++)
        p->accesses[i].strides[p->rank] = stride;
    p->extents[p->rank++] = 1;
}

void program_simplify(program *p) { program_simplify_like(p, program_first_store(p)); }

void program_simplify_like(program *p, const program_access *lead) {
    int order[PROGRAM_MAX_RANK];
    p->rank = merge_axes(p, lead, access_axis_order(p, lead, order), order);
    program_permute_axes(p, order);
    if (p->rank == 0)
        append_unit_axis(p, 1);
}

/* Lists a set of axes in lead's order, with those along which it stands still last and innermost first. */
static int list_axes(const program *p, const program_access *lead, uint32_t set, int *order) {
    int moving[PROGRAM_MAX_RANK], moving_count = access_axis_order(p, lead, moving), count = 0;
    for (int i = 0; i < moving_count; i++)
        if (set >> moving[i] & 1)
            order[count++] = moving[i];
    for (int axis = p->rank; axis-- > 0;)
        if (set >> axis & 1 && !lead->strides[axis])
            order[count++] = axis;
    return count;
}

void program_simplify_rows(program *p, uint32_t reduced, const program_access *lead) {
    int order[PROGRAM_MAX_RANK];
    p->row_rank = merge_axes(p, lead, list_axes(p, lead, reduced, order), order);
    int *others = order + p->row_rank;
    p->rank = p->row_rank + merge_axes(p, lead, list_axes(p, lead, ~reduced, others), others);
    program_permute_axes(p, order);
    if (p->rank == p->row_rank)
        append_unit_axis(p, 0);
}

void program_simplify_scan(program *p, const int64_t *steps, const program_access *lead) {
    int order[PROGRAM_MAX_RANK], count = access_axis_order(p, lead, order);
    int64_t inner_points = 1;
    for (int i = 0; i < count && !steps[order[i]]; i++)
        inner_points *= p->extents[order[i]];
    program_access walk = {0};
    uint32_t row = 0;
    for (int axis = 0; axis < p->rank; axis++) {
        walk.strides[axis] = steps[axis] ? steps[axis] : lead->strides[axis];
        row |= (uint32_t)(steps[axis] != 0) << axis;
    }
    program_simplify_rows(p, row, &walk);
    for (; inner_points > 1; p->inner_rank++)
        inner_points /= p->extents[p->row_rank + p->inner_rank];
}
