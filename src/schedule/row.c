/* Fitting reductions into the iteration space. A kernel has one row: the axes that all its folds run over.
 * They are either added to the space, when the result has one element per row, or found among the axes along
 * which the result broadcasts the reduction, as in a softmax. */
#include "graph/view.h"
#include "schedule/lowering.h"

/* A row that is used twice should come from registers or the cache. One that lies across memory shares those
 * with many others. */
enum { LONGEST_REUSED_COLUMN = 1024 };

static int64_t row_size(const node *n) { return node_operand(n, 0)->size / n->size; }

static bool can_reuse_row(const node *n) {
    const node *x = node_operand(n, 0);
    int last = x->rank - 1;
    while (x->shape[last] == 1)
        last--;
    return row_size(n) <= (n->reduced >> last & 1 ? PROGRAM_LONGEST_REUSED_ROW : LONGEST_REUSED_COLUMN);
}

static bool add_row(space *s, const node *n) {
    const node *x = node_operand(n, 0);
    int added = 0;
    for (int axis = 0; axis < x->rank; axis++)
        added += n->reduced >> axis & 1 && x->shape[axis] > 1;
    if (s->rank + added > TARRY_MAX_RANK)
        return false;
    int64_t unit = row_size(n);
    for (int axis = 0; axis < x->rank; axis++) {
        if (!(n->reduced >> axis & 1) || x->shape[axis] == 1)
            continue;
        s->extents[s->rank] = x->shape[axis];
        s->map.axes[s->rank] = MAP_NO_AXIS;
        s->map.steps[s->rank] = 0;
        s->row_steps[s->rank++] = unit /= x->shape[axis];
    }
    return true;
}

/* The row counts through its axes in the order in which the result does. */
static void mark_row(space *s, uint32_t axes) {
    for (int j = 0; j < s->rank; j++) {
        s->row_steps[j] = axes >> j & 1;
        for (int k = 0; k < s->rank; k++) {
            bool inner = s->map.axes[k] == s->map.axes[j] ? s->map.steps[k] < s->map.steps[j]
                                                          : s->map.axes[k] > s->map.axes[j];
            s->row_steps[j] *= axes >> k & 1 && inner ? s->extents[k] : 1;
        }
    }
}

bool row_admit(lowering *l, const visit *v) {
    const node *n = v->node;
    space *s = &l->space;
    uint32_t still = map_still_axes(s, v->map), row = space_row(s);
    int64_t along = 1, across = 1;
    for (int j = 0; j < s->rank; j++)
        *(still >> j & 1 ? &along : &across) *= s->extents[j];
    /* A reduction is computed whole and once, and what is read of it is kept, so its bits never change. */
    bool for_reading = l->into && !l->into->storage, again = v->earlier || (n->computed > 0 && v->parent);
    if (across != n->size || v->guard != PROGRAM_NONE || for_reading || again)
        return false;
    if (!still)
        return l->restart = add_row(s, n);
    if (along != row_size(n) || (row ? row != still : !can_reuse_row(n)))
        return false;
    if (!row)
        mark_row(s, still);
    l->long_row |= !can_reuse_row(n);
    return true;
}

bool row_operand_map(const space *s, const index_map *map, const node *n, index_map *out) {
    const node *x = node_operand(n, 0);
    int64_t units[TARRY_MAX_RANK] = {0}, unit = 1;
    for (int axis = x->rank - 1; axis >= 0; axis--) {
        out->origins[axis] = 0;
        units[axis] = n->reduced >> axis & 1 && x->shape[axis] > 1 ? unit : 0;
        unit *= units[axis] ? x->shape[axis] : 1;
    }
    for (int axis = 0; axis < n->rank; axis++)
        if (n->sources[axis] != VIEW_NO_SOURCE)
            out->origins[n->sources[axis]] = map->origins[axis];
    for (int j = 0; j < s->rank; j++) {
        int64_t step = s->row_steps[j];
        if (!step) {
            out->axes[j] = (int8_t)n->sources[map->axes[j]];
            out->steps[j] = map->steps[j];
            continue;
        }
        int axis = 0;
        while (!units[axis] || units[axis] > step)
            axis++;
        if (step % units[axis] || x->shape[axis] * units[axis] % (step * s->extents[j]))
            return false;
        out->axes[j] = (int8_t)axis;
        out->steps[j] = step / units[axis];
    }
    return true;
}
