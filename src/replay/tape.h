/* A tape: the nodes between some inputs and some outputs, copied so that they can be recorded again on other
 * inputs. Once made it never changes. Everything here needs LOCK_GRAPH. */
#pragma once

#include "graph/walk.h"

typedef struct tape_line {
    node *model; /* held, with no operands; NULL for an input */
    int input;
    int operand_count, *operands; /* earlier lines */
} tape_line;

typedef struct tape {
    arena arena;
    LIST(tape_line) lines;
    LIST(int) outputs; /* lines */

    /* The inputs are those that a caller gives, and then the stored arrays that the nodes stood on. */
    int given;
    bool *is_used;    /* of each that is given */
    node_list leaves; /* held */

    tarry_device *device; /* of all its lines, or NULL if they have several */
    double bytes;         /* of its inputs and outputs */
    bool draws;           /* it has fresh seeds */
    bool has_empty_output;
} tape;

static inline int tape_input_count(const tape *t) { return t->given + t->leaves.count; }

/* Fills a tape of zeros, which is to be freed even after a failure. The inputs are placeholders. */
tarry_status tape_make(tape *t, const node_list *inputs, const node_list *outputs);
void tape_free(tape *t);

/* Records the nodes anew, and gives held outputs, or none if it fails. An input that is not used may be NULL.
 * Each fresh seed is changed by `nonce`, and if `stays_fresh` is a fresh seed of the recording that is open.
 */
typedef struct playback {
    node *const *inputs;
    node **outputs;
    uint64_t nonce;
    bool stays_fresh;

    /* If not NULL, it is given a held copy of one line, even after a failure. That is recorded next, so that
     * one kernel may store both. */
    node **copy;
    int copied_line;
} playback;
tarry_status tape_play(const tape *t, const playback *p);
