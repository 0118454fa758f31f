/* The habit of a loop that reads at each step. Left alone, it has its state computed one read late, while the
 * program waits. Once that has been seen, the state is stored with each read, and the device computes it
 * while the program records the next step. */
#pragma once

#include "schedule/snapshot.h"

/* Notes what the program holds, at an evaluation that it asked for. */
void habit_note(window *w);

/* If the program has recorded the same step again, learns which of the earlier values were its state, and
 * lists those. Stored by themselves, they leave this step the same kernels as the later ones. */
root_list habit_learn(arena *a, window *w, const tarry_device *device);

/* Adds this step's state to a read's roots. */
void habit_add_roots(arena *a, window *w, root_list *roots);
