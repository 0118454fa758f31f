/* Pushing index maps down through views. */
#include "schedule/map.h"

#include "graph/view.h"

void space_cover(space *s, int rank, const int64_t *shape) {
    s->rank = 0;
    for (int axis = 0; axis < rank; axis++) {
        s->map.origins[axis] = 0;
        if (shape[axis] == 1)
            continue;
        s->extents[s->rank] = shape[axis];
        s->row_steps[s->rank] = 0;
        s->map.axes[s->rank] = (int8_t)axis;
        s->map.steps[s->rank++] = 1;
    }
}

bool space_split(space *s, int axis, int64_t inner) {
    if (s->rank == TARRY_MAX_RANK)
        return false;
    s->extents[s->rank] = s->extents[axis] / inner;
    s->row_steps[s->rank] = s->row_steps[axis] * inner;
    s->map.axes[s->rank] = s->map.axes[axis];
    s->map.steps[s->rank++] = s->map.steps[axis] * inner;
    s->extents[axis] = inner;
    return true;
}

uint32_t space_row(const space *s) {
    uint32_t axes = 0;
    for (int j = 0; j < s->rank; j++)
        axes |= (uint32_t)(s->row_steps[j] != 0) << j;
    return axes;
}

uint32_t map_still_axes(const space *s, const index_map *map) {
    uint32_t axes = 0;
    for (int j = 0; j < s->rank; j++)
        axes |= (uint32_t)(map->axes[j] == MAP_NO_AXIS) << j;
    return axes;
}

bool map_equal(const space *s, const index_map *a, const index_map *b, int rank) {
    if (a == b)
        return true;
    for (int j = 0; j < s->rank; j++)
        if (a->axes[j] != b->axes[j] || a->steps[j] != b->steps[j])
            return false;
    return shape_equal(rank, a->origins, rank, b->origins);
}

span map_span(const space *s, const index_map *map, int axis) {
    span reach = {map->origins[axis], map->origins[axis]};
    for (int j = 0; j < s->rank; j++)
        if (map->axes[j] == axis)
            *(map->steps[j] < 0 ? &reach.low : &reach.high) += map->steps[j] * (s->extents[j] - 1);
    return reach;
}

void map_access(const space *s, const index_map *map, int rank, int64_t offset, const int64_t *strides,
                program_access *a) {
    a->offset = offset;
    for (int axis = 0; axis < rank; axis++)
        a->offset += map->origins[axis] * strides[axis];
    for (int j = 0; j < s->rank; j++)
        a->strides[j] = map->axes[j] == MAP_NO_AXIS ? 0 : map->steps[j] * strides[map->axes[j]];
}

static void point_axis(index_map *map, int j, int64_t axis, int64_t step) {
    bool moves = axis >= 0 && step != 0;
    map->axes[j] = (int8_t)(moves ? axis : MAP_NO_AXIS);
    map->steps[j] = moves ? step : 0;
}

static void through_view(const space *s, const index_map *map, const node *n, index_map *out) {
    for (int axis = 0; axis < node_operand(n, 0)->rank; axis++)
        out->origins[axis] = n->origins[axis];
    for (int axis = 0; axis < n->rank; axis++)
        if (n->sources[axis] != VIEW_NO_SOURCE)
            out->origins[n->sources[axis]] += map->origins[axis] * n->strides[axis];
    for (int j = 0; j < s->rank; j++) {
        int axis = (int)map->axes[j];
        if (axis == MAP_NO_AXIS)
            point_axis(out, j, MAP_NO_AXIS, 0);
        else
            point_axis(out, j, n->sources[axis], map->steps[j] * n->strides[axis]);
    }
}

/* Axes line up from the end, and those of extent 1 stand still. */
void map_broadcast(const space *s, const index_map *map, int rank, const node *x, const int64_t *corner,
                   index_map *out) {
    int lead = rank - x->rank;
    for (int axis = 0; axis < x->rank; axis++)
        out->origins[axis] =
            x->shape[axis] == 1 ? 0 : map->origins[axis + lead] - (corner ? corner[axis] : 0);
    for (int j = 0; j < s->rank; j++) {
        int axis = map->axes[j] - lead;
        point_axis(out, j, axis, axis >= 0 && x->shape[axis] != 1 ? map->steps[j] : 0);
    }
}

void map_operand(const space *s, const index_map *map, const node *n, int which, index_map *out) {
    if (n->kind == NODE_VIEW)
        through_view(s, map, n, out);
    else
        map_broadcast(s, map, n->rank, node_operand(n, which),
                      n->kind == NODE_MOSAIC ? n->origins + (size_t)which * n->rank : NULL, out);
}

/* A run of the operand's axes that holds the same elements as a run of the reshape's. */
typedef struct group {
    int first, end;         /* the operand's axes */
    int own_first, own_end; /* the reshape's */
} group;

static reshape_result map_group(const space *s, const index_map *map, const node *n, group g,
                                index_map *out) {
    const node *x = node_operand(n, 0);
    int64_t own_units[TARRY_MAX_RANK] = {0}, units[TARRY_MAX_RANK];
    shape_dense_strides(g.own_end - g.own_first, n->shape + g.own_first, own_units + g.own_first);
    shape_dense_strides(g.end - g.first, x->shape + g.first, units + g.first);
    program_access position;
    map_access(s, map, n->rank, 0, own_units, &position);

    /* Only the outermost coordinate may be out of range, as it is under a guard that does not hold. */
    int64_t rest = position.offset;
    for (int axis = g.end - 1; axis > g.first; axis--) {
        out->origins[axis] = (rest % x->shape[axis] + x->shape[axis]) % x->shape[axis];
        rest = (rest - out->origins[axis]) / x->shape[axis];
    }
    out->origins[g.first] = rest;

    for (int j = 0; j < s->rank; j++) {
        if (!position.strides[j])
            continue;
        int axis = g.first;
        while (position.strides[j] % units[axis])
            axis++;
        int64_t step = position.strides[j] / units[axis], inner = x->shape[axis] / abs64(step);
        if (axis > g.first && x->shape[axis] % step == 0 && s->extents[j] > inner &&
            s->extents[j] % inner == 0)
            return (reshape_result){RESHAPE_AFTER_SPLIT, j, inner};
        point_axis(out, j, axis, step);
    }
    for (int axis = g.first + 1; axis < g.end; axis++) {
        span reach = map_span(s, out, axis);
        if (reach.low < 0 || reach.high >= x->shape[axis])
            return (reshape_result){.outcome = RESHAPE_NOT_AFFINE};
    }
    return (reshape_result){.outcome = RESHAPE_AFFINE};
}

reshape_result map_reshape(const space *s, const index_map *map, const node *n, index_map *out) {
    const node *x = node_operand(n, 0);
    for (int axis = 0; axis < x->rank; axis++)
        out->origins[axis] = 0;
    for (int j = 0; j < s->rank; j++)
        point_axis(out, j, MAP_NO_AXIS, 0);

    reshape_result result = {.outcome = RESHAPE_AFFINE};
    for (int end = x->rank, own_end = n->rank; end > 0 && result.outcome == RESHAPE_AFFINE;) {
        if (x->shape[end - 1] == 1) {
            end--;
            continue;
        }
        if (x->flat)
            return map_group(s, map, n, (group){end - 1, end, 0, n->rank}, out);
        group g = {end - 1, end, own_end, own_end};
        for (int64_t size = x->shape[g.first], own_size = 1; size != own_size;)
            if (own_size < size)
                own_size *= n->shape[--g.own_first];
            else
                size *= x->shape[--g.first];
        result = map_group(s, map, n, g, out);
        end = g.first;
        own_end = g.own_first;
    }
    return result;
}
