/* The typed loops. Those in loops/ are compiled once for each vector width, and one set is chosen at run
 * time. */
#pragma once

#include "base/op.h"
#include "base/reducer.h"
#include "base/shape.h"
#include "cpu/fourier_loops.h"
#include "cpu/sort_loops.h"

/* Loops work on whole groups of lanes, so no element meets a scalar tail, whose math functions would give
 * other bits than the vector ones. */
enum { GROUP_LANES = 32, LARGEST_ELEMENT = 16, SIZE_CLASSES = 5 };

static inline int whole_groups(int lanes) { return (lanes + GROUP_LANES - 1) / GROUP_LANES; }

/* Elements have 1 << class bytes. */
static inline int size_class(int size) { return __builtin_ctz((unsigned)size); }

/* A value at each point of a block. A uniform one is the same at all of them, and fills only one group. */
typedef struct lanes {
    const char *data;
    bool uniform;
} lanes;

/* `out` is apart from each operand, or exactly on one that is not uniform. */
typedef void lane_loop(void *out, const lanes *operands, int groups);

/* One axis of a copy; strides count elements. */
typedef struct move_axis {
    int64_t extent, to, from;
} move_axis;

/* Copies a rectangle. `x` is the axis on which the destination lies closest. */
typedef void plane_loop(void *to, const void *from, const move_axis *x, const move_axis *y);

/* How far something moves from one row of a block to the next, and from one point of a row to the next. */
typedef struct reduce_steps {
    int64_t row, point;
} reduce_steps;

/* What a reducer takes from one block: some points of each row. */
typedef struct reduce_block {
    int64_t rows, points;
    const char *values;
    reduce_steps value_steps;
    /* For a reducer that gives an index. The steps lead through `indices`, or if that is NULL, they are added
     * to `first_index`. */
    const int64_t *indices;
    int64_t first_index;
    reduce_steps index_steps;
} reduce_block;

/* A reducer's loops, over `count` states. They need no whole groups. */
enum { REDUCE_FAN = 8, REDUCE_SHORTEST_ROW = 32, REDUCE_FEW_POINTS = 128 };
typedef void lift_loop(void *states, const void *values, int64_t count);
typedef struct reducer_loops {
    void (*merge)(void *states, const void *others, int64_t count);
    void (*finish)(void *results, const void *states, int64_t count);

    /* A reducer that gives no index has these. */
    lift_loop *lift;   /* state i is that of value i */
    lift_loop *absorb; /* value i is merged into state i */
    /* State i is that of the REDUCE_FAN values i, i + gap, i + 2 * gap, ... */
    void (*lift_fan)(void *states, const void *values, int64_t count, int64_t gap);
    /* The state of each row, whose points are neighbours, and at least REDUCE_SHORTEST_ROW. It may use the
     * memory beyond the states, up to a state for each point of the block. */
    void (*lift_rows)(void *states, const reduce_block *b);

    /* A product of floats has this, which gives the results of a block of whole rows with no states. The rows
     * have at most REDUCE_FEW_POINTS points, and lie `along` memory as for lift_rows, or else side by side.
     */
    void (*short_rows)(void *results, const reduce_block *b, bool along);

    /* One that gives an index has this, which is told the extreme of each row of the block, and merges its
     * place into the row's state. `fresh` states are empty, whatever they hold. */
    void (*locate)(void *states, bool fresh, const void *extremes, const reduce_block *b);
} reducer_loops;

/* What a loop of three operands does with the product of the first two and the third. */
typedef enum pair_kind { PAIR_PRODUCT_PLUS, PAIR_PRODUCT_MINUS, PAIR_MINUS_PRODUCT, PAIR_KINDS } pair_kind;

typedef lane_loop *const pair_table[DTYPE_COUNT][PAIR_KINDS];
typedef lane_loop *const operation_table[OP_COUNT][DTYPE_COUNT];
typedef lane_loop *const cast_table[DTYPE_COUNT][DTYPE_COUNT]; /* from, then to */
typedef plane_loop *const plane_table[SIZE_CLASSES];
typedef const reducer_loops reducer_table[REDUCER_COUNT][DTYPE_COUNT];

typedef struct loop_set {
    const char *name;
    lane_loop *const (*operations)[DTYPE_COUNT];
    lane_loop *const (*casts)[DTYPE_COUNT];
    lane_loop *const (*pairs)[PAIR_KINDS];
    plane_loop *const *planes;
    const reducer_loops (*reducers)[DTYPE_COUNT];
    const struct dot_loops *dots; /* by dtype; see cpu/dot_loops.h */
    const sort_loops *const *sorts;
    const fourier_loops *const *fouriers;
} loop_set;

/* The widest set that the processor runs and TARRY_CPU_VECTORS allows. */
const loop_set *loops_chosen(void);

/* That set's loops for an operation or a reducer, or the next narrower set's where it leaves one out. */
lane_loop *loops_operation(const loop_set *set, tarry_op op, tarry_dtype dtype);
const reducer_loops *loops_reducer(const loop_set *set, reducer kind, tarry_dtype dtype);

/* Fails if TARRY_CPU_VECTORS names no set. */
tarry_status loops_check_setting(void);

/* Puts the thread in IEEE mode (round to nearest, subnormals kept, no traps), whatever its owner has set, so
 * that results do not depend on who computes them. The second call undoes the first. */
unsigned loops_enter_ieee(void);
void loops_leave_ieee(unsigned before);
