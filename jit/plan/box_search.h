/* Choosing a box for kernels/loops/boxed.cuh, whose terms these are. */
#pragma once

#include "jit/plan/plan.h"

/* What decides the box. The axes are the row's and then the store's, which walks them forwards. */
typedef struct box_problem {
    int rank, depth_axis, dense_end; /* the store is contiguous up to dense_end */
    int64_t extents[BOX_MAX_RANK], loads[BOX_MAX_RANK], stores[BOX_MAX_RANK]; /* the last two are strides */
    int load_order[BOX_MAX_RANK], load_count; /* the axes along which the load moves, innermost first */
    int copied_axis; /* 0, or an axis whose extent here is only the step between copies */
    int copies;
    int load_size, store_size, repeat;
    uintptr_t store_phase;
    int64_t room; /* for the image, in bytes */
} box_problem;

typedef struct box {
    int cut_axis, last_axis;     /* the first and last of the cut axes */
    int64_t spans[BOX_MAX_RANK]; /* the last cut axis has that of them all, with the halo, and the others 1 */

    /* Steps of the cut axes that a box shares with the one before, so that they meet at a sector. */
    int64_t halo;

    /* The image, in elements. */
    int64_t pitches[BOX_MAX_RANK], elements, run_start, run_length, runs, chunks;
    unsigned run_axes;

    /* The store, as box_geometry describes it. */
    int64_t segments, words, last_words;
    bool aligned; /* every segment starts at a sector */
} box;

/* The box that a model of the kernel finds cheapest. */
box box_search(const box_problem *problem);

/* The fewest steps of this many bytes that make whole sectors. */
static inline int64_t box_sector_steps(int64_t bytes) {
    return PLAN_SECTOR_BYTES >> __builtin_ctzll((uint64_t)bytes | PLAN_SECTOR_BYTES);
}

/* An axis, or for a cut axis the last one, which stands for them all. */
static inline int box_counting_axis(const box *b, int axis) {
    return axis >= b->cut_axis && axis < b->last_axis ? b->last_axis : axis;
}

/* How many boxes there are along an axis. */
int64_t box_count_along(const box_problem *problem, const box *b, int axis);
