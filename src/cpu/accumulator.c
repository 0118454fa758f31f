/* The order in which a reduction's values are merged. */
#include "cpu/accumulator.h"

#include <string.h>

#include "cpu/dot_loops.h"

/* About this many values, or fans of them, may be added one after another at no real cost in accuracy. */
enum {
    MOST_IN_SEQUENCE = 16,
    LONGEST_ROW_IN_REGISTERS = MOST_IN_SEQUENCE * REDUCE_FAN * REDUCE_SHORTEST_ROW / 2
};

/* Rows are searched a few at a time, while a first-level cache still holds them. */
enum { SEARCHED_BYTES = 2048 };

/* The block that is being reduced lies on top of the stack. */
size_t accumulator_bytes(const instruction *reduction, const banding *bands) {
    size_t levels = 64 - (size_t)__builtin_clzll((uint64_t)bands->blocks);
    return (levels * bands->rows + bands->lanes) *
           reducer_state_bytes((reducer)reduction->slot, reduction->from);
}

static typed_reducer typed_reducer_of(reducer kind, tarry_dtype dtype) {
    return (typed_reducer){loops_reducer(loops_chosen(), kind, dtype), dtypes[dtype].size,
                           reducer_state_bytes(kind, dtype),
                           .any_order = kind == REDUCER_PRODUCT || kind == REDUCER_LEAST ||
                                        kind == REDUCER_GREATEST || !dtype_is_inexact(dtype)};
}

void accumulator_start(accumulator *a, const instruction *reduction, const banding *bands, char *memory) {
    reducer kind = (reducer)reduction->slot;
    a->reducer = a->within = typed_reducer_of(kind, reduction->from);
    if (reducers[kind].gives_index)
        a->within =
            typed_reducer_of(kind == REDUCER_WHERE_LEAST ? REDUCER_LEAST : REDUCER_GREATEST, reduction->from);
    a->stack = memory;
    a->along = bands->along;
    int points = bands->lanes / bands->rows;
    a->run = points < REDUCE_FAN ? ACCUMULATOR_LONGEST_RUN : 1;
    while (a->run > 1 && a->run * points > MOST_IN_SEQUENCE)
        a->run /= 2;
}

void accumulator_clear(accumulator *a, int rows) {
    a->rows = rows;
    a->depth = a->taken = 0;
    a->pieces = 0;
}

static char *level(const accumulator *a, int depth) {
    return a->stack + (size_t)depth * a->rows * a->reducer.state_size;
}

static void merge_top(accumulator *a) {
    a->depth--;
    a->reducer.loops->merge(level(a, a->depth - 1), level(a, a->depth), a->rows);
}

static void push(accumulator *a) {
    a->depth++;
    a->taken = 0;
    for (int64_t carries = a->pieces++; carries & 1; carries >>= 1)
        merge_top(a);
}

static void merge_runs(const typed_reducer *r, char *states, int64_t width, int64_t runs) {
    for (; runs > 1; runs -= runs / 2)
        r->loops->merge(states, states + (runs - runs / 2) * width * r->state_size, runs / 2 * width);
}

/* Reduces `slices` runs of `width` values, which start `pitch` apart, into one run of states. Every loop is
 * over neighbours and as long as it can be, so three channels fill vectors as well as many columns do. */
static void reduce_slices(const typed_reducer *r, char *states, const char *values, int64_t width,
                          int64_t slices, int64_t pitch) {
    int64_t fans = slices / REDUCE_FAN, rest = slices % REDUCE_FAN;
    int64_t run_bytes = width * r->state_size, pitch_bytes = pitch * r->value_size;
    /* Slices that touch are taken together. */
    int64_t together = pitch == width ? fans : 1;
    for (int64_t i = 0; i < fans; i += together)
        r->loops->lift_fan(states + i * run_bytes, values + i * pitch_bytes, together * width, fans * pitch);
    together = pitch == width ? rest : 1;
    for (int64_t i = 0; i < rest; i += together)
        r->loops->lift(states + (fans + i) * run_bytes, values + (fans * REDUCE_FAN + i) * pitch_bytes,
                       together * width);
    merge_runs(r, states, width, fans + rest);
}

/* Leaves a state for each row, and uses the memory beyond them. */
static void reduce_whole(const accumulator *a, char *states, const reduce_block *b) {
    const typed_reducer *r = &a->within;
    if (!a->along)
        reduce_slices(r, states, b->values, b->rows, b->points, b->value_steps.point);
    else if (b->points >= REDUCE_SHORTEST_ROW && (r->any_order || b->points <= LONGEST_ROW_IN_REGISTERS))
        r->loops->lift_rows(states, b);
    else
        for (int64_t row = 0; row < b->rows; row++)
            reduce_slices(r, states + row * r->state_size,
                          b->values + row * b->value_steps.row * r->value_size, 1, b->points, 1);
}

/* A block that has too few points for a fan goes straight into the states on top. */
static void absorb_slices(const accumulator *a, char *top, const reduce_block *b) {
    for (int64_t point = 0; point < b->points; point++)
        (point || a->taken ? a->reducer.loops->absorb : a->reducer.loops->lift)(
            top, b->values + point * b->value_steps.point * a->reducer.value_size, b->rows);
}

/* States that hold an index do not fill vectors, so the extremes are found first, and then where they are. No
 * order changes those, and one state for each row serves throughout. */
static void locate_extremes(accumulator *a, const reduce_block *b) {
    int64_t row_bytes = b->points * a->reducer.value_size;
    int64_t together =
        a->along && !b->indices && !b->index_steps.row ? divide_up(SEARCHED_BYTES, row_bytes) : b->rows;
    reduce_block some = *b;
    for (int64_t row = 0; row < b->rows; row += together) {
        some.rows = min64(together, b->rows - row);
        some.values = b->values + row * b->value_steps.row * a->reducer.value_size;
        reduce_whole(a, level(a, 1), &some);
        a->reducer.loops->locate(a->stack + row * a->reducer.state_size, a->depth == 0, level(a, 1), &some);
    }
    a->depth = 1;
}

void accumulator_add_block(accumulator *a, const reduce_block *b) {
    if (a->reducer.loops->locate) {
        locate_extremes(a, b);
        return;
    }
    (a->run > 1 ? absorb_slices : reduce_whole)(a, level(a, a->depth), b);
    if (++a->taken == a->run)
        push(a);
}

bool accumulator_add_products(accumulator *a, tarry_dtype dtype, const reduce_block *x,
                              const reduce_block *y) {
    if (!x->value_steps.row && y->value_steps.row)
        return accumulator_add_products(a, dtype, y, x);
    bool along = x->value_steps.point == 1 && y->value_steps.point == 1 && x->points >= DOT_SHORTEST_RUN;
    bool across = x->value_steps.row == 1 && (y->value_steps.row == 1 || !y->value_steps.row) &&
                  x->rows >= DOT_SHORTEST_RUN;
    if (a->run > 1 || !(along || across))
        return false;
    char *top = level(a, a->depth);
    (along ? loops_dot(dtype)->along : loops_dot(dtype)->across)(top, x, y);
    merge_runs(&a->reducer, top, x->rows, along ? 1 : divide_up(x->points, REDUCE_FAN));
    push(a);
    return true;
}

void accumulator_add_total(accumulator *a, const char *states) {
    memcpy(level(a, a->depth), states, (size_t)a->rows * a->reducer.state_size);
    push(a);
}

const char *accumulator_total(accumulator *a) {
    if (a->taken)
        push(a);
    while (a->depth > 1)
        merge_top(a);
    return a->stack;
}
