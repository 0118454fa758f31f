/* Compiling in the background. A job is a kernel that has been wanted and is not yet loaded. The threads only
 * compile, and never call a driver. */
#pragma once

#include "jit/compile/disk_cache.h"

typedef enum job_state {
    JOB_UNKNOWN,
    JOB_NOTED, /* nobody has asked for it to be compiled */
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED
} job_state;

/* A job's name, from the bytes that identify its kernel. */
digest queue_name(const char *architecture, const void *key, size_t bytes);

/* What is remembered of a job. Those that have been idle longest are forgotten. */
typedef struct job_history {
    job_state state;
    int runs;       /* that had to do without its kernel */
    double seconds; /* that they took */
} job_history;
job_history queue_history(digest name);

/* Adds a run to that, and returns the sum. */
job_history queue_note(digest name, double seconds);

/* Looks for a job's binary in the disk cache. If it is not there and `compiles`, queues it if it has been
 * noted. Takes over `source`, which may be NULL after a failure. Returns the job's state, which is JOB_NOTED
 * if it could not be queued. */
job_state queue_add(digest name, char *source, const char *architecture, bool compiles);

/* Forgets a job, and gives its binary if it has one. Waits for one that is running. */
bool queue_take(digest name, binary *out);

/* Waits until no job is queued or running. Fails with the first failure of one since the last call. */
tarry_status queue_await(void);
