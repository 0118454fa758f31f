/* The order in which a fold's values are merged. */
#include "cpu/tally.h"

#include <string.h>

/* lift_rows adds the fans of a run one after another, which is accurate enough for sixteen of them. */
enum { LONGEST_RUN = 2048 };

/* The block that is being folded lies on top of the stack. */
size_t tally_bytes(const instruction *fold, int rows, int64_t blocks, int block_lanes) {
    size_t levels = 64 - (size_t)__builtin_clzll((uint64_t)blocks);
    return (levels * rows + block_lanes) * fold_state_bytes((fold_kind)fold->slot, fold->from);
}

void tally_start(tally *t, const instruction *fold, char *memory) {
    t->loops = loops_fold(loops_chosen(), (fold_kind)fold->slot, fold->from);
    t->value_size = dtypes[fold->from].size;
    t->state_size = fold_state_bytes((fold_kind)fold->slot, fold->from);
    t->stack = memory;
}

void tally_clear(tally *t, int rows) {
    t->rows = rows;
    t->depth = 0;
    t->pieces = 0;
}

static char *level(const tally *t, int depth) { return t->stack + (size_t)depth * t->rows * t->state_size; }

static void merge_top(tally *t) {
    t->depth--;
    t->loops->merge(level(t, t->depth - 1), level(t, t->depth), t->rows);
}

static void push(tally *t) {
    t->depth++;
    for (int64_t carries = t->pieces++; carries & 1; carries >>= 1)
        merge_top(t);
}

/* Folds `slices` runs of `width` values, from lane `first`, into one run of states. Every loop is over
 * neighbours and as long as it can be, so three channels fill vectors as well as a thousand columns do. */
static void fold_slices(const tally *t, char *states, const char *values, const int64_t *indices,
                        int64_t first, int64_t width, int64_t slices) {
    int64_t fans = t->loops->lift_fan ? slices / FOLD_FAN : 0, rest = slices - fans * FOLD_FAN,
            run_bytes = width * t->state_size;
    if (fans)
        t->loops->lift_fan(states, values + first * t->value_size, indices ? indices + first : NULL,
                           fans * width);
    first += fans * FOLD_FAN * width;
    if (rest)
        t->loops->lift(states + fans * run_bytes, values + first * t->value_size,
                       indices ? indices + first : NULL, rest * width);
    for (int64_t runs = fans + rest; runs > 1; runs -= runs / 2)
        t->loops->merge(states, states + (runs - runs / 2) * run_bytes, runs / 2 * width);
}

void tally_add_block(tally *t, const char *values, const int64_t *indices, int points, bool along) {
    char *top = level(t, t->depth);
    if (along && points >= FOLD_SHORTEST_ROW && points <= LONGEST_RUN)
        t->loops->lift_rows(top, values, indices, t->rows, points);
    else if (along)
        for (int64_t row = 0; row < t->rows; row++)
            fold_slices(t, top + row * t->state_size, values, indices, row * points, 1, points);
    else
        fold_slices(t, top, values, indices, 0, t->rows, points);
    push(t);
}

void tally_add_total(tally *t, const char *states) {
    memcpy(level(t, t->depth), states, (size_t)t->rows * t->state_size);
    push(t);
}

const char *tally_total(tally *t) {
    while (t->depth > 1)
        merge_top(t);
    return t->stack;
}
