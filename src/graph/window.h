/* Windows: the pending nodes that a thread has recorded lately, in order. They are where the scheduler looks
 * for the steps of a loop. Threads have windows apart so that their loops do not interleave; where there are
 * more threads than windows, some share. */
#pragma once

#include "graph/node.h"

/* A step of a loop, by the number and hash of its operations, and of those that it opens with. */
typedef struct step_kind {
    int count, opening;
    int most; /* of its like that are short enough for one segment; 0 if each must have its own */
    uint64_t hash, opening_hash;
} step_kind;

/* The hashes of a loop's odd segments: those of a few usual steps and what ends their run. Zeros follow them,
 * or ones if it may have no more.
 */
typedef struct odd_kinds {
    uint64_t hashes[4];
} odd_kinds;

enum { RHYTHM_MOST_OPERATIONS = 4096 };

/* The last segment that was cut from a window, if a loop will make the same again. */
typedef struct rhythm {
    int count;   /* of its operations, which are its nodes but for views; or 0 */
    int wanted;  /* the nodes that the window must have for it to be cut */
    int soonest; /* the same, for the first cut of a loop of heavy steps */
    uint64_t checksum;
    uint64_t stored[RHYTHM_MOST_OPERATIONS / 64]; /* a bit for each that the cut stored */
} rhythm;

enum { HABIT_MOST_VALUES = 256, HABITS = 4 };

/* The work that came before one of the thread's last evaluations, and the pending values of it that were
 * held.
 */
typedef struct habit {
    uint64_t checksum;
    int count;
    uint64_t orders[HABIT_MOST_VALUES]; /* the last time that it came */
    bool is_state[HABIT_MOST_VALUES];
} habit;

/* The hashes of how a loop's latest segments connect their operations, since the last that came twice.
 * Segments that drift around a ring of like arrays have about one for each array. */
enum { MOST_WIRINGS = 64 };
typedef struct wirings {
    int count;
    uint64_t hashes[MOST_WIRINGS];
} wirings;

typedef struct window {
    node *nodes;
    double elements; /* of all its nodes */
    int count;
    int examined; /* how many it had when it was last examined for a cut, or fewer if it has shrunk since */
    uint64_t evaluated;    /* the order of its last node at the time of the thread's last evaluation */
    int length_evaluated;  /* how many it had then, or 0 if it has been cut or searched since */
    bool has_caught_up;    /* that evaluation did work that was left from before the one before it */
    bool is_looping;       /* it has been cut since that evaluation */
    bool has_looked_early; /* for that first cut */
    step_kind usual;       /* of the loop that was cut last */
    odd_kinds odd;         /* of that loop */
    wirings wirings;       /* of that loop */
    rhythm rhythm;
    unsigned habits_noted;
    habit habits[HABITS]; /* a step may read several times */
} window;

window *window_of_thread(void);

void window_add(node *n);

/* Does nothing if n is in none. */
void window_remove(node *n);
