/* A plan: how a GPU runs a program. With the program's instructions, it decides the kernel's source. */
#pragma once

#include "jit/program/program.h"
#include "loops/arguments.h"
#include "loops/box.h"

typedef enum loop_shape {
    LOOP_LINEAR,
    LOOP_STRIDED,
    LOOP_INTERLEAVED,
    LOOP_TILED,
    LOOP_REDUCE,
    LOOP_BOXED,
    LOOP_SCAN,
    LOOP_SCATTER,
    LOOP_SELECT,
    LOOP_STENCIL,
    LOOP_PACKED /* of several programs; see pack.h */
} loop_shape;

extern const char *const loop_names[];

enum {
    PLAN_ANY_STEP = 127,
    PLAN_WARP = 32,              /* threads whose requests to memory are served together */
    PLAN_SECTOR_BYTES = 32,      /* the unit in which memory is read and written */
    PLAN_LINE_BYTES = 128,       /* of the cache */
    PLAN_CACHED_BYTES = 4 << 20, /* what is read again after this much else is still in the cache */
    PLAN_MOST_COPIES = 64,       /* of the instructions, which only a short program gets */
    PLAN_KERNEL_COST = 1024,     /* more code than this, by plan_code_cost, takes too long to compile */
    PLAN_TINY_EXTENT = 8,        /* an axis that a thread can hold whole */
    PLAN_MOST_LANES = 48,        /* of a patch that holds one */
    PLAN_WINDOW_AXES = 1 + BORDER_MOST_AXES /* the first, along which a stencil's taps may be shifted */
};

typedef struct access_plan {
    int8_t role, dtype, guard;
    int8_t steps[2]; /* the stride along each side of a patch, or PLAN_ANY_STEP if it is an argument */
    int8_t along;    /* the side of a patch along which vectors run */
    int8_t width;    /* elements per memory instruction; of a guard, the lanes along axis 0 that agree */
    int8_t staged;   /* passes through shared memory */
    int8_t shifted;  /* its vectors are not aligned, and are read as the words that they touch */

    /* stencil: a tap's window, or a border's first with the same axis, rule and limit; and its place in that.
     */
    int8_t window, shifts[PLAN_WINDOW_AXES];

    /* Of a window: its border on each axis, how far its centre lies past a whole vector, and whether the rule
     * can be applied to whole vectors. */
    int8_t borders[PLAN_WINDOW_AXES], phase, folds_vectors;

    /* Of a border, whose axis is `along`: its rule, and whether it is as long as the axis. */
    int8_t rule, covers;
} access_plan;

/* All that a kernel's source depends on besides the instructions. It has no padding: its bytes are a cache
 * key. */
typedef struct kernel_form {
    int16_t shape, rank, access_count;
    int16_t long_index; /* positions need 64 bits */
    int16_t threads;    /* per block */
    int16_t repeat;     /* patches per thread */
    int16_t lanes[2];   /* a patch's extents along axis 0 and along axis_1 */
    int16_t axis_1;
    int16_t loose;      /* some complex number is aligned only as its parts are */
    int16_t regroups;   /* blocks run in another order; see `reuse` */
    int16_t sliced;     /* set by the back end: the blocks are too many for one launch */
    int16_t wraps;      /* a patch may run from the end of one row into the next */
    int16_t ragged;     /* some thread has part of its patches past the end */
    int16_t exchanges;  /* interleaved: some store is staged; stencil: shifted */
    int16_t batch_axis; /* tiled, boxed: the first axis outside the tile or the box */
    int16_t tile[2];    /* tiled: patches along each side of a tile; stencil: across a strip */
    int16_t channels;   /* stencil: the elements of axis 0 that a border takes as one */

    /* boxed: as kernels/loops/boxed.cuh describes them */
    int16_t input, cut_axis, segment_axis, copied_axis, run_axes, near_axis, dense, swizzles, turns;

    /* reduce, scan: as kernels/loops/reduce.cuh and scan.cuh describe them */
    int16_t team, team_stride, passes, resident, split, writes_points, writes_rows, overlaps, eager,
        looks_back, counts;

    int16_t bins, copies, claims; /* scatter: as kernels/loops/scatter.cuh describes them */

    access_plan accesses[PROGRAM_MAX_ACCESSES];
} kernel_form;

typedef struct plan {
    int64_t blocks;

    /* tiled: the elements and the tiles along each side of the matrix.
     * reduce, scan: the length and the number of rows; the blocks across the rows, and along each.
     * scatter: tiles[0] is the number of blocks; select: tiles[1] is.
     * stencil: the columns and lines of patches; the strips or columns, and the patches along axis_1. */
    int64_t sides[2], tiles[2];

    /* Blocks `period` apart read the same memory, `repeats` times over, and are made to run together. */
    struct {
        int64_t repeats, period;
    } reuse;

    /* If it is not 0, the kernel needs this much memory, and is launched again on tiles[0] blocks to merge
     * it; a scan or a selection, on tiles[0] * tiles[1]. */
    int64_t partial_bytes;
    int64_t overlap; /* reduce: the rows that an axis lacks for whole patches */
    kernel_form form;

    /* boxed: the boxes along each axis, and how many blocks apart they are. */
    int64_t boxes[BOX_MAX_RANK], periods[BOX_MAX_RANK];
    box_geometry box;
} plan;

/* The least power of two that reaches the lesser of `count` and `most`. */
static inline int power_of_two_for(int64_t count, int most) {
    int power = 1;
    while (power < count && power < most)
        power *= 2;
    return power;
}

/* Plans a simplified program. It may reorder and merge the program's axes. */
void plan_program(plan *out, program *p, int multiprocessors);

/* The blocks of its second launch, if it has one. */
static inline int64_t plan_merging_blocks(const plan *planned) {
    return planned->partial_bytes
               ? planned->tiles[0] *
                     (planned->form.shape == LOOP_SCAN || planned->form.looks_back ? planned->tiles[1] : 1)
               : 0;
}

/* The size of the code for one copy of the instructions, as op_cost counts it. */
int plan_code_cost(const program *p);

/* Whether positions need 64 bits. */
bool plan_needs_long_index(const program *p);

/* Whether its kernel takes the plan's `sides` and `tiles`. */
static inline bool plan_has_sides(const kernel_form *form) {
    return form->shape == LOOP_TILED || form->shape == LOOP_REDUCE || form->shape == LOOP_SCAN ||
           form->shape == LOOP_SCATTER || form->shape == LOOP_SELECT || form->shape == LOOP_STENCIL;
}

_Static_assert(PROGRAM_ALIGNMENT % PLAN_SECTOR_BYTES == 0, "a phase tells where sectors start");

/* The bytes of a form that are in use. */
static inline size_t plan_form_bytes(const kernel_form *form) {
    return offsetof(kernel_form, accesses) + (size_t)form->access_count * sizeof(access_plan);
}

/* Writes the bytes that identify a kernel, of which the first are its form's. */
size_t plan_key_size(const kernel_form *form, const program *p);
void plan_key(const kernel_form *form, const program *p, char *key);

/* The kernel's source, to be freed. Fails with NULL. */
char *plan_source(const kernel_form *form, const program *p);

/* The kernel's one parameter, which drivers limit to 4 KiB. A program that does not fit must be cut. */
typedef struct kernel_arguments {
    ARGUMENT_HEAD;
    uint64_t words[4096 / sizeof(uint64_t) - 2];
} kernel_arguments;
bool plan_arguments_fit(int rank, int access_count, int scalar_words);

/* A place in the arguments' words that each run fills in: it adds the address of buffer `source` to 8 bytes,
 * or copies `bytes` from scalar word `source`. */
typedef struct argument_blank {
    int source;
    uint16_t place; /* in bytes */
    uint16_t bytes; /* 0 for an address */
} argument_blank;

/* Arguments without their addresses, and with the scalars that the program was built with. */
typedef struct argument_template {
    int word_count, blank_count;
    kernel_arguments arguments;
    argument_blank blanks[sizeof(kernel_arguments) / sizeof(uint32_t)];
} argument_template;
void plan_arguments(const plan *planned, const program *p, argument_template *out);
