/* Faults while functions are recorded and called. */
#include "trial.h"

enum { RESULTS = 9 }; /* enough to share a storage */

/* The function adds 1 to its argument in place, and gives its old value plus 0, 1, 2... */
static tarry_function *record(const tarry_array *like, const tarry_array *one, int count) {
    if (tarry_function_begin())
        return NULL;
    const tarry_array *results[RESULTS];
    tarry_array *x = tarry_placeholder(like);
    results[0] = tarry_retain(x);
    for (int i = 1; i < count; i++)
        results[i] = tarry_add(results[i - 1], one);
    if (tarry_copy_into(x, tarry_add(x, one)))
        results[0] = NULL;
    return tarry_function_end(count, results);
}

static void record_and_call(int count) {
    tarry_array *x, *one, *results[RESULTS];
    tarry_function *f;
    ATTEMPT(x = plain_row(INTS(1, 2)));
    ATTEMPT(one = plain_row(INTS(1, 1)));
    trial_watch(x, INTS(1, 2));
    ATTEMPT(f = record(x, one, count));
    DEFER(tarry_function_release, f);
    ATTEMPT(tarry_function_call(f, 1, &x, count, results));
    trial_watch(x, INTS(2, 3));
    ATTEMPT_READ(results[count - 1], INTS(count, count + 1));
    ATTEMPT_READ(x, INTS(2, 3));
}

FaultTest(a_function_that_is_played_survives_faults) { record_and_call(1); }

FaultTest(a_function_that_runs_at_once_survives_faults) { record_and_call(RESULTS); }

/* Each turn gives the greatest element less each, which takes a kernel over the result of the last. */
static tarry_function *record_turns(const tarry_array *like) {
    enum { TURNS = 8 };
    if (tarry_function_begin())
        return NULL;
    tarry_array *x = tarry_placeholder(like);
    for (int i = 0; i < TURNS; i++)
        x = tarry_subtract(tarry_take(x, tarry_argmax(x, TARRY_ALL_AXES, true), 0, TARRY_INDEX_CLIP), x);
    return tarry_function_end(2, (const tarry_array *[]){x, tarry_max(x, TARRY_ALL_AXES, false)});
}

FaultTest(a_function_that_becomes_a_graph_survives_faults) {
    enum { CALLS_BEFORE = 16 };
    tarry_array *x, *results[2];
    tarry_function *f;
    require((x = plain_row(INTS(1, 4))) && (f = record_turns(x)));
    DEFER(tarry_function_release, f);
    for (int i = 0; i < CALLS_BEFORE; i++)
        require(!tarry_function_call(f, 1, &x, 2, results));
    for (int i = 0; i < 2; i++)
        ATTEMPT(tarry_function_call(f, 1, &x, 2, results));
    ATTEMPT_READ(results[0], INTS(0, 3));
    ATTEMPT_READ(results[1], INTS(3));
}
