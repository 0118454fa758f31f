/* A copy of any rank, as a series of rectangles. */
#include "cpu/move.h"

#include "cpu/cache.h"

/* Distant memory is moved in patches, before each of which the next block's is asked for. The smallest
 * rectangles would not repay that. */
enum { PATCH_BYTES = 1024, SMALLEST_PATCH_BYTES = 256, SHORTEST_RAGGED_BYPASS = 2048 };

/* Drops axes of extent 1, merges those that both sides step through evenly, and pads to rank 2. */
static int merge_axes(move_axis *axes, const box *shape, const int64_t *to, const int64_t *from) {
    int rank = 0;
    for (int axis = 0; axis < shape->rank; axis++) {
        move_axis next = {shape->extents[axis], to[axis], from[axis]};
        if (next.extent == 1)
            continue;
        move_axis *last = rank ? &axes[rank - 1] : NULL;
        if (last && next.to == last->to * last->extent && next.from == last->from * last->extent)
            last->extent *= next.extent;
        else
            axes[rank++] = next;
    }
    while (rank < 2)
        axes[rank++] = (move_axis){.extent = 1};
    return rank;
}

static void swap_axes(move_axis *a, move_axis *b) {
    move_axis first = *a;
    *a = *b;
    *b = first;
}

/* Puts first the axis on which the destination lies closest. Second comes the one on which the source does,
 * if that is another, and otherwise the longest. */
static void choose_plane(move_axis *axes, int rank) {
    for (int axis = 1; axis < rank; axis++)
        if (axes[axis].extent > 1 && abs64(axes[axis].to) < abs64(axes[0].to))
            swap_axes(&axes[0], &axes[axis]);
    int closest = 0, longest = 1;
    for (int axis = 1; axis < rank; axis++) {
        if (axes[axis].from && abs64(axes[axis].from) < abs64(axes[closest].from))
            closest = axis;
        if (axes[axis].extent > axes[longest].extent)
            longest = axis;
    }
    swap_axes(&axes[1], &axes[closest ? closest : longest]);
}

static plane_loop *loop_for(int size) { return loops_chosen()->planes[size_class(size)]; }

/* What all the rectangles of a copy share. */
typedef struct mover {
    plane_loop *loop;
    int size;
    int64_t to_leap, from_leap;
    bool bypass;
    int64_t patch[2]; /* its extents, or 0 if rectangles are moved whole */
} mover;

/* Asks for one side of a patch, whose steps along x and y are in bytes. The processor foresees by itself a
 * source that is one run. */
FETCHING void fetch_patch(const char *at, const int64_t *extents, const int64_t *steps, bool written) {
    int along = extents[1] > 1 && abs64(steps[1]) < abs64(steps[0]), across = !along;
    int64_t reach = (extents[along] - 1) * steps[along], runs = extents[across];
    if (abs64(steps[along]) > CACHE_LINE)
        return;
    at += min64(reach, 0);
    reach = abs64(reach);
    if (runs == 1 || abs64(steps[across]) <= reach + CACHE_LINE) {
        int64_t rest = (runs - 1) * steps[across];
        if (written)
            cache_fetch(at + min64(rest, 0), reach + abs64(rest) + 1, true);
        return;
    }
    for (int64_t run = 0; run < runs; run++)
        cache_fetch(at + run * steps[across], reach + 1, written);
}

static void move_patch(const mover *m, char *to, const char *from, move_axis x, move_axis y) {
    const int64_t size = m->size, extents[] = {x.extent, y.extent};
    if (m->from_leap)
        fetch_patch(from + m->from_leap, extents, (int64_t[]){x.from * size, y.from * size}, false);
    if (m->to_leap)
        fetch_patch(to + m->to_leap, extents, (int64_t[]){x.to * size, y.to * size}, true);
    m->loop(to, from, &x, &y);
}

/* The extent of the next patch, which takes in a short remainder. */
static int64_t patch_extent(int64_t left, int64_t usual) { return left < 2 * usual ? left : usual; }

static void move_in_patches(const mover *m, char *to, const char *from, move_axis x, move_axis y) {
    move_axis across = y, along = x;
    for (int64_t j = 0; j < y.extent; j += across.extent) {
        across.extent = patch_extent(y.extent - j, m->patch[1]);
        for (int64_t i = 0; i < x.extent; i += along.extent) {
            along.extent = patch_extent(x.extent - i, m->patch[0]);
            move_patch(m, to + (i * x.to + j * y.to) * m->size, from + (i * x.from + j * y.from) * m->size,
                       along, across);
        }
    }
}

/* In pieces that the compiler moves without a call. */
static inline void copy_line(char *to, const char *from) {
#pragma GCC unroll 4
    for (int i = 0; i < CACHE_LINE; i += LARGEST_ELEMENT)
        memmove(to + i, from + i, LARGEST_ELEMENT);
}

/* Copies at least a line, asking line by line for the next block's. */
static void copy_fetching(const mover *m, char *to, const char *from, int64_t bytes) {
    const int64_t to_leap = m->to_leap, from_leap = m->from_leap;
    for (int64_t done = 0; done < bytes - CACHE_LINE; done += CACHE_LINE) {
        cache_fetch_line(from + from_leap + done, false);
        cache_fetch_line(to + to_leap + done, true);
        copy_line(to + done, from + done);
    }
    cache_fetch_line(from + from_leap + bytes - 1, false);
    cache_fetch_line(to + to_leap + bytes - 1, true);
    copy_line(to + bytes - CACHE_LINE, from + bytes - CACHE_LINE);
}

/* The same past the caches, but for the lines that the run shares with its neighbours. */
static void copy_bypassing(const mover *m, char *to, const char *from, int64_t bytes) {
    const int64_t head = (int64_t)(-(uintptr_t)to % CACHE_LINE), tail = (bytes - head) % CACHE_LINE,
                  from_leap = m->from_leap;
    if (head | tail) {
        cache_fetch_line(to + m->to_leap, true);
        cache_fetch_line(to + m->to_leap + bytes - 1, true);
        memmove(to, from, (size_t)head);
        memmove(to + bytes - tail, from + bytes - tail, (size_t)tail);
    }
    for (int64_t done = head; done < bytes - tail; done += CACHE_LINE) {
        cache_fetch_line(from + from_leap + done, false);
        cache_bypass(to + done, from + done, CACHE_LINE);
    }
}

/* Rows that are runs of at least a line on both sides. */
static void move_runs(const mover *m, char *to, const char *from, int64_t bytes, move_axis y) {
    bool whole_lines = ((uintptr_t)to | (uintptr_t)(bytes | y.to * m->size)) % CACHE_LINE == 0;
    bool bypass = m->bypass && (whole_lines || bytes >= SHORTEST_RAGGED_BYPASS);
    for (int64_t row = 0; row < y.extent; row++)
        (bypass ? copy_bypassing : copy_fetching)(m, to + row * y.to * m->size, from + row * y.from * m->size,
                                                  bytes);
}

static void move_distant_plane(const mover *m, char *to, const char *from, move_axis x, move_axis y) {
    if (x.to == 1 && x.from == 1 && x.extent * m->size >= CACHE_LINE)
        move_runs(m, to, from, x.extent * m->size, y);
    else
        move_in_patches(m, to, from, x, y);
}

static inline void move_plane(const mover *m, char *to, const char *from, const move_axis *axes) {
    if (m->patch[0])
        move_distant_plane(m, to, from, axes[0], axes[1]);
    else
        m->loop(to, from, &axes[0], &axes[1]);
}

/* For a rank of 3 or more. */
static void move_planes(const mover *m, char *to, const char *from, const move_axis *axes, int rank) {
    const move_axis outer = axes[rank - 1];
    const int64_t to_step = outer.to * m->size, from_step = outer.from * m->size;
    for (int64_t i = 0; i < outer.extent; i++) {
        if (rank == 3)
            move_plane(m, to + i * to_step, from + i * from_step, axes);
        else
            move_planes(m, to + i * to_step, from + i * from_step, axes, rank - 1);
    }
}

/* A patch that transposes spans whole lines on both sides. */
static void choose_patch(mover *m, move_axis x, move_axis y) {
    int shift = size_class(m->size);
    int64_t points = PATCH_BYTES >> shift, line = CACHE_LINE >> shift;
    bool crossed = y.from && abs64(y.from) < abs64(x.from);
    int64_t height = crossed ? min64(y.extent, max64(line, points / line)) : 1;
    m->patch[0] = min64(x.extent, max64(points / height & -line, line));
    m->patch[1] = max64(height, points / m->patch[0] & (crossed ? -line : -1));
}

void move_box(const box *shape, int size, move_side to, move_side from, bool bypass) {
    move_axis axes[BLOCK_MAX_RANK];
    int rank = merge_axes(axes, shape, to.strides, from.strides);
    choose_plane(axes, rank);
    mover m = {loop_for(size), size, to.leap, from.leap, bypass, {0}};
    if ((to.leap || from.leap) && axes[0].extent * axes[1].extent * size >= SMALLEST_PATCH_BYTES)
        choose_patch(&m, axes[0], axes[1]);
    if (rank == 2)
        move_plane(&m, to.data, from.data, axes);
    else
        move_planes(&m, to.data, from.data, axes, rank);
}

static void fill(char *to, const void *element, int count, int size) {
    loop_for(size)(to, element, &(move_axis){count, 1, 0}, &(move_axis){1, 0, 0});
}

const char *move_spread(char *space, lanes value, int count, int size) {
    if (!value.uniform)
        return value.data;
    fill(space, value.data, count, size);
    return space;
}

void move_splat(char *to, const void *element, int size) { fill(to, element, GROUP_LANES, size); }
