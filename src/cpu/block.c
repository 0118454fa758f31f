/* The shape of a program's blocks, and their order. */
#include "cpu/block.h"

#include "cpu/loops.h"

enum {
    /* A transposing tile reaches this far along both sides' memory, so that it uses whole cache lines. */
    CROSSED_RUN_BYTES = 256,
    CROSSED_RUN_MOST = 128
};
_Static_assert(BLOCK_MAX_LANES >= CROSSED_RUN_MOST * CROSSED_RUN_MOST, "a transposing tile must fit a block");

/* Thresholds on the bytes that a program moves, and on those that it stores. The first is above one part of a
 * staged transfer, which is slower if it counts as far. A result that is stored past the caches must be read
 * from memory by whoever uses it next, so it must be too large to have stayed in them. */
enum { FAR_BYTES = 4 << 20, BEYOND_BYTES = 12 << 20, BEYOND_STORED_BYTES = 4 << 20 };

/* Whether an earlier load reads much the same memory, as the neighbours in a stencil do. */
static bool is_read_again(const program *p, const program_access *a) {
    for (const program_access *other = p->accesses; a->role == ACCESS_LOAD && other < a; other++)
        if (other->role == ACCESS_LOAD && other->buffer == a->buffer &&
            shape_equal(p->rank, a->strides, p->rank, other->strides) &&
            abs64(a->offset - other->offset) < access_bytes(p, a) / element_size(a) / 2)
            return true;
    return false;
}

distance block_distance(const program *p) {
    double bytes = 0;
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        bytes += is_read_again(p, a) ? 0 : (double)access_bytes(p, a);
    if (bytes < FAR_BYTES)
        return DISTANCE_NEAR;
    const program_access *store = program_first_store(p);
    return bytes >= BEYOND_BYTES && access_bytes(p, store) >= BEYOND_STORED_BYTES &&
                   !access_may_be_loaded(p, store)
               ? DISTANCE_BEYOND
               : DISTANCE_FAR;
}

int tiling_closest_axis(const program *p, const program_access *a) {
    int order[PROGRAM_MAX_RANK];
    return access_axis_order(p, a, order) ? order[0] : 0;
}

const program_access *tiling_crossed_load(const program *p) {
    for (const program_access *a = p->accesses; a < p->accesses + p->access_count; a++)
        if (a->role == ACCESS_LOAD && abs64(a->strides[0]) > 1 && tiling_closest_axis(p, a) > 0)
            return a;
    return NULL;
}

/* Widens the tile until it covers runs of about `run` neighbours in the memory of `a`. */
static void cover_runs(const program *p, const program_access *a, int run, int *spans) {
    int order[PROGRAM_MAX_RANK], count = access_axis_order(p, a, order);
    for (int i = 0; i < count && run > 1; i++) {
        int span = (int)min64(p->extents[order[i]], run);
        spans[order[i]] = (int)max64(spans[order[i]], span);
        run /= span;
    }
}

/* Widens the tile, innermost axis first, to at most `lanes` points: in whole groups where it can, since
 * those are computed fastest. */
static void fill_tile(const program *p, int lanes, int *spans) {
    int points = 1;
    for (int axis = 0; axis < p->rank; axis++)
        points *= spans[axis];
    for (int axis = 0; axis < p->rank && points < lanes; axis++) {
        int others = points / spans[axis], room = lanes / others;
        if (room < p->extents[axis]) {
            int unit = room >= GROUP_LANES ? GROUP_LANES : (int)max64(GROUP_LANES / (others & -others), 1);
            spans[axis] = (int)max64(spans[axis], room >= unit ? room - room % unit : room);
            return;
        }
        spans[axis] = (int)p->extents[axis];
        points = others * spans[axis];
    }
}

void tiling_widen(const program *p, const program_access *lead, int lanes, int *spans) {
    const program_access *crossed = tiling_crossed_load(p);
    if (crossed) {
        int run = (int)min64(CROSSED_RUN_BYTES / element_size(crossed), CROSSED_RUN_MOST);
        cover_runs(p, crossed, run, spans);
        cover_runs(p, lead, run, spans);
    }
    fill_tile(p, lanes, spans);
}

void tiling_choose(tiling *t, program *p, int lanes) {
    int spans[PROGRAM_MAX_RANK], order[PROGRAM_MAX_RANK];
    for (int axis = 0; axis < p->rank; axis++)
        spans[axis] = 1;
    tiling_widen(p, program_first_store(p), lanes, spans);

    t->distance = block_distance(p);
    t->tile.rank = 0;
    t->lanes = 1;
    t->blocks = 1;
    bool in_order = true;
    for (int axis = 0; axis < p->rank; axis++) {
        t->blocks *= divide_up(p->extents[axis], spans[axis]);
        if (axis > 0 && spans[axis] == 1)
            continue;
        in_order &= axis == t->tile.rank;
        order[t->tile.rank] = axis;
        t->tile.extents[t->tile.rank++] = spans[axis];
        t->lanes *= spans[axis];
    }
    if (in_order)
        return;
    for (int axis = 1, place = t->tile.rank; axis < p->rank; axis++)
        if (spans[axis] == 1)
            order[place++] = axis;
    program_permute_axes(p, order);
}

static int span_of(const block_shape *tile, int axis) { return axis < tile->rank ? tile->extents[axis] : 1; }

void block_look_ahead(block *b, const block_shape *tile, uint64_t first) {
    bool moved = false;
    for (int turn = 0; b->distance != DISTANCE_NEAR && turn < 2; turn++)
        for (int axis = 0; axis < b->program->rank; axis++) {
            if ((first >> axis & 1) == (uint64_t)turn)
                continue;
            bool fits = b->start[axis] + span_of(tile, axis) < b->program->extents[axis];
            b->onward[axis] = moved ? 0 : fits ? span_of(tile, axis) : -b->start[axis];
            moved |= fits;
        }
}

int64_t block_leap(const block *b, const program_access *a) {
    int64_t leap = 0;
    for (int axis = 0; b->distance != DISTANCE_NEAR && axis < b->program->rank; axis++)
        leap += b->onward[axis] * a->strides[axis];
    return leap * element_size(a);
}

static void measure(block *b, const tiling *t) {
    b->lanes = 1;
    b->reshaped = false;
    for (int axis = 0; axis < t->tile.rank; axis++) {
        int extent = (int)min64(t->tile.extents[axis], b->program->extents[axis] - b->start[axis]);
        b->reshaped |= extent != b->shape.extents[axis];
        b->shape.extents[axis] = extent;
        b->lanes *= extent;
    }
    block_look_ahead(b, &t->tile, 0);
}

void block_seek(block *b, const program *p, const tiling *t, int64_t number) {
    b->program = p;
    b->distance = t->distance;
    b->shape = (block_shape){.rank = t->tile.rank};
    for (int axis = 0; axis < p->rank; axis++) {
        int64_t count = number ? divide_up(p->extents[axis], span_of(&t->tile, axis)) : 1;
        b->start[axis] = number % count * span_of(&t->tile, axis);
        number /= count;
    }
    measure(b, t);
}

void block_advance(block *b, const tiling *t) {
    for (int axis = 0; axis < b->program->rank; axis++) {
        b->start[axis] += span_of(&t->tile, axis);
        if (b->start[axis] < b->program->extents[axis])
            break;
        b->start[axis] = 0;
    }
    measure(b, t);
}
