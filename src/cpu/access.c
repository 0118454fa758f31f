/* Fetching and storing a block. A guard cuts it into boxes, so no loop tests a guard point by point. */
#include "cpu/access.h"

#include <string.h>

#include "cpu/move.h"

static const int64_t no_strides[BLOCK_MAX_RANK];
static const _Alignas(64) char zeros[GROUP_LANES * LARGEST_ELEMENT];
static const char truth = 1;

static char *address_at(const program_access *a, int64_t position) {
    return a->base + position * element_size(a);
}

static move_side side_of(const block *b, const program_access *a) {
    return (move_side){block_address(b, a), a->strides, block_leap(b, a)};
}

static void lane_strides(const block *b, int64_t *strides) {
    int64_t stride = 1;
    for (int axis = 0; axis < b->shape.rank; stride *= b->shape.extents[axis++])
        strides[axis] = stride;
}

/* Whether the access moves by `step` from each lane to the next. */
static bool steps_by(const block *b, const program_access *a, int64_t step) {
    for (int axis = 0; axis < b->shape.rank; step *= b->shape.extents[axis++])
        if (a->strides[axis] != step && b->shape.extents[axis] > 1)
            return false;
    return true;
}

char *access_in_place(const block *b, const program_access *a) {
    if (b->lanes < GROUP_LANES || !steps_by(b, a, 1))
        return NULL;
    /* A bitcast may treat these lanes as 64-bit numbers, which are aligned more strictly. */
    if (a->dtype == TARRY_COMPLEX64 && (uintptr_t)a->base % sizeof(uint64_t))
        return NULL;
    return block_address(b, a);
}

enum { NO_SPLIT = -1 };

static int64_t part_offset(const block_part *part, const int64_t *strides) {
    int64_t offset = 0;
    for (int axis = 0; axis < part->shape.rank; axis++)
        offset += part->first[axis] * strides[axis];
    return offset;
}

static int64_t steps_to_cover(int64_t distance, int64_t step) {
    return step == 1 ? distance : divide_up(distance, step);
}

/* Keeps the steps i along an axis for which 0 <= position + i * stride < limit. Returns whether any is left.
 */
static bool clip_axis(block_part *part, int axis, int64_t position, int64_t stride, int64_t limit) {
    if (stride < 0)
        position = limit - 1 - position;
    int64_t first = position < 0 ? steps_to_cover(-position, abs64(stride)) : 0;
    int64_t end = min64(part->shape.extents[axis], steps_to_cover(limit - position, abs64(stride)));
    part->first[axis] += (int)first;
    part->shape.extents[axis] = (int)(end - first);
    return first < end;
}

static bool clip_to_one(const block *b, const program_access *guard, block_part *part) {
    int64_t position = block_position(b, guard) + part_offset(part, guard->strides);
    int64_t low = position, high = position;
    int varying = 0, outermost = 0;
    for (int axis = 0; axis < part->shape.rank; axis++) {
        int64_t reach = (part->shape.extents[axis] - 1) * guard->strides[axis];
        low += min64(reach, 0);
        high += max64(reach, 0);
        varying += reach != 0;
        outermost = reach ? axis : outermost;
    }
    if (high < 0 || low >= guard->limit)
        return false;
    if (low >= 0 && high < guard->limit)
        return true;
    if (varying == 1)
        return clip_axis(part, outermost, position, guard->strides[outermost], guard->limit);
    part->split_axis = (int)max64(part->split_axis, outermost);
    return true;
}

static void shrink(const block *b, const program_access *a, block_part *part) {
    part->points = 0;
    part->split_axis = NO_SPLIT;
    for (;; a = &b->program->accesses[a->guard]) {
        if (a->role == ACCESS_GUARD && !clip_to_one(b, a, part))
            return;
        if (a->guard == PROGRAM_NONE)
            break;
    }
    part->points = part->split_axis == NO_SPLIT ? 1 : -1;
    for (int axis = 0; axis < part->shape.rank; axis++)
        part->points *= part->shape.extents[axis];
}

void access_clip(const block *b, const program_access *a, block_part *part) {
    part->shape = b->shape;
    memset(part->first, 0, sizeof part->first);
    shrink(b, a, part);
}

/* A copy between two layouts of a block, at the points where an access is read or true. */
typedef struct guarded_copy {
    const program_access *access;
    move_side to, from;
    int size;
    bool bypass;
} guarded_copy;

static void copy_part(const block *b, const guarded_copy *c, const block_part *part) {
    if (part->points > 0) {
        move_side to = c->to, from = c->from;
        to.data += part_offset(part, to.strides) * c->size;
        from.data += part_offset(part, from.strides) * c->size;
        move_block(&part->shape, c->size, to, from, c->bypass);
    }
    for (int i = 0; part->points < 0 && i < part->shape.extents[part->split_axis]; i++) {
        block_part slice = *part;
        slice.first[part->split_axis] += i;
        slice.shape.extents[part->split_axis] = 1;
        shrink(b, c->access, &slice);
        copy_part(b, c, &slice);
    }
}

void access_lay_load(const block *b, const program_access *load, const block_part *part, char *space) {
    int64_t strides[BLOCK_MAX_RANK];
    lane_strides(b, strides);
    copy_part(b, &(guarded_copy){load, {space, strides, 0}, side_of(b, load), element_size(load), false},
              part);
}

void access_lay_value(const block *b, const program_access *guard, const block_part *part, lanes value,
                      int size, char *space) {
    int64_t strides[BLOCK_MAX_RANK];
    lane_strides(b, strides);
    move_side from = {(char *)value.data, value.uniform ? no_strides : strides, 0};
    copy_part(b, &(guarded_copy){guard, {space, strides, 0}, from, size, false}, part);
}

static void fetch_index(const block *b, const program_access *a, uint64_t *values) {
    values[0] = (uint64_t)block_position(b, a);
    for (int64_t axis = 0, done = 1; axis < b->shape.rank; axis++) {
        /* Doubling keeps each pass a plain vector addition. */
        uint64_t shift = (uint64_t)a->strides[axis];
        for (int64_t wanted = done * b->shape.extents[axis]; done < wanted; shift *= 2) {
            int64_t count = min64(done, wanted - done);
            for (int64_t i = 0; i < count; i++)
                values[done + i] = values[i] + shift;
            done += count;
        }
    }
}

static void clear_from(const block *b, const program_access *a, char *space, int lane) {
    size_t size = (size_t)element_size(a), count = (size_t)(max64(b->lanes, GROUP_LANES) - lane);
    if (count)
        memset(space + lane * size, 0, count * size);
}

/* For an access that holds at every point of the block. */
static lanes fetch_whole(const block *b, const program_access *a, char *space, bool in_place) {
    if (a->role == ACCESS_GUARD || steps_by(b, a, 0)) {
        int64_t position = block_position(b, a);
        const void *element = a->role == ACCESS_INDEX ? (const void *)&position : &truth;
        move_splat(space, a->role == ACCESS_LOAD ? address_at(a, position) : element, element_size(a));
        return (lanes){space, true};
    }
    if (a->role == ACCESS_INDEX) {
        fetch_index(b, a, (uint64_t *)space);
    } else {
        const char *direct = in_place ? access_in_place(b, a) : NULL;
        if (direct)
            return (lanes){direct, false};
        int64_t strides[BLOCK_MAX_RANK];
        lane_strides(b, strides);
        move_block(&b->shape, element_size(a), (move_side){space, strides, 0}, side_of(b, a), false);
    }
    clear_from(b, a, space, b->lanes);
    return (lanes){space, false};
}

lanes access_fetch(const block *b, const program_access *a, char *space, bool in_place) {
    if (a->role != ACCESS_GUARD && a->guard == PROGRAM_NONE)
        return fetch_whole(b, a, space, in_place);
    block_part part;
    access_clip(b, a, &part);
    if (part.points == 0)
        return (lanes){zeros, true};
    if (part.points == b->lanes)
        return fetch_whole(b, a, space, in_place);
    clear_from(b, a, space, 0);
    if (a->role == ACCESS_GUARD)
        access_lay_value(b, a, &part, (lanes){&truth, true}, sizeof truth, space);
    else
        access_lay_load(b, a, &part, space);
    return (lanes){space, false};
}

void access_store(const block *b, const program_access *a, lanes value) {
    int64_t strides[BLOCK_MAX_RANK];
    lane_strides(b, strides);
    move_block(&b->shape, element_size(a), side_of(b, a),
               (move_side){(char *)value.data, value.uniform ? no_strides : strides, 0},
               b->distance == DISTANCE_BEYOND);
}

void access_copy(const block *b, const program_access *store, const program_access *load, bool bypass) {
    block_part part;
    access_clip(b, load, &part);
    copy_part(b, &(guarded_copy){load, side_of(b, store), side_of(b, load), element_size(load), bypass},
              &part);
}
