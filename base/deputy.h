/* Running a vendor's code that leaks for each thread that ever calls it: NVRTC keeps 1.9 KB for a thread that
 * has compiled, and NVIDIA's driver 288 bytes for one that has loaded a module. So only the first few threads
 * run such code themselves. Later ones wait while a deputy does, which is a thread that never ends. */
#pragma once

#include <tarry/status.h>

/* Each duty counts its own first threads. Its first call may open a library, which a deputy could not do for
 * a caller that is itself within dlopen. */
typedef enum duty { DUTY_COMPILE, DUTY_LOAD, DUTY_PLAN, DUTY_COUNT } duty;

/* Enough for a usual pool of threads, which then never waits for a deputy. */
enum { DEPUTY_FIRST_THREADS = 32 };

/* As stack_run. The function may call `fail`, but not error_fail_for_now, and must not rely on its caller's
 * thread-local state. */
tarry_status deputy_run(duty which, tarry_status (*function)(void *context), void *context);
