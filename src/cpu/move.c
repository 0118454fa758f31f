/* A copy of any rank, as a series of rectangles. */
#include "cpu/move.h"

#include "cpu/loops.h"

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

static void move_planes(plane_loop *loop, int size, char *to, const char *from, const move_axis *axes,
                        int rank) {
    if (rank == 2) {
        loop(to, from, &axes[0], &axes[1]);
        return;
    }
    move_axis outer = axes[rank - 1];
    for (int64_t i = 0; i < outer.extent; i++)
        move_planes(loop, size, to + i * outer.to * size, from + i * outer.from * size, axes, rank - 1);
}

static plane_loop *loop_for(int size) { return loops_chosen()->planes[size_class(size)]; }

void move_box(const box *shape, int size, char *to, const int64_t *to_strides, const char *from,
              const int64_t *from_strides) {
    move_axis axes[BLOCK_MAX_RANK];
    int rank = merge_axes(axes, shape, to_strides, from_strides);
    choose_plane(axes, rank);
    move_planes(loop_for(size), size, to, from, axes, rank);
}

void move_splat(char *to, const void *element, int size) {
    static const move_axis group = {GROUP_LANES, 1, 0}, once = {1, 0, 0};
    loop_for(size)(to, element, &group, &once);
}
