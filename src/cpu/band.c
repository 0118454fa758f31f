/* The shape of bands and of their blocks. A tile follows the memory of the heaviest access. */
#include "cpu/band.h"

#include "cpu/loops.h"
#include "cpu/move.h"

enum {
    /* A band that is read again should stay in a second-level cache, but still use whole lines of it. */
    REUSED_POINTS = 1 << 16,
    FEWEST_REUSED_COLUMNS = 64,
    /* A block that is read where it lies may be this large. The slices of a fan then lie pages apart, and the
       processor fetches ahead in all of them at once. */
    STREAMED_BYTES = 64 << 10
};

static bool in_row(const banding *t, int axis) { return t->row_axes >> axis & 1; }

static void reorder(banding *t, program *p, const int *order) {
    uint32_t row_axes = 0;
    for (int axis = 0; axis < p->rank; axis++)
        row_axes |= (uint32_t)in_row(t, order[axis]) << axis;
    t->row_axes = row_axes;
    program_permute_axes(p, order);
}

static void order_as_memory(banding *t, program *p, const program_access *lead) {
    int order[PROGRAM_MAX_RANK] = {0};
    bool leads = access_is_memory(lead) && access_moves_along_row(p, lead);
    int count = leads ? access_axis_order(p, lead, order) : 0;
    for (int axis = 0; axis < p->rank; axis++)
        if (!leads || !lead->strides[axis] || p->extents[axis] == 1)
            order[count++] = axis;
    reorder(t, p, order);
}

/* The tile's axes go first: the row's before the others, or after them. */
static void order_as_lanes(banding *t, program *p, const int *spans) {
    int order[PROGRAM_MAX_RANK] = {0}, count = 0;
    for (int turn = 0; turn < 2; turn++)
        for (int axis = 0; axis < p->rank; axis++)
            if (spans[axis] > 1 && (in_row(t, axis) == t->along) == (turn == 0))
                order[count++] = axis;
    t->tile.rank = (int)max64(count, 1);
    for (int axis = 0; axis < p->rank; axis++)
        if (spans[axis] == 1)
            order[count++] = axis;
    reorder(t, p, order);
    t->bands = t->blocks = t->lanes = t->rows = 1;
    for (int axis = 0; axis < p->rank; axis++) {
        int span = spans[order[axis]];
        if (axis < t->tile.rank)
            t->tile.extents[axis] = span;
        t->counts[axis] = divide_up(p->extents[axis], span);
        *(in_row(t, axis) ? &t->blocks : &t->bands) *= t->counts[axis];
        t->lanes *= span;
        t->rows *= in_row(t, axis) ? 1 : span;
    }
}

/* A block may outgrow the cache if the reductions read it where it lies: as rows, or as slices that touch or
 * are wide. */
static bool can_stream(const banding *t, const program *p, const program_access *lead, int points) {
    if (lead->role != ACCESS_LOAD || lead->strides[0] != 1)
        return false;
    if (in_row(t, 0))
        return p->extents[0] >= points || (p->extents[0] >= REDUCE_SHORTEST_ROW && !in_row(t, 1));
    return in_row(t, 1) ? p->extents[0] >= REDUCE_SHORTEST_ROW || access_continues(p, lead, 0, 1)
                        : p->extents[0] * REDUCE_FAN >= points;
}

void banding_choose(banding *t, program *p, int lanes, bool reused, bool bare) {
    const program_access *lead = program_heaviest_access(p);
    int64_t columns = max64(REUSED_POINTS / program_row_size(p), FEWEST_REUSED_COLUMNS);
    t->distance = block_distance(p);
    t->row_axes = (1U << p->row_rank) - 1;
    order_as_memory(t, p, lead);

    int spans[PROGRAM_MAX_RANK], first_of_row = __builtin_ctz(t->row_axes);
    for (int axis = 0; axis < PROGRAM_MAX_RANK; axis++)
        spans[axis] = 1;
    if (reused && first_of_row > 0 && !tiling_crossed_load(p))
        spans[first_of_row] = (int)min64(divide_up(lanes, columns), p->extents[first_of_row]);
    int streamed = (int)min64(STREAMED_BYTES / element_size(lead), BLOCK_MAX_LANES);
    if (bare && !reused && can_stream(t, p, lead, streamed)) {
        lanes = streamed;
        spans[first_of_row] = (int)min64(REDUCE_FAN, p->extents[first_of_row]);
    }
    tiling_widen(p, lead, lanes, spans);

    int run = 1;
    for (int axis = 0; in_row(t, axis); axis++)
        run *= spans[axis];
    /* Shorter runs of a row are transposed, which costs less than reducing each by itself. */
    t->along = run >= REDUCE_SHORTEST_ROW;
    order_as_lanes(t, p, spans);
}

/* Moves along the row's axes or along the others. */
static void seek(block *b, const banding *t, bool row, int64_t number) {
    b->lanes = 1;
    for (int axis = 0; axis < b->program->rank; axis++) {
        int span = axis < t->tile.rank ? t->tile.extents[axis] : 1;
        if (in_row(t, axis) == row) {
            int64_t beyond = number < t->counts[axis] ? 0 : number / t->counts[axis];
            b->start[axis] = (number - beyond * t->counts[axis]) * span;
            number = beyond;
            if (span > 1)
                b->shape.extents[axis] = (int)min64(span, b->program->extents[axis] - b->start[axis]);
        }
        b->lanes *= span > 1 ? b->shape.extents[axis] : 1;
    }
}

void band_seek(block *b, const program *p, const banding *t, int64_t band) {
    b->program = p;
    b->distance = DISTANCE_NEAR;
    b->shape = (block_shape){.rank = t->tile.rank};
    for (int axis = 0; axis < t->tile.rank; axis++)
        b->shape.extents[axis] = 1;
    for (int axis = 0; axis < p->rank; axis++)
        b->start[axis] = 0;
    seek(b, t, false, band);
}

void band_seek_block(block *b, const banding *t, int64_t number) {
    seek(b, t, true, number);
    b->distance = t->distance;
    block_look_ahead(b, &t->tile, t->row_axes);
}

bool band_steps(const block *b, const banding *t, const program_access *a, reduce_steps *steps) {
    reduce_steps taken = {1, 1};
    for (int axis = 0; axis < b->shape.rank; axis++) {
        int64_t *step = in_row(t, axis) ? &steps->point : &steps->row;
        int64_t *count = in_row(t, axis) ? &taken.point : &taken.row;
        if (b->shape.extents[axis] == 1)
            continue;
        if (*count == 1)
            *step = a->strides[axis];
        if (a->strides[axis] != *step * *count)
            return false;
        *count *= b->shape.extents[axis];
    }
    return true;
}

void band_spread(const block *b, const banding *t, int size, char *to, const char *row_values) {
    int64_t lane_strides[BLOCK_MAX_RANK], row_strides[BLOCK_MAX_RANK], lanes = 1, rows = 1;
    for (int axis = 0; axis < b->shape.rank; axis++) {
        lane_strides[axis] = lanes;
        row_strides[axis] = in_row(t, axis) ? 0 : rows;
        lanes *= b->shape.extents[axis];
        rows *= in_row(t, axis) ? 1 : b->shape.extents[axis];
    }
    move_block(&b->shape, size, (move_side){to, lane_strides, 0},
               (move_side){(char *)row_values, row_strides, 0}, false);
}
