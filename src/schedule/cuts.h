/* Cutting a long graph into segments, and storing the frontier at each cut.
 *
 * A loop is cut between its steps, so that the same few schedules serve all its segments. Work that never
 * repeats is cut at its smallest frontiers. */
#pragma once

#include "schedule/snapshot.h"

/* In all modes but the first, the graph is a window, and its last step is left for more to be recorded. */
typedef enum cut_mode {
    CUT_FINISHED, /* the graph is all there */
    CUT_GROWING,  /* it is cut only once it is seen to be a loop */
    CUT_EAGER,    /* a few steps are enough for that, if they are the known loop's or fill a segment */
    CUT_CROWDED,  /* it is too long to wait for a loop */
    CUT_TAIL      /* it is the rest of the known loop, which is about to be evaluated */
} cut_mode;

typedef struct cuts {
    step_kind usual; /* of the loop that is cut, if its count is not 0 */
    odd_kinds odd;   /* of that loop, so far */
    int steady;      /* one more than the last segment that has all the usual steps it can take, or 0 */
    int count;
    int *ends;     /* of each segment but the last: the number of the first entry after it */
    int *segments; /* of each entry */
    bool *stored;  /* for each entry: it is on a frontier, and worth storing there */
} cuts;

/* The window is NULL for a finished graph. */
cuts cuts_find(const snapshot *s, cut_mode mode, const window *w);

/* Called as a segment is evaluated. Like steps may take their operands at random, as when each updates two
 * arrays of many. Every segment of several such steps would be a new kernel, so the window's loop then gets
 * no more of those. */
void cuts_note_wiring(const snapshot *s, window *w);

/* Moves marks from views, pads and appends to the values that they are made of. Those are better to store:
 * the rest costs little to do again, a stencil reads them too, and a growing concat is not copied each time.
 * The same goes for values that the program has recorded again since the snapshot's last. */
void cuts_look_through(const snapshot *s, bool *marks);
