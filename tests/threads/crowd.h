/* Running a function on several new threads at once. */
#pragma once

#include "support/plain.h"

enum { CROWD = 4, CROWD_MOST = 16 };

/* Starts them together, each with its number and in a scope, and waits for all. With `own_streams`, those of
 * odd number work on a new stream. */
void crowd_run(int count, bool own_streams, void (*body)(int number));
