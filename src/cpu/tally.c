/* The order in which a fold's values are merged. */
#include "cpu/tally.h"

#include <string.h>

/* About this many values, or fans of them, may be added one after another at no real cost in accuracy. */
enum {
    MOST_IN_SEQUENCE = 16,
    LONGEST_ROW_IN_REGISTERS = MOST_IN_SEQUENCE * FOLD_FAN * FOLD_SHORTEST_ROW / 2
};

/* The block that is being folded lies on top of the stack. */
size_t tally_bytes(const instruction *fold, const banding *bands) {
    size_t levels = 64 - (size_t)__builtin_clzll((uint64_t)bands->blocks);
    return (levels * bands->rows + bands->lanes) * fold_state_bytes((fold_kind)fold->slot, fold->from);
}

void tally_start(tally *t, const instruction *fold, const banding *bands, char *memory) {
    t->loops = loops_fold(loops_chosen(), (fold_kind)fold->slot, fold->from);
    t->value_size = dtypes[fold->from].size;
    t->state_size = fold_state_bytes((fold_kind)fold->slot, fold->from);
    t->stack = memory;
    t->along = bands->along;
    int points = bands->lanes / bands->rows;
    t->run = points < FOLD_FAN ? TALLY_LONGEST_RUN : 1;
    while (t->run > 1 && t->run * points > MOST_IN_SEQUENCE)
        t->run /= 2;
}

void tally_clear(tally *t, int rows) {
    t->rows = rows;
    t->depth = t->taken = 0;
    t->pieces = 0;
}

static char *level(const tally *t, int depth) { return t->stack + (size_t)depth * t->rows * t->state_size; }

static void merge_top(tally *t) {
    t->depth--;
    t->loops->merge(level(t, t->depth - 1), level(t, t->depth), t->rows);
}

static void push(tally *t) {
    t->depth++;
    t->taken = 0;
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

/* A block that has too few points for a fan goes straight into the states on top. */
static void absorb_slices(const tally *t, char *top, const char *values, const int64_t *indices, int points) {
    for (int64_t first = 0; first < (int64_t)points * t->rows; first += t->rows)
        (first || t->taken ? t->loops->absorb : t->loops->lift)(top, values + first * t->value_size,
                                                                indices ? indices + first : NULL, t->rows);
}

void tally_add_block(tally *t, const char *values, const int64_t *indices, int points) {
    char *top = level(t, t->depth);
    if (t->run > 1)
        absorb_slices(t, top, values, indices, points);
    else if (!t->along)
        fold_slices(t, top, values, indices, 0, t->rows, points);
    else if (points >= FOLD_SHORTEST_ROW && points <= LONGEST_ROW_IN_REGISTERS)
        t->loops->lift_rows(top, values, indices, t->rows, points);
    else
        for (int64_t row = 0; row < t->rows; row++)
            fold_slices(t, top + row * t->state_size, values, indices, row * points, 1, points);
    if (++t->taken == t->run)
        push(t);
}

void tally_add_total(tally *t, const char *states) {
    memcpy(level(t, t->depth), states, (size_t)t->rows * t->state_size);
    push(t);
}

const char *tally_total(tally *t) {
    if (t->taken)
        push(t);
    while (t->depth > 1)
        merge_top(t);
    return t->stack;
}
