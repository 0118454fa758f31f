/* Running a vendor's code that leaks for each thread that ever calls it: NVRTC keeps 1.9 KB for a thread that
 * has compiled, and NVIDIA's driver 288 bytes for one that has loaded a module. So only the first few threads
 * run such code themselves. Later ones wait while a deputy does, which is a thread that never ends. */
#pragma once

#include <tarry/status.h>

enum { DEPUTY_SPARED_THREADS = 32, DEPUTY_MOST_THREADS = 16 };

/* As stack_run. The function may call `fail`, but not error_fail_for_now, and must use no other state of
 * its thread. */
tarry_status deputy_run(tarry_status (*function)(void *context), void *context);
