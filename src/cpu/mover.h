/* Copying the rectangles of one box, which may lie in distant memory. */
#pragma once

#include "cpu/loops.h"

/* What all the rectangles of a copy share. */
typedef struct mover {
    plane_loop *loop;
    int size;
    int64_t to_leap, from_leap; /* as in a move_side */
    bool bypass;
    int64_t patch[2]; /* its extents, or 0 if rectangles are moved whole */
} mover;

/* Readies a mover that has a leap for rectangles with these axes. */
void mover_choose_patch(mover *m, move_axis x, move_axis y);

void mover_copy_distant(const mover *m, char *to, const char *from, move_axis x, move_axis y);

/* The rectangle on the first two axes. */
static inline void mover_copy(const mover *m, char *to, const char *from, const move_axis *axes) {
    if (m->patch[0])
        mover_copy_distant(m, to, from, axes[0], axes[1]);
    else
        m->loop(to, from, &axes[0], &axes[1]);
}
