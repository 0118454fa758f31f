/* A small pool of threads, started on first need. TARRY_THREADS sets its size. */
#pragma once

#include <stdbool.h>

/* The most threads that work on one task, the caller among them. */
int workers_count(void);

/* Calls task(context, i) once for each i in [0, count), on the caller's thread and on those of the pool that
 * are free, and returns when all calls have. A task must not wait for another, as they may run in turn. */
void workers_run(int count, void (*task)(void *context, int i), void *context);

/* Starts a detached thread outside the pool, which leaves the process's signals to the program's own threads.
 */
bool workers_start_thread(void *(*function)(void *), const char *name);
