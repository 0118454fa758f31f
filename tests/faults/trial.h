/* Trials: a scenario is run once for each site at which a fault can strike it. The call that is struck must
 * either get by, or give the right error, leave the watched arrays as they were, and work when it is made
 * again. Either way the scenario ends with the right values, and leaks nothing. After a fatal fault it is cut
 * short. */
#pragma once

#include "support/plain.h"

/* Runs the trials of every kind of fault. A scenario runs in a scope. */
void trials_run(void (*scenario)(void));

/* Those of memory and compiles, with a new process for each, to reach what the library does only once. */
void trials_run_fresh(void (*scenario)(void));

#define FaultTest(name)                              \
    static void name##_scenario(void);               \
    PlainTest(name) { trials_run(name##_scenario); } \
    static void name##_scenario(void)

/* Exposes an expression to faults. It has failed if it is a NULL pointer, or an int that is not 0. */
#define ATTEMPT(...)                      \
    do                                    \
        trial_expose(__FILE__, __LINE__); \
    while (trial_must_retry(TRIAL_FAILED(__VA_ARGS__)))

/* For what returns nothing. */
#define ATTEMPT_VOID(...) ATTEMPT(((__VA_ARGS__), 0))

/* Attempts to read an array of int32, which must have these elements: ATTEMPT_READ(x, INTS(1, 2)); */
#define ATTEMPT_READ(...) trial_read(__FILE__, __LINE__, __VA_ARGS__)

/* From now on x must have these elements after any failure, until it is watched anew. */
void trial_watch(const tarry_array *x, int count, const int32_t *values);

/* Has `release` called on the object when the scenario ends, however it does, after its arrays are gone. */
#define DEFER(release, object) trial_defer((void (*)(void))(release), object)

/* How many deleters have yet to run. It must be 0 once everything has been released. */
extern int trial_deleters_owed;

/* What must hold once the device has failed. */
void trial_check_aftermath(void);

/* What the macros are made of. */
#define TRIAL_FAILED(...) \
    _Generic((__VA_ARGS__), int : trial_int_failed, default : trial_pointer_failed)(__VA_ARGS__)
void trial_expose(const char *file, int line);
bool trial_must_retry(bool failed);
static inline bool trial_int_failed(int status) { return status; }
static inline bool trial_pointer_failed(const void *pointer) { return !pointer; }
void trial_read(const char *file, int line, const tarry_array *x, int count, const int32_t *expected);
void trial_defer(void (*release)(void), void *object);
